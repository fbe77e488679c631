//! URDF and MJCF. Python's tests compare their poses with MuJoCo's.

mod bad_input;
mod mjcf;
mod packages;
mod urdf;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Bounds, Model};

use crate::support::Folder;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n";

/// A robot of one link, with these contents in one visual.
fn one_visual(contents: &str) -> String {
    format!(r#"<robot name="r"><link name="a"><visual>{contents}</visual></link></robot>"#)
}

fn mesh(name: &str) -> String {
    format!(r#"<geometry><mesh filename="{name}"/></geometry>"#)
}

fn mjcf(contents: &str) -> Folder {
    Folder::of("a.xml", format!("<mujoco>{contents}</mujoco>"))
}

/// The model's box, in the axes of its file.
fn bounds(model: &Model) -> Bounds {
    let mut places = vec![Affine3A::IDENTITY];
    let mut bounds = Bounds::EMPTY;
    for node in &model.nodes()[1..] {
        let place = places[node.parent.unwrap()] * node.transform.matrix();
        for primitive in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
            primitive.geometry.get().extend_bounds(&place, &mut bounds);
        }
        places.push(place);
    }
    bounds
}

#[track_caller]
fn assert_size(model: &Model, expected: [f32; 3]) {
    let size = bounds(model).size();
    assert!(size.abs_diff_eq(Vec3::from(expected), 1e-4), "{size}");
}
