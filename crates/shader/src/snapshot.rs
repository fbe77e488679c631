//! Finds and reads all the files of a shader.
//!
//! Includes are found by reading lines rather than by asking a compiler. That works alike for every
//! language, and for a shader that does not compile. One under a false `#if` counts too.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::source::{Language, Origin};
use crate::{Error, Result, Shader, Source};

/// The prefix of an embedded file's name in messages.
const EMBEDDED: &str = "built-in";

/// A [`Source`] with its files as they were at one moment.
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) source: Source,
    /// The shader's own file, unless it could not be read, and then its includes.
    pub(crate) files: Vec<File>,
    spirv: Vec<u8>,
    failure: Option<(PathBuf, io::Error)>,
    /// Every path on disk that was tried, since a file that appears at one would be used.
    pub(crate) paths: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct File {
    location: Location,
    /// The index of the source's library that the file belongs to.
    library: Option<usize>,
    /// The file's name in messages.
    pub name: String,
    pub text: String,
    /// For each name that the file includes, the index of that file in the snapshot.
    pub includes: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Location {
    Disk(PathBuf),
    /// A file in the source's library with this index.
    Embedded(usize, PathBuf),
}

impl Snapshot {
    pub(crate) fn new(source: &Source) -> Self {
        let mut this = Self {
            source: source.clone(),
            files: Vec::new(),
            spirv: Vec::new(),
            failure: None,
            paths: Vec::new(),
        };
        let (location, library) = match source.origin {
            Origin::Library => (this.in_library(0, &source.path), Some(0)),
            _ => (Location::Disk(source.path.clone()), None),
        };
        let bytes = match &source.origin {
            Origin::Memory(bytes) => Ok(bytes.to_vec()),
            _ => this.fetch(&location),
        };
        match bytes {
            Ok(bytes) if source.language() == Language::Spirv => this.spirv = bytes,
            Ok(bytes) => {
                let mut file = File::new(location.resolved(), library, &bytes);
                file.name = location.name();
                file.text += &source.appended;
                this.files.push(file);
            }
            Err(error) => this.failure = Some((location.name().into(), error)),
        }
        let mut next = 0;
        while let Some(file) = this.files.get(next) {
            for name in
                file.text.lines().flat_map(|line| this.dependencies_in(line)).collect::<Vec<_>>()
            {
                let found = this.find(next, &name);
                // An include that is not found here is looked for again beside the engine's own
                // shaders, so a confined shader may not name a missing file outside its folder.
                let leaves_folder =
                    !Path::new(&name).components().all(|c| matches!(c, Component::Normal(_)));
                if found.is_none() && leaves_folder && !source.roots.is_empty() {
                    this.refuse(name.as_ref());
                }
                if let Some(index) = found {
                    this.files[next].includes.insert(name, index);
                }
            }
            next += 1;
        }
        this
    }

    /// Compiles the shader for Vulkan 1.3.
    pub fn compile(&self) -> Result<Shader> {
        self.check()?;
        if self.source.language() == Language::Spirv {
            return self.load_spirv();
        }
        #[cfg(feature = "compiler")]
        return crate::compile::compile(self);
        #[cfg(not(feature = "compiler"))]
        Err(Error::NotBuiltIn("a shader compiler"))
    }

    /// The shader's text with each included file expanded once, and with `#line` directives that
    /// keep messages right.
    pub fn text_with_includes(&self) -> Result<String> {
        self.check()?;
        let mut text = String::new();
        if !self.files.is_empty() {
            self.expand_includes(0, &mut vec![false; self.files.len()], &mut text);
        }
        Ok(text)
    }

    /// Every path on disk that was read or tried.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// A hash of everything that decides the compiled code.
    pub(crate) fn fingerprint(&self) -> u64 {
        let (source, mut hasher) = (&self.source, DefaultHasher::new());
        (&source.entry, &source.defines, source.compiler, &self.spirv).hash(&mut hasher);
        for file in &self.files {
            file.text.hash(&mut hasher);
        }
        hasher.finish()
    }

    pub(crate) fn invalid(&self, message: impl Into<String>) -> Error {
        Error::Invalid { path: self.source.path.clone(), message: message.into() }
    }

    fn check(&self) -> Result<()> {
        if let Some((path, error)) = &self.failure {
            let source = io::Error::new(error.kind(), error.to_string());
            return Err(Error::Read { path: path.clone(), cause: source });
        }
        match self.files.iter().find(|file| file.text.contains('\0')) {
            Some(file) => Err(Error::Invalid {
                path: (&file.name).into(),
                message: "it is not text. Save it as UTF-8, or name SPIR-V .spv".into(),
            }),
            None => Ok(()),
        }
    }

    fn load_spirv(&self) -> Result<Shader> {
        let (words, []) = self.spirv.as_chunks() else {
            return Err(self.invalid("it is not SPIR-V, whose length is a multiple of 4"));
        };
        let words: Vec<_> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let name = self.source.path.to_string_lossy();
        let Some((stage, function)) = &self.source.entry else {
            return Shader::from_spirv(&name, words);
        };
        match Shader::from_spirv_entry(&name, words, function)? {
            shader if shader.stage() == *stage => Ok(shader),
            other => {
                let found = other.stage();
                Err(self.invalid(format!("\"{function}\" is a {found} shader, not a {stage} one")))
            }
        }
    }

    fn expand_includes(&self, index: usize, seen: &mut [bool], text: &mut String) {
        if std::mem::replace(&mut seen[index], true) {
            return;
        }
        let file = &self.files[index];
        let mark = |line: usize| format!("#line {line} \"{}\"\n", file.name);
        *text += &mark(1);
        for (number, line) in (1..).zip(file.text.lines()) {
            match included_name(line).and_then(|name| file.includes.get(name)) {
                Some(&included) => {
                    self.expand_includes(included, seen, text);
                    *text += &mark(number + 1);
                }
                None => text.extend([line, "\n"]),
            }
        }
    }

    fn dependencies_in(&self, line: &str) -> Vec<String> {
        match included_name(line) {
            Some(name) => vec![name.into()],
            None if self.source.language() == Language::Glsl => Vec::new(),
            None => imported_names(line).into_iter().flatten().collect(),
        }
    }

    fn find(&mut self, includer: usize, name: &str) -> Option<usize> {
        let beside = |path: &Path| path.parent().unwrap_or(Path::new("")).join(name);
        let File { location, library: own, .. } = &self.files[includer];
        let beside = match location {
            Location::Disk(path) => Location::Disk(beside(path)),
            Location::Embedded(library, path) => Location::Embedded(*library, beside(path)),
        };
        let in_library = |library: usize| {
            let path = Path::new(self.source.libraries[library].include_root).join(name);
            (self.in_library(library, &path), Some(library))
        };
        // A library's own files come first, so that a user's file of the same name cannot break the
        // library.
        let locations: Vec<_> = ([(beside, *own)].into_iter().chain(own.map(in_library)))
            .chain(
                self.source.include_dirs.iter().map(|dir| (Location::Disk(dir.join(name)), None)),
            )
            .chain((0..self.source.libraries.len()).map(in_library))
            .collect();
        locations.into_iter().find_map(|(location, library)| {
            let resolved = location.resolved();
            self.files.iter().position(|file| file.location == resolved).or_else(|| {
                let bytes = self.fetch(&location).ok()?;
                self.files.push(File::new(resolved, library, &bytes));
                Some(self.files.len() - 1)
            })
        })
    }

    /// Fails the whole shader, so that no compiler goes looking for the file by itself.
    fn refuse(&mut self, path: &Path) -> io::Error {
        let refusal =
            || io::Error::other("it is not inside an asset root (add another --asset-root)");
        self.failure.get_or_insert((path.into(), refusal()));
        refusal()
    }

    fn in_library(&self, library: usize, name: &Path) -> Location {
        match self.source.libraries[library].folder() {
            Some(folder) => Location::Disk(folder.join(name)),
            None => Location::Embedded(library, name.into()),
        }
    }

    fn fetch(&mut self, location: &Location) -> io::Result<Vec<u8>> {
        match location {
            Location::Disk(path) => {
                // Both a link and its target can change.
                self.paths.extend([in_real_folder(path)].into_iter().chain(path.canonicalize()));
                let roots = &self.source.roots;
                if !roots.is_empty() {
                    let real = path.canonicalize()?;
                    if !roots.iter().any(|root| real.starts_with(root)) {
                        return Err(self.refuse(path));
                    }
                }
                // A pipe or a device could block, or never end.
                if !path.metadata()?.is_file() {
                    return Err(io::Error::other("it is not a regular file"));
                }
                std::fs::read(path)
            }
            Location::Embedded(library, path) => {
                let text = self.source.libraries[*library].text(&normalize(path));
                text.map(Vec::from).ok_or_else(|| io::ErrorKind::NotFound.into())
            }
        }
    }
}

impl File {
    fn new(location: Location, library: Option<usize>, bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
        Self { name: location.name(), location, library, text, includes: HashMap::new() }
    }
}

impl Location {
    /// The canonical location, which is the same however the path is spelled.
    fn resolved(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Self::Embedded(library, path) => Self::Embedded(*library, normalize(path)),
        }
    }

    /// The name for messages, made fit to stand between the quotes of a `#line`.
    fn name(&self) -> String {
        let name = match self {
            Self::Disk(path) => path.display().to_string(),
            Self::Embedded(_, path) => format!("{EMBEDDED}/{}", path.display()),
        };
        name.trim_start_matches(r"\\?\").replace('\\', "/").replace(['"', '\n', '\0'], "'")
    }
}

fn included_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

/// The files that Slang's `import a.b_c;` may mean.
fn imported_names(line: &str) -> Option<[String; 2]> {
    let line = line.trim_start().trim_start_matches("__exported ");
    let rest = line.strip_prefix("import ").or_else(|| line.strip_prefix("__include "))?;
    let module = rest.split_once(';')?.0.trim().trim_matches('"').trim_end_matches(".slang");
    let stem = if rest.contains('"') { module.into() } else { module.replace('.', "/") };
    Some([format!("{stem}.slang"), format!("{}.slang", stem.replace('_', "-"))])
}

fn normalize(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if plain.pop() => {}
            Component::CurDir => {}
            other => plain.push(other),
        }
    }
    plain
}

/// The path by which the system reports changes to a file, which need not exist.
fn in_real_folder(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let real = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    real.unwrap_or(path)
}
