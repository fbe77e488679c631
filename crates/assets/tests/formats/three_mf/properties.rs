use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Filter, Image, Slot, Wrap};

use super::*;
use crate::support::*;

/// The groups 2 to 5: materials, colours, and two sets of coordinates on one texture.
pub const GROUPS: &str = r##"<basematerials id="2"><base displaycolor="#FF0000"/><base displaycolor="#0000FF33"/>
    </basematerials><m:colorgroup id="3"><m:color color="#00FF00"/><m:color color="#FFFFFF80"/></m:colorgroup>
    <m:texture2d id="9" path="/a.png" tilestyleu="none" tilestylev="mirror" filter="nearest"/>
    <m:texture2dgroup id="4" texid="9"><m:tex2coord u="0" v="0"/><m:tex2coord u="2" v="0"/>
    <m:tex2coord u="0" v="1"/></m:texture2dgroup>
    <m:texture2dgroup id="5" texid="9"><m:tex2coord u="0.9" v="0.5"/></m:texture2dgroup>"##;

/// The texture is opaque blue on its left, and half transparent green on its right.
pub fn textured(root: &str) -> Folder {
    let png = Image::from_fn([2, 1], |x, _| [BLUE, [0, 255, 0, 128]][x as usize]).to_png();
    package(root, &[("a.png", &png)])
}

fn load(more_groups: &str, attributes: &str, triangles: &[&str]) -> Model {
    let object = object(&format!(r#"id="1" {attributes}"#), triangles);
    textured(&part(&format!("{GROUPS}{more_groups}{object}"), ITEM)).load()
}

/// The linear colour at a point of the first triangle, from the nearest texel.
fn color_at(model: &Model, x: f32, y: f32) -> Vec3 {
    let (geometry, material) = (geometry(model), material(model));
    let vertices = geometry.vertices();
    let (mut uv, mut color) = (Vec2::ZERO, Vec4::ZERO);
    for i in geometry.triangles().next().unwrap() {
        let p = vertices.positions[i];
        let weight = p.x * x + p.y * y + (1.0 - p.x - p.y) * (1.0 - x - y);
        uv += weight * vertices.uv_sets.first().map_or(Vec2::ZERO, |set| set[i]);
        color += weight * vertices.colors.get(i).unwrap_or(&Vec4::ONE);
    }
    let texel = material.textures.get(&Slot::BaseColor).map_or([255; 4], |texture| {
        let (image, uv) = (texture.image.get(), texture.transform().transform_point2(uv));
        let [x, y] =
            [0, 1].map(|i| ((uv[i] * image.size()[i] as f32) as u32).min(image.size()[i] - 1));
        image.pixel(x, y)
    });
    let decode = |code: u8| {
        if code == 0 { 0.0 } else { ((f32::from(code) / 255.0 + 0.055) / 1.055).powf(2.4) }
    };
    (material.base_color * color * Vec4::from(texel.map(decode))).truncate()
}

#[track_caller]
fn assert_color(model: &Model, [x, y]: [f32; 2], expected: [f32; 3]) {
    let color = color_at(model, x, y);
    assert!(color.abs_diff_eq(expected.into(), 0.01), "{color} for {expected:?}");
}

#[test]
fn a_triangle_has_its_own_properties_or_those_of_its_object() {
    let model = load("", r#"pid="2" pindex="0""#, &["", r#"p1="1""#, r#"pid="3" p1="1""#]);
    assert_eq!(colors(&model), [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.2], [1.0; 4]]);
    assert_eq!(primitives(&model).nth(1).unwrap().material.get().alpha_mode, AlphaMode::Blend);
    assert_warns(&model, &[]);
    let gradient = load("", "", &[r#"pid="3" p1="0" p2="1" p3="0""#]);
    assert_color(&gradient, [0.0, 1.0], [0.0, 1.0, 0.0]);
    assert_color(&gradient, [1.0, 0.0], [1.0; 3]);
}

#[test]
fn a_texture_runs_up_and_is_opaque_by_itself() {
    let model = load("", "", &[r#"pid="4" p1="0" p2="1" p3="2""#]);
    let material = material(&model);
    let sampling = material.textures[&Slot::BaseColor].sampling;
    assert_eq!((sampling.wrap, sampling.magnify), ([Wrap::Clamp, Wrap::Mirror], Filter::Nearest));
    assert_eq!(material.alpha_mode, AlphaMode::Opaque);
    let vertices = geometry(&model).vertices().clone();
    let mut pairs = vertices.positions.iter().zip(&vertices.uv_sets[0]);
    assert!(pairs.all(|(p, uv)| *uv == Vec2::new(2.0 * p.x, 1.0 - p.y)));
}

#[test]
fn composites_mix_and_display_properties_apply() {
    let groups = r#"<m:pbmetallicdisplayproperties id="7"><m:pbmetallic metallicness="1" roughness="0.25"/>
        </m:pbmetallicdisplayproperties><m:compositematerials id="6" matid="2" matindices="1 0"
        displaypropertiesid="7"><m:composite values="0.1 0.3"/></m:compositematerials>"#;
    let model = load(groups, r#"pid="6" pindex="0""#, &[""]);
    assert_color(&model, [0.0; 2], [0.75, 0.0, 0.25]);
    assert_eq!((material(&model).metallic, material(&model).roughness), (1.0, 0.25));
}

#[test]
fn layers_blend_in_linear_light() {
    let layered = |pids: &str, methods: &str, entries: [&str; 3]| {
        let entries = entries.map(|indices| format!(r#"<m:multi pindices="{indices}"/>"#)).concat();
        let group = format!(
            r#"<m:multiproperties id="6" pids="{pids}" blendmethods="{methods}">{entries}</m:multiproperties>"#
        );
        load(&group, "", &[r#"pid="6" p1="0" p2="1" p3="2""#])
    };
    let [left, right, beyond] = [[0.1, 0.2], [0.4, 0.2], [0.7, 0.2]];
    assert_color(&layered("2 3", "", ["0 1"; 3]), left, [1.0, 0.5, 0.5]);

    let decal = layered("2 4", "", ["0", "0 1", "0 2"]);
    assert_color(&decal, left, [0.0, 0.0, 1.0]);
    assert_color(&decal, right, [0.5, 0.5, 0.0]);
    assert_color(&decal, beyond, [1.0, 0.0, 0.0]);
    assert_color(&layered("3 4", "multiply", ["1 0", "1 1", "1 2"]), left, [0.0, 0.0, 1.0]);

    let askew = layered("2 4 5", "", ["0", "0 1", "0 2"]);
    assert_color(&askew, left, [0.0, 0.5, 0.5]);
    assert_color(&askew, right, [0.25, 0.75, 0.0]);
    assert_color(&askew, beyond, [0.5, 0.5, 0.0]);
}

#[test]
fn missing_properties_are_a_warning() {
    let cycle = r#"<m:multiproperties id="6" pids="6"><m:multi pindices="0"/></m:multiproperties>"#;
    for triangle in [r#"pid="8" p1="0""#, r#"pid="3" p1="0" p2="4000000000""#, r#"pid="6" p1="0""#]
    {
        let model = load(cycle, "", &[triangle]);
        assert!(model.lacks_materials() && model.triangle_count() == 1);
        assert_warns(&model, &["properties that are missing"]);
    }
}
