//! What has become of a run.

use crate::record::Record;

/// What has become of a run.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// It has a record.
    Finished(Box<Record>),
    /// It failed, for this reason. Running the experiment tries it again.
    Failed(String),
    /// Its record or its weights are damaged, or of a newer format. The message names the file, which is left alone.
    Damaged(String),
    /// It has not been run, or not to the end.
    ToDo,
}

impl State {
    /// Its name in lists of runs.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Finished(_) => "finished",
            Self::Failed(_) => "failed",
            Self::Damaged(_) => "damaged",
            Self::ToDo => "to do",
        }
    }
}
