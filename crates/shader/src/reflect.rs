//! Reads a shader's parameter block, and the structs that it reaches, out of SPIR-V.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{Decoration, ExecutionMode, Op, StorageClass};

const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Float,
    Int,
    Uint,
    Address,
    Vector(Box<Type>, u32),
    Array(Box<Type>, u32),
    Struct(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub name: String,
    pub offset: u32,
    pub ty: Type,
}

#[derive(Debug, Default)]
pub(crate) struct Reflection {
    /// The name of the uniform block, which is among `structs`.
    pub parameters: Option<String>,
    pub structs: BTreeMap<String, Vec<Field>>,
    pub workgroup_size: [u32; 3],
}

/// Reflects the output of our own compiler, which is trusted to be well formed.
pub(crate) fn reflect(spirv: &[u32]) -> Result<Reflection, String> {
    let module = Module::parse(spirv);
    let mut walk = Walk { module: &module, visited: HashSet::new(), structs: BTreeMap::new() };
    let mut parameters = None;
    if let Some(pointer) = module.uniform_pointer {
        let block = module.definitions[&pointer].1[1];
        walk.describe(block)?;
        parameters = Some(module.names[&block].clone());
    }
    let workgroup_size = match module.workgroup_size {
        Some((ExecutionMode::LocalSizeId, ids)) => ids.map(|id| module.constants[&id]),
        Some((_, size)) => size,
        None => [0; 3],
    };
    Ok(Reflection { parameters, structs: walk.structs, workgroup_size })
}

#[derive(Default)]
struct Module<'a> {
    /// Each type's instruction, with its operands after the result id.
    definitions: HashMap<u32, (Op, &'a [u32])>,
    constants: HashMap<u32, u32>,
    names: HashMap<u32, String>,
    member_names: HashMap<(u32, u32), String>,
    member_offsets: HashMap<(u32, u32), u32>,
    uniform_pointer: Option<u32>,
    workgroup_size: Option<(ExecutionMode, [u32; 3])>,
}

impl<'a> Module<'a> {
    fn parse(spirv: &'a [u32]) -> Self {
        let mut module = Self::default();
        let mut rest = &spirv[HEADER_WORDS..];
        while let Some(&first) = rest.first() {
            let (instruction, after) = rest.split_at((first >> 16) as usize);
            if let Some(op) = Op::from_u32(first & 0xFFFF) {
                module.note(op, &instruction[1..]);
            }
            rest = after;
        }
        module
    }

    fn note(&mut self, op: Op, operands: &'a [u32]) {
        match (op, operands) {
            (Op::Name, &[id, ref text @ ..]) => {
                self.names.insert(id, string(text));
            }
            (Op::MemberName, &[id, member, ref text @ ..]) => {
                self.member_names.insert((id, member), string(text));
            }
            (Op::MemberDecorate, &[id, member, kind, offset])
                if kind == Decoration::Offset as u32 =>
            {
                self.member_offsets.insert((id, member), offset);
            }
            (Op::Constant, &[_, id, value]) => {
                self.constants.insert(id, value);
            }
            (Op::Variable, &[pointer, _, class]) if class == StorageClass::Uniform as u32 => {
                self.uniform_pointer = Some(pointer);
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[_, mode, x, y, z]) => {
                self.workgroup_size = ExecutionMode::from_u32(mode).map(|mode| (mode, [x, y, z]));
            }
            (
                Op::TypeInt
                | Op::TypeFloat
                | Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypeStruct
                | Op::TypePointer,
                &[id, ref operands @ ..],
            ) => {
                self.definitions.insert(id, (op, operands));
            }
            _ => {}
        }
    }
}

struct Walk<'a> {
    module: &'a Module<'a>,
    visited: HashSet<u32>,
    structs: BTreeMap<String, Vec<Field>>,
}

impl Walk<'_> {
    fn describe(&mut self, id: u32) -> Result<Type, String> {
        let module = self.module;
        Ok(match module.definitions[&id] {
            (Op::TypeFloat, [32]) => Type::Float,
            (Op::TypeInt, [32, 0]) => Type::Uint,
            (Op::TypeInt, [32, 1]) => Type::Int,
            (Op::TypeVector, &[element, count]) => {
                Type::Vector(self.describe(element)?.into(), count)
            }
            (Op::TypeMatrix, &[column, count]) => Type::Array(self.describe(column)?.into(), count),
            (Op::TypeArray, &[element, length]) => {
                Type::Array(self.describe(element)?.into(), module.constants[&length])
            }
            (Op::TypePointer, &[_, block]) => {
                self.follow(block)?;
                Type::Address
            }
            (Op::TypeStruct, members) => {
                let mut fields = Vec::new();
                for (index, &member) in (0..).zip(members) {
                    fields.push(Field {
                        name: module.member_names[&(id, index)].clone(),
                        offset: module.member_offsets[&(id, index)],
                        ty: self.describe(member)?,
                    });
                }
                self.structs.insert(module.names[&id].clone(), fields);
                Type::Struct(module.names[&id].clone())
            }
            (op, _) => return Err(format!("{op:?} of this width has no Rust equivalent")),
        })
    }

    /// Describes the structs in a block that an address points to.
    fn follow(&mut self, block: u32) -> Result<(), String> {
        if self.visited.insert(block) {
            for &member in self.module.definitions[&block].1 {
                let element = match self.module.definitions[&member] {
                    (Op::TypeRuntimeArray, &[element]) => element,
                    _ => member,
                };
                if self.module.definitions[&element].0 == Op::TypeStruct {
                    self.describe(element)?;
                }
            }
        }
        Ok(())
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    bytes.take_while(|&byte| byte != 0).map(char::from).collect()
}
