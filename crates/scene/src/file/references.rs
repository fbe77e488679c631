//! Names assets for a scene file, and encodes those that are only in memory.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyrolith_assets::internal::{
    DeepTexels, HandleExt, ImageExt, ModelPart, NodePath, NodeTable, Origin, VariantKey,
};
use pyrolith_assets::{
    AssetId, Font, Geometry, Handle, HdrImage, Material, MaterialShader, Mesh, Parameter, Source,
    Texture,
};

use super::FileError;
use super::schema::{
    MaterialRecord, ModelReference, NodeTableRecord, ParameterRecord, PartReference, Reference,
    ShaderRecord, TextureRecord,
};

/// The paths and the bytes of files that go beside a scene file.
pub(crate) type SidecarFiles = Vec<(PathBuf, Vec<u8>)>;

pub(super) struct References<'a> {
    /// The absolute path of the scene file.
    path: &'a Path,
    known: HashMap<AssetId, Reference>,
    sidecar_names: HashSet<String>,
    pub sidecar_files: SidecarFiles,
    /// Each node table and its name, by the table's address. Holding the table keeps that address
    /// from reuse.
    table_names: HashMap<usize, (Arc<NodeTable>, String)>,
    pub tables: BTreeMap<String, NodeTableRecord>,
    pub materials: BTreeMap<String, MaterialRecord>,
    /// The id of the entity being written. A material is keyed by its first user, which edits
    /// seldom change.
    pub user: String,
}

type Outcome = Result<Reference, FileError>;

