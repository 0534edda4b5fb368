//! Makes one copy of a scene.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use entity_core::extend::saving::{self, Reference, Refused, SavedClasses, Staging, Target};
use entity_core::extend::saving::{SavedFields, TimerBase, Translator};
use entity_core::{ClassId, EntityId, EntityRef, Kind, Scope, extend};

use super::SceneError;
use super::outline::{Node, Outline};
use super::strict::Strict;
use super::syntax::{Cursor, NOBODY};
use crate::catalog::{Catalog, Class};
use crate::fields::{FieldReader, Unknown};
use crate::suggest::advice;

/// The entities of one copy of a [`Scene`](crate::Scene). Dropping it leaves them in the world.
#[derive(Clone)]
pub struct Spawned {
    outline: Arc<Outline>,
    world_classes: SavedClasses,
    /// Both by the index of the node.
    ids: Vec<EntityId>,
    classes: Vec<ClassId>,
}

impl Spawned {
    /// The entity with this name in the scene, if there is one and it is a `T`.
    pub fn get<T: Kind + ?Sized>(&self, name: &str) -> Option<EntityRef<T>> {
        let &index = self.outline.names.get(name)?;
        self.is_a(index, TypeId::of::<T>()).then(|| EntityRef::from_id(self.ids[index]))
    }

    /// All of them, in the order of the scene's text.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = EntityRef> {
        self.ids.iter().copied().map(EntityRef::from_id)
    }

    /// Those that have no parent in the scene.
    pub fn roots(&self) -> impl Iterator<Item = EntityRef> {
        let all = self.entities().zip(&self.outline.nodes);
        all.filter(|(_, node)| node.parent.is_none()).map(|(entity, _)| entity)
    }

    fn is_a(&self, index: usize, kind: TypeId) -> bool {
        self.world_classes.is_a(self.classes[index], kind)
    }
}

impl fmt::Debug for Spawned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spawned").field(&self.ids).finish()
    }
}

pub(super) fn copy(
    outline: &Arc<Outline>,
    scope: &mut impl Scope,
    under: Option<EntityId>,
) -> Result<Spawned, SceneError> {
    let Outline { text, nodes, .. } = &**outline;
    let classes = find_classes(outline, scope)?;
    let class_ids: Vec<_> = classes.iter().map(|class| class.id).collect();
    let mut staging =
        Staging::to_add(scope, &class_ids, under).map_err(|Refused { index, error }| {
            SceneError::refused(text, nodes[index].offset, error)
        })?;
    let spawned = Spawned {
        outline: Arc::clone(outline),
        world_classes: SavedClasses::of(scope),
        ids: staging.ids().to_vec(),
        classes: class_ids,
    };
    let names = Names { spawned, timers: saving::timers_in_seconds(scope) };
    let (names, staged) =
        saving::translating(names, || stage(outline, &classes, under, &mut staging));
    staged?;
    staging.add(scope);
    Ok(names.spawned)
}

/// Reads all the values as a copy would, into entities of no world.
pub(super) fn rehearse(outline: &Arc<Outline>, scope: &impl Scope) -> Result<(), SceneError> {
    let (classes, world_classes) = (find_classes(outline, scope)?, SavedClasses::of(scope));
    let ids: Vec<_> =
        (0..classes.len() as u32).filter_map(|index| EntityId::new(index, 0)).collect();
    let spawned = Spawned {
        outline: Arc::clone(outline),
        world_classes: world_classes.clone(),
        ids: ids.clone(),
        classes: classes.iter().map(|class| class.id).collect(),
    };
    let names = Names { spawned, timers: saving::timers_in_seconds(scope) };
    let (_, read) = saving::translating(names, || {
        let mut fields = FieldReader::new(Unknown::Refused);
        for ((node, class), id) in outline.nodes.iter().zip(&classes).zip(ids) {
            let mut entity = world_classes.construct(scope, class.id, id).expect("it is saved");
            read_fields(outline, node, class, &mut fields, &mut *entity)?;
        }
        Ok(())
    });
    read
}

fn find_classes(outline: &Outline, scope: &impl Scope) -> Result<Vec<Class>, SceneError> {
    let catalog = Catalog::of(scope).map_err(SceneError::new)?;
    outline.nodes.iter().map(|node| find_class(&outline.text, node, &catalog, scope)).collect()
}

fn find_class(
    text: &str,
    node: &Node,
    catalog: &Catalog,
    scope: &impl Scope,
) -> Result<Class, SceneError> {
    let name = &node.class;
    catalog.find(name).ok_or_else(|| {
        let classes = SavedClasses::of(scope);
        let is_unsaved = |class: &extend::ClassInfo| classes.names(class.id).is_none();
        let message = if extend::classes(scope).any(|it| it.name == name && is_unsaved(it)) {
            format!("`{name}` cannot be in a scene; write `#[entity(save)]` on it")
        } else {
            format!("no saved class `{name}` is registered; {}", advice(name, catalog.names()))
        };
        SceneError::at(text, node.offset, message)
    })
}

fn stage(
    outline: &Outline,
    classes: &[Class],
    under: Option<EntityId>,
    staging: &mut Staging,
) -> Result<(), SceneError> {
    let mut fields = FieldReader::new(Unknown::Refused);
    for (index, (node, class)) in outline.nodes.iter().zip(classes).enumerate() {
        let ids = staging.ids();
        let (id, parent) = (ids[index], node.parent.map(|parent| ids[parent]).or(under));
        let entity = staging.construct(class.id, id, parent, node.tag.clone());
        read_fields(outline, node, class, &mut fields, entity)?;
    }
    Ok(())
}

fn read_fields(
    outline: &Outline,
    node: &Node,
    class: &Class,
    fields: &mut FieldReader,
    entity: &mut dyn SavedFields,
) -> Result<(), SceneError> {
    let Some(offset) = node.fields else { return Ok(()) };
    let mut cursor = Cursor::new(&outline.text, offset, outline.extensions)?;
    fields
        .read(class.names, entity, Strict::new(&mut cursor.ron))
        .map_err(|error| cursor.blame(&format!("in `{}`: ", fields.failed_at(&node.class)), &error))
}

/// What the world will call each of this copy's entities.
struct Names {
    spawned: Spawned,
    timers: TimerBase,
}

impl Translator for Names {
    fn timers(&self) -> TimerBase {
        self.timers
    }

    fn has_names(&self) -> bool {
        true
    }

    fn read(&mut self, reference: Reference<'_>, target: Target) -> Result<EntityId, String> {
        let Reference::Name(name) = reference else {
            return Err("a reference is an entity's name in quotes".to_owned());
        };
        let outline = &self.spawned.outline;
        let Some(&index) = outline.names.get(name) else {
            return dead(name).ok_or_else(|| outline.no_such_name(name));
        };
        if !self.spawned.is_a(index, target.kind) {
            let class = &outline.nodes[index].class;
            let wanted = target.path.rsplit("::").next().unwrap_or_default();
            return Err(format!("`{name}` is a `{class}`, and this refers to a `{wanted}`"));
        }
        Ok(self.spawned.ids[index])
    }
}

/// The id for `<nobody>`, or for `<nobody 7>` and the like.
fn dead(name: &str) -> Option<EntityId> {
    match name.strip_prefix(NOBODY)?.strip_suffix('>')? {
        "" => saving::nobody(0),
        number => saving::nobody(number.strip_prefix(' ')?.parse().ok()?),
    }
}
