//! How bright the pictures for an HDR display are.

/// The luminances of a picture with a high dynamic range, in cd/m².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hdr {
    white_nits: f32,
    peak_nits: f32,
}

impl Default for Hdr {
    /// The reference white and the nominal peak of ITU-R BT.2408: 203 and 1,000.
    fn default() -> Self {
        Self { white_nits: 203.0, peak_nits: 1000.0 }
    }
}

impl Hdr {
    /// The end of the ST 2084 curve.
    const MAX_NITS: f32 = 10_000.0;

    /// Text and panels are white at `white_nits`, and highlights go on up to `peak_nits`. It is `None`
    /// unless 1 ≤ white ≤ peak ≤ 10,000.
    pub fn new(white_nits: f32, peak_nits: f32) -> Option<Self> {
        (1.0 <= white_nits && (white_nits..=Self::MAX_NITS).contains(&peak_nits))
            .then_some(Self { white_nits, peak_nits })
    }

    /// What an ordinary picture's white becomes.
    pub fn white_nits(self) -> f32 {
        self.white_nits
    }

    /// The brightest that the tone map gets.
    pub fn peak_nits(self) -> f32 {
        self.peak_nits
    }

    pub(crate) fn headroom(self) -> f32 {
        self.peak_nits / self.white_nits
    }
}
