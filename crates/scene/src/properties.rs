//! An entity's built-in properties as values, so that they can be compared, copied and undone.

use pyrolith_assets::{Lens, Light, Mesh, Transform};

use crate::{
    AnimationPlayer, Billboard, Class, Component, Entity, Error, MaterialOverride, MorphWeights,
    Name, Scene, Skin, Text, Tint,
};

macro_rules! properties {
    ($($field:ident: $component:ident),*) => {
        /// One built-in property of an entity, with a value. `None` stands for no such component.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Property {
            /// The entity's parent.
            Parent(Option<Entity>),
            /// The entity's transform, relative to its parent.
            Transform(Transform),
            /// Whether the entity is set to be visible.
            Visible(bool),
            $(
                #[doc = concat!("The entity's [`", stringify!($component), "`].")]
                $component(Option<$component>),
            )*
        }

        /// All built-in properties of one entity.
        #[derive(Clone, Default)]
        pub(crate) struct PropertySet {
            pub parent: Option<Entity>,
            pub transform: Transform,
            pub is_hidden: bool,
            $(pub $field: Option<$component>,)*
        }

        impl PropertySet {
            pub fn of(scene: &Scene, entity: Entity) -> Self {
                Self {
                    parent: scene.parent(entity),
                    transform: scene.transform(entity).unwrap_or_default(),
                    is_hidden: !scene.is_visible(entity),
                    $($field: scene.cloned(entity),)*
                }
            }

            /// The properties that differ from those of `base`.
            pub fn changes_from(self, base: &Self) -> Vec<Property> {
                let mut changes = Vec::new();
                let mut note = |differs: bool, property| changes.extend(differs.then_some(property));
                note(self.parent != base.parent, Property::Parent(self.parent));
                note(self.transform != base.transform, Property::Transform(self.transform));
                note(self.is_hidden != base.is_hidden, Property::Visible(!self.is_hidden));
                $(note(self.$field != base.$field, Property::$component(self.$field));)*
                changes
            }

            pub fn set(&mut self, property: Property) {
                match property {
                    Property::Parent(parent) => self.parent = parent,
                    Property::Transform(transform) => self.transform = transform,
                    Property::Visible(is_visible) => self.is_hidden = !is_visible,
                    $(Property::$component(value) => self.$field = value,)*
                }
            }

            /// Adds the components to a builder, which attaches them in one step.
            pub fn add_components(self, to: &mut hecs::EntityBuilder) {
                $(if let Some(component) = self.$field {
                    to.add(component);
                })*
            }
        }

        impl Scene {
            /// Sets a property, and returns it as it was.
            pub fn set_property(&mut self, entity: Entity, property: Property) -> Result<Property, Error> {
let parent = self.parent(entity);
let transform = self.transform(entity);
                let transform = transform.ok_or(Error::NoSuchEntity(entity))?;
                let is_shown = self.is_visible(entity);
                match property {
                    Property::Parent(new) => self.set_parent(entity, new).map(|()| Property::Parent(parent)),
                    Property::Transform(new) => {
                        self.set_transform(entity, new).map(|()| Property::Transform(transform))
                    }
                    Property::Visible(new) => self.set_visible(entity, new).map(|()| Property::Visible(is_shown)),
                    $(Property::$component(new) => self.exchange(entity, new).map(Property::$component),)*
                }
            }
        }
    };
}

properties! {
    name: Name,
    mesh: Mesh,
    materials: MaterialOverride,
    tint: Tint,
    class: Class,
    light: Light,
    lens: Lens,
    morph_weights: MorphWeights,
    skin: Skin,
    billboard: Billboard,
    text: Text,
    player: AnimationPlayer
}

impl Scene {
    /// Sets properties of many entities. Parents may be given in any order.
    pub(crate) fn set_properties(&mut self, all: Vec<(Entity, Property)>) -> Result<(), Error> {
        for (entity, _) in
            all.iter().filter(|(_, property)| matches!(property, Property::Parent(_)))
        {
            self.set_parent(*entity, None)?;
        }
        // Every property is tried, so that one impossible parent does not lose the others.
        let mut outcome = Ok(());
        for (entity, property) in all {
            outcome = outcome.and(self.set_property(entity, property).map(drop));
        }
        outcome
    }

    fn exchange<T: Component + Clone>(
        &mut self,
        entity: Entity,
        new: Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(new) = new else { return Ok(self.remove(entity)) };
        let old = self.cloned(entity);
        self.insert(entity, new).map(|()| old)
    }
}
