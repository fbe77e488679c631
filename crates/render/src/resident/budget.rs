//! How much GPU memory the renderer keeps for assets and scenes.

use pyrolith_gpu::Device;

/// The rest of what the device reports is left for the frames' own images and lists.
const FRACTION_OF_DEVICE: f64 = 0.75;

/// The limit on resident memory.
pub(crate) struct MemoryBudget {
    /// The user's limit, which overrides the device's.
    pub chosen: Option<u64>,
    reported: u64,
}

impl MemoryBudget {
    pub fn new(device: &Device) -> Self {
        Self { chosen: None, reported: reported_bytes(device) }
    }

    pub fn bytes(&self) -> u64 {
        self.chosen.unwrap_or(self.reported)
    }

    /// Asks the device again, since other programs take and free its memory.
    pub fn refresh(&mut self, device: &Device) {
        if self.chosen.is_none() {
            self.reported = reported_bytes(device);
        }
    }
}

fn reported_bytes(device: &Device) -> u64 {
    let heaps = device.heaps().into_iter().filter(|heap| heap.is_device_local);
    let largest = heaps.max_by_key(|heap| heap.bytes);
    let bytes = largest.map_or(0, |heap| heap.budget_bytes.unwrap_or(heap.bytes));
    (bytes as f64 * FRACTION_OF_DEVICE) as u64
}
