//! Fits the boxes of the BVH to where its triangles and instances are, level by level from the leaves.

use bytemuck::Zeroable;
use pyrolith_graph::{BufferHandle, Dispatch};

use crate::Result;
use crate::frame::{FrameContext, Illumination, RaySceneBindings, ViewBatch};
use crate::shaders::{
    self, BlasLevel, BvhNode, FEATURE_TEXTURES, FIT_GROUP, FitBlases, FitTlas, MAX_WORKGROUPS,
    OPTION_ALPHA_TEST, OPTION_EMITTERS, OPTION_LIGHTS, TlasLeaf, bits,
};
use crate::world::{RayScene, TlasPlan};

const NAME: &str = "fit BVH";

/// The worlds whose instances the frame's tables hold, one after the other.
#[derive(Clone, Copy)]
pub(crate) struct WorldTlases<'a> {
    pub plan: &'a TlasPlan,
    pub count: u32,
}

/// Fits what has changed, which must follow skinning. Returns `None` if the world was not synced for rays.
pub(crate) fn fit(
    frame: &mut FrameContext,
    views: ViewBatch,
    worlds: Option<WorldTlases>,
) -> Result<Option<RaySceneBindings>> {
    let Some(rays) = frame.world.ray_scene().filter(|_| frame.traces_rays) else { return Ok(None) };
    let geometries = rays.table.import(frame.graph);
    fit_blases(frame, rays, geometries);

    let WorldTlases { plan, count } = worlds.unwrap_or(WorldTlases { plan: &rays.tlas, count: 1 });
    let (node_count, leaf_count) = (plan.topology.len() as u32, plan.slots.len().max(1) as u32);
    let node_bytes = size_of::<BvhNode>() as u64 * u64::from(count * node_count);
    let leaf_bytes = size_of::<TlasLeaf>() as u64 * u64::from(count * leaf_count);
    let (nodes, leaves, is_fitted);
    if worlds.is_some() {
        nodes = frame.graph.buffer::<u8>("TLAS nodes", node_bytes);
        leaves = frame.graph.buffer::<u8>("TLAS leaves", leaf_bytes);
        is_fitted = false;
    } else {
        let (has_nodes, has_leaves);
        (nodes, has_nodes) = frame.history_buffer("TLAS nodes", node_bytes, rays.version)?;
        (leaves, has_leaves) = frame.history_buffer("TLAS leaves", leaf_bytes, rays.version)?;
        is_fitted = has_nodes && has_leaves;
    }
    let scene = frame.scene;
    if !is_fitted {
        let topology = frame.graph.upload("TLAS topology", &plan.topology);
        let slots = frame.upload_table("TLAS slots", &plan.slots);
        let (merged, anchor) = (rays.merged().map(|(blas, _)| blas.address()), rays.anchor.into());
        for &[first_node, end_node] in plan.level_starts.array_windows().rev() {
            let each_node = Dispatch::threads([end_node - first_node, count, 1]);
            frame.graph.compute_shader(NAME, each_node, move |pass| FitTlas {
                scene: scene.read(pass),
                geometries: pass.read(geometries),
                topology: pass.read(topology),
                slots: pass.read(slots),
                // No address may be null.
                merged: merged.unwrap_or(pass.write(nodes)),
                nodes: pass.write(nodes),
                leaves: pass.write(leaves),
                anchor,
                first_node,
                end_node,
                nodes_per_world: node_count,
                leaves_per_world: leaf_count,
                instances_per_world: views.max_instances,
            });
        }
    }

    let options = bits([
        (OPTION_LIGHTS, views.has_lights),
        (OPTION_EMITTERS, !plan.emitters.is_empty()),
        (OPTION_ALPHA_TEST, scene.needs.needs_alpha_test()),
    ]);
    Ok(Some(RaySceneBindings {
        scene,
        geometries,
        tlas_nodes: nodes,
        tlas_leaves: leaves,
        members: frame.upload_table("members", rays.merged().map_or(&[], |(_, targets)| targets)),
        emitters: frame.upload_table("emitters", &plan.emitters),
        emitter_cdf: frame.upload_table("emitter CDF", &plan.emitter_cdf),
        constants: shaders::RayScene {
            brdf_lut: frame.brdf_lut(),
            anchor: rays.anchor.into(),
            emitter_count: plan.emitters.len() as u32,
            nodes_per_world: node_count,
            leaves_per_world: leaf_count,
            ..Zeroable::zeroed()
        },
        // Many worlds may give a texture to a material that has none.
        features: rays.features | scene.needs.geometry_features & FEATURE_TEXTURES,
        options: options | Illumination::new(frame, views).options(),
    }))
}

fn fit_blases(frame: &mut FrameContext, rays: &RayScene, table: BufferHandle) {
    let depth = rays.unfitted.iter().map(|fit| fit.blas.level_starts.len() - 1).max().unwrap_or(0);
    let posed_vertices = frame.scene.geometries;
    for level in (0..depth).rev() {
        let (mut levels, mut thread_count) = (Vec::new(), 0);
        for fit in &rays.unfitted {
            let Some(&[first_node, end_node]) = fit.blas.level_starts.get(level..level + 2) else {
                continue;
            };
            let (nodes, [corners, vertices]) =
                (fit.blas.buffer.address(), fit.pose.unwrap_or_default());
            levels.push(BlasLevel {
                nodes,
                triangles: nodes,
                corners,
                vertices,
                first_node,
                first_thread: thread_count,
            });
            thread_count += end_node - first_node;
        }
        let (level_count, levels) =
            (levels.len() as u32, frame.graph.upload("BLAS levels", &levels));
        let groups = Dispatch::groups([thread_count.div_ceil(FIT_GROUP).min(MAX_WORKGROUPS), 1, 1]);
        frame.graph.compute_shader(NAME, groups, move |pass| {
            // Each table stands for the buffers that its rows refer to.
            pass.read(posed_vertices);
            pass.write(table);
            FitBlases { levels: pass.read(levels), level_count, thread_count }
        });
    }
}
