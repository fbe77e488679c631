//! The loader and the Vulkan instance.

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};

use super::convert::{self, During};
use super::{debug_messenger, driver_lock};
use crate::{Checks, DeviceOptions, Error, Result, Validation, ValidationLog, Version, hidden_gpu};

pub(super) const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

#[derive(Clone)]
pub(super) struct Loader {
    pub entry: ash::Entry,
    pub version: Version,
    pub layers: Vec<String>,
}

impl Loader {
    pub fn load() -> Result<Self> {
        driver_lock::exclusive(Self::load_locked)
    }

    fn load_locked() -> Result<Self> {
        // SAFETY: the system's Vulkan loader is trusted, and `entry` keeps it loaded.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|cause| Error::NoLoader { cause: cause.to_string() })?;
        // The loader stays loaded, since unloading it would unload drivers outside the driver lock.
        static KEPT: OnceLock<ash::Entry> = OnceLock::new();
        KEPT.get_or_init(|| entry.clone());
        // SAFETY: the query takes no arguments.
        let version =
            unsafe { entry.try_enumerate_instance_version() }.during("give its version")?;
        let version = convert::unpack_version(version.unwrap_or(vk::API_VERSION_1_0));
        if version < Version::MINIMUM {
            return Err(Error::LoaderTooOld { found: version });
        }
        // SAFETY: the query takes no arguments.
        let layers =
            unsafe { entry.enumerate_instance_layer_properties() }.during("list layers")?;
        let layers = layers.iter().map(|l| convert::string(l.layer_name_as_c_str())).collect();
        Ok(Self { entry, version, layers })
    }

    fn extensions(&self, layer: Option<&CStr>) -> Vec<vk::ExtensionProperties> {
        // SAFETY: `layer` is a C string. One that is not installed is an error code.
        driver_lock::exclusive(|| unsafe {
            self.entry.enumerate_instance_extension_properties(layer)
        })
        .unwrap_or_default()
    }
}

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub has_debug_utils: bool,
    /// The enabled extensions that have to do with surfaces.
    #[cfg_attr(not(feature = "window"), expect(dead_code))]
    pub surface_extensions: Vec<&'static CStr>,
    pub validates: bool,
    /// Whether the layer instruments shaders, and reads their reports after each submission.
    pub instruments_shaders: bool,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// The callback points here until the instance is destroyed.
    log: Box<ValidationLog>,
    pub loader: Loader,
}

