//! One kind of asset on the GPU: a row for each in a table that all worlds share.

use std::collections::BTreeSet;

use bytemuck::Pod;
use pyrolith_assets::{AssetId, Handle, WeakHandle};
use pyrolith_gpu::{Device, Result};
use rustc_hash::FxHashMap;

use super::table::Table;

/// The buffers and images that a row refers to.
pub(crate) trait Resources {
    /// The memory that they take, and that no other asset shares.
    fn bytes(&self) -> u64;
}

/// The version of an asset that is on the GPU.
pub(crate) struct Resident<R> {
    pub version: u64,
    pub resources: R,
}

struct Entry<A, R> {
    id: AssetId,
    asset: WeakHandle<A>,
    world_count: u32,
    /// The last frame of any world that has stopped using it.
    last_used: u64,
    resident: Option<Resident<R>>,
}

pub(crate) struct Registry<A, Row, R> {
    pub table: Table<Row>,
    slots: FxHashMap<AssetId, u32>,
    /// Indexed by slot, as the table is.
    entries: Vec<Option<Entry<A, R>>>,
    /// The slots of the assets that no world uses.
    unused: BTreeSet<u32>,
    bytes: u64,
}

impl<A, Row: Pod, R: Resources> Registry<A, Row, R> {
    pub fn new(device: &Device, name: &'static str) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, name)?,
            slots: FxHashMap::default(),
            entries: Vec::new(),
            unused: BTreeSet::new(),
            bytes: 0,
        })
    }

    /// Adds a copy of `asset` to a world's `uses`, and returns its slot. A new row is zero until it
    /// is [set](Self::set).
    pub fn acquire(&mut self, uses: &mut AssetUses<A>, asset: &Handle<A>) -> u32 {
        let id = asset.id();
        let slot = *self.slots.entry(id).or_insert_with(|| self.table.insert(Row::zeroed()));
        let asset_use = uses.0.entry(slot).or_insert_with(|| {
            self.entries.resize_with(self.table.rows().len(), || None);
            let entry = self.entries[slot as usize].get_or_insert_with(|| Entry {
                id,
                asset: asset.downgrade(),
                world_count: 0,
                last_used: 0,
                resident: None,
            });
            entry.world_count += 1;
            self.unused.remove(&slot);
            AssetUse { asset: asset.clone(), copies: 0, known_version: None }
        });
        asset_use.copies += 1;
        slot
    }

    /// Notes that a world has stopped using an asset, and that it last drew in `frame`.
    pub fn release(&mut self, slot: u32, frame: u64) {
        let entry =
            self.entries[slot as usize].as_mut().expect("a slot that is in use has an entry");
        entry.world_count -= 1;
        entry.last_used = entry.last_used.max(frame);
        if entry.world_count == 0 {
            self.unused.insert(slot);
        }
    }

    /// The asset in a slot, once it is on the GPU.
    pub fn get(&self, slot: u32) -> Option<&Resident<R>> {
        self.entries.get(slot as usize)?.as_ref()?.resident.as_ref()
    }

    /// The slot of an asset that some world has acquired.
    pub fn slot_of(&self, asset: &Handle<A>) -> u32 {
        self.slots[&asset.id()]
    }

    pub fn row(&self, slot: u32) -> &Row {
        &self.table.rows()[slot as usize]
    }

    /// Puts a newly uploaded version in an acquired slot.
    pub fn set(&mut self, slot: u32, version: u64, row: Row, resources: R) {
        let entry =
            self.entries[slot as usize].as_mut().expect("a slot that is in use has an entry");
        self.bytes += Self::bytes_of(&resources);
        if let Some(old) = entry.resident.replace(Resident { version, resources }) {
            self.bytes -= Self::bytes_of(&old.resources);
        }
        self.table.set(slot, row);
    }

    /// The assets of `uses` of which no version is on the GPU.
    pub fn missing<'a>(&self, uses: &'a AssetUses<A>) -> impl Iterator<Item = &'a Handle<A>> {
        uses.iter().filter(|&(slot, ..)| self.get(slot).is_none()).map(|(_, asset, _)| asset)
    }

    /// The slot, the row and the number of copies of each asset of `uses` that is on the GPU.
    pub fn rows_of(&self, uses: &AssetUses<A>) -> impl Iterator<Item = (u32, &Row, u64)> {
        let resident = uses.iter().filter(|&(slot, ..)| self.get(slot).is_some());
        resident.map(|(slot, _, copies)| (slot, self.row(slot), copies))
    }

    /// Whether any asset of `uses` has arrived or been replaced since the last call for them.
    /// Another world may have uploaded it.
    pub fn note_versions(&self, uses: &mut AssetUses<A>) -> bool {
        let mut has_changed = false;
        for (&slot, asset_use) in &mut uses.0 {
            let version = self.get(slot).map(|resident| resident.version);
            has_changed |= asset_use.known_version != version;
            asset_use.known_version = version;
        }
        has_changed
    }

    pub fn resources(&self) -> impl Iterator<Item = &R> {
        let resident = self.entries.iter().flatten().flat_map(|entry| &entry.resident);
        resident.map(|resident| &resident.resources)
    }

    /// The frame of last use, and the slot, of each asset that no world uses.
    pub fn unused(&self) -> impl Iterator<Item = (u64, u32)> {
        let last_used = |&slot: &u32| Some((self.entries[slot as usize].as_ref()?.last_used, slot));
        self.unused.iter().filter_map(last_used)
    }

    /// Frees the assets that have no handle left. Returns whether there were any.
    pub fn collect_garbage(&mut self) -> bool {
        let is_dead = |entry: &Entry<A, R>| entry.asset.handle_count() == 0;
        let dead: Vec<_> = (self.unused.iter().copied())
            .filter(|&slot| self.entries[slot as usize].as_ref().is_some_and(is_dead))
            .collect();
        for &slot in &dead {
            self.remove(slot);
        }
        !dead.is_empty()
    }

    /// Frees an asset that no world uses.
    pub fn remove(&mut self, slot: u32) {
        let Some(entry) = self.entries[slot as usize].take() else { return };
        self.bytes -= entry.resident.map_or(0, |resident| Self::bytes_of(&resident.resources));
        self.slots.remove(&entry.id);
        self.unused.remove(&slot);
        self.table.remove(slot, Row::zeroed());
    }

    /// The memory that its assets take.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn bytes_of(resources: &R) -> u64 {
        size_of::<Row>() as u64 + resources.bytes()
    }
}

/// The assets of one kind that one world uses, by slot. It keeps them alive and on the GPU.
pub(crate) struct AssetUses<A>(FxHashMap<u32, AssetUse<A>>);

struct AssetUse<A> {
    asset: Handle<A>,
    copies: u64,
    known_version: Option<u64>,
}

impl<A> Default for AssetUses<A> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<A> AssetUses<A> {
    /// The slot, the handle and the number of copies of each asset.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &Handle<A>, u64)> + Clone {
        self.0.iter().map(|(&slot, asset_use)| (slot, &asset_use.asset, asset_use.copies))
    }

    pub fn remove_copy(&mut self, slot: u32) {
        if let Some(asset_use) = self.0.get_mut(&slot) {
            asset_use.copies -= 1;
        }
    }

    /// Removes the assets that have no copy left, or `all` of them, and returns their slots.
    pub(super) fn take_unused(&mut self, all: bool) -> impl Iterator<Item = u32> {
        self.0.extract_if(move |_, asset_use| all || asset_use.copies == 0).map(|(slot, _)| slot)
    }
}
