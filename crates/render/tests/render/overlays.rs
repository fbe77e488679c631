//! Tints, billboards, debug views, and what is drawn over the picture.

use glam::{Vec2, Vec3};
use pyrolith_assets::{Font, Image, Light, Material, Mesh, Transform, shapes};
use pyrolith_render::{Background, Canvas, DebugView, Paint, Settings, Viewport};
use pyrolith_scene::*;

use crate::support::*;

fn picture(scene: &Scene, camera: Camera, settings: &Settings, size: [u32; 2]) -> Image {
    with_renderer(|renderer| renderer.render(scene, &camera, settings, size).unwrap())
}

#[test]
fn tints_multiply_down_the_hierarchy_and_an_override_leaves_other_users_alone() {
    let (mut scene, mesh) = (Scene::new(), Mesh::new(quad(0.5), Material::unlit([0.8; 3])));
    let parent = scene.spawn(Transform::IDENTITY).with(Tint(Vec3::new(0.5, 1.0, 1.0))).id();
    let [left, right] =
        [-0.5, 0.5].map(|x| scene.spawn(Transform::at([x, 0.0, 0.0])).with(mesh.clone()).id());
    scene.set_parent(left, Some(parent)).unwrap();
    scene.insert(left, Tint(Vec3::new(0.5, 0.5, 1.0))).unwrap();
    scene.insert(right, MaterialOverride::new(Material::unlit(Vec3::Y))).unwrap();
    let image = picture(&scene, square_on(), &plain(), [16, 16]);
    assert_shows(&image, [4, 8], [0.2, 0.4, 0.8]);
    assert_shows(&image, [12, 8], Vec3::Y);
}

#[test]
fn a_billboard_looks_the_same_from_every_side() {
    let mut scene = Scene::new();
    scene
        .spawn(Transform::IDENTITY)
        .with(Mesh::new(shapes::rectangle(2.1, 0.9), glowing(Vec3::X)))
        .with(Billboard::Flat);
    with_renderer(|renderer| {
        let [front, side] = [[0.0, 0.0, 5.0], [-3.0, 4.0, 0.0]].map(|eye| {
            renderer
                .render(&scene, &Camera::looking_at(eye, Vec3::ZERO), &plain(), [32, 32])
                .unwrap()
        });
        assert!(front == side && front.pixel(16, 16)[3] == 255);
    });
}

#[test]
fn each_debug_view_shows_its_value() {
    let mut scene = scene_of(quad(0.75), Material::dielectric([0.0, 1.0, 0.0], 0.4));
    add(&mut scene, quad(0.25), Material::glass(Vec3::X, 0.8), Transform::at([0.5, 0.5, 2.0]));
    add(&mut scene, quad(0.1), Material::default(), Transform::at([0.0, 0.0, -6.0]));
    scene.spawn(Transform::at([-0.5, 0.0, 0.1])).with(Light::point(1.0).with_range(0.3));
    let (mut settings, [middle, glass, lit, edge]) =
        (Settings::default(), [[40, 36], [50, 18], [16, 32], [24, 24]]);
    (settings.samples, settings.exposure) = (1, 3.0);
    with_renderer(|renderer| {
        for (view, [x, y], expected) in [
            (DebugView::Normals, middle, [128, 128, 255]),
            (DebugView::BaseColor, middle, [0, 255, 0]),
            (DebugView::BaseColor, glass, [255, 0, 0]),
            (DebugView::Roughness, middle, [102; 3]),
            (DebugView::Depth, middle, [191; 3]),
            (DebugView::Depth, glass, [255; 3]),
            (DebugView::Wireframe, middle, [204; 3]),
            (DebugView::Wireframe, edge, [13; 3]),
            (DebugView::LightCount, middle, [0; 3]),
            (DebugView::LightCount, lit, [0, 0, 255]),
        ] {
            settings.debug_view = Some(view);
            let found =
                renderer.render(&scene, &square_on(), &settings, [64, 64]).unwrap().pixel(x, y);
            assert!(
                (0..3).all(|i| found[i].abs_diff(expected[i]) <= 1),
                "{view:?} shows {found:?}"
            );
        }
        settings.debug_view = Some(DebugView::Clusters);
        let image = renderer.render(&scene, &square_on(), &settings, [64, 64]).unwrap();
        assert!(
            image.pixel(40, 36) == image.pixel(16, 32)
                && image.pixel(40, 36) != image.pixel(50, 18)
        );
    });
}