impl Instance {
    pub fn new(
        loader: Loader,
        options: &DeviceOptions,
        surface: &[&'static CStr],
    ) -> Result<Arc<Self>> {
        let attempt = |validate| Self::create(loader.clone(), options, surface, validate);
        match (options.validation, attempt(options.validation != Validation::Off)) {
            (Validation::IfAvailable, Err(Error::NoValidationLayer)) => {
                attempt(false).inspect(|_| {
                    tracing::info!(
                        "the Vulkan validation layer is not installed; running without it"
                    )
                })
            }
            // The loader does not say which layer failed.
            (_, Err(Error::NoValidationLayer)) if !options.layers.is_empty() => {
                attempt(false).and(Err(Error::NoValidationLayer))
            }
            (_, instance) => instance,
        }
        .map(Arc::new)
    }

    fn create(
        loader: Loader,
        options: &DeviceOptions,
        surface_extensions: &[&'static CStr],
        validate: bool,
    ) -> Result<Self> {
        if let Some(name) = options.layers.iter().find(|name| !loader.layers.contains(name)) {
            return Err(Error::MissingLayer(name.clone()));
        }
        let mut layers: Vec<_> = options.layers.iter().map(|n| convert::c_string(n)).collect();
        if validate && !layers.iter().any(|name| **name == *VALIDATION_LAYER) {
            layers.push(VALIDATION_LAYER.into());
        }
        let mut offered = loader.extensions(None);
        offered.extend(layers.iter().flat_map(|layer| loader.extensions(Some(layer))));
        let mut extensions: Vec<_> = surface_extensions.iter().map(|name| name.as_ptr()).collect();
        for name in &options.instance_extensions {
            let found =
                offered.iter().find(|e| convert::string(e.extension_name_as_c_str()) == *name);
            let found = found.ok_or_else(|| Error::MissingExtension(name.clone()))?;
            extensions.push(found.extension_name.as_ptr());
        }
        let mut enable = |name: &'static CStr| {
            let found = offered.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
            if found {
                extensions.push(name.as_ptr());
            }
            found
        };
        let mut surface_extensions = surface_extensions.to_vec();
        if !surface_extensions.is_empty() && enable(ext::swapchain_colorspace::NAME) {
            surface_extensions.push(ext::swapchain_colorspace::NAME);
        }
        let has_debug_utils = enable(ext::debug_utils::NAME);
        let portable = enable(khr::portability_enumeration::NAME);
        let checks_synchronization = validate && enable(ext::validation_features::NAME);

        let name = convert::c_string(&options.application_name);
        let application = vk::ApplicationInfo::default()
            .application_name(&name)
            .application_version(convert::pack_version(options.application_version))
            .engine_name(c"Pyrolith")
            .engine_version(engine_version())
            .api_version(convert::pack_version(Version::REQUESTED));
        let layers: Vec<_> = layers.iter().map(|name| name.as_ptr()).collect();
        let log = Box::new(options.validation_log());
        let mut messenger_info = debug_messenger::create_info(&log);
        let checks = validation_features(options.checks);
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        if portable {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let listens = validate && has_debug_utils;
        if listens {
            // This messenger covers the creation and destruction of the instance itself.
            info = info.push_next(&mut messenger_info);
        }
        if checks_synchronization {
            info = info.push_next(&mut checks);
        }

        // SAFETY: everything that `info` points to is alive, and `log` outlives the instance.
        let raw = match driver_lock::exclusive(|| unsafe {
            loader.entry.create_instance(&info, None)
        }) {
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) if validate => Err(Error::NoValidationLayer),
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) if !options.layers.is_empty() => {
                Err(Error::MissingLayer(options.layers.join(" or ")))
            }
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
                Err(Error::NoDriver { hint: hidden_gpu::hint(&[]) })
            }
            Err(vk::Result::ERROR_EXTENSION_NOT_PRESENT) if !surface_extensions.is_empty() => {
                Err(Error::Surface("no Vulkan driver supports this window system".into()))
            }
            result => result.during("create an instance"),
        }?;
        let mut instance = Self {
            raw,
            surface_extensions,
            has_debug_utils,
            validates: validate,
            instruments_shaders: validate
                && options.checks.intersects(Checks::GPU_ASSISTED | Checks::PRINTF),
            messenger: None,
            log,
            loader,
        };
        if listens {
            let utils = ext::debug_utils::Instance::new(&instance.loader.entry, &instance.raw);
            let info = debug_messenger::create_info(&instance.log);
            // SAFETY: the extension is enabled, and `drop` destroys the messenger before the log.
            let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) };
            instance.messenger = Some((utils, messenger.during("listen to validation")?));
        }
        Ok(instance)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces hold the instance, so none is left.
        driver_lock::exclusive(|| unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        });
    }
}

fn validation_features(checks: Checks) -> Vec<vk::ValidationFeatureEnableEXT> {
    use vk::ValidationFeatureEnableEXT as Enable;
    let all = [
        (Checks::empty(), Enable::SYNCHRONIZATION_VALIDATION),
        (Checks::GPU_ASSISTED, Enable::GPU_ASSISTED),
        (Checks::PRINTF, Enable::DEBUG_PRINTF),
        (Checks::BEST_PRACTICES, Enable::BEST_PRACTICES),
    ];
    all.into_iter().filter(|(ours, _)| checks.contains(*ours)).map(|(_, theirs)| theirs).collect()
}

fn engine_version() -> u32 {
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|number| number.parse().unwrap_or(0));
    vk::make_api_version(0, major, minor, patch)
}
