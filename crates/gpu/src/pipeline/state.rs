//! The fixed-function settings of a pipeline that draws.

use crate::flags::flags;

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point. The shader must write its size.
    Points,
    /// Each two are a line.
    Lines,
    /// Each continues a line. The greatest index of its type starts a new one.
    LineStrip,
    /// Each three are a triangle.
    #[default]
    Triangles,
    /// Each makes a triangle with the two before. The greatest index starts a new strip.
    TriangleStrip,
}

/// Which triangles are dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cull {
    /// None are.
    #[default]
    None,
    /// Those that face away.
    Back,
    /// Those that face the viewer.
    Front,
}

/// The order of a front face's corners, as seen in the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum Winding {
    #[default]
    CounterClockwise,
    Clockwise,
}

/// When a new value passes against a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// Which pixels a line covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineMode {
    /// Those inside a rectangle around it.
    Rectangular,
    /// One for each step along its longer axis.
    Bresenham,
    /// Those that the rectangle touches, with the coverage in alpha.
    Smooth,
}

/// What happens to a stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    Invert,
    Increment,
    Decrement,
    IncrementWrapping,
    DecrementWrapping,
}

/// The stencil test for one side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stencil {
    pub(crate) compare: Compare,
    pub(crate) reference: u8,
    /// When both tests pass, when this one fails, and when only the depth test does.
    pub(crate) operations: [StencilOp; 3],
    /// For reading and for writing.
    pub(crate) masks: [u8; 2],
}

impl Stencil {
    /// Passes where `reference` compares so with the stored value, and changes nothing.
    pub fn new(compare: Compare, reference: u8) -> Self {
        Self { compare, reference, operations: [StencilOp::Keep; 3], masks: [u8::MAX; 2] }
    }

    /// What happens where the stencil and depth tests both pass.
    #[must_use]
    pub fn on_pass(mut self, operation: StencilOp) -> Self {
        self.operations[0] = operation;
        self
    }

    /// What happens where the stencil test fails.
    #[must_use]
    pub fn on_fail(mut self, operation: StencilOp) -> Self {
        self.operations[1] = operation;
        self
    }

    /// What happens where only the depth test fails.
    #[must_use]
    pub fn on_depth_fail(mut self, operation: StencilOp) -> Self {
        self.operations[2] = operation;
        self
    }

    /// The bits that are compared, and those that are written.
    #[must_use]
    pub fn masks(self, read: u8, write: u8) -> Self {
        Self { masks: [read, write], ..self }
    }
}

/// What a colour is multiplied by before blending. The source is the fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum BlendFactor {
    Zero,
    One,
    Source,
    OneMinusSource,
    SourceAlpha,
    OneMinusSourceAlpha,
    Destination,
    OneMinusDestination,
    DestinationAlpha,
    OneMinusDestinationAlpha,
    Constant,
    OneMinusConstant,
}

/// How the two products are combined. The least and the greatest ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// How a fragment is combined with what an attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    pub(crate) color: (BlendFactor, BlendOp, BlendFactor),
    pub(crate) alpha: (BlendFactor, BlendOp, BlendFactor),
}

impl Blend {
    /// Lays premultiplied colour over what is there.
    pub const PREMULTIPLIED: Self =
        Self::new(BlendFactor::One, BlendOp::Add, BlendFactor::OneMinusSourceAlpha);
    /// Lays colour with straight alpha over what is there.
    pub const ALPHA: Self = Self {
        color: (BlendFactor::SourceAlpha, BlendOp::Add, BlendFactor::OneMinusSourceAlpha),
        ..Self::PREMULTIPLIED
    };
    /// Adds to what is there.
    pub const ADDITIVE: Self = Self::new(BlendFactor::One, BlendOp::Add, BlendFactor::One);

    /// The same equation for colour and alpha.
    pub const fn new(source: BlendFactor, op: BlendOp, destination: BlendFactor) -> Self {
        Self { color: (source, op, destination), alpha: (source, op, destination) }
    }

    /// Another equation for alpha.
    #[must_use]
    pub const fn with_alpha(
        self,
        source: BlendFactor,
        op: BlendOp,
        destination: BlendFactor,
    ) -> Self {
        Self { alpha: (source, op, destination), ..self }
    }
}

flags! {
    /// The channels of a colour attachment.
    Channels {
        /// Red.
        R = 0,
        /// Green.
        G = 1,
        /// Blue.
        B = 2,
        /// Alpha.
        A = 3,
    }
}

flags! {
    /// Settings that may change between draws, as viewports and scissors always may. Binding the
    /// pipeline gives each the builder's value.
    Dynamic {
        /// [`Rendering::set_cull`](crate::Rendering::set_cull).
        CULL = 0,
        /// [`Rendering::set_depth_test`](crate::Rendering::set_depth_test).
        DEPTH_TEST = 1,
        /// [`Rendering::set_depth_bias`](crate::Rendering::set_depth_bias).
        DEPTH_BIAS = 2,
        /// [`Rendering::set_stencil_reference`](crate::Rendering::set_stencil_reference).
        STENCIL_REFERENCE = 3,
        /// [`Rendering::set_blend_constant`](crate::Rendering::set_blend_constant).
        BLEND_CONSTANT = 4,
        /// [`Rendering::set_line_width`](crate::Rendering::set_line_width).
        LINE_WIDTH = 5,
    }
}
