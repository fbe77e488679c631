//! Rays a second: bare ones through the driver, and those of the path tracer, which traces in compute.
//!
//! `cargo bench --workspace --bench rays -- MODEL EYE TARGET`, with points as `X,Y,Z`.

use std::error::Error;
use std::time::Instant;

use pyrolith::glam::{Vec2, Vec3};
use pyrolith::gpu::{
    AccelerationStructure, Access, Buffer, CommandList, Device, Memory, RayInstance,
    RayPipelineBuilder, Triangles, Tuning,
};
use pyrolith::render::{Integrator, Viewport};
use pyrolith::shader::Source;
use pyrolith::{Camera, Mesh, Model, Renderer, Scene, Settings, Transform};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIZE: [u32; 2] = [1920, 1080];
const BOUNCES: u32 = 4;
const FRAMES: u32 = 16;

/// Traces from the eye, and on in random directions. All geometry is opaque, and no hit is shaded.
const GENERATION: &str = "
    #extension GL_EXT_ray_tracing : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Count { uint rays; };
    layout(push_constant) uniform View { vec4 eye, corner, per_x, per_y; uvec2 world; Count count; uint frame; };
    layout(location = 0) rayPayloadEXT float reach;

    float random(inout uint bits) {
        bits = bits * 747796405u + 2891336453u;
        return float((bits ^ bits >> 15) * 0x846CA68Bu >> 8) / 16777216.0;
    }

    void main() {
        uint bits = (gl_LaunchIDEXT.y * 9781u + frame) * 26699u + gl_LaunchIDEXT.x * 0x9E3779B9u, rays = 0;
        vec3 origin = eye.xyz, direction = corner.xyz + gl_LaunchIDEXT.x * per_x.xyz + gl_LaunchIDEXT.y * per_y.xyz;
        do {
            traceRayEXT(accelerationStructureEXT(world), 0, 0xFF, 0, 0, 0, origin, 0.0, direction, 1e30, 0);
            origin += 0.999 * reach * direction;
            float z = 2.0 * random(bits) - 1.0, angle = 6.2831853 * random(bits);
            vec3 next = vec3(sqrt(1.0 - z * z) * vec2(cos(angle), sin(angle)), z);
            direction = faceforward(next, direction, next);
        } while (++rays <= BOUNCES && reach > 0.0);
        atomicAdd(count.rays, rays);
    }
";
const PAYLOAD: &str =
    "#extension GL_EXT_ray_tracing : require\nlayout(location = 0) rayPayloadInEXT float reach;";

/// Has the driver build a BLAS for each primitive.
fn world_of(device: &Device, scene: &Scene) -> Result<AccelerationStructure> {
    let mut instances = Vec::new();
    for entity in scene.entities_with::<Mesh>() {
        let world = pyrolith::glam::Mat4::from(scene.world_transform(entity).unwrap_or_default());
        let [x, y, z, _] = world.transpose().to_cols_array_2d();
        for primitive in scene.shown_mesh(entity).iter().flat_map(Mesh::primitives) {
            let geometry = primitive.geometry.get();
            let indices: Vec<_> =
                geometry.triangles().map(|corners| corners.map(|index| index as u32)).collect();
            let positions =
                Buffer::with_contents(device, "positions", &geometry.vertices().positions)?;
            let mesh = Triangles::new(&positions, 12)
                .indexed(&Buffer::with_contents(device, "indices", &indices)?);
            let tree =
                AccelerationStructure::of_triangles(device, "mesh", &[mesh], Tuning::Static)?;
            instances.push(RayInstance::new(
                &AccelerationStructure::compact_all(device, &[tree])?[0],
                [x, y, z],
            ));
        }
    }
    let world = AccelerationStructure::of_instances(device, "world", instances, Tuning::Static)?;
    let mut commands = CommandList::new(device)?;
    commands.build(std::slice::from_ref(&world))?;
    commands.barrier(Access::BUILD_WRITE, Access::STRUCTURE_READ, &[])?;
    commands.submit()?;
    Ok(world)
}

