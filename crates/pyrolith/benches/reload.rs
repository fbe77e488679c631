//! Times from saving a shader to reading back a finished frame that shows the edit.
//!
//! `cargo bench --bench reload`

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use pyrolith::graph::Program;
use pyrolith::render::{Point, Viewport};
use pyrolith::shader::{Source, Watcher};
use pyrolith::{
    Camera, Material, MaterialShader, Mesh, Renderer, Scene, Settings, Transform, shapes,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SIZE: [u32; 2] = [640, 360];
const EDITS: usize = 11;
const PATIENCE: Duration = Duration::from_secs(60);

const PASS: &str = "#include \"pyrolith/pass.glsl\"
layout(local_size_x = 8, local_size_y = 8) in;
void main() { set_color(ivec2(gl_GlobalInvocationID.xy), vec4(COLOR, 1.0)); }";
const MATERIAL: &str = "void surface(Spot spot, inout Surface s) { s.base_color = COLOR; }";

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let mut renderer = Renderer::headless()?;
    renderer.watch_shaders(&Watcher::new()?);
    println!(
        "{}, {}x{} pixels, {EDITS} edits each",
        renderer.device().adapter().name,
        SIZE[0],
        SIZE[1]
    );

    let path = folder.path().join("material.glsl");
    let material =
        Material::dielectric([1.0; 3], 1.0).with_shader(MaterialShader::from_file(&path));
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).with(Mesh::new(shapes::sphere(1.0), material));
    measure("custom material", &mut renderer, &scene, &path, MATERIAL)?;

    let path = folder.path().join("pass.comp");
    let program = Program::from(Source::from_file(&path));
    renderer.passes_mut().add(Point::AfterDisplay, move |frame| {
        frame.filter("paint", &program, |_| ());
        Ok(())
    });
    measure("small pass", &mut renderer, &Scene::new(), &path, PASS)
}

/// Paints the picture red and green in turn.
fn measure(name: &str, renderer: &mut Renderer, scene: &Scene, path: &Path, text: &str) -> Outcome {
    let (camera, mut viewport) =
        (Camera::looking_at([0.0, 0.0, 3.0], [0.0; 3]), Viewport::new(SIZE));
    let mut times = Vec::new();
    for edit in 0..=EDITS {
        // No edit is like an earlier one, even of another run, so no pipeline cache can help.
        let blue = f64::from(SystemTime::UNIX_EPOCH.elapsed()?.subsec_micros()) * 1e-7;
        let (green, start) = (edit % 2, Instant::now());
        let color = format!("vec3({}, {green}, {blue:.7})", 1 - green);
        std::fs::write(path.with_extension("new"), text.replace("COLOR", &color))?;
        std::fs::rename(path.with_extension("new"), path)?;
        loop {
            renderer.draw(scene, &camera, &Settings::default(), &mut viewport)?;
            let pixel = renderer.read(&viewport)?.pixel(SIZE[0] / 2, SIZE[1] / 2);
            if pixel[green] > pixel[1 - green] {
                break;
            }
            if start.elapsed() > PATIENCE {
                return Err(format!("the edit never showed: {:?}", renderer.shader_errors()).into());
            }
        }
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    // The first frame compiled the shader, and was not a reload.
    let times = &mut times[1..];
    times.sort_by(f64::total_cmp);
    let (median, worst) = (times[EDITS / 2], times[EDITS - 1]);
    println!("{name}: save to picture in {median:.0} ms (median), {worst:.0} ms (worst)");
    Ok(())
}
