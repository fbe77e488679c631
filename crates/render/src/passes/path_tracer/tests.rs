//! Each sampling routine against its density, by Pearson's chi-squared test, on the GPU.

use std::collections::HashMap;

use glam::Vec3;
use pyrolith_gpu::{Buffer, CommandList, Memory};
use pyrolith_graph::{Dispatch, Executor, Graph, PassTimer, Program};
use pyrolith_shader::Source;
use pyrolith_testing::with_device;

use crate::resident::cdf::{build_cdf, environment_cdf};

/// Samples fall in a square of this many cells a side. Each cell has a thread.
const SIDE: u32 = 16;

/// `ROUTINE` defines `vec2 sample_point(vec2, vec2)` and `float pdf(vec2)`, over the unit square.
const SHADER: &str = r#"
#define FEATURES 0xFFFFFFFFu
#include "rays/bsdf.glsl"
#include "rays/environment_sampling.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Test { Words cells; Cdf cdf; };
const uint SIDE = 16, DRAWS = 400, STEPS = 48;

// The sphere by longitude and latitude.
vec2 lat_long_of(vec3 d) { return vec2(atan(d.y, d.x) / (2.0 * PI) + 0.5, acos(clamp(d.z, -1.0, 1.0)) / PI); }
vec3 direction_at(vec2 p) { return vec3(on_circle(p.x - 0.5) * sin(p.y * PI), cos(p.y * PI)); }
float steradians_at(vec2 p) { return 2.0 * PI * PI * sin(p.y * PI); }
ROUTINE

void main() {
    uvec2 cell = gl_GlobalInvocationID.xy;
    uint own = cell.y * SIDE + cell.x, bits = hash(own + 1);
    // Independent numbers, as the test assumes.
    for (uint draw = 0; draw < DRAWS; draw++) {
        vec4 u;
        for (int i = 0; i < 4; i++) u[i] = to_unit_float(hash(bits + 4 * draw + i));
        uvec2 hit = min(uvec2(sample_point(u.xy, u.zw) * SIDE), SIDE - 1);
        atomicAdd(cells.at[2 * (hit.y * SIDE + hit.x)], 1);
    }
    float sum = 0.0;
    for (uint i = 0; i < STEPS * STEPS; i++) sum += pdf((vec2(cell) + (vec2(i % STEPS, i / STEPS) + 0.5) / STEPS) / SIDE);
    cells.at[2 * own + 1] = floatBitsToUint(sum * DRAWS / (STEPS * STEPS));
}"#;

/// The standard deviations by which each statistic exceeds its mean.
fn deviations(routines: &[(String, Vec<f32>)]) -> Vec<f64> {
    with_device(|device| {
        let mut executor = Executor::new(device);
        executor.set_library(&crate::shader_library());
        let mut programs = HashMap::new();
        let test = |(routine, cdf): &(String, Vec<f32>)| {
            let new = || {
                Program::from(Source::from_text("test.comp", &SHADER.replace("ROUTINE", routine)))
            };
            let program = programs.entry(routine.clone()).or_insert_with(new);
            let (mut graph, count) = (Graph::new(), u64::from(SIDE * SIDE));
            let (cells, cdf) = (graph.buffer::<[u32; 2]>("cells", count), graph.upload("cdf", cdf));
            let read = Buffer::new(device, "cells", 8 * count, Memory::Readback).unwrap();
            graph.clear(cells);
            graph.compute("test", program, Dispatch::pixels([SIDE; 2]), move |pass| {
                let addresses = [pass.write(cells), pass.read(cdf)];
                pass.push(addresses);
            });
            graph.read_back_buffer(cells, &read);
            let mut commands = CommandList::new(device).unwrap();
            executor.record(&mut graph, &mut commands, &mut PassTimer::default()).unwrap();
            device.wait(commands.submit().unwrap()).unwrap();
            let cells = read.read::<[u32; 2]>(0, count as usize).unwrap();
            deviation(
                cells
                    .into_iter()
                    .map(|[observed, expected]| [observed.into(), f32::from_bits(expected).into()]),
            )
        };
        routines.iter().map(test).collect()
    })
}

/// Cells that expect too few are pooled. The cube root of the statistic is normal: Wilson and Hilferty, 1931.
fn deviation(cells: impl Iterator<Item = [f64; 2]>) -> f64 {
    let (mut cells, rare): (Vec<_>, Vec<_>) = cells.partition(|&[_, expected]| expected >= 5.0);
    cells.push(rare.iter().fold([0.0, 1e-3], |a, b| [a[0] + b[0], a[1] + b[1]]));
    let statistic: f64 =
        cells.iter().map(|[observed, expected]| (observed - expected).powi(2) / expected).sum();
    let (freedom, variance) = (cells.len() as f64 - 1.0, 2.0 / 9.0 / (cells.len() as f64 - 1.0));
    ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt()
}

