//! Plain and compressed PLY files, as trainers and editors write them.

use glam::{DVec3, Quat, Vec3};
use pyrolith_testing::WorldSplat;

use super::{ROUNDING, assert_alike, assert_alike_in_any_order, cloud, fixture, load};
use crate::support::*;

/// The properties of one splat, with their values.
#[derive(Clone)]
pub struct Splat(Vec<(String, f64)>);

impl Splat {
    pub fn new() -> Self {
        let names =
            "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
        let values = [1., 2., 3., 1., 0., -1., 0., 0., -1., -2., 4., 0., 3., 0.];
        Self(names.split(' ').map(String::from).zip(values).collect())
    }

    pub fn without(mut self, prefix: &str) -> Self {
        self.0.retain(|(name, _)| !name.starts_with(prefix));
        self
    }

    pub fn with(mut self, name: &str, value: f64) -> Self {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some(property) => property.1 = value,
            None => self.0.push((name.into(), value)),
        }
        self
    }

    /// Adds `f_rest` properties, each of which has its own number for a value.
    pub fn with_rest(self, count: u8) -> Self {
        (0..count).fold(self, |splat, i| splat.with(&format!("f_rest_{i}"), i.into()))
    }

    pub fn file(self) -> Folder {
        Folder::of("a.ply", binary(&[self], ""))
    }
}

fn encode(splats: &[Splat], format: &str, scalar: &str, number: fn(f64) -> Vec<u8>) -> Vec<u8> {
    let properties = splats[0].0.iter().map(|(name, _)| format!("property {scalar} {name}\n"));
    let (count, properties) = (splats.len(), String::from_iter(properties));
    let mut bytes =
        format!("ply\nformat {format}\nelement vertex {count}\n{properties}end_header\n")
            .into_bytes();
    for splat in splats {
        bytes.extend(splat.0.iter().flat_map(|&(_, value)| number(value)));
        bytes.extend(format.starts_with("ascii").then_some(b'\n'));
    }
    bytes
}

pub fn binary(splats: &[Splat], comment: &str) -> Vec<u8> {
    let format = format!("binary_little_endian 1.0\ncomment {comment}");
    encode(splats, &format, "float", |value| (value as f32).to_le_bytes().into())
}

pub fn text(splats: &[Splat]) -> String {
    String::from_utf8(encode(splats, "ascii 1.0", "float", |v| format!("{v} ").into())).unwrap()
}

fn doubles(splats: &[Splat]) -> Vec<u8> {
    encode(splats, "binary_big_endian 1.0", "double", |value| value.to_be_bytes().into())
}

#[test]
fn parameters_are_activated_and_the_cloud_is_turned_about_z() {
    let model = Splat::new().with_rest(9).file().load();
    let found = cloud(&model);
    assert_warns(&model, &[]);
    assert_eq!((found.opacities[0], found.is_antialiased), (0.5, false));
    assert_eq!(found.scales[0], Vec3::new(0.0, -1.0, -2.0).exp());
    assert!(found.rotations[0].abs_diff_eq(Quat::from_xyzw(0.0, 0.6, 0.0, 0.8), 1e-6));
    let harmonics = [[1., 0., -1.], [0., 3., 6.], [1., 4., 7.], [2., 5., 8.]];
    assert_eq!(found.harmonics, harmonics.map(Vec3::from));
    assert_eq!(WorldSplat::of_model(&model)[0].position, DVec3::new(-1.0, -2.0, 3.0));
}

#[test]
fn any_order_type_and_encoding_gives_the_same_cloud() {
    let numbered =
        |x| Splat::new().with_rest(24).with("x", f64::from(x % 100)).with("y", f64::from(x / 100));
    let splats = Vec::from_iter((0..2100).map(numbered));
    let expected = cloud(&Folder::of("a.ply", binary(&splats, "")).load());
    assert_eq!((expected.degree(), expected.positions[2099]), (2, Vec3::new(99.0, 20.0, 3.0)));
    let mut shuffled =
        Vec::from_iter(splats.iter().map(|splat| splat.clone().with("nx", f64::NAN)));
    shuffled.iter_mut().for_each(|splat| splat.0.reverse());
    let no_faces = "element face 0\nproperty list uchar int vertex_indices\nend_header";
    for bytes in [
        binary(&shuffled, ""),
        binary(&splats, &"long ".repeat(20_000)),
        [binary(&splats, ""), b"\n".into()].concat(),
        doubles(&splats),
        encode(&splats, "binary_little_endian 1.0", "char", |value| vec![value as i8 as u8]),
        format!("\u{FEFF}{}", text(&shuffled).replace("end_header", no_faces))
            .replace('\n', "\r\n")
            .into(),
    ] {
        let model = Folder::of("a.ply", bytes).load();
        assert_warns(&model, &[]);
        assert!(cloud(&model) == expected);
    }
}

