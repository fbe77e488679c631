//! Bodies and their joints, as nodes. A body with several joints has a node for each.

use std::collections::{HashMap, HashSet};

use glam::{DVec3, Vec3};

use super::elements::{self, Element, WORLD};
use crate::formats::ModelBuilder;
use crate::joint::Pose;
use crate::loading::Result;
use crate::{Bounds, Joint, JointKind, Node};

#[derive(Clone, Copy)]
pub(super) struct Body {
    pub node: usize,
    parent: usize,
    /// The body's place in the world, at rest.
    pub world_pose: Pose,
    /// The last node on the way to the body that no joint can turn, and its place in the world.
    steady: (usize, Pose),
    /// The box in the world around the geoms in and below the body, without planes.
    pub bounds: Bounds,
}

pub(super) struct Bodies {
    pub all: Vec<Body>,
    by_name: HashMap<String, usize>,
    /// The node of each body that a keyframe's `mpos` and `mquat` place.
    pub mocap_nodes: Vec<usize>,
}

impl Bodies {
    /// Adds the bodies before anything else, so that a search by name finds them first.
    pub fn add(elements: &[Element], builder: &mut ModelBuilder) -> Result<Self> {
        let node = builder.add_node(Node { name: Some("world".into()), ..Node::default() })?;
        let (world_pose, bounds) = (Pose::default(), Bounds::EMPTY);
        let world = Body { node, parent: WORLD, world_pose, steady: (node, world_pose), bounds };
        let mut bodies =
            Self { all: vec![world], by_name: HashMap::new(), mocap_nodes: Vec::new() };
        let mut joints = joints_by_body(elements)?;
        for element in elements::named(elements, "body") {
            let joints = joints.remove(&bodies.all.len()).unwrap_or_default();
            bodies.add_body(element, joints, builder)?;
        }
        for site in elements::named(elements, "site") {
            let (name, parent) = (site.name(), Some(bodies.of(site).node));
            if name.as_ref().is_some_and(|name| !bodies.by_name.contains_key(name)) {
                let pose = super::geoms::pose_and_half_length(site)?.0;
                builder.add_posed(Node { name, parent, ..Node::default() }, pose)?;
            }
        }
        Ok(bodies)
    }

    fn add_body(
        &mut self,
        element: &Element,
        joints: Vec<(&Element, String)>,
        builder: &mut ModelBuilder,
    ) -> Result<()> {
        let (parent, mut pose) = (*self.of(element), element.pose()?);
        let world_pose = parent.world_pose * pose;
        let mut body = Body { parent: element.scope.body, world_pose, ..parent };
        let below = |parent| Node { parent: Some(parent), ..Node::default() };
        let mut advance = |node, can_turn: bool| {
            if body.steady.0 == body.node && !can_turn {
                body.steady = (node, world_pose);
            }
            body.node = node;
            node
        };
        let mut node = parent.node;
        if joints.is_empty() {
            node = advance(builder.add_posed(below(node), pose)?, false);
        }
        for (joint_element, name) in joints {
            let joint = joint(joint_element, name, std::mem::take(&mut pose))?;
            let can_turn = joint.kind != JointKind::Prismatic;
            node = advance(builder.add_jointed(below(node), joint)?, can_turn);
        }
        builder.model.nodes[node].name = element.name();
        self.by_name.extend(element.name().map(|name| (name, self.all.len())));
        self.mocap_nodes.extend(element.tag.is_true("mocap").then_some(node));
        self.all.push(body);
        Ok(())
    }

    /// The body that holds an element.
    pub fn of(&self, element: &Element) -> &Body {
        &self.all[element.scope.body]
    }

