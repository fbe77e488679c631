//! The units of a LAS file's coordinate reference system, from its GeoTIFF keys or its WKT.

use super::header::{Records, unsigned};

pub(super) struct Crs {
    /// Whether x and y are a longitude and a latitude.
    pub is_geographic: bool,
    /// The metres in a unit of x and y, unless those are degrees.
    pub ground_unit: f64,
    /// The metres in a unit of z.
    pub height_unit: f64,
}

impl Crs {
    pub fn of(records: &Records) -> Self {
        let wkt = String::from_utf8_lossy(&records.wkt).to_ascii_uppercase();
        if wkt.contains('[') {
            Self::from_wkt(&wkt)
        } else {
            Self::from_geo_keys(&records.geo_keys)
        }
    }

    /// A unit that is missing is taken from the other axes, which keeps the scan's proportions.
    fn new(is_geographic: bool, ground: Option<f64>, height: Option<f64>) -> Self {
        let [ground_unit, height_unit] =
            [ground.or(height), height.or(ground)].map(|unit| unit.unwrap_or(1.0));
        Self { is_geographic, ground_unit, height_unit }
    }

    fn from_geo_keys(directory: &[u8]) -> Self {
        const MODEL_TYPE: u64 = 1024;
        const GEOGRAPHIC: u64 = 2;
        const LINEAR_UNITS: u64 = 3076;
        const VERTICAL_UNITS: u64 = 4099;
        let value = |key| {
            let mut entries = directory.as_chunks::<8>().0.iter().skip(1);
            let entry = entries.find(|entry| unsigned::<2>(*entry, 0) == key)?;
            Some(unsigned::<2>(entry, 6))
        };
        // The codes are EPSG's, for the metre, the foot and the US survey foot.
        let unit = |key| match value(key)? {
            9001 => Some(1.0),
            9002 => Some(0.3048),
            9003 => Some(1200.0 / 3937.0),
            _ => None,
        };
        Self::new(value(MODEL_TYPE) == Some(GEOGRAPHIC), unit(LINEAR_UNITS), unit(VERTICAL_UNITS))
    }

    /// Both versions of WKT end a system with the unit of its axes, and give the vertical one last.
    fn from_wkt(wkt: &str) -> Self {
        let vertical = ["VERT_CS[", "VERTCS[", "VERTCRS["].iter().find_map(|key| wkt.find(key));
        let (ground, height) = wkt.split_at(vertical.unwrap_or(wkt.len()));
        let has = |keys: [&str; 2]| keys.iter().any(|key| ground.contains(key));
        let is_geographic = has(["GEOGCS[", "GEOGCRS["]) && !has(["PROJCS[", "PROJCRS["]);
        Self::new(is_geographic, last_unit(ground).filter(|_| !is_geographic), last_unit(height))
    }
}

/// The factor of the last unit in a text, such as `UNIT["foot",0.3048]`, if it could be a length.
fn last_unit(wkt: &str) -> Option<f64> {
    let (_, unit) = wkt.rsplit_once("UNIT[")?;
    let factor: f64 = unit.split([',', ']']).nth(1)?.trim().parse().ok()?;
    let is_angle = (factor - 1_f64.to_radians()).abs() < 1e-6;
    ((1e-3..=1e4).contains(&factor) && !is_angle).then_some(factor)
}
