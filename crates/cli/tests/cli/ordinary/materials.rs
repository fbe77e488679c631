//! MTL in each exporter's dialect, and glTF's special values.

use std::path::Path;

use pyrolith::assets::AlphaMode;
use pyrolith::{Material, Model};
use serde_json::json;

use super::support::*;

fn material(path: impl AsRef<Path>) -> Material {
    let model = Model::load(path.as_ref()).unwrap();
    Material::clone(&model.nodes()[0].mesh.as_ref().unwrap().primitives()[0].material.get())
}

#[test]
fn a_grey_kd_darkens_its_texture_unless_the_exporter_writes_a_filler() {
    picture("grey-kd/model.obj", "").has_color([0.122, 0.063, 0.032]).warns(&["as MTL says"]);

    let folder = Folder::new();
    folder.write_image("t.png", BRICK_CODES);
    for header in ["# https://github.com/mikedh/trimesh", "#\n# Created by AliceVision\n#"] {
        write_square(&folder, header, "Kd 0.6 0.6 0.6\nmap_Kd t.png");
        folder.picture("own.obj", "").has_color(BRICK).warns(&["which was ignored"]);
    }
    write_square(&folder, "# trimesh", "Kd 0.5 1 1\nmap_Kd t.png");
    folder.picture("own.obj", "").has_color([BRICK[0] / 2.0, BRICK[1], BRICK[2]]).warns(&[]);
}

#[test]
fn map_ka_stands_in_where_there_is_no_map_kd() {
    let folder = Folder::new();
    for name in ["model.obj", "t.png"] {
        folder.write(name, std::fs::read(case("map-ka-only").join(name)).unwrap());
    }
    folder.write("model.mtl", "newmtl m\nmap_Kd t.png\n");
    picture("map-ka-only/model.obj", "")
        .warns(&["map_Ka stands in"])
        .looks_like(&folder.picture("model.obj", ""));

    folder.write_image("brick.png", BRICK_CODES);
    write_square(&folder, "", "MAP_KA -s 2 2 brick.png");
    folder.picture("own.obj", "").has_color(BRICK);
    write_square(&folder, "", "map_Kd brick.png\nmap_Ka absent.png");
    folder.picture("own.obj", "").has_color(BRICK).warns(&[]);
}

#[test]
fn blender_writes_its_own_meanings_under_a_header_with_its_version() {
    let summary = |own: Material| {
        ((own.roughness * 100.0).round(), own.metallic, own.transmission, own.alpha_mode)
    };
    assert_eq!(summary(material(case("blender-mtl/r5.obj"))), (50.0, 0.0, 0.0, AlphaMode::Opaque));
    assert_eq!(
        summary(material(case("blender-mtl/gold.obj"))),
        (30.0, 1.0, 0.0, AlphaMode::Opaque)
    );
    assert_eq!(
        summary(material(case("blender-mtl/gold95pbr.obj"))),
        (30.0, 1.0, 0.0, AlphaMode::Blend)
    );

    let folder = Folder::new();
    let own = |header: &str, statements: &str| {
        write_square(&folder, header, statements);
        summary(material(folder.path("own.obj")))
    };
    let header = "\u{feff}# Blender 3.6.5 MTL File: 'a.blend'\r\n# www.blender.org\r";
    assert_eq!(
        own(header, "Ns 640\nKa .6 .6 .6\nd .5\nillum 6"),
        (20.0, 0.6, 0.0, AlphaMode::Blend)
    );
    assert_eq!(own(header, "Pr 0\nPm 0\nTf 1 1 1\nillum 2"), (0.0, 0.0, 1.0, AlphaMode::Opaque));
    assert_eq!(own("", "Ns 30\nKa 1 1 1\nillum 3"), (50.0, 0.0, 0.0, AlphaMode::Opaque));
    assert_eq!(own("", "Pr .2\nPm .5\nillum 7"), (20.0, 0.5, 0.0, AlphaMode::Opaque));

    // Before version 3, only the OBJ file has it.
    for (version, metallic) in [("2.93.1", 1.0), ("2.79 (sub 0)", 0.0)] {
        write_square(&folder, "# Blender MTL File: 'None'", "Ns 225\nKa 1 1 1\nillum 3");
        folder.write(
            "own.obj",
            format!("# Blender v{version} OBJ File: ''\n{}", folder.text("own.obj")),
        );
        let found = material(folder.path("own.obj"));
        assert_eq!((found.roughness == 0.5, found.metallic), (metallic == 1.0, metallic));
    }
}

