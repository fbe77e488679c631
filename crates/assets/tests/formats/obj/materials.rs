//! What MTL's statements mean.

use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Material, Slot, Wrap};

use crate::support::*;

fn made(statements: &str) -> Material {
    material(&Folder::with_material(statements).load())
}

fn grey(level: u8) -> [u8; 4] {
    [level, level, level, 255]
}

#[test]
fn odd_statements_equal_their_clean_twins() {
    let folder = |statements| Folder::with_material(statements).with_image("1 a.png", &[RED]);
    for (odd, clean, warnings) in [
        ("Kd 0.5", "Kd 0.5 0.5 0.5", &[][..]),
        ("KD 0.5\nKa 1 1 1\nmap_Kd\nNs", "Kd 0.5", &[]),
        ("d 0.25\nTr 0.25", "d 0.25", &[]),
        ("Tr 0.25\nd -halo 0.25", "d 0.25", &[]),
        ("d 1\nTr 1", "", &[]),
        ("Tr 0.75", "d 0.25", &[]),
        ("illum 4\nTf 1 1 1\nNi 1", "illum 2", &[]),
        (
            "map_Kd -blendu on -blendv off -cc off -mm 0 1 -boost 2 -texres 64 -t 0 0 0 -bm 1 -imfchan l 1 a.png",
            "map_Kd 1 a.png",
            &[],
        ),
        ("map_Kd 1 a.png -s 2 2 -clamp on # comment", "map_Kd -s 2 2 1 -clamp on 1 a.png", &[]),
        ("map_Kd -clamp ./1 a.png", "map_Kd -clamp on 1 a.png", &[]),
        ("map_Ka C:\\maps\\\nKd 0.5", "Kd 0.5", &[]),
        ("illum 6\nKd 0.5 0 0", "illum 6\nTf 1 0 0", &[]),
        ("Kd 255 0 0", "Kd 1 0 0", &["0 to 255"]),
        ("Ns nan\nKd -1.#IND 0 0", "", &["not finite"]),
        ("Tr 1", "", &["taken to mean opaque"]),
        ("Kd 0 0 0\nmap_Kd 1 a.png", "map_Kd 1 a.png", &["black Kd"]),
        ("illum 7\nmap_d 1 a.png", "illum 7", &["map_d was ignored"]),
        ("disp 1 a.png", "", &["\"disp\""]),
        ("Kd 1\nnewmtl m\nKd 0.5", "Kd 0.5", &["defined twice"]),
    ] {
        assert_twins(&folder(odd), &folder(clean), warnings);
    }
}

#[test]
fn numbers_map_to_a_physical_material() {
    type Check = fn(&Material) -> bool;
    let cases: [(&str, Check); 11] = [
        ("Kd 0.1 0.2 0.3", |m| m.base_color == Vec4::new(0.1, 0.2, 0.3, 1.0) && m.metallic == 0.0),
        ("d 0.25", |m| m.base_color.w == 0.25 && m.alpha_mode == AlphaMode::Blend),
        ("Ke 17 12 4", |m| m.emissive == Vec3::new(17.0, 12.0, 4.0)),
        ("Ks 0.5\nNs 30", |m| (m.specular, m.roughness) == (1.0, 0.5)),
        ("Ks 0\nNs 0", |m| (m.specular, m.roughness) == (0.0, 1.0)),
        ("illum 4", |m| m.transmission == 0.0 && m.alpha_mode == AlphaMode::Opaque),
        ("illum 5\nKd 0\nKs 0.9", |m| [m.metallic, m.roughness, m.base_color.x] == [1.0, 0.0, 0.9]),
        ("illum 6\nd 0.1", |m| [m.transmission, m.ior, m.base_color.w] == [1.0, 1.5, 1.0]),
        ("illum 7\nNi 1.33", |m| [m.transmission, m.ior, m.roughness] == [1.0, 1.33, 0.0]),
        ("Ns 900\nPr 0.7\nPm 0.4", |m| (m.roughness, m.metallic) == (0.7, 0.4)),
        ("Ps 0.1\nPc 0.2\nPcr 0.3\naniso 0.4", |m| {
            [m.sheen_color.x, m.clearcoat, m.clearcoat_roughness, m.anisotropy]
                == [0.1, 0.2, 0.3, 0.4]
        }),
    ];
    for (statements, holds) in cases {
        let material = made(statements);
        assert!(holds(&material), "{statements}: {material:?}");
    }
}