/// `frame` returns how many rays it traced. The first frame only warms up.
fn rate(mut frame: impl FnMut(u32) -> Result<u64>) -> Result<f64> {
    frame(0)?;
    let start = Instant::now();
    Ok((1..=FRAMES).map(frame).sum::<Result<u64>>()? as f64 / start.elapsed().as_secs_f64())
}

fn bare_rate(device: &Device, scene: &Scene, camera: &Camera) -> Result<f64> {
    let stage = |name, body| {
        Source::from_text(name, &format!("{PAYLOAD} void main() {{ reach = {body}; }}")).compile()
    };
    let pipeline = RayPipelineBuilder::new(
        &Source::from_text("bare.rgen", GENERATION).define("BOUNCES", BOUNCES).compile()?,
    )
    .shader(&stage("bare.rmiss", "0.0")?)
    .shader(&stage("bare.rchit", "gl_HitTEXT")?)
    .build(device)?;
    let (world, film) =
        (world_of(device, scene)?, camera.lens.film(SIZE.map(|side| side as f32).into()));
    let turned = |across: Vec2, ahead: f32| {
        (camera.rotation * Vec3::new(across.x, -across.y, -ahead)).extend(0.0)
    };
    let view = [
        camera.position.extend(0.0),
        turned(-film.axis * film.pixel, 1.0),
        turned(film.pixel * Vec2::X, 0.0),
        turned(film.pixel * Vec2::Y, 0.0),
    ];
    let (count, read) = (
        Buffer::new(device, "count", 4, Memory::Device)?,
        Buffer::new(device, "count", 4, Memory::Readback)?,
    );
    rate(|frame| {
        let words = [
            bytemuck::cast_slice(&view),
            bytemuck::cast_slice(&[world.address(), count.address()]),
            &[frame][..],
        ]
        .concat();
        let mut commands = CommandList::new(device)?;
        commands.fill_buffer(&count, 0)?;
        commands.barrier(Access::COPY_WRITE, Access::RAY_WRITE, &[])?;
        commands.push_constants::<[u32; 21]>(words[..].try_into()?)?;
        commands.trace_rays(&pipeline, &[], [SIZE[0], SIZE[1], 1])?;
        commands.barrier(Access::RAY_WRITE, Access::COPY_READ, &[])?;
        commands.copy_buffer(&count, &read)?;
        commands.barrier(Access::COPY_WRITE, Access::HOST_READ, &[])?;
        device.wait(commands.submit()?)?;
        Ok(read.read::<u32>(0, 1)?[0].into())
    })
}

fn point(text: &str) -> Result<Vec3> {
    let numbers = text.split(',').map(str::parse).collect::<std::result::Result<Vec<f32>, _>>()?;
    Ok(<[f32; 3]>::try_from(&numbers[..])?.into())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [model, eye, target] = &arguments[..] else {
        return Err("give a model, an eye and a target".into());
    };
    let mut scene = Scene::new();
    scene.spawn_model(Model::load(model)?, Transform::IDENTITY);
    let camera = Camera::looking_at(point(eye)?, point(target)?).with_fov_y(60f32.to_radians());
    let mut renderer = Renderer::headless_with_rays()?;
    let bare = bare_rate(renderer.device(), &scene, &camera)?;
    println!(
        "{}\nbare rays    {:.0} million a second",
        renderer.device().adapter().name,
        bare / 1e6
    );

    let (mut settings, mut viewport) = (Settings::default(), Viewport::new(SIZE));
    (settings.integrator, settings.path.bounces) = (Integrator::Path, BOUNCES);
    let traced = rate(|_| {
        renderer.draw(&scene, &camera, &settings, &mut viewport)?;
        Ok(renderer.finish()?.iter().map(|report| report.rays).sum())
    })?;
    println!("path tracer  {:.0} million a second: {:.2} of that", traced / 1e6, traced / bare);
    let start = Instant::now();
    renderer.render(&scene, &camera, &settings, SIZE)?;
    println!(
        "a still      {:.1} s for {} samples",
        start.elapsed().as_secs_f64(),
        settings.path.samples
    );
    Ok(())
}
