//! Materials and textures, in each exporter's conventions.

use base64::prelude::*;
use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Image, Slot, Wrap};

use super::{BLENDER, Document};
use crate::support::*;

const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// The triangle in the material 20.
pub fn phong(list: &str) -> Document {
    Document::triangle("").object(20, ["Material", ""], list, "ShadingModel: \"phong\"").link(20, 1)
}

impl Document {
    fn file_texture(self, id: u32, name: &str, list: &str) -> Self {
        self.object(id, ["Texture", ""], list, &format!("RelativeFilename: \"{name}\""))
    }

    /// Connects an image to a property of the material 20.
    pub fn map(self, property: &str, name: &str, list: &str) -> Self {
        let id = 1000 + self.objects.len() as u32;
        self.file_texture(id, name, list).drive(id, 20, property)
    }
}

#[test]
fn a_phong_material_gives_colour_roughness_and_emission() {
    let list = "DiffuseColor=1,0.5,0; DiffuseFactor=0.5; SpecularColor=0.25,0.25,0.25; \
        ShininessExponent=30; EmissiveColor=0,1,0; EmissiveFactor=3";
    let found = material(&phong(list).load());
    assert_eq!(found.base_color, Vec4::new(0.5, 0.25, 0.0, 1.0));
    assert_eq!((found.metallic, found.roughness, found.specular), (0.0, 0.5, 0.5));
    assert_eq!(found.emissive * found.emissive_strength, 3.0 * Vec3::Y);
}

#[test]
fn each_exporters_transparency_gives_its_opacity() {
    let cases = [
        ("", "TransparencyFactor=1; TransparentColor=0,0,0", 1.0),
        ("", "TransparencyFactor=1; TransparentColor=0.25,0.25,0.25", 0.75),
        ("", "TransparencyFactor=0; TransparentColor=1,1,1", 1.0),
        ("", "TransparencyFactor=0.25; TransparentColor=1,1,1", 0.75),
        ("", "TransparencyFactor=1; TransparentColor=1,1,1; Opacity=0.5", 0.5),
        ("", "TransparencyFactor=1", 1.0),
        (BLENDER, "TransparencyFactor=0.25; TransparentColor=0.1,0,0", 0.75),
    ];
    for (creator, list, opacity) in cases {
        let found = material(&Document { creator, ..phong(list) }.load());
        assert_eq!(found.base_color.w, opacity, "{list}");
        assert_eq!(found.alpha_mode == AlphaMode::Blend, opacity < 1.0, "{list}");
    }
}

#[test]
fn white_in_a_transparency_map_is_clear_only_for_maya() {
    for (application, alphas) in [("Maya", [0, 255]), ("3ds Max", [255, 0])] {
        let document = Document { application, ..phong("").map("TransparentColor", "a.png", "") };
        let model = document.folder().with_image("a.png", &[WHITE, BLACK]).load();
        assert!(pixels(&model, Slot::Opacity).unwrap().iter().map(|it| it[3]).eq(alphas));
        assert_eq!(material(&model).alpha_mode, AlphaMode::Mask(0.5));
    }
}

#[test]
fn blenders_phong_properties_are_a_principled_material() {
    let list = "Shininess=25; ReflectionFactor=0.75; SpecularFactor=0.25";
    let plain = Document { creator: BLENDER, ..phong(list) };
    let found = material(&plain.load());
    assert_eq!((found.metallic, found.roughness, found.specular), (0.75, 0.5, 1.0));
    let mapped = plain.map("ShininessExponent", "r.png", "").map("ReflectionFactor", "m.png", "");
    let model = mapped
        .folder()
        .with_image("r.png", &[[64, 64, 64, 255]])
        .with_image("m.png", &[BLACK])
        .load();
    assert_eq!(pixels(&model, Slot::MetallicRoughness).unwrap()[0][1..3], [64, 0]);
}

#[test]
fn a_physical_material_from_3ds_max_keeps_its_parameters() {
    let list = "ClassIDa=1030429932; ClassIDb=-559038463; Parameters|base_color=1,0,0,1; \
        Parameters|metalness=0.5; Parameters|roughness=0.75; Parameters|roughness_inv=1; \
        Parameters|coating=0.5; Parameters|trans_ior=1.25";
    let text = phong(&format!("3dsMax|{}", list.replace("; ", "; 3dsMax|"))).text();
    let found = material(&Folder::of("a.fbx", text.replace("phong", "unknown")).load());
    assert_eq!(found.base_color.truncate(), Vec3::X);
    assert_eq!(
        [found.metallic, found.roughness, found.clearcoat, found.ior],
        [0.5, 0.25, 0.5, 1.25]
    );
}