#[test]
fn closed_glass_is_thick_and_a_sheet_is_thin() {
    let thickness = |height: u32, faces: &str| {
        let [a, b] = [height, height + 1];
        let vertices = format!("v 0 0 {a}\nv 1 0 {a}\nv 0 1 {a}\nv 0 0 {b}");
        let model = format!("mtllib a.mtl\nusemtl m\n{vertices}\n{faces}");
        material(&Folder::with_material("illum 7").with("a.obj", model).load()).thickness
    };
    for height in 1..20 {
        assert_eq!(thickness(height, "f 1 2 3"), 0.0);
        assert!((thickness(height, "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4") - 0.4226).abs() < 1e-3);
    }
}

#[test]
fn names_with_a_hash_stay_apart() {
    let library = "newmtl Material #1\nKd 0.1\nnewmtl Material #2\nKd 0.2\nnewmtl red\nKd 0.3";
    for (name, red) in [("Material #1", 0.1), ("Material #2 # comment", 0.2), ("red #note", 0.3)] {
        let folder = square(&format!("mtllib b.mtl\nusemtl {name}\nf 1 2 3"));
        assert_eq!(material(&folder.with("b.mtl", library).load()).base_color.x, red);
    }
}

#[test]
fn options_scale_move_and_clamp_a_texture_with_v_up() {
    let folder = Folder::with_material("map_Kd -s 2 3 1 -o 0.25 0.5 -clamp on a.png");
    let texture = &material(&folder.with_image("a.png", &[RED]).load()).textures[&Slot::BaseColor];
    let flip = |u: f32, v: f32| Vec2::new(u, 1.0 - v);
    assert_eq!(texture.transform().transform_point2(flip(0.5, 0.25)), flip(1.25, 1.25));
    assert_eq!(texture.sampling.wrap, [Wrap::Clamp; 2]);
}

#[test]
fn map_d_is_a_mask_from_its_alpha_or_else_its_brightness() {
    for (statement, mask) in [
        ("map_d a.png", [grey(0), grey(255)]),
        ("map_d a.png", [[255, 255, 255, 0], grey(0)]),
        ("map_d -imfchan b a.png", [RED, BLUE]),
    ] {
        let model = Folder::with_material(statement).with_image("a.png", &mask).load();
        assert_eq!(pixels(&model, Slot::Opacity).unwrap(), [[255, 255, 255, 0], [255; 4]]);
        assert_eq!(material(&model).alpha_mode, AlphaMode::Mask(0.5));
    }
    for (mask, warnings) in [("map_d a.png", &[][..]), ("", &["taken for a mask"])] {
        let folder = Folder::with_material(&format!("map_Kd a.png\n{mask}"));
        let model = folder.with_image("a.png", &[[0; 4], RED]).load();
        assert_eq!(material(&model).alpha_mode, AlphaMode::Mask(0.5));
        assert_eq!(pixels(&model, Slot::Opacity), None);
        assert_warns(&model, warnings);
    }
}

#[test]
fn the_pixels_of_a_bump_map_tell_heights_from_normals() {
    let folder = |key: &str, pixels: &[[u8; 4]]| {
        Folder::with_material(&format!("{key} -bm 0.5 a.png")).with_image("a.png", pixels)
    };
    let normals = [[128, 128, 255, 255], [200, 128, 230, 255]];
    assert_twins(&folder("map_bump", &normals), &folder("norm", &normals), &["hold normals"]);

    let model = folder("bump", &Vec::from_iter((0..=255).map(grey))).load();
    assert_warns(&model, &["hold heights"]);
    // The ramp rises to the right by a hundredth of its width.
    assert_eq!(pixels(&model, Slot::Normal).unwrap()[100], [126, 128, 255, 255]);
    assert_eq!(material(&model).normal_scale, 0.5);
    assert_eq!(geometry(&model).vertices().tangents.len(), 3);
}

