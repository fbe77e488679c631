//! A primitive's indices and vertex attributes, from accessors or from `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;
use std::ops::Range;

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use glam::{Vec3, Vec4};

use super::schema::Draco;
use super::{GltfFile, Result};
use crate::loading::broken;

pub(super) type Accessors = BTreeMap<String, usize>;

pub(super) struct Attributes<'a> {
    source: &'a GltfFile<'a>,
    accessors: &'a Accessors,
    draco: Option<(&'a Draco, draco_core::Mesh)>,
    /// How many vertices the file has for the primitive.
    count: usize,
    /// The range of vertices that the indices use. Many primitives can each use a little of one
    /// large accessor.
    used: Range<usize>,
}

impl<'a> Attributes<'a> {
    /// Opens a primitive's attributes, and returns its indices, which count from the first vertex
    /// used.
    pub fn new(
        source: &'a GltfFile<'a>,
        accessors: &'a Accessors,
        indices: Option<usize>,
        draco: Option<&'a Draco>,
    ) -> Result<(Self, Vec<u32>)> {
        let count = source.accessor(accessors["POSITION"])?.count;
        if let Some(json) = draco {
            let mesh = decode_draco(source, json, count, indices)?;
            let indices = mesh.faces().as_flattened().iter().map(|point| point.0).collect();
            let count = mesh.num_points();
            return Ok((
                Self { source, accessors, draco: Some((json, mesh)), count, used: 0..count },
                indices,
            ));
        }
        source.check_count(accessors["POSITION"])?;
        let mut indices = match indices {
            Some(accessor) => source.indices(accessor)?,
            None => (0..u32::try_from(count).map_err(|_| "it has too many vertices")?).collect(),
        };
        let first = indices.iter().copied().min().unwrap_or(0);
        let end = indices.iter().max().map_or(0, |&last| last as usize + 1);
        if end > count {
            return Err(broken!("the index {} is beyond the {count} vertices", end - 1));
        }
        for index in indices.iter_mut() {
            *index -= first;
        }
        Ok((Self { source, accessors, draco: None, count, used: first as usize..end }, indices))
    }

    pub fn has(&self, name: &str) -> bool {
        self.accessors.contains_key(name)
    }

    pub fn len(&self) -> usize {
        self.used.len()
    }

    /// Whether an attribute holds integers that are to be taken as they are.
    pub fn has_plain_integers(&self, name: &str) -> Result<bool> {
        const FLOAT: u32 = 5126;
        let accessor = self.source.accessor(self.accessors[name])?;
        Ok(accessor.component_type != FLOAT && !accessor.normalized)
    }

    /// The largest code of an attribute's type.
    pub fn largest_code(&self, name: &str) -> Result<f32> {
        self.source.largest_code(self.accessors[name])
    }

    /// An attribute's values, which are empty if the attribute is absent or too short.
    pub fn read<const N: usize, T: From<[f32; N]>>(&self, name: &str) -> Result<Vec<T>> {
        let Some(&accessor) = self.accessors.get(name) else { return Ok(Vec::new()) };
        let compressed =
            self.draco.as_ref().and_then(|(json, mesh)| Some((mesh, *json.attributes.get(name)?)));
        let Some((mesh, id)) = compressed else { return self.read_accessor(name, accessor) };
        let attribute = (mesh.attribute_by_unique_id(id))
            .filter(|attribute| usize::from(attribute.num_components()) == N)
            .ok_or_else(|| broken!("its Draco data has no {name} of {N} components"))?;
        let unit =
            if attribute.data_type().is_integral() { self.source.unit(accessor)? } else { None };
        let values = attribute.read_f32s(self.count, N);
        let convert = |value: f32| unit.map_or(value, |unit| (value / unit).max(-1.0));
        Ok(values
            .as_chunks()
            .0
            .iter()
            .map(|element: &[f32; N]| element.map(convert).into())
            .collect())
    }

    /// The vertices' colours, or those in a morph target's `accessor`. RGB colours get `alpha`.
    pub fn read_colors(&self, accessor: Option<usize>, alpha: f32) -> Result<Vec<Vec4>> {
        const NAME: &str = "COLOR_0";
        let Some(any) = accessor.or(self.accessors.get(NAME).copied()) else {
            return Ok(Vec::new());
        };
        if self.source.width(any)? != 3 {
            return accessor
                .map_or_else(|| self.read::<4, _>(NAME), |index| self.read_accessor(NAME, index));
        }
        let colors: Vec<Vec3> = accessor
            .map_or_else(|| self.read::<3, _>(NAME), |index| self.read_accessor(NAME, index))?;
        Ok(colors.into_iter().map(|rgb| rgb.extend(alpha)).collect())
    }

    /// Reads a value for each vertex from an accessor, bypassing Draco, as a morph target needs.
    pub fn read_accessor<const N: usize, T: From<[f32; N]>>(
        &self,
        name: &str,
        accessor: usize,
    ) -> Result<Vec<T>> {
        let found = self.source.accessor(accessor)?.count;
        let count = self.count;
        if found < count {
            self.source.warn(format!(
                "some {name} has fewer values than there are vertices, and was dropped"
            ));
            return Ok(Vec::new());
        }
        if found > count {
            self.source.warn(format!(
                "some {name} has more values than there are vertices; the first were used"
            ));
        }
        self.source.floats_in(accessor, self.used.clone())
    }
}

fn decode_draco(
    source: &GltfFile,
    json: &Draco,
    vertices: usize,
    indices: Option<usize>,
) -> Result<draco_core::Mesh> {
    /// A regular grid takes about a bit for each hundred triangles.
    const MAX_CORNERS_PER_BYTE: usize = 4096;
    /// Roughly the memory that the decoder takes for a triangle or a vertex.
    const BYTES_EACH: usize = 128;
    let data = source.view(json.buffer_view)?;
    let corners = indices.map_or(Ok(3 * vertices.min(1 << 40)), |accessor| {
        source.accessor(accessor).map(|a| a.count)
    })?;
    let most = corners.max(vertices).min(data.len().saturating_mul(MAX_CORNERS_PER_BYTE));
    source.loading.reserve_decompressed(most / 3, BYTES_EACH, "Draco triangles")?;
    let limits = DecodeLimits::default()
        .with_max_faces(most as u64)
        .with_max_points(most as u64)
        .with_max_decoded_bytes((most * BYTES_EACH) as u64);
    let mut mesh = draco_core::Mesh::new();
    (MeshDecoder::new().decode(&mut DecoderBuffer::new(data).with_limits(limits), &mut mesh))
        .map_err(|error| broken!("its Draco data cannot be decoded: {error}"))?;
    if mesh.num_points() > most {
        return Err(broken!(
            "its Draco data has {} vertices, and it declares {vertices}",
            mesh.num_points()
        ));
    }
    Ok(mesh)
}
