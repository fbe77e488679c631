//! What a user's pass can see and do.

use bytemuck::Pod;
use pyrolith_gpu::{Device, Format, ImageDesc, Load};
use pyrolith_graph::{Bindings, Dispatch, Draw, Graph, ImageHandle, Program};

use super::Hooks;
use crate::frame::{FrameContext, RasterMode, VisibleClusters};
use crate::passes::cull::{CullViews, cull};
use crate::shaders::{CountVertices, FillDepth, FrameInputs, NONE, View};

/// One view of the frame at one point, for a user's pass to add to.
///
/// The shaders of [`filter`](Self::filter), [`compute`](Self::compute) and [`draw`](Self::draw) see the
/// frame through `pyrolith/pass.glsl`, `pyrolith/geometry.glsl` and `pyrolith/lights.glsl`. Each
/// takes a function that returns the shader's `VALUES`, of up to 128 bytes, or `()`.
pub struct PassContext<'a> {
    frame: FrameContext<'a>,
    hooks: Hooks<'a>,
    view: View,
    color: Option<ImageHandle>,
    color_desc: ImageDesc,
    /// The clusters that [`scene_triangles`](Self::scene_triangles) draws, and the draw itself.
    drawn: Option<(VisibleClusters, Draw)>,
}

impl<'a> PassContext<'a> {
    /// The frame's width and height. A large still is made of several frames.
    pub fn size(&self) -> [u32; 2] {
        self.view.size
    }

    /// The device that the frame runs on.
    pub fn device(&self) -> &Device {
        self.frame.device
    }

    /// The frame's graph, for resources of the pass's own and for work that needs no includes.
    pub fn graph(&mut self) -> &mut Graph {
        self.frame.graph
    }

    /// The colour so far, to sample, store to or draw on.
    pub fn color(&mut self) -> ImageHandle {
        if let Some(color) = self.color {
            return color;
        }
        let cleared = self.new_color();
        let parameters = self.parameters(None, Some(cleared), |_| ());
        self.frame.graph.compute_shader(
            "clear colour",
            Dispatch::pixels(self.view.size),
            parameters,
        );
        *self.color.insert(cleared)
    }

    /// A new depth attachment that holds the opaque surfaces. Depth is reversed.
    pub fn depth(&mut self) -> ImageHandle {
        let View { size, first_pixel, .. } = self.view;
        let pixels = self.hooks.visibility.pixels;
        let depth = self.graph().image("scene depth", ImageDesc::new(size, Format::Depth32Float));
        let draw = Draw::vertices(size, 3).depth(depth, Load::Clear);
        self.graph().draw_shader("fill depth", draw, move |pass| FillDepth {
            pixels: pass.read(pixels),
            first_pixel,
            width: size[0],
        });
        depth
    }

    /// A draw of every triangle that the camera may see, for a vertex shader that calls
    /// `scene_corner()`. It has no attachments yet.
    pub fn scene_triangles(&mut self) -> Draw {
        if let Some((_, draw)) = self.drawn {
            return draw;
        }
        // The batch's own lists mix all views, and lack what is occluded.
        let batch = CullViews::of_picture(
            self.hooks.visibility.views,
            RasterMode::Hardware,
            self.frame.picture_lod_error(),
        );
        let rows = self.frame.graph.upload("views", &[self.view]);
        let phase = cull(&mut self.frame, CullViews { rows, count: 1, ..batch }, None);
        let arguments = self.graph().buffer::<[u32; 4]>("scene draw", 1);
        self.graph().compute_shader("count vertices", Dispatch::groups([1; 3]), move |pass| {
            CountVertices { work: pass.read(phase.work), arguments: pass.write(arguments) }
        });
        self.drawn.insert((phase.visible, Draw::indirect(self.view.size, arguments, 0))).1
    }

    /// Runs a compute shader for each pixel. It may read any pixel's `color_at()`, and must
    /// `set_color()` for its own.
    pub fn filter<V: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        values: impl Fn(&mut Bindings) -> V + Send + Sync + 'static,
    ) {
        let filtered = self.new_color();
        let program = self.with_materials(program);
        let parameters = self.parameters(self.color, Some(filtered), values);
        self.frame.graph.compute(name, &program, Dispatch::pixels(self.view.size), parameters);
        self.color = Some(filtered);
    }

    /// Runs a compute shader that writes to resources of its own. It is on the graphics queue, which
    /// owns the scene's textures; for the compute queue, use the [`graph`](Self::graph).
    pub fn compute<V: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        dispatch: Dispatch,
        values: impl Fn(&mut Bindings) -> V + Send + Sync + 'static,
    ) {
        let program = self.with_materials(program);
        let parameters = self.parameters(self.color, None, values);
        self.frame.graph.compute(name, &program, dispatch.on_graphics_queue(), parameters);
    }

    /// Draws. If that is on the [`color`](Self::color), its shaders cannot read it.
    pub fn draw<V: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        draw: Draw,
        values: impl Fn(&mut Bindings) -> V + Send + Sync + 'static,
    ) {
        let readable_color = self.color.filter(|&color| !draw.draws_to(color));
        let program = self.with_materials(program);
        let parameters = self.parameters(readable_color, None, values);
        self.frame.graph.draw(name, &program, draw, parameters);
    }

    pub(super) fn new(
        frame: FrameContext<'a>,
        hooks: Hooks<'a>,
        view: View,
        color: Option<ImageHandle>,
        color_desc: ImageDesc,
    ) -> Self {
        Self { frame, hooks, view, color, color_desc, drawn: None }
    }

    fn new_color(&mut self) -> ImageHandle {
        self.frame.graph.image("filtered colour", self.color_desc)
    }

    fn with_materials(&self, program: &Program) -> Program {
        self.frame.assets.material_shaders.extend(self.frame.world.shader_uses(), program)
    }

    fn parameters<V: Pod, F: Fn(&mut Bindings) -> V + Send + Sync + 'static>(
        &self,
        color: Option<ImageHandle>,
        filtered_color: Option<ImageHandle>,
        values: F,
    ) -> impl Fn(&mut Bindings) -> FrameInputs + Send + Sync + use<V, F> {
        let Hooks { visibility, illumination, motion, .. } = self.hooks;
        let (view, scene) = (self.view, self.frame.scene);
        let drawn = self.drawn.map_or(visibility.visible, |(clusters, _)| clusters);
        let features = self.frame.opaque_features();
        move |pass| {
            let own = values(pass);
            pass.push(own);
            FrameInputs {
                view,
                scene: scene.read(pass),
                visible: visibility.visible.read(pass),
                drawn: drawn.read(pass),
                illumination: illumination.read(pass),
                pixels: pass.read(visibility.pixels),
                features,
                options: illumination.options(),
                color: color.map_or(NONE, |color| pass.sample(color)),
                filtered_color: filtered_color.map_or(NONE, |color| pass.store(color)),
                motion: motion.map_or(NONE, |motion| pass.sample(motion)),
                padding: 0,
            }
        }
    }
}

impl std::fmt::Debug for PassContext<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PassContext").field("size", &self.size()).finish_non_exhaustive()
    }
}
