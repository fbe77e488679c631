//! Chooses among adapters. Nothing here calls a driver.

use std::cmp::Reverse;
use std::fmt;

use crate::{Adapter, AdapterKind, DeviceOptions, Feature, QueueFamily, Version};

pub(crate) const SWAPCHAIN_EXTENSION: &str = "VK_KHR_swapchain";

/// One reason why an adapter cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// The adapter's Vulkan version is below this one.
    VersionBelow(Version),
    /// The adapter lacks a required feature.
    MissingFeature(Feature),
    /// The adapter lacks a required extension.
    MissingExtension(String),
    /// No queue both draws and dispatches.
    NoGraphicsQueue,
    /// No queue presents to the window.
    CannotPresent,
    /// The adapter has no 8-bit colour format for the window.
    NoSurfaceFormat,
    /// The adapter has no present mode for the window.
    NoPresentMode,
    /// The caller asked for another adapter, with this text.
    NotRequested(String),
    /// This environment variable, such as `CUDA_VISIBLE_DEVICES`, hides the adapter.
    Hidden(&'static str),
    /// The adapter is the same card as the one with this index.
    ListedTwice(usize),
    /// The adapter renders on the CPU, and the caller requires a GPU.
    Software,
    /// The adapter seemed suitable, and then failed to start with this message.
    FailedToStart(String),
}

impl Rejection {
    /// What the user can do about the rejection.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::VersionBelow(_)
            | Self::MissingFeature(_)
            | Self::MissingExtension(_)
            | Self::NoGraphicsQueue => "Update its driver (Mesa 25 or newer), or use another GPU",
            Self::CannotPresent | Self::NoSurfaceFormat | Self::NoPresentMode => {
                "Use the GPU that drives this display, or render to a file"
            }
            Self::NotRequested(_) | Self::ListedTwice(_) => "Ask for it by its index, name or UUID",
            Self::Hidden(_) => "Add it to that variable, or ask for it by its index",
            Self::Software => "Give this process a GPU and its driver, or allow software rendering",
            Self::FailedToStart(_) => "Close other GPU programs, or reinstall its driver",
        }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::VersionBelow(needed) => write!(f, "its Vulkan version is below {needed}"),
            Self::MissingFeature(feature) => write!(f, "it lacks {feature}"),
            Self::MissingExtension(name) => write!(f, "it lacks the extension {name}"),
            Self::NoGraphicsQueue => f.write_str("it has no queue for both graphics and compute"),
            Self::CannotPresent => f.write_str("it cannot present to this window"),
            Self::NoSurfaceFormat => f.write_str("it has no 8-bit colour format for this window"),
            Self::NoPresentMode => f.write_str("it has no present mode for this window"),
            Self::NotRequested(text) => write!(f, "it does not match the request for \"{text}\""),
            Self::Hidden(variable) => write!(f, "{variable} leaves it out"),
            Self::ListedTwice(index) => write!(f, "it is the same card as adapter {index}"),
            Self::Software => f.write_str("it renders in software, and a GPU is required"),
            Self::FailedToStart(cause) => write!(f, "it failed to start: {cause}"),
        }
    }
}

/// An adapter with every reason against it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssessedAdapter {
    /// The adapter.
    pub adapter: Adapter,
    /// Why the adapter cannot be used. The list is empty for a suitable adapter.
    pub reasons: Vec<Rejection>,
}

/// The queue families that a device is made with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QueueFamilies {
    pub graphics: u32,
    pub present: Option<u32>,
    /// The dedicated compute and transfer families, which run concurrently with the graphics
    /// family.
    pub compute: Option<u32>,
    pub transfer: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// The suitable adapters, with the best first.
    pub suitable: Vec<(Adapter, QueueFamilies)>,
    pub unsuitable: Vec<AssessedAdapter>,
}

impl Selection {
    pub fn new(adapters: &[Adapter], options: &DeviceOptions) -> Self {
        let mut selection = Self::default();
        for adapter in adapters.iter().cloned() {
            let mut reasons = rejections(&adapter, adapters, options);
            let duplicate =
                selection.suitable.iter().find(|(known, _)| known.is_same_card(&adapter));
            if let Some((duplicate, _)) = duplicate
                && reasons.is_empty()
            {
                reasons.push(Rejection::ListedTwice(duplicate.index));
            }
            match families(&adapter.queue_families) {
                Some(families) if reasons.is_empty() => {
                    selection.suitable.push((adapter, families))
                }
                _ => selection.unsuitable.push(AssessedAdapter { adapter, reasons }),
            }
        }
        selection.suitable.sort_by_cached_key(|(adapter, _)| {
            let listed = options.visible_devices.rank(adapter, adapters).ok().flatten();
            (
                !is_preferred(adapter, options),
                adapter.kind,
                listed.unwrap_or(usize::MAX),
                Reverse(adapter.memory_bytes),
                adapter.index,
            )
        });
        selection
    }

