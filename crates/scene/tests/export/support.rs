//! Exports a scene and reads it again.

use glam::{DVec3, Vec3};
use pyrolith_assets::{Assets, Geometry, Material, Mesh, Model, Transform, Vertices};
use pyrolith_scene::{AnimationPlayer, Document, Entity, ModelInstance, MorphWeights, Scene};
use pyrolith_testing::{Gltf, gltf_errors};
use serde_json::{Value, json};

pub struct Exported {
    /// The scene that the file gives.
    pub scene: Scene,
    pub json: Value,
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// Exports a scene, and asserts that the file is valid and reads with no warning.
#[track_caller]
pub fn export(scene: &Scene) -> Exported {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.glb");
    let warnings = scene.export(&path).unwrap();
    if let Some(errors) = gltf_errors([&path]) {
        assert_eq!(errors, "");
    }
    let bytes = std::fs::read(&path).unwrap();
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let json = serde_json::from_slice(&bytes[20..][..length]).unwrap();
    let mut document = Document::open(&path, &Assets::new()).unwrap();
    document.warnings.retain(|warning| warning != "it has no geometry to draw");
    assert_eq!(document.warnings, [""; 0]);
    Exported { scene: document.scene, json, bytes, warnings }
}

impl Exported {
    pub fn count(&self, list: &str) -> usize {
        self.json[list].as_array().map_or(0, Vec::len)
    }

    /// Asserts that there is one warning for each of `words`, and no other.
    #[track_caller]
    pub fn warns_of(&self, words: &[&str]) {
        let is_said = |word: &&str| self.warnings.iter().any(|warning| warning.contains(word));
        assert!(
            words.iter().all(is_said) && words.len() == self.warnings.len(),
            "{:?}",
            self.warnings
        );
    }
}

pub fn triangle() -> Vertices {
    Vertices::new(Vec3::AXES)
}

pub fn geometry(vertices: Vertices) -> Geometry {
    Geometry::new(vertices, &[[0, 1, 2]]).unwrap()
}

pub fn add(scene: &mut Scene, name: &str, material: Material) -> Entity {
    let mesh =
        Mesh::new(geometry(triangle().with_uvs([[0.0; 2], [1.0, 0.0], [0.0, 1.0]])), material);
    scene.spawn(Transform::IDENTITY).named(name).with(mesh).id()
}

/// The material that the first primitive of a named entity is shown in.
pub fn material_of(scene: &Scene, name: &str) -> Material {
    let mesh = scene.shown_mesh(scene.find(name).unwrap()).unwrap();
    Material::clone(&mesh.primitives()[0].material.get())
}

/// The corners of all that is drawn, posed, in survey coordinates and in the order of drawing.
fn corners(scene: &Scene) -> Vec<DVec3> {
    let mut corners = Vec::new();
    let entities = scene.roots().into_iter().flat_map(|root| scene.subtree(root));
    for entity in entities.filter(|&entity| scene.is_visible_in_world(entity)) {
        let world = scene.world_transform(entity).unwrap();
        let weights = scene.cloned::<MorphWeights>(entity).unwrap_or_default().0;
        let joints = scene.joint_matrices(entity).unwrap_or_default();
        for primitive in scene.shown_mesh(entity).iter().flat_map(Mesh::primitives) {
            let geometry = primitive.geometry.get();
            let posed = geometry.posed_positions(&world, &weights, &joints);
            for cluster in geometry.clusters() {
                let local = geometry.local_triangles()[cluster.triangles()].as_flattened();
                let position = |&i: &u8| posed[cluster.vertices().start + usize::from(i)];
                corners.extend(local.iter().map(|i| scene.origin() + position(i).as_dvec3()));
            }
        }
    }
    corners
}

#[track_caller]
pub fn assert_same_shape(a: &Scene, b: &Scene, tolerance: f64) {
    let (a, b) = (corners(a), corners(b));
    assert!(!a.is_empty() && a.len() == b.len(), "{} and {} corners", a.len(), b.len());
    for (a, b) in a.into_iter().zip(b) {
        assert!(a.distance(b) <= tolerance, "{a} has become {b}");
    }
}

/// Holds each copy of a model at a time of the clip with this name.
pub fn pose(scene: &mut Scene, name: &str, seconds: f32) {
    for root in scene.entities_with::<ModelInstance>() {
        let model = scene.cloned::<ModelInstance>(root).unwrap().model().get();
        if let Some(clip) = model.animations().iter().position(|clip| clip.name() == Some(name)) {
            scene.insert(root, AnimationPlayer::paused_at(clip, seconds)).unwrap();
        }
    }
    scene.update(0.0);
}

/// A file with one triangle, whose node is called "part".
pub fn file() -> Gltf {
    let json = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "part", "mesh": 0}],
        "meshes": [{"primitives": [{"material": 0}]}],
        "materials": [{}],
    });
    Gltf::from(json).with_floats(
        "/meshes/0/primitives/0/attributes/POSITION",
        &Vec3::AXES.map(Into::<[f32; 3]>::into),
    )
}

pub fn load(file: &Gltf) -> Model {
    let folder = tempfile::tempdir().unwrap();
    file.write(&folder.path().join("model.gltf"));
    Model::load(folder.path().join("model.gltf")).unwrap()
}
