//! Reads `KHR_gaussian_splatting`, its drafts, and its compression with SPZ.

use glam::{Quat, Vec3, Vec4};
use rayon::prelude::*;

use super::attributes::{Accessors, Attributes};
use super::schema::Splatting;
use super::{GltfFile, Result};
use crate::formats::splats::{self, SplatMut};
use crate::loading::{broken, collect_in_order};
use crate::{SplatCloud, SplatColorSpace};

pub(super) const SPLATTING: &str = "KHR_gaussian_splatting";
/// The `extras` of a primitive whose splats were trained with anti-aliasing, which glTF cannot say.
pub(super) const ANTIALIASED: &str = "pyrolithAntialiased";
pub(super) const SRGB: &str = "srgb_rec709_display";
pub(super) const LINEAR: &str = "lin_rec709_display";

/// The name of the harmonic that is at `index` in a splat's list.
pub(super) fn harmonic_name(index: usize) -> String {
    let degree = index.isqrt();
    format!("SH_DEGREE_{degree}_COEF_{}", index - degree * degree)
}

pub(super) fn read(
    source: &GltfFile,
    json: &Splatting,
    accessors: &Accessors,
    indices: Option<usize>,
) -> Result<SplatCloud> {
    let mut cloud = match json.spz_view() {
        #[cfg(feature = "spz")]
        Some(view) => read_spz(source, view, accessors["POSITION"])?,
        _ => read_accessors(source, accessors, indices)?,
    };
    let unknown = |what: &str, name: &str| {
        source.warn(format!("the splats' {what} {name:?} is not supported, and was ignored"));
    };
    match json.color_space.as_deref() {
        None | Some(SRGB | "BT.709-sRGB" | "BT.709") => {}
        Some(LINEAR) => cloud.color_space = SplatColorSpace::Linear,
        Some(other) => unknown("colour space", other),
    }
    if let Some(kernel) = json.kernel.as_deref().filter(|&kernel| kernel != "ellipse") {
        unknown("kernel", kernel);
    }
    source.loading.drop_non_finite_splats(&mut cloud);
    Ok(cloud)
}

/// The extension has SPZ's own axes turned to glTF's, but Cesium's tools store glTF's axes as they are.
/// The bounds that the accessor of the positions declares tell which was done.
#[cfg(feature = "spz")]
fn read_spz(source: &GltfFile, view: usize, positions: usize) -> Result<SplatCloud> {
    use crate::Bounds;

    let decoded = splats::spz::decode(source.view(view)?, source.loading);
    let (mut cloud, upright) = super::in_item("bufferViews", view, decoded)?;
    if let Some([min, max]) = source.accessor(positions)?.bounds() {
        let declared = Vec3::from(min).midpoint(max.into()).as_dvec3();
        let stored = Bounds::of(cloud.positions.iter().copied()).center().as_dvec3();
        if declared.distance(upright * stored) < declared.distance(stored) {
            cloud.transform(upright);
        }
    }
    Ok(cloud)
}

fn read_accessors(
    source: &GltfFile,
    accessors: &Accessors,
    indices: Option<usize>,
) -> Result<SplatCloud> {
    let (attributes, indices) = Attributes::new(source, accessors, indices, None)?;
    let columns = Columns::read(source, &attributes, accessors)?;
    splats::decode(indices.len(), columns.harmonics.len(), source.loading, |block| {
        for (&index, splat) in indices[block.range.clone()].iter().zip(block) {
            columns.copy(index as usize, splat);
        }
        Ok(())
    })
}

/// The values of each attribute, all of one length.
struct Columns {
    positions: Vec<Vec3>,
    rotations: Vec<Vec4>,
    scales: Vec<Vec3>,
    opacities: Vec<f32>,
    harmonics: Vec<Vec<Vec3>>,
}

impl Columns {
    fn read(source: &GltfFile, attributes: &Attributes, accessors: &Accessors) -> Result<Self> {
        let has = |name: &str| spelling(attributes, name).is_some();
        // The drafts have a colour and an opacity in place of these two attributes.
        let (has_opacities, has_constant) = (has("OPACITY"), has(&harmonic_name(0)));
        let mut colors = Vec::new();
        if !has_opacities || !has_constant {
            colors = whole(attributes.read_colors(None, 1.0)?, attributes, "colour and opacity")?;
        }
        let is_higher = |name: &&String| name.contains("SH_DEGREE_") && !name.contains("DEGREE_0");
        let stored = 1 + accessors.keys().filter(is_higher).count();
        let harmonic = |index: usize| match index {
            0 if !has_constant => {
                Ok(colors.iter().map(|color| SplatCloud::harmonic_of(color.truncate())).collect())
            }
            _ => column::<3, Vec3>(attributes, &harmonic_name(index)),
        };
        let kept = 0..splats::kept_coefficients(stored, source.loading);
        Ok(Self {
            positions: attributes.read::<3, _>("POSITION")?,
            rotations: column::<4, _>(attributes, "ROTATION")?,
            scales: linear_scales(column::<3, _>(attributes, "SCALE")?, source),
            opacities: if has_opacities {
                column::<1, [f32; 1]>(attributes, "OPACITY")?.into_flattened()
            } else {
                colors.iter().map(|color| color.w).collect()
            },
            harmonics: collect_in_order(kept.into_par_iter().map(harmonic))?,
        })
    }

    fn copy(&self, index: usize, splat: SplatMut) {
        *splat.position = self.positions[index];
        *splat.rotation = Quat::from_vec4(self.rotations[index]);
        *splat.scale = self.scales[index];
        *splat.opacity = self.opacities[index];
        for (harmonic, column) in splat.harmonics.iter_mut().zip(&self.harmonics) {
            *harmonic = column[index];
        }
    }
}

/// The name that a primitive has for one of the extension's attributes. Drafts have `_SCALE`.
fn spelling(attributes: &Attributes, name: &str) -> Option<String> {
    [format!("{SPLATTING}:{name}"), format!("_{name}")]
        .into_iter()
        .find(|name| attributes.has(name))
}

fn column<const N: usize, T: From<[f32; N]>>(
    attributes: &Attributes,
    name: &str,
) -> Result<Vec<T>> {
    let values = spelling(attributes, name).map(|name| attributes.read::<N, T>(&name));
    whole(values.transpose()?.unwrap_or_default(), attributes, name)
}

fn whole<T>(values: Vec<T>, attributes: &Attributes, what: &str) -> Result<Vec<T>> {
    if values.len() < attributes.len() {
        return Err(broken!("some of its splats have no {what}"));
    }
    Ok(values)
}

/// One draft has the logarithms of the scales, most of which are negative, as no scale may be.
fn linear_scales(mut scales: Vec<Vec3>, source: &GltfFile) -> Vec<Vec3> {
    if 2 * scales.par_iter().filter(|scale| scale.min_element() < 0.0).count() > scales.len() {
        source
            .warn("most of its splats' scales are negative, and were taken for logarithms".into());
        scales.par_iter_mut().for_each(|scale| *scale = scale.exp());
    }
    scales
}
