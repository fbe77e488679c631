//! Generates the Rust bindings for a folder of shaders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Error, Field, Source, Stage};

type Structs = BTreeMap<String, Vec<Field>>;

/// Compiles every shader under `root`, and returns Rust source that holds:
///
/// - a `#[repr(C)]` struct for each shader's uniform block, and for each struct that it reaches;
/// - the SPIR-V, as `ComputeShader`, `GraphicsShader` or `RayShader` implemented on the block's struct.
///   Shaders belong together when their blocks have the same name;
/// - each `const uint` that starts a line of a `.glsl` file;
/// - `FILES`, the name and text of every shader and include, for a [`Library`](crate::Library).
///
/// Includes are also looked for in `include_root` under `root`. Blocks must use the scalar layout.
/// The source expects `BufferAddress`, those traits and
/// `bytemuck` to be in scope.
pub fn generate_bindings(root: &Path, include_root: &str) -> Result<String, Error> {
    let mut rust = String::new();
    let mut structs = Structs::new();
    let mut programs = BTreeMap::<String, (&str, String, BTreeMap<Stage, String>)>::new();
    let mut embedded = String::new();
    for path in files(root)? {
        let source = Source::from_file(&path).include_dir(root.join(include_root));
        let is_include = path.extension().is_some_and(|extension| extension == "glsl");
        if !is_include && source.entry_point().is_none() {
            continue;
        }
        let text = std::fs::read_to_string(&path)
            .map_err(|cause| Error::Read { path: path.clone(), cause })?;
        let file = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        embedded += &format!("({file:?}, {text:?}),\n");
        if is_include {
            rust.extend(text.lines().filter_map(constant));
            continue;
        }
        let invalid = |message: String| Error::Invalid { path: path.clone(), message };
        let shader = source.compile()?;
        let (stage, spirv) = (shader.stage(), shader.spirv());
        let reflection = shader.reflection().clone();
        for (name, crate::Block { fields, .. }) in reflection.structs {
            if *structs.entry(name.clone()).or_insert_with(|| fields.clone()) != fields {
                return Err(invalid(format!("another shader defines {name} differently")));
            }
        }
        let block =
            reflection.parameters.ok_or_else(|| invalid("it has no uniform block".into()))?.name;
        let (implements, item) = match stage {
            Stage::Vertex => ("GraphicsShader", "VERTEX"),
            Stage::Fragment => ("GraphicsShader", "FRAGMENT"),
            Stage::Compute => ("ComputeShader", "SPIRV"),
            Stage::RayGeneration => ("RayShader", "GENERATION"),
            Stage::Miss => ("RayShader", "MISS"),
            Stage::ClosestHit => ("RayShader", "CLOSEST_HIT"),
            Stage::AnyHit => ("RayShader", "ANY_HIT"),
            _ => {
                return Err(invalid(format!(
                    "a {stage} shader gets no bindings. Use Source::build_into_out_dir"
                )));
            }
        };
        let (_, items, sources) =
            programs.entry(block).or_insert((implements, String::new(), BTreeMap::new()));
        sources.insert(stage, file);
        *items += &format!("const {item}: &[u32] = &{spirv:?};\n");
    }
    rust += &format!("pub static FILES: &[(&str, &str)] = &[\n{embedded}];\n");
    rust.extend(structs.keys().map(|name| definition(name, &structs)));
    rust.extend(programs.iter().map(|(block, (implements, items, sources))| {
        let sources = Vec::from_iter(sources.values());
        let items = format!("const SOURCES: &[&str] = &{sources:?};\n{items}");
        format!("impl {implements} for {block} {{\nconst NAME: &str = {block:?};\n{items}}}\n")
    }));
    Ok(rust)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let unreadable = |cause| Error::Read { path: folder.into(), cause };
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        if path.is_dir() { found.extend(files(&path)?) } else { found.push(path) }
    }
    found.sort();
    Ok(found)
}

/// Translates a GLSL `const uint` to Rust. Integer expressions without suffixes read the same in
/// both languages.
fn constant(line: &str) -> Option<String> {
    let (name, value) = line.strip_prefix("const uint ")?.split_once(" = ")?;
    Some(format!("pub const {name}: u32 = {value}\n"))
}

/// Writes a struct's Rust definition. Padding is never implicit: deriving `Pod` refuses it, and the
/// assertions catch the rest.
fn definition(name: &str, structs: &Structs) -> String {
    let fields = &structs[name];
    let members = fields.iter().map(|field| format!("pub {}: {},\n", field.name, field.ty));
    let checks = fields.iter().map(|Field { name: field, offset, .. }| {
        format!("const _: () = assert!(std::mem::offset_of!({name}, {field}) == {offset});\n")
    });
    format!(
        "#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]\n\
         #[repr(C)]\npub struct {name} {{\n{}}}\n{}",
        members.collect::<String>(),
        checks.collect::<String>()
    )
}
