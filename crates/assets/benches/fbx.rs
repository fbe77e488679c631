//! Loads large binary FBX files, beside ufbx's parsing alone and the same mesh as GLB. Arguments
//! are thousands of triangles.
//!
//! The target is 1.5 times the library's time plus the GLB's. There are two of those, since a GLB
//! that Pyrolith wrote is already in clusters, and one from any other program is not.

mod isolation;

use std::fs;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;
use std::time::Instant;

use bytemuck::cast_slice;
use glam::{DVec2, DVec3};
use pyrolith_assets::{Geometry, Model, Vertices};
use serde_json::json;

const MEGABYTE: f64 = 1e6;
/// How often each load is timed. The fastest counts.
const RUNS: usize = 3;

struct Figures {
    seconds: f64,
    peak_megabytes: f64,
    triangles: f64,
}

/// One grid of triangles with texture coordinates and normals.
struct Terrain {
    positions: Vec<DVec3>,
    normals: Vec<DVec3>,
    uvs: Vec<DVec2>,
    triangles: Vec<[u32; 3]>,
}

fn main() -> io::Result<()> {
    if let Some((reader, path)) = isolation::task() {
        load(&reader, &path);
        return Ok(());
    }
    let sizes: Vec<f64> = std::env::args().flat_map(|argument| argument.parse()).collect();
    println!("triangles  file MB  ufbx s  ufbx MB  load s  peak MB  GLB from  GLB s  load/target");
    for thousands in if sizes.is_empty() { vec![200.0, 2000.0] } else { sizes } {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let [fbx, glb] = ["terrain.fbx", "terrain.glb"].map(|name| folder.path().join(name));
        let terrain = Terrain::new(1000.0 * thousands);
        fs::write(&fbx, terrain.to_fbx()?)?;
        let size = fs::metadata(&fbx)?.len() as f64 / MEGABYTE;
        let (library, ours) = (measure("ufbx", &fbx)?, measure("pyrolith", &fbx)?);
        for (writer, bytes) in
            [("others", terrain.to_glb()), ("Pyrolith", terrain.to_geometry().to_glb())]
        {
            fs::write(&glb, bytes)?;
            let as_glb = measure("pyrolith", &glb)?;
            assert_eq!([ours.triangles; 2], [library.triangles, as_glb.triangles]);
            print!("{:9}  {size:7.1}  ", ours.triangles);
            for Figures { seconds, peak_megabytes, .. } in [&library, &ours] {
                print!("{seconds:6.3}  {peak_megabytes:7.0}  ");
            }
            let ratio = ours.seconds / (1.5 * library.seconds + as_glb.seconds);
            println!("{writer:8}  {:5.3}  {ratio:11.2}", as_glb.seconds);
        }
    }
    Ok(())
}

impl Terrain {
    fn new(triangles: f64) -> Self {
        let side = (triangles / 2.0).sqrt() as u32 + 1;
        let grid = |side| (0..side).flat_map(move |row| (0..side).map(move |column| (column, row)));
        let uvs = Vec::from_iter(
            grid(side).map(|(x, z)| DVec2::new(x.into(), z.into()) / f64::from(side)),
        );
        let point = |DVec2 { x: u, y: v }| {
            DVec3::new(
                100.0 * u - 50.0,
                3.0 * (31.0 * u).sin() * (23.0 * v).cos(),
                50.0 - 100.0 * v,
            )
        };
        let normal = |uv| {
            let [across, along] = DVec2::AXES.map(|axis| point(uv + 1e-6 * axis) - point(uv));
            across.cross(along).normalize()
        };
        let quad = |(column, row)| {
            let first = row * side + column;
            let last = first + side + 1;
            [[first, first + 1, last], [first, last, last - 1]]
        };
        Self {
            positions: uvs.iter().copied().map(point).collect(),
            normals: uvs.iter().copied().map(normal).collect(),
            triangles: grid(side - 1).flat_map(quad).collect(),
            uvs,
        }
    }

    fn to_geometry(&self) -> Geometry {
        let vertices = Vertices::new(self.positions.iter().copied().map(DVec3::as_vec3))
            .with_normals(self.normals.iter().copied().map(DVec3::as_vec3))
            .with_uvs(self.uvs.iter().copied().map(DVec2::as_vec2));
        Geometry::new(vertices, &self.triangles).unwrap()
    }