    /// Starts the best adapter that will start, or lists why each one cannot.
    pub fn start<T, E: fmt::Display>(
        mut self,
        mut start: impl FnMut(&Adapter, QueueFamilies) -> Result<T, E>,
    ) -> Result<T, Vec<AssessedAdapter>> {
        for (adapter, families) in self.suitable {
            match start(&adapter, families) {
                Ok(started) => return Ok(started),
                Err(error) => {
                    tracing::warn!("{} failed to start: {error}", adapter.name);
                    let reasons = vec![Rejection::FailedToStart(error.to_string())];
                    self.unsuitable.push(AssessedAdapter { adapter, reasons });
                }
            }
        }
        self.unsuitable.sort_by_key(|unsuitable| unsuitable.adapter.index);
        Err(self.unsuitable)
    }
}

/// Chooses the queue families. One family that draws, dispatches and presents is preferred, since
/// images are then never shared.
fn families(families: &[QueueFamily]) -> Option<QueueFamilies> {
    let find = |test: fn(&QueueFamily) -> bool| {
        families.iter().position(|family| family.count > 0 && test(family)).map(|i| i as u32)
    };
    let universal = find(|family| family.graphics && family.compute && family.present);
    Some(QueueFamilies {
        graphics: universal.or(find(|family| family.graphics && family.compute))?,
        present: universal.or(find(|family| family.present)),
        compute: find(|family| family.compute && !family.graphics),
        transfer: find(|family| family.transfer && !family.compute && !family.graphics),
    })
}

fn rejections(adapter: &Adapter, all: &[Adapter], options: &DeviceOptions) -> Vec<Rejection> {
    let mut reasons = Vec::new();
    let mut unless = |holds: bool, reason| {
        if !holds {
            reasons.push(reason);
        }
    };

    if let Some(text) = &options.adapter {
        unless(is_named(adapter, text), Rejection::NotRequested(text.clone()));
    } else if let Err(variable) = options.visible_devices.rank(adapter, all)
        && !is_preferred(adapter, options)
    {
        unless(false, Rejection::Hidden(variable));
    }
    unless(!options.refuses_software || adapter.kind != AdapterKind::Software, Rejection::Software);
    let minimum = options.minimum_version;
    unless(adapter.version >= minimum, Rejection::VersionBelow(minimum));
    for &feature in &options.features {
        unless(adapter.supports(feature), Rejection::MissingFeature(feature));
    }
    for name in &options.device_extensions {
        unless(adapter.has_extension(name), Rejection::MissingExtension(name.clone()));
    }
    unless(families(&adapter.queue_families).is_some(), Rejection::NoGraphicsQueue);
    if let Some(window) = adapter.window {
        let missing = Rejection::MissingExtension(SWAPCHAIN_EXTENSION.into());
        unless(adapter.has_extension(SWAPCHAIN_EXTENSION), missing);
        unless(adapter.queue_families.iter().any(|f| f.present), Rejection::CannotPresent);
        unless(window.has_format, Rejection::NoSurfaceFormat);
        unless(window.has_present_mode, Rejection::NoPresentMode);
    }
    reasons
}

fn is_preferred(adapter: &Adapter, options: &DeviceOptions) -> bool {
    options.preferred_uuid.as_ref() == Some(&adapter.uuid)
}

