//! The driver's cache of built pipelines, kept on disk between runs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;

use super::context::LogicalDevice;
use super::convert::During;
use crate::Result;
use crate::cache_file::{CacheFile, hash};

pub(super) struct PipelineCache {
    device: Arc<LogicalDevice>,
    pub raw: vk::PipelineCache,
    file: Option<CacheFile>,
    /// The hash of the data that the file is known to hold.
    saved: AtomicU64,
}

impl PipelineCache {
    pub fn open(
        device: &Arc<LogicalDevice>,
        adapter: &vk::PhysicalDeviceProperties,
        folder: Option<&Path>,
    ) -> Result<Self> {
        let model = [adapter.vendor_id, adapter.device_id];
        let driver = (adapter.driver_version, adapter.pipeline_cache_uuid, size_of::<usize>());
        let file = folder.map(|folder| CacheFile::new(folder, model, driver));
        let data = file.as_ref().and_then(CacheFile::read).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
        // SAFETY: the data is empty, or is what this very driver gave out.
        let raw = unsafe { device.create_pipeline_cache(&info, None) }.during("make a cache")?;
        Ok(Self { device: Arc::clone(device), raw, file, saved: hash(&data).into() })
    }

    pub fn save(&self) {
        let Some(file) = &self.file else { return };
        // SAFETY: the driver synchronizes access to a cache.
        let Ok(data) = (unsafe { self.device.get_pipeline_cache_data(self.raw) }) else { return };
        let digest = hash(&data);
        if self.saved.swap(digest, Ordering::Relaxed) != digest
            && let Err(error) = file.write(&data)
        {
            tracing::debug!("the pipeline cache was not saved: {error}");
        }
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        self.save();
        // SAFETY: whoever builds a pipeline holds the context, so nobody is.
        unsafe { self.device.destroy_pipeline_cache(self.raw, None) };
    }
}
