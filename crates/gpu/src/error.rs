//! The errors of the GPU layer, each with its remedy.

use std::fmt::Write;

use crate::{AssessedAdapter, Feature, SurfaceOption, Version};

/// The result of a call into the GPU layer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const INSTALL_A_DRIVER: &str = "Install your GPU's Vulkan driver, or Mesa 25 or newer for \
    software rendering (mesa-vulkan-drivers on Debian and Ubuntu)";

/// Why the GPU could not be started or used.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader library is not installed.
    #[error(
        "no Vulkan loader: {cause}. Install it: libvulkan1 on Debian and Ubuntu, vulkan-loader on \
         Fedora, the GPU's driver on Windows, the Vulkan SDK on macOS"
    )]
    #[non_exhaustive]
    NoLoader {
        /// What the system's dynamic linker said.
        cause: String,
    },
    /// The loader predates Vulkan 1.3.
    #[error(
        "the Vulkan loader is too old: it has version {found}, and {} is needed. Update the loader \
         (libvulkan1 on Debian and Ubuntu)",
        Version::MINIMUM
    )]
    #[non_exhaustive]
    LoaderTooOld {
        /// The loader's version.
        found: Version,
    },
    /// The loader found no driver that it could start.
    #[error("no Vulkan driver is installed. {}", hint.unwrap_or(INSTALL_A_DRIVER))]
    #[non_exhaustive]
    NoDriver {
        /// A more exact remedy, where the machine suggests one.
        hint: Option<&'static str>,
    },
    /// A driver started, but has no device.
    #[error(
        "a Vulkan driver is installed, but it finds no device. {}",
        hint.unwrap_or(
            "Check that the driver is the one for this GPU, that a container was given the GPU, \
             and that this user may open /dev/dri (the groups render and video)"
        )
    )]
    #[non_exhaustive]
    NoDevice {
        /// A more exact remedy, where the machine suggests one.
        hint: Option<&'static str>,
    },
    /// There are adapters, but none is suitable.
    #[error("no suitable Vulkan device:{}{}", list(adapters), hint.map_or(String::new(), |h| format!("\n{h}")))]
    #[non_exhaustive]
    NoSuitableDevice {
        /// Each adapter, with every reason against it.
        adapters: Vec<AssessedAdapter>,
        /// A further remedy, where the machine suggests one.
        hint: Option<&'static str>,
    },
    /// Validation was required, and its layer is absent.
    #[error(
        "the Vulkan validation layer is missing or does not load. Install it \
         (vulkan-validationlayers on Debian and Ubuntu, or the Vulkan SDK), or run without validation"
    )]
    NoValidationLayer,
    /// A layer that the caller named is absent.
    #[error(
        "the Vulkan layer {0} is not installed, or does not load. `pyrolith doctor` lists the installed ones"
    )]
    MissingLayer(String),
    /// An instance extension that the caller named is absent.
    #[error("no Vulkan driver or layer offers the extension {0}. Update the driver")]
    MissingExtension(String),
    /// The work needs a feature that the device lacks.
    #[error("this GPU lacks {0}. Check `Device::supports` first, or use another GPU")]
    MissingFeature(Feature),
    /// The adapter cannot use a format, a size or a sample count in this way.
    #[error("this GPU cannot {0}. `Adapter::format` and `Adapter::limits` say what it can do")]
    Unsupported(String),
    /// A shader disagrees with the pipeline that it was given to.
    #[error("the pipeline \"{pipeline}\" does not fit its shaders: {field} {problem}")]
    #[non_exhaustive]
    Mismatch {
        /// The pipeline's name.
        pipeline: String,
        /// The field, input, output or resource at fault.
        field: String,
        /// What is wrong with the field.
        problem: String,
    },
    /// A capture was asked for, and RenderDoc is not in the process.
    #[error("RenderDoc is not attached. Start the program from it, or with `renderdoccmd capture`")]
    NoRenderDoc,
    /// The window cannot be drawn to.
    #[error(
        "cannot draw to the window: {0}. Check that the display is running and the window open"
    )]
    Surface(String),
    /// A surface lacks something that was asked of it.
    #[error("the surface does not offer {option}. {remedy}")]
    #[non_exhaustive]
    NotOffered {
        /// The option that the surface lacks.
        option: SurfaceOption,
        /// What to do instead.
        remedy: String,
    },

    /// The window was destroyed, or its surface must be made again.
    #[error("the window's surface was lost")]
    SurfaceLost,
    /// Memory or another finite resource ran out.
    #[error("out of GPU memory for {0}. Close other GPU programs, or use a smaller scene or image")]
    OutOfMemory(String),
    /// The device was lost, as after a fault or a timeout on the GPU.
    #[error("the GPU device was lost. Run again with validation on, and update the driver")]
    DeviceLost,
    /// CUDA is absent, or cannot share memory with this adapter, for the reason given.
    #[error(
        "cannot use CUDA: {0}. Use an NVIDIA GPU that CUDA sees, on Linux, or keep all arrays on \
         the host (device=\"cpu\")"
    )]
    NoCuda(String),
    /// A call into CUDA failed.
    #[error("CUDA failed to {action}: {code}. An earlier kernel's fault also shows in this way")]
    #[non_exhaustive]
    Cuda {
        /// What was attempted.
        action: &'static str,
        /// The name of CUDA's result code.
        code: String,
    },
    /// The caller broke a rule of this crate.
    #[error("wrong use of the GPU layer: {0}")]
    Misuse(String),
    /// Any other failure of the driver.
    #[error("the Vulkan driver failed to {action}: {code}. Update the driver")]
    #[non_exhaustive]
    Driver {
        /// What was attempted.
        action: &'static str,
        /// The name of Vulkan's result code.
        code: String,
    },
}

/// Rust prints the error that `main` returns with `Debug`, so this form must give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

fn list(adapters: &[AssessedAdapter]) -> String {
    let mut text = String::new();
    for AssessedAdapter { adapter, reasons } in adapters {
        let _ = write!(text, "\n  {}: {adapter}", adapter.index);
        for reason in reasons {
            let _ = write!(text, "\n     - {reason}. {}", reason.remedy());
        }
    }
    text
}

/// Returns [`Error::Misuse`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Misuse(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// As `require!`, but returns [`Error::Unsupported`]. The message continues "this GPU cannot".
macro_rules! require_support {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Unsupported(format!($($message)+)));
        }
    };
}
pub(crate) use require_support;
