//! What a file's header tells of how its exporter uses MTL.

/// The exporters that write some grey for `Kd` where a texture is the whole colour.
const FILLERS: &[&str] = &["alicevision", "blender", "meshlab", "meshroom", "trimesh"];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Dialect {
    /// `map_Ns` is the roughness, and `map_refl` the metalness.
    pub is_blender: bool,
    /// The classic statements hold a Principled BSDF, as they do since Blender names its version.
    pub is_principled: bool,
    pub has_filler_kd: bool,
}

impl Dialect {
    pub fn of(header: &str) -> Self {
        let header = header.to_ascii_lowercase();
        let after_blender = header.lines().find_map(|line| line.strip_prefix("# blender"));
        let version = after_blender.unwrap_or_default().trim_start();
        Self {
            is_blender: after_blender.is_some(),
            is_principled: version.starts_with(|c: char| c.is_ascii_digit()),
            has_filler_kd: FILLERS.iter().any(|name| header.contains(name)),
        }
    }
}