#[test]
fn lines_outlines_and_the_grid_lie_where_they_should_and_behind_surfaces() {
    let (mut scene, mut settings) = (Scene::new(), plain());
    let square = add(&mut scene, quad(0.25), glowing(Vec3::ZERO), Transform::IDENTITY);
    scene.insert(square, Outlined).unwrap();
    // Through the centres of rows 31 and 35.
    scene.debug_line([-1.0, 1.0 / 64.0, -1.0], [1.0, 1.0 / 64.0, -1.0], [0, 255, 0, 255]);
    scene.debug_line([-1.0, -7.0 / 64.0, 0.0], [1.0, -7.0 / 64.0, 0.0], [0, 0, 255, 255]);
    let image = picture(&scene, square_on(), &settings, [64, 64]);
    let found =
        [[8, 31], [8, 29], [32, 31], [32, 35], [32, 23], [32, 20]].map(|[x, y]| image.pixel(x, y));
    assert_eq!(
        found,
        [[0, 255, 0, 255], [0; 4], [0, 0, 0, 255], [0, 0, 255, 255], [255, 158, 31, 255], [0; 4]]
    );

    settings.grid = true;
    let above = Camera::new(
        Transform::at([0.0, 5.0, 0.0]).looking_at(Vec3::ZERO, Vec3::Y),
        square_on().lens,
    );
    let grid = picture(&Scene::new(), above, &settings, [65, 65]);
    let ([r, _, b, _], [r2, _, b2, _]) = (grid.pixel(12, 32), grid.pixel(32, 12));
    assert!(
        r > b && b2 > r2 && grid.pixel(12, 12)[3] == 0,
        "the X axis is red and the Z axis blue"
    );
}

#[test]
fn text_lands_at_its_anchor_in_a_still_of_any_tiling() {
    let (mut scene, mut settings) = (Scene::new(), plain());
    (settings.background, settings.samples, settings.tile_size) =
        (Background::Color([0; 3]), 2, 256);
    let text = Text::new("Score\n12")
        .with_size(40.0)
        .with_color([255, 0, 0, 255])
        .at([1.0, 1.0], [-30.0, -5.0]);
    scene.spawn(Transform::IDENTITY).with(text);
    let letters = Font::default().draw("Score\n12", 40.0, 1.0);
    let ([width, height], size) = (letters.size(), [300, 100]);
    let expected = Image::from_fn(size, |x, y| {
        match [(x + width).checked_sub(270), (y + height).checked_sub(95)] {
            [Some(x), Some(y)] if x < width && y < height => [letters.pixel(x, y)[3], 0, 0, 255],
            _ => [0, 0, 0, 255],
        }
    });
    assert_eq!(picture(&scene, square_on(), &settings, size), expected);
}

#[test]
fn a_canvas_lays_its_paints_over_each_other_in_order() {
    let (scene, mut canvas, mut viewport) =
        (scene_of(quad(1.0), glowing(Vec3::Y)), Canvas::new(), Viewport::new([4, 4]));
    canvas.add_rectangle(Paint::Picture, [Vec2::ZERO, Vec2::new(4.0, 1.0)], [255; 4]);
    let white = Paint::Image(Image::from_fn([1, 1], |_, _| [255; 4]).into());
    canvas.add_rectangle(white, [Vec2::new(3.0, 0.0), Vec2::new(5.0, 1.0)], [51, 0, 0, 51]);
    let image = with_renderer(|renderer| {
        renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
        renderer
            .render_canvas(
                &canvas,
                &std::mem::replace(&mut viewport, Viewport::new([1, 1])),
                [6, 1],
            )
            .unwrap()
    });
    assert_eq!(image.pixels()[2..], [[0, 255, 0, 255], [51, 204, 0, 255], [51, 0, 0, 51], [0; 4]]);
}
