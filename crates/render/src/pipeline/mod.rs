//! The frame: the order of its passes, users' hooks in it, and its way to the GPU.

pub(crate) mod hooks;
mod in_flight;
mod render_views;
mod scheduler;
mod shader_revision;
#[cfg(test)]
mod tests;

pub(crate) use self::in_flight::FRAMES_IN_FLIGHT;
pub use self::in_flight::FrameReport;
pub(crate) use self::render_views::{
    FrameRequest, FrameTargets, OVERVIEW_BEHIND_GLASS, OVERVIEW_COLOR, render_views,
    shades_to_display,
};
pub(crate) use self::scheduler::{Extensions, FrameJob, FrameScheduler};
pub(crate) use self::shader_revision::ShaderRevision;
