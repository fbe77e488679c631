//! A primitive's vertices and morph targets, out of its attributes.

use glam::{Vec2, Vec3, Vec4};

use super::attributes::{Accessors, Attributes};
use super::{GltfFile, Result, read_each};
use crate::loading::broken;
use crate::{MorphTarget, Vertices};

pub(super) fn read(
    source: &GltfFile,
    attributes: &Attributes,
    targets: &[Accessors],
) -> Result<Vertices> {
    let sets = |name: &'static str| {
        (0..).map(move |set| format!("{name}_{set}")).take_while(|name| attributes.has(name))
    };
    let mut vertices = Vertices {
        positions: attributes.read::<3, _>("POSITION")?,
        normals: attributes.read::<3, _>("NORMAL")?,
        uv_sets: sets("TEXCOORD")
            .map(|set| attributes.read::<2, _>(&set))
            .collect::<Result<_>>()?,
        colors: colors(source, attributes)?,
        joint_sets: sets("JOINTS").map(|set| joints(attributes, &set)).collect::<Result<_>>()?,
        weight_sets: sets("WEIGHTS")
            .map(|set| attributes.read::<4, _>(&set))
            .collect::<Result<_>>()?,
        ..Vertices::default()
    };
    // The specification says to ignore tangents that come without normals.
    if !vertices.normals.is_empty() {
        vertices.tangents = attributes.read::<4, _>("TANGENT")?;
    }
    if !vertices.tangents.is_empty()
        && vertices.tangents.iter().all(|tangent| tangent.truncate() == Vec3::ZERO)
    {
        source.warn("some tangents are zero, and were dropped".into());
        vertices.tangents.clear();
    }
    if vertices.colors.is_empty() && targets.iter().any(|target| target.contains_key("COLOR_0")) {
        source.warn(
            "some morph targets change colours that their mesh lacks, which was ignored".into(),
        );
    }
    fill_short_sets(&mut vertices, attributes.len());
    vertices.morph_targets =
        read_each("targets", targets, |target| morph_target(attributes, target, &vertices))?;
    Ok(vertices)
}

/// Fills or drops the sets that were too short. A UV set keeps its place, since materials refer to
/// later sets by number.
fn fill_short_sets(vertices: &mut Vertices, count: usize) {
    let Vertices { uv_sets, joint_sets, weight_sets, .. } = vertices;
    while uv_sets.pop_if(|set| set.is_empty()).is_some() {}
    for set in uv_sets.iter_mut() {
        set.resize(count, Vec2::ZERO);
    }
    if joint_sets.iter().any(Vec::is_empty) || weight_sets.iter().any(Vec::is_empty) {
        joint_sets.clear();
        weight_sets.clear();
    }
}

/// Reads the colours, and rescales integers that are not marked as normalized and bytes that were
/// stored as floats. Both would otherwise be white.
fn colors(source: &GltfFile, attributes: &Attributes) -> Result<Vec<Vec4>> {
    const NAME: &str = "COLOR_0";
    let mut colors = attributes.read_colors(None, 1.0)?;
    let most = colors.iter().fold(Vec4::ZERO, |most, &color| most.max(color));
    // Floats a little above 1 are only too bright.
    let are_codes = most.max_element() > 1.0 && attributes.has_plain_integers(NAME)?;
    if !are_codes
        && (most.max_element() < 16.0 || colors.iter().any(|&color| color != color.round()))
    {
        return Ok(colors);
    }
    let is_deep = are_codes && most.max_element() > 255.0;
    let range = if is_deep { attributes.largest_code(NAME)? } else { 255.0 };
    source.warn(format!("some {NAME} is not normalized, and was taken to run to {range}"));
    let ranges = Vec3::splat(range).extend(if most.w > 1.0 { range } else { 1.0 });
    for color in colors.iter_mut() {
        *color /= ranges;
    }
    Ok(colors)
}

fn joints(attributes: &Attributes, name: &str) -> Result<Vec<[u16; 4]>> {
    let joints = attributes.read::<4, [f32; 4]>(name)?;
    if let Some(joint) =
        joints.as_flattened().iter().find(|&&joint| f32::from(joint as u16) != joint)
    {
        return Err(broken!("the joint {joint} is not a whole number of 16 bits"));
    }
    Ok(joints.into_iter().map(|four| four.map(|joint| joint as u16)).collect())
}

/// Reads a morph target, for only the attributes that `base` has.
fn morph_target(
    attributes: &Attributes,
    target: &Accessors,
    base: &Vertices,
) -> Result<MorphTarget> {
    let accessor = |name: &str, base_length: usize| {
        if base_length > 0 { target.get(name).copied() } else { None }
    };
    let directions = |name: &str, base_length: usize| {
        accessor(name, base_length)
            .map_or(Ok(Vec::new()), |index| attributes.read_accessor::<3, _>(name, index))
    };
    let uv_set = |set: usize| {
        let name = format!("TEXCOORD_{set}");
        accessor(&name, 1)
            .map_or(Ok(Vec::new()), |index| attributes.read_accessor::<2, _>(&name, index))
    };
    let moves_uvs = target.keys().any(|name| name.starts_with("TEXCOORD_"));
    let uv_set_count = if moves_uvs { base.uv_sets.len() } else { 0 };
    let colors = accessor("COLOR_0", base.colors.len());
    Ok(MorphTarget {
        positions: directions("POSITION", base.positions.len())?,
        normals: directions("NORMAL", base.normals.len())?,
        tangents: directions("TANGENT", base.tangents.len())?,
        colors: colors.map_or(Ok(Vec::new()), |index| attributes.read_colors(Some(index), 0.0))?,
        uv_sets: (0..uv_set_count).map(uv_set).collect::<Result<_>>()?,
    })
}
