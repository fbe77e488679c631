//! `--normalize`: changes a model's size, and keeps its look.

use std::collections::BTreeMap;

use pyrolith::assets::{Bounds, Lens, LightKind, Projection};
use pyrolith::glam::Vec3;
use pyrolith::{Light, Mesh, Scene, Transform};

/// Centres `bounds` and scales their longest side to 1, and returns what becomes of them.
pub fn normalize(scene: &mut Scene, bounds: Bounds) -> Bounds {
    let factor = bounds.size().max_element().recip();
    if !factor.is_normal() {
        return bounds;
    }
    let fitted = Transform::at(-bounds.center() * factor).with_scale(Vec3::splat(factor));
    let root = crate::posing::only_root(scene);
    scene.set_transform(root, fitted).expect("the root is in the scene");
    rescale_lights_and_lenses(scene, factor);
    rescale_volumes(scene, factor);
    bounds.transformed(&fitted.matrix())
}

/// They ignore their entity's scale.
fn rescale_lights_and_lenses(scene: &mut Scene, factor: f32) {
    for entity in scene.entities() {
        if let Some(mut light) =
            scene.get_mut::<Light>(entity).filter(|l| l.kind != LightKind::Directional)
        {
            light.intensity *= factor * factor;
            light.range = light.range.map(|range| range * factor);
        }
        if let Some(mut lens) = scene.get_mut::<Lens>(entity) {
            lens.near *= factor;
            if let Projection::Orthographic { half_height, far } = &mut lens.projection {
                (*half_height, *far) = (*half_height * factor, *far * factor);
            }
        }
    }
}

/// Glass absorbs by the metre.
fn rescale_volumes(scene: &Scene, factor: f32) {
    let mut materials = BTreeMap::new();
    for mesh in
        scene.entities_with::<Mesh>().into_iter().filter_map(|entity| scene.shown_mesh(entity))
    {
        materials.extend(mesh.primitives().iter().map(|p| (p.material.id(), p.material.clone())));
    }
    for material in
        materials.values().filter(|material| material.get().attenuation_distance.is_finite())
    {
        material.update(|material| material.attenuation_distance *= factor);
    }
}
