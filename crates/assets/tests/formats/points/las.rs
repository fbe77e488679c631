//! Uncompressed files, written from the specification.

use pyrolith_assets::Limit;

use super::*;

/// The length of each point format's record, and the offset of its colour.
const FORMATS: [(usize, Option<usize>); 11] = [
    (20, None),
    (28, None),
    (26, Some(20)),
    (34, Some(28)),
    (57, None),
    (63, Some(28)),
    (30, None),
    (36, Some(30)),
    (38, Some(30)),
    (59, None),
    (67, Some(30)),
];

struct Las {
    minor_version: u8,
    format: usize,
    scale: f64,
    positions: Vec<[f64; 3]>,
    /// What each 8-bit colour is multiplied by.
    color_factor: u16,
    /// The byte of flags in the first point.
    flags: u8,
    /// The number and contents of a record of the projection. Version 1.4 has it after the points.
    projection: Option<(u16, Vec<u8>)>,
}

impl Default for Las {
    fn default() -> Self {
        let positions = POSITIONS.into();
        Self {
            minor_version: 2,
            format: 3,
            scale: 0.001,
            positions,
            color_factor: 257,
            flags: 0,
            projection: None,
        }
    }
}

pub fn put(bytes: &mut [u8], offset: usize, value: impl AsRef<[u8]>) {
    bytes[offset..][..value.as_ref().len()].copy_from_slice(value.as_ref());
}

impl Las {
    fn bytes(&self) -> Vec<u8> {
        let size = [227, 227, 227, 235, 375][usize::from(self.minor_version)];
        let (is_long, count) = (self.minor_version == 4, self.positions.len() as u32);
        let record = self.projection.iter().flat_map(|(id, contents)| {
            let mut header = vec![0; if is_long { 60 } else { 54 }];
            put(&mut header, 2, "LASF_Projection");
            put(&mut header, 18, id.to_le_bytes());
            put(&mut header, 20, (contents.len() as u16).to_le_bytes());
            [header, contents.clone()].concat()
        });
        let (record, points) = (Vec::from_iter(record), self.points());
        let mut header = vec![0; size];
        put(&mut header, 0, "LASF");
        put(&mut header, 24, [1, self.minor_version]);
        put(&mut header, 94, (size as u16).to_le_bytes());
        put(
            &mut header,
            96,
            ((size + if is_long { 0 } else { record.len() }) as u32).to_le_bytes(),
        );
        put(&mut header, 104, [self.format as u8, FORMATS[self.format].0 as u8 + 3]);
        put(&mut header, if is_long { 247 } else { 107 }, count.to_le_bytes());
        put(&mut header, if is_long { 243 } else { 100 }, [u8::from(!record.is_empty())]);
        for axis in 0..3 {
            put(&mut header, 131 + 8 * axis, [self.scale, self.scale, 0.001][axis].to_le_bytes());
            put(&mut header, 155 + 8 * axis, self.positions[0][axis].round().to_le_bytes());
        }
        if is_long {
            put(&mut header, 235, ((size + points.len()) as u64).to_le_bytes());
        }
        if is_long { [header, points, record] } else { [header, record, points] }.concat()
    }

    /// The records, each with three extra bytes.
    fn points(&self) -> Vec<u8> {
        let (length, color_offset) = FORMATS[self.format];
        let record = |(i, position): (usize, &[f64; 3])| {
            let mut record = vec![0x55; length + 3];
            record[15] = if i == 0 { self.flags } else { 0 };
            for (axis, scale) in [self.scale, self.scale, 0.001].into_iter().enumerate() {
                let steps = (position[axis] - self.positions[0][axis].round()) / scale;
                put(&mut record, 4 * axis, (steps.round() as i32).to_le_bytes());
                if let Some(offset) = color_offset {
                    let code = u16::from(COLORS[i % 3][axis]) * self.color_factor;
                    put(&mut record, offset + 2 * axis, code.to_le_bytes());
                }
            }
            record
        };
        self.positions.iter().enumerate().flat_map(record).collect()
    }

    fn load(&self) -> Model {
        Folder::of("a.las", self.bytes()).load()
    }
}

fn upright([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, z, -y]
}

fn colors(model: &Model) -> Vec<[u8; 3]> {
    points(model).iter().flat_map(|point| point.color).collect()
}

fn geo_keys(keys: &[[u16; 2]]) -> Option<(u16, Vec<u8>)> {
    let entries = keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
    let numbers = [1, 1, 0, keys.len() as u16].into_iter().chain(entries);
    Some((34735, numbers.flat_map(u16::to_le_bytes).collect()))
}

#[test]
fn each_version_and_point_format_stands_upright() {
    for (minor_version, formats) in (0..).zip([2, 2, 4, 6, 11]) {
        for (format, (_, color_offset)) in FORMATS.iter().enumerate().take(formats) {
            let model = Las { minor_version, format, ..Las::default() }.load();
            assert_warns(&model, &[]);
            assert_positions(&model, &POSITIONS.map(upright), 1e-5);
            assert_eq!(colors(&model), if color_offset.is_some() { &COLORS[..] } else { &[] });
        }
    }
}

