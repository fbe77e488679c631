//! Nothing is lost between saving and loading.

use glam::{Quat, Vec3, Vec4};
use pyrolith_assets::*;
use pyrolith_scene::*;

use crate::support::*;

fn random_mesh(random: &mut fastrand::Rng) -> Mesh {
    let points = [(); 4].map(|()| Vec3::new(random.f32(), random.f32(), random.f32()));
    let vertices = Vertices::new(points)
        .with_colors([Vec4::splat(random.f32()); 4])
        .with_morph_target(MorphTarget::new(points));
    let geometry = match random.u8(..5) {
        0 => Geometry::lines(vertices, &[[0, 1], [3, 2]]),
        1 => Geometry::points(vertices, &[0, 2]),
        2 => Geometry::new(vertices, &[]),
        3 => Geometry::new(vertices, &[[0, 1, 2], [1, 3, 2]]),
        _ => Ok(shapes::cuboid(points[0])),
    };
    let mut texture = Texture::new(Image::from_fn([2, 1], |_, _| [(); 4].map(|()| random.u8(..))));
    (texture.rotation, texture.sampling.mipmap) = (random.f32(), None);
    Mesh::new(
        geometry.unwrap(),
        Material::glass(points[1], random.f32()).with_texture(Slot::Emissive, texture),
    )
}

fn edit(scene: &mut Scene, arm: &Handle<Model>, random: &mut fastrand::Rng) {
    let ([a, b], number) = ([(); 2].map(|()| random.choice(scene.entities())), random.f32());
    let mut place =
        Transform::at([number, -1e-9, 1e9]).with_rotation(Quat::from_rotation_x(number));
    place.shear.y = number.round();
    let Some(a) = a else {
        scene.spawn(place);
        return;
    };
    let (mesh_of_b, keeps) = (b.and_then(|b| scene.cloned::<Mesh>(b)), random.u8(..4) > 0);
    let material_of_b = mesh_of_b.as_ref().map(|mesh| mesh.primitives()[0].material.clone());
    let property = match random.u8(..24) {
        0 => Property::Parent(b.filter(|_| keeps)),
        1 => Property::Transform(place),
        2 => Property::Visible(random.bool()),
        3 => Property::Name(keeps.then(|| Name(format!("\"tür\"\n\\{number}")))),
        4 => Property::Mesh(keeps.then(|| random_mesh(random))),
        5 => Property::Mesh(mesh_of_b),
        6 => Property::MaterialOverride(material_of_b.map(MaterialOverride::new)),
        7 => Property::MaterialOverride(material_of_b.map(|material| {
            MaterialOverride::default()
                .with_primitive(0, Material::clone(&material.get()).with_emissive([number; 3]))
        })),
        8 => Property::Tint(keeps.then_some(Tint(Vec3::splat(number)))),
        9 => Property::Light(keeps.then(|| Light::spot(number, 0.1, 0.2).with_range(3.0))),
        10 => Property::Lens(keeps.then(|| Lens::orthographic(number, 0.0, 9.0))),
        11 => Property::MorphWeights(keeps.then(|| MorphWeights(vec![number]))),
        12 => Property::Skin(b.map(|b| Skin::new(vec![b], vec![place.matrix()]))),
        13 => Property::Billboard(keeps.then_some(Billboard::Upright)),
        14 => Property::Text(keeps.then(|| Text::new("a\nb").at([number; 2], [1.0, 2.0]))),
        15 => {
            let mut player = scene.cloned::<AnimationPlayer>(a).unwrap_or_default();
            player.cross_fade(random.usize(..2), 5.0);
            return scene
                .model_root(a)
                .into_iter()
                .for_each(|root| scene.insert(root, player.clone()).unwrap());
        }
        16 => {
            return scene
                .insert(a, Health { points: random.f64(), healer: b.and_then(|b| scene.id(b)) })
                .unwrap();
        }
        17 => return scene.despawn(a).unwrap(),
        18 => return scene.duplicate(a).map(drop).unwrap(),
        19 => {
            return material_of_b
                .into_iter()
                .for_each(|material| material.update(|own| own.sheen_roughness = number));
        }
        20 => Property::Parent(Some(scene.spawn(place).id())),
        _ => return drop(scene.spawn_model(arm, place)),
    };
    _ = scene.set_property(a, property);
}