fn is_named(adapter: &Adapter, text: &str) -> bool {
    // A longer number is part of a name, as in "4090".
    if let (Ok(index), 1..=2) = (text.parse::<usize>(), text.len()) {
        return adapter.index == index;
    }
    let text = text.to_lowercase();
    adapter.name.to_lowercase().contains(&text)
        || adapter.uuid == text.trim_start_matches("gpu-")
        || (text == "software" && adapter.kind == AdapterKind::Software)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::AdapterKind::{self, Discrete, Integrated, Software, Virtual};
    use crate::adapter::WindowSupport;

    fn family(graphics: bool, present: bool) -> QueueFamily {
        QueueFamily {
            count: 1,
            graphics,
            compute: true,
            present,
            transfer: true,
            timestamp_bits: 64,
        }
    }

    pub fn adapter(index: usize, kind: AdapterKind, memory_gib: u64) -> Adapter {
        Adapter {
            index,
            name: format!("Card 40{index}0"),
            kind,
            vendor_id: 1,
            uuid: format!("a{index}b2-c3"),
            driver: "made up".into(),
            version: Version::REQUESTED,
            memory_bytes: memory_gib << 30,
            features: Feature::REQUIRED.to_vec(),
            extensions: vec![SWAPCHAIN_EXTENSION.into()],
            queue_families: vec![family(true, false)],
            max_image_size: 16384,
            limits: Default::default(),
            heaps: Vec::new(),
            formats: Vec::new(),
            pci_address: None,
            window: None,
        }
    }

    pub fn nvidia(index: usize, bus: u32) -> Adapter {
        let pci_address = Some([0, bus, 0, 0]);
        Adapter { vendor_id: 0x10DE, pci_address, ..adapter(index, Discrete, 80) }
    }

    fn options() -> DeviceOptions {
        DeviceOptions { visible_devices: Default::default(), ..DeviceOptions::default() }
    }

    fn ranked(adapters: &[Adapter], options: &DeviceOptions) -> Vec<usize> {
        Selection::new(adapters, options).suitable.iter().map(|(a, _)| a.index).collect()
    }

    #[test]
    fn ranks_by_kind_then_memory_then_index() {
        let kinds = [Software, Virtual, Integrated, Discrete, Discrete, Discrete];
        let memory = [128, 64, 32, 8, 16, 8];
        let adapters: Vec<_> = (0..6).map(|i| adapter(i, kinds[i], memory[i])).collect();
        assert_eq!(ranked(&adapters, &options()), [4, 3, 5, 2, 1, 0]);
    }

    #[test]
    fn the_card_of_the_cuda_context_comes_first_however_cuda_numbers_it() {
        let adapters = [nvidia(0, 3), nvidia(1, 9)];
        let preferring =
            |uuid: &str| DeviceOptions { preferred_uuid: Some(uuid.into()), ..options() };
        assert_eq!(ranked(&adapters, &preferring("a1b2-c3")), [1, 0]);
        assert_eq!(ranked(&adapters, &preferring("unknown to Vulkan")), [0, 1]);
        let mut options = preferring("a1b2-c3");
        options.visible_devices.0.push(("CUDA_VISIBLE_DEVICES", "0".into()));
        assert_eq!(ranked(&adapters, &options), [1, 0]);
    }

    #[test]
    fn gives_every_reason() {
        let mut old = adapter(0, Discrete, 8);
        old.version = Version::new(1, 2, 0);
        old.features.retain(|f| ![Feature::Bindless, Feature::Int64].contains(f));
        old.extensions.clear();
        old.queue_families = vec![family(false, false)];
        old.window = Some(WindowSupport::default());
        assert_eq!(
            Selection::new(&[old], &options()).unsuitable[0].reasons,
            [
                Rejection::VersionBelow(Version::MINIMUM),
                Rejection::MissingFeature(Feature::Bindless),
                Rejection::MissingFeature(Feature::Int64),
                Rejection::NoGraphicsQueue,
                Rejection::MissingExtension(SWAPCHAIN_EXTENSION.into()),
                Rejection::CannotPresent,
                Rejection::NoSurfaceFormat,
                Rejection::NoPresentMode,
            ]
        );
    }

    #[test]
    fn callers_can_raise_requirements() {
        let adapters = [Adapter { version: Version::MINIMUM, ..adapter(0, Discrete, 8) }];
        assert_eq!(ranked(&adapters, &options()), [0]);
        assert!(ranked(&adapters, &options().require_version(Version::REQUESTED)).is_empty());
        assert!(ranked(&adapters, &options().device_extension("VK_made_up")).is_empty());
        assert!(ranked(&adapters, &options().require_feature(Feature::Int64Atomics)).is_empty());
    }

    #[test]
    fn graphics_and_present_families_may_differ() {
        let chosen = |queue_families| {
            let window = Some(WindowSupport { has_format: true, has_present_mode: true });
            let adapter = Adapter { queue_families, window, ..adapter(0, Discrete, 8) };
            Selection::new(&[adapter], &options()).suitable[0].1
        };
        let split = vec![family(false, true), family(true, false)];
        assert_eq!(
            chosen(split.clone()),
            QueueFamilies { graphics: 1, present: Some(0), compute: Some(0), transfer: None }
        );
        let with_universal = [split, vec![family(true, true)]].concat();
        assert_eq!(
            chosen(with_universal),
            QueueFamilies { graphics: 2, present: Some(2), compute: Some(0), transfer: None }
        );
    }

    #[test]
    fn an_adapter_is_named_by_index_name_or_uuid() {
        let adapters = [adapter(0, Discrete, 8), adapter(1, Software, 8)];
        for text in ["1", "4010", "card 401", "a1b2-c3", "GPU-A1B2-C3", "software"] {
            assert_eq!(ranked(&adapters, &options().adapter(text)), [1], "{text}");
        }
        assert!(ranked(&adapters, &options().adapter("4")).is_empty());
    }

    #[test]
    fn an_adapter_that_fails_to_start_gives_way_to_the_next() {
        let adapters = [adapter(0, Software, 8), adapter(1, Discrete, 8)];
        let select = || Selection::new(&adapters, &options());
        let started = select().start(|a, _| if a.index == 1 { Err("busy") } else { Ok(a.index) });
        assert_eq!(started.unwrap(), 0);

        let failures = select().start(|_, _| Err::<(), _>("busy")).unwrap_err();
        let message = crate::Error::NoSuitableDevice { adapters: failures, hint: None }.to_string();
        assert_eq!(message.matches("it failed to start: busy").count(), 2, "{message}");
    }
}
