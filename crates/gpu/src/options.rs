//! What a caller asks of a device.

use std::path::PathBuf;

use etcetera::{BaseStrategy, choose_base_strategy};

use crate::visible_devices::VisibleDevices;
use crate::{Checks, Feature, Validation, ValidationLog, Version};

/// How to choose and start a [`Device`](crate::Device).
#[derive(Clone, Debug)]
pub struct DeviceOptions {
    pub(crate) application_name: String,
    pub(crate) application_version: Version,
    pub(crate) validation: Validation,
    pub(crate) validation_log: ValidationLog,
    pub(crate) adapter: Option<String>,
    /// The card to take where no adapter is asked for, if it is suitable.
    pub(crate) preferred_uuid: Option<String>,
    pub(crate) visible_devices: VisibleDevices,
    pub(crate) refuses_software: bool,
    pub(crate) minimum_version: Version,
    pub(crate) features: Vec<Feature>,
    pub(crate) preferred_features: Vec<Feature>,
    pub(crate) checks: Checks,
    pub(crate) layers: Vec<String>,
    pub(crate) instance_extensions: Vec<String>,
    pub(crate) device_extensions: Vec<String>,
    pub(crate) cache_folder: Option<PathBuf>,
}

impl Default for DeviceOptions {
    /// Chooses the card of the calling thread's CUDA context, if it has one, or else the best adapter
    /// that `CUDA_VISIBLE_DEVICES` and similar variables allow. Validates in debug builds.
    fn default() -> Self {
        Self {
            application_name: "Pyrolith application".into(),
            application_version: Version::new(0, 0, 0),
            validation: Validation::default(),
            validation_log: ValidationLog::default(),
            adapter: None,
            preferred_uuid: None,
            visible_devices: VisibleDevices::from_environment(),
            refuses_software: false,
            minimum_version: Version::MINIMUM,
            features: Feature::REQUIRED.to_vec(),
            preferred_features: Vec::new(),
            checks: Checks::empty(),
            layers: Vec::new(),
            instance_extensions: Vec::new(),
            device_extensions: Vec::new(),
            cache_folder: choose_base_strategy().ok().map(|user| user.cache_dir().join("pyrolith")),
        }
    }
}

impl DeviceOptions {
    /// Gives the driver the application's name and version.
    #[must_use]
    pub fn application(mut self, name: impl Into<String>, version: Version) -> Self {
        self.application_name = name.into();
        self.application_version = version;
        self
    }

    /// Turns validation on or off.
    #[must_use]
    pub fn validation(mut self, validation: Validation) -> Self {
        self.validation = validation;
        self
    }

    /// Adds slower checks. Validation is then required.
    #[must_use]
    pub fn checks(mut self, checks: Checks) -> Self {
        self.checks |= checks;
        self.validation(Validation::Required)
    }

    /// Loads a Vulkan layer, such as `VK_LAYER_LUNARG_api_dump`.
    #[must_use]
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layers.push(name.into());
        self
    }

    /// Enables an instance extension, for use through [`raw`](crate::raw).
    #[must_use]
    pub fn instance_extension(mut self, name: impl Into<String>) -> Self {
        self.instance_extensions.push(name.into());
        self
    }

    /// Accepts only adapters with this extension, and enables it for use through
    /// [`raw`](crate::raw).
    #[must_use]
    pub fn device_extension(mut self, name: impl Into<String>) -> Self {
        self.device_extensions.push(name.into());
        self
    }

    /// Keeps built pipelines in `folder`, or nowhere. The default is `pyrolith` in the user's cache.
    #[must_use]
    pub fn pipeline_cache(mut self, folder: Option<PathBuf>) -> Self {
        self.cache_folder = folder;
        self
    }

    /// Accepts only the adapter with this index, UUID or part of a name, or with `software` one
    /// that renders on the CPU. `cuda:1` is the card with that CUDA ordinal, and `cuda` the calling
    /// thread's current one.
    #[must_use]
    pub fn adapter(mut self, index_name_or_uuid: impl Into<String>) -> Self {
        self.adapter = Some(index_name_or_uuid.into());
        self
    }

    /// Accepts no adapter that renders on the CPU.
    #[must_use]
    pub fn require_gpu(mut self) -> Self {
        self.refuses_software = true;
        self
    }

    /// Accepts only adapters with `feature`.
    #[must_use]
    pub fn require_feature(mut self, feature: Feature) -> Self {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
        self
    }

    /// Enables `feature` if the adapter has it. Most features are enabled without this call.
    #[must_use]
    pub fn prefer_feature(mut self, feature: Feature) -> Self {
        self.preferred_features.push(feature);
        self
    }

    /// Accepts only adapters with at least this Vulkan version.
    #[must_use]
    pub fn require_version(mut self, version: Version) -> Self {
        self.minimum_version = self.minimum_version.max(version);
        self
    }

    /// The errors that validation finds on devices made with these options. The log outlives the
    /// devices, so it also records leaked objects.
    pub fn validation_log(&self) -> ValidationLog {
        self.validation_log.clone()
    }
}
