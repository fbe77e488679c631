//! Users' passes: where they run, what they can read, and what they can replace.

use glam::{Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Light, Material, MaterialShader, Transform, shapes};
use pyrolith_gpu::{Format, ImageDesc, Load};
use pyrolith_graph::{Dispatch, Program};
use pyrolith_render::{BuiltIn, Point, Viewport};
use pyrolith_scene::Scene;
use pyrolith_shader::Source;

use crate::support::*;

const SIZE: [u32; 2] = [32; 2];

/// A ball whose shadow falls to its left, on a wall at z = -1 that leaves the corners empty.
fn ball_and_wall() -> Scene {
    let mut scene = scene_of(shapes::sphere(0.3), Material::dielectric([0.9, 0.2, 0.1], 0.5));
    let shader = "void surface(Spot spot, inout Surface s) { s.base_color = vec3(spot.uv, 0.5); }";
    let wall = lambert(1.0).with_shader(MaterialShader::from_text("wall", shader));
    add(&mut scene, quad(0.9), wall, Transform::at(Vec3::NEG_Z));
    scene.spawn(shining_from([0.6, 0.0, 0.8])).with(Light::directional(2.0));
    scene
}

#[test]
fn passes_run_at_their_points_in_stills_and_frames_until_they_are_removed() {
    let mut scene = scene_of(quad(2.0), Material::unlit(Vec3::splat(0.1)));
    let blended =
        changed(Material::unlit(Vec3::ZERO), |blended| blended.base_color = Vec4::W * 0.5);
    add(&mut scene, quad(2.0), blended.with_alpha_mode(AlphaMode::Blend), Transform::at(Vec3::Z));
    let mut settings = plain();
    settings.samples = 2;
    with_renderer(|renderer| {
        let passes = renderer.passes_mut();
        let ids = [
            passes.add(Point::AfterDisplay, filter("c.b = 128.0 / 255.0")),
            passes.add(Point::BeforeDisplay, filter("c.g *= 2.0")),
            passes.add(Point::AfterLayers, filter("c.g += 0.1")),
            passes.add(Point::AfterLayers, filter("c.g *= 1.5")),
            passes.add(Point::AfterOpaque, filter("c.r += 0.7")),
        ];
        let mut viewport = Viewport::new(SIZE);
        let expected = [0.4, 0.45, linear(128)];
        while !viewport.shows(&scene, &square_on(), &settings) {
            renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
            assert_shows(&renderer.read(&viewport).unwrap(), [9, 9], expected);
        }
        let still = renderer.render(&scene, &square_on(), &settings, SIZE).unwrap();
        assert_shows(&still, [9, 9], expected);

        assert!(
            ids.iter().all(|&id| renderer.passes_mut().remove(id))
                && !renderer.passes_mut().remove(ids[0])
        );
        assert!(!viewport.shows(&scene, &square_on(), &settings));
        renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        assert_shows(&renderer.read(&viewport).unwrap(), [9, 9], [0.05; 3]);
    });
}

#[test]
fn a_pass_reads_depth_meshes_materials_lights_and_shadows() {
    let (scene, mut settings) = (ball_and_wall(), plain());
    settings.shadows = true;
    let (ball, lit, shaded, empty) = ([16, 16], [26, 8], [4, 16], [0, 0]);
    with_renderer(|renderer| {
        let mut show = |value: &str| {
            let body =
                format!("Spot spot; c = vec4(0); if (spot_at(pixel, spot)) c = vec4({value}, 1)");
            let id = renderer.passes_mut().add(Point::AfterOpaque, filter(&body));
            let image = renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap();
            renderer.passes_mut().remove(id);
            image
        };
        let image = show(
            "distance_at(pixel), distance(position_at(pixel), spot.position), instance_at(pixel)",
        );
        assert_light(&image, ball, [4.7, 0.0, 0.0], 0.01);
        assert_light(&image, lit, [6.0, 0.0, 1.0], 0.01);
        assert_eq!(image.pixel(empty[0], empty[1]), [0.0; 4]);

        let image = show("surface_at(spot).base_color * spot.normal.z");
        let uv = point_in(&image, lit) * Vec3::new(1.0, -1.0, 0.0) / 1.8 + 0.5;
        assert_light(&image, lit, uv, 0.01);

        let light = "light_at(light_count() - 1, spot.position, spot.normal)";
        let image = show(&format!("{light}.to_light.x, {light}.illuminance.r, {light}.unshadowed"));
        assert_light(&image, lit, [0.6, 2.0, 1.0], 0.01);
        assert_light(&image, shaded, [0.6, 2.0, 0.0], 0.01);
    });
}

