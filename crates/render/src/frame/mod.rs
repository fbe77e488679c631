//! What every pass is given: the graph under construction, the batch of views, and what earlier
//! passes have made.

mod context;
mod history;
mod illumination;
pub(crate) mod jitter;
mod list_sizes;
mod planes;
mod rays;
mod splats;
pub(crate) mod temporal;
pub(crate) mod tiles;
mod views;
mod visibility;

pub(crate) use self::context::{FrameContext, RasterMode};
pub(crate) use self::history::History;
pub(crate) use self::illumination::{Illumination, IndirectLight, LightGrid, ShadowMaps, fog};
pub(crate) use self::list_sizes::INITIAL_CAPACITIES;
pub(crate) use self::planes::{Picture, Plane};
pub(crate) use self::rays::RaySceneBindings;
pub(crate) use self::splats::{BlendedSplats, SceneColor, SplatLayer};
pub(crate) use self::views::{
    Crop, MAX_VIEW_SIZE, ViewBatch, ViewContents, ViewDesc, Views, depth_range, max_batch_views,
};
pub(crate) use self::visibility::{Layers, VisibilityBuffer, VisibleClusters};
