//! The stack of transforms that places a node.

use glam::{DAffine3, DMat3, DMat4, DVec3};

use super::document::{Collada, Element};
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// One transform of a stack, with the numbers that an animation can replace.
#[derive(Clone)]
pub(super) struct Step<'a> {
    pub kind: &'a str,
    pub sid: Option<&'a str>,
    pub numbers: Vec<f64>,
}

/// How many numbers an element has, if it is a transform.
pub(super) fn width_of(kind: &str) -> Option<usize> {
    match kind {
        "translate" | "scale" => Some(3),
        "rotate" => Some(4),
        "skew" => Some(7),
        "lookat" => Some(9),
        "matrix" => Some(16),
        _ => None,
    }
}

/// The transform from a node to its parent. The last step acts first.
pub(super) fn product(stack: &[Step]) -> DAffine3 {
    stack.iter().fold(DAffine3::IDENTITY, |outer, step| outer * step.matrix())
}

/// The matrix whose 16 numbers are given row by row.
pub(super) fn from_rows(numbers: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(numbers).transpose())
}

impl<'a> Step<'a> {
    pub fn read(element: Element<'a>, kind: &'a str, collada: &Collada) -> Result<Self> {
        let numbers = collada.numbers(element)?;
        let (found, needed) = (numbers.len(), width_of(kind).unwrap_or_default());
        if found != needed {
            return Err(element.broken(format_args!("it needs {needed} numbers, and has {found}")));
        }
        Ok(Self { kind, sid: element.attribute("sid"), numbers })
    }

    pub fn matrix(&self) -> DAffine3 {
        let vector = |start: usize| DVec3::from_slice(&self.numbers[start..]);
        match self.kind {
            "translate" => DAffine3::from_translation(vector(0)),
            "scale" => DAffine3::from_scale(vector(0)),
            "rotate" => match vector(0).try_normalize() {
                Some(axis) => DAffine3::from_axis_angle(axis, self.numbers[3].to_radians()),
                None => DAffine3::IDENTITY,
            },
            "skew" => skew(self.numbers[0].to_radians(), vector(1), vector(4)),
            "lookat" => look_at(vector(0), vector(3), vector(6)),
            _ => from_rows(&self.numbers),
        }
    }
}

/// Stands at `eye`, with −Z towards `interest`.
fn look_at(eye: DVec3, interest: DVec3, up: DVec3) -> DAffine3 {
    let back = (eye - interest).normalize_or(DVec3::Z);
    let right = up.cross(back).normalize_or(back.any_orthonormal_vector());
    DAffine3::from_cols(right, back.cross(right), back, eye)
}

/// RenderMan's skew, which shifts points along `along` so that `turned` turns towards it by `angle`.
fn skew(angle: f64, turned: DVec3, along: DVec3) -> DAffine3 {
    let along = along.normalize_or_zero();
    let across = turned.reject_from_normalized(along).normalize_or_zero();
    let before = turned.dot(along).atan2(turned.dot(across));
    let shift = along * ((before + angle).tan() - before.tan());
    let shear = DMat3::from_cols(shift * across.x, shift * across.y, shift * across.z);
    DAffine3::from_mat3(DMat3::IDENTITY + shear)
}
