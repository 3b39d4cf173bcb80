//! What a reader is asked for, and what it gives.

use nonvac_core::reading::FileLayout;
pub(crate) use nonvac_core::reading::Table;

use super::images::names::IdRule;

/// What the caller knows and wants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub label: Option<&'a str>,
    pub header: Option<bool>,
    pub drop: &'a [String],
    /// Columns to give as text, each with the setting that names it. In the training file they are no features.
    pub carry: &'a [(&'a str, &'a str)],
    /// The training file's layout, when this file is another one.
    pub like: Option<&'a FileLayout>,
    /// The shape of the training file's rows, if it is known. Flat rows have no axes.
    pub like_axes: Option<&'a [usize]>,
    /// How the training images' names were read, if it had images.
    pub id_rule: Option<IdRule>,
    pub ignore_labels: bool,
    /// Whether each row gets an answer, so that even one of empty cells counts.
    pub every_row: bool,
}

impl<'a> Request<'a> {
    /// For rows that a trained net is to label.
    pub fn unlabelled(like: &'a FileLayout) -> Self {
        Self { like: Some(like), ignore_labels: true, every_row: true, ..Self::default() }
    }
}

/// What a folder of images tells beside its rows.
pub(crate) struct ImageFolder {
    /// Each row's file, as a path from the folder.
    pub files: Vec<String>,
    /// A note on the folders of images that were not read.
    pub unread: Option<String>,
    pub id_rule: IdRule,
}

/// An archive or a folder can hold test rows too.
pub(crate) struct Tables {
    pub main: Table,
    pub test: Option<Table>,
    /// If `main` came from a folder of images.
    pub images: Option<ImageFolder>,
}

impl From<Table> for Tables {
    fn from(main: Table) -> Self {
        Self::new(main, None)
    }
}

impl Tables {
    pub fn new(main: Table, test: Option<Table>) -> Self {
        Self { main, test, images: None }
    }

    /// Reads the parts that `request` needs. Any file but the training file gives its test part, if it has one.
    pub(super) fn choose<P, E>(
        train: Option<P>,
        test: Option<P>,
        request: Request,
        mut read: impl FnMut(P) -> Result<Table, E>,
    ) -> Result<Option<Self>, E> {
        let (main, test) = if request.like.is_some() { (test.or(train), None) } else { (train, test) };
        main.map(|main| Ok(Self::new(read(main)?, test.map(read).transpose()?))).transpose()
    }
}
