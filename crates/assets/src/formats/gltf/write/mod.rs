//! Writes glTF 2.0, as one self-contained file.

mod animations;
mod buffer;
mod cameras;
mod channels;
mod container;
mod description;
mod geometries;
mod keys;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod opacity;
mod shear;
mod skins;
mod splats;
mod table;
mod textures;
mod values;
mod weld;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::buffer::Buffer;
pub use self::container::GltfFormat;
pub use self::description::{
    Export, ExportCamera, ExportClip, ExportCopy, ExportNode, ExportPrimitive, ExportSkin,
    variant_meshes,
};
use self::materials::Materials;
use self::meshes::Meshes;
use self::nodes::Placement;
use self::textures::Textures;
use crate::{Geometry, Material, Primitive};

/// The parts of the file so far.
#[derive(Default)]
struct Writer {
    buffer: Buffer,
    nodes: Vec<Value>,
    /// Where each of the export's nodes has gone in the file.
    placements: Vec<Placement>,
    lights: Vec<Value>,
    meshes: Meshes,
    materials: Materials,
    textures: Textures,
    warnings: Warnings,
}

/// What cannot be kept. Each is said once, however often it happens.
#[derive(Default)]
struct Warnings(BTreeSet<String>);

impl Warnings {
    fn add(&mut self, warning: impl Into<String>) {
        self.0.insert(warning.into());
    }
}

impl Export {
    /// The bytes of the file, and a warning for each kind of thing that glTF cannot hold. The error
    /// says why there can be no such file.
    pub(crate) fn encode(&self, format: GltfFormat) -> Result<(Vec<u8>, Vec<String>), String> {
        let mut writer = Writer { materials: Materials::new(self), ..Writer::default() };
        let document = writer.write(self);
        let bytes = container::assemble(format, document, &writer.buffer.bytes)?;
        Ok((bytes, writer.warnings.0.into_iter().collect()))
    }
}

impl Writer {
    fn write(&mut self, export: &Export) -> Value {
        let roots = self.add_nodes(export);
        let skins = self.add_skins(export);
        let cameras = export.cameras.iter().map(|each| cameras::write(each, &mut self.warnings));
        let cameras = cameras.collect();
        let animations = self.add_animations(export);
        let meshes = std::mem::take(&mut self.meshes).write(&mut self.buffer);
        let [images, samplers, textures] =
            std::mem::take(&mut self.textures).write(&mut self.buffer);
        let variants = export.variants.iter().map(|name| json!({"name": name})).collect();

        let generator = concat!("Pyrolith ", env!("CARGO_PKG_VERSION"));
        let scene = if roots.is_empty() { json!({}) } else { json!({"nodes": roots}) };
        let mut document = json!({
            "asset": {"version": "2.0", "generator": generator},
            "scene": 0,
            "scenes": [scene],
        });
        let lists = [
            ("/accessors", std::mem::take(&mut self.buffer.accessors)),
            ("/animations", animations),
            ("/bufferViews", std::mem::take(&mut self.buffer.views)),
            ("/cameras", cameras),
            ("/images", images),
            ("/materials", std::mem::take(&mut self.materials).into_json()),
            ("/meshes", meshes),
            ("/nodes", std::mem::take(&mut self.nodes)),
            ("/samplers", samplers),
            ("/skins", skins),
            ("/textures", textures),
            (lights::LIST, std::mem::take(&mut self.lights)),
            ("/extensions/KHR_materials_variants/variants", variants),
        ];
        // glTF allows no empty list.
        for (pointer, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            *values::entry(&mut document, pointer) = list.into();
        }
        let extensions = values::extensions_in(&document);
        if !extensions.is_empty() {
            document["extensionsUsed"] = extensions.into();
        }
        document
    }
}

impl Geometry {
    /// The bytes of a GLB file with this geometry as its only primitive, in the default material.
    ///
    /// Beyond the 4 GiB that GLB holds, they are those of a glTF file with its data in a URI.
    pub fn to_glb(&self) -> Vec<u8> {
        let primitive = Primitive::new(self.clone(), Material::default());
        let primitives = vec![ExportPrimitive { primitive, variants: Vec::new() }];
        let nodes = vec![ExportNode { primitives, ..ExportNode::default() }];
        let export = Export { nodes, ..Export::default() };
        let encoded =
            export.encode(GltfFormat::Binary).or_else(|_| export.encode(GltfFormat::Text));
        encoded.expect("text has no limit").0
    }
}