#[test]
fn a_texture_lies_on_its_set_by_its_transform_and_wrapping() {
    let list = "UVSet=\"second\"; WrapModeV=1; Scaling=2,3,1; Rotation=0,0,90; Translation=0.5,0,0";
    let model =
        phong("").map("DiffuseColor", "a.png", list).folder().with_image("a.png", &[RED]).load();
    let texture = &material(&model).textures[&Slot::BaseColor];
    assert_eq!((texture.uv_set, texture.sampling.wrap), (1, [Wrap::Repeat, Wrap::Clamp]));
    // Upwards, (1, 1) is scaled to (2, 3), turned to (-3, 2) and moved to (-2.5, 2).
    assert!(texture.transform().transform_point2(Vec2::X).abs_diff_eq(Vec2::new(-2.5, -1.0), 1e-5));
}

#[test]
fn an_image_is_found_inside_the_file_beside_it_or_where_the_sdk_unpacks_it() {
    let foreign = phong("").map("DiffuseColor", r"C:\Users\someone\Wood.png", "");
    for (place, warnings) in
        [("a.fbm/Wood.png", &[][..]), ("textures/wood.png", &["was taken for"])]
    {
        let model = foreign.folder().with_image(place, &[RED]).load();
        assert_eq!(pixels(&model, Slot::BaseColor).unwrap(), [RED]);
        assert_warns(&model, warnings);
    }
    assert!(foreign.load().lacks_textures());
    let content = BASE64_STANDARD.encode(Image::from_fn([1, 1], |_, _| BLUE).to_png());
    let embedded = phong("")
        .file_texture(50, "a.png", "")
        .object(51, ["Video", "Clip"], "", &format!("Content: ,\n \"{content}\""))
        .link(51, 50)
        .drive(50, 20, "DiffuseColor");
    assert_eq!(pixels(&embedded.load(), Slot::BaseColor).unwrap(), [BLUE]);
}

#[test]
fn an_image_outside_the_models_folder_is_not_read() {
    let folder = phong("").map("DiffuseColor", "../private/a.png", "").folder();
    let model = folder.with_image("../private/a.png", &[RED]).load();
    assert!(pixels(&model, Slot::BaseColor).is_none() && model.lacks_textures());
}

#[test]
fn layers_are_painted_from_the_bottom_up() {
    let model = phong("")
        .object(50, ["LayeredTexture", ""], "", "BlendModes: 4,2\nAlphas: 1,1")
        .file_texture(51, "a.png", "")
        .file_texture(52, "b.png", "")
        .link(51, 50)
        .link(52, 50)
        .drive(50, 20, "DiffuseColor")
        .folder()
        .with_image("a.png", &[[200, 100, 0, 255]])
        .with_image("b.png", &[WHITE, [51, 51, 51, 255]])
        .load();
    assert_eq!(pixels(&model, Slot::BaseColor).unwrap(), [[200, 100, 0, 255], [40, 20, 0, 255]]);
    assert_warns(&model, &[]);
}

#[test]
fn a_udim_name_stands_for_the_tile_that_a_face_lies_in() {
    let text = phong("").map("DiffuseColor", "a.<UDIM>.png", "").text();
    let folder = Folder::of("a.fbx", text.replace("0,0,1,0,0,1 }", "1,0,2,0,1,1 }"));
    let model = folder.with_image("a.1001.png", &[RED]).with_image("a.1002.png", &[BLUE]).load();
    assert_eq!(pixels(&model, Slot::BaseColor).unwrap(), [BLUE]);
    assert_warns(&model, &[]);
}

#[test]
fn vertex_colours_take_the_place_of_a_grey() {
    let colors = "LayerElementColor: 0 { MappingInformationType: \"AllSame\"\n\
        ReferenceInformationType: \"Direct\"\nColors: *4 { a: 1,0,0,1 } }\nLayerElementUV: 0";
    let text = phong("DiffuseColor=0.5,0.5,0.5").text().replace("LayerElementUV: 0", colors);
    let model = Folder::of("a.fbx", text).load();
    assert_eq!(
        material(&model).base_color * geometry(&model).vertices().colors[0],
        Vec4::new(1., 0., 0., 1.)
    );
}
