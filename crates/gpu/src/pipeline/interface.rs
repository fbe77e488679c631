//! Checks what shaders declare against what a pipeline gives them.

use pyrolith_shader::{Block, Number, ResourceKind, Shader, Stage, Type, Variable};

use super::Program;
use crate::format::TexelKind;
use crate::{
    Error, Fields, GraphicsPipelineBuilder, MAX_PARAMETER_BYTES, MAX_PUSH_CONSTANT_BYTES, Result,
};

impl Program {
    pub(super) fn mismatch<T>(&self, field: String, problem: String) -> Result<T> {
        Err(Error::Mismatch { pipeline: self.name.clone(), field, problem })
    }

    pub(super) fn check_interface(&self) -> Result<()> {
        for reflection in self.shaders.iter().map(Shader::reflection) {
            for resource in &reflection.resources {
                use ResourceKind::{SampledImage, Sampler, StorageImage, UniformBlock};
                let (slot @ [set, binding], kind) = (resource.slot, resource.kind);
                let table = [([0, 0], SampledImage), ([0, 1], StorageImage), ([0, 2], Sampler)];
                if !table.contains(&(slot, kind)) && (slot, kind) != ([1, 0], UniformBlock) {
                    let problem = format!(
                        "is at set {set}, binding {binding}. Set 0 has sampled images, storage \
                         images and samplers at bindings 0, 1 and 2, set 1 has the uniform block \
                         at binding 0, and buffers are reached by address"
                    );
                    return self.mismatch(format!("\"{}\"", resource.name), problem);
                }
            }
            if let Some(block) = &reflection.push_constants {
                self.check_block(
                    "push constant",
                    block,
                    &self.push_constants,
                    MAX_PUSH_CONSTANT_BYTES,
                )?;
            }
            if let Some(block) = &reflection.parameters {
                self.check_block("uniform", block, &self.parameters, MAX_PARAMETER_BYTES)?;
            }
        }
        Ok(())
    }

    fn check_block(
        &self,
        kind: &str,
        block: &Block,
        host: &Option<Fields>,
        limit: u32,
    ) -> Result<()> {
        let mut leaves = Vec::new();
        flatten(block, "", 0, &mut leaves);
        for (name, offset, ty) in leaves {
            let fail = |problem| self.mismatch(format!("the {kind} \"{name}\""), problem);
            if offset.saturating_add(ty.size()) > limit {
                return fail(format!("ends beyond the {limit} bytes that the block may have"));
            }
            let Some(host) = host else { continue };
            let by_name = host.all.iter().find(|field| field.name == name);
            let Some(field) = by_name.or(host.all.iter().find(|field| field.offset == offset))
            else {
                return fail(format!("is at byte {offset}, where the Rust struct has no field"));
            };
            if field.offset != offset {
                return fail(format!(
                    "is at byte {offset} in the shader and {} in Rust",
                    field.offset
                ));
            }
            // An array of structs has no single scalar type, and the Rust field may include the
            // last row's padding.
            let same_number = number(ty).is_none_or(|number| number == field.number);
            if !same_number || ![ty.size(), padded_size(ty)].contains(&field.size()) {
                let (size, ours) = (padded_size(ty), field.type_name());
                return fail(format!(
                    "is {ty} ({size} bytes), but \"{}\" in Rust is {ours}",
                    field.name
                ));
            }
        }
        Ok(())
    }
}

impl GraphicsPipelineBuilder {
    /// Checks the fragment shader against the stage before it and the attachments after it.
    pub(super) fn check_stages(&self) -> Result<()> {
        let program = &self.program;
        let Some(fragment) = program.stage(Stage::Fragment) else { return Ok(()) };
        let before = &program.shaders[program.shaders.len() - 2];
        for input in &fragment.reflection().inputs {
            let fills = |output: &Variable| {
                // A mesh shader's outputs are arrays, with an element for each vertex.
                let ty = match &output.ty {
                    Type::Array { element, .. } if before.stage() == Stage::Mesh => element,
                    ty => ty,
                };
                (output.location..output.location.saturating_add(locations(ty)))
                    .contains(&input.location)
                    && number(ty).zip(number(&input.ty)).is_none_or(|(a, b)| a == b)
            };
            if !before.reflection().outputs.iter().any(fills) {
                let Variable { name, location, ty, .. } = input;
                let problem =
                    format!("is {ty} at location {location}, which {before:?} does not write");
                return program.mismatch(format!("the fragment input \"{name}\""), problem);
            }
        }
        for Variable { name, location, ty, .. } in &fragment.reflection().outputs {
            let Some(target) = self.colors.get(*location as usize) else { continue };
            let fits = match (number(ty), target.format.texel()) {
                (Some(Number::Uint(_)), texel) => texel == TexelKind::Uint,
                (Some(Number::Int(_)), texel) => texel == TexelKind::Int,
                _ => !target.format.is_integer(),
            };
            if !fits {
                let problem = format!("is {ty}, which {:?} cannot hold", target.format);
                return program.mismatch(format!("the fragment output \"{name}\""), problem);
            }
        }
        Ok(())
    }
}

/// Lists the fields that are not structs, each with its whole path and offset.
fn flatten<'a>(
    block: &'a Block,
    path: &str,
    start: u32,
    leaves: &mut Vec<(String, u32, &'a Type)>,
) {
    for field in &block.fields {
        let offset = start.saturating_add(field.offset);
        match &field.ty {
            // HLSL wraps its block in a struct of one member.
            Type::Struct(inner) if block.fields.len() == 1 => flatten(inner, path, offset, leaves),
            Type::Struct(inner) => {
                flatten(inner, &format!("{path}{}.", field.name), offset, leaves)
            }
            ty => leaves.push((format!("{path}{}", field.name), offset, ty)),
        }
    }
}

pub(super) fn number(ty: &Type) -> Option<Number> {
    match ty {
        Type::Number(number) | Type::Vector(number, _) => Some(*number),
        Type::Address => Some(Number::Uint(64)),
        Type::Array { element, .. } => number(element),
        _ => None,
    }
}

pub(super) fn locations(ty: &Type) -> u32 {
    match ty {
        Type::Array { element, count, .. } => count.saturating_mul(locations(element)),
        Type::Struct(block) => {
            block.fields.iter().map(|f| locations(&f.ty)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
}

fn padded_size(ty: &Type) -> u32 {
    match ty {
        Type::Array { count, stride, .. } => count.saturating_mul(*stride),
        _ => ty.size(),
    }
}
