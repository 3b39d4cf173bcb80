//! Which adapters this process was assigned. Graphics drivers ignore the variables that say so, and number their
//! adapters in an order of their own.

use super::adapter::{Adapter, AdapterKind};

pub const NVIDIA: u32 = 0x10de;

const CUDA: &str = "CUDA_VISIBLE_DEVICES";

const NO_DRIVER: &str = ". Its Vulkan driver may be missing: an NVIDIA container has one only if \
                         NVIDIA_DRIVER_CAPABILITIES includes `graphics`";

/// These number cards in an order that cannot be found out. They are clear only if the process sees no other card.
const OTHER_LISTS: [&str; 4] = [CUDA, "ROCR_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS"];

/// What the process can learn of its assignment.
pub trait Surroundings {
    fn variable(&self, name: &str) -> Option<String>;

    /// The UUID of the NVIDIA card at this address, such as `GPU-8932f937-…`.
    fn uuid(&self, pci_address: &str) -> Option<String>;
}

pub struct Here;

impl Surroundings for Here {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn uuid(&self, pci_address: &str) -> Option<String> {
        let text = std::fs::read_to_string(format!("/proc/driver/nvidia/gpus/{pci_address}/information")).ok()?;
        Some(text.lines().find_map(|line| line.strip_prefix("GPU UUID:"))?.trim().to_owned())
    }
}

/// The adapters that may be used, with the best first.
pub struct Allowed<'a> {
    pub adapters: Vec<&'a Adapter>,
    /// The variable and value that rule out the others.
    pub because: String,
}

/// An error is the reason why the assignment is unclear.
pub fn allowed<'a>(adapters: &'a [Adapter], here: &dyn Surroundings) -> Result<Allowed<'a>, String> {
    let mut adapters: Vec<&Adapter> = adapters.iter().collect();
    adapters.sort_by_key(|adapter| adapter.kind);
    let best_kind = adapters.first().map(|adapter| adapter.kind).filter(|kind| *kind != AdapterKind::Software);
    let cards: Vec<&Adapter> = adapters.iter().copied().filter(|adapter| Some(adapter.kind) == best_kind).collect();
    let seen = || format!("this process sees {}", nonvac_report::wording::count(cards.len(), "GPU"));

    let Some((name, list)) = OTHER_LISTS.into_iter().find_map(|name| Some((name, here.variable(name)?))) else {
        return match here.variable("SLURM_JOB_ID") {
            Some(_) if cards.len() > 1 => Err(format!("Slurm assigned this job no GPU, and {}", seen())),
            _ => Ok(Allowed { adapters, because: String::new() }),
        };
    };
    let (because, entries) = (format!("{name}={list:?}"), list.split(',').map(str::trim));
    // As in CUDA, the list ends at an entry that stands for no card.
    let entries: Vec<&str> = entries.take_while(|entry| !["", "-1", "NoDevFiles"].contains(entry)).collect();
    let (nvidia, others): (Vec<&Adapter>, _) = adapters.into_iter().partition(|adapter| adapter.vendor == NVIDIA);
    let adapters = if entries.is_empty() {
        others.into_iter().filter(|adapter| name == CUDA || adapter.kind == AdapterKind::Software).collect()
    } else if name == CUDA && !nvidia.is_empty() {
        let card = |entry: &&str| nvidia_card(entry, nvidia.clone(), here);
        entries.iter().map(card).collect::<Result<_, _>>().map_err(|cause| format!("{because}, but {cause}"))?
    } else if entries.len() == cards.len() {
        cards
    } else {
        let driver = if cards.is_empty() { NO_DRIVER } else { "" };
        return Err(format!("{because}, but {}{driver}", seen()));
    };
    Ok(Allowed { adapters, because })
}

/// CUDA numbers cards from the fastest, and equal ones by their addresses, unless it is told to use addresses alone.
fn nvidia_card<'a>(entry: &str, mut cards: Vec<&'a Adapter>, here: &dyn Surroundings) -> Result<&'a Adapter, String> {
    if entry.starts_with("MIG-") {
        return Err("graphics drivers cannot use a MIG instance".to_owned());
    }
    let Ok(index) = entry.parse::<usize>() else {
        let uuid = |card: &Adapter| here.uuid(card.pci_address.as_ref()?);
        cards.retain(|card| uuid(card).is_some_and(|uuid| uuid.starts_with(entry)));
        return if let [card] = cards[..] {
            Ok(card)
        } else {
            Err(format!("{entry:?} is not the UUID of one card here"))
        };
    };
    cards.sort_by_key(|card| &card.pci_address);
    let by_address = here.variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID");
    if cards.windows(2).any(|pair| pair[0].pci_address.is_none() || pair[0].pci_address == pair[1].pci_address) {
        Err("the driver does not give each card an address of its own".to_owned())
    } else if !by_address && cards.iter().any(|card| card.name != cards[0].name) {
        Err("the cards differ, so their order is known only with CUDA_DEVICE_ORDER=PCI_BUS_ID".to_owned())
    } else {
        cards.get(index).copied().ok_or_else(|| format!("the NVIDIA cards here are numbered 0 to {}", cards.len() - 1))
    }
}
