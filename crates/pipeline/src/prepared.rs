//! What runs on the same inputs share: the packed rows, and the margin certificate's noise shape.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nonvac_data::Task;
use nonvac_net::{Batches, Placement};
use nonvac_stochastic::Shape;

/// Values that are made once for all who use them at the same time, and kept until another key is asked for.
pub struct Shared<Key, Value>(Mutex<HashMap<Key, Arc<OnceLock<Value>>>>);

impl<Key, Value> Default for Shared<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Eq + Hash, Value> Shared<Key, Value> {
    pub fn slot(&self, key: Key) -> Arc<OnceLock<Value>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|other, slot| *other == key || Arc::strong_count(slot) > 1);
        slots.entry(key).or_default().clone()
    }
}

pub struct Prepared {
    pub train: Batches,
    pub test: Option<Batches>,
    /// By the size of the prefix.
    pub shapes: Shared<usize, Shape>,
}

impl Prepared {
    pub fn new(task: &Task, batch_size: usize, placement: &Placement) -> Self {
        Self {
            train: Batches::for_training(task.train().inputs(), batch_size, placement),
            test: task.test().map(|test| Batches::for_evaluation(test.inputs(), placement)),
            shapes: Shared::default(),
        }
    }
}

/// By the inputs, the batch size, and whether the rows are packed for the tuned kernels.
pub type Cache = Shared<(String, usize, bool), Prepared>;
