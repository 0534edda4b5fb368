//! What [`Scope::inspect`] and [`Scope::inspect_tree`] give, to print or for a tool to walk.
//!
//! The printed text is for people, and may change between releases.
//!
//! [`Scope::inspect`]: crate::Scope::inspect
//! [`Scope::inspect_tree`]: crate::Scope::inspect_tree

mod field;
mod outline;
mod text;
mod tree;

use std::any::Any;
use std::fmt;

pub use field::{Field, Role, Value};
pub(crate) use outline::Outline;
pub use tree::Tree;

use crate::extend::ReadOnlyWorld;
use crate::storage::{Place, WorldRef};
use crate::{CreationState, DestroyReason, EntityId, EntityRef};

/// One entity as it was at one moment. It prints as a heading, and a line for each field and fact.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// The entity, by the id that it has now.
    pub entity: EntityRef,
    /// The name of its class.
    pub class: &'static str,
    /// How far it has come in its life.
    pub state: CreationState,
    /// Why it is being destroyed, or `None` while it is alive.
    pub destroy_reason: Option<DestroyReason>,
    /// Its tag.
    pub tag: Option<String>,
    /// Its parent.
    pub parent: Option<EntityRef>,
    /// The fields of its class, as they are written. Those of a part are in [`Value::Part`].
    pub fields: Vec<Field>,
    /// What extensions know of it, such as its owner in a network.
    pub facts: Vec<Fact>,
}

impl Inspection {
    /// The field at `path`, such as `speed` or `body.health`.
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.all_fields().find(|field| field.path == path)
    }

    /// The fields at every depth, with those of a part right after the field that holds it.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        let mut all = Vec::new();
        field::flatten(&self.fields, &mut all);
        all.into_iter()
    }

    /// The text of the first fact called `name`.
    pub fn fact(&self, name: &str) -> Option<&str> {
        Some(&self.facts.iter().find(|fact| fact.name == name)?.text)
    }

    /// `None` if the entity cannot be read. `borrowed` is the entity or one of its parts, from a
    /// caller that has it while the world does not.
    pub(crate) fn new(
        world: WorldRef<'_>,
        id: EntityId,
        borrowed: Option<&dyn Any>,
    ) -> Option<Self> {
        let place = world.core.place(id)?;
        let mut inspection = Self::heading(world, place);
        let entity = world.cell(place).and_then(|cell| cell.entity());
        inspection.fields = world.core.registry.class(place.class).outline().read(entity, borrowed);
        for observer in &world.core.registry.observers().inspect {
            observer(&ReadOnlyWorld(world), place.id, &mut inspection.facts);
        }
        Some(inspection)
    }

    /// With no fields and no facts.
    fn heading(world: WorldRef<'_>, place: Place) -> Self {
        let (core, id) = (world.core, place.id);
        Self {
            entity: EntityRef::from_id(id),
            class: core.class_info(place.class).name,
            state: core.entities[id].state(),
            destroy_reason: core.entities[id].destroy_reason(),
            tag: core.tag(id).map(|tag| String::from(&**tag)),
            parent: core.parent(id).map(EntityRef::from_id),
            fields: Vec::new(),
            facts: Vec::new(),
        }
    }
}

/// Something that an extension says of an entity; see [`on_inspect`](crate::extend::on_inspect).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about, such as `owner`.
    pub name: String,
    /// What is so, such as `client 2`.
    pub text: String,
}

impl Fact {
    /// A fact that prints as `name: text`.
    pub fn new(name: impl fmt::Display, text: impl fmt::Display) -> Self {
        Self { name: name.to_string(), text: text.to_string() }
    }
}
