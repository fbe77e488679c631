//! What a shader declares, read out of its SPIR-V.

mod module;
mod types;

use std::collections::BTreeMap;

use spirv::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use self::module::{EntryPoint, Module, Parsed};
use self::types::TypeReader;
pub use self::types::{Block, Field, Number, Type};
use crate::Stage;

/// The interface of one entry point.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reflection {
    /// The push-constant block.
    pub push_constants: Option<Block>,
    /// The uniform block.
    pub parameters: Option<Block>,
    /// The shader's inputs from vertex buffers or from the previous stage, by location.
    pub inputs: Vec<Variable>,
    /// The shader's outputs to the next stage or to colour attachments, by location.
    pub outputs: Vec<Variable>,
    /// The descriptors that the shader binds.
    pub resources: Vec<Resource>,
    /// The names of the specialization constants, by id.
    pub constants: BTreeMap<u32, String>,
    /// The threads in a workgroup, for the stages that have them.
    pub workgroup_size: [u32; 3],
    /// The SPIR-V numbers of the capabilities that the shader needs.
    pub capabilities: Vec<u32>,
    /// The structs that the blocks hold or point to, by name.
    pub structs: BTreeMap<String, Block>,
}

/// An input or an output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The variable's name, which is empty in a stripped module.
    pub name: String,
    /// The first location that the variable occupies.
    pub location: u32,
    /// The variable's type.
    pub ty: Type,
}

/// A descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The descriptor's name, which is empty in a stripped module.
    pub name: String,
    /// The descriptor's set and binding.
    pub slot: [u32; 2],
    /// The kind of resource that is bound.
    pub kind: ResourceKind,
}

/// What a descriptor, or an array of them, refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceKind {
    /// An image to sample, with no sampler.
    SampledImage,
    /// An image to load from and store to.
    StorageImage,
    /// A sampler.
    Sampler,
    /// A uniform block.
    UniformBlock,
    /// Anything else, such as a storage block or an image combined with a sampler.
    Other,
}

/// The stage, name and interface of the entry point called `wanted`, or else of the first.
pub(crate) fn entry_point(
    spirv: &[u32],
    wanted: Option<&str>,
) -> Parsed<(Stage, String, Reflection)> {
    let module = Module::parse(spirv)?;
    let entry = (module.entry_points.iter())
        .find(|entry| wanted.is_none_or(|name| name == entry.name))
        .ok_or_else(|| format!("it has no entry point \"{}\"", wanted.unwrap_or("main")))?;
    let stage = match ExecutionModel::from_u32(entry.model) {
        Some(ExecutionModel::Vertex) => Stage::Vertex,
        Some(ExecutionModel::TaskEXT) => Stage::Task,
        Some(ExecutionModel::MeshEXT) => Stage::Mesh,
        Some(ExecutionModel::Fragment) => Stage::Fragment,
        Some(ExecutionModel::GLCompute) => Stage::Compute,
        Some(ExecutionModel::RayGenerationKHR) => Stage::RayGeneration,
        Some(ExecutionModel::MissKHR) => Stage::Miss,
        Some(ExecutionModel::ClosestHitKHR) => Stage::ClosestHit,
        Some(ExecutionModel::AnyHitKHR) => Stage::AnyHit,
        _ => {
            return Err(
                "tessellation, geometry, intersection and callable shaders cannot run".into()
            );
        }
    };
    Ok((stage, entry.name.clone(), reflect(&module, entry)?))
}

fn reflect(module: &Module, entry: &EntryPoint) -> Parsed<Reflection> {
    if module.has_non_32_bit_constant {
        return Err(
            "a specialization constant does not have 32 bits. Make it an int, uint, float or bool"
                .into(),
        );
    }
    let mut types = TypeReader::new(module);
    let mut found = Reflection {
        workgroup_size: workgroup_size(module, entry)?,
        capabilities: module.capabilities.clone(),
        constants: (module.decorated(Decoration::SpecId))
            .map(|(constant, id)| (id, module.name(constant)))
            .collect(),
        ..Reflection::default()
    };
    for &(id, pointer, class) in &module.variables {
        let class = StorageClass::from_u32(class);
        // Only since SPIR-V 1.4 does an entry point list every variable that it uses.
        let would_be_listed = module.version >= 0x0001_0400
            || matches!(class, Some(StorageClass::Input | StorageClass::Output));
        if would_be_listed && !entry.interface.contains(&id) {
            continue;
        }
        let (target, name) = (module.pointee(pointer)?, module.name(id));
        let slot = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|decoration| module.decoration(id, decoration).unwrap_or(0));
        match (class, module.decoration(id, Decoration::Location)) {
            (Some(StorageClass::Input), Some(location)) => {
                found.inputs.push(Variable { name, location, ty: types.describe(target)? });
            }
            (Some(StorageClass::Output), Some(location)) => {
                found.outputs.push(Variable { name, location, ty: types.describe(target)? });
            }
            (Some(StorageClass::PushConstant), _) => {
                found.push_constants = Some(types.block(target)?);
            }
            (Some(StorageClass::Uniform), _)
                if module.decoration(target, Decoration::Block).is_some() =>
            {
                let block = found.parameters.insert(types.block(target)?);
                let (name, kind) = (block.name.clone(), ResourceKind::UniformBlock);
                found.resources.push(Resource { name, slot, kind });
            }
            (Some(StorageClass::UniformConstant), _) => {
                found.resources.push(Resource { name, slot, kind: opaque_kind(module, target)? });
            }
            (Some(StorageClass::Uniform | StorageClass::StorageBuffer), _) => {
                let name = if name.is_empty() { module.name(target) } else { name };
                found.resources.push(Resource { name, slot, kind: ResourceKind::Other });
            }
            _ => {}
        }
    }
    found.inputs.sort_by_key(|input| input.location);
    found.outputs.sort_by_key(|output| output.location);
    found.structs = types.into_structs()?;
    Ok(found)
}

fn workgroup_size(module: &Module, entry: &EntryPoint) -> Parsed<[u32; 3]> {
    for &(function, mode, [x, y, z]) in &module.sized_modes {
        if function != entry.function {
            continue;
        }
        match ExecutionMode::from_u32(mode) {
            Some(ExecutionMode::LocalSize) => return Ok([x, y, z]),
            Some(ExecutionMode::LocalSizeId) => {
                return Ok([module.constant(x)?, module.constant(y)?, module.constant(z)?]);
            }
            _ => {}
        }
    }
    Ok([0; 3])
}

fn opaque_kind(module: &Module, id: u32) -> Parsed<ResourceKind> {
    let element = match module.definition(id)? {
        (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => element,
        _ => id,
    };
    let is_image = |dimension| dimension <= spirv::Dim::DimCube as u32;
    Ok(match module.definition(element)? {
        (Op::TypeSampler, _) => ResourceKind::Sampler,
        (Op::TypeImage, &[_, dim, _, _, _, 1, ..]) if is_image(dim) => ResourceKind::SampledImage,
        (Op::TypeImage, &[_, dim, _, _, _, 2, ..]) if is_image(dim) => ResourceKind::StorageImage,
        _ => ResourceKind::Other,
    })
}
