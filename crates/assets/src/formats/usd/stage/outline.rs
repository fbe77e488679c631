//! The outline of a layer: its prims and their arcs, without any property. The library composes
//! outlines, which are small, and values are then read from the layers themselves.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io::{self, Cursor};
use std::rc::Rc;

use openusd::ar::{self, ResolvedPath};
use openusd::sdf::{self, PathComponent, SpecType, Value, expr};
use openusd::usdc::CrateWriter;
use rustc_hash::FxHashMap;

use super::layers::LayerId;
use super::names;
use super::values::Data;
use crate::formats::usd::layer::{Layer, Spec};
use crate::loading::{LoadContext, Result};

const LAYER_FIELDS: [&str; 7] = [
    "defaultPrim",
    "framesPerSecond",
    "layerRelocates",
    "primChildren",
    "subLayerOffsets",
    "subLayers",
    "timeCodesPerSecond",
];
const PRIM_FIELDS: [&str; 12] = [
    "inheritPaths",
    "instanceable",
    "payload",
    "primChildren",
    "primOrder",
    "references",
    "specializes",
    "specifier",
    "variantChildren",
    "variantSelection",
    "variantSetChildren",
    "variantSetNames",
];
/// The library parses expressions recursively.
const MAX_EXPRESSION_BYTES: usize = 4096;

/// A variant set, and one of its variants.
pub(super) type Selection = (String, String);
pub(super) type Variables = HashMap<String, Value>;

/// A reference, or any other arc by which a prim takes the opinions of another.
pub(super) struct Arc {
    /// The root of the other prim's layer stack, unless that is the same stack.
    pub layer: Option<LayerId>,
    /// The other prim, which is the layer's default prim if this is empty.
    pub path: String,
    /// Whether the arc inherits or specializes, and so applies in each referring stack too.
    pub is_class: bool,
}

/// What one spec adds to the composition of its prim.
#[derive(Default)]
pub(super) struct Site {
    /// The variants that the spec lies in.
    pub conditions: Vec<Selection>,
    pub arcs: Vec<Arc>,
    pub selections: Vec<Selection>,
    pub variant_sets: usize,
}

/// The arcs of a layer, in the form that they are followed in before the library does so.
#[derive(Default)]
pub(super) struct Links {
    pub sublayers: Vec<LayerId>,
    pub default_prim: String,
    /// The sites by their prims' paths, which have no variants.
    pub sites: FxHashMap<String, Vec<Site>>,
}

/// Makes the outline and the links of one layer.
pub(super) struct Outliner<'a> {
    pub loading: &'a LoadContext<'a>,
    pub variables: &'a Variables,
    /// Gives the layer that an asset path names, and its identifier in outlines.
    pub identify: &'a mut dyn FnMut(&str) -> (LayerId, String),
    pub links: Links,
}

