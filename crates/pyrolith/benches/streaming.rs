//! Times frames while a model loads in the background, and then loads and drops one a thousand times.
//!
//! `cargo bench --bench streaming -- LARGE_MODEL SMALL_MODEL`

use std::time::{Duration, Instant};

use pyrolith::render::Viewport;
use pyrolith::{
    Assets, Camera, Material, Mesh, Model, Renderer, Scene, Settings, Transform, shapes,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The upload budget that an `App` sets.
const UPLOAD_BUDGET: u64 = 16 << 20;
const CYCLES: u32 = 1000;

struct Stage {
    renderer: Renderer,
    viewport: Viewport,
    scene: Scene,
    assets: Assets,
}

impl Stage {
    /// Times one frame, from its start on the CPU to its end on the GPU.
    fn frame(&mut self) -> Outcome<Duration> {
        let (start, camera) =
            (Instant::now(), Camera::looking_at([-9.0, 1.6, -0.3], [5.0, 2.5, 0.0]));
        self.scene.update(0.0);
        self.renderer.draw(&self.scene, &camera, &Settings::default(), &mut self.viewport)?;
        self.renderer.finish()?;
        Ok(start.elapsed())
    }

    fn is_whole(&self) -> bool {
        !self.assets.is_loading() && self.viewport.is_whole()
    }
}

fn main() -> Outcome {
    let paths: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let [large, small] = &paths[..] else {
        return Err("name a model to stream, and one to load and drop".into());
    };
    let (renderer, viewport) = (Renderer::headless()?, Viewport::new([1920, 1080]));
    let mut stage = Stage { renderer, viewport, scene: Scene::new(), assets: Assets::new() };
    println!("{}", stage.renderer.device().adapter().name);
    stage.renderer.set_upload_budget(Some(UPLOAD_BUDGET));
    stage
        .scene
        .spawn(Transform::at([0.0, 1.0, 0.0]))
        .with(Mesh::new(shapes::sphere(0.5), Material::default()));
    (0..100).try_for_each(|_| stage.frame().map(drop))?;
    stream(&mut stage, large)?;
    stage.viewport.resize([256, 256]);
    cycle(&mut stage, small)
}

fn stream(stage: &mut Stage, path: &str) -> Outcome {
    let (start, mut times) = (Instant::now(), Vec::new());
    let model = stage.assets.load_in_background::<Model>(path);
    let root = stage.scene.spawn_model(&model, Transform::IDENTITY).root();
    let mut has_loaded = false;
    while !(has_loaded && stage.is_whole()) {
        has_loaded = !stage.assets.is_loading();
        times.push(stage.frame()?);
    }
    let (seconds, triangles) =
        (start.elapsed().as_secs_f32(), stage.assets.load::<Model>(path)?.get().triangle_count());
    times.sort();
    println!("{triangles} triangles were whole after {seconds:.2} s and {} frames", times.len());
    println!("median frame {:.2?}, longest {:.2?}", times[times.len() / 2], times[times.len() - 1]);
    Ok(stage.scene.despawn(root)?)
}

fn cycle(stage: &mut Stage, path: &str) -> Outcome {
    for cycle in 1..=CYCLES {
        let root =
            stage.scene.spawn_model(stage.assets.load::<Model>(path)?, Transform::IDENTITY).root();
        while stage.frame().map(|_| !stage.is_whole())? {}
        stage.scene.despawn(root)?;
        stage.frame()?;
        if [10, CYCLES / 10, CYCLES].contains(&cycle) {
            let device = stage.renderer.device();
            device.wait_idle()?;
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let resident = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))
                .unwrap_or("unknown")
                .trim();
            let (bytes, slots) = (device.used_memory_bytes(), device.used_bindless_slots());
            println!(
                "after {cycle} cycles: {resident} resident, {bytes} bytes on the GPU, {slots} bindless slots"
            );
        }
    }
    Ok(())
}
