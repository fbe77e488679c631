//! What is known about a GPU before a device is made on it.

use std::fmt;

use crate::{Feature, Format, FormatSupport};

/// A Vulkan version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub(crate) major: u32,
    pub(crate) minor: u32,
    pub(crate) patch: u32,
}

impl Version {
    /// The oldest version that Pyrolith runs on.
    pub const MINIMUM: Self = Self::new(1, 3, 0);
    /// The version that Pyrolith asks for.
    pub const REQUESTED: Self = Self::new(1, 4, 0);

    /// A version from its three numbers.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The kind of an adapter, ordered from most to least preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A discrete card, with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU seen through a virtual machine.
    Virtual,
    /// A driver that runs on the CPU.
    Software,
    /// The driver does not say.
    Other,
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Virtual => "virtual",
            Self::Software => "software",
            Self::Other => "other",
        })
    }
}

/// A group of queues with the same abilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueFamily {
    /// The number of queues in the family.
    pub count: u32,
    /// Whether the queues can draw.
    pub graphics: bool,
    /// Whether the queues can dispatch compute shaders.
    pub compute: bool,
    /// Whether the queues can copy, with a granularity of one texel.
    pub transfer: bool,
    /// Whether the queues can present to the window, if the adapter was inspected for one.
    pub present: bool,
    pub(crate) timestamp_bits: u32,
}

/// A memory heap of an adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heap {
    /// The heap's size.
    pub bytes: u64,
    /// Whether the heap is the GPU's own memory, rather than the CPU's.
    pub is_device_local: bool,
    /// The bytes that this process can expect to allocate, if the driver reports a budget.
    pub budget_bytes: Option<u64>,
    /// The bytes that this process has allocated, if the driver reports them.
    pub used_bytes: Option<u64>,
}

/// An adapter's upper limits. A limit of an absent feature is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one buffer.
    pub buffer_bytes: u64,
    /// The longest side of a 3D image.
    pub volume_size: u32,
    /// The side of a cube map.
    pub cube_size: u32,
    /// The layers of an image.
    pub image_layers: u32,
    /// The layers that one draw can write to.
    pub framebuffer_layers: u32,
    /// The colour attachments of one rendering.
    pub color_attachments: u32,
    /// The viewports of one pipeline.
    pub viewports: u32,
    /// The views of one multiview rendering.
    pub views: u32,
    /// The vertex attributes of one pipeline.
    pub vertex_attributes: u32,
    /// The instances that share one element of a vertex buffer.
    pub instance_divisor: u32,
    /// The draws in one multi-draw command.
    pub multi_draws: u32,
    /// The width of a line, in pixels.
    pub line_width: f32,
    /// The threads in a compute workgroup.
    pub workgroup_threads: u32,
    /// The threads in a compute workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// The threads in a task or mesh workgroup.
    pub mesh_workgroup_threads: u32,
    /// The memory that a compute workgroup shares.
    pub shared_memory_bytes: u32,
    /// The usual number of threads in a subgroup. This is not a maximum.
    pub subgroup_size: u32,
    /// The pixels that one texel of a shading rate image governs.
    pub shading_rate_tile: [u32; 2],
    /// The most pixels that one texel of a density map governs.
    pub density_map_tile: [u32; 2],
}

/// What an adapter offers for one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WindowSupport {
    pub has_format: bool,
    pub has_present_mode: bool,
}

/// A GPU, or a driver that imitates one.
#[doc(alias = "PhysicalDevice")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The adapter's index in the loader's list.
    pub index: usize,
    /// The product's name.
    pub name: String,
    /// Whether the adapter is discrete, integrated, virtual or software.
    pub kind: AdapterKind,
    /// The PCI vendor id.
    pub vendor_id: u32,
    /// The device UUID, in the usual hyphenated form.
    pub uuid: String,
    /// The driver's name and version.
    pub driver: String,
    /// The newest Vulkan version that the adapter supports.
    pub version: Version,
    /// The size of the largest device-local heap.
    pub memory_bytes: u64,
    /// Each [`Feature`] that the adapter has.
    pub features: Vec<Feature>,
    /// The names of the adapter's device extensions.
    pub extensions: Vec<String>,
    /// The adapter's queue families, by index.
    pub queue_families: Vec<QueueFamily>,
    /// The longest side of a 2D image.
    pub max_image_size: u32,
    /// The adapter's other limits.
    pub limits: Limits,
    /// The adapter's memory heaps, as they were when it was enumerated.
    pub heaps: Vec<Heap>,
    /// The support for each format, in the order of [`Format::ALL`].
    pub(crate) formats: Vec<FormatSupport>,
    /// The PCI domain, bus, device and function.
    pub(crate) pci_address: Option<[u32; 4]>,
    pub(crate) window: Option<WindowSupport>,
}

impl Adapter {
    /// Whether the adapter has `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// What the adapter can do with `format`.
    pub fn format(&self, format: Format) -> FormatSupport {
        self.formats.get(format as usize).copied().unwrap_or_default()
    }

    /// Whether the adapter offers the device extension called `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// Whether two adapters are one card. The loader lists a card once for each driver, and once
    /// for each manifest file that names the same driver.
    pub(crate) fn is_same_card(&self, other: &Self) -> bool {
        let is_other_driver = self.pci_address.is_some() && self.driver != other.driver;
        let is_same_driver = self.uuid == other.uuid && self.name == other.name;
        self.pci_address == other.pci_address && (is_same_driver || is_other_driver)
    }

    pub(crate) fn is_nvidia(&self) -> bool {
        self.vendor_id == 0x10DE
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, Vulkan {}, {})", self.name, self.kind, self.version, self.driver)
    }
}