impl Outliner<'_> {
    pub fn outline(&mut self, layer: &Layer) -> Result<sdf::Data> {
        let mut specs = layer.specs();
        specs.retain(|(_, kind, _)| {
            matches!(
                kind,
                SpecType::PseudoRoot | SpecType::Prim | SpecType::Variant | SpecType::VariantSet
            )
        });
        specs.sort_unstable_by_key(|&(path, ..)| path);
        let mut outline = sdf::Data::new();
        for (path, kind, spec) in specs {
            let path = sdf::Path::from(path);
            names::check_path(&path)?;
            let wanted = if path.is_abs_root() { &LAYER_FIELDS[..] } else { &PRIM_FIELDS };
            let fields = self.fields(&path, spec, wanted).map_err(|error| error.at(&path))?;
            outline.create_spec(path, kind).fields = fields;
        }
        names::check_path(&self.links.default_prim.as_str().into())?;
        Ok(outline)
    }

    fn fields(
        &mut self,
        path: &sdf::Path,
        spec: Spec,
        wanted: &[&str],
    ) -> Result<Vec<(String, Value)>> {
        let mut site = Site::default();
        let mut fields = Vec::new();
        for &name in wanted {
            if let Some(value) = spec.value(name, self.loading)? {
                let mut value = value.into_owned();
                if let Value::PathListOp(classes) = &mut value {
                    let prim = path.strip_all_variant_selections();
                    classes.iter_mut().for_each(|class| *class = prim.make_absolute(class));
                }
                self.link(name, &mut value, &mut site);
                names::check_field(name, &value)?;
                if !value.is_value_vec() {
                    fields.push((name.into(), value));
                }
            }
        }
        if site.arcs.len() + site.selections.len() + site.variant_sets > 0 {
            for component in path.components() {
                if let PathComponent::Variant { set, selection } = component {
                    site.conditions.push((set.into(), selection.into()));
                }
            }
            let prim = path.strip_all_variant_selections().as_str().into();
            self.links.sites.entry(prim).or_default().push(site);
        }
        Ok(fields)
    }

    /// Notes the arcs in a field, and puts identifiers in the place of its asset paths.
    fn link(&mut self, name: &str, value: &mut Value, site: &mut Site) {
        match value {
            Value::ReferenceListOp(references) => references.iter_mut().for_each(|reference| {
                reference.custom_data.clear();
                site.arcs.push(self.arc(&mut reference.asset_path, &reference.prim_path));
            }),
            Value::PayloadListOp(payloads) => payloads.iter_mut().for_each(|payload| {
                site.arcs.push(self.arc(&mut payload.asset_path, &payload.prim_path));
            }),
            Value::Payload(payload) => {
                site.arcs.push(self.arc(&mut payload.asset_path, &payload.prim_path));
            }
            Value::PathListOp(classes) => site.arcs.extend(classes.iter().map(|class| Arc {
                layer: None,
                path: class.strip_all_variant_selections().as_str().into(),
                is_class: true,
            })),
            Value::VariantSelectionMap(selections) => {
                for (set, variant) in selections {
                    *variant = evaluated(variant, self.variables);
                    site.selections.push((set.clone(), variant.clone()));
                }
            }
            Value::TokenListOp(sets) => site.variant_sets += sets.iter().count(),
            Value::StringListOp(sets) => site.variant_sets += sets.iter().count(),
            Value::Relocates(moves) => moves.iter().for_each(|(from, to)| {
                let arcs = vec![self.arc(&mut String::new(), from)];
                let sites = self.links.sites.entry(to.as_str().into()).or_default();
                sites.push(Site { arcs, ..Site::default() });
            }),
            _ if name == "subLayers" => {
                let mut names = Vec::<String>::from_value(value).unwrap_or_default();
                for name in &mut names {
                    let layer = self.arc(name, &sdf::Path::default()).layer;
                    self.links.sublayers.extend(layer);
                }
                *value = Value::StringVec(names);
            }
            _ if name == "defaultPrim" => {
                let name = String::from_value(value).unwrap_or_default();
                self.links.default_prim = format!("/{}", name.trim_start_matches('/'));
            }
            _ => {}
        }
    }

    fn arc(&mut self, asset_path: &mut String, prim: &sdf::Path) -> Arc {
        let mut layer = None;
        if !asset_path.is_empty() {
            let (id, identifier) = (self.identify)(&evaluated(asset_path, self.variables));
            (layer, *asset_path) = (Some(id), identifier);
        }
        Arc { layer, path: prim.as_str().into(), is_class: false }
    }
}

/// The value of a variable expression. Any other text stays as it is, less any backticks.
pub(super) fn evaluated(text: &str, variables: &Variables) -> String {
    let is_expression = expr::is_expression(text) && text.len() <= MAX_EXPRESSION_BYTES;
    let value = is_expression.then(|| expr::evaluate_string(text, variables).value).flatten();
    value.as_deref().unwrap_or(text).trim_matches('`').into()
}

/// The resolver, which serves outlines by their identifiers and never touches a file.
#[derive(Clone, Default)]
pub(super) struct Outlines(Rc<RefCell<FxHashMap<String, Encoded>>>);

/// An outline, and its crate once that has been written.
type Encoded = (sdf::Data, OnceCell<Vec<u8>>);

impl Outlines {
    pub fn insert(&self, identifier: String, outline: sdf::Data) {
        self.0.borrow_mut().insert(identifier, (outline, OnceCell::new()));
    }

    /// Authors a selection in one spec, and tells whether that changed it.
    pub fn select(&self, identifier: &str, path: &str, (set, variant): &Selection) -> bool {
        let mut outlines = self.0.borrow_mut();
        let Some((outline, encoded)) = outlines.get_mut(identifier) else { return false };
        let Some(spec) = outline.spec_mut(&path.into()) else { return false };
        let known = spec.get("variantSelection").cloned();
        let mut selections =
            known.and_then(Value::try_as_variant_selection_map).unwrap_or_default();
        let old = selections.insert(set.clone(), variant.clone());
        spec.add("variantSelection", Value::VariantSelectionMap(selections));
        encoded.take();
        old.as_ref() != Some(variant)
    }
}

impl ar::Resolver for Outlines {
    fn create_identifier(&self, asset_path: &str, _: Option<&ResolvedPath>) -> String {
        asset_path.into()
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let is_known = self.0.borrow().contains_key(identifier);
        is_known.then(|| ResolvedPath::new(format!("{identifier}.usdc")))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn ar::Asset>> {
        let (outlines, path) = (self.0.borrow(), path.to_string());
        let found = path.strip_suffix(".usdc").and_then(|identifier| outlines.get(identifier));
        let (outline, encoded) = found.ok_or(io::ErrorKind::NotFound)?;
        let mut file = Cursor::new(encoded.get().cloned().unwrap_or_default());
        if encoded.get().is_none() {
            CrateWriter::write(outline, &mut file).map_err(io::Error::other)?;
            encoded.get_or_init(|| file.get_ref().clone());
            file.set_position(0);
        }
        Ok(Box::new(file))
    }
}
