//! The crate's layers: imports point down, and shader includes stand alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pyrolith_render::shader_library;
use pyrolith_shader::Source;

/// The top-level modules. Each may import only from those after it.
const LAYERS: [&str; 11] = [
    "renderer",
    "output",
    "pipeline",
    "passes",
    "frame",
    "many_worlds",
    "world",
    "resident",
    "shaders",
    "error",
    "channel",
];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Adds the text of each Rust file below `folder`, under the path of its module.
fn read_modules(folder: &Path, path: &[String], modules: &mut BTreeMap<Vec<String>, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let name = file.file_stem().unwrap().to_str().unwrap();
        let inner = [path, &[name.to_owned()]].concat();
        if file.is_dir() {
            read_modules(&file, &inner, modules);
        } else if file.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
            let module = if name == "mod" || name == "lib" { path.to_vec() } else { inner };
            modules.insert(module, std::fs::read_to_string(file).unwrap());
        }
    }
}

/// Every path in `code` that starts with `first`, with the braces of `use` trees expanded.
fn paths_from(first: &str, code: &str) -> Vec<Vec<String>> {
    let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let mut paths = Vec::new();
    for (start, _) in code.match_indices(&format!("{first}::")) {
        if !code[..start].ends_with(|c: char| c == ':' || c == '_' || c.is_alphanumeric()) {
            expand_tree(&code[start..], &[], &mut paths);
        }
    }
    paths
}

/// Reads one `use` tree from the start of `code`, and returns the rest.
fn expand_tree<'a>(code: &'a str, prefix: &[String], paths: &mut Vec<Vec<String>>) -> &'a str {
    if let Some(mut rest) = code.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = expand_tree(rest.trim_start(), prefix, paths);
            rest = &rest[rest.find([',', '}']).unwrap()..];
            rest = rest.strip_prefix(',').unwrap_or(rest);
        }
        return &rest.trim_start()[1..];
    }
    let (name, rest) =
        code.split_at(code.find(|c: char| c != '_' && !c.is_alphanumeric()).unwrap());
    let path = [prefix, &[name.to_owned()]].concat();
    if let Some(rest) = rest.strip_prefix("::") {
        return expand_tree(rest, &path, paths);
    }
    paths.push(path);
    rest
}

/// Each module's imports as paths from the crate's root, which `root` is the text of.
fn imports(module: &[String], code: &str, root: &str) -> Vec<Vec<String>> {
    let exports: Vec<_> = LAYERS.iter().flat_map(|layer| paths_from(layer, root)).collect();
    let mut imports = Vec::new();
    for path in paths_from("crate", code) {
        if LAYERS.contains(&path[1].as_str()) {
            imports.push(path[1..].to_vec());
        } else {
            imports.extend(exports.iter().find(|export| export.last() == Some(&path[1])).cloned());
        }
    }
    for path in paths_from("super", code) {
        let levels = path.iter().take_while(|name| *name == "super").count();
        imports.push([&module[..module.len() - levels], &path[levels..]].concat());
    }
    imports
}

/// Each pair of a module and a path that it imports.
fn all_imports() -> Vec<(Vec<String>, Vec<String>)> {
    let mut modules = BTreeMap::new();
    read_modules(&source_folder(), &[], &mut modules);
    let root = modules.remove(&Vec::new()).unwrap();
    let mut all = Vec::new();
    for (module, code) in &modules {
        all.extend(imports(module, code, &root).into_iter().map(|path| (module.clone(), path)));
    }
    all
}

fn depth(path: &[String]) -> usize {
    let depth = LAYERS.iter().position(|layer| *layer == path[0]);
    depth.unwrap_or_else(|| panic!("`{}` is in no layer", path.join("::")))
}

#[test]
fn imports_are_found_in_use_trees_through_super_and_through_the_root() {
    let code = "use crate::{Renderer, frame::{self as f, views::Crop}};
        // crate::pipeline::Commented
        fn f() { super::super::super::output::draw(); }";
    let module = ["passes", "cull", "scan"].map(String::from);
    let found = imports(&module, code, "pub use renderer::Renderer;");
    let found: Vec<_> = found.iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["renderer::Renderer", "frame::self", "frame::views::Crop", "output::draw"]);
}

#[test]
fn no_import_points_up() {
    for (module, path) in all_imports() {
        let [from, to] = [&module, &path].map(|path| path.join("::"));
        assert!(depth(&module) <= depth(&path), "`{from}` imports `{to}`, which is above it");
    }
}

#[test]
fn passes_import_each_other_without_a_cycle() {
    let mut edges = BTreeSet::new();
    for (module, path) in all_imports() {
        if let ([layer, from, ..], [other_layer, to, ..]) = (&module[..], &path[..])
            && layer == "passes"
            && other_layer == "passes"
            && from != to
        {
            edges.insert((from.clone(), to.clone()));
        }
    }
    assert!(edges.contains(&("raster".into(), "cull".into())), "{edges:?}");
    // Removing the edges to passes that import nothing leaves only those that lead to a cycle.
    for _ in 0..edges.len() {
        let importers: BTreeSet<_> = edges.iter().map(|(from, _)| from.clone()).collect();
        edges.retain(|(_, to)| importers.contains(to));
    }
    assert!(edges.is_empty(), "these imports lead to a cycle: {edges:?}");
}

#[test]
fn a_shader_includes_only_from_its_own_folder_and_from_the_shared_one() {
    let files = shader_library().files();
    let exists = |path: String| files.iter().any(|(name, _)| *name == path);
    let mut count = 0;
    for (name, text) in files {
        let (folder, _) = name.rsplit_once('/').unwrap();
        for include in text.lines().filter_map(|line| line.trim().strip_prefix("#include")) {
            let include = include.split('"').nth(1).unwrap();
            let is_own = !include.contains('/') && exists(format!("{folder}/{include}"));
            assert!(is_own || exists(format!("shaders/{include}")), "{name} includes {include}");
            count += 1;
        }
    }
    assert!(count > 100);
}

/// Compiles a shader that has nothing but `includes`.
fn assert_compiles<'a>(file_name: &str, includes: impl IntoIterator<Item = &'a &'a str>) {
    let lines: Vec<_> = includes.into_iter().map(|name| format!("#include \"{name}\"")).collect();
    let text = format!("{}\nvoid main() {{}}\n", lines.join("\n"));
    if let Err(error) = Source::from_text(file_name, &text).library(&shader_library()).compile() {
        panic!("{text}{error}");
    }
}

#[test]
fn includes_compile_alone_and_in_any_order() {
    let mut includes = Vec::new();
    for &(name, text) in shader_library().files() {
        if !text.contains("void main()") {
            includes.push(name);
        }
    }
    for include in &includes {
        // Only a ray-tracing stage may have the path tracer's parameters.
        let file_name = if include.ends_with("/path.glsl") { "alone.rgen" } else { "alone.comp" };
        assert_compiles(file_name, [&format!("../{include}").as_str()]);
    }
    let shared = includes.iter().filter_map(|name| name.strip_prefix("shaders/"));
    let engine: Vec<_> = shared.filter(|name| !name.starts_with("pyrolith/")).collect();
    let users = vec!["pyrolith/pass.glsl", "pyrolith/geometry.glsl", "pyrolith/lights.glsl"];
    let mut random = fastrand::Rng::with_seed(17);
    for mut group in [engine, users] {
        for _ in 0..3 {
            random.shuffle(&mut group);
            assert_compiles("shuffled.comp", &group);
            assert_compiles("reversed.comp", group.iter().rev());
        }
    }
}
