//! A prim's stack of transform operations.

use glam::{DAffine3, DQuat, DVec3};

use super::stage::{Attribute, Prim, Time};
use crate::loading::Result;

const RESET: &str = "!resetXformStack!";

pub(super) struct XformStack<'a> {
    /// The operations, from the outermost to the one that is applied first.
    operations: Vec<Operation<'a>>,
    /// Whether the transform is relative to the world, and not to the parent.
    pub is_reset: bool,
}

struct Operation<'a> {
    /// Such as `translate` or `rotateXYZ`.
    kind: String,
    value: Attribute<'a>,
    is_inverted: bool,
}

impl<'a> XformStack<'a> {
    pub fn of(prim: Prim<'a>) -> Self {
        let is_xformable = !matches!(prim.type_name(), "" | "Scope");
        let order: Vec<String> =
            prim.get("xformOpOrder").filter(|_| is_xformable).unwrap_or_default();
        let reset = order.iter().rposition(|name| name == RESET);
        let operations = order[reset.map_or(0, |place| place + 1)..].iter().filter_map(|entry| {
            let name = entry.trim_start_matches("!invert!");
            let kind = name.split(':').nth(1)?.into();
            Some(Operation { kind, value: prim.attribute(name)?, is_inverted: name != entry })
        });
        Self { operations: operations.collect(), is_reset: reset.is_some() }
    }

    /// The times of all samples. Each operation will be evaluated at each, which is charged here.
    pub fn times(&self, prim: Prim) -> Result<Vec<f64>> {
        let times = Attribute::times_of(self.operations.iter().map(|operation| &operation.value));
        prim.stage.loading.reserve(times.len(), 8 * self.operations.len(), "transform samples")?;
        Ok(times)
    }

    pub fn at(&self, time: Time) -> DAffine3 {
        let matrices = self.operations.iter().filter_map(|operation| operation.at(time));
        matrices.fold(DAffine3::IDENTITY, |outer, inner| outer * inner)
    }
}

impl Operation<'_> {
    fn at(&self, time: Time) -> Option<DAffine3> {
        let (verb, axes) =
            self.kind.split_at(self.kind.find(['X', 'Y', 'Z']).unwrap_or(self.kind.len()));
        let axes = axes.bytes().filter_map(|letter| b"XYZ".iter().position(|&axis| axis == letter));
        // An operation along one axis has one number, and leaves the others alone.
        let vector = |neutral: f64| {
            let value: DVec3 = self.value.at(time)?;
            let only = axes.clone().next();
            let component = |axis: usize| {
                if only.is_none_or(|only| only == axis) { value[axis] } else { neutral }
            };
            Some(DVec3::from([0, 1, 2].map(component)))
        };
        let matrix = match verb {
            "translate" => DAffine3::from_translation(vector(0.0)?),
            "scale" => DAffine3::from_scale(vector(1.0)?),
            "rotate" => {
                let degrees: DVec3 = self.value.at(time)?;
                let turn = |axis: usize| {
                    DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians())
                };
                DAffine3::from_quat(
                    axes.take(3).fold(DQuat::IDENTITY, |earlier, axis| turn(axis) * earlier),
                )
            }
            "orient" => DAffine3::from_quat(self.value.at(time)?),
            "transform" => self.value.at(time)?,
            _ => return None,
        };
        Some(if self.is_inverted { matrix.inverse() } else { matrix })
    }
}
