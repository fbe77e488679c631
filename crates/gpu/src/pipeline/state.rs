//! The fixed-function state of a graphics pipeline.

use crate::flags::flags;

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point. The shader must write its size.
    Points,
    /// Each pair of vertices is a line.
    Lines,
    /// Each vertex continues the line. The largest index of the index type restarts the strip.
    LineStrip,
    /// Each three vertices are a triangle.
    #[default]
    Triangles,
    /// Each vertex makes a triangle with the two before it. The largest index restarts the strip.
    TriangleStrip,
}

/// Which triangles are culled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cull {
    /// No triangles are culled.
    #[default]
    None,
    /// Back-facing triangles are culled.
    Back,
    /// Front-facing triangles are culled.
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

/// The comparison of a new value with a stored one, in a depth test, a stencil test or a sampler.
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
    /// The pixels inside a rectangle around the line.
    Rectangular,
    /// One pixel for each step along the line's major axis.
    Bresenham,
    /// The pixels that the line's rectangle touches, with their coverage in alpha.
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
    /// The operations for a pass, a failed stencil test and a failed depth test.
    pub(crate) operations: [StencilOp; 3],
    /// The compare mask and the write mask.
    pub(crate) masks: [u8; 2],
}

impl Stencil {
    /// A test that passes where `compare` holds between `reference` and the stored value. It writes
    /// nothing.
    pub fn new(compare: Compare, reference: u8) -> Self {
        Self { compare, reference, operations: [StencilOp::Keep; 3], masks: [u8::MAX; 2] }
    }

    /// Sets the operation for fragments that pass both the stencil and the depth test.
    #[must_use]
    pub fn on_pass(mut self, operation: StencilOp) -> Self {
        self.operations[0] = operation;
        self
    }

    /// Sets the operation for fragments that fail the stencil test.
    #[must_use]
    pub fn on_fail(mut self, operation: StencilOp) -> Self {
        self.operations[1] = operation;
        self
    }

    /// Sets the operation for fragments that fail only the depth test.
    #[must_use]
    pub fn on_depth_fail(mut self, operation: StencilOp) -> Self {
        self.operations[2] = operation;
        self
    }

    /// Sets which stencil bits are compared, and which are written.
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

/// How the weighted source and destination are combined. `Min` and `Max` ignore the factors.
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
    /// The "over" operator, for premultiplied alpha.
    pub const PREMULTIPLIED: Self =
        Self::new(BlendFactor::One, BlendOp::Add, BlendFactor::OneMinusSourceAlpha);
    /// The "over" operator, for straight alpha.
    pub const ALPHA: Self = Self {
        color: (BlendFactor::SourceAlpha, BlendOp::Add, BlendFactor::OneMinusSourceAlpha),
        ..Self::PREMULTIPLIED
    };
    /// Adds the fragment to the attachment.
    pub const ADDITIVE: Self = Self::new(BlendFactor::One, BlendOp::Add, BlendFactor::One);

    /// A blend with the same equation for colour and alpha.
    pub const fn new(source: BlendFactor, op: BlendOp, destination: BlendFactor) -> Self {
        Self { color: (source, op, destination), alpha: (source, op, destination) }
    }

    /// Sets a separate equation for alpha.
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
