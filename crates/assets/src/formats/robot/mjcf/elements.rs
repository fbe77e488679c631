//! Flattens the tree of bodies into a list. Frames, replicas and attached models are resolved on the way.

use std::rc::Rc;

use super::defaults;
use super::spec::Spec;
use crate::formats::robot::tag::Tag;
use crate::joint::Pose;
use crate::loading::{LoadContext, Result};

/// The index of the world among the bodies. The others follow in the order of their elements.
pub(super) const WORLD: usize = 0;

/// A body, or something in one.
pub(super) struct Element<'a> {
    /// The element with its defaults, and without its children.
    pub tag: Tag,
    pub scope: Scope<'a>,
}

/// What an element takes from those around it.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub spec: &'a Spec,
    /// The index of the body that holds the element.
    pub body: usize,
    /// The `<frame>` that holds the element, in that body.
    pub frame: Pose,
    class: &'a str,
    prefix: Rc<str>,
    suffix: Rc<str>,
}

impl Element<'_> {
    pub fn name(&self) -> Option<String> {
        self.tag.text("name").map(|name| self.scope.full_name(name))
    }

    /// The element's place in the body that holds it.
    pub fn pose(&self) -> Result<Pose> {
        Ok(self.scope.frame * self.scope.spec.compiler.pose(&self.tag)?)
    }
}

impl Scope<'_> {
    pub fn full_name(&self, name: &str) -> String {
        format!("{}{name}{}", self.prefix, self.suffix)
    }
}

pub(super) fn named<'e, 'a>(
    elements: &'e [Element<'a>],
    name: &str,
) -> impl Iterator<Item = &'e Element<'a>> {
    elements.iter().filter(move |element| element.tag.name() == name)
}

/// All elements below `<worldbody>`, depth first, which is the order of MuJoCo's bodies.
pub(super) fn expand<'a>(loading: &LoadContext, spec: &'a Spec) -> Result<Vec<Element<'a>>> {
    let (frame, prefix, suffix) = Default::default();
    let world = Scope { spec, body: WORLD, frame, class: defaults::MAIN, prefix, suffix };
    let mut walk = Walk { loading, pending: Vec::new() };
    walk.enter_world(&world)?;
    let (mut elements, mut body) = (Vec::new(), WORLD);
    while let Some((tag, scope)) = walk.pending.pop() {
        let class = tag.text("childclass").unwrap_or(scope.class);
        match tag.name() {
            "frame" => {
                let frame = scope.frame * scope.spec.compiler.pose(tag)?;
                walk.enter(&tag.children, &Scope { frame, class, ..scope })?;
            }
            "replicate" => walk.replicate(tag, &Scope { class, ..scope })?,
            "attach" => walk.attach(tag, scope)?,
            name => {
                if name == "body" {
                    body += 1;
                    let inner = Scope { body, frame: Pose::default(), class, ..scope.clone() };
                    walk.enter(&tag.children, &inner)?;
                }
                let tag = scope.spec.defaults.apply(tag, scope.class)?;
                tag.reserve(1, loading)?;
                elements.push(Element { tag, scope });
            }
        }
    }
    Ok(elements)
}

struct Walk<'l, 'a> {
    loading: &'l LoadContext<'l>,
    /// The tags that are yet to be visited, the next one last.
    pending: Vec<(&'a Tag, Scope<'a>)>,
}

impl<'a> Walk<'_, 'a> {
    fn enter(&mut self, tags: &'a [Tag], scope: &Scope<'a>) -> Result<()> {
        let name_bytes = scope.prefix.len() + scope.suffix.len() + scope.class.len();
        self.loading.reserve(tags.len() + 1, size_of::<Element>() + name_bytes, "elements")?;
        tags.iter().try_for_each(|tag| tag.reserve(1, self.loading))?;
        self.pending.extend(tags.iter().rev().map(|tag| (tag, scope.clone())));
        Ok(())
    }

    fn enter_world(&mut self, scope: &Scope<'a>) -> Result<()> {
        let worlds = scope.spec.worlds(self.loading)?;
        worlds.into_iter().rev().try_for_each(|world| self.enter(&world.children, scope))
    }

    /// Each replica is turned by a multiple of the Euler angles, and the next lies at an offset in
    /// that turned frame.
    fn replicate(&mut self, tag: &'a Tag, scope: &Scope<'a>) -> Result<()> {
        let count = tag.number("count")?.ok_or_else(|| tag.broken("it has no count"))? as usize;
        self.loading.reserve(count, size_of::<Element>(), "replicas")?;
        let offset = tag.vector("offset")?.unwrap_or_default();
        let angles = tag.vector("euler")?.unwrap_or_default();
        let mut poses = Vec::<Pose>::with_capacity(count);
        for index in 0..count {
            let position = poses.last().map(|&last| (last * Pose::at(offset)).position);
            let rotation = scope.spec.compiler.euler(angles * index as f64);
            poses.push(Pose { position: position.unwrap_or_default(), rotation });
        }
        let (separator, digits) = (tag.text("sep").unwrap_or_default(), count.to_string().len());
        for (index, pose) in poses.into_iter().enumerate().rev() {
            let suffix = format!("{separator}{index:0digits$}{}", scope.suffix).into();
            self.enter(
                &tag.children,
                &Scope { frame: scope.frame * pose, suffix, ..scope.clone() },
            )?;
        }
        Ok(())
    }

    fn attach(&mut self, tag: &Tag, scope: Scope<'a>) -> Result<()> {
        let spec = match tag.text("model") {
            Some(name) => (scope.spec.model(name))
                .ok_or_else(|| tag.broken(format_args!("there is no model {name:?}")))?,
            None => scope.spec,
        };
        let prefix = format!("{}{}", scope.prefix, tag.text("prefix").unwrap_or_default()).into();
        let scope = Scope { spec, class: defaults::MAIN, prefix, ..scope };
        let wanted = ["body", "frame"].into_iter().find_map(|kind| Some((kind, tag.text(kind)?)));
        let Some((kind, name)) = wanted.filter(|&wanted| wanted != ("body", "world")) else {
            return self.enter_world(&scope);
        };
        let worlds = spec.worlds(self.loading)?;
        let mut pending: Vec<_> = worlds.into_iter().map(|tag| (tag, scope.class)).collect();
        while let Some((candidate, class)) = pending.pop() {
            if candidate.name() == kind && candidate.text("name") == Some(name) {
                return self.enter(std::slice::from_ref(candidate), &Scope { class, ..scope });
            }
            self.loading.reserve(
                candidate.children.len(),
                size_of::<(&Tag, &str)>(),
                "elements",
            )?;
            let class = candidate.text("childclass").unwrap_or(class);
            pending.extend(candidate.children.iter().map(|child| (child, class)));
        }
        Err(tag.broken(format_args!("the model has no {kind} {name:?}")))
    }
}
