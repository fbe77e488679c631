//! Infers from a file's header how its exporter uses MTL.

/// The exporters that write some grey for `Kd` where a texture is the whole colour.
const DUMMY_KD_EXPORTERS: &[&str] = &["alicevision", "blender", "meshlab", "meshroom", "trimesh"];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Dialect {
    /// In Blender's files `map_Ns` is the roughness, and `map_refl` the metalness.
    pub is_blender: bool,
    /// If the classic statements hold Blender's Principled BSDF, the `Ns` of a roughness of 0.
    pub smoothest_exponent: Option<f32>,
    pub has_dummy_kd: bool,
}

impl Dialect {
    /// Some exporters name themselves or their version only in the OBJ file's header.
    pub fn of(header: &str, model_header: &str) -> Self {
        let headers = [header, model_header].map(str::to_ascii_lowercase);
        let [library, model] = headers.each_ref().map(|header| {
            header.lines().find_map(|line| line.strip_prefix("# blender")).map(str::trim_start)
        });
        let version = |text: &str| {
            let mut numbers = text.trim_start_matches('v').split(['.', ' ']).map(str::parse::<u32>);
            Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
        };
        let version = library.and_then(|header| version(header).or(model.and_then(version)));
        Self {
            is_blender: library.is_some(),
            smoothest_exponent: match version {
                Some((2, 80..)) => Some(900.0),
                Some((3.., _)) => Some(1000.0),
                _ => None,
            },
            has_dummy_kd: DUMMY_KD_EXPORTERS
                .iter()
                .any(|name| headers.iter().any(|header| header.contains(name))),
        }
    }

    pub fn is_principled(self) -> bool {
        self.smoothest_exponent.is_some()
    }
}
