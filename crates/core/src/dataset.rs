//! A loaded data set: raw values, class numbers, and what is needed to read later files alike.

use std::fmt;
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::cells::Cells;
use crate::encoding::{Coding, Encoding};
use crate::error::{Parsed, quote, quote_list};
use crate::facts::Facts;
use crate::groups::Groups;
use crate::labels::Labels;
use crate::layout::{FileLayout, Layout};
use crate::spelling::{is_missing, plain_number};
use crate::unfamiliar::Ranges;
use crate::warning::Warning;

#[derive(Clone)]
pub(crate) struct Labelled {
    pub cells: Cells,
    pub labels: Vec<u32>,
    pub groups: Option<Groups>,
}

/// A column that is no feature, such as an index or one that was dropped.
#[derive(Clone)]
pub(crate) struct SetAside {
    /// As a noun, such as `column "mrn"`.
    pub name: String,
    /// Each training row's rank among the different cells, as numbers or else as text. A gap is NaN.
    pub codes: Vec<f32>,
}

/// Training rows with their labels, and optional test and unlabelled rows, as they were read.
#[derive(Clone)]
pub struct Dataset {
    pub(crate) train: Labelled,
    pub(crate) test: Option<Labelled>,
    pub(crate) unlabelled: Option<Cells>,
    /// The training file's name without its folder, which a shared record must not give away.
    pub(crate) file_name: Option<String>,
    /// What a reader skipped or inferred.
    pub(crate) notes: Vec<String>,
    /// What a reader may have got wrong.
    pub(crate) doubts: Vec<String>,
    /// What looks like an id that repeats, by its name.
    pub(crate) repeating_id: Option<String>,
    pub(crate) set_aside: Vec<SetAside>,
    pub(crate) dependence: OnceLock<Option<Warning>>,
    /// A published set, whose rows need no checks.
    pub(crate) published: bool,
    pub(crate) hash: OnceLock<String>,
    /// The encoding that all training rows would give. It only describes the table: no net sees it.
    pub(crate) overview: Option<Encoding>,
    layout: Layout,
    classes: Vec<String>,
    has_listed_classes: bool,
}

impl Dataset {
    pub(crate) fn new(cells: Cells, labels: &Labels, layout: FileLayout) -> Parsed<Self> {
        let classes = labels.classes()?;
        let train = Labelled::new(cells, labels, &classes)?;
        labels.check_spellings()?;
        Ok(Self { has_listed_classes: labels.has_listed_names(), ..Self::assemble(train, layout, classes) })
    }

    fn assemble(train: Labelled, layout: FileLayout, classes: Vec<String>) -> Self {
        let cells = &train.cells;
        let layout = layout.with_kinds_of(cells);
        Self {
            overview: (!cells.is_plain()).then(|| Encoding::fit(cells, &layout)),
            train,
            test: None,
            unlabelled: None,
            file_name: None,
            notes: Vec::new(),
            doubts: Vec::new(),
            repeating_id: None,
            set_aside: Vec::new(),
            dependence: OnceLock::new(),
            published: false,
            hash: OnceLock::new(),
            layout: Layout(layout),
            classes,
            has_listed_classes: false,
        }
    }

    /// Some of the training rows, with other labels, as a data set of their own.
    pub(crate) fn part(&self, rows: &[usize], labels: Vec<u32>, classes: Vec<String>) -> Parsed<Self> {
        let groups = self.train.groups.as_ref().map(|groups| groups.select(rows)).transpose()?;
        let train = Labelled { cells: self.train.cells.select(rows)?, labels, groups };
        Ok(Self { published: self.published, ..Self::assemble(train, self.layout.0.clone(), classes) })
    }

    pub(crate) fn set_test(&mut self, cells: Cells, labels: &Labels) -> Parsed<()> {
        self.layout.0.check_width(&cells.matrix)?;
        self.test = Some(Labelled::new(cells, labels, &self.classes)?);
        self.hash.take();
        Ok(())
    }

    pub(crate) fn add_set_aside(&mut self, name: String, cells: &[String]) -> Parsed<()> {
        if cells.len() != self.train.labels.len() {
            return Err(format!("there are {} rows, but {name} has {}", self.train.labels.len(), cells.len()));
        }
        let key = |cell: &str| plain_number(cell).unwrap_or(f64::INFINITY);
        let mut sorted: Vec<(f64, &str, usize)> = (0..)
            .zip(cells)
            .filter(|(_, cell)| !is_missing(cell))
            .map(|(row, cell)| (key(cell), cell.as_str(), row))
            .collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
        let mut codes = vec![f32::NAN; cells.len()];
        for (rank, equal) in sorted.chunk_by(|a, b| a.1 == b.1).enumerate() {
            equal.iter().for_each(|&(.., row)| codes[row] = rank as f32);
        }
        self.set_aside.push(SetAside { name, codes });
        self.dependence.take();
        Ok(())
    }

    pub(crate) fn set_groups(&mut self, names: &[String]) -> Parsed<()> {
        self.train.groups = Some(Groups::read(names, self.train.labels.len())?);
        self.hash.take();
        self.check_test_groups()
    }

    pub(crate) fn set_test_groups(&mut self, names: &[String]) -> Parsed<()> {
        let test = self.test.as_mut().ok_or("there are no test rows")?;
        test.groups = Some(Groups::read(names, test.labels.len())?);
        self.hash.take();
        self.check_test_groups()
    }