    /// A GLB file with the triangles in the same order as the FBX file.
    fn to_glb(&self) -> Vec<u8> {
        let [positions, normals] = [&self.positions, &self.normals]
            .map(|all| Vec::from_iter(all.iter().map(|v| v.as_vec3())));
        let uvs = Vec::from_iter(self.uvs.iter().map(|uv| uv.as_vec2()));
        let arrays: [(&[u8], _, _, _); 4] = [
            (cast_slice(&positions), "VEC3", 5126, positions.len()),
            (cast_slice(&normals), "VEC3", 5126, normals.len()),
            (cast_slice(&uvs), "VEC2", 5126, uvs.len()),
            (cast_slice(&self.triangles), "SCALAR", 5125, 3 * self.triangles.len()),
        ];
        let (mut data, mut views, mut accessors) = (Vec::<u8>::new(), Vec::new(), Vec::new());
        for (view, (bytes, shape, component, count)) in arrays.into_iter().enumerate() {
            views.push(json!({"buffer": 0, "byteOffset": data.len(), "byteLength": bytes.len()}));
            accessors.push(json!({"bufferView": view, "type": shape, "componentType": component, "count": count}));
            data.extend(bytes);
        }
        let attributes = json!({"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2});
        let document = json!({
            "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}],
            "meshes": [{"primitives": [{"attributes": attributes, "indices": 3}]}],
            "buffers": [{"byteLength": data.len()}], "bufferViews": views, "accessors": accessors,
        });
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [whole, of_text, of_data] = [28 + text.len() + data.len(), text.len(), data.len()]
            .map(|n| (n as u32).to_le_bytes());
        [&b"glTF\x02\0\0\0"[..], &whole, &of_text, b"JSON", &text, &of_data, b"BIN\0", &data]
            .concat()
    }

    /// Version 7400 as Maya and Blender lay it out: a normal for each corner, and indexed UVs.
    fn to_fbx(&self) -> io::Result<Vec<u8>> {
        let corners = self.triangles.as_flattened();
        let polygons = Vec::from_iter(self.triangles.iter().flat_map(|&[a, b, c]| [a, b, !c]));
        let normals = corners.iter().flat_map(|&corner| self.normals[corner as usize].to_array());
        let positions = self.positions.iter().flat_map(DVec3::to_array);
        let uvs = self.uvs.iter().flat_map(DVec2::to_array);
        let layer = |name, reference, mut arrays: Vec<Record>| {
            arrays.push(Record("MappingInformationType", vec![text("ByPolygonVertex")], vec![]));
            arrays.push(Record("ReferenceInformationType", vec![text(reference)], vec![]));
            Record(name, vec![number(0)], arrays)
        };
        let geometry = vec![
            array("Vertices", b'd', &Vec::from_iter(positions))?,
            array("PolygonVertexIndex", b'i', &polygons)?,
            layer(
                "LayerElementNormal",
                "Direct",
                vec![array("Normals", b'd', &Vec::from_iter(normals))?],
            ),
            layer(
                "LayerElementUV",
                "IndexToDirect",
                vec![array("UV", b'd', &Vec::from_iter(uvs))?, array("UVIndex", b'i', corners)?],
            ),
        ];
        let objects = vec![
            Record(
                "Geometry",
                vec![number(2), text("terrain\0\x01Geometry"), text("Mesh")],
                geometry,
            ),
            Record("Model", vec![number(1), text("terrain\0\x01Model"), text("Mesh")], vec![]),
        ];
        let link = |child| Record("C", vec![text("OO"), number(child), number(child - 1)], vec![]);
        let mut file = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400_u32.to_le_bytes()].concat();
        Record("Objects", vec![], objects).write(&mut file);
        Record("Connections", vec![], vec![link(1), link(2)]).write(&mut file);
        file.extend(Record::END);
        Ok(file)
    }
}

/// A node of a binary FBX file: its name, its encoded values and its children.
struct Record(&'static str, Vec<Vec<u8>>, Vec<Record>);

impl Record {
    const END: [u8; 13] = [0; 13];

    fn write(&self, file: &mut Vec<u8>) {
        let Self(name, values, children) = self;
        let start = file.len();
        let header = [0, values.len(), values.iter().map(Vec::len).sum()];
        file.extend(header.iter().flat_map(|&field| (field as u32).to_le_bytes()));
        file.push(name.len() as u8);
        file.extend(name.as_bytes());
        values.iter().for_each(|value| file.extend(value));
        if !children.is_empty() {
            children.iter().for_each(|child| child.write(file));
            file.extend(Self::END);
        }
        let end = file.len() as u32;
        file[start..start + 4].copy_from_slice(&end.to_le_bytes());
    }
}

fn number(value: i64) -> Vec<u8> {
    [&b"L"[..], &value.to_le_bytes()].concat()
}

fn text(value: &str) -> Vec<u8> {
    [b"S", &(value.len() as u32).to_le_bytes()[..], value.as_bytes()].concat()
}

fn array<T: bytemuck::Pod>(name: &'static str, kind: u8, values: &[T]) -> io::Result<Record> {
    let packed = zlib(cast_slice(values))?;
    let header = [values.len() as u32, 1, packed.len() as u32].map(u32::to_le_bytes);
    Ok(Record(name, vec![[&[kind], header.as_flattened(), &packed].concat()], vec![]))
}

/// A zlib stream, around the deflated bytes of a ZIP archive's only entry.
fn zlib(bytes: &[u8]) -> io::Result<Vec<u8>> {
    const ADLER_MODULUS: u32 = 65521;
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("array", zip::write::SimpleFileOptions::default())?;
    archive.write_all(bytes)?;
    let mut stream = vec![0x78, 0x9C];
    archive.finish_into_readable()?.by_index_raw(0)?.read_to_end(&mut stream)?;
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % ADLER_MODULUS;
        (low, (high + low) % ADLER_MODULUS)
    });
    stream.extend((high << 16 | low).to_be_bytes());
    Ok(stream)
}

fn measure(reader: &str, path: &Path) -> io::Result<Figures> {
    let [seconds, peak_megabytes, triangles] = isolation::measure(reader, path, RUNS)?;
    Ok(Figures { seconds, peak_megabytes, triangles })
}

/// Prints the [`Figures`] of one load, in order.
fn load(reader: &str, path: &str) {
    let start = Instant::now();
    let report = |triangles: u64| {
        let seconds = start.elapsed().as_secs_f64();
        println!(
            "{seconds} {} {triangles}",
            isolation::peak_bytes().unwrap_or(f64::NAN) / MEGABYTE
        );
    };
    if reader == "ufbx" {
        let scene = ufbx::load_file(path, ufbx::LoadOpts::default()).unwrap();
        report(scene.meshes[0].num_triangles as u64);
    } else {
        let model = Model::load(path).unwrap();
        report(model.triangle_count());
    }
}
