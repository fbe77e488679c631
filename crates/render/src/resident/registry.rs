//! Mirrors one kind of asset by id and version, for as long as an instance uses it.

use bytemuck::Pod;
use pyrolith_assets::{AssetId, Handle};
use pyrolith_gpu::{Device, Result};
use rustc_hash::FxHashMap;

use super::table::Table;

struct Entry<A, Owned> {
    asset: Handle<A>,
    users: u64,
    /// The version on the GPU, with the resources that its row refers to.
    uploaded: Option<(u64, Owned)>,
}

pub(crate) struct Registry<A, Row, Owned> {
    pub table: Table<Row>,
    slots: FxHashMap<AssetId, u32>,
    /// Beside the table's rows.
    entries: Vec<Option<Entry<A, Owned>>>,
}

impl<A, Row: Pod + PartialEq, Owned> Registry<A, Row, Owned> {
    pub fn new(device: &Device, name: &'static str) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, name)?,
            slots: FxHashMap::default(),
            entries: Vec::new(),
        })
    }

    /// The asset's slot. Its row is filled in by the next [`refresh`](Self::refresh).
    pub fn acquire(&mut self, asset: &Handle<A>) -> u32 {
        let slot =
            *self.slots.entry(asset.id()).or_insert_with(|| self.table.insert(Row::zeroed()));
        self.entries.resize_with(self.table.rows().len(), || None);
        let new = || Entry { asset: asset.clone(), users: 0, uploaded: None };
        self.entries[slot as usize].get_or_insert_with(new).users += 1;
        slot
    }

    pub fn release(&mut self, slot: u32) {
        if let Some(entry) = &mut self.entries[slot as usize] {
            entry.users -= 1;
        }
    }

    /// Uploads what is new, was replaced or `is_stale`, and drops what has no users.
    ///
    /// `fetch` is told whether it replaces another version. It gives the version that it uploaded,
    /// or `None` if that must wait.
    pub fn refresh(
        &mut self,
        is_stale: impl Fn(&Handle<A>, &Owned) -> bool,
        mut fetch: impl FnMut(&Handle<A>, bool) -> Result<Option<(u64, Row, Owned)>>,
    ) -> Result<()> {
        for (slot, entry) in (0..).zip(&mut self.entries) {
            let Some(Entry { asset, uploaded, users: 1.. }) = entry else { continue };
            let is_replaced = uploaded.as_ref().is_some_and(|(known, _)| *known != asset.version());
            if (is_replaced || uploaded.as_ref().is_none_or(|(_, owned)| is_stale(asset, owned)))
                && let Some((version, row, owned)) = fetch(asset, is_replaced)?
            {
                self.table.set(slot, row);
                *uploaded = Some((version, owned));
            }
        }
        // Only now, since what is new may have taken over their images.
        for (slot, entry) in (0..).zip(&mut self.entries) {
            if let Some(unused) = entry.take_if(|entry| entry.users == 0) {
                self.slots.remove(&unused.asset.id());
                self.table.remove(slot, Row::zeroed());
            }
        }
        Ok(())
    }

    /// The row, version and resources of an asset, once it is on the GPU.
    pub fn uploaded(&self, slot: u32) -> Option<(&Row, u64, &Owned)> {
        let (version, owned) = self.entries.get(slot as usize)?.as_ref()?.uploaded.as_ref()?;
        Some((&self.table.rows()[slot as usize], *version, owned))
    }

    /// Each asset that has users, with their number, and what is on the GPU of it.
    pub fn wanted(&self) -> impl Iterator<Item = (&Handle<A>, u64, Option<&Owned>)> {
        let used = self.entries.iter().flatten().filter(|entry| entry.users > 0);
        used.map(|entry| {
            (&entry.asset, entry.users, entry.uploaded.as_ref().map(|(_, owned)| owned))
        })
    }

    /// The row of each asset that is on the GPU, with its number of users.
    pub fn in_use(&self) -> impl Iterator<Item = (&Row, u64)> {
        let entries = self.table.rows().iter().zip(&self.entries);
        entries.filter_map(|(row, entry)| {
            Some((row, entry.as_ref().filter(|e| e.uploaded.is_some())?.users))
        })
    }

    /// What those rows refer to.
    pub fn owned(&self) -> impl Iterator<Item = &Owned> {
        self.entries.iter().flatten().flat_map(|entry| &entry.uploaded).map(|(_, owned)| owned)
    }

    /// Changes those same rows.
    pub fn change_rows(&mut self, change: impl Fn(&Handle<A>, &Owned, &mut Row)) {
        for (slot, entry) in (0..).zip(&self.entries) {
            let Some(Entry { asset, uploaded: Some((_, owned)), .. }) = entry else { continue };
            let before = self.table.rows()[slot as usize];
            let mut row = before;
            change(asset, owned, &mut row);
            if row != before {
                self.table.set(slot, row);
            }
        }
    }
}
