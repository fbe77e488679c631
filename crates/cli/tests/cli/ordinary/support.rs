//! Small models in each format, and what their pictures hold.

use std::path::{Path, PathBuf};

use pyrolith::Image;
use pyrolith::glam::Vec3;
use serde_json::{Value, json};

pub use crate::support::*;

/// The pixels that a ball and a cube cover when they are framed alone.
pub const BALL: usize = 3298;
pub const CUBE: usize = 6839;
/// The sRGB codes 200, 60 and 30.
pub const BRICK: [f32; 3] = [0.578, 0.045, 0.013];
pub const BRICK_CODES: [u8; 3] = [200, 60, 30];

pub fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/cases").join(name)
}

pub fn case_text(name: &str) -> String {
    std::fs::read_to_string(case(name)).unwrap()
}

pub fn case_json(name: &str) -> Value {
    serde_json::from_str(&case_text(name)).unwrap()
}

pub struct Picture {
    pub image: Image,
    pub ids: Vec<u32>,
    pub base_colors: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub meta: Value,
    warnings: Vec<String>,
}

impl Folder {
    #[track_caller]
    pub fn picture(&self, file: impl AsRef<Path>, options: &str) -> Picture {
        let outcome = self.try_picture(file, options).exits(0, "");
        let warnings = outcome.stderr.lines().filter(|line| line.starts_with("warning: "));
        Picture {
            image: Image::load(self.path("x.png")).unwrap(),
            ids: self.array("x.id.npy"),
            base_colors: self.array("x.base_color.npy"),
            normals: self.array("x.normal.npy"),
            meta: self.json("x.meta.json"),
            warnings: warnings
                // Which of these there are depends on the adapter, and not on the file.
                .filter(|line| !line.contains("software") && !line.starts_with("warning: vkGet"))
                .map(String::from)
                .collect(),
        }
    }

    pub fn try_picture(&self, file: impl AsRef<Path>, options: &str) -> Outcome {
        let view = "--size 160x120 --background transparent --aov id,base_color,normal";
        run(self.command(&format!("render -o x.png {view} {QUICK} {options}")).arg(file.as_ref()))
    }

    /// The picture of a file that is written first.
    #[track_caller]
    pub fn picture_of(&self, name: &str, bytes: impl AsRef<[u8]>) -> Picture {
        self.write(name, bytes);
        self.picture(name, "")
    }

    #[track_caller]
    pub fn picture_of_gltf(&self, gltf: &Gltf, options: &str) -> Picture {
        gltf.write(&self.path("own.gltf"));
        self.picture("own.gltf", options)
    }
}

#[track_caller]
pub fn picture(name: &str, options: &str) -> Picture {
    Folder::new().picture(case(name), options)
}

impl Picture {
    pub fn covered<'a, T>(&'a self, values: &'a [T]) -> impl Iterator<Item = &'a T> {
        values.iter().zip(&self.ids).filter(|(_, id)| **id != 0).map(|(value, _)| value)
    }

    pub fn pixels(&self) -> usize {
        self.covered(&self.ids).count()
    }

    /// The share of what is covered in which `holds` is true.
    pub fn share<T>(&self, values: &[T], holds: impl Fn(&T) -> bool) -> f32 {
        self.covered(values).filter(|value| holds(value)).count() as f32 / self.pixels() as f32
    }

    /// The share whose normals point away from the default camera.
    pub fn share_facing_away(&self) -> f32 {
        self.share(&self.normals, |normal| normal.dot(Vec3::new(0.470, 0.342, 0.814)) < 0.0)
    }

    /// Asserts the count of covered pixels to within 1%, for the rounding of other drivers.
    #[track_caller]
    pub fn covers(self, pixels: usize) -> Self {
        assert!(self.pixels().abs_diff(pixels) * 100 <= pixels, "{} pixels", self.pixels());
        self
    }

    #[track_caller]
    pub fn covers_over(self, pixels: usize) -> Self {
        assert!(self.pixels() > pixels, "{} pixels", self.pixels());
        self
    }

    #[track_caller]
    pub fn has_color(self, expected: [f32; 3]) -> Self {
        let mean = self.covered(&self.base_colors).sum::<Vec3>() / self.pixels() as f32;
        assert!(mean.abs_diff_eq(expected.into(), 0.01), "{mean}");
        self
    }

    /// Asserts that there is one warning for each of the `expected` phrases, and that it has that phrase.
    #[track_caller]
    pub fn warns(self, expected: &[&str]) -> Self {
        let is_there = |part: &&str| self.warnings.iter().any(|warning| warning.contains(part));
        let agrees = self.warnings.len() == expected.len() && expected.iter().all(is_there);
        assert!(agrees, "{:#?}", self.warnings);
        self
    }

    #[track_caller]
    pub fn looks_like(self, other: &Self) -> Self {
        assert!(
            agreement(&self.image, &other.image, 2) > 0.999,
            "{}",
            agreement(&self.image, &other.image, 2)
        );
        self
    }
}

/// Polygons, to be written in any format.
#[derive(Clone)]
pub struct Polygons {
    pub positions: Vec<[f32; 3]>,
    pub faces: Vec<Vec<usize>>,
}

