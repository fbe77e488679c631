//! Shadow maps for all lights, in one atlas, through the same culling and rasterizers.

mod cascades;
mod local;

use glam::{UVec2, Vec3};
use pyrolith_gpu::{Buffer, Memory};
use pyrolith_graph::{Bindings, BufferHandle};
use pyrolith_scene::Camera;
use smallvec::{SmallVec, smallvec};

use crate::Result;
use crate::frame::FrameContext;
use crate::passes::cull::PassKind;
use crate::passes::raster::rasterize_depth;
use crate::shaders::{ShadowMaps, VIEW_SEES_BACK_FACES, View};

const ATLAS_WIDTH: u32 = 4096;
/// The side of each cascade, for the brightest suns in turn. Further ones cast no shadow.
const SUN_SIDES: [u32; 4] = [2048, 1024, 1024, 1024];
/// Point and spot lights share a square of the atlas's width, in this many views at most.
const LOCAL_VIEWS: u64 = 256;

/// Those of a few lights take no memory from the heap.
type Views = SmallVec<[View; 16]>;

/// Which views to draw, and where in the atlas.
pub(crate) struct ShadowPlan {
    views: Views,
    maps_of_light: SmallVec<[u32; 16]>,
    size: [u32; 2],
    /// How many lights that reach the picture found no room.
    pub left_out: usize,
    /// Set by [`keep`](Self::keep).
    kept: Option<Buffer>,
}

impl ShadowPlan {
    /// For the whole of an image of `size` pixels. `None` if nothing casts a shadow.
    pub fn new(frame: &FrameContext, camera: &Camera, size: [u32; 2]) -> Result<Option<Self>> {
        if !frame.scene.has_surfaces() || frame.settings.debug_view.is_some() {
            return Ok(None);
        }
        let lights = frame.world.lights();
        let rows = lights.table.rows();
        if !frame.settings.shadows || rows.is_empty() || frame.scene.cluster_count == 0 {
            return Ok(None);
        }
        let (picture, scene) = (View::whole(camera, size)?, frame.world.bounds());
        let (suns, others) = rows.split_at(lights.directional_count as usize);

        let size = UVec2::from(size).as_vec2();
        let spheres = cascades::spheres(camera, size, scene, frame.settings.shadow_distance);
        let sun_views = suns.iter().zip(SUN_SIDES).map(|(sun, side)| {
            let view = |&sphere| cascades::view(sphere, Vec3::from(sun.direction), scene, side);
            spheres.iter().map(view).collect::<Option<Views>>()
        });

        // Culling keeps a word for each instance in each view, and numbers their clusters with one.
        let budget = LOCAL_VIEWS
            .min((1 << 25) / u64::from(frame.scene.instance_count))
            .min((1 << 30) / frame.scene.cluster_count);
        let (chosen, left_out) = local::choose(others, &picture, scene, budget as usize);
        let left_out = left_out + suns.len().saturating_sub(SUN_SIDES.len());
        let count: usize =
            chosen.iter().map(|&index| local::view_count(&others[index], scene)).sum();
        let side = ATLAS_WIDTH / ((count as f32).sqrt().ceil() as u32).next_power_of_two().max(2);
        let local_views =
            chosen.iter().map(|&i| (suns.len() + i, local::views(&others[i], scene, side)));

        let (mut views, mut maps_of_light) = (Views::new(), smallvec![0; rows.len()]);
        for (light, own) in sun_views.enumerate().chain(local_views) {
            let own = own.unwrap_or_default();
            maps_of_light[light] = (views.len() | own.len() << 16) as u32;
            views.extend(own);
        }
        // A wall with one side keeps the scene's lights out from either. The key light is there to
        // show the model, and passes what cannot be seen from its side.
        if !lights.is_key_light() {
            views.iter_mut().for_each(|view| view.flags |= VIEW_SEES_BACK_FACES);
        }
        let size = pack(&mut views);
        Ok((!views.is_empty()).then_some(Self { views, maps_of_light, size, left_out, kept: None }))
    }

    /// Whether it would draw the same atlas as `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        self.views == other.views && self.maps_of_light == other.maps_of_light
    }

    /// The atlas. The first call draws it, into memory of its own, so that later frames need not.
    pub fn keep(&mut self, frame: &mut FrameContext) -> Result<Shadows> {
        let (is_drawn, bytes) = (self.kept.is_some(), self.bytes());
        let new = || Buffer::new(frame.device, "shadow atlas", bytes, Memory::Device);
        let atlas = self.kept.take().map_or_else(new, Ok)?;
        let depths = frame.graph.import_buffer("shadow atlas", self.kept.insert(atlas));
        if !is_drawn {
            rasterize_depth(frame, &self.views, depths, self.size)?;
        }
        Ok(self.in_graph(frame, depths))
    }

    /// Draws an atlas for this frame alone.
    pub fn draw(&self, frame: &mut FrameContext) -> Result<Shadows> {
        let depths = frame.graph.buffer::<u8>("shadow atlas", self.bytes());
        rasterize_depth(frame, &self.views, depths, self.size)?;
        Ok(self.in_graph(frame, depths))
    }

    pub fn bytes(&self) -> u64 {
        4 * u64::from(self.size[0] * self.size[1])
    }

    fn in_graph(&self, frame: &mut FrameContext, depths: BufferHandle) -> Shadows {
        Shadows {
            views: frame.graph.upload("shadow views", &self.views),
            depths,
            maps_of_light: frame.graph.upload("views of each light", &self.maps_of_light),
            width: self.size[0],
            shadow_distance: frame.settings.shadow_distance.unwrap_or(f32::MAX),
            detail_errors: [PassKind::Shadows, PassKind::Picture].map(|p| frame.lod_error(p)),
        }
    }
}

/// Lays the views out in rows, the largest first, and returns the size that they take.
fn pack(views: &mut [View]) -> [u32; 2] {
    let mut by_size: SmallVec<[_; 16]> = views.iter_mut().enumerate().collect();
    by_size.sort_unstable_by_key(|(index, view)| (std::cmp::Reverse(view.size[0]), *index));
    let ([mut x, mut y], [mut width, mut height]) = ([0; 2], [0; 2]);
    for (_, view) in by_size {
        if x + view.size[0] > ATLAS_WIDTH {
            (x, y) = (0, height);
        }
        view.origin = [x, y];
        x += view.size[0];
        (width, height) = (width.max(x), height.max(y + view.size[1]));
    }
    [width, height]
}

/// The atlas as one graph sees it.
#[derive(Clone, Copy)]
pub(crate) struct Shadows {
    views: BufferHandle,
    depths: BufferHandle,
    maps_of_light: BufferHandle,
    width: u32,
    shadow_distance: f32,
    detail_errors: [f32; 2],
}

impl Shadows {
    pub fn read(&self, pass: &mut Bindings) -> ShadowMaps {
        ShadowMaps {
            views: pass.read(self.views),
            depths: pass.read(self.depths),
            maps_of_light: pass.read(self.maps_of_light),
            width: self.width,
            shadow_distance: self.shadow_distance,
            caster_error: self.detail_errors[0],
            receiver_error: self.detail_errors[1],
        }
    }
}
