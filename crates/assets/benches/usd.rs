//! Loads large USDC files, and compares that with `openusd` alone and with the same meshes as GLB.
//! The argument is the smaller size, in thousands of triangles.

mod isolation;

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use glam::{Vec2, Vec3};
use openusd::gf;
use openusd::sdf::{self, SpecType, Value};
use openusd::usd::{PrimPredicate, Stage};
use openusd::usdc::CrateWriter;
use pyrolith_assets::{Geometry, Model, Vertices};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ARRAYS: [&str; 5] =
    ["points", "faceVertexCounts", "faceVertexIndices", "primvars:normals", "primvars:st"];
/// The squares along each side of a mesh, in the file of many prims.
const SMALL_SIDE: usize = 7;

/// A square of terrain, in quadrilaterals.
struct Patch {
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    corners: Vec<usize>,
}

fn main() -> Result<()> {
    if let Some((reader, path)) = isolation::task() {
        return load(&reader, &path);
    }
    let thousands = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200);
    println!("  prims  triangles  file MB  library s  GLB s  Pyrolith s  share of target  peak MB");
    for is_one_mesh in [true, false] {
        for squares in [500 * thousands, 5000 * thousands] {
            let side = if is_one_mesh { usize::isqrt(squares) } else { SMALL_SIDE };
            let patches =
                (0..(squares / (side * side)).max(1)).map(|place| Patch::new(side, place));
            compare(&Vec::from_iter(patches))?;
        }
    }
    Ok(())
}

fn compare(patches: &[Patch]) -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [usdc, glb] = ["terrain.usdc", "terrain.glb"].map(|name| folder.path().join(name));
    CrateWriter::write_to_file(&layer(patches), &usdc)?;
    fs::write(&glb, merged_glb(patches)?)?;
    let [library, _, listed] = measure("openusd", &usdc)?;
    let [gltf, _, as_gltf] = measure("pyrolith", &glb)?;
    let [ours, peak, triangles] = measure("pyrolith", &usdc)?;
    assert_eq!([listed, as_gltf], [triangles; 2]);
    let (size, share) = (fs::metadata(&usdc)?.len() as f64 / 1e6, ours / (1.5 * library + gltf));
    print!("{:7}  {triangles:9}  {size:7.1}  {library:9.3}  {gltf:5.3}  ", patches.len());
    println!("{ours:10.3}  {share:15.2}  {:7.0}", peak / 1e6);
    Ok(())
}

impl Patch {
    fn new(side: usize, place: usize) -> Self {
        let grid = |side| (0..side).flat_map(move |row| (0..side).map(move |column| (column, row)));
        let uvs = Vec::from_iter(
            grid(side + 1).map(|(x, z)| Vec2::new(x as f32, z as f32) / side as f32),
        );
        let offset = Vec2::new((place % 100) as f32, (place / 100) as f32);
        let point = |uv: Vec2| {
            let Vec2 { x, y } = uv + offset;
            Vec3::new(x, 0.03 * (11.0 * x).sin() * (7.0 * y).cos(), -y)
        };
        let normal = |&uv: &Vec2| {
            let [across, along] = Vec2::AXES.map(|axis| point(uv + 1e-3 * axis) - point(uv));
            across.cross(along).normalize()
        };
        let firsts = grid(side).map(|(column, row)| row * (side + 1) + column);
        Self {
            points: uvs.iter().copied().map(point).collect(),
            normals: uvs.iter().map(normal).collect(),
            corners: firsts
                .flat_map(|first| [first, first + 1, first + side + 2, first + side + 1])
                .collect(),
            uvs,
        }
    }

    /// The type and the value of each of the [`ARRAYS`]. The primvars are face-varying.
    fn arrays(&self) -> [(&str, Value); 5] {
        let vector = |vector: &Vec3| gf::Vec3f::from(vector.to_array());
        let corners = || self.corners.iter().copied();
        [
            ("point3f[]", Value::Vec3fVec(self.points.iter().map(vector).collect())),
            ("int[]", Value::IntVec(vec![4; self.corners.len() / 4])),
            ("int[]", Value::IntVec(corners().map(|point| point as i32).collect())),
            (
                "normal3f[]",
                Value::Vec3fVec(corners().map(|point| vector(&self.normals[point])).collect()),
            ),
            (
                "texCoord2f[]",
                Value::Vec2fVec(corners().map(|point| self.uvs[point].to_array().into()).collect()),
            ),
        ]
    }

    fn to_glb(&self) -> Result<Vec<u8>> {
        let vertices = Vertices::new(self.points.clone())
            .with_normals(self.normals.clone())
            .with_uvs(self.uvs.clone());
        let halves = self.corners.chunks(4).flat_map(|c| [[c[0], c[1], c[2]], [c[0], c[2], c[3]]]);
        let triangles = Vec::from_iter(halves.map(|triangle| triangle.map(|point| point as u32)));
        Ok(Geometry::new(vertices, &triangles)?.to_glb())
    }
}

