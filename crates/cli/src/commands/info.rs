//! `pyrolith info`.

use std::collections::HashSet;
use std::fmt;

use pyrolith::assets::{Lens, Projection, Topology};
use pyrolith::glam::{DVec3, Vec3};
use pyrolith::{Document, Mesh, Scene};
use pyrolith_staging::{Axes, FileCamera, distinct_models};
use serde::Serialize;

use crate::arguments::Info;
use crate::error::Result;

use crate::inputs::Inputs;
use crate::{output, reading};

#[derive(Default, Serialize)]
struct Report {
    triangles: u64,
    points: u64,
    splats: u64,
    /// The highest degree of the splats' harmonics.
    sh_degree: Option<usize>,
    meshes: usize,
    materials: usize,
    textures: usize,
    bounds: Option<Bounds>,
    scenes: Vec<Option<String>>,
    cameras: Vec<Camera>,
    animations: Vec<Animation>,
    variants: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

#[derive(Serialize)]
struct Camera {
    index: usize,
    name: Option<String>,
    projection: &'static str,
}

#[derive(Serialize)]
struct Animation {
    index: usize,
    name: Option<String>,
    duration_s: f32,
}

pub fn run(info: &Info) -> Result<()> {
    let (Document { scene, warnings, .. }, _) =
        reading::open(&info.file, &info.reading, None, &Inputs::for_reading(&info.reading))?;
    let file_from_scene = Axes::of_scene(&scene, &info.file, None).file_from_scene(&scene);
    let to_file_axes = file_from_scene.matrix3.as_mat3();
    let mut bounds = scene.bounds();
    if !bounds.is_empty() {
        let corners = [bounds.min, bounds.max].map(|corner| to_file_axes * corner);
        bounds = pyrolith::assets::Bounds::of(corners);
    }
    let models = distinct_models(&scene);
    // A number widens through its shortest decimal, since a cast would print 0.1 as 0.10000000149.
    let widen = |number: f32| number.to_string().parse().unwrap_or(number.into());
    let in_file = |point: Vec3| {
        (DVec3::from(point.to_array().map(widen)) + file_from_scene.translation).into()
    };
    let animations = models.iter().flat_map(|model| model.animations().iter().enumerate());
    let animations = animations.map(|(index, animation)| Animation {
        index,
        name: animation.name().map(String::from),
        duration_s: animation.duration(),
    });
    let mut report = Report {
        bounds: (!bounds.is_empty())
            .then(|| Bounds { min: in_file(bounds.min), max: in_file(bounds.max) }),
        animations: animations.collect(),
        warnings,
        ..Report::default()
    };
    report.count_points_and_splats(&scene);
    match &models[..] {
        [model] if !Document::is_scene_file(&info.file) => report.describe_model(model),
        _ => report.describe_scene(&scene),
    }
    output::print(&report, info.json)
}

impl Report {
    fn count_points_and_splats(&mut self, scene: &Scene) {
        scene.for_each::<Mesh>(|_, mesh| {
            for geometry in mesh.primitives().iter().map(|part| part.geometry.get()) {
                if let Some(cloud) = geometry.splat_cloud() {
                    self.splats += cloud.len() as u64;
                    self.sh_degree = self.sh_degree.max(Some(cloud.degree()));
                } else if geometry.topology() == Topology::Points {
                    self.points += geometry.vertices().positions.len() as u64;
                }
            }
        });
    }

    /// Counts all that the file defines, whether it is used or not.
    fn describe_model(&mut self, model: &pyrolith::Model) {
        let summary = model.summary();
        self.meshes = summary.meshes;
        self.materials = summary.materials;
        self.textures = summary.textures;
        self.triangles = model.triangle_count();
        self.scenes = model.scenes().to_vec();
        self.variants = model.variants().to_vec();
        let cameras = model.cameras().iter().enumerate();
        self.cameras = cameras
            .map(|(index, camera)| Camera::new(index, camera.name.clone(), &camera.lens))
            .collect();
    }

    /// Counts the distinct meshes, materials and textures that the scene shows.
    fn describe_scene(&mut self, scene: &Scene) {
        let (mut meshes, mut materials, mut images) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for mesh in
            scene.entities_with::<Mesh>().into_iter().filter_map(|entity| scene.shown_mesh(entity))
        {
            meshes.insert(Vec::from_iter(mesh.primitives().iter().map(|part| part.geometry.id())));
            for part in mesh.primitives() {
                self.triangles += part.geometry.get().triangle_count() as u64;
                if materials.insert(part.material.id()) {
                    images.extend(
                        part.material.get().textures.values().map(|texture| texture.image.id()),
                    );
                }
            }
        }
        self.meshes = meshes.len();
        self.materials = materials.len();
        self.textures = images.len();
        for FileCamera { index, names, entity } in FileCamera::all(scene) {
            if let Some(lens) = scene.get::<Lens>(entity) {
                self.cameras.push(Camera::new(index, names.first().cloned(), &lens));
            }
        }
    }
}

impl Camera {
    fn new(index: usize, name: Option<String>, lens: &Lens) -> Self {
        let is_orthographic = matches!(lens.projection, Projection::Orthographic { .. });
        Self {
            index,
            name,
            projection: if is_orthographic { "orthographic" } else { "perspective" },
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names are quoted, so that one cannot pass for a line of the report or a terminal command.
        let quoted =
            |name: &Option<String>| name.as_ref().map_or("unnamed".into(), |n| format!("{n:?}"));
        writeln!(f, "triangles  {}", self.triangles)?;
        if self.points > 0 {
            writeln!(f, "points     {}", self.points)?;
        }
        if let Some(degree) = self.sh_degree {
            writeln!(f, "splats     {}, with harmonics of degree {degree}", self.splats)?;
        }
        writeln!(f, "meshes     {}", self.meshes)?;
        writeln!(f, "materials  {}", self.materials)?;
        writeln!(f, "textures   {}", self.textures)?;
        match &self.bounds {
            Some(Bounds { min, max }) => writeln!(f, "bounds     {min:?} to {max:?}")?,
            None => writeln!(f, "bounds     none: there is no geometry")?,
        }
        for (index, name) in self.scenes.iter().enumerate() {
            writeln!(f, "scene      {index}: {}", quoted(name))?;
        }
        for Camera { index, name, projection } in &self.cameras {
            writeln!(f, "camera     {index}: {}, {projection}", quoted(name))?;
        }
        for Animation { index, name, duration_s } in &self.animations {
            writeln!(f, "animation  {index}: {}, {duration_s} s", quoted(name))?;
        }
        for (index, name) in self.variants.iter().enumerate() {
            writeln!(f, "variant    {index}: {name:?}")?;
        }
        for warning in &self.warnings {
            writeln!(f, "warning    {warning}")?;
        }
        Ok(())
    }
}
