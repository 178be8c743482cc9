//! Keeps the driver's compiled pipelines on disk. The cache only saves time: when it fails in any way, they are compiled.

use crate::atomic::{get_cache_directory, write_atomic};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Every worker reads the whole file, so a larger cache is deleted and starts again.
const MAX_CACHE_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct PipelineCache {
    pub cache: wgpu::PipelineCache,
    /// The file holds a hash of the driver's data, and then the data.
    path: PathBuf,
    /// The size of the data when it was last read or written.
    stored_size: AtomicUsize,
}

impl PipelineCache {
    /// The adapter's cache under the user's cache directory, if its backend has any.
    pub fn open(device: &wgpu::Device, info: &wgpu::AdapterInfo) -> Option<Self> {
        let name = wgpu::util::pipeline_cache_key(info)?;
        Self::open_file(device, get_cache_directory()?.join("pipelines").join(name))
    }

    fn open_file(device: &wgpu::Device, path: PathBuf) -> Option<Self> {
        if !device.features().contains(wgpu::Features::PIPELINE_CACHE) {
            return None;
        }
        let bytes = std::fs::read(&path).unwrap_or_default();
        let data = bytes
            .split_first_chunk()
            .filter(|(hash, data)| blake3::hash(data) == **hash)
            .map(|(_, data)| data);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
        // SAFETY: the hash shows that `data` is what `get_data` returned, and wgpu discards that of another driver.
        let cache = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(Self { cache, path, stored_size: data.map_or(0, <[u8]>::len).into() })
    }

    /// Writes the file, if the cache has changed.
    pub fn save(&self) {
        let Some(data) = self.cache.get_data() else { return };
        if data.len() > MAX_CACHE_BYTES {
            _ = std::fs::remove_file(&self.path);
        } else if self.stored_size.swap(data.len(), Relaxed) != data.len() {
            _ = write_atomic(&self.path, &[blake3::hash(&data).as_bytes(), &data[..]].concat());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Gpu, Needs};

    #[test]
    fn a_saved_cache_is_read_back_and_a_damaged_one_is_ignored() {
        let gpu = Gpu::open(Some("vulkan"), Needs::default(), false).unwrap();
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("pipelines/cache");
        let open = || PipelineCache::open_file(&gpu.device, path.clone()).unwrap();
        open().save();
        let mut bytes = std::fs::read(&path).unwrap();
        assert_eq!(open().stored_size.into_inner(), bytes.len() - blake3::OUT_LEN);

        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(open().stored_size.into_inner(), 0);
        gpu.fault().unwrap();
    }
}