    fn check_test_groups(&self) -> Parsed<()> {
        let both = self.test.as_ref().and_then(|test| test.groups.as_ref()).zip(self.train.groups.as_ref());
        both.map_or(Ok(()), |(test, training)| test.check_apart_from(training))
    }

    pub(crate) fn set_unlabelled(&mut self, cells: Cells) -> Parsed<()> {
        self.layout.0.check_width(&cells.matrix)?;
        self.unlabelled = Some(cells);
        self.hash.take();
        Ok(())
    }

    /// Its sizes and its hash. The first call hashes the rows.
    pub fn facts(&self) -> Facts {
        Facts {
            hash: self.hash.get_or_init(|| self.content_hash()).clone(),
            rows: self.train.labels.len(),
            features: self.overview.as_ref().map_or(self.layout.0.features, Encoding::features),
            classes: self.classes.len(),
            test_rows: self.test.as_ref().map_or(0, |test| test.labels.len()),
            unlabelled_rows: self.unlabelled.as_ref().map_or(0, |cells| cells.matrix.rows()),
            encoded: self.is_encoded(),
            axes: self.train.cells.matrix.axes().to_vec(),
            groups: self.train.groups.as_ref().map(Groups::count),
        }
    }

    /// The training, test and unlabelled rows, with their labels.
    fn parts(&self) -> [Option<(&Cells, &[u32])>; 3] {
        let [train, test] = [Some(&self.train), self.test.as_ref()].map(|part| part.map(|p| (&p.cells, &p.labels[..])));
        [train, test, self.unlabelled.as_ref().map(|cells| (cells, &[][..]))]
    }

    pub(crate) fn is_encoded(&self) -> bool {
        self.parts().into_iter().flatten().any(|(cells, _)| !cells.is_plain())
    }

    /// In the order that the file states, or else sorted: as numbers if all are numbers, otherwise as text. A label
    /// is a position in this list.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    /// Whether the file stores each class as a number, and lists their names in that order.
    pub fn has_listed_classes(&self) -> bool {
        self.has_listed_classes
    }

    /// How the training file's columns were read.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// One line that says what was read: rows, features, classes, the label, and anything skipped or encoded.
    pub fn summary(&self) -> String {
        let Facts { rows, features, classes, test_rows, unlabelled_rows, groups, .. } = self.facts();
        let in_groups = groups.map(|groups| format!(" in {groups} groups")).unwrap_or_default();
        let mut parts = vec![format!(
            "{rows} rows{in_groups}, {features} features, {classes} classes ({})",
            quote_list(&self.classes)
        )];
        match (&self.layout.0.label_name, self.layout.0.label_position) {
            _ if !self.layout.0.one_hot.is_empty() => {}
            (Some(name), _) => parts.push(format!("label column {}", quote(name))),
            (None, Some(position)) => parts.push(format!("label in column {}", self.layout.0.slot_of(position) + 1)),
            (None, None) => {}
        }
        parts.push(if test_rows > 0 { format!("{test_rows} test rows") } else { "no test set".into() });
        parts.extend((unlabelled_rows > 0).then(|| format!("{unlabelled_rows} unlabelled rows")));
        parts.extend(self.notes.iter().cloned());
        parts.extend(self.overview.iter().flat_map(|overview| overview.notes(&self.layout.0)));
        for (part, name) in self.parts()[1..].iter().zip(["test", "unlabelled"]) {
            let has_gaps = part.is_some_and(|(cells, _)| cells.matrix.has_gaps());
            parts.extend(has_gaps.then(|| format!("missing values filled in among the {name} rows")));
        }
        parts.join(", ")
    }

    pub(crate) fn is_number(&self, column: usize) -> bool {
        self.overview.as_ref().is_none_or(|overview| matches!(overview.columns[column], Coding::Number { .. }))
    }

    /// The ranges of the training rows' columns, for [`Inputs::unfamiliar`](crate::Inputs::unfamiliar). A published
    /// set's are not looked for.
    pub fn ranges(&self) -> Ranges {
        if self.published { Ranges::default() } else { Ranges::of(&self.train.cells) }
    }

    fn content_hash(&self) -> String {
        let mut hasher = Sha256::new_with_prefix("nonvac data 1");
        let size = |size: usize| (size as u64).to_le_bytes();
        for part in self.parts() {
            hasher.update(size(part.map_or(0, |(cells, _)| cells.matrix.rows())));
            hasher.update(size(self.layout.0.features));
            match part {
                Some((cells, _)) => cells.hash_into(&mut hasher),
                None => hasher.update(size(0)),
            }
            hasher.update(bytemuck::cast_slice::<u32, u8>(part.map_or(&[], |(_, labels)| labels)));
        }
        // The one way in which a column's name can change a net.
        if !self.train.cells.is_plain() {
            self.layout.0.named_ids().into_iter().for_each(|column| hasher.update(size(column)));
        }
        for groups in
            [Some(&self.train), self.test.as_ref()].into_iter().flatten().filter_map(|part| part.groups.as_ref())
        {
            hasher.update("groups");
            hasher.update(bytemuck::cast_slice::<u32, u8>(&groups.of_row));
        }
        format!("{:x}", hasher.finalize())
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Dataset({})", self.summary())
    }
}

impl Labelled {
    fn new(cells: Cells, labels: &Labels, classes: &[String]) -> Parsed<Self> {
        if cells.matrix.rows() != labels.rows() {
            return Err(format!("there are {} rows but {} labels", cells.matrix.rows(), labels.rows()));
        }
        Ok(Self { cells, labels: labels.numbered(classes)?, groups: None })
    }
}