#[test]
fn harmonics_beyond_degree_3_are_cut() {
    let model = Splat::new().with_rest(72).file().load();
    assert_warns(&model, &["beyond degree 3"]);
    assert_eq!(cloud(&model).harmonics[15..], [Vec3::new(14.0, 38.0, 62.0)]);
}

#[test]
fn other_trainers_have_discs_spheres_plain_colours_and_a_filter() {
    let of = |splat: Splat| cloud(&splat.file().load());
    assert_eq!(
        of(Splat::new().without("scale_2")).scales[0],
        Vec3::new(1.0, (-1.0_f32).exp(), 0.0)
    );
    let round = Splat::new().without("scale_").without("rot_").with("scale_0", 0.0);
    assert_eq!(of(round.clone()).scales[0], Vec3::ONE);
    let smooth = of(round.with("filter_3D", 0.75));
    assert_eq!((smooth.scales[0], smooth.is_antialiased), (Vec3::splat(1.25), true));
    assert!((smooth.opacities[0] - 0.5 / 1.25_f32.powi(3)).abs() < 1e-6);

    let colored =
        Splat::new().without("f_dc").with("red", 1.0).with("green", 0.25).with("blue", 0.0);
    let color = WorldSplat::of_model(&colored.file().load())[0].colors[0];
    assert!(color.abs_diff_eq(DVec3::new(1.0, 0.25, 0.0), 1e-6));
}

#[test]
fn comments_tell_of_antialiasing_and_of_the_up_axis() {
    let load = |comment| Folder::of("a.ply", binary(&[Splat::new()], comment)).load();
    for (comment, is_antialiased) in [
        ("SplatRenderMode: mip", true),
        ("postshot.anti_aliasing=1", true),
        ("SplatRenderMode: default", false),
        ("postshot.anti_aliasing=0", false),
    ] {
        assert_eq!(cloud(&load(comment)).is_antialiased, is_antialiased, "{comment}");
    }
    let position = WorldSplat::of_model(&load("Vertical Axis: z"))[0].position;
    assert!(position.abs_diff_eq(DVec3::new(1.0, 3.0, -2.0), 1e-6));
    assert_alike(&load("Vertical axis: y"), &load(""), ROUNDING);
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let splats = [0.001, 0.002, 5.0].map(|part| Splat::new().with("x", 4_500_000.0 + part));
    let model = Folder::of("a.ply", doubles(&splats)).load();
    let found = WorldSplat::of_model(&model);
    assert!(model.origin().distance(found[0].position) < 10.0);
    assert!(found[1].position.abs_diff_eq(DVec3::new(-4_500_000.002, -2.0, 3.0), 1e-6));
}

#[test]
fn only_what_is_not_finite_once_activated_is_dropped() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let changes = [
        ("x", nan),
        ("opacity", inf),
        ("scale_0", inf),
        ("scale_1", 100.0),
        ("opacity", -inf),
        ("rot_2", nan),
        ("f_rest_8", -inf),
        ("opacity", nan),
        ("scale_2", -inf),
    ];
    let splats = changes.map(|(name, value)| Splat::new().with_rest(9).with(name, value));
    for bytes in [binary(&splats, ""), text(&splats).into()] {
        let model = Folder::of("a.ply", bytes).load();
        assert_warns(&model, &["6 of its 9 splats"]);
        assert_eq!(
            (cloud(&model).opacities, cloud(&model).scales[2].z),
            (vec![1.0, 0.0, 0.5], 0.0)
        );
    }
    Splat::new().with("y", nan).file().assert_refused("not finite");
}

#[test]
fn a_compressed_file_agrees_with_its_source() {
    let model = load("splats.compressed.ply");
    assert_warns(&model, &[]);
    assert_alike_in_any_order(&model, &load("source.ply"), [0.002, 0.01, 0.002, 0.04]);
}

#[test]
fn a_compressed_file_with_no_ranges_of_colour_has_levels() {
    let bytes = fixture("splats.compressed.ply");
    let at = bytes.windows(5).position(|word| word == b"min_r").unwrap();
    let old = [&bytes[..at], b"other", &bytes[at + 5..]].concat();
    let harmonics = cloud(&Folder::of("a.ply", old).load()).harmonics;
    let levels =
        harmonics.iter().step_by(16).map(|dc| 0.5 + dc * pyrolith_assets::SplatCloud::SH_0);
    // The chunk's own range was the tightest, so its splats use the first byte and the last.
    assert!(levels.clone().fold(Vec3::MAX, Vec3::min).abs_diff_eq(Vec3::ZERO, 1e-6));
    assert!(levels.fold(Vec3::MIN, Vec3::max).abs_diff_eq(Vec3::ONE, 1e-6));
}