#[test]
fn shading_and_occlusion_can_be_replaced() {
    let (scene, mut settings) = (ball_and_wall(), surrounded_by(|_| Vec3::ONE));
    (settings.shadows, settings.ambient_occlusion) = (true, true);
    with_renderer(|renderer| {
        // With any pass, the shadow maps cover all that the camera could see.
        renderer.passes_mut().add(Point::AfterOpaque, filter(""));
        let original = renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap();
        let halved = "Spot spot; if (spot_at(pixel, spot)) c = vec4(shaded(pixel, surface_at(spot)) / 2.0, 1)";
        renderer.passes_mut().replace(BuiltIn::Shading, filter(halved));
        let image = renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap();
        pixels_of(&image)
            .for_each(|at| assert_light(&image, at, light_at(&original, at) / 2.0, 0.01));

        renderer.passes_mut().replace(BuiltIn::AmbientOcclusion, filter("c.r = 0.25"));
        let shown = "c = vec4(openness_at(pixel), environment_at(vec3(0, 1, 0), 1.0).rg, 1)";
        renderer.passes_mut().replace(BuiltIn::Shading, filter(shown));
        let image = renderer.render_linear(&scene, &square_on(), &settings, SIZE).unwrap();
        assert_light(&image, [9, 9], [0.25, 1.0, 1.0], 0.01);

        let graph = renderer.frame_as_graphviz(&scene, &square_on(), &settings, SIZE).unwrap();
        assert!(graph.contains("\"filter\"") && graph.contains("\"display\""), "{graph}");
        assert!(
            !graph.contains("\"shade\"") && !graph.contains("\"ambient occlusion\""),
            "{graph}"
        );
    });
}

#[test]
fn anti_aliasing_can_be_replaced_and_sees_motion() {
    let mut scene = Scene::new();
    let card = add(&mut scene, quad(0.5), glowing(Vec3::ONE), Transform::IDENTITY);
    let (mut settings, mut viewport) = (plain(), Viewport::new(SIZE));
    settings.samples = 4;
    with_renderer(|renderer| {
        renderer
            .passes_mut()
            .replace(BuiltIn::AntiAliasing, filter("c.rg = motion_at(pixel) / 8.0"));
        renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        scene.set_transform(card, Transform::at([0.25, -0.125, 0.0])).unwrap();
        renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        assert_shows(&renderer.read(&viewport).unwrap(), [18, 18], [0.5, 0.25, 1.0]);
    });
}

#[test]
fn a_pass_draws_the_scenes_geometry_against_its_depth() {
    let vertex = "#include \"pyrolith/geometry.glsl\"
        layout(location = 0) flat out uint instance;
        void main() { Corner corner = scene_corner(); gl_Position = corner.clip; instance = corner.instance; }";
    let fragment = "#include \"pyrolith/pass.glsl\"
        VALUES Ghost { vec4 tint; };
        layout(location = 0) flat in uint instance;
        layout(location = 0) out vec4 color;
        void main() { if (instance == 0) discard; color = tint; }";
    let program =
        Program::new([Source::from_text("a.vert", vertex), Source::from_text("a.frag", fragment)]);
    let mut scene = Scene::new();
    add(&mut scene, quad(0.25), glowing(Vec3::X), Transform::at(Vec3::Z));
    let masked = glowing(Vec3::X).with_alpha_mode(AlphaMode::Mask(0.5));
    let mirrored = Transform::IDENTITY.with_scale(Vec3::new(-1.0, 1.0, 1.0));
    add(&mut scene, shapes::sphere(0.8), masked, mirrored);
    with_renderer(|renderer| {
        for (rasterizer, tests_depth) in
            RASTERIZERS.into_iter().flat_map(|r| [(r, true), (r, false)])
        {
            let program = program.clone();
            let id = renderer.passes_mut().add(Point::AfterLayers, move |frame| {
                let mut draw = frame.scene_triangles().color(frame.color(), Load::Keep);
                if tests_depth {
                    draw = draw.depth(frame.depth(), Load::Keep);
                }
                frame.draw("ghost", &program, draw.blended().cull_back_faces(), |_| {
                    [0.0f32, 0.5, 0.0, 0.5]
                });
                Ok(())
            });
            let image = renderer
                .render_linear(&scene, &square_on(), &plain_with(rasterizer), SIZE)
                .unwrap();
            for pixel in pixels_of(&image) {
                let point = point_in(&image, pixel);
                let is_hidden = tests_depth && point.abs().max_element() < 0.25;
                match point.length() {
                    ..0.75 if is_hidden => assert_light(&image, pixel, Vec3::X, 0.01),
                    ..0.75 => assert_light(&image, pixel, [0.5, 0.5, 0.0], 0.01),
                    0.85.. => assert_light(&image, pixel, Vec3::ZERO, 0.01),
                    _ => {}
                }
            }
            renderer.passes_mut().remove(id);
        }
    });
}

