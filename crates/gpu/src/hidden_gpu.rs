//! What the operating system knows about GPUs that Vulkan does not show.

use std::path::Path;

use crate::Adapter;

const NVIDIA_CONTAINER: &str = "This machine has an NVIDIA GPU that Vulkan does not see. In a \
    container, install libglvnd0 and libegl1 beside libvulkan1, and start it with \
    NVIDIA_DRIVER_CAPABILITIES=all";

/// The remedy for a GPU that is in the machine but not among `adapters`.
pub(crate) fn hint(adapters: &[Adapter]) -> Option<&'static str> {
    hint_for(Path::new("/dev/nvidiactl").exists(), adapters)
}

fn hint_for(has_nvidia_device: bool, adapters: &[Adapter]) -> Option<&'static str> {
    (has_nvidia_device && !adapters.iter().any(Adapter::is_nvidia)).then_some(NVIDIA_CONTAINER)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AdapterKind;
    use crate::selection::tests::{adapter, nvidia};

    #[test]
    fn an_nvidia_device_without_an_adapter_names_the_missing_libraries() {
        let software = [adapter(0, AdapterKind::Software, 1)];
        assert!(hint_for(true, &[]).unwrap().contains("libglvnd0 and libegl1"));
        assert!(hint_for(true, &software).is_some());
        assert!(hint_for(false, &software).is_none());
        assert!(hint_for(true, &[nvidia(0, 1)]).is_none());
    }
}
