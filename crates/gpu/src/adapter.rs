//! What is known about a GPU before a device is made on it.

use std::fmt;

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
    /// A card of its own.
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

/// A capability of an adapter. A device enables each one that its adapter has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// Buffers reached from shaders by address.
    BufferAddresses,
    /// Large, sparse arrays of images that can be updated while in use.
    Bindless,
    /// Drawing without render pass objects.
    DynamicRendering,
    /// The barriers and submissions of Vulkan 1.3.
    Synchronization2,
    /// Semaphores that count.
    TimelineSemaphores,
    /// Shader structs laid out as in C.
    ScalarBlockLayout,
    /// 64-bit integers in shaders.
    Int64,
    /// Writing storage images of any format from one shader.
    FormatlessImageWrites,
    /// Votes, ballots and sums across a subgroup in compute shaders.
    SubgroupArithmetic,
    /// Clip planes written by vertex shaders.
    ClipDistance,
    /// `discard` as SPIR-V 1.6 spells it.
    Discard,
    /// Buffer writes from fragment shaders.
    FragmentStores,
    /// 64-bit atomics on buffers, which the compute rasterizer needs.
    Int64Atomics,
    /// Anisotropic texture filtering.
    AnisotropicFiltering,
    /// Textures compressed in BC blocks.
    BcTextures,
}

impl Feature {
    pub(crate) const REQUIRED: [Self; 12] = [
        Self::BufferAddresses,
        Self::Bindless,
        Self::DynamicRendering,
        Self::Synchronization2,
        Self::TimelineSemaphores,
        Self::ScalarBlockLayout,
        Self::Int64,
        Self::FormatlessImageWrites,
        Self::SubgroupArithmetic,
        Self::ClipDistance,
        Self::Discard,
        Self::FragmentStores,
    ];
    pub(crate) const OPTIONAL: [Self; 3] =
        [Self::Int64Atomics, Self::AnisotropicFiltering, Self::BcTextures];
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BufferAddresses => "buffer device addresses",
            Self::Bindless => "descriptor indexing",
            Self::DynamicRendering => "dynamic rendering",
            Self::Synchronization2 => "synchronization2",
            Self::TimelineSemaphores => "timeline semaphores",
            Self::ScalarBlockLayout => "scalar block layout",
            Self::Int64 => "64-bit integers",
            Self::FormatlessImageWrites => "storage image writes without a format",
            Self::SubgroupArithmetic => "subgroup arithmetic",
            Self::ClipDistance => "clip distances",
            Self::Discard => "shader demotion and termination",
            Self::FragmentStores => "fragment stores and atomics",
            Self::Int64Atomics => "64-bit buffer atomics",
            Self::AnisotropicFiltering => "anisotropic filtering",
            Self::BcTextures => "BC texture compression",
        })
    }
}

/// A group of queues with the same abilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueFamily {
    /// How many queues it has.
    pub count: u32,
    /// Whether they draw.
    pub graphics: bool,
    /// Whether they dispatch.
    pub compute: bool,
    /// Whether it copies, down to single texels.
    pub transfer: bool,
    /// Whether they present to the window, if the adapter was inspected for one.
    pub present: bool,
    pub(crate) timestamp_bits: u32,
}

/// What an adapter offers for one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WindowSupport {
    pub has_format: bool,
    pub has_present_mode: bool,
}

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// Its place in the loader's list.
    pub index: usize,
    /// The product's name.
    pub name: String,
    /// Discrete, integrated and so on.
    pub kind: AdapterKind,
    /// The PCI vendor id.
    pub vendor_id: u32,
    /// The device UUID, in the usual hyphenated form.
    pub uuid: String,
    /// The driver's name and version.
    pub driver: String,
    /// The newest Vulkan version that it supports.
    pub version: Version,
    /// The size of its largest device-local heap.
    pub memory_bytes: u64,
    /// The features that it has, of those that Pyrolith knows.
    pub features: Vec<Feature>,
    /// The names of its device extensions.
    pub extensions: Vec<String>,
    /// Its queue families, by index.
    pub queue_families: Vec<QueueFamily>,
    /// The longest side of a 2D image.
    pub max_image_size: u32,
    /// Domain, bus, device and function.
    pub(crate) pci_address: Option<[u32; 4]>,
    pub(crate) window: Option<WindowSupport>,
}

impl Adapter {
    /// Whether it has `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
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
