//! A model's cameras. They look along −Z with +Y up, as glTF's do.

use glam::DVec2;

use super::bodies::Bodies;
use super::elements::{self, Element};
use super::spec::Spec;
use crate::formats::ModelBuilder;
use crate::formats::robot::tag::Tag;
use crate::loading::Result;
use crate::{Lens, Node};

pub(super) fn add(
    spec: &Spec,
    elements: &[Element],
    bodies: &Bodies,
    builder: &mut ModelBuilder,
) -> Result<()> {
    let stated = spec.sections("statistic").filter_map(|tag| tag.number("extent").ok()?).last();
    let extent = stated.unwrap_or(bodies.center_and_extent().1);
    let near = (spec.visual_setting("map", "znear")?.unwrap_or(0.01) * extent) as f32;
    let far = (spec.visual_setting("map", "zfar")?.unwrap_or(50.0) * extent) as f32;
    // MuJoCo numbers cameras body by body.
    let mut cameras: Vec<_> = elements::named(elements, "camera").collect();
    cameras.sort_by_key(|camera| camera.scope.body);
    for element in cameras {
        let camera = builder.add_camera(element.name(), lens(&element.tag, near, far)?);
        let (parent, pose) = bodies.mount(element, element.pose()?)?;
        let node = Node { name: element.name(), parent: Some(parent), camera, ..Node::default() };
        builder.add_posed(node, pose)?;
    }
    Ok(())
}

fn lens(tag: &Tag, near: f32, far: f32) -> Result<Lens> {
    let fovy = tag.number("fovy")?.unwrap_or(45.0) as f32;
    if tag.is_true("orthographic") || tag.text("projection") == Some("orthographic") {
        return Ok(Lens::orthographic(fovy / 2.0, near, far));
    }
    let pair = |name| Ok::<_, crate::loading::LoadError>(tag.array(name)?.map(DVec2::from));
    let Some(sensor) = pair("sensorsize")?.filter(|size| size.min_element() > 0.0) else {
        return Ok(Lens::perspective(fovy.to_radians(), near));
    };
    let size = pair("resolution")?.unwrap_or(DVec2::ONE);
    let in_pixels = |pixels: Option<DVec2>, metres: Option<DVec2>| {
        pixels.filter(|&it| it != DVec2::ZERO).unwrap_or(metres.unwrap_or_default() * size / sensor)
    };
    let focal = in_pixels(pair("focalpixel")?, pair("focal")?);
    let principal = (size - 1.0) / 2.0 - in_pixels(pair("principalpixel")?, pair("principal")?);
    Ok(Lens::pinhole(focal.as_vec2(), principal.as_vec2(), size.as_uvec2().into(), near))
}
