//! Runs ufbx on a file's bytes, within the limits. The library opens no file by itself.

use ufbx::{AllocatorOpts, ErrorType, LoadOpts, SceneRoot, WarningType};

use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result, broken, contained};
use crate::text;

/// A node can depend on the scale of each of its ancestors, so depth costs time.
const MAX_NODE_DEPTH: u32 = 4096;
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"];

pub(super) fn parse(file: OpenFile, loading: &LoadContext) -> Result<SceneRoot> {
    let mut bytes = file.into_bytes()?;
    if BYTE_ORDER_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        bytes = text::decode(&bytes).into_owned().into_bytes();
    }
    if is_cut_text(&bytes) {
        return Err(broken!("it ends too early"));
    }
    let spare_bytes = loading.spare_decompressed_bytes();
    let scene = contained("FBX", || {
        ufbx::load_memory(&bytes, options(spare_bytes, loading.wants_names_only()))
            .map_err(|error| explain(&error, spare_bytes, loading))
    })?;
    loading.reserve_decompressed(scene.metadata.result_memory_used, 1, "bytes of FBX data")?;
    for warning in scene.metadata.warnings.iter().filter(|warning| shows(warning.type_)) {
        let element = scene.elements.get(warning.element_id as usize);
        let place = element.map_or(String::new(), |element| format!(" in {:?}", element.name));
        loading.warn(format!("a flaw{place} was passed over: {}", warning.description));
    }
    Ok(scene)
}

/// Whether a text file ends in a block, or before the connections of its objects. ufbx accepts both.
fn is_cut_text(bytes: &[u8]) -> bool {
    if bytes.starts_with(b"Kaydara FBX Binary") {
        return false;
    }
    let (mut depth, mut closer) = (0_i64, None);
    for &byte in bytes {
        match (closer, byte) {
            (Some(end), _) if byte == end => closer = None,
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'{') => depth += 1,
            (None, b'}') => depth -= 1,
            _ => {}
        }
    }
    let has = |block: &str| memchr::memmem::find(bytes, block.as_bytes()).is_some();
    depth > 0 || (has("Objects:") && !has("Connections:"))
}

fn options(spare_bytes: usize, reads_names_only: bool) -> LoadOpts<'static> {
    // The two allocators share the budget. To ufbx, 0 means no limit.
    let allocator = || AllocatorOpts { memory_limit: (spare_bytes / 2).max(1), ..<_>::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        load_external_files: false,
        ignore_all_content: reads_names_only,
        node_depth_limit: MAX_NODE_DEPTH,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        generate_missing_normals: true,
        clean_skin_weights: true,
        skip_mesh_parts: true,
        ..LoadOpts::default()
    }
}

fn explain(error: &ufbx::Error, spare_bytes: usize, loading: &LoadContext) -> LoadError {
    // Asking for more than there is gives the error that names the right limit.
    if error.type_ == ErrorType::MemoryLimit
        && let Err(excess) =
            loading.reserve_decompressed(spare_bytes.saturating_add(1), 1, "bytes of FBX data")
    {
        return excess;
    }
    match error.type_ {
        ErrorType::EmptyFile => broken!("it is empty"),
        ErrorType::TruncatedFile => broken!("it ends too early"),
        ErrorType::NodeDepthLimit => broken!("its nodes nest more than {MAX_NODE_DEPTH} deep"),
        _ => broken!("it is not valid FBX ({})", error.description),
    }
}

/// Whether a flaw that ufbx has repaired can show in a picture.
fn shows(flaw: WarningType) -> bool {
    !matches!(
        flaw,
        WarningType::BadUnicode
            | WarningType::BadVertexWAttribute
            | WarningType::DuplicateConnection
            | WarningType::EmptyFaceRemoved
    )
}
