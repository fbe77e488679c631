//! The thin G-buffer, from which rays start and by which their light is denoised.

use pyrolith_graph::{Bindings, BufferHandle};

use super::IndirectTracer;
use crate::Result;
use crate::frame::{FrameContext, ViewBatch};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{self, SUBJECT_GROUND, SUBJECT_LAYERS, SUBJECT_OPAQUE, WriteGBuffer};

/// In real time, a dielectric that is rougher than this gets no rays for its faint reflection.
const MAX_GLOSSY_ROUGHNESS: f32 = 0.5;

/// The surfaces that a G-buffer holds.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(super) enum Subject {
    /// The opaque surfaces, and the ground.
    Opaque = SUBJECT_OPAQUE,
    Ground = SUBJECT_GROUND,
    /// The nearest blended or transmissive surface, whose light all layers of its pixel take.
    Layers = SUBJECT_LAYERS,
}

impl Subject {
    /// The keys of its surfaces, its diffuse and specular light, and their moments in the history.
    pub fn history_keys(self) -> [&'static str; 4] {
        match self {
            Self::Layers => [
                "layers' surfaces",
                "layers' diffuse light",
                "layers' reflections",
                "layers' moments",
            ],
            _ => ["surfaces", "diffuse light", "reflections", "moments"],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct GBuffer {
    pub subject: Subject,
    surfaces: BufferHandle,
    origins: BufferHandle,
    /// Whether an earlier frame has left the subject's light and its surfaces.
    pub has_history: bool,
    pub previous_surfaces: BufferHandle,
    /// The views of the last frame, and the way to each pixel's place in them, if anything has moved.
    pub previous_views: ViewBatch,
    pub reprojection: Option<BufferHandle>,
}

impl GBuffer {
    pub fn new(
        frame: &mut FrameContext,
        tracer: &IndirectTracer,
        subject: Subject,
    ) -> Result<Self> {
        let IndirectTracer { visibility, temporal, rays, .. } = *tracer;
        let (views, scene) = (visibility.views, frame.scene);
        let pixels = views.pixel_count();
        let [key, ..] = subject.history_keys();
        let is_first = temporal.map_or(tracer.pattern.number == 0, |temporal| temporal.weight == 1);
        let has_history = !is_first && frame.history.contains(key);
        let [previous_surfaces, surfaces] = frame.history_buffer_pair(key, 8 * pixels)?;
        let origins = frame.graph.buffer::<[u32; 4]>("ray origins", pixels);
        let (mut previous_views, mut reprojection) = (views, None);
        if temporal.is_some_and(|temporal| temporal.has_changed) {
            previous_views = tracer.views.through_motion_cameras(frame, views)?;
            reprojection = Some(frame.graph.buffer::<[u32; 2]>("reprojection", pixels));
        }
        let (motions, motion_count) = frame.world.import_motions(frame.graph);
        let has_scene_changed = temporal.is_some_and(|temporal| temporal.has_scene_changed);

        let features = match subject {
            Subject::Opaque => frame.opaque_features(),
            Subject::Ground => 0,
            Subject::Layers => scene.needs.layered_features | scene.needs.geometry_features,
        };
        let variant = [features, rays.options, subject as u32, reprojection.is_some().into()];
        let dispatch = views.each_pixel().specialized(variant);
        frame.compute_materials("write G-buffer", MaterialFilter::All, dispatch, move |pass| {
            WriteGBuffer {
                views: views.read(pass),
                previous_views: previous_views.read(pass),
                scene: scene.read(pass),
                visible: visibility.visible.read(pass),
                layers: visibility.read_layers(pass),
                pixels: pass.read(visibility.pixels),
                motions: pass.read(motions),
                g_buffer: shaders::GBuffer {
                    surfaces: pass.write(surfaces),
                    origins: pass.write(origins),
                },
                reprojection: reprojection.map(|buffer| pass.write(buffer)).unwrap_or_default(),
                anchor: rays.constants.anchor,
                motion_count: if has_scene_changed { motion_count } else { 0 },
                max_glossy_roughness: if temporal.is_some() { MAX_GLOSSY_ROUGHNESS } else { 1.0 },
                padding: 0,
            }
        });
        Ok(Self {
            subject,
            surfaces,
            origins,
            has_history,
            previous_surfaces,
            previous_views,
            reprojection,
        })
    }

    pub fn read(&self, pass: &mut Bindings) -> shaders::GBuffer {
        shaders::GBuffer { surfaces: pass.read(self.surfaces), origins: pass.read(self.origins) }
    }
}
