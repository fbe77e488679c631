//! A report on the machine, for finding out why the GPU does not start.

use super::instance::{Instance, Loader};
use super::{Device, cuda, physical_device};
use crate::selection::Selection;
use crate::{AssessedAdapter, DeviceOptions, Error, Result, Version, hidden_gpu};

/// The loader, layers and adapters of this machine, as far as they could be reached.
#[derive(Debug)]
#[non_exhaustive]
pub struct SystemReport {
    /// The loader's version, if there is a loader.
    pub loader_version: Option<Version>,
    /// The names of the installed layers.
    pub layers: Vec<String>,
    /// Each adapter, with every reason why it cannot be used.
    pub adapters: Vec<AssessedAdapter>,
    /// The remedy for a GPU that the machine has and Vulkan does not see.
    pub hint: Option<&'static str>,
    /// The index of the adapter that [`Device::new`] would start, or how it would fail.
    pub outcome: Result<usize>,
}

impl SystemReport {
    /// Goes through start-up with `options`, trying every adapter that seems suitable.
    pub fn probe(options: &DeviceOptions) -> Self {
        let mut report = Self {
            loader_version: None,
            layers: Vec::new(),
            adapters: Vec::new(),
            hint: None,
            outcome: Ok(0),
        };
        report.outcome = report.try_adapters(options);
        if let Err(Error::LoaderTooOld { found }) = report.outcome {
            report.loader_version = Some(found);
        }
        report
    }

    fn try_adapters(&mut self, options: &DeviceOptions) -> Result<usize> {
        let loader = Loader::load()?;
        self.loader_version = Some(loader.version);
        self.layers.clone_from(&loader.layers);
        let instance = Instance::new(loader, options, &[])?;
        let (physical, adapters) = physical_device::adapters(&instance)?;
        self.hint = hidden_gpu::hint(&adapters);

        let options = &cuda::with_cuda_card(options)?;
        let Selection { suitable, mut unsuitable } = Selection::new(&adapters, options);
        let mut best = None;
        for candidate in suitable {
            let single = Selection { suitable: vec![candidate], unsuitable: Vec::new() };
            match single.start(|a, families| {
                Device::start(&instance, physical[a.index], a, families, options)
            }) {
                Ok(device) => best = best.or(Some(device.adapter().index)),
                Err(failed) => unsuitable.extend(failed),
            }
        }
        self.adapters = adapters
            .into_iter()
            .map(|adapter| AssessedAdapter { adapter, reasons: Vec::new() })
            .collect();
        for entry in &unsuitable {
            self.adapters[entry.adapter.index].reasons.clone_from(&entry.reasons);
        }
        best.ok_or(Error::NoSuitableDevice { adapters: unsuitable, hint: self.hint })
    }
}