    /// The index of the body with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied().or((name == "world").then_some(WORLD))
    }

    /// Grows each body's bounds by those of the bodies below it.
    pub fn gather_bounds(&mut self) {
        for index in (1..self.all.len()).rev() {
            let Body { parent, bounds, .. } = self.all[index];
            self.all[parent].bounds = self.all[parent].bounds.union(bounds);
        }
    }

    /// The middle of the model and its longest side, much as MuJoCo's statistics have them.
    pub fn center_and_extent(&self) -> (DVec3, f64) {
        let bounds = self.all[WORLD].bounds;
        match bounds.size().max_element() {
            side if side.is_normal() && side > 0.0 => (bounds.center().as_dvec3(), side.into()),
            _ => (DVec3::ZERO, 1.0),
        }
    }

    /// The point in the world at which a camera or a light is aimed, if it has a target. The middle
    /// of the target's bounds stands in for its centre of mass.
    pub fn target(&self, element: &Element) -> Result<Option<DVec3>> {
        let Some(mode @ ("targetbody" | "targetbodycom")) = element.tag.text("mode") else {
            return Ok(None);
        };
        let Some(name) = element.tag.text("target") else { return Ok(None) };
        let index = self.find(&element.scope.full_name(name)).or_else(|| self.find(name));
        let missing = || element.tag.broken(format_args!("there is no body {name:?}"));
        let body = &self.all[index.ok_or_else(missing)?];
        let has_middle = mode == "targetbodycom" && !body.bounds.is_empty();
        Ok(Some(if has_middle {
            body.bounds.center().as_dvec3()
        } else {
            body.world_pose.position
        }))
    }

    /// The node that carries a camera or a light, and its place there. One that tracks its body does
    /// not turn with it.
    pub fn mount(&self, element: &Element, pose: Pose) -> Result<(usize, Pose)> {
        let body = self.of(element);
        let mut in_world = body.world_pose * pose;
        if let Some(target) = self.target(element)? {
            let ahead = (target - in_world.position).as_vec3();
            let aimed = crate::Transform::IDENTITY.looking_at(ahead, Vec3::Z);
            in_world.rotation = aimed.rotation.as_dquat().normalize();
        }
        let (node, carrier) = match element.tag.text("mode") {
            Some("track" | "trackcom") => body.steady,
            _ => (body.node, body.world_pose),
        };
        Ok((node, carrier.inverse() * in_world))
    }
}

/// The joints of each body, with their names. One that has none is called `joint` and its id in MuJoCo.
fn joints_by_body<'e, 'a>(
    elements: &'e [Element<'a>],
) -> Result<HashMap<usize, Vec<(&'e Element<'a>, String)>>> {
    let is_joint = |element: &&Element| ["joint", "freejoint"].contains(&element.tag.name());
    let mut joints: Vec<_> = elements.iter().filter(is_joint).collect();
    joints.sort_by_key(|joint| joint.scope.body);
    let mut names = HashSet::new();
    for joint in &joints {
        if joint.scope.body == WORLD {
            return Err(joint.tag.broken("the world cannot have a joint"));
        }
        if let Some(name) = joint.name().and_then(|name| names.replace(name)) {
            return Err(joint.tag.broken(format_args!("there are two joints called {name:?}")));
        }
    }
    let mut by_body = HashMap::<_, Vec<_>>::new();
    for (id, joint) in joints.into_iter().enumerate() {
        let name = joint.name().unwrap_or_else(|| {
            let mut name = format!("joint{id}");
            while names.contains(&name) {
                name.push('_');
            }
            name
        });
        by_body.entry(joint.scope.body).or_default().push((joint, name));
    }
    Ok(by_body)
}

/// A joint of a body that lies at `pose` before the joint has moved.
fn joint(element: &Element, name: String, pose: Pose) -> Result<Joint> {
    let Element { tag, scope } = element;
    let (kind, unit) = match tag.text("type") {
        _ if tag.name() == "freejoint" => {
            return Ok(Joint::new(name, JointKind::Free, pose, DVec3::Z));
        }
        Some("free") => return Ok(Joint::new(name, JointKind::Free, pose, DVec3::Z)),
        Some("hinge") | None => (JointKind::Revolute, scope.spec.compiler.radians_per_unit),
        Some("slide") => (JointKind::Prismatic, 1.0),
        Some("ball") => (JointKind::Ball, 1.0),
        Some(other) => return Err(tag.broken(format_args!("{other:?} is no type of joint"))),
    };
    let anchor = (scope.frame * Pose::at(tag.vector("pos")?.unwrap_or_default())).position;
    let joint = Joint { anchor, ..Joint::new(name, kind, pose * Pose::at(anchor), DVec3::Z) };
    if kind == JointKind::Ball {
        return Ok(joint);
    }
    let axis = tag.vector("axis")?.unwrap_or(DVec3::Z).try_normalize();
    let axis = scope.frame.rotation * axis.ok_or_else(|| tag.broken("its axis is zero"))?;
    let reference = tag.number("ref")?.unwrap_or(0.0) * unit;
    let range = tag.array("range").unwrap_or_default().map(|range| range.map(|end| end * unit));
    let range = range.filter(|[least, most]| least < most && tag.text("limited") != Some("false"));
    Ok(Joint { axis, reference, rest: vec![reference], range, ..joint })
}
