//! A device, threads and activations to compute with.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use burn::tensor::Device;
use nonvac_bounds::ActivationFacts;
use nonvac_net::Activation;
use nonvac_pipeline::{Engine, Kernels};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::device::Backend;
use crate::error::{Error, Result};

/// Trains, certifies and applies nets. On a CPU backend, its threads change no result.
#[derive(Clone, Debug)]
#[must_use]
pub struct Runner {
    /// `None` for a device of a backend that this crate does not know.
    backend: Option<Backend>,
    /// Opened at first use, so that planning needs no GPU.
    device: OnceLock<Device>,
    kernels: Kernels,
    threads: Option<usize>,
    activations: Vec<Arc<dyn Activation>>,
}

impl Runner {
    /// Computes on `backend`, or else on the one that this build was made for.
    pub fn new(backend: Option<Backend>) -> Result<Self> {
        Ok(Self::with(Some(Backend::choose(backend)?), OnceLock::new()))
    }

    /// Computes on a device of your own, such as a second GPU.
    pub fn on(device: Device) -> Self {
        Self::with(Backend::from_name(nonvac_kernels::ops::backend_name(&device)), device.into())
    }

    fn with(backend: Option<Backend>, device: OnceLock<Device>) -> Self {
        Self { backend, device, kernels: Kernels::Tuned, threads: None, activations: Vec::new() }
    }

    /// Chooses which code does the arithmetic.
    pub fn kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    /// Gives each run this many threads. By default, runs share as many as the current rayon pool has.
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into().map(|threads| threads.max(1)), ..self }
    }

    /// Lets `model.activation` name an activation of your own.
    pub fn activation(mut self, activation: impl Activation + 'static) -> Self {
        self.activations.push(Arc::new(activation));
        self
    }

    /// For the Python package, which is versioned with this crate.
    #[doc(hidden)]
    pub fn engine(&self) -> Result<Engine> {
        let device = match self.device.get() {
            Some(device) => device,
            None => {
                let opened = Backend::choose(self.backend)?.device()?;
                self.device.get_or_init(|| opened)
            }
        };
        let engine = Engine::new(device.clone(), nonvac_kernels::ops::backend_name(device), self.kernels);
        Ok(self.activations.iter().cloned().fold(engine, Engine::with_activation))
    }

    pub(crate) fn activations(&self) -> Result<Vec<ActivationFacts>> {
        Ok(if self.activations.is_empty() { nonvac_pipeline::activations() } else { self.engine()?.activations() })
    }

    /// The runs side by side, unless the caller says.
    pub(crate) fn usual_jobs(&self) -> usize {
        if self.threads.is_some() || self.backend == Some(Backend::Wgpu) { 1 } else { rayon::current_num_threads() }
    }

    /// The threads of each of `jobs` runs.
    pub(crate) fn threads_each(&self, jobs: usize) -> usize {
        self.threads.unwrap_or((rayon::current_num_threads() / jobs).max(1))
    }

    pub(crate) fn pool(&self, jobs: usize) -> Result<ThreadPool> {
        let pool = ThreadPoolBuilder::new().num_threads(self.threads_each(jobs)).build();
        pool.map_err(|error| Error::Threads(error.to_string()))
    }

    /// Does `work` on this runner's threads.
    pub(crate) fn compute<T: Send>(&self, work: impl FnOnce(&Engine) -> Result<T> + Send) -> Result<T> {
        let engine = self.engine()?;
        self.pool(1)?.install(|| without_panic(|| work(&engine)))
    }
}

pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Bug(message.unwrap_or("a panic").to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_of_a_run_is_that_runs_failure() {
        let outcome = without_panic(|| Ok(rayon::join(|| (), || panic!("shape {}", 7))));
        assert!(matches!(outcome, Err(Error::Bug(message)) if message == "shape 7"));
    }
}
