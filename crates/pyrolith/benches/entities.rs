//! The CPU time of a frame, as a scene grows and as its entities move.

use std::time::{Duration, Instant};

use pyrolith::glam::{Quat, Vec3};
use pyrolith::render::Viewport;
use pyrolith::{Camera, Material, Mesh, Renderer, Scene, Settings, Transform, shapes};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const FRAMES: u32 = 61;
const MOVED: usize = 100_000;

struct Mover(usize);

fn main() -> Outcome {
    let mut renderer = Renderer::headless()?;
    println!("{}\nmedian ms on the calling thread", renderer.device().adapter());
    let cube = Mesh::new(shapes::cuboid(Vec3::splat(0.5)), Material::default());
    for count in [10, 1000, MOVED, 1_000_000] {
        let mut scene = Scene::new();
        let spawn = |number| scene.spawn(place(number, 0)).with(cube.clone()).id();
        let entities: Vec<_> = (0..count).map(spawn).collect();
        println!(
            "{count} entities, still: {:.3}",
            frame_ms(&mut renderer, &mut scene, |_, _| ())?[1]
        );
        if count >= MOVED {
            for (number, &entity) in entities.iter().enumerate().step_by(count / MOVED) {
                scene.insert(entity, Mover(number))?;
            }
            let [setting, drawing] = frame_ms(&mut renderer, &mut scene, |scene, frame| {
                scene.update_transforms(|&Mover(number), own| *own = place(number, frame));
            })?;
            println!("  {MOVED} moving at once: {setting:.2} to move + {drawing:.2} to draw");
            let [setting, drawing] = frame_ms(&mut renderer, &mut scene, |scene, frame| {
                let moved = entities.iter().enumerate().step_by(count / MOVED);
                moved.for_each(|(number, &entity)| {
                    _ = scene.set_transform(entity, place(number, frame))
                });
            })?;
            println!("  {MOVED} moving one by one: {setting:.2} to move + {drawing:.2} to draw");
        }
    }
    Ok(())
}

fn place(number: usize, frame: u32) -> Transform {
    let cell = [number % 100, number / 100 % 100, number / 10_000].map(|i| i as f32);
    let lean = frame as f32 / FRAMES as f32 / 2.0;
    let rotation = Quat::from_xyzw(0.0, lean, 0.0, (1.0 - lean * lean).sqrt());
    Transform::at(Vec3::from(cell) + lean).with_rotation(rotation)
}

/// The time to move the entities, and then that to sync, record and submit the frame.
fn frame_ms(
    renderer: &mut Renderer,
    scene: &mut Scene,
    update: impl Fn(&mut Scene, u32),
) -> Outcome<[f64; 2]> {
    let (settings, mut viewport) = (Settings::default(), Viewport::new([1920, 1080]));
    let camera = Camera::looking_at([50.0, 50.0, -120.0], [50.0, 50.0, 0.0]);
    let mut times = [const { Vec::<Duration>::new() }; 2];
    for frame in 0..FRAMES {
        let start = Instant::now();
        update(scene, frame);
        times[0].push(start.elapsed());
        let start = Instant::now();
        renderer.draw(scene, &camera, &settings, &mut viewport)?;
        times[1].push(start.elapsed());
        renderer.finish()?;
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    }))
}