impl Polygons {
    /// A unit cube, centred on the origin.
    pub fn cube() -> Self {
        let positions = (0..8).map(|i| [4, 2, 1].map(|bit| if i & bit == 0 { -0.5 } else { 0.5 }));
        let faces =
            [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
        Self { positions: positions.collect(), faces: faces.map(Vec::from).into() }
    }

    /// A ball of radius 1, in quads.
    pub fn ball(rings: usize) -> Self {
        let point = |index: usize| {
            let [down, around] = [index / (2 * rings), index % (2 * rings)]
                .map(|step| std::f32::consts::PI * step as f32 / rings as f32);
            [down.sin() * around.cos(), down.cos(), down.sin() * around.sin()]
        };
        let quad = |index: usize| {
            let next = index - index % (2 * rings) + (index + 1) % (2 * rings);
            vec![index, next, next + 2 * rings, index + 2 * rings]
        };
        Self {
            positions: (0..2 * rings * (rings + 1)).map(point).collect(),
            faces: (0..2 * rings * rings).map(quad).collect(),
        }
    }

    pub fn with_face(mut self, corners: &[[f32; 3]]) -> Self {
        self.faces.push((self.positions.len()..).take(corners.len()).collect());
        self.positions.extend(corners);
        self
    }

    pub fn reversed(mut self) -> Self {
        self.faces.iter_mut().for_each(|face| face.reverse());
        self
    }

    pub fn doubled(mut self) -> Self {
        self.faces.extend(self.clone().reversed().faces);
        self
    }

    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        let fans = self
            .faces
            .iter()
            .flat_map(|face| face[1..].windows(2).map(|pair| [face[0], pair[0], pair[1]]));
        fans.map(|corners| corners.map(|index| self.positions[index]))
    }

    pub fn obj_vertices(&self, keyword: &str) -> String {
        self.positions.iter().map(|[x, y, z]| format!("{keyword} {x:.6} {y:.6} {z:.6}\n")).collect()
    }

    /// `corner` spells the number of a vertex.
    pub fn obj_faces(&self, corner: impl Fn(usize) -> String) -> String {
        let face = |face: &Vec<usize>| {
            face.iter().map(|i| format!(" {}", corner(i + 1))).collect::<String>()
        };
        self.faces.iter().map(|own| format!("f{}\n", face(own))).collect()
    }

    pub fn obj(&self) -> String {
        self.obj_vertices("v") + &self.obj_faces(|number| number.to_string())
    }

    /// Each vertex also has the `properties`, whose values `values` gives.
    pub fn ply(&self, properties: &[&str], values: impl Fn(usize) -> String) -> String {
        let declared: String = properties.iter().map(|own| format!("property {own}\n")).collect();
        let vertex = |(index, [x, y, z]): (usize, &[f32; 3])| {
            format!("{x:.6} {y:.6} {z:.6} {}\n", values(index))
        };
        let face = |face: &Vec<usize>| {
            face.iter().fold(face.len().to_string(), |row, i| format!("{row} {i}")) + "\n"
        };
        format!(
            "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n{declared}\
             element face {}\nproperty list uchar int vertex_indices\nend_header\n{}{}",
            self.positions.len(),
            self.faces.len(),
            self.positions.iter().enumerate().map(vertex).collect::<String>(),
            self.faces.iter().map(face).collect::<String>(),
        )
    }

    pub fn text_stl(&self) -> String {
        let facet = |corners: [[f32; 3]; 3]| {
            let vertices =
                corners.map(|[x, y, z]| format!("vertex {x:.4} {y:.4} {z:.4}\n")).concat();
            format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
        };
        format!("solid s\n{}endsolid s\n", self.triangles().map(facet).collect::<String>())
    }

    /// `field` gives the last two bytes of each facet.
    pub fn binary_stl(&self, header: &[u8], field: impl Fn(usize) -> u16) -> Vec<u8> {
        let mut bytes = header.to_vec();
        bytes.resize(80, b' ');
        bytes.extend((self.triangles().count() as u32).to_le_bytes());
        for (index, corners) in self.triangles().enumerate() {
            bytes.extend(
                [&[0; 12], bytemuck::bytes_of(&corners), &field(index).to_le_bytes()[..]].concat(),
            );
        }
        bytes
    }

    /// One node, whose triangles have no indices, in a white dielectric.
    pub fn gltf(&self) -> Gltf {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"material": 0}]}],
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
        });
        let corners: Vec<_> = self.triangles().flatten().collect();
        Gltf::from(json).with_floats(&attribute("POSITION"), &corners)
    }
}

/// The pointer to an attribute of the first primitive.
pub fn attribute(name: &str) -> String {
    format!("/meshes/0/primitives/0/attributes/{name}")
}

pub use pyrolith_testing::Gltf;

/// A square of two units that faces +Z, in the material that `statements` define.
pub fn write_square(folder: &Folder, header: &str, statements: &str) {
    let corners =
        "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 0 1";
    folder.write(
        "own.obj",
        format!("mtllib own.mtl\n{corners}\nusemtl m\nf 1/1/1 2/2/1 3/3/1 4/4/1\n"),
    );
    folder.write("own.mtl", format!("{header}\nnewmtl m\n{statements}\n"));
}
