//! `nonvac devices`

use nonvac_pipeline::{Agreement, compare_devices};
use nonvac_report::wording::aligned;

use super::failure::{Failure, Outcome};
use super::terminal::{note, print_lines};
use crate::device::{Adapter, Backend};
use crate::error::Error;
use crate::run::without_panic;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The adapter to mark and to check, by its number or a part of its name [default: the one that a run would take]
    #[arg(long, value_name = "ADAPTER")]
    device: Option<String>,
    /// Compare the adapter's kernels and noise with the CPU's
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let chosen = Backend::choose(Some(Backend::Wgpu)).and_then(|_| Adapter::choose(self.device.as_deref()));
        let cpu = Backend::of_cpu().device();
        let mut rows = vec![["", "device", "name", "kind", "interface", "memory", "address"].map(str::to_owned)];
        for adapter in Adapter::all() {
            let mark = if chosen.as_ref() == Ok(&adapter) { "*" } else { "" };
            let (number, address) = (adapter.number.to_string(), adapter.pci_address.unwrap_or_default());
            let memory = adapter.memory.map(|bytes| format!("{:.1} GB", bytes as f64 / 1e9)).unwrap_or_default();
            let cells = [mark, &number, &adapter.name, adapter.kind.name(), &adapter.interface, &memory, &address];
            rows.push(cells.map(str::to_owned));
        }
        print_lines(cpu.iter().map(nonvac_kernels::ops::describe))?;
        print_lines(if rows.len() > 1 { aligned(&rows) } else { Vec::new() })?;

        if let (Err(error), false, None) = (&chosen, self.check, &self.device) {
            note(&format!("No adapter would be used: {error}"));
            return Ok(());
        }
        let adapter = chosen.map_err(Error::from)?;
        if !self.check {
            return Ok(());
        }
        let (device, cpu) = (adapter.open().map_err(Error::from)?, cpu.map_err(Error::from)?);
        report(&adapter, &without_panic(|| Ok(compare_devices(&device, &cpu)))?)
    }
}

fn report(adapter: &Adapter, agreements: &[Agreement]) -> Outcome {
    let mut rows = vec![["computation", "difference from the CPU", ""].map(str::to_owned)];
    for agreement in agreements {
        let verdict = if agreement.holds() { "ok" } else { "FAILED" };
        rows.push([agreement.name.clone(), format!("{:.1e}", agreement.difference), verdict.to_owned()]);
    }
    print_lines([String::new()].into_iter().chain(aligned(&rows)))?;
    if agreements.iter().all(Agreement::holds) {
        return Ok(());
    }
    let tolerance = Agreement::TOLERANCE;
    Err(Failure::Failed(format!("{adapter} differs from the CPU by more than {tolerance:e}; do not certify on it")))
}
