//! The types in a shader's interface, with their layout in memory.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use spirv::{Decoration, Op};

use super::module::{Module, Parsed, damaged};

/// Real types nest far less deeply. The limit stops a damaged module whose types contain
/// themselves.
const MAX_DEPTH: u32 = 32;

/// A scalar type, with its width in bits.
#[doc(alias = "Scalar")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Number {
    /// Floating point.
    Float(u32),
    /// A signed integer.
    Int(u32),
    /// An unsigned integer.
    Uint(u32),
}

impl Number {
    /// The scalar's size in bytes.
    pub fn size(self) -> u32 {
        let (Self::Float(bits) | Self::Int(bits) | Self::Uint(bits)) = self;
        bits / 8
    }
}

/// Writes the type as Rust spells it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Uint(bits) => write!(f, "u{bits}"),
        }
    }
}

/// The type of a field or a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Number(Number),
    /// A buffer's device address.
    Address,
    /// Two to four numbers.
    Vector(Number, u32),
    /// An array, or the columns of a matrix.
    #[non_exhaustive]
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// The number of elements.
        count: u32,
        /// The distance between elements, in bytes.
        stride: u32,
    },
    /// A struct.
    Struct(Block),
}

impl Type {
    /// The bytes from the type's start to the end of its last scalar.
    pub fn size(&self) -> u32 {
        match self {
            Self::Number(number) => number.size(),
            Self::Address => 8,
            Self::Vector(number, count) => number.size().saturating_mul(*count),
            Self::Array { element, count, stride } => {
                stride.saturating_mul(count.saturating_sub(1)).saturating_add(element.size())
            }
            Self::Struct(block) => block.size(),
        }
    }
}

/// Writes the type as Rust spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Address => f.write_str("BufferAddress"),
            Self::Vector(number, count) => write!(f, "[{number}; {count}]"),
            Self::Array { element, count, .. } => write!(f, "[{element}; {count}]"),
            Self::Struct(block) => f.write_str(&block.name),
        }
    }
}

/// A struct, or a block of uniforms or push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// The name of the block's type.
    pub name: String,
    /// The block's members, as declared.
    pub fields: Vec<Field>,
}

impl Block {
    /// The bytes from the block's start to the end of its last field.
    pub fn size(&self) -> u32 {
        let ends = self.fields.iter().map(|field| field.offset.saturating_add(field.ty.size()));
        ends.max().unwrap_or(0)
    }
}

/// A member of a [`Block`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The member's name.
    pub name: String,
    /// The member's offset from the block's start, in bytes.
    pub offset: u32,
    /// The member's type.
    pub ty: Type,
}

/// Converts SPIR-V types to [`Type`], and gathers the structs that have a memory layout.
pub(super) struct TypeReader<'a> {
    module: &'a Module<'a>,
    depth: u32,
    /// The types that buffer addresses point to. `pending` holds the ones that are not yet visited.
    pointees: HashSet<u32>,
    pending: Vec<u32>,
    structs: BTreeMap<String, Block>,
}

impl<'a> TypeReader<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self {
            module,
            depth: 0,
            pointees: HashSet::new(),
            pending: Vec::new(),
            structs: BTreeMap::new(),
        }
    }

    pub fn describe(&mut self, id: u32) -> Parsed<Type> {
        self.member(id, None)
    }

    pub fn block(&mut self, id: u32) -> Parsed<Block> {
        match self.describe(id)? {
            Type::Struct(block) => Ok(block),
            _ => Err(damaged()),
        }
    }

    pub fn into_structs(mut self) -> Parsed<BTreeMap<String, Block>> {
        let module = self.module;
        while let Some(pointee) = self.pending.pop() {
            let (Op::TypeStruct, members) = module.definition(pointee)? else { continue };
            for &member in members {
                let element = match module.definition(member)? {
                    (Op::TypeRuntimeArray, &[element]) => element,
                    _ => member,
                };
                if module.definition(element)?.0 == Op::TypeStruct {
                    self.describe(element)?;
                }
            }
        }
        Ok(self.structs)
    }

    /// Converts the type of a member. SPIR-V puts a matrix's stride on the member that holds the
    /// matrix.
    fn member(&mut self, id: u32, matrix_stride: Option<u32>) -> Parsed<Type> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(damaged());
        }
        let module = self.module;
        let mut array = |element, count, stride: Option<u32>| {
            let element = self.member(element, matrix_stride)?;
            let stride = stride.unwrap_or(element.size());
            Parsed::Ok(Type::Array { element: element.into(), count, stride })
        };
        let stride = module.decoration(id, Decoration::ArrayStride);
        let ty = match module.definition(id)? {
            (Op::TypeMatrix, &[column, count]) => array(column, count, matrix_stride)?,
            (Op::TypeArray, &[element, length]) => {
                array(element, module.constant(length)?, stride)?
            }
            (Op::TypeRuntimeArray, &[element]) => array(element, 0, stride)?,
            (Op::TypeVector, &[element, count]) => Type::Vector(self.number(element)?, count),
            (Op::TypePointer, &[_, pointee]) => {
                if self.pointees.insert(pointee) {
                    self.pending.push(pointee);
                }
                Type::Address
            }
            (Op::TypeStruct, members) => Type::Struct(self.fields(id, members)?),
            _ => Type::Number(self.number(id)?),
        };
        self.depth -= 1;
        Ok(ty)
    }

    fn fields(&mut self, id: u32, members: &[u32]) -> Parsed<Block> {
        let module = self.module;
        let mut block = Block { name: module.name(id), fields: Vec::new() };
        for (index, &member) in (0..).zip(members) {
            let decoration = |kind| module.member_decoration(id, index, kind);
            block.fields.push(Field {
                name: module.member_name(id, index),
                offset: decoration(Decoration::Offset).unwrap_or(0),
                ty: self.member(member, decoration(Decoration::MatrixStride))?,
            });
        }
        if module.member_decoration(id, 0, Decoration::Offset).is_some() {
            self.structs.insert(block.name.clone(), block.clone());
        }
        Ok(block)
    }

    fn number(&self, id: u32) -> Parsed<Number> {
        match self.module.definition(id)? {
            (Op::TypeFloat, &[bits, ..]) => Ok(Number::Float(bits)),
            (Op::TypeInt, &[bits, 0]) => Ok(Number::Uint(bits)),
            (Op::TypeInt, &[bits, _]) => Ok(Number::Int(bits)),
            (op, _) => Err(format!("its interface holds an {op:?}, which has no layout")),
        }
    }
}
