//! A device and threads to compute with, and the models and bounds that runs may name.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use burn::tensor::Device;
use nonvac_experiment::Run;
use nonvac_net::{Activation, AnyModel, Model};
use nonvac_pipeline::{AnyBound, Bound, Engine, Extensions, Kernels, Measure, compare_devices_quickly};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::device::{Adapter, AdapterKind, Backend, DeviceError};
use crate::error::{DeviceFault, Error, Result};
use crate::monitor::{Event, Monitor};

/// Runs side by side on a GPU. They share their launches, and one alone would leave most of a large card idle.
const GPU_JOBS: usize = 16;

/// Trains, certifies and applies nets. On a CPU backend, its threads change no result.
#[derive(Clone, Debug)]
#[must_use]
pub struct Runner {
    /// `None` for a device of a backend that this crate does not know.
    backend: Option<Backend>,
    /// Whether `backend` is this build's own, since the caller named none.
    is_default_backend: bool,
    /// Opened at first use, so that planning needs no GPU.
    device: OnceLock<(Device, Option<Adapter>)>,
    wanted_adapter: Option<String>,
    kernels: Kernels,
    threads: Option<usize>,
    trains_on_dependent_rows: bool,
    pub(crate) extensions: Extensions,
}

impl Runner {
    /// Computes on `backend`, or else on the one that this build was made for. A convolution trains on a GPU only if
    /// `backend` or [`Runner::adapter`] asks for it.
    pub fn new(backend: Option<Backend>) -> Result<Self> {
        Ok(Self {
            is_default_backend: backend.is_none(),
            ..Self::with(Some(Backend::choose(backend)?), OnceLock::new())
        })
    }

    /// Computes on a device of your own, such as a second GPU.
    pub fn on(device: Device) -> Self {
        Self::with(Backend::from_name(nonvac_kernels::ops::backend_name(&device)), (device, None).into())
    }

    fn with(backend: Option<Backend>, device: OnceLock<(Device, Option<Adapter>)>) -> Self {
        Self {
            backend,
            is_default_backend: false,
            device,
            wanted_adapter: None,
            kernels: Kernels::Tuned,
            threads: None,
            trains_on_dependent_rows: false,
            extensions: nonvac_baselines::extensions(),
        }
    }

    /// Computes on the adapter of this number, or with this in its name: see [`Adapter::choose`]. It needs wgpu.
    pub fn adapter(self, wanted: &str) -> Result<Self> {
        match Backend::choose(self.backend)? {
            Backend::Wgpu => Ok(Self { device: OnceLock::new(), wanted_adapter: Some(wanted.to_owned()), ..self }),
            other => Err(DeviceError::NotForCpu(other).into()),
        }
    }

