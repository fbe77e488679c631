//! `pyrolith info`.

use std::fmt;

use pyrolith::assets::{Lens, Projection};
use pyrolith::glam::{DVec3, Vec3};
use pyrolith::{Scene, Transform};
use serde::Serialize;

use crate::arguments::Info;
use crate::failure::Result;
use crate::output;
use crate::reading::load_model;

#[derive(Serialize)]
struct Report {
    triangles: u64,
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
    let model = load_model(&info.file, &info.reading)?;
    let mut scene = Scene::new();
    scene.spawn_model(&model, Transform::IDENTITY);
    let (bounds, summary) = (scene.bounds(), model.summary());
    // Through its shortest decimal, since 0.1 widens to 0.10000000149.
    let widen = |number: f32| number.to_string().parse().unwrap_or(number.into());
    let in_file = |point: Vec3| (DVec3::from(point.to_array().map(widen)) + scene.origin()).into();
    let camera = |(index, (name, lens)): (usize, &(Option<String>, Lens))| Camera {
        index,
        name: name.clone(),
        projection: match lens.projection {
            Projection::Orthographic { .. } => "orthographic",
            _ => "perspective",
        },
    };
    let animations = model.animations().iter().enumerate().map(|(index, animation)| Animation {
        index,
        name: animation.name().map(String::from),
        duration_s: animation.duration(),
    });
    let report = Report {
        triangles: model.triangle_count(),
        meshes: summary.meshes,
        materials: summary.materials,
        textures: summary.textures,
        bounds: (!bounds.is_empty())
            .then(|| Bounds { min: in_file(bounds.min), max: in_file(bounds.max) }),
        scenes: model.scenes().to_vec(),
        cameras: model.cameras().iter().enumerate().map(camera).collect(),
        animations: animations.collect(),
        variants: model.variants().to_vec(),
        warnings: model.warnings().to_vec(),
    };
    output::print(&report, info.json)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Quoted, so that a name cannot pass for a line of the report or a terminal command.
        let quoted =
            |name: &Option<String>| name.as_ref().map_or("unnamed".into(), |n| format!("{n:?}"));
        writeln!(f, "triangles  {}", self.triangles)?;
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
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning    {warning}"))
    }
}