fn layer(patches: &[Patch]) -> sdf::Data {
    let mut data = sdf::Data::new();
    let names = Vec::from_iter((0..patches.len()).map(|index| format!("patch{index}")));
    for (name, patch) in names.iter().zip(patches) {
        let prim = data.create_spec(format!("/{name}").into(), SpecType::Prim);
        prim.add("specifier", sdf::Specifier::Def);
        prim.add("typeName", Value::token("Mesh"));
        prim.add("propertyChildren", Value::token_vec(ARRAYS.map(String::from)));
        for (array, (kind, value)) in ARRAYS.into_iter().zip(patch.arrays()) {
            let attribute =
                data.create_spec(format!("/{name}.{array}").into(), SpecType::Attribute);
            attribute.add("typeName", Value::token(kind));
            attribute.add("default", value);
            if array.starts_with("primvars:") {
                attribute.add("interpolation", Value::token("faceVarying"));
            }
        }
    }
    data.create_spec(sdf::Path::abs_root(), SpecType::PseudoRoot)
        .add("primChildren", Value::token_vec(names));
    data
}

/// One GLB file, with a node for each patch. It joins the files that the patches give alone.
fn merged_glb(patches: &[Patch]) -> Result<Vec<u8>> {
    let (mut views, mut accessors, mut meshes, mut binary) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for patch in patches {
        let glb = patch.to_glb()?;
        let end = 20 + u32::from_le_bytes(glb[12..16].try_into()?) as usize;
        let mut own: serde_json::Value = serde_json::from_slice(&glb[20..end])?;
        let shift = |index: &mut serde_json::Value, by: usize| {
            *index = (index.as_u64().unwrap_or(0) + by as u64).into()
        };
        let mut primitive = own["meshes"][0]["primitives"][0].take();
        shift(&mut primitive["indices"], accessors.len());
        primitive["attributes"]
            .as_object_mut()
            .into_iter()
            .flatten()
            .for_each(|(_, index)| shift(index, accessors.len()));
        meshes.push(json!({"primitives": [{"attributes": primitive["attributes"], "indices": primitive["indices"]}]}));
        for accessor in own["accessors"].as_array_mut().into_iter().flatten() {
            shift(&mut accessor["bufferView"], views.len());
            accessors.push(accessor.take());
        }
        for view in own["bufferViews"].as_array_mut().into_iter().flatten() {
            shift(&mut view["byteOffset"], binary.len());
            views.push(view.take());
        }
        binary.extend_from_slice(&glb[end + 8..]);
    }
    let nodes = Vec::from_iter((0..meshes.len()).map(|mesh| json!({"mesh": mesh})));
    let mut text = serde_json::to_vec(&json!({
        "asset": {"version": "2.0"}, "nodes": nodes, "meshes": meshes, "accessors": accessors,
        "bufferViews": views, "buffers": [{"byteLength": binary.len()}],
    }))?;
    text.resize(text.len().next_multiple_of(4), b' ');
    let [two, whole, first, second] = [2, 28 + text.len() + binary.len(), text.len(), binary.len()]
        .map(|n| (n as u32).to_le_bytes());
    Ok([&b"glTF"[..], &two, &whole, &first, b"JSON", &text, &second, b"BIN\0", &binary].concat())
}

/// The seconds, the peak bytes and the triangles of the fastest of three loads.
fn measure(reader: &str, path: &Path) -> Result<[f64; 3]> {
    Ok(isolation::measure(reader, path, 3)?)
}

fn load(reader: &str, path: &str) -> Result<()> {
    let start = Instant::now();
    let report = |triangles: u64| {
        println!(
            "{} {} {triangles}",
            start.elapsed().as_secs_f64(),
            isolation::peak_bytes().unwrap_or(f64::NAN)
        );
    };
    if reader != "openusd" {
        report(Model::load(path)?.triangle_count());
        return Ok(());
    }
    let (stage, mut prims, mut triangles) = (Stage::open(path)?, Vec::new(), 0);
    stage.traverse(PrimPredicate::DEFAULT, |path| prims.push(stage.prim(path)))?;
    for (prim, name) in prims.iter().flat_map(|prim| ARRAYS.map(|name| (prim, name))) {
        if let Some(Value::IntVec(counts)) = black_box(prim.attribute(name).get::<Value>()?)
            && name == "faceVertexCounts"
        {
            triangles += 2 * counts.len() as u64;
        }
    }
    report(triangles);
    Ok(())
}