impl<'a> References<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self {
            path,
            known: HashMap::new(),
            sidecar_names: HashSet::new(),
            sidecar_files: SidecarFiles::new(),
            table_names: HashMap::new(),
            tables: BTreeMap::new(),
            materials: BTreeMap::new(),
            user: String::new(),
        }
    }

    /// Whether reading the files that a mesh came from would give it again.
    pub fn is_all_in_files(mesh: &Mesh) -> bool {
        let mut parts = mesh.primitives().iter();
        parts.all(|part| {
            part.geometry.origin().is_some() && material_origin(&part.material).is_some()
        })
    }

    pub fn model(
        &mut self,
        source: &Source,
        variant: Option<VariantKey>,
        table: Option<&Arc<NodeTable>>,
    ) -> Result<ModelReference, FileError> {
        let path = self.relative(source.path())?;
        let nodes = table.filter(|table| !table.is_empty()).map(|table| self.table(&path, table));
        Ok(ModelReference { path, scene: source.scene().map(String::from), variant, nodes })
    }

    /// The name of a table: the path of its model, and a number if that has several.
    fn table(&mut self, path: &str, table: &Arc<NodeTable>) -> String {
        let address = Arc::as_ptr(table).addr();
        if let Some((_, name)) = self.table_names.get(&address) {
            return name.clone();
        }
        let row = |NodePath { parent, name, fingerprint }| {
            (
                parent,
                name.as_deref().map(String::from),
                fingerprint.map(|hashes| hashes.to_string()),
            )
        };
        let record: NodeTableRecord =
            (0..).zip(table.compact_paths().into_iter().map(row)).collect();
        let name = unique_name(path, "", |name| {
            self.tables.get(name).is_some_and(|table| *table != record)
        });
        self.tables.insert(name.clone(), record);
        self.table_names.insert(address, (Arc::clone(table), name.clone()));
        name
    }

    pub fn geometry(&mut self, geometry: &Handle<Geometry>) -> Outcome {
        self.reference(geometry, "glb", |geometry| Ok(geometry.to_glb()))
    }

    pub fn environment(&mut self, image: &Handle<HdrImage>) -> Outcome {
        let path = self.path.to_owned();
        self.reference(image, "exr", |image| image.to_exr(&path))
    }

    pub fn font(&mut self, font: &Handle<Font>) -> Outcome {
        self.reference(font, "otf", |font| Ok(font.bytes().to_vec()))
    }

    pub fn material(&mut self, handle: &Handle<Material>) -> Outcome {
        if let Some(known) = self.known.get(&handle.id()) {
            return Ok(known.clone());
        }
        if let Some(origin) = material_origin(handle) {
            return self.external_reference(origin);
        }
        let material = handle.get();
        let mut textures = BTreeMap::new();
        for (&slot, texture) in &material.textures {
            textures.insert(slot, self.texture(texture)?);
        }
        let textures = Some(textures).filter(|all| !all.is_empty());
        let shader = material.shader.as_ref().map(|shader| self.shader(shader)).transpose()?;
        let key = unique_name(&self.user, "", |key| self.materials.contains_key(key));
        let record = MaterialRecord {
            textures,
            shader,
            ..MaterialRecord::between(&material, &Material::default())
        };
        self.materials.insert(key.clone(), record);
        Ok(self.known.entry(handle.id()).or_insert(Reference::Key(key)).clone())
    }

    fn texture(&mut self, texture: &Texture) -> Result<TextureRecord, FileError> {
        let path = self.path;
        let has_floats = matches!(texture.image.get().deep_texels(), Some(DeepTexels::Float(_)));
        let encode = |image: &pyrolith_assets::Image| {
            image.to_floats().map_or_else(|| Ok(image.to_png()), |floats| floats.to_exr(path))
        };
        let image =
            Some(self.reference(&texture.image, if has_floats { "exr" } else { "png" }, encode)?);
        Ok(TextureRecord {
            image,
            ..TextureRecord::between(texture, &Texture::new(&texture.image))
        })
    }

    fn shader(&mut self, shader: &MaterialShader) -> Result<ShaderRecord, FileError> {
        let mut parameters = BTreeMap::new();
        for (name, parameter) in shader.parameters() {
            let record = match parameter {
                Parameter::Bool(value) => ParameterRecord::Bool(*value),
                Parameter::Int(value) => ParameterRecord::Int(*value),
                Parameter::Uint(value) => ParameterRecord::Uint(*value),
                Parameter::Float(value) => ParameterRecord::Float(*value),
                Parameter::Vec2(value) => ParameterRecord::Vec2(*value),
                Parameter::Vec3(value) => ParameterRecord::Vec3(*value),
                Parameter::Vec4(value) => ParameterRecord::Vec4(*value),
                Parameter::ColorTexture(texture) => {
                    ParameterRecord::ColorTexture(self.texture(texture)?)
                }
                Parameter::DataTexture(texture) => {
                    ParameterRecord::DataTexture(self.texture(texture)?)
                }
                _ => unreachable!("these crates are released together"),
            };
            parameters.insert(name.clone(), record);
        }
        let text = shader.text().map(String::from);
        let path = match text {
            Some(_) => shader.path().to_string_lossy().into(),
            None => self.relative(shader.path())?,
        };
        Ok(ShaderRecord { path, text, parameters: Some(parameters).filter(|all| !all.is_empty()) })
    }

    fn reference<T>(
        &mut self,
        asset: &Handle<T>,
        extension: &str,
        encode: impl Fn(&T) -> pyrolith_assets::Result<Vec<u8>>,
    ) -> Outcome {
        if let Some(known) = self.known.get(&asset.id()) {
            return Ok(known.clone());
        }
        // A file is named by its contents, so one that an earlier save refers to never changes.
        let (stem, bytes) = match asset.origin() {
            Some(Origin::Sidecar(name)) => {
                (name.rsplit_once('.').map_or(&**name, |(stem, _)| stem).to_owned(), None)
            }
            Some(origin) => return self.external_reference(origin),
            None => {
                let bytes = encode(&asset.get())?;
                let mut hasher = DefaultHasher::new();
                hasher.write(&bytes);
                (format!("{:016x}", hasher.finish()), Some(bytes))
            }
        };
        let name =
            unique_name(&stem, &format!(".{extension}"), |name| self.sidecar_names.contains(name));
        let folder = self.path.with_extension("assets");
        if !folder.join(&name).is_file() {
            let bytes = bytes.map_or_else(|| encode(&asset.get()), Ok)?;
            self.sidecar_files.push((folder.join(&name), bytes));
        }
        let reference = Reference::Own(self.relative(&folder.join(&name))?);
        self.sidecar_names.insert(name);
        Ok(self.known.entry(asset.id()).or_insert(reference).clone())
    }

    fn external_reference(&mut self, origin: &Origin) -> Outcome {
        Ok(match origin {
            Origin::File(source) => Reference::File(self.relative(source.path())?),
            Origin::MissingSidecar(source) => Reference::Own(self.relative(source.path())?),
            Origin::Sidecar(name) => Reference::Own(name.clone()),
            &Origin::ModelPart(ModelPart {
                ref model,
                ref variant,
                ref table,
                node,
                primitive,
                slot,
            }) => Reference::Part(PartReference {
                model: self.model(model, variant.clone(), table.as_ref())?,
                node,
                primitive,
                slot,
            }),
        })
    }

    /// A path relative to the scene file, with forward slashes. A path on another drive stays
    /// absolute.
    fn relative(&self, path: &Path) -> Result<String, FileError> {
        let relative = self.path.parent().and_then(|folder| pathdiff::diff_paths(path, folder));
        let text =
            relative.as_deref().unwrap_or(path).to_str().ok_or_else(|| FileError::Unsavable {
                path: self.path.into(),
                cause: format!("the name of {path:?} is not Unicode"),
            })?;
        Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
    }
}

/// Where a material can be read again, unless it or one of its images was changed in memory.
pub(super) fn material_origin(material: &Handle<Material>) -> Option<&Origin> {
    let origin = material.origin()?;
    let is_whole = material.get().textures.values().all(|texture| texture.image.origin().is_some());
    is_whole.then_some(origin)
}

fn unique_name(stem: &str, ending: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem}-{number}{ending}"));
    let mut names = std::iter::once(format!("{stem}{ending}")).chain(numbered);
    names.find(|name| !is_taken(name)).expect("the numbers never end")
}
