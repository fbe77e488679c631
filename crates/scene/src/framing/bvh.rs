//! Traverses what a scene draws as a bounding volume hierarchy: meshes, primitives, clusters and
//! triangles. A cloud of splats counts as the points of its subject.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3};
use pyrolith_assets::{AlphaMode, AssetId, Bounds, Geometry, Material, Mesh, Topology};
use rustc_hash::FxHashMap;

use super::splats::Subject;
use crate::appearance::shown_material;
use crate::instance_materials::InstanceMaterials;
use crate::queries::MeshQuery;
use crate::{Entity, MaterialOverride, Scene};

/// A triangle is degenerate if its height is less than this share of its longest side.
const MIN_ASPECT: f32 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Mesh,
    Primitive,
    Cluster,
    /// A triangle, a line, a point or a splat.
    Element,
}

/// A conservative world-space box, with a summary of its contents.
pub(super) struct BvhNode {
    pub bounds: Bounds,
    pub level: Level,
    pub triangles: usize,
    /// The number of lines and points.
    pub lines_and_points: usize,
    pub has_only_points: bool,
    /// An element's corners. A line or a point repeats a corner.
    pub corners: [Vec3; 3],
    /// A triangle's front normal, scaled by its area.
    pub area_vector: Vec3,
    pub is_double_sided: bool,
}

impl BvhNode {
    pub fn extent(&self) -> f32 {
        self.bounds.size().max_element()
    }

    /// The area of the volume's triangles. Above the level of one triangle it is an estimate.
    pub fn area(&self) -> f32 {
        let size = self.bounds.size();
        match self.level {
            _ if self.triangles == 0 => 0.0,
            Level::Element => self.area_vector.length(),
            _ => 0.5 * (size * Vec3::new(size.y, size.z, size.x)).max_element(),
        }
    }
}

/// `Continue(true)` descends into a volume's children, and `Continue(false)` skips them.
pub(super) type Step = ControlFlow<(), bool>;

/// The entities to traverse: the whole scene, or a root and its descendants.
#[derive(Clone, Copy)]
pub(super) struct SceneBvh<'a> {
    pub scene: &'a Scene,
    pub entities: Option<&'a [Entity]>,
    pub subjects: &'a Subjects,
}

/// The subject of each cloud of splats, which all walks and all copies share.
pub(super) type Subjects = RefCell<FxHashMap<AssetId, Rc<Subject>>>;

/// A summary of a mesh's visible primitives.
struct MeshSummary {
    bounds: Bounds,
    /// Each visible geometry, with whether it is double-sided.
    parts: Vec<(Arc<Geometry>, bool)>,
    clouds: Vec<Rc<Subject>>,
    triangles: usize,
    lines_and_points: usize,
    has_only_points: bool,
}

impl MeshSummary {
    fn of(
        mesh: &Mesh,
        overrides: Option<&MaterialOverride>,
        instance: Option<&InstanceMaterials>,
        subjects: &Subjects,
    ) -> Self {
        let parts = mesh.primitives().iter().enumerate().filter_map(|(index, part)| {
            let material = shown_material((index, part), overrides, instance).get();
            (!is_invisible(&material)).then(|| (part.geometry.get(), material.double_sided))
        });
        let parts: Vec<_> = parts.filter(|(geometry, _)| !geometry.clusters().is_empty()).collect();
        let geometries = || parts.iter().map(|(geometry, _)| geometry);
        let triangles = geometries().map(|geometry| geometry.triangle_count()).sum();
        let clouds = visible_clouds(mesh, subjects);
        let splats: usize = clouds.iter().map(|cloud| cloud.splat_count()).sum();
        Self {
            bounds: geometries()
                .map(|geometry| geometry.bounds())
                .chain(clouds.iter().map(|cloud| cloud.bounds))
                .fold(Bounds::EMPTY, Bounds::union),
            triangles,
            lines_and_points: (geometries()
                .map(|geometry| geometry.local_triangles().len())
                .sum::<usize>()
                - triangles)
                / 2
                + splats,
            has_only_points: geometries().all(|geometry| geometry.topology() == Topology::Points),
            parts,
            clouds,
        }
    }
}

