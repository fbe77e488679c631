//! The access kinds and image layouts that barriers name.

use crate::flags::flags;

flags! {
    /// The ways in which work touches a resource.
    Access {
        /// Read as the arguments of an indirect draw or dispatch.
        INDIRECT_READ = 0,
        /// Read or sampled by a compute shader.
        COMPUTE_READ = 1,
        /// Written, and perhaps read, by a compute shader.
        COMPUTE_WRITE = 2,
        /// Read or sampled by a graphics shader.
        GRAPHICS_READ = 3,
        /// Written, and perhaps read, by a graphics shader.
        GRAPHICS_WRITE = 4,
        /// Drawn to as a colour attachment.
        COLOR_ATTACHMENT = 5,
        /// Tested and written as a depth attachment.
        DEPTH_ATTACHMENT = 6,
        /// The source of a copy, blit or resolve.
        COPY_READ = 7,
        /// The destination of a copy, blit, resolve, fill or clear.
        COPY_WRITE = 8,
        /// Read by the CPU once the submission has finished.
        HOST_READ = 9,
        /// Any access by any command.
        ANY = 10,
        /// Read as vertices or indices.
        VERTEX_READ = 11,
        /// Read or sampled by a shader of a ray pipeline.
        RAY_READ = 12,
        /// Written, and perhaps read, by a shader of a ray pipeline.
        RAY_WRITE = 13,
        /// Read as the vertices or indices of an acceleration structure.
        BUILD_READ = 14,
        /// Built or refitted, as an acceleration structure.
        BUILD_WRITE = 15,
        /// Traversed by the rays of any shader, as an acceleration structure.
        STRUCTURE_READ = 16,
    }
}

impl Access {
    /// The accesses of this set that change the resource.
    pub fn writes(self) -> Self {
        self & (Self::COMPUTE_WRITE
            | Self::GRAPHICS_WRITE
            | Self::COLOR_ATTACHMENT
            | Self::DEPTH_ATTACHMENT
            | Self::COPY_WRITE
            | Self::RAY_WRITE
            | Self::BUILD_WRITE
            | Self::ANY)
    }
}

/// How an image's memory is arranged for its next use.
///
/// The GPU layer does not track layouts. It [trusts](crate#what-is-checked-and-what-is-trusted) that
/// an image is in the layout that a transition starts from, or that a command asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The contents are undefined, and a transition from this layout discards them.
    Undefined,
    /// Any shader access to an image that has storage usage. Also shading rates and density maps.
    General,
    /// Sampling an image that has no storage usage.
    Sampled,
    /// A colour or depth attachment.
    Attachment,
    /// The source of a copy.
    CopySource,
    /// The destination of a copy or clear.
    CopyDestination,
    /// Handed to the window system.
    Present,
}