    /// Chooses which code does the arithmetic.
    pub fn kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    /// Gives each run this many threads. By default, runs share as many as the current rayon pool has.
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into().map(|threads| threads.max(1)), ..self }
    }

    /// Does not refuse rows that look dependent. It trains on them, and withholds every certificate.
    pub fn training_on_dependent_rows(self) -> Self {
        Self { trains_on_dependent_rows: true, ..self }
    }

    /// Lets `model.activation` name an activation of your own.
    pub fn activation(mut self, activation: impl Activation + 'static) -> Self {
        self.extensions.add_activation(Arc::new(activation));
        self
    }

    /// Lets `model.name` name a model of your own.
    pub fn model(mut self, model: impl Model) -> Self {
        self.extensions.models.push(AnyModel::new(model));
        self
    }

    /// Lets `certify.kinds` name a bound of your own.
    pub fn bound(mut self, bound: impl Bound) -> Self {
        self.extensions.bounds.push(AnyBound::new(bound));
        self
    }

    /// Lets `certify.measures` name a measure of your own.
    pub fn measure(mut self, measure: impl Measure) -> Self {
        self.extensions.measures.push(Arc::new(measure));
        self
    }

    /// The runner that trains `runs`. Convolutions have no fused GPU kernels, and are far faster on the CPU.
    pub(crate) fn suited_to(&self, runs: &[Run]) -> Cow<'_, Self> {
        let has_convolution = runs.iter().any(|run| run.config.convolution().is_some());
        let is_asked_for = !self.is_default_backend || self.wanted_adapter.is_some();
        let leaves_gpu = has_convolution && self.backend == Some(Backend::Wgpu) && !is_asked_for;
        match Backend::choose(Some(Backend::of_cpu())) {
            Ok(cpu) if leaves_gpu => Cow::Owned(Self { backend: Some(cpu), device: OnceLock::new(), ..self.clone() }),
            _ => Cow::Borrowed(self),
        }
    }

    /// The engine, which is no part of the API.
    #[doc(hidden)]
    pub fn engine(&self) -> Result<Engine> {
        let (device, _) = self.open()?;
        let engine = Engine::new(device.clone(), nonvac_kernels::ops::backend_name(device), self.kernels);
        Ok(engine.with(self.extensions.clone()).training_on_dependent_rows(self.trains_on_dependent_rows))
    }

    fn open(&self) -> Result<&(Device, Option<Adapter>)> {
        if let Some(opened) = self.device.get() {
            return Ok(opened);
        }
        let opened = match Backend::choose(self.backend)? {
            Backend::Wgpu => {
                let adapter = Adapter::choose(self.wanted_adapter.as_deref())?;
                let device = adapter.open()?;
                if self.kernels == Kernels::Tuned {
                    check_against_cpu(&adapter, &device)?;
                }
                (device, Some(adapter))
            }
            other => (other.device()?, None),
        };
        Ok(self.device.get_or_init(|| opened))
    }

    /// The engine, after saying which adapter it is on.
    pub(crate) fn announced_engine(&self, monitor: &Monitor) -> Result<Engine> {
        if let (_, Some(adapter)) = self.open()? {
            monitor.tell(Event::Note(&format!("Computing on {adapter}, through {}.", adapter.interface)));
            if adapter.kind == AdapterKind::Software {
                let warning = "this adapter is a software renderer, and far slower than --backend flex";
                monitor.tell(Event::Warning(warning));
            }
        }
        self.engine()
    }

    /// The bytes of the GPU that is open, where they are known.
    pub(crate) fn gpu_memory(&self) -> Option<u64> {
        self.device.get()?.1.as_ref()?.memory
    }

    #[cfg(feature = "cli")]
    pub(crate) fn uses_a_gpu(&self) -> bool {
        self.backend == Some(Backend::Wgpu)
    }

    /// The runs side by side, unless the caller says.
    pub(crate) fn usual_jobs(&self) -> usize {
        match (self.backend, self.kernels) {
            _ if self.threads.is_some() => 1,
            (Some(Backend::Wgpu), Kernels::Tuned) => GPU_JOBS,
            (Some(Backend::Wgpu), Kernels::Plain) => 1,
            _ => rayon::current_num_threads(),
        }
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
    pub(crate) fn compute<T: Send>(
        &self,
        monitor: &Monitor,
        work: impl FnOnce(&Engine) -> Result<T> + Send,
    ) -> Result<T> {
        let engine = self.announced_engine(monitor)?;
        self.pool(1)?.install(|| without_panic(|| work(&engine)))
    }
}

/// A build with no CPU backend has nothing to compare with.
fn check_against_cpu(adapter: &Adapter, device: &Device) -> Result<()> {
    let Ok(cpu) = Backend::of_cpu().device() else { return Ok(()) };
    match without_panic(|| Ok(compare_devices_quickly(device, &cpu)))?.into_iter().find(|it| !it.holds()) {
        Some(wrong) => Err(DeviceError::Disagrees { adapter: adapter.to_string(), computation: wrong.name }.into()),
        None => Ok(()),
    }
}

pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let fault = panic.downcast_ref::<DeviceFault>().cloned().or_else(|| DeviceFault::in_message(message?));
        Err(fault.map_or_else(|| Error::Bug(message.unwrap_or("a panic").to_owned()), Error::DeviceFault))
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

    #[test]
    fn a_full_or_lost_device_is_no_bug() {
        let said = |message: &str| without_panic::<()>(|| panic!("{message}")).unwrap_err().to_string();
        assert!(said("wgpu error: Out of Memory").starts_with("the GPU ran out of memory; lower --jobs"));
        assert!(
            said("Error while reading data: The device is poisoned").starts_with("the GPU failed (the driver lost")
        );
    }
}
