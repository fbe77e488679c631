//! Figures and flags for an input's pictures, so that nobody has to look at them all.

use std::fmt;

use pyrolith_render::Statistics;
use pyrolith_scene::FramingWarning;
use pyrolith_staging::{StagedScene, distinct_models};
use serde::{Deserialize, Serialize};

/// A picture is blank if the model covers less than this fraction of it.
const MIN_COVERAGE: f64 = 0.001;
/// A picture is flagged white or black if more than this fraction of the model is.
const CLIPPED_FRACTION: f64 = 0.9;

/// The figures of one input's pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The fraction of all the pictures' pixels that the model covers.
    pub coverage: f64,
    /// The exposure, in stops.
    pub exposure: f32,
    /// The reasons to doubt the pictures, sorted.
    pub flags: Vec<Flag>,
}

/// A reason to doubt an input's pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    /// The model covers almost nothing of some picture.
    Blank,
    /// The model is nearly all white in some picture.
    White,
    /// The model is nearly all black in some picture.
    Black,
    /// A plane, a dome or a spike dwarfs the rest of the model, and was framed all the same.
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

    /// Reviews the `pictures`, and adds their flags to those of the [scene](Flag::of_scene).
    pub fn new(pictures: &[Statistics], exposure: f32, mut flags: Vec<Flag>) -> Self {
        for picture in pictures {
            let covered = f64::from(picture.covered);
            if covered < MIN_COVERAGE * f64::from(picture.pixels) {
                flags.push(Flag::Blank);
            }
            if f64::from(picture.white) > CLIPPED_FRACTION * covered {
                flags.push(Flag::White);
            }
            if f64::from(picture.black) > CLIPPED_FRACTION * covered {
                flags.push(Flag::Black);
            }
        }
        flags.sort();
        flags.dedup();
        let total =
            |count: fn(&Statistics) -> u32| pictures.iter().map(count).map(f64::from).sum::<f64>();
        let coverage = total(|picture| picture.covered) / total(|picture| picture.pixels);
        // Nine decimal places tell one pixel in the largest picture from none.
        Self { coverage: (coverage * 1e9).round() / 1e9, exposure, flags }
    }
}
