//! The CPU time of a frame, as a scene grows and as its entities move.

use std::time::{Duration, Instant};

use pyrolith::glam::{Quat, Vec3};
use pyrolith::render::Viewport;
use pyrolith::{Camera, Entity, Material, Mesh, Renderer, Scene, Settings, Transform, shapes};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const FRAMES: u32 = 61;
const MOVED: usize = 100_000;

fn main() -> Outcome {
    let mut renderer = Renderer::headless()?;
    println!("{}\nmedian ms on the calling thread", renderer.device().adapter());
    let cube = Mesh::new(shapes::cuboid(Vec3::splat(0.5)), Material::default());
    for count in [10, 1000, MOVED, 1_000_000] {
        let mut scene = Scene::new();
        let spawn = |number| scene.spawn(place(number, 0)).with(cube.clone()).id();
        let entities: Vec<_> = (0..count).map(spawn).collect();
        let mut time = |moved: &[(usize, Entity)], shadows| {
            frame_ms(&mut renderer, &mut scene, moved, shadows)
        };
        println!("{count} entities, still: {:.3}", time(&[], true)?[1]);
        if count >= MOVED {
            let moved: Vec<_> = entities.into_iter().enumerate().step_by(count / MOVED).collect();
            for (shadows, name) in [(false, "without"), (true, "with")] {
                let [setting, drawing] = time(&moved, shadows)?;
                println!(
                    "  {MOVED} moving, {name} shadows: {setting:.2} to set transforms + {drawing:.2} to draw"
                );
            }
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
    moved: &[(usize, Entity)],
    shadows: bool,
) -> Outcome<[f64; 2]> {
    let (mut settings, mut viewport) = (Settings::default(), Viewport::new([1920, 1080]));
    settings.shadows = shadows;
    let camera = Camera::looking_at([50.0, 50.0, -120.0], [50.0, 50.0, 0.0]);
    let mut times = [const { Vec::<Duration>::new() }; 2];
    for frame in 0..FRAMES {
        let start = Instant::now();
        moved
            .iter()
            .try_for_each(|&(number, entity)| scene.set_transform(entity, place(number, frame)))?;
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
