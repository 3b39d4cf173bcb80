//! Lists and opens adapters through wgpu.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use burn::tensor::wgpu::{WgpuBackend, wgpu};
use burn::tensor::{Device, DeviceKind, read_sync};

use super::adapter::{Adapter, AdapterKind};
use super::error::DeviceError;

const INTERFACES: [(wgpu::Backend, WgpuBackend); 4] = [
    (wgpu::Backend::Metal, WgpuBackend::Metal),
    (wgpu::Backend::Vulkan, WgpuBackend::Vulkan),
    (wgpu::Backend::Dx12, WgpuBackend::Dx12),
    (wgpu::Backend::Gl, WgpuBackend::Gl),
];

fn kind_of(info: &wgpu::AdapterInfo) -> AdapterKind {
    match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
        wgpu::DeviceType::Other => AdapterKind::Other,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    }
}

fn address_of(info: &wgpu::AdapterInfo) -> Option<String> {
    Some(info.device_pci_bus_id.clone()).filter(|address| !address.is_empty())
}

fn adapters_on(interface: wgpu::Backend) -> Vec<Adapter> {
    let backends = interface.into();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let handles = read_sync(instance.enumerate_adapters(backends));
    let found: Vec<_> = handles.iter().map(wgpu::Adapter::get_info).collect();
    // Some drivers cannot be loaded again once their last instance is gone.
    std::mem::forget(instance);
    let adapter = |(number, info): (usize, &wgpu::AdapterInfo)| Adapter {
        number,
        name: info.name.clone(),
        kind: kind_of(info),
        interface: interface.to_string(),
        pci_address: address_of(info),
        memory: nonvac_kernels::ops::memory_of(&handles[number]),
        vendor: info.vendor,
        rank: found[..number].iter().filter(|other| other.device_type == info.device_type).count(),
    };
    found.iter().enumerate().map(adapter).collect()
}

/// They are listed once, since Vulkan's loader can crash when several threads ask at the same time.
pub fn adapters() -> Vec<Adapter> {
    static LISTED: OnceLock<Vec<Adapter>> = OnceLock::new();
    let list = || {
        let mut software = Vec::new();
        for adapters in INTERFACES.into_iter().map(|(interface, _)| adapters_on(interface)) {
            if adapters.iter().any(|adapter| adapter.kind != AdapterKind::Software) {
                return adapters;
            } else if software.is_empty() {
                software = adapters;
            }
        }
        software
    };
    LISTED.get_or_init(list).clone()
}

/// Burn opens an adapter only once in a process, so the device is kept for later calls.
pub fn open(adapter: &Adapter) -> Result<Device, DeviceError> {
    static OPENED: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(device) = opened.get(&adapter.number) {
        return Ok(device.clone());
    }
    nonvac_kernels::ops::use_one_stream();
    let kind = match adapter.kind {
        AdapterKind::Discrete => DeviceKind::DiscreteGpu(adapter.rank),
        AdapterKind::Integrated => DeviceKind::IntegratedGpu(adapter.rank),
        AdapterKind::Virtual => DeviceKind::VirtualGpu(adapter.rank),
        AdapterKind::Other => DeviceKind::DefaultDevice,
        AdapterKind::Software => DeviceKind::Cpu,
    };
    let interface = INTERFACES.into_iter().find(|(interface, _)| interface.to_string() == adapter.interface);
    let options = Device::wgpu_options().device_kind(kind).graphics_api(interface.map_or(WgpuBackend::Auto, |it| it.1));
    let failed = |cause| DeviceError::CannotOpen { adapter: adapter.to_string(), cause };
    let (device, setup) = options.init_with_setup().map_err(|error| failed(error.to_string()))?;
    let info = setup.adapter.get_info();
    if info.name != adapter.name || address_of(&info) != adapter.pci_address {
        return Err(failed(format!("the driver gave another adapter, {}", info.name)));
    }
    Ok(opened.entry(adapter.number).or_insert(device).clone())
}
