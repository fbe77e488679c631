//! Finds the assets that a scene file names. A missing asset becomes a placeholder that keeps its
//! name.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyrolith_assets::internal::{
    AssetsExt, HandleExt, ModelExt, ModelPart, NodeMatch, NodePath, NodeTable, Origin, VariantKey,
    composes_variants,
};
use pyrolith_assets::{
    Asset, Assets, Font, Geometry, Handle, HdrImage, Image, Material, MaterialShader, Model,
    Parameter, Primitive, Source, Status, Texture, Vertices,
};

use super::schema::{
    File, MaterialRecord, ModelReference, ParameterRecord, PartReference, Reference, ShaderRecord,
    TextureRecord,
};

/// A result whose error says what is wrong with the file.
pub(super) type Outcome<T> = Result<T, String>;

pub(super) struct Resolver<'a> {
    folder: &'a Path,
    assets: &'a Assets,
    asset_roots: &'a [PathBuf],
    file: &'a File,
    models: BTreeMap<ModelReference, Handle<Model>>,
    matches: BTreeMap<ModelReference, Arc<NodeMatch>>,
    pub has_placeholders: bool,
    /// The assets resolved so far, so that equal references share one handle.
    known: BTreeMap<(TypeId, Reference), Box<dyn Any>>,
    pub warnings: BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        folder: &'a Path,
        assets: &'a Assets,
        asset_roots: &'a [PathBuf],
        file: &'a File,
    ) -> Self {
        Self {
            folder,
            assets,
            asset_roots,
            file,
            models: BTreeMap::new(),
            matches: BTreeMap::new(),
            has_placeholders: false,
            known: BTreeMap::new(),
            warnings: BTreeSet::new(),
        }
    }

    /// Matches the file's node keys to a model's nodes. Without a table, the keys are indices.
    pub fn matched(&mut self, reference: &ModelReference) -> Outcome<Option<Arc<NodeMatch>>> {
        let Some(name) = &reference.nodes else { return Ok(None) };
        if let Some(known) = self.matches.get(reference) {
            return Ok(Some(Arc::clone(known)));
        }
        let record =
            self.file.nodes.get(name).ok_or_else(|| format!("\"nodes\" has no table {name:?}"))?;
        let mut paths = Vec::with_capacity(record.len());
        for (parent, name, fingerprint) in record.values() {
            let fingerprint = fingerprint.as_deref().map(str::parse).transpose()?;
            paths.push(NodePath {
                parent: *parent,
                name: name.as_deref().map(Into::into),
                fingerprint,
            });
        }
        let is_dense = record.keys().copied().eq(0..record.len() as u32);
        let table = if is_dense { NodeTable::new(paths) } else { None };
        let table = table.ok_or_else(|| {
            format!("the table {name:?} must count its nodes from 0, with parents first")
        })?;
        let matched = Arc::new(table.follow(self.model(reference)?.get().node_table()));
        Ok(Some(self.matches.entry(reference.clone()).or_insert(matched).clone()))
    }

    pub fn model(&mut self, reference: &ModelReference) -> Outcome<Handle<Model>> {
        let reference = &ModelReference { nodes: None, ..reference.clone() };
        if let Some(known) = self.models.get(reference) {
            return Ok(known.clone());
        }
        let mut source = self.source(&reference.path);
        if let Some(scene) = &reference.scene {
            source = source.with_scene(scene);
        }
        let mut variant = reference.variant.as_ref();
        if let Some(VariantKey::Name(selection)) = variant
            && composes_variants(source.path())
        {
            (source, variant) = (source.with_variant(selection), None);
        }
        let model = match variant {
            None => {
                let model: Handle<Model> = self.file(&source);
                let named = |warning| format!("{:?}: {warning}", reference.path);
                self.warnings.extend(model.get().warnings().iter().map(named));
                model
            }
            Some(variant) => {
                let plain = self.model(&ModelReference { variant: None, ..reference.clone() })?;
                let model = plain.get();
                let missing = format!("{:?} has no variant {variant}", reference.path);
                if let VariantKey::Name(name) = variant
                    && !model.is_placeholder()
                    && !model.variants().contains(name)
                {
                    self.warnings.insert(format!(
                        "{missing}, so it has its default materials. Give the variant its name again"
                    ));
                }
                Handle::with_status(model.with_variant_key(variant).ok_or(missing)?, plain.status())
            }
        };
        Ok(self.models.entry(reference.clone()).or_insert(model).clone())
    }

    pub fn geometry(&mut self, reference: &Reference) -> Outcome<Handle<Geometry>> {
        self.cached(reference, |this| match reference {
            Reference::Own(path) => {
                Ok(this.sidecar(path, Geometry::placeholder, |model: Model| {
                    let mut parts = model
                        .nodes()
                        .iter()
                        .flat_map(|node| &node.mesh)
                        .flat_map(|mesh| mesh.primitives());
                    let empty =
                        || Geometry::new(Vertices::default(), &[]).expect("nothing is valid");
                    parts.next().map_or_else(empty, |part| Geometry::clone(&part.geometry.get()))
                }))
            }
            Reference::Part(part) => {
                this.part(part, Geometry::placeholder, |found| Some(found.geometry.clone()))
            }
            _ => Err("a geometry is either \"own\" or a \"part\"".into()),
        })
    }

    pub fn material(&mut self, reference: &Reference) -> Outcome<Handle<Material>> {
        self.cached(reference, |this| match reference {
            Reference::Key(key) => {
                let record = this
                    .file
                    .materials
                    .get(key)
                    .ok_or_else(|| format!("there is no material {key:?}"))?;
                this.build_material(record).map(Handle::new)
            }
            Reference::Part(part) => {
                this.part(part, lost_material, |found| Some(found.material.clone()))
            }
            _ => Err("a material is either a \"key\" or a \"part\"".into()),
        })
    }

    pub fn environment(&mut self, reference: &Reference) -> Outcome<Handle<HdrImage>> {
        self.whole_file(reference, HdrImage::placeholder)
    }

    pub fn font(&mut self, reference: &Reference) -> Outcome<Handle<Font>> {
        self.whole_file(reference, Font::default)
    }

    fn image(&mut self, reference: &Reference) -> Outcome<Handle<Image>> {
        let Reference::Part(part) = reference else {
            return self.whole_file(reference, Image::placeholder);
        };
        let image =
            |found: &Primitive| Some(found.material.get().textures.get(&part.slot?)?.image.clone());
        self.cached(reference, |this| this.part(part, Image::placeholder, image))
    }

    fn build_material(&mut self, record: &MaterialRecord) -> Outcome<Material> {
        let mut material = Material::default();
        record.apply(&mut material);
        for (&slot, record) in record.textures.iter().flatten() {
            material.textures.insert(slot, self.texture(record)?);
        }
        material.shader = record.shader.as_ref().map(|shader| self.shader(shader)).transpose()?;
        Ok(material)
    }

    fn texture(&mut self, record: &TextureRecord) -> Outcome<Texture> {
        let image = self.image(record.image.as_ref().ok_or("a texture has no image")?)?;
        let mut texture = Texture::new(image);
        record.apply(&mut texture);
        Ok(texture)
    }

    fn shader(&mut self, record: &ShaderRecord) -> Outcome<MaterialShader> {
        let mut shader = match &record.text {
            Some(text) => MaterialShader::from_text(&record.path, text),
            None => MaterialShader::from_file(self.source(&record.path).path()),
        }
        .confined_to(self.asset_roots);
        for (name, record) in record.parameters.iter().flatten() {
            let parameter = match record {
                ParameterRecord::Bool(value) => Parameter::Bool(*value),
                ParameterRecord::Int(value) => Parameter::Int(*value),
                ParameterRecord::Uint(value) => Parameter::Uint(*value),
                ParameterRecord::Float(value) => Parameter::Float(*value),
                ParameterRecord::Vec2(value) => Parameter::Vec2(*value),
                ParameterRecord::Vec3(value) => Parameter::Vec3(*value),
                ParameterRecord::Vec4(value) => Parameter::Vec4(*value),
                ParameterRecord::ColorTexture(texture) => {
                    Parameter::ColorTexture(self.texture(texture)?)
                }
                ParameterRecord::DataTexture(texture) => {
                    Parameter::DataTexture(self.texture(texture)?)
                }
            };
            shader.set(name, parameter);
        }
        Ok(shader)
    }

    fn whole_file<T: Asset>(
        &mut self,
        reference: &Reference,
        placeholder: fn() -> T,
    ) -> Outcome<Handle<T>> {
        self.cached(reference, |this| match reference {
            Reference::File(path) => Ok(this.file(&this.source(path))),
            Reference::Own(path) => Ok(this.sidecar(path, placeholder, |asset: T| asset)),
            _ => Err("an image or a font is either a \"file\" or \"own\"".into()),
        })
    }

    fn cached<T: 'static>(
        &mut self,
        reference: &Reference,
        resolve: impl FnOnce(&mut Self) -> Outcome<Handle<T>>,
    ) -> Outcome<Handle<T>> {
        let key = (TypeId::of::<T>(), reference.clone());
        if let Some(known) =
            self.known.get(&key).and_then(|known| known.downcast_ref::<Handle<T>>())
        {
            return Ok(known.clone());
        }
        let handle = resolve(self)?;
        self.known.insert(key, Box::new(handle.clone()));
        Ok(handle)
    }

    fn file<T: Asset>(&mut self, source: &Source) -> Handle<T> {
        let handle = self.assets.load_named(source);
        if let Status::Failed(cause) = handle.status() {
            self.warn_of_placeholder(cause);
        }
        handle
    }

    fn sidecar<F: Asset, T>(
        &mut self,
        path: &str,
        placeholder: fn() -> T,
        convert: impl FnOnce(F) -> T,
    ) -> Handle<T> {
        let source = self.source(path);
        let name = source.path().file_name().unwrap_or_default().to_string_lossy().into();
        match self.assets.read_named(&source) {
            Ok(contents) => with_origin(convert(contents).into(), Origin::Sidecar(name)),
            Err(error) => {
                self.warn_of_placeholder(&error);
                with_origin(failed(placeholder(), error), Origin::MissingSidecar(source))
            }
        }
    }

    fn part<T>(
        &mut self,
        reference: &PartReference,
        placeholder: fn() -> T,
        pick: impl FnOnce(&Primitive) -> Option<Handle<T>>,
    ) -> Outcome<Handle<T>> {
        let &PartReference {
            model: ModelReference { ref path, ref variant, .. },
            node,
            primitive,
            slot,
        } = reference;
        let handle = self.model(&reference.model)?;
        let matched = self.matched(&reference.model)?;
        let model = handle.get();
        let place = match &matched {
            Some(matched) => (matched.nodes.get(node).copied().flatten())
                .map(|index| (index as usize, matched.primitive(node, primitive))),
            None => Some((node, primitive)),
        };
        let found = place.and_then(|(node, primitive)| {
            pick(model.nodes().get(node)?.mesh.as_ref()?.primitives().get(primitive)?)
        });
        if let Some(found) = found {
            return Ok(found);
        }
        let table = matched.map(|matched| Arc::clone(&matched.table));
        let cause = match handle.status() {
            Status::Failed(cause) => cause,
            _ => {
                let names = table.as_ref().and_then(|table| table.describe(node));
                let node = names.map_or(node.to_string(), |names| format!("{names:?}"));
                format!("{path:?} has no such part in primitive {primitive} of node {node}")
            }
        };
        self.warn_of_placeholder(&cause);
        let model = model.source().cloned().unwrap_or_else(|| self.source(path));
        let primitive = place.map_or(primitive, |(_, now)| now);
        let part = ModelPart { model, variant: variant.clone(), table, node, primitive, slot };
        Ok(with_origin(failed(placeholder(), cause), Origin::ModelPart(part)))
    }

    fn source(&self, path: &str) -> Source {
        let mut path = path.replace('\\', "/");
        // On Windows, even asking whether such a path exists would call a server.
        if path.starts_with("//") {
            path.insert(0, '.');
        }
        let path = self.folder.join(path);
        self.assets.note_file(&path);
        path.into()
    }

    fn warn_of_placeholder(&mut self, cause: impl std::fmt::Display) {
        self.has_placeholders = true;
        self.warnings.insert(format!("a placeholder stands in: {cause}"));
    }
}

/// The placeholder for a missing material. It has no image, since that would have to be saved.
fn lost_material() -> Material {
    Material::unlit([1.0, 0.0, 1.0])
}

fn failed<T>(placeholder: T, cause: impl ToString) -> Handle<T> {
    Handle::with_status(placeholder, Status::Failed(cause.to_string()))
}

fn with_origin<T>(handle: Handle<T>, origin: Origin) -> Handle<T> {
    handle.set_origin(|| origin);
    handle
}
