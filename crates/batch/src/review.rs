//! What a manifest says of an input's pictures, so that nobody has to look at them all.

use std::fmt;

use pyrolith_render::Statistics;
use pyrolith_scene::FramingWarning;
use pyrolith_staging::{StagedScene, distinct_models};
use serde::{Deserialize, Serialize};

/// A picture of which less is covered is blank.
const MIN_COVERAGE: f64 = 0.001;
/// This share of what is covered is nearly all of it.
const CLIPPED_FRACTION: f64 = 0.9;

/// The figures of one input's pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The share of all their pixels that the model covers.
    pub coverage: f64,
    /// The stops that they were exposed by.
    pub exposure: f32,
    /// The reasons to doubt them, in order.
    pub flags: Vec<Flag>,
}

/// A reason to doubt an input's pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    /// The model covers almost nothing of some picture.
    Blank,
    /// It is nearly all white in some picture.
    White,
    /// It is nearly all black in some picture.
    Black,
    /// A plane, a dome or a spike dwarfs the rest of it, and was framed all the same.
    Dwarfed,
    /// A texture is missing, or cannot be read.
    MissingTextures,
    /// A material, or a file of materials, is missing.
    MissingMaterials,
}

impl Flag {
    /// The flags that a scene has whatever its pictures show.
    pub fn of_scene(staged: &StagedScene) -> Vec<Self> {
        let mut flags = Vec::new();
        for model in distinct_models(&staged.scene) {
            if model.lacks_textures() {
                flags.push(Self::MissingTextures);
            }
            if model.lacks_materials() {
                flags.push(Self::MissingMaterials);
            }
        }
        if staged.framing_warning == Some(FramingWarning::Dwarfed) {
            flags.push(Self::Dwarfed);
        }
        flags
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Review {
    pub(crate) const KEYS: [&str; 3] = ["coverage", "exposure", "flags"];

    /// `flags` are those that the model has by itself.
    pub fn new(pictures: &[Statistics], exposure: f32, mut flags: Vec<Flag>) -> Self {
        for own in pictures {
            let [pixels, covered, white, black] =
                [own.pixels, own.covered, own.white, own.black].map(f64::from);
            let found = [
                (Flag::Blank, covered < MIN_COVERAGE * pixels),
                (Flag::White, white > CLIPPED_FRACTION * covered),
                (Flag::Black, black > CLIPPED_FRACTION * covered),
            ];
            flags.extend(found.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)));
        }
        flags.sort();
        flags.dedup();
        let total =
            |count: fn(&Statistics) -> u32| pictures.iter().map(count).map(f64::from).sum::<f64>();
        let coverage = total(|own| own.covered) / total(|own| own.pixels);
        // Nine places tell one pixel in the largest picture from none.
        Self { coverage: (coverage * 1e9).round() / 1e9, exposure, flags }
    }
}
