//! Writes all the clouds that a scene shows as one plain PLY file of 3DGS.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use crate::formats::gltf::write::Export;
use crate::formats::splats::UPRIGHT_FROM_PLY;
use crate::{Geometry, SplatCloud, SplatColorSpace};

/// A cloud where one node shows it.
struct Placed {
    geometry: Arc<Geometry>,
    file_from_cloud: DAffine3,
    tint: Vec3,
}

/// What all rows of the file have in common.
struct Layout {
    coefficients: usize,
    has_doubles: bool,
    is_antialiased: bool,
}

/// The bytes of the file, and a warning for each kind of thing that it cannot hold.
pub(crate) fn encode(export: &Export) -> Result<(Vec<u8>, Vec<String>), String> {
    let mut warnings = Vec::new();
    let clouds = shown_clouds(export, &mut warnings);
    if clouds.is_empty() {
        return Err(
            "its name ends in .ply, which is for Gaussian splats, and the scene shows none \
                    (.glb holds meshes and points)"
                .into(),
        );
    }
    let layout = Layout::of(&clouds, export.origin, &mut warnings);
    let count: usize = clouds.iter().map(|placed| placed.cloud().len()).sum();
    let header = layout.header(count);
    let length = header.len() + count * layout.row_bytes();
    let mut bytes = bytemuck::allocation::try_zeroed_vec(length)
        .map_err(|()| format!("there is no memory for its {length} bytes"))?;
    let (start, mut rest) = bytes.split_at_mut(header.len());
    start.copy_from_slice(header.as_bytes());
    for placed in &clouds {
        let rows;
        (rows, rest) = rest.split_at_mut(placed.cloud().len() * layout.row_bytes());
        let baked = placed.baked();
        rows.par_chunks_mut(layout.row_bytes()).enumerate().for_each(|(splat, row)| {
            layout.write_row(placed.position(splat), &baked, splat, row);
        });
    }
    Ok((bytes, warnings))
}

fn shown_clouds(export: &Export, warnings: &mut Vec<String>) -> Vec<Placed> {
    // Half a turn is its own inverse.
    let top = DAffine3::from_mat3(UPRIGHT_FROM_PLY) * DAffine3::from_translation(export.origin);
    // A hidden node has no transform, and so its descendants have none.
    let mut transforms = Vec::<Option<DAffine3>>::new();
    let (mut clouds, mut has_others) = (Vec::new(), false);
    for node in &export.nodes {
        let above = node.parent.map_or(Some(top), |parent| transforms[parent]);
        let own = above.map(|above| above * node.transform.matrix().as_daffine3());
        let shown = own.filter(|own| !node.is_hidden && own.is_finite());
        transforms.push(shown);
        let Some(file_from_cloud) = shown else { continue };
        let geometries = node.primitives.iter().map(|each| each.primitive.geometry.get());
        for geometry in geometries.filter(|geometry| !geometry.is_empty()) {
            if geometry.splat_cloud().is_some() {
                clouds.push(Placed {
                    geometry,
                    file_from_cloud,
                    tint: node.tint.unwrap_or(Vec3::ONE),
                });
            } else {
                has_others = true;
            }
        }
    }
    if has_others {
        warnings.push("the file holds only splats, so meshes and points were left out".into());
    }
    if clouds.iter().any(|placed| placed.cloud().color_space == SplatColorSpace::Linear) {
        warnings
            .push("PLY has no linear colours, so those became sRGB, and blend differently".into());
    }
    clouds
}

impl Placed {
    fn cloud(&self) -> &SplatCloud {
        self.geometry.splat_cloud().expect("only clouds are placed")
    }

    fn position(&self, splat: usize) -> DVec3 {
        self.file_from_cloud.transform_point3(self.cloud().positions[splat].as_dvec3())
    }

    /// The cloud with the shapes and the colours that the file is to have.
    fn baked(&self) -> Cow<'_, SplatCloud> {
        let mut cloud = Cow::Borrowed(self.cloud());
        if self.file_from_cloud.matrix3 != DMat3::IDENTITY {
            cloud.to_mut().transform(self.file_from_cloud.matrix3);
        }
        if self.tint != Vec3::ONE {
            cloud.to_mut().tint(self.tint);
        }
        if cloud.color_space == SplatColorSpace::Linear {
            cloud.to_mut().encode_as_srgb();
        }
        cloud
    }
}

