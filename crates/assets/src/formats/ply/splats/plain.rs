//! The PLY file of 3DGS, which has a splat's parameters as they are trained: the logit of its
//! opacity, and the logarithms of its scales.

use glam::{DVec3, Quat, Vec3};

use super::tables::{Row, Table};
use super::{higher_harmonics, require};
use crate::SplatCloud;
use crate::formats::ply::header::{Element, Scalar};
use crate::formats::splats::{self, SplatMut, quat_from_wxyz};
use crate::formats::surface;
use crate::loading::{LoadContext, Result};

const CONSTANT_HARMONIC: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];
/// Nerfstudio can write these in place of harmonics.
const COLOR: [&str; 3] = ["red", "green", "blue"];

pub(super) fn is_in(element: &Element) -> bool {
    element.find_all(&[["opacity", "scale_0"]]).is_some()
        && element.find_all(&[CONSTANT_HARMONIC, COLOR]).is_some()
}

/// The cloud, and the origin that its positions are measured from.
pub(super) fn read(table: &Table, loading: &LoadContext) -> Result<(SplatCloud, DVec3)> {
    const SAMPLED_ROWS: usize = 1024;
    let columns = Columns::find(table.element, loading)?;
    let first = table.read(0..table.len().min(SAMPLED_ROWS))?;
    let origin =
        surface::origin_for(&Vec::from_iter(first.rows().map(|row| columns.position(row))));
    let mut cloud = splats::decode(table.len(), 1 + columns.higher.len(), loading, |block| {
        let slab = table.read(block.range.clone())?;
        for (splat, row) in block.zip(slab.rows()) {
            columns.decode(row, origin, splat);
        }
        Ok(())
    })?;
    cloud.is_antialiased = columns.filter.is_some();
    Ok((cloud, origin))
}

/// The properties that have each of a splat's parameters.
struct Columns {
    position: [usize; 3],
    rotation: Option<[usize; 4]>,
    /// The discs of 2DGS have no third scale.
    scale: [Option<usize>; 3],
    opacity: usize,
    color: Color,
    higher: Vec<[usize; 3]>,
    /// The standard deviation of Mip-Splatting's smoothing filter.
    filter: Option<usize>,
}

enum Color {
    Harmonic([usize; 3]),
    Levels { channels: [usize; 3], white: f32 },
}

impl Columns {
    fn find(element: &Element, loading: &LoadContext) -> Result<Self> {
        let find = |name| element.find(&[name], false);
        let [opacity, first_scale] = require(element, ["opacity", "scale_0"])?;
        let is_round = find("scale_1").is_none();
        Ok(Self {
            position: require(element, ["x", "y", "z"])?,
            rotation: (!is_round)
                .then(|| require(element, ["rot_0", "rot_1", "rot_2", "rot_3"]))
                .transpose()?,
            scale: if is_round {
                [Some(first_scale); 3]
            } else {
                ["scale_0", "scale_1", "scale_2"].map(find)
            },
            opacity,
            color: Color::find(element)?,
            higher: higher_harmonics(element, loading)?,
            filter: find("filter_3d"),
        })
    }

    fn position(&self, row: Row) -> DVec3 {
        self.position.map(|property| row.double(property)).into()
    }

    fn decode(&self, row: Row, origin: DVec3, mut splat: SplatMut) {
        *splat.position = (self.position(row) - origin).as_vec3();
        *splat.rotation =
            self.rotation.map_or(Quat::IDENTITY, |wxyz| quat_from_wxyz(wxyz.map(|p| row.float(p))));
        *splat.scale = self.scale.map(|axis| axis.map_or(0.0, |p| row.float(p).exp())).into();
        *splat.opacity = 1.0 / (1.0 + (-row.float(self.opacity)).exp());
        splat.harmonics[0] = match self.color {
            Color::Harmonic(channels) => row.vector(channels),
            Color::Levels { channels, white } => {
                SplatCloud::harmonic_of(row.vector(channels) / white)
            }
        };
        for (harmonic, &channels) in splat.harmonics[1..].iter_mut().zip(&self.higher) {
            *harmonic = row.vector(channels);
        }
        if let Some(filter) = self.filter {
            smooth(&mut splat, row.float(filter));
        }
    }
}

impl Color {
    fn find(element: &Element) -> Result<Self> {
        if let Some(channels) = element.find_all(&[CONSTANT_HARMONIC]) {
            return Ok(Self::Harmonic(channels));
        }
        let channels = require(element, COLOR)?;
        let white = match element.properties[channels[0]].scalar {
            Scalar::F32 | Scalar::F64 => 1.0,
            Scalar::U16 => 65535.0,
            _ => 255.0,
        };
        Ok(Self::Levels { channels, white })
    }
}

/// Convolves a splat with a round Gaussian, which keeps its integral: Yu et al., "Mip-Splatting", 2024.
fn smooth(splat: &mut SplatMut, deviation: f32) {
    if deviation != 0.0 {
        let widened: Vec3 = splat.scale.map(|scale| scale.hypot(deviation));
        *splat.opacity *= (*splat.scale / widened).element_product();
        *splat.scale = widened;
    }
}
