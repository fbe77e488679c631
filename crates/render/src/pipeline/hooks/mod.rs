//! Users' passes, and where in the frame they go.

mod context;
mod runner;

pub use self::context::PassContext;
pub(crate) use self::runner::Hooks;
use crate::{Result, Settings};

/// A point of the frame at which passes can be added.
///
/// Before [`AfterDisplay`](Self::AfterDisplay) the colour is linear, exposed and premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "InjectionPoint", alias = "Hook")]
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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    At(Point),
    Instead(BuiltIn),
}

type Describe = Box<dyn Fn(&mut PassContext) -> Result<()> + Send + Sync>;

/// The passes that a user has added to a [`Renderer`](crate::Renderer).
///
/// Each is a function that adds work to the frame's graph. It is called for every view, sample and
/// tile, and sometimes for a frame that is only rehearsed, so it should have no other effect.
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

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether a frame with these settings runs a user's pass in place of `built_in`.
    pub(crate) fn replaces(&self, built_in: BuiltIn, settings: &Settings) -> bool {
        self.has_any(Place::Instead(built_in), settings)
    }

    pub(crate) fn draws_behind_layers(&self, settings: &Settings) -> bool {
        self.replaces(BuiltIn::Shading, settings)
            || self.has_any(Place::At(Point::AfterOpaque), settings)
    }

    /// Whether a user's pass works on the light of the whole scene, in which it expects the splats too.
    pub(crate) fn reads_all_light(&self, settings: &Settings) -> bool {
        self.replaces(BuiltIn::AntiAliasing, settings)
            || [Point::AfterLayers, Point::BeforeDisplay]
                .into_iter()
                .any(|point| self.has_any(Place::At(point), settings))
    }

    /// A debug view shows the engine's own data, so it runs no user's pass.
    fn has_any(&self, place: Place, settings: &Settings) -> bool {
        self.at(place).next().is_some() && settings.debug_view.is_none()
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

impl std::fmt::Debug for Passes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.all.iter().map(|(id, place, _)| (id, place))).finish()
    }
}
