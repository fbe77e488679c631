//! A folder with a model in it, and a description of all that a scene holds.

use std::path::{Path, PathBuf};

use pyrolith_assets::{Assets, Handle, Image, Lens, Light, Material, Mesh, Model};
use pyrolith_scene::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub points: f64,
    pub healer: Option<EntityId>,
}

pub fn version_1() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/documents/version-1")
}

/// It holds `arm.gltf`: a textured "upper" triangle, a "lower" one and a light below that, and the
/// clips "slide" and "turn", which take "lower" from x = 1 to 3 and through 90° in a second.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["arm.gltf", "skin.png"] {
            std::fs::copy(version_1().join(name), folder.path(name)).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn arm(&self, assets: &Assets) -> Handle<Model> {
        assets.load(self.path("arm.gltf")).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn open(&self, name: &str) -> Result<Document, FileError> {
        Document::open(self.path(name), &Assets::new())
    }

    /// Returns the file's text.
    pub fn save(&self, scene: &Scene, name: &str) -> String {
        scene.save(self.path(name), &Settings::default(), None).unwrap();
        self.text(name)
    }
}

/// A line for each entity, through the public interface alone.
pub fn describe(scene: &Scene) -> Vec<String> {
    let describe = |e: Entity| {
        let place = (
            scene.parent(e).map(|parent| scene.id(parent)),
            scene.transform(e),
            scene.is_visible(e),
        );
        let mesh = scene.shown_mesh(e).as_ref().map(describe_mesh);
        let looks = (
            scene.cloned::<Tint>(e),
            scene.cloned::<Billboard>(e),
            scene.cloned::<MorphWeights>(e),
        );
        let optics = (scene.cloned::<Light>(e), scene.cloned::<Lens>(e));
        let text = scene
            .cloned::<Text>(e)
            .map(|mut text| (text.font.take().map(|font| font.get().bytes().len()), text));
        let joints = scene
            .cloned::<Skin>(e)
            .map(|skin| Vec::from_iter(skin.joints().iter().map(|&j| scene.id(j))));
        let rest = (
            scene.cloned::<AnimationPlayer>(e),
            scene.cloned::<Health>(e),
            scene.component_names(e),
        );
        format!(
            "{:?}",
            (scene.id(e), scene.cloned::<Name>(e), place, mesh, looks, optics, text, joints, rest)
        )
    };
    scene.entities().into_iter().map(describe).collect()
}

fn describe_mesh(mesh: &Mesh) -> Vec<String> {
    let parts = mesh.primitives().iter().map(|part| {
        let (geometry, mut material) = (part.geometry.get(), Material::clone(&part.material.get()));
        let textures = std::mem::take(&mut material.textures).into_iter();
        let textures = textures.map(|(slot, t)| {
            (slot, t.transform(), t.sampling, Image::pixels(&t.image.get()).to_vec())
        });
        let corner = |i: usize| {
            let all = geometry.vertices();
            let moved = Vec::from_iter(all.morph_targets.iter().map(|target| target.positions[i]));
            format!(
                "{:?}",
                (
                    all.positions[i],
                    all.normals.get(i),
                    all.colors.get(i),
                    all.uv_sets.first().map(|set| set[i]),
                    moved
                )
            )
        };
        // Clusters may be cut anew.
        let mut triangles: Vec<_> = (geometry.clusters().iter())
            .flat_map(|cluster| {
                geometry.local_triangles()[cluster.triangles()]
                    .iter()
                    .map(|t| t.map(|i| corner(cluster.vertices().start + usize::from(i))))
            })
            .collect();
        triangles.sort();
        format!("{:?}", (geometry.topology(), triangles, material, Vec::from_iter(textures)))
    });
    parts.collect()
}
