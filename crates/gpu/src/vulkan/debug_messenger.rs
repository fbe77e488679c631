//! Carries the validation layer's messages to `tracing` and the log.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
};

use crate::ValidationLog;
use crate::validation::Entry;

/// `log` must stay where it is for as long as a messenger made from the result exists.
pub(super) fn create_info(log: &ValidationLog) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::ERROR | Severity::WARNING | Severity::INFO)
        .message_type(Kind::GENERAL | Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(callback))
        .user_data(std::ptr::from_ref(log).cast_mut().cast())
}

unsafe extern "system" fn callback(
    severity: Severity,
    kind: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // A subscriber may panic, and that must not unwind into the driver.
    let _ = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: Vulkan keeps `data` valid during the call, and `log` is the pointer that
        // `create_info` stored.
        let (message, id, log) = unsafe {
            let data = &*data;
            (
                data.message_as_c_str(),
                data.message_id_name_as_c_str(),
                &*log.cast::<ValidationLog>(),
            )
        };
        let [message, id] = [message, id].map(|text| text.unwrap_or_default().to_string_lossy());
        if id.ends_with("DEBUG-PRINTF") && severity == Severity::INFO {
            // The layer puts a line of its own before the shader's text.
            let text = message.split_once("DebugPrintf:\n").map_or(&*message, |(_, text)| text);
            log.record(Entry::Printed, text.trim_end());
            tracing::info!(target: "shader", "{}", text.trim_end());
        } else if !kind.contains(Kind::VALIDATION) || severity == Severity::INFO {
            // These are the loader's remarks on installed drivers, and performance hints.
            tracing::debug!(target: "vulkan", "{message}");
        } else if severity.contains(Severity::ERROR) {
            log.record(Entry::Error, &message);
            tracing::error!(target: "vulkan", "{message}");
        } else {
            tracing::warn!(target: "vulkan", "{message}");
        }
    }));
    vk::FALSE
}
