//! Breadcrumbs and fault reports, which tell why a device was lost.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::{ext, vk};

use super::context::Context;
use super::convert;
use crate::{Buffer, Device, Error, Feature, Memory, Result};

const PASSES_IN_REPORT: usize = 8;
/// A list's passes beyond this number write no marker.
const MAX_MARKERS: usize = 4096;

/// The names of a list's passes and, under validation, a marker that the GPU writes as it begins
/// each pass.
pub(super) struct Breadcrumbs {
    /// The passes' names, each ending with a NUL.
    names: String,
    count: usize,
    markers: Option<Buffer>,
    /// The value that a marker is set to. The value changes with each list, so the markers need no
    /// clearing.
    serial: u32,
}

impl Breadcrumbs {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let buffer =
            || Buffer::in_context(context, "pass marks", 4 * MAX_MARKERS as u64, Memory::Readback);
        let markers = context.raw.instance.validates.then(buffer).transpose()?;
        Ok(Self { names: String::new(), count: 0, markers, serial: 0xBE60_0000 })
    }

    pub fn clear(&mut self) {
        self.names.clear();
        self.count = 0;
        self.serial = self.serial.wrapping_add(1);
    }

    /// Records the start of a pass, and returns its name as a C string.
    pub fn begin_pass(&mut self, commands: vk::CommandBuffer, name: &str) -> &CStr {
        let start = self.names.len();
        self.names.extend(name.split('\0').chain(["\0"]));
        if let Some(markers) = &self.markers
            && self.count < MAX_MARKERS
        {
            let (markers, offset) = (&markers.0, 4 * self.count as u64);
            // SAFETY: the list is recording outside a rendering, and the word is in the buffer.
            unsafe {
                markers.context.raw.cmd_fill_buffer(commands, markers.raw, offset, 4, self.serial)
            };
        }
        self.count += 1;
        CStr::from_bytes_until_nul(&self.names.as_bytes()[start..]).unwrap_or_default()
    }

    /// The passes that the GPU began or, with no markers, all the passes.
    pub fn passes(&self) -> Vec<String> {
        let markers =
            self.markers.as_ref().and_then(|markers| markers.read::<u32>(0, MAX_MARKERS).ok());
        let began = |index: usize| {
            markers
                .as_ref()
                .is_none_or(|markers| markers[index.min(MAX_MARKERS - 1)] == self.serial)
        };
        let names = self.names.split_terminator('\0').enumerate();
        names.filter(|&(index, _)| began(index)).map(|(_, name)| name.to_owned()).collect()
    }
}

/// What the GPU was last doing.
#[doc(alias = "breadcrumbs")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LossReport {
    /// The last [labelled](crate::CommandList::labelled) passes of each queue, oldest first. Under
    /// validation these are the passes that the GPU began, and otherwise the passes that were
    /// submitted.
    pub passes: Vec<String>,
    /// The driver's own report, if the device has [`Feature::DeviceFault`] and the loss is not
    /// simulated.
    pub fault: Option<String>,
}

impl fmt::Display for LossReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the last passes were {:?}", self.passes)?;
        if let Some(fault) = &self.fault {
            write!(f, ", and the driver says: {fault}")?;
        }
        Ok(())
    }
}

impl Device {
    /// What led up to [`Error::DeviceLost`], once a call on the device or on a command list has
    /// returned that error. The report is also logged.
    pub fn loss_report(&self) -> Option<LossReport> {
        self.context.loss.get().cloned()
    }

    /// Writes the report if `result` is the first sign of a loss.
    pub(super) fn report_if_lost<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(Error::DeviceLost) = result {
            self.context.loss.get_or_init(|| {
                let passes = self.command_allocators.last_passes(PASSES_IN_REPORT);
                let report = LossReport { passes, fault: fault(&self.context) };
                tracing::warn!("the GPU device was lost: {report}");
                report
            });
        }
        result
    }
}

fn fault(context: &Context) -> Option<String> {
    if !context.supports(Feature::DeviceFault) || context.simulates_loss.load(Ordering::Relaxed) {
        return None;
    }
    let functions = context.raw.functions(ext::device_fault::Device::new);
    let mut addresses = [vk::DeviceFaultAddressInfoEXT::default(); 8];
    let mut details = [vk::DeviceFaultVendorInfoEXT::default(); 8];
    let mut counts = vk::DeviceFaultCountsEXT::default()
        .address_info_count(addresses.len() as u32)
        .vendor_info_count(details.len() as u32);
    let mut info = vk::DeviceFaultInfoEXT {
        p_address_infos: addresses.as_mut_ptr(),
        p_vendor_infos: details.as_mut_ptr(),
        ..Default::default()
    };
    // SAFETY: the device is lost, and the arrays are as long as the counts say.
    let result = unsafe {
        (functions.fp().get_device_fault_info_ext)(functions.device(), &mut counts, &mut info)
    };
    let addresses = (addresses.iter().take(counts.address_info_count as usize))
        .map(|at| format!("{:?} at {:#x}", at.address_type, at.reported_address));
    let details = (details.iter().take(counts.vendor_info_count as usize))
        .map(|detail| convert::string(detail.description_as_c_str()));
    let parts =
        [convert::string(info.description_as_c_str())].into_iter().chain(addresses).chain(details);
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    (matches!(result, vk::Result::SUCCESS | vk::Result::INCOMPLETE) && !parts.is_empty())
        .then(|| parts.join("; "))
}