#[test]
fn any_scene_survives_saving_and_loading_and_saves_to_the_same_text_again() {
    for seed in 0..60 {
        let (folder, mut scene, mut random) =
            (Folder::new(), Scene::new(), fastrand::Rng::with_seed(seed));
        let arm = folder.arm(&Assets::new());
        scene.register::<Health>("health").unwrap();
        for _ in 0..60 {
            edit(&mut scene, &arm, &mut random);
            scene.update(random.f32() / 4.0);
        }
        let text = folder.save(&scene, "a.json");
        let mut loaded = folder.open("a.json").unwrap();
        // Its components are still unknown.
        for (again, line) in folder.save(&loaded.scene, "a.json").lines().zip(text.lines()) {
            assert_eq!(again, line, "seed {seed}");
        }
        loaded.scene.register::<Health>("health").unwrap();
        let [before, after] = [&scene, &loaded.scene].map(describe);
        before
            .iter()
            .zip(&after)
            .for_each(|(before, after)| assert_eq!(before, after, "seed {seed}"));
        assert_eq!((before.len(), loaded.warnings), (after.len(), vec![]), "seed {seed}");
        assert_eq!(folder.save(&loaded.scene, "a.json"), text, "seed {seed}");
    }
}

#[test]
fn a_version_1_file_opens_whole_and_loses_nothing_when_it_is_saved() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("scene.assets")).unwrap();
    for name in ["scene.json", "scene.assets/tile.glb", "scene.assets/sky.exr"] {
        std::fs::copy(version_1().join(name), folder.path(name)).unwrap();
    }
    let document = folder.open("scene.json").unwrap();
    let Document { scene, settings, camera, warnings, .. } = &document;
    assert_eq!((scene.entity_count(), warnings.len(), settings.exposure), (7, 0, 0.5));
    assert!(
        matches!(&settings.environment, Environment::Panorama(sky) if sky.get().pixel(0, 0)[0] == 2.0)
    );
    assert_eq!(camera.unwrap().position, Vec3::new(0.0, 1.0, 5.0));
    let [lower, tile] = ["lower", "tile"].map(|name| scene.find(name).unwrap());
    assert_eq!(
        (scene.parent(tile), scene.world_tint(tile)),
        (Some(lower), Vec3::new(1.0, 0.5, 0.25))
    );
    assert_eq!(scene.transform(lower).unwrap().translation.x, 1.5);
    let mesh = scene.shown_mesh(tile).unwrap();
    assert_eq!(
        (
            mesh.primitives()[0].geometry.get().triangle_count(),
            mesh.primitives()[0].material.get().ior
        ),
        (2, 1.33)
    );
    document.save(folder.path("scene.json")).unwrap();
    let again = folder.open("scene.json").unwrap();
    assert_eq!((describe(&again.scene), again.camera), (describe(scene), *camera));
    assert_eq!((again.scene.labels().len(), again.warnings.len()), (scene.labels().len(), 0));
    let text = folder.text("scene.json");
    let first = std::fs::read_to_string(version_1().join("scene.json")).unwrap();
    let is_kept = |line: &&str| text.contains(line.trim().trim_end_matches(','));
    let lost: Vec<_> = first.lines().filter(|line| !is_kept(line)).map(str::trim).collect();
    assert_eq!(lost, ["\"version\": 1,"]);
}

#[test]
fn the_settings_of_the_path_tracer_are_saved() {
    let (folder, mut settings) = (Folder::new(), Settings::default());
    settings.integrator = Integrator::Path;
    (settings.path.aperture, settings.path.focus_distance, settings.path.bounces) =
        (0.25, Some(3.0), 2);
    Scene::new().save(folder.path("a.json"), &settings, None).unwrap();
    let opened = folder.open("a.json").unwrap().settings;
    assert_eq!((opened.integrator, opened.path), (settings.integrator, settings.path));
}

