use glam::{Vec2, Vec4};
use pyrolith_assets::{AlphaMode, Image, Slot, Wrap};

use super::*;
use crate::support::*;

pub const DIFFUSE_MAP: &str =
    r#"<phong><diffuse><texture texture="i" texcoord="T"/></diffuse></phong>"#;
const IMAGE: &str = "<init_from>a b.png</init_from>";

/// A triangle with the sets of coordinates 1 and 4, of which the second is bound to `T`.
pub fn shaded(tool: &str, image: &str, params: &str, shader: &str) -> Folder {
    let primitive = format!(
        r##"{}<triangles material="symbol">{VERTEX}<input semantic="TEXCOORD" source="#t" set="4"/>
        <input semantic="TEXCOORD" source="#p" set="1"/><p>0 1 2</p></triangles>"##,
        source("t", "ST", ".5 .25 .5 .25 .5 .25")
    );
    let libraries = format!(
        r##"{}<library_images><image id="i">{image}</image></library_images>
        <library_effects><effect id="m"><profile_COMMON>{params}<technique>{shader}</technique>
        </profile_COMMON></effect></library_effects>
        <library_materials><material id="m"><instance_effect url="#m"/></material></library_materials>{}"##,
        exported_by(tool),
        mesh("g", "0 0 0 1 0 0 0 1 0", &primitive)
    );
    let node = r##"<node><instance_geometry url="#g"><bind_material><technique_common>
        <instance_material symbol="symbol" target="#m"><bind_vertex_input semantic="T" input_set="4"/>
        </instance_material></technique_common></bind_material></instance_geometry></node>"##;
    dae(&libraries, node).with_image("a b.png", &[RED, BLUE])
}