/// The numbers come from the table, so that all cases share one pipeline: the eye's angle, two alphas,
/// the glass's eta, and five chances.
const SCATTERING: &str = "
    Bsdf bsdf() {
        Bsdf s;
        s.axes = mat3(1.0);
        s.to_eye = vec3(0.6 * sin(cdf.at[0]), 0.8 * sin(cdf.at[0]), cos(cdf.at[0]));
        s.alphas = vec2(cdf.at[1], cdf.at[2]);
        s.f0 = s.f90 = s.diffuse = s.diffuse_transmission = s.sheen = s.glass_tint = vec3(1.0);
        s.sheen_roughness = s.coat = s.glass = 1.0;
        s.coat_normal = normalize(vec3(0.2, -0.1, 1.0));
        s.coat_alpha = s.glass_alpha = cdf.at[1];
        s.eta = cdf.at[3];
        s.is_inside = s.eta < 1.0;
        for (int i = 0; i < 5; i++) s.probabilities[i] = cdf.at[4 + i];
        return s;
    }
    vec2 sample_point(vec2 choice, vec2 u) { uint lobe; return lat_long_of(bsdf_sample(bsdf(), choice, u, lobe)); }
    float pdf(vec2 p) { float own; bsdf_eval(bsdf(), direction_at(p), own); return own * steradians_at(p); }";

#[test]
fn each_routine_draws_by_the_density_that_it_states() {
    let alone = |lobe: usize| [0, 1, 2, 3, 4].map(|own| f32::from(own == lobe));
    let lobes = [(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0), (4, 1.0), (4, 1.5), (4, 1.0 / 1.5)];
    let mixtures = lobes
        .map(|(lobe, eta)| (alone(lobe), eta))
        .into_iter()
        .chain([([0.1, 0.3, 0.2, 0.15, 0.25], 1.4)]);
    let views = mixtures.flat_map(|(chances, eta)| {
        [[0.3, 0.25, 0.25, eta], [1.2, 0.7, 0.2, eta]].map(|view| [&view[..], &chances].concat())
    });
    let mut routines: Vec<_> = views.map(|numbers| (SCATTERING.to_owned(), numbers)).collect();

    let sunny = |i| Vec3::splat(if i == 180 { 300.0 } else { (i % 32 % 5) as f32 });
    let sky = "#define SKY EnvironmentCdf(cdf, uvec2(32, 16))
        vec2 sample_point(vec2 u, vec2 unused) { float own; return lat_long_of(sample_environment_cdf(SKY, u, own).xzy); }
        float pdf(vec2 p) { return environment_pdf(SKY, direction_at(p).xzy) * steradians_at(p); }";
    let table = "vec2 sample_point(vec2 u, vec2 v) { float probability; uint picked = sample_cdf(cdf, 0, 8, u.x, probability); return vec2((picked + u.x) / 8.0, v.x); }
        float pdf(vec2 p) { return 8.0 * float[](3, 0, 1, 9, 0, 0, 2, 5)[uint(p.x * 8.0)] / 20.0; }";
    let reservoir = "vec2 sample_point(vec2 u, vec2 v) {
            float total = 0.0, kept;
            for (float i = 0.0; i < 4.0; i++) if (reservoir_update(i, total, u.x)) kept = i;
            return vec2((kept + v.x) / 4.0, v.y);
        }
        float pdf(vec2 p) { return floor(p.x * 4.0) * 4.0 / 6.0; }";
    let triangle = "vec2 sample_point(vec2 u, vec2 v) { return sample_triangle(u).yz; }
        float pdf(vec2 p) { return 1.0 + sign(round((1.0 - p.x - p.y) * 1e4)); }";
    let disc = "vec2 sample_point(vec2 u, vec2 v) { return sample_disc(u) / 2.0 + 0.5; }
        float pdf(vec2 p) { return length(p - 0.5) < 0.5 ? 4.0 / PI : 0.0; }";
    routines.push((sky.into(), environment_cdf([32, 16], (0..512).map(sunny)).1));
    let (weights, _) = build_cdf([3.0, 0.0, 1.0, 9.0, 0.0, 0.0, 2.0, 5.0]);
    routines.extend(
        [table, reservoir, triangle, disc].map(|routine| (routine.into(), weights.clone())),
    );
    // The test must be able to fail.
    routines
        .push((disc.replace("sample_disc(u)", "sample_disc(vec2(pow(u.x, 1.1), u.y))"), weights));

    let mut found = deviations(&routines);
    assert!(found.pop() > Some(5.0));
    assert!(found.iter().all(|&deviation| deviation < 4.0), "{found:.1?}");
}
