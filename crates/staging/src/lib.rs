//! The policy between a file and its pictures: how a model is placed, which cameras look at it,
//! how it is exposed, and which settings may be changed.
//!
//! The `pyrolith` command and the Python module only translate their arguments into these types, so
//! both give the same pictures. The interface may change with them.

mod axes;
mod camera_list;
mod error;
pub mod exposure;
mod file_camera;
mod import;
mod placement;
mod resizable_camera;
mod rig;
mod sequence;
pub mod settings;
mod space;
mod staged_scene;
mod syntax;
mod timeline;

pub use axes::{Axes, UpAxis};
pub use camera_list::{CameraList, has_added_keys, write_cameras};
pub use error::{Error, Result};
pub use file_camera::{DefaultView, FileCamera, SkippedCamera};
pub use import::{AddedModel, add_model, distinct_models, load_variant, open_document};
pub use placement::{Placement, Playback, Selector, find_animation};
pub use resizable_camera::ResizableCamera;
pub use rig::{CameraRig, look_at};
pub use sequence::{Frame, MAX_FRAMES, Sequence, SequenceOptions, TimedCamera};
pub use settings::SettingsPatch;
pub use space::Space;
pub use staged_scene::{CameraSource, StagedScene, StagingOptions, why_blank};
pub use syntax::Syntax;
pub use timeline::Timeline;
