//! Chooses the camera: the first of `--eye`, `--camera`, the orbit options, a scene's saved view,
//! the first of the file's cameras that sees something, and a view that frames the model.

use std::path::Path;

use pyrolith::assets::{Bounds, Lens};
use pyrolith::glam::{DVec3, Vec3};
use pyrolith::scene::{ModelInstance, Name};
use pyrolith::{Camera, Entity, Orbit, Scene, Transform};
use pyrolith_batch::dataset::Space;

use crate::arguments::CameraOptions;
use crate::error::{Error, Result};

/// A camera of the file that some node carries.
pub struct FileCamera {
    pub index: usize,
    /// Its own and its node's.
    pub names: Vec<String>,
    pub entity: Entity,
}

impl FileCamera {
    /// A model's are numbered as in its file, and those that come later go on from there.
    pub fn all(scene: &Scene) -> Vec<Self> {
        let (mut cameras, mut first) = (Vec::new(), 0);
        let own_name = |entity| scene.cloned::<Name>(entity).map(|name| name.0);
        let mut others = scene.entities_with::<Lens>();
        for instance in scene
            .entities_with::<ModelInstance>()
            .into_iter()
            .filter_map(|root| scene.get::<ModelInstance>(root))
        {
            let model = instance.model().get();
            for (node, &entity) in model.nodes().iter().zip(instance.nodes()) {
                let Some(index) = node.camera.filter(|_| scene.get::<Lens>(entity).is_some())
                else {
                    continue;
                };
                let names = model.cameras()[index]
                    .name
                    .clone()
                    .into_iter()
                    .chain(own_name(entity))
                    .collect();
                cameras.push(Self { index: first + index, names, entity });
                others.retain(|&other| other != entity);
            }
            first += model.cameras().len();
        }
        cameras.extend((first..).zip(others).map(|(index, entity)| Self {
            index,
            names: Vec::from_iter(own_name(entity)),
            entity,
        }));
        cameras.sort_by_key(|camera| camera.index);
        cameras
    }
}

/// What is shown where no option places the camera.
#[derive(Clone, Copy)]
pub enum DefaultView {
    Saved(Camera),
    Carried(Entity),
    Orbit,
}

/// Whether the options leave the camera to the file.
pub fn is_unplaced(options: &CameraOptions) -> bool {
    let CameraOptions { eye, target, camera, azimuth, elevation, distance, .. } = options;
    eye.or(*target).is_none() && camera.is_none() && azimuth.or(*elevation).or(*distance).is_none()
}

/// The first of the file's cameras that `sees` something.
pub fn first_useful(
    scene: &mut Scene,
    path: &Path,
    mut sees: impl FnMut(&mut Scene, Entity) -> bool,
) -> DefaultView {
    /// Each try can visit every triangle.
    const MOST_TRIED: usize = 16;
    let cameras = FileCamera::all(scene);
    let is_valid =
        |scene: &Scene, entity| scene.camera(entity).is_some_and(|own| own.lens.is_valid());
    let useful = cameras
        .iter()
        .take(MOST_TRIED)
        .find(|own| is_valid(scene, own.entity) && sees(scene, own.entity));
    if let Some(first) =
        cameras.first().filter(|first| useful.is_none_or(|own| own.entity != first.entity))
    {
        if is_valid(scene, first.entity) {
            let index = first.index;
            tracing::warn!(
                "{path:?}: its first camera sees next to nothing, and was passed over. --camera {index} gives its view"
            );
        } else {
            tracing::warn!("{path:?}: its first camera has an impossible lens, and was ignored");
        }
    }
    useful.map_or(DefaultView::Orbit, |own| DefaultView::Carried(own.entity))
}

/// The same options, in the scene's coordinates rather than the file's.
pub fn in_scene(options: &CameraOptions, space: &Space) -> CameraOptions {
    let scene_from_world = space.world_from_scene.inverse();
    let [eye, target] = [options.eye, options.target]
        .map(|point| point.map(|point| scene_from_world.transform_point3(point)));
    let up = options.up.map(|up| scene_from_world.transform_vector3(up));
    CameraOptions { eye, target, up, ..options.clone() }
}

