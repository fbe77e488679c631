//! Finding entities, and measuring them.

use std::collections::HashMap;

use glam::Vec3;
use pyrolith_assets::{Bounds, Mesh};

use crate::deformation::MatrixPalettes;
use crate::hierarchy::Placement;
use crate::{Component, Entity, EntityId, MorphWeights, Name, Scene, Skin};

/// A mesh with up to this many primitives is measured faster than its cached bounds are looked up.
const FEW_PRIMITIVES: usize = 8;

/// The bounds and matrix palettes that one query has computed, since many entities may share them.
#[derive(Default)]
struct BoundsCache {
    mesh_bounds: HashMap<usize, Bounds>,
    palettes: MatrixPalettes,
}

impl Scene {
    /// How many entities there are.
    pub fn entity_count(&self) -> usize {
        self.world.query::<&Placement>().iter().len()
    }

    /// Every entity, in the order of their ids.
    pub fn entities(&self) -> Vec<Entity> {
        self.sorted::<Placement>(|_| true)
    }

    /// The entities with no parent, in the order of their ids.
    pub fn roots(&self) -> Vec<Entity> {
        self.sorted::<Placement>(|placement| placement.parent.is_none())
    }

    /// The entities that have a component of type `T`, in the order of their ids.
    pub fn entities_with<T: Component>(&self) -> Vec<Entity> {
        self.sorted::<T>(|_| true)
    }

    /// Visits each entity that has a component of type `T`, in any order.
    pub fn for_each<T: Component>(&self, mut visit: impl FnMut(Entity, &T)) {
        for (entity, component) in &mut self.world.query::<(hecs::Entity, &T)>() {
            visit(Entity(entity), component);
        }
    }

    /// The first entity with this name. The search visits every named entity.
    pub fn find(&self, name: &str) -> Option<Entity> {
        self.sorted::<Name>(|other| other.0 == name).first().copied()
    }

    /// The first entity with this name at or below `root`, such as a joint of one copy of a model.
    pub fn find_below(&self, root: Entity, name: &str) -> Option<Entity> {
        let is_named =
            |&entity: &Entity| self.get::<Name>(entity).is_some_and(|other| other.0 == name);
        self.subtree(root).into_iter().find(is_named)
    }

    /// The entity with this id. The search visits every entity.
    pub fn find_id(&self, id: EntityId) -> Option<Entity> {
        self.sorted::<Placement>(|placement| placement.id == id).pop()
    }

    /// The id that an entity keeps through saving and loading.
    pub fn id(&self, entity: Entity) -> Option<EntityId> {
        Some(self.get::<Placement>(entity)?.id)
    }

    /// The tight box around every visible mesh as it is posed, in world space. A cloud of splats
    /// counts as its own box, floaters included.
    pub fn bounds(&self) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        let mut cache = BoundsCache::default();
        for meshed in &mut self.world.query::<MeshQuery>() {
            self.extend_bounds(meshed, &mut bounds, &mut cache);
        }
        bounds
    }

    /// As [`bounds`](Self::bounds), for an entity and its descendants.
    pub fn bounds_of(&self, root: Entity) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        let mut cache = BoundsCache::default();
        for entity in self.subtree(root) {
            if let Ok(meshed) = self.world.query_one::<MeshQuery>(entity.0).get() {
                self.extend_bounds(meshed, &mut bounds, &mut cache);
            }
        }
        bounds
    }

    /// The positions and triangles of the visible meshes at and below `root` as they are posed, in
    /// world space. A position may come more than once. A splat gives its centre.
    pub fn geometry_of(&self, root: Entity) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let (mut positions, mut triangles) = (Vec::new(), Vec::new());
        let mut palettes = MatrixPalettes::default();
        for entity in self.subtree(root) {
            let mut query = self.world.query_one::<MeshQuery>(entity.0);
            let Ok((placement, mesh, skin, weights)) = query.get() else { continue };
            if !placement.visible {
                continue;
            }
            let world_from_local = &placement.world_from_local;
            let pose = self.deformation_of(world_from_local, skin, weights, &mut palettes);
            let is_mirrored = skin.is_none() && world_from_local.matrix3.determinant() < 0.0;
            for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry.get()) {
                for [a, b, c] in geometry.triangles() {
                    let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
                    triangles.push(corners.map(|corner| (positions.len() + corner) as u32));
                }
                if let Some(cloud) = geometry.splat_cloud() {
                    let centers = cloud.positions.iter();
                    positions.extend(centers.map(|&p| world_from_local.transform_point3(p)));
                }
                positions.extend(match &pose {
                    Some(pose) => pose.positions(&geometry),
                    None => geometry.posed_positions(world_from_local, &[], &[]),
                });
            }
        }
        (positions, triangles)
    }

    fn extend_bounds(
        &self,
        (placement, mesh, skin, weights): MeshQuery,
        bounds: &mut Bounds,
        cache: &mut BoundsCache,
    ) {
        if !placement.visible {
            return;
        }
        let world_from_local = &placement.world_from_local;
        let pose = self.deformation_of(world_from_local, skin, weights, &mut cache.palettes);
        if pose.is_none() && mesh.primitives().len() > FEW_PRIMITIVES {
            let each = mesh.primitives().iter().map(|primitive| primitive.geometry.get().bounds());
            let whole = || each.fold(Bounds::EMPTY, Bounds::union);
            let local = cache.mesh_bounds.entry(mesh.address()).or_insert_with(whole);
            if bounds.contains(local.transformed(world_from_local)) {
                return;
            }
        }
        for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry.get()) {
            match pose.as_ref().filter(|_| geometry.splat_cloud().is_none()) {
                Some(pose) => *bounds = bounds.union(Bounds::of(pose.positions(&geometry))),
                None => geometry.extend_bounds(world_from_local, bounds),
            }
        }
    }

    fn sorted<T: Component>(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<Entity> {
        let mut all = self.world.query::<(hecs::Entity, &Placement, &T)>();
        let wanted = all.iter().filter(|(.., component)| is_wanted(component));
        let mut found: Vec<_> = wanted.map(|(e, placement, _)| (placement.id, Entity(e))).collect();
        found.sort();
        found.into_iter().map(|(_, entity)| entity).collect()
    }
}

pub(crate) type MeshQuery<'a> =
    (&'a Placement, &'a Mesh, Option<&'a Skin>, Option<&'a MorphWeights>);
