//! The vocabulary of barriers.

bitflags::bitflags! {
    /// The ways in which work touches a resource.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u32 {
        /// Read as the arguments of an indirect draw or dispatch.
        const INDIRECT_READ = 1;
        /// Read or sampled by a compute shader.
        const COMPUTE_READ = 1 << 1;
        /// Written, and perhaps read, by a compute shader.
        const COMPUTE_WRITE = 1 << 2;
        /// Read or sampled by a shader that draws.
        const GRAPHICS_READ = 1 << 3;
        /// Written, and perhaps read, by a shader that draws.
        const GRAPHICS_WRITE = 1 << 4;
        /// Drawn to as a colour attachment.
        const COLOR_ATTACHMENT = 1 << 5;
        /// Tested and written as a depth attachment.
        const DEPTH_ATTACHMENT = 1 << 6;
        /// The source of a copy, blit or resolve.
        const COPY_READ = 1 << 7;
        /// The destination of a copy, blit, resolve, fill or clear.
        const COPY_WRITE = 1 << 8;
        /// Read by the CPU once the submission has finished.
        const HOST_READ = 1 << 9;
        /// Any access by any command.
        const ANY = 1 << 10;
        /// Read as vertices or indices.
        const VERTEX_READ = 1 << 11;
        /// Read or sampled by a shader of a ray pipeline.
        const RAY_READ = 1 << 12;
        /// Written, and perhaps read, by a shader of a ray pipeline.
        const RAY_WRITE = 1 << 13;
        /// Read as the vertices or indices of an acceleration structure.
        const BUILD_READ = 1 << 14;
        /// Built or refitted, as an acceleration structure.
        const BUILD_WRITE = 1 << 15;
        /// Searched by the rays of any shader, as an acceleration structure.
        const STRUCTURE_READ = 1 << 16;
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The contents are of no interest.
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
