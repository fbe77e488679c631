//! The integrals of image-based lighting: the prefiltered cube of an environment, and the BRDF table.

use pyrolith_gpu::{Format, Image, ImageDesc, ImageUsage, Layout};
use pyrolith_graph::{Dispatch, Graph};

use crate::Result;
use crate::resident::ImmediateContext;
use crate::shaders::{
    BRDF_LUT_SIZE, DIFFUSE_SIDE, ENVIRONMENT_LEVELS, ENVIRONMENT_SIDE, GatherBranches,
    GatherLeaves, IntegrateBrdf, LEAF_DEPTH, PrefilterEnvironment,
};

const SAMPLED_AND_STORED: ImageUsage = ImageUsage::SAMPLED.union(ImageUsage::STORAGE);
/// Six faces of four half floats, and a third more for the mip levels, and the diffuse cube.
pub(super) const CUBE_BYTES: u64 =
    6 * 8 * (ENVIRONMENT_SIDE.pow(2) * 4 / 3 + DIFFUSE_SIDE.pow(2)) as u64;

const _: () = assert!(ENVIRONMENT_SIDE == 1 << LEAF_DEPTH);

/// Integrates the split-sum table of what a surface reflects of uniform light.
pub(crate) fn brdf_lut(immediate: &mut ImmediateContext) -> Result<Image> {
    let desc =
        ImageDesc::new([BRDF_LUT_SIZE; 2], Format::Rgba16Float).with_usage(SAMPLED_AND_STORED);
    let image = Image::new(&immediate.device, "BRDF table", desc)?;
    let mut graph = Graph::new();
    let table = graph.import_image("BRDF table", &image, Layout::Undefined, Layout::General);
    graph.compute_shader("integrate BRDF", Dispatch::pixels(desc.size), move |pass| {
        IntegrateBrdf { table: pass.store(table) }
    });
    immediate.run(graph)?;
    Ok(image)
}

/// The specular and the diffuse cube of what `panorama` holds below a `ceiling`, divided by `brightness`.
pub(super) fn prefiltered_cubes(
    immediate: &mut ImmediateContext,
    panorama: &Image,
    brightness: f32,
    ceiling: f32,
) -> Result<[Image; 2]> {
    let new_cube = |side, levels| {
        let mut desc = ImageDesc::cube(side, Format::Rgba16Float).with_usage(SAMPLED_AND_STORED);
        desc.levels = levels;
        Image::new(&immediate.device, "environment", desc)
    };
    let cubes = [new_cube(ENVIRONMENT_SIDE, ENVIRONMENT_LEVELS)?, new_cube(DIFFUSE_SIDE, 1)?];
    immediate.run(prefilter(panorama, &cubes, brightness, ceiling))?;
    Ok(cubes)
}

/// The passes that fill each level of the `cubes` with `panorama`, convolved for that level's roughness.
fn prefilter(panorama: &Image, cubes: &[Image; 2], brightness: f32, ceiling: f32) -> Graph {
    const NAME: &str = "prefilter environment";
    let taps = (panorama.desc().size[0].div_ceil(3 * ENVIRONMENT_SIDE) + 1).max(2);
    let mut graph = Graph::new();
    let panorama = graph.import_image("panorama", panorama, Layout::Sampled, Layout::Sampled);
    let [cube, diffuse] = cubes
        .each_ref()
        .map(|cube| graph.import_image("environment", cube, Layout::Undefined, Layout::General));
    // There are six quadtrees, each a third larger than its leaves.
    let patches = graph.buffer::<[f32; 8]>("patches", (8 * ENVIRONMENT_SIDE.pow(2)).into());
    let faces = |side| Dispatch::threads([side, side, 6]);
    graph.compute_shader(NAME, faces(ENVIRONMENT_SIDE), move |pass| GatherLeaves {
        patches: pass.write(patches),
        panorama: pass.sample(panorama),
        cube: pass.store(cube),
        brightness,
        ceiling,
        taps,
        padding: 0,
    });
    for depth in (0..LEAF_DEPTH).rev() {
        graph.compute_shader(NAME, faces(1 << depth), move |pass| GatherBranches {
            patches: pass.write(patches),
            depth,
            padding: 0,
        });
    }
    let mut convolve = |cube, mip_level, side, level| {
        graph.compute_shader(NAME, faces(side), move |pass| PrefilterEnvironment {
            patches: pass.read(patches),
            cube: pass.store_level(cube, mip_level),
            level,
            side,
            padding: 0,
        });
    };
    for level in 1..ENVIRONMENT_LEVELS {
        convolve(cube, level, ENVIRONMENT_SIDE >> level, level);
    }
    convolve(diffuse, 0, DIFFUSE_SIDE, ENVIRONMENT_LEVELS - 1);
    graph
}
