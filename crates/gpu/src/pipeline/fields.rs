//! The layout of a Rust struct, for vertex input and for checking against a shader's blocks.

use std::borrow::Cow;

use pyrolith_shader::Number;

use crate::BufferAddress;

/// Describes the fields of a `#[repr(C)]` struct, for a pipeline builder.
///
/// ```
/// #[repr(C)]
/// struct Vertex { position: [f32; 3], color: [u8; 4] }
///
/// let layout = pyrolith_gpu::fields!(Vertex { position, color });
/// ```
#[macro_export]
macro_rules! fields {
    ($owner:ty { $($first:ident $(.$inner:ident)*),* $(,)? }) => {{
        let fields = $crate::Fields::new(::core::mem::size_of::<$owner>() as u32);
        $(let fields = $crate::internal::with_field(
            fields,
            concat!(stringify!($first) $(, ".", stringify!($inner))*),
            ::core::mem::offset_of!($owner, $first $(.$inner)*) as u32,
            |owner: &$owner| &owner.$first$(.$inner)*,
        );)*
        fields
    }};
}

/// A type that a shader can read: a number, an address, or a vector, matrix or array of them.
pub trait FieldType {
    /// The type's scalar.
    const NUMBER: Number;
    /// How many scalars the type holds.
    const COUNT: u32 = 1;
    /// How many scalars form the type's innermost vector.
    const ROWS: u32 = Self::COUNT;
}

impl<T: FieldType, const N: usize> FieldType for [T; N] {
    const NUMBER: Number = T::NUMBER;
    const COUNT: u32 = T::COUNT * N as u32;
    const ROWS: u32 = if T::COUNT == 1 { N as u32 } else { T::ROWS };
}

macro_rules! field_types {
    ($($ty:ty: $kind:ident($bits:literal) * $rows:literal * $columns:literal),+ $(,)?) => {$(
        impl FieldType for $ty {
            const NUMBER: Number = Number::$kind($bits);
            const COUNT: u32 = $rows * $columns;
            const ROWS: u32 = $rows;
        }
    )+};
}

field_types! {
    u8: Uint(8) * 1 * 1, u16: Uint(16) * 1 * 1, u32: Uint(32) * 1 * 1, u64: Uint(64) * 1 * 1,
    i8: Int(8) * 1 * 1, i16: Int(16) * 1 * 1, i32: Int(32) * 1 * 1, i64: Int(64) * 1 * 1,
    f32: Float(32) * 1 * 1, f64: Float(64) * 1 * 1, BufferAddress: Uint(64) * 1 * 1,
    glam::Vec2: Float(32) * 2 * 1, glam::Vec3: Float(32) * 3 * 1, glam::Vec4: Float(32) * 4 * 1,
    glam::UVec2: Uint(32) * 2 * 1, glam::UVec3: Uint(32) * 3 * 1, glam::UVec4: Uint(32) * 4 * 1,
    glam::IVec2: Int(32) * 2 * 1, glam::IVec3: Int(32) * 3 * 1, glam::IVec4: Int(32) * 4 * 1,
    glam::Mat2: Float(32) * 2 * 2, glam::Mat3: Float(32) * 3 * 3, glam::Mat4: Float(32) * 4 * 4,
    glam::Quat: Float(32) * 4 * 1,
}

/// The size of a struct, and the name, place and type of its fields. [`fields!`] makes one.
#[doc(alias = "VertexLayout")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fields {
    pub(crate) size: u32,
    pub(crate) all: Vec<HostField>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HostField {
    pub name: Cow<'static, str>,
    pub offset: u32,
    pub number: Number,
    pub count: u32,
    pub rows: u32,
}

impl Fields {
    /// A struct of `size` bytes with no fields yet, for a layout known only at run time.
    pub fn new(size: u32) -> Self {
        Self { size, all: Vec::new() }
    }

    /// Adds a field of type `T`.
    #[must_use]
    pub fn field<T: FieldType>(mut self, name: impl Into<Cow<'static, str>>, offset: u32) -> Self {
        let (number, count, rows) = (T::NUMBER, T::COUNT, T::ROWS);
        self.all.push(HostField { name: name.into(), offset, number, count, rows });
        self
    }
}

impl HostField {
    pub fn size(&self) -> u32 {
        self.number.size() * self.count
    }

    pub fn type_name(&self) -> String {
        match (self.count, self.rows) {
            (1, _) => self.number.to_string(),
            (count, rows) if count == rows => format!("[{}; {rows}]", self.number),
            (count, rows) => format!("[[{}; {rows}]; {}]", self.number, count / rows),
        }
    }
}
