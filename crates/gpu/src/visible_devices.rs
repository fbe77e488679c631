//! The environment variables by which schedulers such as Ray and Slurm give a process its cards.

use crate::Adapter;

const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;

const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const LEVEL_ZERO: &str = "ZE_AFFINITY_MASK";
const ONEAPI: &str = "ONEAPI_DEVICE_SELECTOR";

/// The name and value of each such variable that is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct VisibleDevices(pub Vec<(&'static str, String)>);

impl VisibleDevices {
    pub fn from_environment() -> Self {
        let read = |name| Some((name, std::env::var_os(name)?.to_string_lossy().into_owned()));
        Self([CUDA, HIP, ROCR, LEVEL_ZERO, ONEAPI].into_iter().filter_map(read).collect())
    }

    /// An adapter's position among the listed cards, or `None` if no variable governs its vendor.
    /// The error is the variable that hides the adapter.
    pub fn rank(&self, adapter: &Adapter, all: &[Adapter]) -> Result<Option<usize>, &'static str> {
        let (mut cards, mut rank) = (cards_by_vendor(adapter.vendor_id, all), None);
        // Each variable indexes the cards that the previous variable has left.
        for &name in self.variables(adapter, all) {
            let Some(value) = self.value(name) else { continue };
            cards = match name {
                ONEAPI => oneapi_selection(value, &cards),
                LEVEL_ZERO if value.is_empty() => continue,
                _ => cuda_selection(value, &cards),
            };
            rank = Some(cards.iter().position(|card| card.is_same_card(adapter)).ok_or(name)?);
        }
        Ok(rank)
    }

    fn variables(&self, adapter: &Adapter, all: &[Adapter]) -> &'static [&'static str] {
        match adapter.vendor_id {
            _ if adapter.is_nvidia() => &[CUDA],
            // HIP falls back to CUDA's variable when its own is unset, and Ray then sets CUDA's.
            AMD if self.value(HIP).is_none() && !all.iter().any(Adapter::is_nvidia) => {
                &[ROCR, CUDA]
            }
            AMD => &[ROCR, HIP],
            INTEL => &[LEVEL_ZERO, ONEAPI],
            _ => &[],
        }
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, value)| value.as_str())
    }
}

/// Lists each of a vendor's cards once, with discrete cards first and then in PCI order, as the
/// vendors' tools number them.
fn cards_by_vendor(vendor_id: u32, all: &[Adapter]) -> Vec<&Adapter> {
    let mut cards = Vec::<&Adapter>::new();
    for adapter in all.iter().filter(|adapter| adapter.vendor_id == vendor_id) {
        if !cards.iter().any(|card| card.is_same_card(adapter)) {
            cards.push(adapter);
        }
    }
    cards.sort_by_key(|card| (card.kind, card.pci_address, card.index));
    cards
}

/// The cards that a list names, in its order. The list ends at an entry that names no card, or
/// several.
fn cuda_selection<'a>(list: &str, cards: &[&'a Adapter]) -> Vec<&'a Adapter> {
    let card_for = |entry: &str| {
        let entry = entry.trim().to_lowercase();
        // The older name of a MIG instance is MIG-GPU-<its card's UUID>/<instance>/<instance>.
        let prefix = ["mig-gpu-", "mig-", "gpu-"].iter().find_map(|kind| entry.strip_prefix(kind));
        let Some(uuid) = prefix.and_then(|rest| rest.split('/').next()) else {
            // What follows the digits is ignored, such as the tile in Level Zero's "0.1".
            let digits = entry.split(|c: char| !c.is_ascii_digit()).next()?;
            return cards.get(digits.parse::<usize>().ok()?).copied();
        };
        let mut named = cards.iter().filter(|card| !uuid.is_empty() && card.uuid.starts_with(uuid));
        match (named.next(), named.next()) {
            (Some(&card), None) => Some(card),
            _ => None,
        }
    };
    let mut chosen = Vec::<&Adapter>::new();
    for card in list.split(',').map_while(card_for) {
        if !chosen.iter().any(|known| known.index == card.index) {
            chosen.push(card);
        }
    }
    chosen
}

