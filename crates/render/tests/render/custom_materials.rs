//! Materials with shaders of their own, against the built-in ones that they imitate.

use glam::Vec3;
use pyrolith_assets::{
    AlphaMode, Filter, Handle, Image, Lens, Light, Material, MaterialShader, Mesh, Parameter,
    Texture, Transform, shapes,
};
use pyrolith_render::Viewport;
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

const SIZE: [u32; 2] = [32; 2];

fn custom(text: &str) -> MaterialShader {
    MaterialShader::from_text("test.glsl", text)
}

fn black() -> Material {
    Material::unlit(Vec3::ZERO)
}

/// Has a hole where x is below `edge`.
fn cut_at(edge: f32) -> MaterialShader {
    custom("uniform float edge; float coverage(Spot spot) { return step(edge, spot.position.x); }")
        .with("edge", edge)
}

#[test]
fn a_custom_surface_is_lit_like_the_material_that_it_imitates() {
    let shader = custom(
        "uniform vec3 color; uniform float roughness = 0.4;
        void surface(Spot spot, inout Surface s) { s.base_color = color; s.roughness = roughness; s.metallic = 0.0; }",
    );
    let color = Vec3::new(0.8, 0.3, 0.1);
    let mut settings = surrounded_by(|direction| direction * 0.5 + 0.5);
    settings.shadows = true;
    let shader = shader.with("color", color);
    // The shader is compiled without the code for extensions and sized lights, until they appear.
    let cases = [
        (0.0, Light::directional(2.0)),
        (1.0, Light::directional(2.0)),
        (0.0, Light::sphere(4.0, 0.4)),
    ];
    with_renderer(|renderer| {
        for (clearcoat, light) in cases {
            let materials =
                [Material::dielectric(color, 0.4), Material::default().with_shader(shader.clone())];
            let [built_in, imitation] = materials.map(|mut material| {
                material.clearcoat = clearcoat;
                let mut scene = scene_of(shapes::sphere(0.5), material.clone());
                add(&mut scene, quad(1.0), material, Transform::at(Vec3::NEG_Z));
                let pose = Transform {
                    translation: Vec3::new(1.0, 0.6, 2.0),
                    ..shining_from([0.5, 0.3, 1.0])
                };
                scene.spawn(pose).with(light);
                renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap()
            });
            pixels_of(&built_in)
                .for_each(|at| assert_light(&imitation, at, light_at(&built_in, at), 0.01));
        }
    });
}

#[test]
fn every_kind_of_parameter_arrives_and_can_change() {
    let shader = custom(
        "uniform bool on; uniform int whole; uniform uint count; uniform float share;
        uniform vec2 pair; uniform vec3 triple; uniform vec4 quad;
        uniform Texture colors; uniform Texture data; uniform Texture unset;
        void surface(Spot spot, inout Surface s) {
            vec3 rows[5] = vec3[](
                vec3(on, -whole, count), vec3(share, pair), triple * quad.w,
                vec3(texel(colors, spot).r, texel(data, vec2(0.75), vec2(0), vec2(0)).r, texel(unset, spot).r),
                spot.position - spot.local_position);
            s.base_color = rows[int(spot.uv.y * 5.0)];
        }",
    );
    let mut texture = Texture::new(Image::from_fn([2, 1], |x, _| [128 + 64 * x as u8; 4]));
    texture.sampling.magnify = Filter::Nearest;
    let shader = (shader.with("on", true).with("whole", -2).with("count", 3u32).with("share", 0.5))
        .with("pair", [0.25, 4.0])
        .with("triple", [1.0, 2.0, 3.0])
        .with("quad", [0.0, 0.0, 0.0, 2.0])
        .with("colors", texture.clone())
        .with("data", Parameter::DataTexture(texture));
    let material = Handle::new(black().with_shader(shader));
    let mut scene = Scene::new();
    scene.spawn(Transform::at(Vec3::Z)).with(Mesh::new(quad(1.0), &material));
    with_renderer(|renderer| {
        for share in [0.5, 7.0] {
            material.update(|material| material.shader.as_mut().unwrap().set("share", share));
            let image = renderer.render_linear(&scene, &square_on(), &plain(), [10; 2]).unwrap();
            let texels = [linear(128), 192.0 / 255.0, 1.0];
            let rows =
                [[1.0, 2.0, 3.0], [share, 0.25, 4.0], [2.0, 4.0, 6.0], texels, [0.0, 0.0, 1.0]];
            (0..)
                .zip(rows)
                .for_each(|(row, expected)| assert_light(&image, [2, 2 * row], expected, 0.01));
        }
    });
}