pub fn camera(
    options: &CameraOptions,
    size: [u32; 2],
    scene: &Scene,
    bounds: Bounds,
    default: DefaultView,
) -> Result<Camera> {
    let target = options.target.unwrap_or(bounds.center().as_dvec3());
    let carried = |entity| scene.camera(entity).filter(|own| own.lens.is_valid());
    let orbit = || orbiting(options, size, bounds, target);
    let camera = match (options.eye, &options.camera, default) {
        (Some(eye), ..) => placed(eye, target, options.up, bounds)?,
        (_, Some(wanted), _) => carried(named(&FileCamera::all(scene), wanted)?.entity)
            .ok_or(pyrolith::render::Error::InvalidCamera)?,
        _ if !is_unplaced(options) => orbit(),
        (.., DefaultView::Saved(view)) => view,
        (.., DefaultView::Carried(entity)) => carried(entity).unwrap_or_else(orbit),
        (.., DefaultView::Orbit) => orbit(),
    };
    Ok(with_lens(camera, options, size))
}

/// Applies `--fov` or `--intrinsics`.
pub fn with_lens(camera: Camera, options: &CameraOptions, size: [u32; 2]) -> Camera {
    let camera = options.fov.map_or(camera, |degrees| camera.with_fov_y(degrees.to_radians()));
    options.intrinsics.map_or(camera, |intrinsics| camera.with_intrinsics(intrinsics, size))
}

fn placed(eye: DVec3, target: DVec3, up: Option<DVec3>, bounds: Bounds) -> Result<Camera> {
    let Some(forward) = (target - eye).try_normalize() else {
        return Err(Error::Usage("--eye is at the target. Give another --target".into()));
    };
    if up.is_some_and(|up| up.cross(forward).try_normalize().is_none()) {
        return Err(Error::Usage("--up is zero or along the view. Give another".into()));
    }
    // The near plane follows the distance, which must not dwarf a small model.
    let distance = Some(bounds.size().length()).filter(|size| size.is_normal()).unwrap_or(1.0);
    let ahead = forward.as_vec3() * distance.min(eye.distance(target) as f32);
    let up = up.map_or(Vec3::Y, |up| up.normalize().as_vec3());
    let pose = Transform::IDENTITY.looking_at(forward.as_vec3(), up);
    let lens = Camera::looking_at(Vec3::ZERO, ahead).lens;
    Ok(Camera::new(Transform { translation: eye.as_vec3(), ..pose }, lens))
}

pub fn orbiting(
    options: &CameraOptions,
    mut size: [u32; 2],
    bounds: Bounds,
    target: DVec3,
) -> Camera {
    let mut orbit = Orbit::default();
    orbit.azimuth = options.azimuth.map_or(orbit.azimuth, f32::to_radians);
    orbit.elevation = options.elevation.map_or(orbit.elevation, f32::to_radians);
    orbit.fov_y = options.fov.map_or(orbit.fov_y, f32::to_radians);
    orbit.distance = options.distance;
    if let Some([fx, fy, cx, cy]) = options.intrinsics {
        // The model must fit between the principal point and the nearer edges.
        let slope = |side: u32, focal: f32, center: f32| {
            let side = side as f32;
            (center + 0.5).min(side - center - 0.5).max(side / 10.0) / focal
        };
        let slopes = [slope(size[0], fx, cx), slope(size[1], fy, cy)];
        orbit.fov_y = 2.0 * slopes[1].atan();
        size = [(slopes[0] / slopes[1] * 4096.0) as u32, 4096];
    }
    // A box about the target that still holds the model.
    let target = target.as_vec3();
    let reach = bounds.size() / 2.0 + (bounds.center() - target).abs();
    Camera::orbiting(Bounds { min: target - reach, max: target + reach }, orbit, size)
}

fn named<'a>(cameras: &'a [FileCamera], wanted: &str) -> Result<&'a FileCamera> {
    let by_name = cameras.iter().find(|camera| camera.names.iter().any(|name| name == wanted));
    by_name.or(cameras.iter().find(|camera| wanted.parse() == Ok(camera.index))).ok_or_else(|| {
        let known: Vec<_> = cameras.iter().map(|c| format!("{} {:?}", c.index, c.names)).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        Error::Other(format!("the scene has no camera {wanted:?}. It has: {known}"))
    })
}
