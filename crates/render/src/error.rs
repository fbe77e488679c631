//! Why a picture could not be made.

/// The result of rendering.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a picture could not be made.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU could not be started, or failed.
    #[error(transparent)]
    Gpu(#[from] pyrolith_gpu::Error),
    /// A pass is wrongly declared.
    #[error(transparent)]
    Graph(pyrolith_graph::Error),
    /// A shader did not compile.
    #[error(transparent)]
    Shader(#[from] pyrolith_shader::Error),
    /// A custom material's shader does not compile, or does not fit the values that it is given.
    #[error("{0}")]
    Material(String),
    /// A [pass](crate::Passes) of the user's failed, for a reason of its own.
    #[error(transparent)]
    Pass(Box<dyn std::error::Error + Send + Sync>),
    /// The compute rasterizer was asked for on this adapter, which cannot run it.
    #[error("{0} lacks the 64-bit atomics that the compute rasterizer needs. Use the hardware one")]
    NoComputeRasterizer(String),
    /// Open Image Denoise is missing, or failed.
    #[error("{0}")]
    Denoiser(String),
    /// A still would show a placeholder, for this reason.
    #[error("the scene lacks an asset, and its picture would be wrong: {0}")]
    MissingAsset(String),
    /// The image has no pixels, or too many.
    #[error("cannot render {}x{} pixels. Each side must be from 1 to {limit}", size[0], size[1])]
    #[non_exhaustive]
    InvalidSize {
        /// The size that was asked for.
        size: [u32; 2],
        /// The longest side.
        limit: u32,
    },
    /// The camera sees no volume.
    #[error(
        "the camera is unusable. It needs a finite place, a field of view between 0 and 180 \
         degrees, and a near plane in front of it and before the far one"
    )]
    InvalidCamera,
    /// An argument for many [worlds](crate::Worlds) is wrong.
    #[error("`{argument}` {problem}")]
    InvalidArgument {
        /// Its name.
        argument: &'static str,
        /// The rest of the sentence that starts with its name.
        problem: String,
    },
    /// The results of so many worlds do not fit the memory.
    #[error(
        "the pictures of {count} worlds do not fit the memory: about {fitting} would fit. Render fewer at a time, or smaller pictures"
    )]
    TooManyWorlds {
        /// How many there are.
        count: usize,
        /// How many the free memory would hold.
        fitting: usize,
    },
    /// A pixel's id cannot tell this many triangles apart.
    #[error("too much geometry is in view, over 33 million clusters. Render the scene in parts")]
    TooMuchGeometry,
    /// One view would have to sort too many splats.
    #[error(
        "the scene has {count} splats, counting each copy, and a view can draw {limit}. Remove some clouds, or thin them out"
    )]
    TooManySplats {
        /// The number of splats, with some padding after each cloud.
        count: u64,
        /// The most that a view can draw.
        limit: u64,
    },
    /// A capture was read that lacks the channel, or into memory of the wrong size.
    #[error(
        "the capture has no {0:?} channel of that length. Ask for it, and give room for every pixel"
    )]
    NotCaptured(crate::Channel),
    /// A viewport was read before anything was drawn to it.
    #[error("the viewport has no picture yet. Draw to it first")]
    NothingDrawn,
    /// An image cannot take an encoded picture.
    #[error(
        "the target for {color_space} must be an attachment of {}x{} pixels, in one of {:?}",
        size[0], size[1], color_space.formats()
    )]
    #[non_exhaustive]
    WrongTarget {
        /// The picture's size.
        size: [u32; 2],
        /// What it was to be encoded for.
        color_space: pyrolith_gpu::ColorSpace,
    },
}

/// An error that `main` returns is printed in this form, which must then give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl From<pyrolith_graph::Error> for Error {
    fn from(error: pyrolith_graph::Error) -> Self {
        match error {
            pyrolith_graph::Error::Gpu(error) => Self::Gpu(error),
            pyrolith_graph::Error::Shader(error) => Self::Shader(error),
            error => Self::Graph(error),
        }
    }
}
