//! What looks wrong in a whole data set, however it is split.

use super::dependence;
use super::far_cells::far_cells;
use super::groups::repeating_id;
use super::ids::id_columns;
use super::labels::{lone_class, similar_categories, similar_classes};
use crate::dataset::Dataset;
use crate::warning::{Concern, Warning};

impl Dataset {
    /// What looks wrong whatever the split. [`Task::warnings`](crate::Task::warnings) includes these.
    pub fn warnings(&self) -> Vec<Warning> {
        if self.published {
            return Vec::new();
        }
        let mut warnings = self.doubts.clone();
        warnings.extend(id_columns(&self.train.cells.matrix, &self.layout().0, |column| self.is_number(column)));
        warnings.extend(self.overview.iter().flat_map(|overview| similar_categories(overview, &self.layout().0)));
        warnings.extend(similar_classes(self.class_names()));
        warnings.extend(lone_class(&self.train.labels, self.class_names()));
        warnings.into_iter().map(Warning::mistake).chain(self.far_cell_warnings()).collect()
    }

    /// Evidence that the training rows depend on each other, whatever the split. The first call scans them.
    #[doc(hidden)]
    pub fn dependence(&self) -> Option<Warning> {
        if self.published || self.train.groups.is_some() {
            return None;
        }
        let by_name = self.repeating_id.as_ref().map(|id| repeating_id(id));
        by_name.or_else(|| self.dependence.get_or_init(|| dependence::evidence(self)).clone())
    }

    fn far_cell_warnings(&self) -> Vec<Warning> {
        let found = far_cells(&self.train.cells.matrix, &self.layout().0, |column| self.is_number(column));
        let file = self.file_name.as_ref().map(|name| format!("in {name}, ")).unwrap_or_default();
        found.into_iter().map(|cell| Warning::new(Concern::FarCell, format!("{file}{cell}"))).collect()
    }
}