impl Layout {
    fn of(clouds: &[Placed], origin: DVec3, warnings: &mut Vec<String>) -> Self {
        let splats_with = |is_antialiased: bool| -> usize {
            let clouds = clouds.iter().map(Placed::cloud);
            clouds.filter(|cloud| cloud.is_antialiased == is_antialiased).map(SplatCloud::len).sum()
        };
        let (antialiased, plain) = (splats_with(true), splats_with(false));
        if antialiased > 0 && plain > 0 {
            warnings
                .push("only some clouds are anti-aliased, and the file follows most splats".into());
        }
        // Many readers take only floats, so doubles are for survey coordinates that need them.
        let needs_doubles = |placed: &Placed| {
            let positions = (0..placed.cloud().len()).into_par_iter().map(|i| placed.position(i));
            positions.any(|position| position.as_vec3().as_dvec3() != position)
        };
        Self {
            coefficients: clouds
                .iter()
                .map(|each| each.cloud().coefficient_count())
                .fold(1, usize::max),
            has_doubles: origin != DVec3::ZERO && clouds.iter().any(needs_doubles),
            is_antialiased: antialiased > plain,
        }
    }

    /// The properties that follow the position, in the order of 3DGS, which some viewers rely on.
    fn floats(&self) -> impl Iterator<Item = String> {
        let numbered = |name: &'static str, count| (0..count).map(move |i| format!("{name}_{i}"));
        (["nx", "ny", "nz"].map(String::from).into_iter())
            .chain(numbered("f_dc", 3))
            .chain(numbered("f_rest", 3 * (self.coefficients - 1)))
            .chain(["opacity".into()])
            .chain(numbered("scale", 3))
            .chain(numbered("rot", 4))
    }

    fn header(&self, count: usize) -> String {
        let mut lines = vec!["ply".into(), "format binary_little_endian 1.0".into()];
        if self.is_antialiased {
            lines.push("comment SplatRenderMode: mip".into());
        }
        lines.push(format!("element vertex {count}"));
        let scalar = if self.has_doubles { "double" } else { "float" };
        lines.extend(["x", "y", "z"].map(|name| format!("property {scalar} {name}")));
        lines.extend(self.floats().map(|name| format!("property float {name}")));
        lines.join("\n") + "\nend_header\n"
    }

    fn position_bytes(&self) -> usize {
        if self.has_doubles { size_of::<DVec3>() } else { size_of::<Vec3>() }
    }

    fn row_bytes(&self) -> usize {
        self.position_bytes() + size_of::<[f32; 11]>() + self.coefficients * size_of::<Vec3>()
    }

    fn write_row(&self, position: DVec3, cloud: &SplatCloud, splat: usize, row: &mut [u8]) {
        /// These limits keep logarithms finite, and still read back as 0 and 1 to a float's precision.
        const LEAST_LOG: f32 = -80.0;
        const GREATEST_LOGIT: f32 = 20.0;
        let (start, rest) = row.split_at_mut(self.position_bytes());
        if self.has_doubles {
            start.copy_from_slice(position.to_array().map(f64::to_le_bytes).as_flattened());
        } else {
            start.copy_from_slice(
                position.as_vec3().to_array().map(f32::to_le_bytes).as_flattened(),
            );
        }
        let harmonics = cloud.harmonics_of(splat);
        let higher = (0..3).flat_map(|channel| {
            (1..self.coefficients).map(move |i| harmonics.get(i).map_or(0.0, |rgb| rgb[channel]))
        });
        let opacity = cloud.opacities[splat];
        let [x, y, z, w] = cloud.rotations[splat].to_array();
        let floats = ([0.0; 3].into_iter())
            .chain(harmonics[0].to_array())
            .chain(higher)
            .chain([(opacity / (1.0 - opacity)).ln().clamp(LEAST_LOG, GREATEST_LOGIT)])
            .chain(cloud.scales[splat].to_array().map(|scale| scale.ln().max(LEAST_LOG)))
            .chain([w, x, y, z]);
        for (bytes, float) in rest.as_chunks_mut().0.iter_mut().zip(floats) {
            *bytes = float.to_le_bytes();
        }
    }
}