#[test]
fn roughness_and_metalness_maps_share_one_texture() {
    let folder = Folder::with_material("Pm 0\nmap_Pr r.png\nmap_Pm m.png\nmap_Ke m.png");
    let folder = folder.with_image("r.png", &[grey(10), grey(20)]);
    let model = folder.with_image("m.png", &[grey(30)]).load();
    let packed = pixels(&model, Slot::MetallicRoughness).unwrap();
    assert_eq!(packed, [[255, 10, 30, 255], [255, 20, 30, 255]]);
    let material = material(&model);
    assert_eq!([material.roughness, material.metallic, material.emissive.x], [1.0; 3]);
}

#[test]
fn tga_bmp_tiff_and_dds_equal_png() {
    let folder = |name: &str| Folder::with_material(&format!("map_Kd {name}"));
    let (clean, bytes) = (folder("a.png").with_image("a.png", &[RED, BLUE]), [RED, BLUE].concat());
    for name in ["a.tga", "a.TGA", "a.bmp", "a.tif"] {
        let odd = folder(name);
        image::save_buffer(odd.path(name), &bytes, 2, 1, image::ColorType::Rgba8).unwrap();
        assert_twins(&odd, &clean, &[]);
    }
    let mut header = [0; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 1, 2]);
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    let red_then_blue = [0x00, 0xF8, 0x1F, 0x00, 0b0100, 0, 0, 0];
    let dds = [header.map(u32::to_le_bytes).as_flattened(), &red_then_blue].concat();
    assert_twins(&folder("a.dds").with("a.dds", dds), &clean, &[]);
}

#[test]
fn blender_keeps_roughness_and_metalness_under_the_classic_names() {
    let folder = |text: &str| {
        Folder::with_material("").with("a.mtl", text).with_image("a.png", &[grey(200)])
    };
    let blender = folder("# Blender 4.1.0 MTL File\nnewmtl m\nmap_Ns a.png\nmap_refl a.png");
    assert_twins(&blender, &folder("newmtl m\nmap_Pr a.png\nmap_Pm a.png"), &[]);
}

#[test]
fn an_alpha_that_is_all_zero_is_unused() {
    let [unused, opaque] = [0, 255].map(|alpha| {
        Folder::with_material("map_Kd a.png\nd 0.9").with_image("a.png", &[[9, 9, 9, alpha]])
    });
    assert_twins(&unused, &opaque, &[]);
}

#[test]
fn a_texture_that_cannot_be_laid_on_its_mesh_is_a_warning() {
    let folder = Folder::with_material("map_Kd a.png").with_image("a.png", &[RED]);
    let model = folder.with("a.obj", format!("mtllib a.mtl\n{SQUARE}usemtl m\nf 1 2 3\n")).load();
    assert_warns(&model, &["no texture coordinates"]);
}

#[test]
fn a_lamp_shines_from_both_sides_unless_its_back_is_mounted_on_a_surface() {
    let is_double_sided = |ceiling_height: f32, lamp_face: &str| {
        let ceiling =
            [[-3, -3], [3, -3], [0, 6]].map(|[x, z]| format!("v {x} {ceiling_height} {z}\n"));
        let text = format!(
            "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 0 1\n{}usemtl lamp\nf {lamp_face}\nusemtl paint\nf 4 5 6\n",
            ceiling.concat()
        );
        let model =
            obj(text).with("a.mtl", "newmtl lamp\nKe 9 9 9\nnewmtl paint\nKd 1 1 1\n").load();
        let mut materials = primitives(&model).map(|primitive| primitive.material.get());
        materials.find(|material| material.emissive != Vec3::ZERO).unwrap().double_sided
    };
    assert!(!is_double_sided(0.05, "1 2 3"));
    // These hang free, and are wound towards the ceiling.
    assert!(is_double_sided(1.0, "1 2 3") && is_double_sided(0.05, "1 3 2"));
}
