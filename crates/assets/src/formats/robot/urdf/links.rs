//! The tree of links and joints.

use std::collections::{BTreeMap, HashMap};

use glam::DVec3;

use super::origin;
use crate::formats::ModelBuilder;
use crate::formats::robot::tag::Tag;
use crate::loading::{LoadContext, Result};
use crate::{Joint, JointKind, Mimic, Node};

/// A longer chain of joints that mimic each other is taken for a cycle.
const MAX_MIMIC_CHAIN: usize = 256;

/// Adds a node for each link, and returns those by name.
pub(super) fn add<'a>(
    loading: &LoadContext,
    robot: &'a Tag,
    builder: &mut ModelBuilder,
) -> Result<BTreeMap<&'a str, usize>> {
    let tree = Tree::of(robot)?;
    let mut joints = movable_joints(loading, robot)?;
    let order: HashMap<_, _> = joints.iter().map(|(tag, _)| tag.address()).zip(0..).collect();
    let roots: Vec<_> =
        tree.links.iter().filter(|link| !tree.joint_above.contains_key(*link)).collect();
    if let [first, second, ..] = roots[..] {
        loading.warn(format!(
            "{} links have no parent, such as {first:?} and {second:?}, so each stands at the origin",
            roots.len()
        ));
    }
    let mut nodes = BTreeMap::new();
    let mut pending: Vec<_> = roots.into_iter().rev().map(|&link| (link, None)).collect();
    while let Some((link, parent)) = pending.pop() {
        let node = Node { name: Some(link.into()), parent, ..Node::default() };
        let index = match tree.joint_above.get(link) {
            None => builder.add_node(node)?,
            Some(tag) => match order.get(&tag.address()) {
                None => builder.add_posed(node, origin(tag)?)?,
                Some(&place) => {
                    let joint: &mut Joint = &mut joints[place].1;
                    joint.node = builder.add_jointed(node, joint.clone())?;
                    joint.node
                }
            },
        };
        nodes.insert(link, index);
        let children = tree.children.get(link).into_iter().flatten();
        pending.extend(children.rev().map(|&child| (child, Some(index))));
    }
    if let Some(link) = tree.links.iter().find(|link| !nodes.contains_key(*link)) {
        let cause = format_args!("the joints above the link {link:?} form a cycle");
        return Err(tree.joint_above[link].broken(cause));
    }
    // Mimics count joints in the order of the file.
    builder.model.joints = joints.into_iter().map(|(_, joint)| joint).collect();
    Ok(nodes)
}

struct Tree<'a> {
    links: Vec<&'a str>,
    joint_above: HashMap<&'a str, &'a Tag>,
    children: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Tree<'a> {
    fn of(robot: &'a Tag) -> Result<Self> {
        let mut tree =
            Self { links: Vec::new(), joint_above: HashMap::new(), children: HashMap::new() };
        for link in robot.children_named("link") {
            let name = link.required("name")?;
            if tree.children.insert(name, Vec::new()).is_some() {
                return Err(link.broken(format_args!("there are two links called {name:?}")));
            }
            tree.links.push(name);
        }
        if tree.links.is_empty() {
            return Err(robot.broken("it has no links"));
        }
        for joint in robot.children_named("joint") {
            let (parent, child) = (tree.end(joint, "parent")?, tree.end(joint, "child")?);
            if tree.joint_above.insert(child, joint).is_some() {
                return Err(joint.broken(format_args!(
                    "the link {child:?} is the child of two joints, and URDF allows no cycle"
                )));
            }
            tree.children.entry(parent).or_default().push(child);
        }
        Ok(tree)
    }

    /// The link at one end of a joint. Simulators know the link `world` without being told of it.
    fn end(&mut self, joint: &'a Tag, end: &str) -> Result<&'a str> {
        let tag =
            joint.child(end).ok_or_else(|| joint.broken(format_args!("it has no <{end}>")))?;
        let name = tag.required("link")?;
        if !self.children.contains_key(name) {
            if name != "world" {
                return Err(tag.broken(format_args!("there is no link {name:?}")));
            }
            self.children.insert(name, Vec::new());
            self.links.push(name);
        }
        Ok(name)
    }
}