/// The subjects of a mesh's clouds. Splats ignore their material, so it cannot hide them.
fn visible_clouds(mesh: &Mesh, subjects: &Subjects) -> Vec<Rc<Subject>> {
    let mut subjects = subjects.borrow_mut();
    let mut clouds = Vec::new();
    for part in mesh.primitives() {
        if let Some(cloud) = part.geometry.get().splat_cloud() {
            let known = subjects.entry(part.geometry.id());
            clouds.push(Rc::clone(known.or_insert_with(|| Subject::of(cloud).into())));
        }
    }
    clouds.retain(|cloud| !cloud.balls.is_empty());
    clouds
}

fn is_invisible(material: &Material) -> bool {
    material.shader.is_none()
        && match material.alpha_mode {
            AlphaMode::Blend => material.base_color.w < 0.005,
            AlphaMode::Mask(cutoff) => material.base_color.w < cutoff,
            _ => false,
        }
}

/// A triangle's normal scaled by its area, or `None` if the triangle is degenerate.
pub(super) fn area_vector([a, b, c]: [Vec3; 3]) -> Option<Vec3> {
    let [first, second] = [b - a, c - a].map(|side| side.as_dvec3());
    let normal = first.cross(second);
    let longest = first.length_squared().max(second.length_squared());
    // Far from zero, rounding alone moves a corner off the line of the others.
    let rounding = f64::from(f32::EPSILON * a.abs().max_element()) * longest.sqrt();
    let least = rounding.min(1e-3 * longest).max(f64::from(MIN_ASPECT) * longest);
    (normal.length() > least).then(|| (0.5 * normal).as_vec3())
}

impl SceneBvh<'_> {
    pub fn mesh_count(self) -> usize {
        self.entities.map_or_else(|| self.scene.world.query::<&Mesh>().iter().len(), <[_]>::len)
    }

    /// Visits every `stride`th mesh, and the children of each volume that `visit` asks for. Parts
    /// that draw nothing are skipped.
    pub fn walk(self, stride: usize, mut visit: impl FnMut(&BvhNode) -> Step) -> ControlFlow<()> {
        type Drawn<'a> = (hecs::Entity, MeshQuery<'a>, Option<&'a MaterialOverride>);
        let mut shapes = FxHashMap::default();
        let mut palettes = Default::default();
        let mut walk_mesh = |(entity, (placement, mesh, skin, weights), overrides): Drawn| {
            let world = &placement.world_from_local;
            if !placement.visible || (skin.is_none() && world.matrix3 == Mat3A::ZERO) {
                return Continue(());
            }
            let instance = self.scene.instance_materials(Entity(entity));
            let key = (mesh.address(), instance.as_ref().map(InstanceMaterials::address));
            let new =
                || Rc::new(MeshSummary::of(mesh, overrides, instance.as_ref(), self.subjects));
            let shape = match overrides {
                Some(_) => new(),
                None => Rc::clone(shapes.entry(key).or_insert_with(new)),
            };
            let pose = self.scene.deformation_of(world, skin, weights, &mut palettes);
            let whole = BvhNode {
                bounds: shape.bounds.transformed(world),
                level: Level::Mesh,
                triangles: shape.triangles,
                lines_and_points: shape.lines_and_points,
                has_only_points: shape.has_only_points,
                corners: [Vec3::ZERO; 3],
                area_vector: Vec3::ZERO,
                is_double_sided: true,
            };
            if shape.bounds.is_empty() || (pose.is_none() && !visit(&whole)?) {
                return Continue(());
            }
            shape.clouds.iter().try_for_each(|cloud| walk_cloud(cloud, world, &mut visit))?;
            shape.parts.iter().try_for_each(|(geometry, is_double_sided)| {
                let posed = pose.as_ref().map(|pose| pose.positions(geometry));
                // Joints can mirror a mesh, so the sides of a posed one are not known.
                let is_double_sided = *is_double_sided || posed.is_some();
                walk_primitive(geometry, world, posed.as_deref(), is_double_sided, &mut visit)
            })
        };
        let Some(entities) = self.entities else {
            return self
                .scene
                .world
                .query::<Drawn>()
                .iter()
                .step_by(stride)
                .try_for_each(walk_mesh);
        };
        entities.iter().step_by(stride).try_for_each(|entity| {
            self.scene.world.query_one::<Drawn>(entity.0).get().map_or(Continue(()), &mut walk_mesh)
        })
    }
}

