//! The table that tells each group of threads its task.
//!
//! It starts with a clock. The kernels advance that themselves, so every step's launches have the same arguments,
//! and nothing needs uploading between them.

use cubecl::prelude::*;

/// The step, for every kernel but the update. The update advances it.
pub const STEP: usize = 0;
/// The step, for the update. A kernel that wrote the word that it reads would race with itself.
pub const STEP_OF_UPDATE: usize = 1;
pub const BATCH_SIZE: usize = 2;
const STEPS_IN_A_PAGE: usize = 3;
const FEATURES: usize = 4;

/// In place of a position, for something that a net does not have.
pub const ABSENT: usize = u32::MAX as usize;

/// A task's description, as it is stored.
pub trait Record {
    fn words(&self) -> Vec<usize>;
}

/// Defines a [`Record`], and the kernel function that finds the current group's task in a [`List`] of them.
macro_rules! record {
    ($(#[$about:meta])* $name:ident, $find:ident { $($(#[$field_about:meta])* $field:ident,)* }) => {
        $(#[$about])*
        #[derive(CubeType, Clone, Copy, Default)]
        pub struct $name {
            /// Which of the task's groups is asking. It is not stored.
            pub group: usize,
            $($(#[$field_about])* pub $field: usize,)*
        }

        impl $crate::gpu::table::Record for $name {
            fn words(&self) -> Vec<usize> {
                vec![$(self.$field),*]
            }
        }

        #[cube]
        pub fn $find(table: &[u32], list: usize) -> $name {
            let mut at = $crate::gpu::table::find_task(table, list);
            let group = CUBE_POS - table[at] as usize;
            $(at += 1; let $field = table[at] as usize;)*
            $name { group, $($field,)* }
        }
    };
}
pub(super) use record;

/// The tasks of one launch.
#[derive(Default)]
pub struct Tasks {
    /// For each task, its first group and then its record.
    words: Vec<usize>,
    count: usize,
    groups: usize,
}

impl Tasks {
    pub fn one(record: &impl Record, groups: usize) -> Self {
        let mut tasks = Self::default();
        tasks.push(record, groups);
        tasks
    }

    pub fn push(&mut self, record: &impl Record, groups: usize) {
        self.words.push(self.groups);
        self.words.extend(record.words());
        self.count += 1;
        self.groups += groups;
    }
}

/// [`Tasks`] in a table.
#[derive(Clone, Copy)]
pub struct List {
    pub start: usize,
    pub groups: usize,
}

/// A table in the making.
pub struct Table(pub Vec<u32>);

impl Table {
    pub fn new(batch_size: usize, steps_in_a_page: usize, features: usize) -> Self {
        Self(vec![0, 0, batch_size as u32, steps_in_a_page as u32, features as u32])
    }

    /// Returns where the words start.
    pub fn add(&mut self, words: impl IntoIterator<Item = u32>) -> usize {
        let start = self.0.len();
        self.0.extend(words);
        start
    }

    pub fn add_floats(&mut self, values: &[f32]) -> usize {
        self.add(values.iter().map(|value| value.to_bits()))
    }

    pub fn add_tasks(&mut self, Tasks { words, count, groups }: Tasks) -> List {
        let heading = [count, words.len() / count];
        List { start: self.add(heading.into_iter().chain(words).map(|word| word as u32)), groups }
    }
}

/// A float as a field of a record.
pub fn bits(value: f32) -> usize {
    value.to_bits() as usize
}

/// Undoes [`bits`].
#[cube]
pub fn float(bits: usize) -> f32 {
    f32::reinterpret(bits as u32)
}

/// The place of the last task whose first group is not after this one.
#[cube]
pub fn find_task(table: &[u32], list: usize) -> usize {
    let (first, length) = (list + 2, table[list + 1] as usize);
    let mut low = 0_usize;
    let mut high = table[list] as usize;
    while high - low > 1 {
        let middle = (low + high) / 2;
        if table[first + middle * length] as usize <= CUBE_POS {
            low = middle;
        } else {
            high = middle;
        }
    }
    first + low * length
}

/// The size of the batch at `step`, for a net that trains on so many `rows`. It is 0 once they have run out.
#[cube]
pub fn batch_rows(table: &[u32], step: usize, rows: usize) -> usize {
    let batch_size = table[BATCH_SIZE] as usize;
    min(rows - min(rows, step * batch_size), batch_size)
}

/// Where the current batch starts in its page.
#[cube]
pub fn batch_start(table: &[u32]) -> usize {
    (table[STEP] % table[STEPS_IN_A_PAGE] * table[BATCH_SIZE] * table[FEATURES]) as usize
}
