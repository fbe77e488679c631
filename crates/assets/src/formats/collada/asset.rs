//! What a file says of itself: its unit, its up axis and its exporter.

use super::document::{Collada, Element, text_of};
use crate::formats::UpAxis;
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// The exporters whose files need more than the specification.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exporter {
    Blender {
        version: [u32; 2],
    },
    /// Autodesk's FBX library, which Mixamo also writes with.
    Fbx,
    /// The plug-in of Blender 2.4.
    Illusoft,
    MeshLab,
    SketchUp {
        version: [u32; 2],
    },
    Other,
}

pub(super) struct Asset {
    pub metres_per_unit: f64,
    pub up_axis: UpAxis,
    pub exporter: Exporter,
}

impl Default for Asset {
    fn default() -> Self {
        Self { metres_per_unit: 1.0, up_axis: UpAxis::Y, exporter: Exporter::Other }
    }
}

impl Asset {
    pub fn read(collada: &Collada) -> Result<Self> {
        let mut asset = Self::default();
        let Some(element) = collada.root.child("asset") else { return Ok(asset) };
        asset.metres_per_unit = unit(element, collada)?.unwrap_or(1.0);
        asset.up_axis = up_axis(element, collada).unwrap_or(UpAxis::Y);
        let contributors = element.children_named("contributor");
        if let Some(tool) = contributors.filter_map(|one| one.child("authoring_tool")).next() {
            asset.exporter = Exporter::named(&text_of(tool).to_lowercase());
        }
        for &inner in collada.all("asset").iter().filter(|&&inner| inner != element) {
            if unit(inner, collada)?.is_some_and(|unit| unit != asset.metres_per_unit)
                || up_axis(inner, collada).is_some_and(|axis| axis != asset.up_axis)
            {
                collada.warn("a part has a unit or an up axis of its own, which was ignored");
            }
        }
        Ok(asset)
    }
}

fn unit(asset: Element, collada: &Collada) -> Result<Option<f64>> {
    let Some(unit) = asset.child("unit") else { return Ok(None) };
    collada.number_in(unit, "meter")
}

fn up_axis(asset: Element, collada: &Collada) -> Option<UpAxis> {
    match text_of(asset.child("up_axis")?).to_ascii_uppercase().as_str() {
        "X_UP" => Some(UpAxis::X),
        "Y_UP" => Some(UpAxis::Y),
        "Z_UP" => Some(UpAxis::Z),
        _ => {
            collada.warn("its up axis is none of X_UP, Y_UP and Z_UP, and was taken for Y_UP");
            None
        }
    }
}

impl Exporter {
    fn named(tool: &str) -> Self {
        let mut numbers = tool.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
        let version = [(); 2].map(|()| numbers.next().unwrap_or(u32::MAX));
        if tool.contains("illusoft") {
            Self::Illusoft
        } else if tool.starts_with("blender") {
            Self::Blender { version }
        } else if tool.contains("sketchup") {
            Self::SketchUp { version }
        } else if tool.starts_with("fbx collada") {
            Self::Fbx
        } else if tool.contains("meshlab") || tool.contains("vcglib") {
            Self::MeshLab
        } else {
            Self::Other
        }
    }
}
