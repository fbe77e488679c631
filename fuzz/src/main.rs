//! Feeds files to the parser that `FUZZ_TARGET` names. Any result is fine but a panic, a hang or a
//! large allocation.

#![no_main]

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use pyrolith_assets::{Assets, EXTENSIONS, Image, Limit, LoadOptions, Model};
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const USES_MATERIALS: &str = "mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n\
    usemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 3 2 1\n";

const RELATIONSHIPS: &str = r#"<Relationships><Relationship Target="/3D/3dmodel.model"
    Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;

static TARGET: LazyLock<String> =
    LazyLock::new(|| env::var("FUZZ_TARGET").expect("FUZZ_TARGET names the extension of a format"));

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let texture = Image::from_fn([4, 4], |x, y| [60 * x as u8, 60 * y as u8, 255, 80 * x as u8]);
    texture.save(folder.path().join("a.png")).unwrap();
    fs::write(folder.path().join("materials.obj"), USES_MATERIALS).unwrap();
    folder
});

fn options() -> LoadOptions {
    LoadOptions::default()
        .asset_root(FOLDER.path())
        .limit(Limit::ImagePixels, 1 << 20)
        .limit(Limit::DecodedBytes, 16 << 20)
        .limit(Limit::PolygonCorners, 1000)
}

fn load(path: PathBuf) {
    _ = Model::load_with(path, &options());
}

/// A 3MF package around one model part. A changed archive would only fail its checksum.
fn package(part: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("_rels/.rels", RELATIONSHIPS.as_bytes()), ("3D/3dmodel.model", part)] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("input").with_extension(&*TARGET);
    let is_part = *TARGET == "3mf" && !bytes.starts_with(b"PK");
    fs::write(&path, if is_part { package(bytes) } else { bytes.into() }).unwrap();
    // Another signature would choose another decoder.
    let load_image = |signature: &[u8]| {
        if bytes.starts_with(signature) {
            _ = Assets::with_options(options()).load::<Image>(path.as_path());
        }
    };
    match TARGET.as_str() {
        model if EXTENSIONS.contains(&model) => load(path),
        "mtl" => load(FOLDER.path().join("materials.obj")),
        "dds" => load_image(b"DDS "),
        "hdr" => load_image(b"#?"),
        "exr" => load_image(b"v/1\x01"),
        "ktx2" => load_image(b"\xABKTX 20\xBB"),
        other => panic!("{other:?} is not a target"),
    }
});
