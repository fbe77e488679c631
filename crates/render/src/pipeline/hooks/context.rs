//! What a user's pass can see and do.

use bytemuck::Pod;
use pyrolith_gpu::{Device, Format, ImageDesc, Load};
use pyrolith_graph::{Bindings, Dispatch, Draw, Graph, ImageHandle, Program};

use super::{Passes, Place, Point};
use crate::Result;
use crate::frame::FrameContext;
use crate::passes::raster::VisibilityBuffer;
use crate::passes::shade::Illumination;
use crate::shaders::{CameraView, CountVertices, FillDepth, FrameInputs, NONE};
use crate::world::{RenderWorld, SceneBindings};

/// What the frame has worked out so far.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub camera: CameraView,
    pub visibility: VisibilityBuffer,
    pub illumination: Illumination,
    pub motion: Option<ImageHandle>,
}

/// The frame at one point, for a user's pass to add to.
///
/// The shaders of [`filter`](Self::filter), [`compute`](Self::compute) and [`draw`](Self::draw) see the
/// frame through `pyrolith/pass.glsl`, `pyrolith/geometry.glsl` and `pyrolith/lights.glsl`. Each
/// takes a function that returns the shader's `VALUES`, of up to 128 bytes, or `()`.
pub struct PassContext<'a> {
    graph: &'a mut Graph,
    device: &'a Device,
    world: &'a RenderWorld,
    passes: &'a Passes,
    place: Place,
    scene: SceneBindings,
    inputs: Inputs,
    color: Option<ImageHandle>,
    /// Whether the colour is history, which the next frame needs as it is.
    is_color_kept: bool,
    format: Format,
}

impl<'a> PassContext<'a> {
    /// The frame's width and height. A large still is made of several frames.
    pub fn size(&self) -> [u32; 2] {
        self.inputs.camera.view.size
    }

    /// The device that the frame runs on.
    pub fn device(&self) -> &Device {
        self.device
    }

    /// The frame's graph, for resources of the pass's own and for work that needs no includes.
    pub fn graph(&mut self) -> &mut Graph {
        self.graph
    }

    /// The colour so far, to sample, store to or draw on.
    pub fn color(&mut self) -> ImageHandle {
        match self.color {
            Some(color) if !self.is_color_kept => color,
            _ => {
                let copy = self.new_color();
                self.copy_color_to(copy);
                self.adopt(copy)
            }
        }
    }

    /// A new depth attachment that holds the opaque surfaces. Depth is reversed.
    pub fn depth(&mut self) -> ImageHandle {
        let (size, pixels) = (self.size(), self.inputs.visibility.pixels);
        let depth = self.graph.image("scene depth", ImageDesc::new(size, Format::Depth32Float));
        let draw = Draw::vertices(size, 3).depth(depth, Load::Clear);
        self.graph.draw_shader("fill depth", draw, move |pass| FillDepth {
            pixels: pass.read(pixels),
            size,
        });
        depth
    }

    /// A draw of every triangle that the camera may see, for a vertex shader that calls
    /// `scene_corner()`. It has no attachments yet.
    pub fn scene_triangles(&mut self) -> Draw {
        let visible = &mut self.inputs.visibility.visible;
        *visible = visible.with_hidden(self.graph);
        let work = visible.work;
        let arguments = self.graph.buffer::<[u32; 4]>("scene draw", 1);
        self.graph.compute_shader("count corners", Dispatch::groups([1; 3]), move |pass| {
            CountVertices { work: pass.read(work), arguments: pass.write(arguments) }
        });
        Draw::indirect(self.size(), arguments, 0)
    }

    /// Runs a compute shader for each pixel. It may read any pixel's `color_at()`, and must
    /// `set_color()` for its own.
    pub fn filter<V: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        values: impl Fn(&mut Bindings) -> V + Send + Sync + 'static,
    ) {
        let (output, program) = (self.new_color(), self.with_materials(program));
        let parameters = self.parameters(self.color, Some(output), values);
        self.graph.compute(name, &program, Dispatch::pixels(self.size()), parameters);
        self.adopt(output);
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
        let (program, parameters) =
            (self.with_materials(program), self.parameters(self.color, None, values));
        self.graph.compute(name, &program, dispatch.on_graphics_queue(), parameters);
    }

    /// Draws. If that is on the [`color`](Self::color), its shaders cannot read it.
    pub fn draw<V: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        draw: Draw,
        values: impl Fn(&mut Bindings) -> V + Send + Sync + 'static,
    ) {
        let color = self.color.filter(|&color| !draw.draws_to(color));
        let (program, parameters) =
            (self.with_materials(program), self.parameters(color, None, values));
        self.graph.draw(name, &program, draw, parameters);
    }

    pub(super) fn new(
        frame: &'a mut FrameContext,
        place: Place,
        inputs: Inputs,
        color: Option<ImageHandle>,
        format: Format,
    ) -> Self {
        let FrameContext { graph, device, world, passes, scene, .. } = frame;
        let is_color_kept = place == Place::At(Point::BeforeDisplay) && inputs.motion.is_some();
        let scene = *scene;
        Self { graph, device, world, passes, place, scene, inputs, color, is_color_kept, format }
    }

    pub(super) fn run(&mut self) -> Result<()> {
        self.passes.at(self.place).try_for_each(|pass| pass(self))
    }

    pub(super) fn color_to_read(&mut self) -> ImageHandle {
        self.color.unwrap_or_else(|| self.color())
    }

    pub(super) fn copy_color_to(&mut self, target: ImageHandle) {
        let parameters = self.parameters(self.color, Some(target), |_| ());
        self.graph.compute_shader("copy colour", Dispatch::pixels(self.size()), parameters);
    }

    fn new_color(&mut self) -> ImageHandle {
        self.graph.image("filtered colour", ImageDesc::new(self.size(), self.format))
    }

    fn adopt(&mut self, color: ImageHandle) -> ImageHandle {
        self.is_color_kept = false;
        *self.color.insert(color)
    }

    fn with_materials(&self, program: &Program) -> Program {
        self.world.material_shaders.extend(program)
    }

    fn parameters<V: Pod, F: Fn(&mut Bindings) -> V + Send + Sync + 'static>(
        &self,
        color: Option<ImageHandle>,
        output: Option<ImageHandle>,
        values: F,
    ) -> impl Fn(&mut Bindings) -> FrameInputs + Send + Sync + use<V, F> {
        let (Inputs { camera, visibility, illumination, motion }, scene) =
            (self.inputs, self.scene);
        let classes = self.world.classes.in_use(scene.classes);
        let frame_features = classes.fold(scene.shape_features, |all, class| all | class.features);
        let frame_light_count = self.world.lights().table.rows().len() as u32;
        move |pass| {
            let own = values(pass);
            pass.push(own);
            FrameInputs {
                camera,
                scene: scene.read(pass),
                visible: visibility.visible.read(pass),
                illumination: illumination.read(pass),
                pixels: pass.read(visibility.pixels),
                frame_features,
                frame_options: illumination.options(),
                frame_light_count,
                frame_color: color.map_or(NONE, |color| pass.sample(color)),
                frame_output: output.map_or(NONE, |output| pass.store(output)),
                frame_motion: motion.map_or(NONE, |motion| pass.sample(motion)),
            }
        }
    }
}
