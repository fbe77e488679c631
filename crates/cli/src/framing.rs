//! Chooses the camera: the first of `--eye`, `--camera`, the orbit options, a scene's saved view,
//! the file's first camera, and a view that frames the model.

use pyrolith::assets::{Bounds, Lens};
use pyrolith::glam::{DVec3, Vec3};
use pyrolith::scene::{ModelInstance, Name};
use pyrolith::{Camera, Entity, Orbit, Scene, Transform};

use crate::arguments::CameraOptions;
use crate::failure::{Failure, Result};
use crate::values::UpAxis;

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
                let names =
                    model.cameras()[index].0.clone().into_iter().chain(own_name(entity)).collect();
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

/// The same options, in the scene's coordinates rather than the file's.
pub fn in_scene(options: &CameraOptions, origin: DVec3, up_axis: UpAxis) -> CameraOptions {
    let upright = |v: DVec3| if up_axis == UpAxis::Z { DVec3::new(v.x, v.z, -v.y) } else { v };
    let [eye, target] =
        [options.eye, options.target].map(|point| point.map(|point| upright(point - origin)));
    CameraOptions { eye, target, up: options.up.map(upright), ..options.clone() }
}

pub fn camera(
    options: &CameraOptions,
    size: [u32; 2],
    scene: &Scene,
    bounds: Bounds,
    saved_view: Option<Camera>,
) -> Result<Camera> {
    let cameras = &FileCamera::all(scene);
    let target = options.target.unwrap_or(bounds.center().as_dvec3());
    let orbits = [options.azimuth, options.elevation, options.distance].iter().any(Option::is_some);
    let from_file = |camera: &FileCamera| scene.camera(camera.entity).filter(|c| c.lens.is_valid());

    let camera = if let Some(eye) = options.eye {
        placed(eye, target, options.up, bounds)?
    } else if let Some(wanted) = &options.camera {
        from_file(named(cameras, wanted)?).ok_or(pyrolith::render::Error::InvalidCamera)?
    } else if orbits || options.target.is_some() {
        orbiting(options, size, bounds, target)
    } else if let Some(view) = saved_view {
        view
    } else if let Some(first) = cameras.first() {
        from_file(first).unwrap_or_else(|| {
            tracing::warn!("the file's first camera has an impossible lens, and was ignored");
            orbiting(options, size, bounds, target)
        })
    } else {
        orbiting(options, size, bounds, target)
    };
    Ok(options.fov.map_or(camera, |degrees| camera.with_fov(degrees.to_radians())))
}

fn placed(eye: DVec3, target: DVec3, up: Option<DVec3>, bounds: Bounds) -> Result<Camera> {
    let Some(forward) = (target - eye).try_normalize() else {
        return Err(Failure::WrongCall("--eye is at the target. Give another --target".into()));
    };
    if up.is_some_and(|up| up.cross(forward).try_normalize().is_none()) {
        return Err(Failure::WrongCall("--up is zero or along the view. Give another".into()));
    }
    // The near plane follows the distance, which must not dwarf a small model.
    let distance = Some(bounds.size().length()).filter(|size| size.is_normal()).unwrap_or(1.0);
    let ahead = forward.as_vec3() * distance.min(eye.distance(target) as f32);
    let up = up.map_or(Vec3::Y, |up| up.normalize().as_vec3());
    let pose = Transform::IDENTITY.looking_at(forward.as_vec3(), up);
    let lens = Camera::looking_at(Vec3::ZERO, ahead).lens;
    Ok(Camera::new(Transform { translation: eye.as_vec3(), ..pose }, lens))
}

fn orbiting(options: &CameraOptions, size: [u32; 2], bounds: Bounds, target: DVec3) -> Camera {
    let mut orbit = Orbit::default();
    orbit.azimuth = options.azimuth.map_or(orbit.azimuth, f32::to_radians);
    orbit.elevation = options.elevation.map_or(orbit.elevation, f32::to_radians);
    orbit.fov_y = options.fov.map_or(orbit.fov_y, f32::to_radians);
    orbit.distance = options.distance;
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
        Failure::Other(format!("the scene has no camera {wanted:?}. It has: {known}"))
    })
}
