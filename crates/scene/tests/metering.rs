//! Which scenes may outshine the studio, and so are metered by default.

use pyrolith_assets::{Material, Mesh, Transform, shapes};
use pyrolith_scene::internal::SceneExt;
use pyrolith_scene::{MaterialOverride, Scene};

#[test]
fn strong_emission_is_judged_by_the_materials_that_are_drawn() {
    let material = |nits: f32| Material::default().with_emissive([nits; 3]);
    // Each case has the mesh's emission, and the override of each entity that shares that mesh.
    let cases = [
        (0.0, [None, None], false),
        (0.0, [Some(50.0), None], true),
        (0.0, [None, Some(50.0)], true),
        (0.0, [Some(0.0), Some(50.0)], true),
        (50.0, [Some(0.0), None], true),
        (50.0, [Some(0.0), Some(0.0)], false),
    ];
    for (own, overrides, is_strong) in cases {
        let (mut scene, mesh) = (Scene::new(), Mesh::new(shapes::sphere(1.0), material(own)));
        for nits in overrides {
            let entity = scene.spawn(Transform::IDENTITY).with(mesh.clone()).id();
            if let Some(nits) = nits {
                scene.insert(entity, MaterialOverride::new(material(nits))).unwrap();
            }
        }
        assert_eq!(scene.has_strong_light(), is_strong, "{own} {overrides:?}");
    }
}
