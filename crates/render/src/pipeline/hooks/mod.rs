//! Users' passes, and where in the frame they go.

mod context;

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::ImageHandle;

pub(crate) use self::context::Inputs;
pub use self::context::PassContext;
use crate::Result;
use crate::frame::FrameContext;

/// A point of the frame at which passes can be added.
///
/// Before [`AfterDisplay`](Self::AfterDisplay) the colour is linear, exposed and premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Point {
    /// Opaque surfaces and the environment are shaded. Blended ones and glass will go over the result.
    AfterOpaque,
    /// All surfaces are shaded, with one jittered sample. The result will be anti-aliased.
    AfterLayers,
    /// Real-time frames are anti-aliased, and have motion. Bloom and tone mapping follow.
    BeforeDisplay,
    /// The finished picture, encoded for display and with straight alpha. Linear stills leave it out.
    AfterDisplay,
}

/// A pass of the engine's that a user's can replace. The replacement runs whenever the original would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIn {
    /// Must set red to the share of the environment that each pixel sees.
    AmbientOcclusion,
    /// Must set the colour of opaque surfaces and of the background.
    Shading,
    /// Gets a real-time frame's one sample, with its motion, and must leave the colour to show.
    AntiAliasing,
}

/// Names a pass for [`Passes::remove`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassId(u64);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    At(Point),
    Instead(BuiltIn),
}

type Describe = Box<dyn Fn(&mut PassContext) -> Result<()> + Send + Sync>;

/// The passes that a user has added to a [`Renderer`](crate::Renderer).
///
/// Each is a function that adds work to the frame's graph. It is called for every sample and tile,
/// and sometimes for a frame that is only rehearsed, so it should have no other effect.
#[derive(Default)]
pub struct Passes {
    all: Vec<(PassId, Place, Describe)>,
    added: u64,
}

impl Passes {
    /// Adds a pass at `point`, after those that are there.
    pub fn add(
        &mut self,
        point: Point,
        pass: impl Fn(&mut PassContext) -> Result<()> + Send + Sync + 'static,
    ) -> PassId {
        self.insert(Place::At(point), Box::new(pass))
    }

    /// Runs a pass in place of one of the engine's, or of an earlier replacement.
    pub fn replace(
        &mut self,
        built_in: BuiltIn,
        pass: impl Fn(&mut PassContext) -> Result<()> + Send + Sync + 'static,
    ) -> PassId {
        self.all.retain(|(_, place, _)| *place != Place::Instead(built_in));
        self.insert(Place::Instead(built_in), Box::new(pass))
    }

    /// Removes a pass, which brings back the one that it replaced. Returns whether it was there.
    pub fn remove(&mut self, id: PassId) -> bool {
        self.all.extract_if(.., |(known, ..)| *known == id).count() > 0
    }

    fn insert(&mut self, place: Place, pass: Describe) -> PassId {
        self.added += 1;
        self.all.push((PassId(self.added), place, pass));
        PassId(self.added)
    }

    fn at(&self, place: Place) -> impl Iterator<Item = &Describe> {
        self.all.iter().filter(move |(_, own, _)| *own == place).map(|(.., pass)| pass)
    }
}

impl FrameContext<'_> {
    /// Runs the passes at `point` on `color`, and returns the colour that they leave.
    pub(crate) fn run_passes(
        &mut self,
        point: Point,
        inputs: &Inputs,
        color: ImageHandle,
    ) -> Result<ImageHandle> {
        let Some(mut context) = self.context(Place::At(point), inputs, Some(color)) else {
            return Ok(color);
        };
        context.run()?;
        Ok(context.color_to_read())
    }

    /// What the replacement of `built_in` makes of `color`, if there is one.
    pub(crate) fn run_replacement(
        &mut self,
        built_in: BuiltIn,
        inputs: &Inputs,
        color: Option<ImageHandle>,
    ) -> Result<Option<ImageHandle>> {
        let context = self.context(Place::Instead(built_in), inputs, color);
        context.map(|mut context| context.run().map(|()| context.color_to_read())).transpose()
    }

    /// Lets `display` make the picture, and the last passes change it on its way to `picture`.
    pub(crate) fn finish_picture(
        &mut self,
        inputs: &Inputs,
        picture: ImageHandle,
        display: impl FnOnce(&mut Self, ImageHandle),
    ) -> Result<()> {
        let (place, desc) = (Place::At(Point::AfterDisplay), self.graph.image_desc(picture));
        let first = self
            .has_passes(place)
            .then(|| self.graph.image("displayed colour", ImageDesc::new(desc.size, desc.format)));
        display(self, first.unwrap_or(picture));
        if let Some(mut context) = self.context(place, inputs, first) {
            context.run()?;
            context.copy_color_to(picture);
        }
        Ok(())
    }

    pub(crate) fn has_replacement(&self, built_in: BuiltIn) -> bool {
        self.has_passes(Place::Instead(built_in))
    }

    /// A debug view shows the engine's own data, untouched.
    fn has_passes(&self, place: Place) -> bool {
        self.passes.at(place).next().is_some() && self.settings.debug_view.is_none()
    }

    fn context(
        &mut self,
        place: Place,
        inputs: &Inputs,
        color: Option<ImageHandle>,
    ) -> Option<PassContext<'_>> {
        self.has_passes(place).then(|| {
            let format = color.map_or(Format::Rgba16Float, |c| self.graph.image_desc(c).format);
            PassContext::new(self, place, *inputs, color, format)
        })
    }
}