#[test]
fn coverage_cuts_the_surface_and_its_shadow_with_both_rasterizers() {
    let mut scene = scene_of(quad(2.0), lambert(1.0));
    let blocker = Material::unlit(Vec3::X).with_alpha_mode(AlphaMode::Mask(0.5));
    add(&mut scene, quad(2.0), blocker.with_shader(cut_at(0.25)), Transform::at(Vec3::Z));
    let lux = std::f32::consts::PI;
    scene.spawn(shining_from([1.0, 0.0, 1.0])).with(Light::directional(lux * 2f32.sqrt()));
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let mut settings = plain_with(rasterizer);
            settings.shadows = true;
            let camera =
                Camera::new(Transform::at(Vec3::Z * 5.0), Lens::orthographic(1.0, 0.0, 9.0));
            let image = renderer.render_linear(&scene, &camera, &settings, SIZE).unwrap();
            // The blocker begins at x = 0.25, and its shadow at -0.75.
            for (x, expected) in [(2, Vec3::ONE), (5, Vec3::ZERO), (19, Vec3::ZERO), (20, Vec3::X)]
            {
                assert_light(&image, [x, 16], expected, 0.02);
            }
        }
    });
}

#[test]
fn blended_materials_share_a_pipeline_without_sharing_names_or_values() {
    let blended = |body: &str| {
        custom(&format!(
            "uniform float alpha = 0.5; vec3 fetch() {{ return {body}; }}
            void surface(Spot spot, inout Surface s) {{ s.base_color = fetch(); }}
            float coverage(Spot spot) {{ return alpha; }}"
        ))
    };
    let (red, green) = (blended("vec3(1, 0, 0)"), blended("vec3(0, 1, 0)"));
    let mut scene = scene_of(quad(1.0), Material::unlit(Vec3::Z));
    for (z, shader) in [(3.0, red.clone().with("alpha", 0.2)), (2.0, green), (1.0, red)] {
        let material = black().with_alpha_mode(AlphaMode::Blend).with_shader(shader);
        add(&mut scene, quad(1.0), material, Transform::at(Vec3::Z * z));
    }
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let settings = plain_with(rasterizer);
            let image = renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap();
            assert_light(&image, [9, 9], [0.2 + 0.8 * 0.25, 0.8 * 0.5, 0.8 * 0.25], 0.01);
        }
        // Real-time frames also ask for coverage, for their motion.
        let (mut settings, mut viewport) = (plain(), Viewport::new(SIZE));
        settings.samples = 2;
        renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        assert_shows(&renderer.read(&viewport).unwrap(), [9, 9], [0.4, 0.4, 0.2]);
    });
}

#[test]
fn mistakes_fail_a_still_and_leave_frames_with_the_plain_material() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent.glsl");
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        for (shader, expected) in [
            (custom("\nfloat coverage(Spot s) { return oops; }"), "test.glsl:2: 'oops'"),
            (custom("\nfloat coverage(Spot s) { return oops; }"), "2 | float coverage(Spot s)"),
            (custom("\n\nuniform mat4 m;"), "test.glsl:3: write `uniform TYPE name"),
            (custom("float f;"), "test.glsl: a material's shader needs `void surface("),
            (custom("void surface(float x) {}"), "Its functions must be `void surface("),
            (
                cut_at(0.0).with("edge", 1),
                "\"edge\" has the type float, but a material gives it a value of type int",
            ),
            (cut_at(0.0).with("egde", 1.0), "Add `uniform float egde;`"),
            (MaterialShader::from_file(&path), "absent.glsl"),
        ] {
            scene = scene_of(quad(1.0), Material::unlit(Vec3::Y).with_shader(shader));
            let error = renderer.render(&scene, &square_on(), &plain(), SIZE).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");

            let mut viewport = Viewport::new(SIZE);
            renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
            assert_shows(&renderer.read(&viewport).unwrap(), [9, 9], Vec3::Y);
            assert_eq!(renderer.shader_errors(), [error.to_string()]);
        }
        std::fs::write(&path, "void surface(Spot p, inout Surface s) { s.base_color.r = 1.0; }")
            .unwrap();
        let image = renderer.render(&scene, &square_on(), &plain(), SIZE).unwrap();
        assert_shows(&image, [9, 9], [1.0, 1.0, 0.0]);
    });
}
