//! Picks an adapter, from what the user asked for and what the process was assigned.

use super::adapter::{Adapter, AdapterKind};
use super::assignment::{Allowed, Surroundings, allowed};
use super::error::DeviceError;

pub fn choose<'a>(
    adapters: &'a [Adapter],
    wanted: Option<&str>,
    here: &dyn Surroundings,
) -> Result<&'a Adapter, DeviceError> {
    if adapters.is_empty() {
        return Err(DeviceError::NoAdapter("no driver lists one".to_owned()));
    }
    let wanted = wanted.map(str::to_owned).or_else(|| cubecl_choice(adapters, here));
    let Some(wanted) = wanted else {
        let Allowed { adapters, because } = allowed(adapters, here).map_err(DeviceError::Unclear)?;
        return adapters
            .first()
            .copied()
            .ok_or(DeviceError::NotAssigned { adapter: "every adapter".to_owned(), because });
    };
    let is_named = |adapter: &&Adapter| match wanted.parse::<usize>() {
        Ok(number) if number < adapters.len() => adapter.number == number,
        // One or two digits are a mistaken number, and not a part of a name.
        Ok(..100) => false,
        _ => adapter.name.to_lowercase().contains(&wanted.to_lowercase()),
    };
    let named: Vec<&Adapter> = adapters.iter().filter(is_named).collect();
    match (&named[..], allowed(adapters, here)) {
        ([first, ..], Ok(Allowed { adapters, because })) => (adapters.into_iter().find(|it| named.contains(it)))
            .ok_or(DeviceError::NotAssigned { adapter: first.to_string(), because }),
        ([adapter], Err(_)) => Ok(adapter),
        ([_, ..], Err(cause)) => Err(DeviceError::Unclear(cause)),
        ([], _) => {
            Err(DeviceError::NoSuchAdapter { wanted, present: adapters.iter().map(Adapter::to_string).collect() })
        }
    }
}

/// The number of the adapter that CubeCL's own variable names. A value that names none is returned as it is.
fn cubecl_choice(adapters: &[Adapter], here: &dyn Surroundings) -> Option<String> {
    let value = here.variable("CUBECL_WGPU_DEFAULT_DEVICE")?;
    let name = |adapter: &Adapter| match adapter.kind {
        AdapterKind::Software => "Cpu".to_owned(),
        AdapterKind::Other => format!("Other({})", adapter.rank),
        kind => format!("{kind:?}Gpu({})", adapter.rank),
    };
    Some(adapters.iter().find(|adapter| name(adapter) == value).map_or(value.clone(), |it| it.number.to_string()))
}

#[cfg(test)]
mod tests {
    use super::super::assignment::NVIDIA;
    use super::AdapterKind::{Discrete, Integrated, Software};
    use super::*;

    /// `NAME=VALUE` pairs, between spaces.
    impl Surroundings for &str {
        fn variable(&self, name: &str) -> Option<String> {
            self.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        }

        fn uuid(&self, pci_address: &str) -> Option<String> {
            Some(format!("GPU-{pci_address}f00d"))
        }
    }

    fn machine(adapters: &[(&str, AdapterKind, &str)]) -> Vec<Adapter> {
        let adapter = |(number, &(name, kind, address)): (usize, &(&str, AdapterKind, &str))| Adapter {
            number,
            name: name.to_owned(),
            kind,
            interface: "vulkan".to_owned(),
            pci_address: Some(address.to_owned()).filter(|address| !address.is_empty()),
            memory: None,
            vendor: if name.starts_with("NVIDIA") { NVIDIA } else { 0 },
            rank: adapters[..number].iter().filter(|other| other.1 == kind).count(),
        };
        adapters.iter().enumerate().map(adapter).collect()
    }