#[test]
fn a_pass_can_use_the_compute_queue_and_its_own_images() {
    let swap = "#include \"prelude.glsl\"
        layout(local_size_x = 8, local_size_y = 8) in;
        PARAMETERS Swap { uint source; uint target; };
        void main() { store(target, gl_GlobalInvocationID.xy, fetch(source, ivec2(gl_GlobalInvocationID.xy)).bgra); }";
    let add = "#include \"pyrolith/pass.glsl\"
        layout(local_size_x = 8, local_size_y = 8) in;
        VALUES Add { uint other; };
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID.xy); set_color(at, max(color_at(at), fetch(other, at))); }";
    let [swap, add] = [swap, add].map(|text| Program::from(Source::from_text("a.comp", text)));
    with_renderer(|renderer| {
        renderer.passes_mut().add(Point::BeforeDisplay, move |frame| {
            let (color, size) = (frame.color(), frame.size());
            let swapped = frame.graph().image("swapped", ImageDesc::new(size, Format::Rgba16Float));
            let dispatch = Dispatch::pixels(size).on_compute_queue();
            frame.graph().compute("swap", &swap, dispatch, move |pass| {
                [pass.sample(color), pass.store(swapped)]
            });
            frame.filter("add", &add, move |pass| pass.sample(swapped));
            Ok(())
        });
        let scene = scene_of(quad(2.0), glowing([0.5, 0.1, 0.0]));
        for check_graph in [false, true] {
            let (mut settings, mut viewport) = (plain(), Viewport::new(SIZE));
            (settings.samples, settings.check_graph) = (4, check_graph);
            for _ in 0..3 {
                renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
            }
            assert_shows(&renderer.read(&viewport).unwrap(), [9, 9], [0.5, 0.1, 0.5]);
        }
    });
}

#[test]
fn one_pass_hands_a_buffer_to_the_next() {
    let program = |body: &str| {
        let start = "#include \"pyrolith/pass.glsl\"
            ARRAY(Samples, vec4, 16);
            VALUES Shared { Samples samples; };";
        Program::from(Source::from_text("a.comp", &format!("{start} void main() {{ {body}; }}")))
    };
    let pick = program("samples.at[0] = color_at(frame_size() / 2)");
    let spread = program("set_color(ivec2(gl_GlobalInvocationID.xy), samples.at[0])");
    with_renderer(|renderer| {
        renderer.passes_mut().add(Point::AfterLayers, move |frame| {
            let samples = frame.graph().buffer::<Vec4>("samples", 1);
            frame.compute("pick", &pick, Dispatch::groups([1; 3]), move |pass| pass.write(samples));
            frame.filter("spread", &spread, move |pass| pass.read(samples));
            Ok(())
        });
        let scene = scene_of(quad(0.25), glowing([0.5, 0.1, 0.0]));
        let image = renderer.render_linear(&scene, &square_on(), &plain(), SIZE).unwrap();
        assert_light(&image, [0, 0], [0.5, 0.1, 0.0], 0.01);
    });
}

#[test]
fn a_pass_that_has_never_compiled_fails_the_frame_with_its_line() {
    with_renderer(|renderer| {
        renderer.passes_mut().add(Point::AfterOpaque, filter("c = oops"));
        let error = renderer.render(&Scene::new(), &square_on(), &plain(), SIZE).unwrap_err();
        assert!(error.to_string().starts_with("filter.comp:6: 'oops'"), "{error}");
    });
}
