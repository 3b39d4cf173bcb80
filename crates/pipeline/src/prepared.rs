//! What runs on the same inputs share: the packed rows, and the margin certificate's noise covariance.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nonvac_core::Task;
use nonvac_net::{Code, PackedTask, Placement};
use nonvac_stochastic::Covariance;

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

/// A task's rows on a device.
pub struct Prepared {
    pub train: PackedTask,
    /// By the size of the prefix. It is empty until some run has measured it to the end.
    pub covariances: Arc<Shared<usize, Covariance>>,
}

impl Prepared {
    pub fn new(task: &Task, batch_size: usize, placement: &Placement) -> Self {
        Self { train: PackedTask::new(task, batch_size, placement), covariances: Arc::default() }
    }

    /// The same packed rows, for a task that has the same inputs.
    pub fn shared_with(&self, task: &Task) -> Self {
        Self {
            train: self.train.shared_with(task).expect("the cache's key covers the inputs"),
            covariances: self.covariances.clone(),
        }
    }

    pub fn placement(&self) -> &Placement {
        self.train.batches().placement()
    }
}

/// By the inputs, the batch size, and the code that the rows are prepared for.
pub type Cache = Shared<(String, usize, Code), Prepared>;