#[test]
fn a_texture_is_found_by_any_chain_and_any_url() {
    let clean = shaded("", IMAGE, "", DIFFUSE_MAP);
    let sampler =
        |inside: &str| format!(r#"<newparam sid="s"><sampler2D>{inside}</sampler2D></newparam>"#);
    let surface = r#"<newparam sid="f"><surface><init_from>i</init_from></surface></newparam>"#;
    for params in [
        sampler("<source>f</source>") + surface,
        sampler("<source>i</source>"),
        sampler(r##"<instance_image url="#i"/>"##),
    ] {
        assert_twins(
            &shaded("", IMAGE, &params, &DIFFUSE_MAP.replace("\"i\"", "\"s\"")),
            &clean,
            &[],
        );
    }
    let png = Image::from_fn([2, 1], |x, _| [RED, BLUE][x as usize]).to_png();
    let hex = String::from_iter(png.iter().map(|byte| format!("{byte:02X} ")));
    for (image, warnings) in [
        ("<init_from>./a%20b.png</init_from>".into(), &[][..]),
        ("<init_from><ref>file://a%20b.png</ref></init_from>".into(), &[]),
        ("<init_from>file:///C:/Art/a%20b.png</init_from>".into(), &["was taken for it"]),
        (format!("<data>{hex}</data>"), &[]),
        (format!(r#"<init_from><hex format="PNG">{hex}</hex></init_from>"#), &[]),
    ] {
        assert_twins(&shaded("", &image, "", DIFFUSE_MAP), &clean, warnings);
    }
}

#[test]
fn a_texture_has_its_set_its_wrapping_and_its_placement() {
    let sampler = r#"<newparam sid="i"><sampler2D><wrap_t>MIRROR</wrap_t></sampler2D></newparam>"#;
    let maya = "><extra><technique><repeatV>2</repeatV><offsetV>.1</offsetV></technique></extra></texture>";
    let model = shaded("", IMAGE, sampler, &DIFFUSE_MAP.replace("/>", maya)).load();
    let texture = &material(&model).textures[&Slot::BaseColor];
    assert_eq!(texture.sampling.wrap, [Wrap::Repeat, Wrap::Mirror]);
    let uv = geometry(&model).vertices().uv_sets[texture.uv_set as usize][0];
    let expected = Vec2::new(0.5, 1.0 - (2.0 * 0.25 + 0.1));
    assert!(texture.transform().transform_point2(uv).abs_diff_eq(expected, 1e-6));
}

#[test]
fn colours_and_exponents_become_physical() {
    let param = r#"<newparam sid="c"><float4>.1 .2 .3 1</float4></newparam>"#;
    let phong = r#"<phong><diffuse><param ref="c"/></diffuse><shininess><float>30</float></shininess></phong>
        <extra><technique><double_sided>0</double_sided></technique></extra>"#;
    let phong = material(&shaded("", IMAGE, param, phong).load());
    assert_eq!((phong.base_color, phong.roughness), (Vec4::new(0.1, 0.2, 0.3, 1.0), 0.5));
    assert!(!phong.double_sided && !phong.unlit);

    let constant = "<constant><emission><color>.5 .5 .5 1</color></emission></constant>";
    let constant = material(&shaded("SketchUp 21.0", IMAGE, "", constant).load());
    assert!(
        constant.unlit && constant.double_sided && (constant.base_color.x - 0.214).abs() < 1e-3
    );
}

#[test]
fn opacity_follows_the_mode_and_the_exporter() {
    for (tool, mode, factor, opacity, warnings) in [
        ("", "", 0.5, 0.4, &[][..]),
        ("", r#"opaque="A_ZERO""#, 0.5, 0.6, &[]),
        ("", r#"opaque="RGB_ZERO""#, 0.5, 0.75, &[]),
        ("", r#"opaque="RGB_ONE""#, 0.5, 0.25, &[]),
        ("Google SketchUp 6.0.515", "", 0.5, 0.6, &[]),
        ("Blender v:248 - Illusoft Collada Exporter", "", 0.0, 1.0, &[]),
        ("FBX COLLADA exporter", "", 0.0, 1.0, &[]),
        ("", "", 0.0, 1.0, &["taken to mean opaque"]),
    ] {
        let shader = format!(
            "<lambert><transparent {mode}><color>.5 .5 .5 .8</color></transparent>
            <transparency><float>{factor}</float></transparency></lambert>"
        );
        let model = shaded(tool, IMAGE, "", &shader).load();
        let material = material(&model);
        assert!((material.base_color.w - opacity).abs() < 1e-5, "{tool} {mode}: {material:?}");
        assert_eq!(material.alpha_mode == AlphaMode::Blend, opacity < 1.0);
        assert_warns(&model, warnings);
    }
}

#[test]
fn maps_give_holes_opacity_and_bumps() {
    let holes = shaded("", IMAGE, "", DIFFUSE_MAP).with_image("a b.png", &[RED, [0; 4]]);
    assert_eq!(material(&holes.load()).alpha_mode, AlphaMode::Mask(0.5));

    let shader = r#"<phong><transparent opaque="RGB_ZERO"><texture texture="i"/></transparent></phong>
        <extra><technique><bump><texture texture="i"/></bump></technique></extra>"#;
    let model =
        shaded("", IMAGE, "", shader).with_image("a b.png", &[[255; 4], [0, 0, 0, 255]]).load();
    let alphas = pixels(&model, Slot::Opacity).unwrap().into_iter().map(|pixel| pixel[3]);
    assert_eq!(Vec::from_iter(alphas), [0, 255]);
    assert!(pixels(&model, Slot::Normal).is_some());
}

#[test]
fn what_is_missing_or_out_of_bounds_is_a_warning() {
    let outside = shaded("", "<init_from>../private.png</init_from>", "", DIFFUSE_MAP);
    let model = outside.with_image("../private.png", &[RED]).load();
    assert!(model.lacks_textures() && pixels(&model, Slot::BaseColor).is_none());
    assert_warns(&model, &["the texture was left out"]);

    let model = shaded("", IMAGE, "", "").load();
    assert!(model.lacks_materials());
    assert_warns(&model, &["no common profile"]);
}
