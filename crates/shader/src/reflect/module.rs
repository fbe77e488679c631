//! The declarations at the head of a SPIR-V module.

use std::collections::HashMap;

use spirv::{Decoration, Op};

const HEADER_WORDS: usize = 5;

/// A value, or what is wrong with the module.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) fn damaged() -> String {
    "the SPIR-V is damaged or cut short. Compile it again".into()
}

pub(super) struct EntryPoint<'a> {
    pub model: u32,
    pub function: u32,
    pub name: String,
    pub interface: &'a [u32],
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub version: u32,
    pub capabilities: Vec<u32>,
    /// Whether a specialization constant has another size than 32 bits.
    pub has_non_32_bit_constant: bool,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// The function, the mode and the operands of each execution mode that takes three numbers.
    pub sized_modes: Vec<(u32, u32, [u32; 3])>,
    /// The id, the pointer type and the storage class of each global variable.
    pub variables: Vec<(u32, u32, u32)>,
    /// Each type's instruction, with its operands after the result id.
    definitions: HashMap<u32, (Op, &'a [u32])>,
    constants: HashMap<u32, u32>,
    /// The debug names, by id and, for a struct's member, by its index.
    names: HashMap<(u32, Option<u32>), &'a [u32]>,
    decorations: HashMap<(u32, Option<u32>, u32), u32>,
}

impl<'a> Module<'a> {
    pub fn parse(spirv: &'a [u32]) -> Parsed<Self> {
        let Some(([spirv::MAGIC_NUMBER, version, ..], mut rest)) =
            spirv.split_at_checked(HEADER_WORDS)
        else {
            return Err("it is not SPIR-V. Give the output of a shader compiler".into());
        };
        let mut module = Self { version: *version, ..Self::default() };
        let (mut functions_begun, mut functions_ended) = (0, 0);
        while let Some(&first) = rest.first() {
            let Some(([_, operands @ ..], after)) = rest.split_at_checked((first >> 16) as usize)
            else {
                return Err(damaged());
            };
            rest = after;
            match Op::from_u32(first & 0xFFFF) {
                Some(Op::Function) => functions_begun += 1,
                Some(Op::FunctionEnd) => functions_ended += 1,
                Some(op) if functions_begun == 0 => module.add_declaration(op, operands),
                _ => {}
            }
        }
        let is_whole = functions_begun > 0 && functions_begun == functions_ended;
        if is_whole { Ok(module) } else { Err(damaged()) }
    }

    fn add_declaration(&mut self, op: Op, operands: &'a [u32]) {
        let first = |values: &[u32]| values.first().copied().unwrap_or(0);
        match (op, operands) {
            (Op::Capability, &[capability]) => self.capabilities.push(capability),
            (Op::EntryPoint, &[model, function, ref rest @ ..]) => {
                let text_words = rest.iter().take_while(|&word| word >> 24 != 0).count() + 1;
                let interface = rest.get(text_words..).unwrap_or_default();
                let name = string(rest);
                self.entry_points.push(EntryPoint { model, function, name, interface });
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, x, y, z]) => {
                self.sized_modes.push((function, mode, [x, y, z]));
            }
            (Op::Name, &[id, ref text @ ..]) => _ = self.names.insert((id, None), text),
            (Op::MemberName, &[id, member, ref text @ ..]) => {
                self.names.insert((id, Some(member)), text);
            }
            (Op::Decorate, &[id, kind, ref values @ ..]) => {
                self.decorations.insert((id, None, kind), first(values));
            }
            (Op::MemberDecorate, &[id, member, kind, ref values @ ..]) => {
                self.decorations.insert((id, Some(member), kind), first(values));
            }
            (Op::Constant | Op::SpecConstant, &[ty, id, value, ..]) => {
                if op == Op::SpecConstant && !matches!(self.definition(ty), Ok((_, [32, ..]))) {
                    self.has_non_32_bit_constant = true;
                }
                self.constants.insert(id, value);
            }
            (Op::Variable, &[pointer, id, class, ..]) => self.variables.push((id, pointer, class)),
            (_, &[id, ref operands @ ..]) if op.is_type() && op != Op::TypeForwardPointer => {
                self.definitions.insert(id, (op, operands));
            }
            _ => {}
        }
    }

    pub fn definition(&self, id: u32) -> Parsed<(Op, &'a [u32])> {
        self.definitions.get(&id).copied().ok_or_else(damaged)
    }

    pub fn pointee(&self, pointer: u32) -> Parsed<u32> {
        match self.definition(pointer)? {
            (Op::TypePointer, &[_, target]) => Ok(target),
            _ => Err(damaged()),
        }
    }

    pub fn constant(&self, id: u32) -> Parsed<u32> {
        (self.constants.get(&id).copied())
            .ok_or_else(|| "a size in its interface is an expression. Make it a constant".into())
    }

    pub fn name(&self, id: u32) -> String {
        self.names.get(&(id, None)).map(|text| string(text)).unwrap_or_default()
    }

    pub fn member_name(&self, id: u32, member: u32) -> String {
        self.names.get(&(id, Some(member))).map_or(format!("member {member}"), |text| string(text))
    }

    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, kind as u32)).copied()
    }

    pub fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, Some(member), kind as u32)).copied()
    }

    /// Each id that has the decoration, with its value.
    pub fn decorated(&self, kind: Decoration) -> impl Iterator<Item = (u32, u32)> {
        let matching = self.decorations.iter().filter(move |(key, _)| key.2 == kind as u32);
        matching.map(|(key, &value)| (key.0, value))
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
}
