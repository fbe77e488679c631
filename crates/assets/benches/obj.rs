//! Loads large OBJ files with Pyrolith and with tobj. Arguments are file sizes in megabytes.

mod isolation;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use glam::DVec3;
use pyrolith_assets::{Geometry, Model};

const MEGABYTE: f64 = 1e6;

struct Figures {
    seconds: f64,
    cpu_seconds: f64,
    peak_bytes: f64,
    mesh_bytes: f64,
    triangles: f64,
}

fn main() -> io::Result<()> {
    if let Some((reader, path)) = isolation::task() {
        load(&reader, &path);
        return Ok(());
    }
    let sizes: Vec<f64> = std::env::args().flat_map(|argument| argument.parse()).collect();
    println!("file MB  reader    seconds  CPU s  peak MB  mesh MB  peak/mesh  speed-up");
    for megabytes in if sizes.is_empty() { vec![100.0, 1000.0] } else { sizes } {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let path = folder.path().join("terrain.obj");
        write_terrain(&path, megabytes * MEGABYTE)?;
        let size = fs::metadata(&path)?.len() as f64 / MEGABYTE;
        let (ours, theirs) = (measure("pyrolith", &path)?, measure("tobj", &path)?);
        assert_eq!(ours.triangles, theirs.triangles);
        for (reader, figures) in [("pyrolith", &ours), ("tobj", &theirs)] {
            let Figures { seconds, cpu_seconds, .. } = figures;
            let [peak, mesh] = [figures.peak_bytes, figures.mesh_bytes].map(|b| b / MEGABYTE);
            let (overhead, speed_up) = (peak / mesh, theirs.seconds / seconds);
            print!("{size:7.0}  {reader:8}  {seconds:7.2}  {cpu_seconds:5.2}  ");
            println!("{peak:7.0}  {mesh:7.0}  {overhead:9.2}  {speed_up:8.2}");
        }
    }
    Ok(())
}

/// One object of triangles with texture coordinates and normals, as a scanner exports it.
fn write_terrain(path: &Path, bytes: f64) -> io::Result<()> {
    // A vertex takes 83 bytes, and its two faces have 18 indices, which grow with the file.
    let digits = (bytes / 220.0).log10().ceil() - 0.2;
    let side = (bytes / (83.0 + 4.0 + 18.0 * (digits + 1.0))).sqrt() as usize;
    let grid = |side| (0..side).flat_map(move |row| (0..side).map(move |column| (column, row)));
    let uvs = || grid(side).map(|(x, z)| (x as f64 / side as f64, z as f64 / side as f64));
    let point = |u: f64, v: f64| {
        DVec3::new(100.0 * u - 50.0, 3.0 * (31.0 * u).sin() * (23.0 * v).cos(), 50.0 - 100.0 * v)
    };
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "o terrain")?;
    for DVec3 { x, y, z } in uvs().map(|(u, v)| point(u, v)) {
        writeln!(file, "v {x:.6} {y:.6} {z:.6}")?;
    }
    for (u, v) in uvs() {
        writeln!(file, "vt {u:.6} {v:.6}")?;
    }
    for (u, v) in uvs() {
        let [across, along] = [point(u + 1e-6, v), point(u, v + 1e-6)].map(|p| p - point(u, v));
        let DVec3 { x, y, z } = across.cross(along).normalize();
        writeln!(file, "vn {x:.6} {y:.6} {z:.6}")?;
    }
    for first in grid(side - 1).map(|(column, row)| 1 + row * side + column) {
        let last = first + side + 1;
        for [a, b, c] in [[first, first + 1, last], [first, last, last - 1]] {
            writeln!(file, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
        }
    }
    // Without a sync, the write would go on during the first measurement.
    file.into_inner()?.sync_all()
}

fn measure(reader: &str, path: &Path) -> io::Result<Figures> {
    let [seconds, cpu_seconds, peak_bytes, mesh_bytes, triangles] =
        isolation::measure(reader, path, 1)?;
    Ok(Figures { seconds, cpu_seconds, peak_bytes, mesh_bytes, triangles })
}

/// Prints the [`Figures`] of one load, in order.
fn load(reader: &str, path: &str) {
    let start = Instant::now();
    let report = |meshes: &mut dyn Iterator<Item = (usize, usize)>| {
        let seconds = start.elapsed().as_secs_f64();
        let (bytes, triangles) = meshes.fold((0, 0), |sum, mesh| (sum.0 + mesh.0, sum.1 + mesh.1));
        let [cpu, peak] =
            [cpu_seconds(), isolation::peak_bytes()].map(|value| value.unwrap_or(f64::NAN));
        println!("{seconds} {cpu} {peak} {bytes} {triangles}");
    };
    if reader == "tobj" {
        let options = tobj::LoadOptions { triangulate: true, single_index: true, ..<_>::default() };
        let (models, _) = tobj::load_obj(path, &options).unwrap();
        report(&mut models.iter().map(|tobj::Model { mesh, .. }| {
            let floats = mesh.positions.len() + mesh.normals.len() + mesh.texcoords.len();
            (4 * (floats + mesh.indices.len()), mesh.indices.len() / 3)
        }));
    } else {
        let model = Model::load(path).unwrap();
        let meshes = model.nodes().iter().flat_map(|node| &node.mesh);
        let geometries = meshes.flat_map(|mesh| mesh.primitives()).map(|part| part.geometry.get());
        report(&mut geometries.map(|geometry| (bytes_of(&geometry), geometry.triangle_count())));
    }
}

fn bytes_of(geometry: &Geometry) -> usize {
    let vertices = geometry.vertices();
    size_of_val(&vertices.positions[..])
        + size_of_val(&vertices.normals[..])
        + size_of_val(&vertices.uv_sets[0][..])
        + size_of_val(geometry.local_triangles())
        + size_of_val(geometry.clusters())
}

fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    // User and system time, in hundredths of a second.
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(ticks.flat_map(str::parse::<f64>).sum::<f64>() / 100.0)
}