#[test]
fn one_edit_changes_one_line_and_a_moved_folder_changes_none() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let root = scene.spawn_model(folder.arm(&Assets::new()), Transform::at([1.0; 3])).root();
    scene.spawn(Transform::IDENTITY).with(Mesh::new(shapes::plane(1.0), Material::default()));
    let before = folder.save(&scene, "a.json");
    scene.set_transform(root, Transform::at([0.1; 3])).unwrap();
    let after = folder.save(&scene, "a.json");
    let changed: Vec<_> =
        after.lines().filter(|line| !before.contains(line)).map(str::trim).collect();
    assert_eq!(changed, [r#""translation": [0.1, 0.1, 0.1],"#]);

    let (expected, elsewhere) = (describe(&scene), Folder::new());
    std::fs::rename(folder.path(""), elsewhere.path("moved")).unwrap();
    let moved = elsewhere.open("moved/a.json").unwrap();
    assert_eq!(describe(&moved.scene), expected);
    assert!(elsewhere.save(&moved.scene, "b.json").contains(r#""path": "moved/arm.gltf""#));
    std::fs::remove_dir_all(elsewhere.path("moved/a.assets")).unwrap();
    assert_eq!(describe(&elsewhere.open("b.json").unwrap().scene), expected);
}

#[test]
fn missing_assets_become_placeholders_and_keep_their_references() {
    for seed in 0..20 {
        let (folder, mut scene, mut random) =
            (Folder::new(), Scene::new(), fastrand::Rng::with_seed(seed));
        let arm = folder.arm(&Assets::new());
        (0..40).for_each(|_| edit(&mut scene, &arm, &mut random));
        scene.spawn_model(&arm, Transform::IDENTITY);
        scene.update(0.0);
        scene.register::<Health>("health").unwrap();
        folder.save(&scene, "a.json");

        let names = ["arm.gltf", "skin.png", "a.assets"]
            .map(|name| [folder.path(name), folder.path(&format!("{name}.away"))]);
        names.iter().for_each(|[here, away]| _ = std::fs::rename(here, away));
        let lacking = folder.open("a.json").unwrap();
        let last = *lacking.scene.roots().last().unwrap();
        assert_eq!(lacking.scene.cloned::<Mesh>(last), Some(Mesh::placeholder()));
        assert!(lacking.warnings.iter().any(|warning| warning.contains("arm.gltf")));
        folder.save(&lacking.scene, "a.json");

        names.iter().for_each(|[here, away]| _ = std::fs::rename(away, here));
        let mut whole = folder.open("a.json").unwrap();
        whole.scene.register::<Health>("health").unwrap();
        assert_eq!(describe(&whole.scene), describe(&scene), "seed {seed}");
    }
}

#[test]
fn a_custom_material_keeps_its_shader_and_parameters() {
    let folder = Folder::new();
    let image = Image::from_fn([1, 1], |_, _| [1, 2, 3, 4]);
    let in_file = MaterialShader::from_file(folder.path("shaders/stripes.glsl"));
    for shader in [in_file, MaterialShader::from_text("inline", "uniform int count;")] {
        let shader = shader.with("count", 3).with("width", 3.0).with("tint", [0.5, 0.25, 1.0]);
        let textured =
            shader.clone().with("mask", Parameter::DataTexture(Texture::new(image.clone())));
        let mut scene = Scene::new();
        let mesh = Mesh::new(shapes::cuboid(Vec3::ONE), Material::default().with_shader(textured));
        scene.spawn(Transform::IDENTITY).with(mesh);
        let text = folder.save(&scene, "scene.json");
        assert_eq!(text.contains("\"shaders/stripes.glsl\""), shader.text().is_none(), "{text}");

        let scene = folder.open("scene.json").unwrap().scene;
        let mesh = scene.cloned::<Mesh>(scene.entities()[0]).unwrap();
        let loaded = mesh.primitives()[0].material.get().shader.clone().unwrap();
        let Parameter::DataTexture(mask) = &loaded.parameters()["mask"] else {
            panic!("{loaded:?}")
        };
        assert_eq!(mask.image.get().pixels(), image.pixels());
        assert_eq!(loaded, shader.with("mask", Parameter::DataTexture(mask.clone())));
    }
}

#[test]
fn global_illumination_the_sky_fog_and_the_sizes_of_lights_are_saved() {
    let (folder, mut settings, mut scene) = (Folder::new(), Settings::default(), Scene::new());
    (settings.gi, settings.render_scale) = (true, 0.5);
    settings.point_size = pyrolith_scene::PointSize::Pixels(2.5);
    (settings.environment, settings.sun) = (Environment::Sky, [10.0, 20.0]);
    (settings.env_rotation, settings.env_intensity) = (30.0, 2.0);
    (settings.fog, settings.fog_height, settings.fog_falloff) = (0.1, -1.0, 3.0);
    settings.fog_color = [1, 2, 3];
    let sun = Light::directional(1.0).with_angular_diameter(0.1);
    let lights =
        [sun, Light::rectangle(1.0, 2.0, 3.0), Light::disc(1.0, 2.0), Light::sphere(1.0, 2.0)];
    for light in lights {
        scene.spawn(Transform::IDENTITY).with(light);
    }
    scene.save(folder.path("a.json"), &settings, None).unwrap();
    let opened = folder.open("a.json").unwrap();
    assert_eq!(opened.settings, settings);
    let entities = opened.scene.entities().into_iter();
    assert!(entities.map(|entity| opened.scene.cloned::<Light>(entity).unwrap()).eq(lights));
}
