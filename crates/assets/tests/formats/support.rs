//! Builds small model files, and describes what they load as.

use std::path::{Path, PathBuf};

use glam::{Affine3A, Vec3};
use pyrolith_assets::{
    Geometry, Image, LoadOptions, Material, Model, NodePose, Primitive, Result, Slot,
};
use tempfile::TempDir;

/// The corners of a unit square that faces +Z, on lines 1 to 4.
pub const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
/// Three texture coordinates and a normal.
pub const ATTRIBUTES: &str = "vt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 1\n";
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];

/// A model's folder, inside another that stands for the rest of the disk.
pub struct Folder {
    disk: TempDir,
    model: &'static str,
}

impl Folder {
    pub fn new() -> Self {
        Self { disk: tempfile::tempdir().unwrap(), model: "a.obj" }
    }

    pub fn of(model: &'static str, bytes: impl AsRef<[u8]>) -> Self {
        Self { model, ..Self::new() }.with(model, bytes)
    }

    /// A triangle in the material that `statements` define.
    pub fn with_material(statements: &str) -> Self {
        let model = format!("mtllib a.mtl\n{SQUARE}{ATTRIBUTES}usemtl m\nf 1/1/1 2/2/1 3/3/1\n");
        Self::new().with("a.obj", model).with("a.mtl", format!("newmtl m\n{statements}\n"))
    }

    /// Also makes the folders on the way.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        let path = self.disk.path().join("model").join(name);
        std::fs::create_dir_all(self.disk.path().join("model")).unwrap();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn with(self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// Adds a PNG of one row.
    pub fn with_image(self, name: impl AsRef<Path>, pixels: &[[u8; 4]]) -> Self {
        let image = Image::from_fn([pixels.len() as u32, 1], |x, _| pixels[x as usize]);
        self.with(name, image.to_png())
    }

    pub fn load_with(&self, options: &LoadOptions) -> Result<Model> {
        Model::load_with(self.path(self.model), options)
    }

    #[track_caller]
    pub fn load(&self) -> Model {
        self.load_with(&LoadOptions::default()).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, expected: &str) {
        let message = self.load_with(&LoadOptions::default()).unwrap_err().to_string();
        assert!(
            message.contains(self.model) && message.contains(expected),
            "{expected}: {message}"
        );
    }
}

pub fn obj(text: impl AsRef<[u8]>) -> Folder {
    Folder::new().with("a.obj", text)
}

/// `statements` start on line 9.
pub fn square(statements: &str) -> Folder {
    obj(format!("{SQUARE}{ATTRIBUTES}{statements}\n"))
}

pub fn primitives(model: &Model) -> impl Iterator<Item = &Primitive> {
    model.nodes().iter().flat_map(|node| &node.mesh).flat_map(|mesh| mesh.primitives())
}

pub fn geometry(model: &Model) -> Geometry {
    Geometry::clone(&primitives(model).next().unwrap().geometry.get())
}

pub fn material(model: &Model) -> Material {
    Material::clone(&primitives(model).next().unwrap().material.get())
}

/// The pixels of the first material's texture.
pub fn pixels(model: &Model, slot: Slot) -> Option<Vec<[u8; 4]>> {
    material(model).textures.get(&slot).map(|texture| texture.image.get().pixels().to_vec())
}

pub fn triangles(geometry: &Geometry) -> impl Iterator<Item = [Vec3; 3]> {
    geometry.triangles().map(|corners| corners.map(|corner| geometry.vertices().positions[corner]))
}

/// All that shows in a picture, and the names of the nodes.
pub fn contents(model: &Model) -> Vec<String> {
    let describe = |part: &Primitive| {
        let (geometry, mut material) = (part.geometry.get(), Material::clone(&part.material.get()));
        let textures = std::mem::take(&mut material.textures).into_iter().map(|(slot, texture)| {
            (slot, texture.transform(), texture.sampling, texture.image.get().pixels().to_vec())
        });
        let shape = (geometry.topology(), geometry.vertices(), geometry.local_triangles());
        format!("{shape:?} {material:?} {:?}", Vec::from_iter(textures))
    };
    let names = model.nodes().iter().map(|node| format!("{:?}", node.name));
    names.chain(primitives(model).map(describe)).collect()
}

/// There is one warning for each of `expected`, which contains it.
#[track_caller]
pub fn assert_warns(model: &Model, expected: &[&str]) {
    let warnings = model.warnings();
    let is_there = |part: &&str| warnings.iter().any(|warning| warning.contains(part));
    let agrees = warnings.len() == expected.len() && expected.iter().all(is_there);
    assert!(agrees, "{expected:?}: {warnings:?}");
}

#[track_caller]
pub fn assert_twins(odd: &Folder, clean: &Folder, warnings: &[&str]) {
    let (odd, clean) = (odd.load(), clean.load());
    assert_warns(&clean, &[]);
    assert_warns(&odd, warnings);
    assert_eq!(contents(&odd), contents(&clean));
}

/// Each triangle in the world, at rest or at a time of a clip, after its morphs and its skin.
pub fn posed(model: &Model, moment: Option<(usize, f32)>) -> Vec<[Vec3; 3]> {
    let mut poses = Vec::from_iter(model.nodes().iter().map(|node| {
        let mut pose = NodePose::new(node.transform);
        pose.morph_weights.clone_from(&node.morph_weights);
        pose
    }));
    if let Some((clip, seconds)) = moment {
        for track in model.animations()[clip].node_tracks() {
            track.apply(seconds, &mut poses[track.node()]);
        }
    }
    let mut worlds = Vec::<Affine3A>::new();
    for (node, pose) in model.nodes().iter().zip(&poses) {
        let above = node.parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
        worlds.push(above * pose.transform.matrix());
    }
    let mut all = Vec::new();
    for (index, node) in model.nodes().iter().enumerate() {
        for part in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
            let geometry = part.geometry.get();
            let vertices = geometry.vertices();
            let place = |i: usize| {
                let targets = vertices.morph_targets.iter().zip(&poses[index].morph_weights);
                let moves = targets.flat_map(|(target, by)| Some(target.positions.get(i)? * by));
                let point = vertices.positions[i] + moves.sum::<Vec3>();
                let Some(skin) = &node.skin else { return worlds[index].transform_point3(point) };
                let joints = vertices.joint_sets.iter().flat_map(|set| set[i].map(usize::from));
                let weights = vertices.weight_sets.iter().flat_map(|set| set[i].to_array());
                let bone =
                    |joint: usize| worlds[skin.joints[joint]] * skin.inverse_bind_matrices[joint];
                joints
                    .zip(weights)
                    .map(|(joint, by)| by * bone(joint).transform_point3(point))
                    .sum()
            };
            all.extend(geometry.triangles().map(|corners| corners.map(place)));
        }
    }
    all
}

/// The triangles have these corners and no others, to within `tolerance`.
#[track_caller]
pub fn assert_corners(triangles: &[[Vec3; 3]], expected: &[[f32; 3]], tolerance: f32) {
    let expected = Vec::from_iter(expected.iter().copied().map(Vec3::from));
    let found = triangles.as_flattened();
    let covers =
        |a: &[Vec3], b: &[Vec3]| b.iter().all(|p| a.iter().any(|q| p.distance(*q) <= tolerance));
    assert!(covers(found, &expected) && covers(&expected, found), "{found:?} for {expected:?}");
}

/// The sum of the triangles' areas, each along its normal.
pub fn vector_area(triangles: &[[Vec3; 3]]) -> Vec3 {
    triangles.iter().map(|[a, b, c]| (b - a).cross(c - a) / 2.0).sum()
}