#[test]
fn materials_may_be_defined_inside_the_obj_file() {
    picture("inline-mtl/cube.obj", "").covers(CUBE).has_color([0.8, 0.05, 0.05]).warns(&[]);

    let folder = Folder::new();
    folder.write_image("t.png", BRICK_CODES);
    write_square(&folder, "", "");
    let after = folder.text("own.obj").replace("own.mtl", "own.obj") + "newmtl m\n\tmap_Kd t.png\n";
    folder.picture_of("own.obj", after).has_color(BRICK).warns(&[]);
}

#[test]
fn an_index_of_refraction_of_0_is_infinite() {
    const VIEW: &str = "--eye 1.5,0,3 --target 0,0,0";
    picture("ior-zero/ior-0.gltf", VIEW).looks_like(&picture("ior-zero/ior-10000.gltf", VIEW));

    let folder = Folder::new();
    let [zero, large, air] = [0.0, 1e5, 1.0].map(|ior| {
        let mut gltf = case_json("ior-zero/ior-0.gltf");
        let extensions = &mut gltf["materials"][1]["extensions"];
        extensions["KHR_materials_ior"]["ior"] = json!(ior);
        extensions["KHR_materials_volume"] = json!({"thicknessFactor": 1});
        folder.write("own.gltf", gltf.to_string());
        folder.picture("own.gltf", VIEW)
    });
    assert!(agreement(&zero.looks_like(&large).image, &air.image, 2) < 0.95);
}

#[test]
fn what_an_animation_sets_follows_normalize() {
    let folder = Folder::new();
    let agrees = |file: &Path| {
        let [plain, normalized] = ["", "--normalize"].map(|options| {
            let call = format!("render -o x.png --size 64x48 --env none --exposure 0 --fps 2 --frames 3 {QUICK} {options}");
            run(folder.command(&call).arg(file)).exits(0, "");
            [0, 1, 2].map(|frame| pyrolith::Image::load(folder.path(&format!("x_00{frame}.png"))).unwrap())
        });
        assert!(plain.iter().zip(&normalized).all(|(a, b)| agreement(a, b, 2) > 0.99), "{file:?}");
        plain
    };
    agrees(&case("animated-light/lamp.gltf"));

    let mut cube = Polygons::cube();
    cube.positions.iter_mut().for_each(|position| *position = position.map(|own| 10.0 * own));
    let lamp =
        json!({"translation": [8, 6, 14], "extensions": {"KHR_lights_punctual": {"light": 0}}});
    let lit = (cube.gltf().with("/nodes/1", lamp))
        .with(
            "/extensions/KHR_lights_punctual/lights/0",
            json!({"type": "point", "intensity": 300}),
        )
        .with_floats("/animations/0/samplers/0/input", &[[0.0], [1.0]])
        .with_floats("/animations/0/samplers/0/output", &[[12.0], [40.0]]);
    let animate = |gltf: Gltf, pointer: &str| {
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        gltf.with("/animations/0/channels/0", json!({"sampler": 0, "target": target}))
            .write(&folder.path("own.gltf"));
        let [first, _, last] = agrees(&folder.path("own.gltf"));
        assert!(agreement(&first, &last, 2) < 0.9, "{pointer}");
    };
    animate(lit.clone(), "/extensions/KHR_lights_punctual/lights/0/range");
    let glass = json!({
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 1},
        "KHR_materials_volume": {"thicknessFactor": 10, "attenuationColor": [0.1, 0.1, 0.1]},
    });
    let backlit =
        lit.with("/materials/0/extensions", glass).with("/nodes/1/translation", json!([-2, 0, -3]));
    animate(backlit, "/materials/0/extensions/KHR_materials_volume/attenuationDistance");
}