#[test]
fn colours_may_have_eight_bits_or_be_absent() {
    assert_eq!(colors(&Las { color_factor: 1, ..Las::default() }.load()), COLORS);
    assert!(colors(&Las { color_factor: 0, ..Las::default() }.load()).is_empty());
}

#[test]
fn withheld_points_are_left_out() {
    for (minor_version, format, flags, count) in
        [(2, 0, 0x80, 2), (2, 0, 0x7F, 3), (0, 0, 0x80, 3), (4, 6, 0x04, 2), (4, 6, 0xFB, 3)]
    {
        let model = Las { minor_version, format, flags, ..Las::default() }.load();
        assert_positions(&model, &POSITIONS.map(upright)[3 - count..], 1e-5);
    }
}

#[test]
fn millimetres_survive_in_a_tile_of_a_kilometre() {
    let position =
        |i| [691_000.001 + f64::from(i) * 0.013, 5_334_999.999 - f64::from(i) * 0.011, 519.0];
    let positions = Vec::from_iter((0..70_000).map(position));
    let expected = Vec::from_iter(positions.iter().copied().map(upright));
    assert_positions(&Las { positions, ..Las::default() }.load(), &expected, 2e-4);
}

#[test]
fn feet_become_metres() {
    let wkt = |text: &str| Some((2112, format!("{text}\0").into()));
    let projected =
        r#"PROJCS["a",GEOGCS["b",UNIT["degree",0.0174532925199433]],UNIT["foot",0.3048]]"#;
    let compound = format!(r#"COMPD_CS["c",{projected},VERT_CS["d",UNIT["metre",1,ID[1]]]]"#);
    let survey_foot = 1200.0 / 3937.0;
    for (minor_version, projection, [ground, height]) in [
        (2, geo_keys(&[[1024, 1], [3076, 9003]]), [survey_foot; 2]),
        (2, geo_keys(&[[3076, 9001], [4099, 9002]]), [1.0, 0.3048]),
        (2, geo_keys(&[[3072, 2992], [4099, 9002]]), [0.3048; 2]),
        (2, wkt(projected), [0.3048; 2]),
        (4, wkt(&compound), [0.3048, 1.0]),
    ] {
        let model = Las { minor_version, projection, ..Las::default() }.load();
        assert_warns(&model, &[]);
        let expected = POSITIONS.map(|[x, y, z]| upright([x * ground, y * ground, z * height]));
        assert_positions(&model, &expected, 5e-6);
    }
}

#[test]
fn degrees_are_projected_with_a_warning() {
    let positions = vec![[151.2153, -33.8568, 4.0], [151.2163, -33.8558, 67.0]];
    // PROJ gives these for EPSG:32756.
    let expected = [[334_900.569_7, 6_252_288.752_9, 4.0], [334_991.165_3, 6_252_401.254_5, 67.0]];
    let wkt = br#"GEOGCS["WGS 84",UNIT["degree",0.0174532925199433]]"#.into();
    for (projection, warning) in [
        (geo_keys(&[[1024, 2]]), "are degrees, and were projected to UTM zone 56S"),
        (Some((2112, wkt)), "are degrees"),
        (None, "look like degrees"),
    ] {
        let model =
            Las { scale: 1e-7, positions: positions.clone(), projection, ..Las::default() }.load();
        assert_warns(&model, &[warning]);
        assert_positions(&model, &expected.map(upright), 1e-3);
    }
}

#[test]
fn a_header_is_checked_against_its_file_and_the_limits() {
    let whole = Las::default().bytes();
    let changed = |offset, value: &[u8]| {
        let mut bytes = whole.clone();
        put(&mut bytes, offset, value);
        Folder::of("a.las", bytes)
    };
    Folder::of("a.las", &whole[..whole.len() - 1]).assert_refused("it holds 2 of its 3 points");
    Folder::of("a.las", &whole[..200]).assert_refused("truncated in its header");
    Folder::of("a.las", "~Version\nVERS. 2.0").assert_refused("well log");
    changed(107, &[0xFF; 4]).assert_refused("it holds 3 of its 4294967295 points");
    changed(96, &[0xFF; 4]).assert_refused("truncated before its first point");
    changed(104, &[11]).assert_refused("no point format 11");
    changed(105, &[33]).assert_refused("33 bytes are too few");
    changed(131, &[0; 8]).assert_refused("scale");
    changed(104, &[0x83]).assert_refused("LASzip record");
    assert_warns(&changed(107, &[0]).load(), &["all its 3 were read"]);
    assert_warns(&changed(107, &[2]).load(), &["more data than its header declares"]);
    assert_eq!(points(&changed(100, &[0xFF; 4]).load()).len(), 3);
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 100);
    let error = Folder::of("a.las", &whole).load_with(&options).unwrap_err();
    assert!(error.to_string().contains("3 more points"), "{error}");
}

#[test]
fn damage_is_survived() {
    let projection = geo_keys(&[[1024, 2]]);
    assert_survives_damage(
        "a.las",
        &Las { minor_version: 4, projection, ..Las::default() }.bytes(),
    );
}