/// The cards that terms such as `level_zero:0,1` select, without those that terms starting with `!`
/// exclude.
fn oneapi_selection<'a>(selector: &str, cards: &[&'a Adapter]) -> Vec<&'a Adapter> {
    let named = |devices: &str| {
        let names_all = devices.split(',').any(|device| ["*", "gpu"].contains(&device.trim()));
        if names_all { cards.to_vec() } else { cuda_selection(devices, cards) }
    };
    let terms = selector.split(';').filter_map(|term| term.trim().split_once(':'));
    let (exclusions, inclusions): (Vec<_>, Vec<_>) =
        terms.partition(|(backend, _)| backend.starts_with('!'));
    let mut chosen: Vec<_> = inclusions.iter().flat_map(|(_, devices)| named(devices)).collect();
    if inclusions.is_empty() && !exclusions.is_empty() {
        chosen = cards.to_vec();
    }
    for (_, devices) in
        exclusions.iter().filter(|(backend, _)| ["!level_zero", "!*"].contains(backend))
    {
        chosen.retain(|card| named(devices).iter().all(|dropped| dropped.index != card.index));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::Selection;
    use crate::selection::tests::{adapter, nvidia};
    use crate::{AdapterKind, DeviceOptions};

    fn ranked(adapters: &[Adapter], variables: &[(&'static str, &str)]) -> Vec<usize> {
        let visible_devices =
            VisibleDevices(variables.iter().map(|&(name, value)| (name, value.into())).collect());
        let options = DeviceOptions { visible_devices, ..DeviceOptions::default() };
        Selection::new(adapters, &options).suitable.iter().map(|(own, _)| own.index).collect()
    }

    #[test]
    fn cuda_visible_devices_follows_nvidias_rules() {
        let large = Adapter { memory_bytes: 141 << 30, ..nvidia(3, 7) };
        let adapters = [adapter(0, AdapterKind::Software, 8), nvidia(1, 9), nvidia(2, 3), large];
        for (list, expected) in [
            ("0", &[2, 0][..]),
            ("2, 0,1", &[1, 2, 3, 0]),
            ("0,-1,1", &[2, 0]),
            ("0,7,1", &[2, 0]),
            ("0,,1", &[2, 0]),
            ("NoDevFiles,0", &[0]),
            ("", &[0]),
            ("2,2,0", &[1, 2, 0]),
            ("GPU-A1", &[1, 0]),
            ("GPU-a,0", &[0]),
            ("GPU-", &[0]),
            ("MIG-a3b2-c3", &[3, 0]),
            ("MIG-GPU-a2b2-c3/1/0", &[2, 0]),
            ("MIG-ffff,0", &[0]),
        ] {
            assert_eq!(ranked(&adapters, &[(CUDA, list)]), expected, "{list:?}");
        }
        let hidden = DeviceOptions {
            visible_devices: VisibleDevices(vec![(CUDA, "".into())]),
            ..DeviceOptions::default()
        };
        assert_eq!(Selection::new(&adapters, &hidden.adapter("1")).suitable[0].0.index, 1);
    }

    #[test]
    fn a_card_that_the_loader_lists_twice_counts_once() {
        let twice = |index, card: Adapter| Adapter { index, ..card };
        let other_driver = Adapter { driver: "another".into(), ..nvidia(4, 3) };
        let adapters = [
            nvidia(0, 3),
            nvidia(1, 9),
            twice(2, nvidia(0, 3)),
            twice(3, nvidia(1, 9)),
            other_driver,
        ];
        assert_eq!(ranked(&adapters, &[]), [0, 1]);
        assert_eq!(ranked(&adapters, &[(CUDA, "1")]), [1]);
        assert_eq!(ranked(&adapters, &[(CUDA, "2")]), [0; 0]);
    }

    #[test]
    fn the_variables_for_amd_and_intel_govern_their_own_cards() {
        let card = |vendor_id, index, bus| Adapter { vendor_id, ..nvidia(index, bus) };
        let adapters = [card(AMD, 0, 9), card(AMD, 1, 3), card(INTEL, 2, 8), card(INTEL, 3, 4)];
        for (variables, expected) in [
            (&[(HIP, "1"), (ONEAPI, "level_zero:0")][..], &[0, 3][..]),
            (&[(ROCR, "1,0"), (HIP, "1"), (ONEAPI, "level_zero:")], &[1]),
            (&[(CUDA, "0"), (LEVEL_ZERO, "1.0")], &[1, 2]),
            (&[(CUDA, "0"), (HIP, ""), (ONEAPI, "*:gpu;!level_zero:0")], &[2]),
            (&[(ROCR, ""), (LEVEL_ZERO, "")], &[2, 3]),
        ] {
            assert_eq!(ranked(&adapters, variables), expected, "{variables:?}");
        }
    }
}
