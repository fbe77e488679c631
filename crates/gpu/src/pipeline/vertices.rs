//! Matches the fields of vertex buffers with a vertex shader's inputs.

use pyrolith_shader::{Number, Stage, Type, Variable};

use super::fields::HostField;
use super::interface::{locations, number};
use crate::error::require;
use crate::{Fields, GraphicsPipelineBuilder, Result};

/// The largest vertex stride that every adapter accepts.
const MAX_STRIDE: u32 = 2048;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexBuffer {
    pub fields: Fields,
    /// The instance divisor, or `None` for a buffer that advances with each vertex.
    pub divisor: Option<u32>,
}

/// The vertex attribute at one location.
pub(crate) struct Attribute {
    pub location: u32,
    pub buffer: u32,
    pub offset: u32,
    pub number: Number,
    pub rows: u32,
    pub is_normalized: bool,
}

impl GraphicsPipelineBuilder {
    /// The attributes that the vertex shader reads.
    pub(super) fn attributes(&self) -> Result<Vec<Attribute>> {
        let columns = self.columns()?;
        let shader = self.program.stage(Stage::Vertex);
        let mut attributes = Vec::new();
        for input in shader.iter().flat_map(|shader| &shader.reflection().inputs) {
            let Variable { name, ty, .. } = input;
            let fail =
                |problem| self.program.mismatch(format!("the vertex input \"{name}\""), problem);
            // HLSL names an input after the argument that holds it, as in `input.color`.
            let own_name = name.rsplit('.').next().unwrap_or(name);
            let same_name = columns.iter().position(|(_, field, _)| field.name == own_name);
            for location in (input.location..).take(locations(ty) as usize) {
                let Some(&(buffer, field, offset)) = columns.get(location as usize) else {
                    return fail(format!("is at location {location}, which no field fills"));
                };
                if let Some(ours) = same_name
                    && field.name != own_name
                {
                    return fail(format!(
                        "is at location {location} in the shader and {ours} in Rust"
                    ));
                }
                let Some(is_normalized) = conversion(field, ty) else {
                    return fail(format!(
                        "is {ty}, but \"{}\" in Rust is {}",
                        field.name,
                        field.type_name()
                    ));
                };
                let (number, rows) = (field.number, field.rows);
                attributes.push(Attribute {
                    location,
                    buffer,
                    offset,
                    number,
                    rows,
                    is_normalized,
                });
            }
        }
        Ok(attributes)
    }

    /// Lists the buffer, the field and the byte offset for each location. A matrix takes one
    /// location for each column.
    fn columns(&self) -> Result<Vec<(u32, &HostField, u32)>> {
        let mut columns = Vec::new();
        for (buffer, VertexBuffer { fields, divisor }) in (0..).zip(&self.vertex_buffers) {
            require!(*divisor != Some(0), "an instance divisor is at least 1");
            require!(
                (1..=MAX_STRIDE).contains(&fields.size),
                "a vertex takes from 1 to {MAX_STRIDE} bytes"
            );
            for field in &fields.all {
                let size = field.number.size();
                require!(
                    (1..=4).contains(&field.rows)
                        && (1..=4).contains(&size)
                        && (field.offset | fields.size).is_multiple_of(size)
                        && field.offset.saturating_add(field.size()) <= fields.size,
                    "the vertex field \"{}\" must lie aligned in its struct, in vectors of up to \
                     four numbers of up to 32 bits",
                    field.name
                );
                let offsets = (field.offset..field.offset + field.size())
                    .step_by((size * field.rows) as usize);
                columns.extend(offsets.map(|offset| (buffer, field, offset)));
            }
        }
        Ok(columns)
    }
}

/// Whether the field is normalized on its way to an input of `ty`, or `None` if it cannot go there.
fn conversion(field: &HostField, ty: &Type) -> Option<bool> {
    let rows = match ty {
        Type::Array { element, .. } => return conversion(field, element),
        Type::Vector(_, rows) => *rows,
        _ => 1,
    };
    // A missing fourth component reads as 1, and a spare fourth component is padding.
    if rows != field.rows && rows.min(field.rows) != 3 {
        return None;
    }
    match (field.number, number(ty)?) {
        (Number::Uint(8 | 16) | Number::Int(8 | 16), Number::Float(32)) => Some(true),
        (Number::Float(_), Number::Float(32))
        | (Number::Uint(_), Number::Uint(32))
        | (Number::Int(_), Number::Int(32)) => Some(false),
        _ => None,
    }
}