fn walk_cloud(
    cloud: &Subject,
    world: &Affine3A,
    visit: &mut impl FnMut(&BvhNode) -> Step,
) -> ControlFlow<()> {
    let volume = |local: Bounds, level, splats| {
        let bounds = local.transformed(world);
        BvhNode {
            bounds,
            level,
            triangles: 0,
            lines_and_points: splats,
            has_only_points: true,
            // A splat covers a picture much as a line across it does.
            corners: [bounds.min, bounds.max, bounds.max],
            area_vector: Vec3::ZERO,
            is_double_sided: true,
        }
    };
    if visit(&volume(cloud.bounds, Level::Primitive, cloud.splat_count()))? {
        for ball in &cloud.balls {
            visit(&volume(ball.bounds(), Level::Element, cloud.splats_per_ball))?;
        }
    }
    Continue(())
}

fn walk_primitive(
    geometry: &Geometry,
    world: &Affine3A,
    posed: Option<&[Vec3]>,
    is_double_sided: bool,
    visit: &mut impl FnMut(&BvhNode) -> Step,
) -> ControlFlow<()> {
    let is_surface = geometry.topology() == Topology::Triangles;
    // A line or a point is stored as two triangles.
    let volume = |bounds, level, stored: usize| BvhNode {
        bounds,
        level,
        triangles: if is_surface { stored } else { 0 },
        lines_and_points: if is_surface { 0 } else { stored / 2 },
        has_only_points: geometry.topology() == Topology::Points,
        corners: [Vec3::ZERO; 3],
        area_vector: Vec3::ZERO,
        is_double_sided,
    };
    let bounds = posed.map_or_else(
        || geometry.bounds().transformed(world),
        |all| Bounds::of(all.iter().copied()),
    );
    if !visit(&volume(bounds, Level::Primitive, geometry.local_triangles().len()))? {
        return Continue(());
    }
    let mut positions = Vec::new();
    let handedness = world.matrix3.determinant().signum();
    for cluster in geometry.clusters() {
        let triangles = &geometry.local_triangles()[cluster.triangles()];
        let center = cluster.center();
        let reach = Vec3::splat(cluster.radius());
        let around = Bounds { min: center - reach, max: center + reach }.transformed(world);
        if posed.is_none() && !visit(&volume(around, Level::Cluster, triangles.len()))? {
            continue;
        }
        positions.clear();
        match posed {
            Some(all) => positions.extend(&all[cluster.vertices()]),
            None => {
                let local = &geometry.vertices().positions[cluster.vertices()];
                positions.extend(local.iter().map(|&position| world.transform_point3(position)));
            }
        }
        if !visit(&volume(Bounds::of(positions.iter().copied()), Level::Cluster, triangles.len()))?
        {
            continue;
        }
        for corners in triangles.iter().step_by(if is_surface { 1 } else { 2 }) {
            let corners = corners.map(|corner| positions[usize::from(corner)]);
            let element =
                volume(Bounds::of(corners), Level::Element, if is_surface { 1 } else { 2 });
            let area_vector = if is_surface { area_vector(corners) } else { Some(Vec3::ZERO) };
            if let Some(area_vector) = area_vector
                && visit(&BvhNode { area_vector: area_vector * handedness, corners, ..element })
                    .is_break()
            {
                return Break(());
            }
        }
    }
    Continue(())
}
