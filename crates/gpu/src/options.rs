//! What a caller asks of a device.

use crate::{Feature, Validation, ValidationLog, Version};

/// How to choose and start a [`Device`](crate::Device).
#[derive(Clone, Debug)]
pub struct DeviceOptions {
    pub(crate) application_name: String,
    pub(crate) application_version: Version,
    pub(crate) validation: Validation,
    pub(crate) validation_log: ValidationLog,
    pub(crate) adapter: Option<String>,
    pub(crate) cuda_visible_devices: Option<String>,
    pub(crate) minimum_version: Version,
    pub(crate) features: Vec<Feature>,
}

impl Default for DeviceOptions {
    /// The best adapter that `CUDA_VISIBLE_DEVICES` allows, with validation in debug builds.
    fn default() -> Self {
        Self {
            application_name: "Pyrolith application".into(),
            application_version: Version::new(0, 0, 0),
            validation: Validation::default(),
            validation_log: ValidationLog::default(),
            adapter: None,
            cuda_visible_devices: std::env::var("CUDA_VISIBLE_DEVICES").ok(),
            minimum_version: Version::MINIMUM,
            features: Feature::REQUIRED.to_vec(),
        }
    }
}

impl DeviceOptions {
    /// Tells the driver who is calling.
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

    /// Accepts only the adapter with this index, UUID or part of a name.
    #[must_use]
    pub fn adapter(mut self, index_name_or_uuid: impl Into<String>) -> Self {
        self.adapter = Some(index_name_or_uuid.into());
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

    /// Accepts only adapters with at least this Vulkan version.
    #[must_use]
    pub fn require_version(mut self, version: Version) -> Self {
        self.minimum_version = self.minimum_version.max(version);
        self
    }

    /// The errors that validation finds on devices made with these options. It outlives them, so
    /// it also hears of objects that leak.
    pub fn validation_log(&self) -> ValidationLog {
        self.validation_log.clone()
    }
}