fn movable_joints<'a>(loading: &LoadContext, robot: &'a Tag) -> Result<Vec<(&'a Tag, Joint)>> {
    let mut joints = Vec::new();
    let mut by_name = HashMap::new();
    for tag in robot.children_named("joint") {
        let Some(joint) = joint(loading, tag)? else { continue };
        if by_name.insert(joint.name.clone(), joints.len()).is_some() {
            return Err(tag.broken(format_args!("there are two joints called {:?}", joint.name)));
        }
        joints.push((tag, joint));
    }
    let direct = joints.iter().map(|(tag, joint)| mimic(loading, tag, joint, &joints, &by_name));
    let direct = direct.collect::<Result<Vec<_>>>()?;
    for ((_, joint), first) in joints.iter_mut().zip(&direct) {
        let Some(first) = *first else { continue };
        joint.mimic = ultimate(first, &direct);
        match joint.mimic {
            Some(mimic) => joint.rest = vec![mimic.follow(0.0)],
            None => loading
                .warn(format!("the joint {:?} mimics in a cycle, so it follows none", joint.name)),
        }
    }
    Ok(joints)
}

/// The joint that a tag describes, unless it is fixed.
fn joint(loading: &LoadContext, tag: &Tag) -> Result<Option<Joint>> {
    let kind_name = tag.required("type")?;
    let kind = match kind_name.trim().to_ascii_lowercase().as_str() {
        "fixed" => return Ok(None),
        "revolute" | "continuous" => JointKind::Revolute,
        "prismatic" => JointKind::Prismatic,
        "planar" => JointKind::Planar,
        "floating" => JointKind::Free,
        "spherical" | "ball" => JointKind::Ball,
        _ => return Err(tag.broken(format_args!("{kind_name:?} is no type of joint"))),
    };
    let name = tag.required("name")?;
    let axis = tag.child("axis").map_or(Ok(None), |axis| axis.vector("xyz"))?;
    let axis = axis.unwrap_or(DVec3::X).try_normalize().unwrap_or_else(|| {
        if !matches!(kind, JointKind::Free | JointKind::Ball) {
            loading.warn(format!("the axis of the joint {name:?} is zero, so X was taken"));
        }
        DVec3::X
    });
    let is_limited = kind.value_count() == 1 && kind_name != "continuous";
    let range = tag.child("limit").filter(|_| is_limited).and_then(range);
    Ok(Some(Joint { range, ..Joint::new(name.into(), kind, origin(tag)?, axis) }))
}

/// Exporters write infinite, equal or reversed limits for a joint that has none.
fn range(limit: &Tag) -> Option<[f64; 2]> {
    let [lower, upper] = ["lower", "upper"].map(|end| limit.number(end).ok());
    Some([lower?.unwrap_or(0.0), upper?.unwrap_or(0.0)]).filter(|[lower, upper]| lower < upper)
}

fn mimic(
    loading: &LoadContext,
    tag: &Tag,
    follower: &Joint,
    joints: &[(&Tag, Joint)],
    by_name: &HashMap<String, usize>,
) -> Result<Option<Mimic>> {
    let Some(mimic) = tag.child("mimic") else { return Ok(None) };
    let Some(leader) = mimic.text("joint") else { return Ok(None) };
    let is_scalar = |joint: &Joint| joint.kind.value_count() == 1;
    match by_name.get(leader) {
        Some(&joint) if is_scalar(follower) && is_scalar(&joints[joint].1) => Ok(Some(Mimic {
            joint,
            multiplier: mimic.number("multiplier")?.unwrap_or(1.0),
            offset: mimic.number("offset")?.unwrap_or(0.0),
        })),
        _ => {
            loading.warn(format!(
                "the joint {:?} cannot mimic {leader:?}: both must be revolute or prismatic joints",
                follower.name
            ));
            Ok(None)
        }
    }
}

/// How a joint follows the one at the head of its chain, if there is such a one.
fn ultimate(mut mimic: Mimic, direct: &[Option<Mimic>]) -> Option<Mimic> {
    for _ in 0..MAX_MIMIC_CHAIN {
        let Some(next) = direct[mimic.joint] else { return Some(mimic) };
        let multiplier = mimic.multiplier * next.multiplier;
        mimic = Mimic { joint: next.joint, multiplier, offset: mimic.follow(next.offset) };
    }
    None
}