    /// `expected` is a number, or a part of the refusal.
    #[track_caller]
    fn check(adapters: &[Adapter], wanted: Option<&str>, variables: &str, expected: Result<usize, &str>) {
        match (choose(adapters, wanted, &variables), expected) {
            (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{error}"),
            (chosen, _) => assert_eq!(chosen.map(|it| it.number).ok(), expected.ok()),
        }
    }

    /// The driver lists the cards in another order than their addresses.
    fn node() -> Vec<Adapter> {
        let card = |address| ("NVIDIA H100", Discrete, address);
        machine(&[("llvmpipe", Software, ""), card("c1"), card("41"), card("81")])
    }

    #[test]
    fn a_card_beats_an_integrated_gpu_and_software() {
        let laptop = machine(&[("llvmpipe", Software, ""), ("Iris", Integrated, ""), ("RTX 4090", Discrete, "01")]);
        check(&laptop, None, "", Ok(2));
        check(&laptop[..2], None, "", Ok(1));
        check(&laptop[..1], None, "", Ok(0));
        check(&laptop, Some("iris"), "", Ok(1));
        check(&laptop, Some("4090"), "", Ok(2));
        check(&laptop, Some("0"), "", Ok(0));
        check(&laptop, Some("4"), "", Err("adapter 2, RTX 4090 at 01"));
        check(&laptop, None, "CUBECL_WGPU_DEFAULT_DEVICE=IntegratedGpu(0)", Ok(1));
        check(&[], None, "", Err("no graphics adapter"));
    }

    #[test]
    fn each_task_on_a_node_takes_its_own_card() {
        for (list, expected) in [("0", 2), ("1", 3), ("2", 1), ("2,0", 1), ("GPU-81", 3), ("", 0), ("-1", 0)] {
            check(&node(), None, &format!("CUDA_VISIBLE_DEVICES={list} SLURM_JOB_GPUS=7"), Ok(expected));
        }
        check(&node(), Some("h100"), "CUDA_VISIBLE_DEVICES=1", Ok(3));
        // A control group hides the other cards, and Slurm's own list keeps the node's numbers.
        check(&node()[..2], None, "CUDA_VISIBLE_DEVICES=0 SLURM_JOB_GPUS=2", Ok(1));
        check(&machine(&[("Radeon", Discrete, "03")]), None, "SLURM_JOB_ID=9 SLURM_JOB_GPUS=2", Ok(0));
    }

    #[test]
    fn an_unclear_assignment_is_refused_until_a_device_is_named() {
        for (variables, cause) in [
            ("CUDA_VISIBLE_DEVICES=3", "numbered 0 to 2"),
            ("CUDA_VISIBLE_DEVICES=GPU-", "not the UUID of one card"),
            ("CUDA_VISIBLE_DEVICES=MIG-41", "MIG"),
            ("SLURM_JOB_GPUS=1", "sees 3 GPUs"),
            ("SLURM_JOB_ID=9", "assigned this job no GPU"),
        ] {
            check(&node(), None, variables, Err(cause));
            check(&node(), Some("h100"), variables, Err(cause));
            check(&node(), Some("3"), variables, Ok(3));
        }
        let mixed = machine(&[("NVIDIA A100", Discrete, "81"), ("NVIDIA T4", Discrete, "41")]);
        check(&mixed, None, "CUDA_VISIBLE_DEVICES=0", Err("CUDA_DEVICE_ORDER"));
        check(&mixed, None, "CUDA_VISIBLE_DEVICES=0 CUDA_DEVICE_ORDER=PCI_BUS_ID", Ok(1));
        check(&machine(&[("NVIDIA T4", Discrete, ""); 2]), None, "CUDA_VISIBLE_DEVICES=1", Err("address"));
        check(&node()[..1], None, "CUDA_VISIBLE_DEVICES=0", Err("sees 0 GPUs"));
    }

    #[test]
    fn another_tasks_card_is_never_taken() {
        check(&node(), Some("1"), "CUDA_VISIBLE_DEVICES=0", Err("rules out adapter 1"));
        check(
            &machine(&[("NVIDIA T4", Discrete, "41")]),
            None,
            "CUDA_VISIBLE_DEVICES=",
            Err("rules out every adapter"),
        );
    }
}
