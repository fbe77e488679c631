//! The output channels, with the name and the layout of each.

/// One plane of a [`Capture`](crate::Capture). Row 0 is the top.
///
/// All but the first two are ground truth. It is taken at each pixel's centre and at full detail, from
/// the nearest surface, be it opaque, blended or glass, and is 0 where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    /// The picture: four `u8` of sRGB, with straight alpha.
    Color,
    /// Its light: four `f32`, exposed and premultiplied, and not tone-mapped.
    Linear,
    /// One `f32`: the distance along the camera's axis.
    Depth,
    /// Three `f32`: the interpolated vertex normal in world space, whichever side is seen.
    Normal,
    /// One `u32`: the id of the entity's [`Label`](pyrolith_scene::Label).
    Id,
    /// One `u32`: its class.
    Class,
    /// Three `f32`: the linear base colour.
    BaseColor,
    /// Two `f32`: how far the point moves right and down, in pixels, on the way to the
    /// [next camera](crate::Shot::moving_to) and the [next pose](crate::Request::moving_to). It is not a number
    /// where the point goes behind the camera.
    Motion,
}

/// The type of a channel's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// An 8-bit level.
    U8,
    /// A 32-bit whole number.
    U32,
    /// A 32-bit float.
    F32,
}

impl ElementType {
    /// The length of one value.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U32 | Self::F32 => 4,
        }
    }
}

impl Channel {
    /// Every channel: the pictures, and then the ground truth.
    pub const ALL: &[Self] = &[
        Self::Color,
        Self::Linear,
        Self::Depth,
        Self::Normal,
        Self::Id,
        Self::Class,
        Self::BaseColor,
        Self::Motion,
    ];

    /// The channel that has this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|channel| channel.name() == name)
    }

    /// Its name in Python and in the files of a data set.
    pub fn name(self) -> &'static str {
        self.layout().0
    }

    /// The type of its values.
    pub fn element_type(self) -> ElementType {
        self.layout().1
    }

    /// The values in a pixel.
    pub fn components(self) -> usize {
        self.layout().2
    }

    /// Whether it is ground truth, which needs no lighting.
    pub fn is_ground_truth(self) -> bool {
        !matches!(self, Self::Color | Self::Linear)
    }

    /// The length of a plane of `size` pixels.
    pub fn bytes(self, size: [u32; 2]) -> usize {
        self.element_type().bytes() * self.components() * size[0] as usize * size[1] as usize
    }

    fn layout(self) -> (&'static str, ElementType, usize) {
        match self {
            Self::Color => ("color", ElementType::U8, 4),
            Self::Linear => ("linear", ElementType::F32, 4),
            Self::Depth => ("depth", ElementType::F32, 1),
            Self::Normal => ("normal", ElementType::F32, 3),
            Self::Id => ("id", ElementType::U32, 1),
            Self::Class => ("class", ElementType::U32, 1),
            Self::BaseColor => ("base_color", ElementType::F32, 3),
            Self::Motion => ("motion", ElementType::F32, 2),
        }
    }
}
