//! Gathers the vertices, faces and edges of a PLY file.

use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};

use super::header::{Element, Header, Scalar};
use super::rows::{Row, Rows};
use crate::formats::surface::{self, RebasedPositions};
use crate::loading::{LoadContext, LoadError, Result, broken};

const UVS: &[[&str; 2]] =
    &[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const INDICES: &[&str] = &["vertex_indices", "vertex_index"];

#[derive(Default)]
pub(super) struct Contents {
    vertex_count: usize,
    pub positions: RebasedPositions,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// The colours as the file has them: sRGB, and not always from 0 to 1.
    pub colors: Vec<Vec4>,
    pub faces: Faces,
    pub edge_ends: Vec<u32>,
}

/// Each list is empty, or has a value for every face or every corner.
#[derive(Default)]
pub(super) struct Faces {
    /// Where each face's corners end.
    pub ends: Vec<usize>,
    pub colors: Vec<Vec4>,
    pub textures: Vec<u32>,
    pub corner_vertices: Vec<u32>,
    pub corner_uvs: Vec<Vec2>,
}

impl Contents {
    pub fn read(header: &Header, rows: &mut Rows, loading: &LoadContext) -> Result<Self> {
        let named = |name: &'static str| {
            header.elements.iter().filter(move |e| e.name == name && e.count > 0)
        };
        if named("vertex").count() > 1 || named("face").chain(named("tristrips")).count() > 1 {
            let cause = "it has more than one list of vertices or of faces";
            return Err(LoadError::unsupported(cause, "Export it as one mesh"));
        }
        let vertex_count = named("vertex").next().map_or(0, |element| element.count);
        let mut contents =
            Self { vertex_count: vertex_count.min(u32::MAX as usize), ..Self::default() };
        for element in header.elements.iter().filter(|element| element.count > 0) {
            let ends = element.find_all(&[["vertex1", "vertex2"]]);
            match (element.name.as_str(), ends) {
                ("vertex", _) => contents.read_vertices(element, rows, loading)?,
                ("face", _) => contents.read_faces(element, rows, loading)?,
                ("tristrips", _) => contents.read_strips(element, rows, loading)?,
                ("edge", Some(ends)) => {
                    if Color::find(element).is_some() {
                        loading.warn("the colours of its edges were ignored".into());
                    }
                    rows.read(element, loading, |row| {
                        for end in ends {
                            contents.edge_ends.push(contents.vertex(row.scalar(end))?);
                        }
                        Ok(())
                    })?
                }
                (name, _) => {
                    loading.warn(format!("the element {name:?} was ignored"));
                    rows.read(element, loading, |_| Ok(()))?;
                }
            }
        }
        Ok(contents)
    }

    fn read_vertices(
        &mut self,
        element: &Element,
        rows: &mut Rows,
        loading: &LoadContext,
    ) -> Result<()> {
        let position = element.find_all(&[["x", "y", "z"]]).ok_or("its vertices lack x, y or z")?;
        let normal = element.find_all(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
        let uv = element.find_all(UVS);
        let color = Color::find(element);
        let packed = if color.is_none() { element.find(&["rgb", "rgba"], false) } else { None };
        if color.as_ref().is_some_and(|color| color.offset != 0.0)
            && element.find_all(&[["opacity", "scale_0"]]).is_none()
        {
            loading.warn(
                "its Gaussian splats lack scales or opacities, and are drawn as points".into(),
            );
        }
        rows.read(element, loading, |row| {
            let vector = |properties: [usize; 3]| DVec3::from(properties.map(|p| row.scalar(p)));
            let position = vector(position);
            let normal = normal.map(|properties| vector(properties).as_vec3());
            if !position.as_vec3().is_finite() || normal.is_some_and(|normal| !normal.is_finite()) {
                loading.note_non_finite();
            }
            self.positions.push(position);
            // A normal that is not finite stays so, or it would also be reported as zero.
            self.normals.extend(normal.map(|normal| normal.normalize_or(normal * 0.0)));
            self.uvs.extend(uv.map(|[u, v]| checked_uv(row.scalar(u), row.scalar(v), loading)));
            self.colors.extend(color.as_ref().map(|color| color.of(row, loading)));
            self.colors.extend(packed.map(|p| unpack(row.scalar(p), element.properties[p].scalar)));
            Ok(())
        })
    }

    fn read_faces(
        &mut self,
        element: &Element,
        rows: &mut Rows,
        loading: &LoadContext,
    ) -> Result<()> {
        let indices = element.find(INDICES, true).ok_or("its faces lack vertex_indices")?;
        let uvs = element.find(&["texcoord"], true);
        let texture = element.find(&["texnumber"], false);
        let color = Color::find(element);
        rows.read(element, loading, |row| {
            if uvs
                .is_some_and(|uvs| (1..2 * row.list(indices).len()).contains(&row.list(uvs).len()))
            {
                loading.warn("some faces have too few texture coordinates".into());
            }
            for (corner, &index) in row.list(indices).iter().enumerate() {
                self.faces.corner_vertices.push(self.vertex(index)?);
                if let Some(uvs) = uvs {
                    let [u, v] =
                        row.list(uvs).as_chunks().0.get(corner).copied().unwrap_or_default();
                    self.faces.corner_uvs.push(checked_uv(u, v, loading));
                }
            }
            self.faces.ends.push(self.faces.corner_vertices.len());
            self.faces.colors.extend(color.as_ref().map(|color| color.of(row, loading)));
            self.faces.textures.extend(texture.map(|texture| row.scalar(texture) as i64 as u32));
            Ok(())
        })
    }

    /// Reads triangle strips, in which an index of −1 starts a new strip.
    fn read_strips(
        &mut self,
        element: &Element,
        rows: &mut Rows,
        loading: &LoadContext,
    ) -> Result<()> {
        let indices = element.find(INDICES, true).ok_or("its strips lack vertex_indices")?;
        rows.read(element, loading, |row| {
            for strip in row.list(indices).split(|&index| index == -1.0) {
                for (i, three) in strip.windows(3).enumerate() {
                    for index in [three[0], three[1 + i % 2], three[2 - i % 2]] {
                        self.faces.corner_vertices.push(self.vertex(index)?);
                    }
                    self.faces.ends.push(self.faces.corner_vertices.len());
                }
            }
            Ok(())
        })
    }

    fn vertex(&self, index: f64) -> Result<u32> {
        Some(index as u32)
            .filter(|&whole| f64::from(whole) == index && (whole as usize) < self.vertex_count)
            .ok_or_else(|| {
                broken!("the index {index} is beyond the {} vertices", self.vertex_count)
            })
    }
}

/// The Point Cloud Library keeps three bytes in an integer, or in the bits of a float.
fn unpack(value: f64, scalar: Scalar) -> Vec4 {
    let bits =
        if matches!(scalar, Scalar::F32) { (value as f32).to_bits() } else { value as i64 as u32 };
    let [_, r, g, b] = bits.to_be_bytes();
    Vec4::from([r, g, b, 255].map(f32::from)) / 255.0
}

fn checked_uv(u: f64, v: f64, loading: &LoadContext) -> Vec2 {
    let uv = surface::flipped_uv(u, v);
    if !uv.is_finite() {
        loading.note_non_finite();
    }
    uv
}

/// Where an element keeps its colour, and how to bring that to the range from 0 to 1 or to 255.
struct Color {
    channels: [usize; 3],
    alpha: Option<usize>,
    scale: DVec4,
    offset: f64,
}

impl Color {
    fn find(element: &Element) -> Option<Self> {
        const NAMES: &[[&str; 3]] = &[
            ["red", "green", "blue"],
            ["r", "g", "b"],
            ["diffuse_red", "diffuse_green", "diffuse_blue"],
        ];
        /// The constant spherical harmonic, 1 / (2√π).
        const SPLAT_SCALE: f64 = 0.282_094_8;
        let scale = |property: usize| match element.properties[property].scalar {
            Scalar::F32 | Scalar::F64 => 1.0,
            // This scales to 255 and not to 1, since laser scans often keep 8-bit values in 16
            // bits.
            Scalar::U16 => 255.0 / 65535.0,
            _ => 1.0 / 255.0,
        };
        if let Some(channels) = element.find_all(NAMES) {
            let alpha = element.find(&["alpha", "a", "diffuse_alpha"], false);
            let scale = DVec3::from(channels.map(scale)).extend(alpha.map_or(1.0, scale));
            return Some(Self { channels, alpha, scale, offset: 0.0 });
        }
        let channels = element.find_all(&[["f_dc_0", "f_dc_1", "f_dc_2"]])?;
        Some(Self {
            channels,
            alpha: None,
            scale: DVec3::splat(SPLAT_SCALE).extend(1.0),
            offset: 0.5,
        })
    }

    fn of(&self, row: &Row, loading: &LoadContext) -> Vec4 {
        let channels = DVec3::from(self.channels.map(|channel| row.scalar(channel)));
        let color = channels.extend(self.alpha.map_or(1.0, |alpha| row.scalar(alpha))) * self.scale;
        let color = (color + self.offset).as_vec4();
        if color.is_nan() {
            loading.note_non_finite();
        }
        // A splat's colour can overshoot.
        let most = if self.offset == 0.0 { 255.0 } else { 1.0 };
        color.map(|channel| if channel.is_nan() { 1.0 } else { channel.clamp(0.0, most) })
    }
}
