//! Shadow maps that the CPU plans from each view's camera. They cover all of its frustum, hold still as
//! it moves, and are shared by the views that would have the same ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{UVec2, Vec3};
use smallvec::SmallVec;

use super::{cascades, caster_flags, local, max_maps, sampling_constants};
use crate::Result;
use crate::frame::{FrameContext, ShadowMaps, ViewDesc};
use crate::passes::raster::rasterize_depth;
use crate::shaders::{MAP_COUNT_BITS, MAX_SLOTS, View};

/// The side of each cascade, for the brightest suns in turn. Further ones cast no shadow.
const SUN_SIDES: [u32; 4] = [2048, 1024, 1024, 1024];
/// A view's point and spot lights share the texels of a square with this side, in this many maps at most.
const LOCAL_SIDE: u32 = 4096;
const MAX_LOCAL_MAPS: u64 = 256;

/// The maps of a few lights take no memory from the heap.
pub(super) type Maps = SmallVec<[View; 16]>;

/// The shadow maps that a batch needs. Views that would have the same map share it.
pub(crate) struct ShadowPlan {
    maps: Maps,
    /// For each view and light, the first map above the number of maps.
    maps_of_light: SmallVec<[u32; 16]>,
    lights_per_view: usize,
    /// The most lights in any view that reach its picture and have found no room.
    pub unshadowed_lights: usize,
}

impl ShadowPlan {
    /// A plan for no views yet.
    pub(super) fn new(frame: &FrameContext) -> Self {
        Self {
            maps: Maps::new(),
            maps_of_light: SmallVec::new(),
            lights_per_view: frame.world.lights().table.rows().len(),
            unshadowed_lights: 0,
        }
    }

    /// Adds the maps of the batch's next view. They cover all of an image of `image_size` pixels.
    pub fn add_view(
        &mut self,
        frame: &FrameContext,
        ViewDesc { camera, contents, .. }: &ViewDesc,
        image_size: [u32; 2],
    ) -> Result<()> {
        let picture = View::whole(camera, image_size)?;
        let bounds = contents.bounds;
        let lights = &frame.world.lights().table.rows()[contents.lights.rows()];
        let (suns, others) = lights.split_at(contents.lights.directional_count as usize);

        let size = UVec2::from(image_size).as_vec2();
        let spheres = cascades::spheres(camera, size, bounds, frame.settings.shadow_distance);
        let sun_maps = suns
            .iter()
            .zip(SUN_SIDES)
            .map(|(sun, side)| cascades::views(&spheres, Vec3::from(sun.direction), bounds, side));

        let budget = MAX_LOCAL_MAPS.min(max_maps(frame));
        let (chosen, left_out) = local::choose(others, &picture, bounds, budget as usize);
        let count: usize = chosen.iter().map(|&i| local::view_count(&others[i], bounds)).sum();
        let side = LOCAL_SIDE / ((count as f32).sqrt().ceil() as u32).next_power_of_two().max(2);
        let local_maps =
            chosen.iter().map(|&i| (suns.len() + i, local::views(&others[i], bounds, side)));
        let left_out = left_out + suns.len().saturating_sub(SUN_SIDES.len());
        self.unshadowed_lights = self.unshadowed_lights.max(left_out);

        let flags = caster_flags(frame);
        let first_entry = self.maps_of_light.len();
        self.maps_of_light.resize(first_entry + self.lights_per_view, 0);
        for (light, maps) in sun_maps.enumerate().chain(local_maps) {
            let Some(mut maps) = maps else { continue };
            for map in &mut maps {
                map.flags |= flags;
                map.first_instance = contents.first_instance;
                map.instance_count = contents.instance_count;
            }
            let first = self.find_or_add(&maps, first_entry + light);
            self.maps_of_light[first_entry + light] = (first << MAP_COUNT_BITS | maps.len()) as u32;
        }
        Ok(())
    }

    /// Returns the place of `maps` among the plan's. `entry` is their light's place in `maps_of_light`.
    fn find_or_add(&mut self, maps: &[View], entry: usize) -> usize {
        if let Some(in_previous_view) = entry.checked_sub(self.lights_per_view) {
            let likeliest = self.maps_of_light[in_previous_view] as usize >> MAP_COUNT_BITS;
            let mut starts = [likeliest].into_iter().chain(0..self.maps.len());
            if let Some(first) = starts.find(|&first| self.maps[first..].starts_with(maps)) {
                return first;
            }
        }
        self.maps.extend_from_slice(maps);
        self.maps.len() - maps.len()
    }

    /// How many maps it draws.
    pub fn map_count(&self) -> usize {
        self.maps.len()
    }

    /// The memory that its maps and its table take.
    pub fn bytes(&self) -> u64 {
        4 * (self.texel_count() + self.maps_of_light.len() as u64)
    }

    /// Whether the maps of another view might not fit the clusters' slots, or be slow to search.
    pub fn is_full(&self, frame: &FrameContext) -> bool {
        let maps = self.maps.len() as u64;
        maps > 1 << 15 || maps * frame.scene.cluster_count > u64::from(MAX_SLOTS / 8)
    }

    /// Draws the maps. If they are to be `kept`, later frames that need the same ones draw nothing.
    pub(super) fn draw(&self, frame: &mut FrameContext, kept: bool) -> Result<ShadowMaps> {
        let mut maps = self.maps.clone();
        let mut first_pixel = 0;
        for map in &mut maps {
            map.first_pixel = first_pixel;
            first_pixel += map.size[0] * map.size[1];
        }
        let views = frame.graph.upload("shadow views", &maps);
        let bytes = 4 * self.texel_count().max(1);
        let (depths, is_drawn) = if kept {
            frame.history_buffer("shadow maps", bytes, self.fingerprint(frame))?
        } else {
            (frame.graph.buffer::<u8>("shadow maps", bytes), false)
        };
        if maps.is_empty() {
            // Shading reads no texel then, but the graph requires that a pass has written what it reads.
            frame.graph.clear(depths);
        } else if !is_drawn {
            rasterize_depth(frame, &maps, views, depths)?;
        }
        Ok(ShadowMaps {
            views,
            depths,
            maps_of_light: frame.graph.upload("maps of each light", &self.maps_of_light),
            is_fitted: false,
            constants: sampling_constants(frame, self.lights_per_view as u32),
        })
    }

    fn texel_count(&self) -> u64 {
        self.maps.iter().map(|map| u64::from(map.size[0] * map.size[1])).sum()
    }

    /// A hash of all that the maps' depths depend on, within one call for captures.
    fn fingerprint(&self, frame: &FrameContext) -> u64 {
        let mut hasher = DefaultHasher::new();
        (bytemuck::cast_slice::<_, u8>(&self.maps), frame.world.revision()).hash(&mut hasher);
        hasher.finish()
    }
}
