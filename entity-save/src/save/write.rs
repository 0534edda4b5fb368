//! A world to a save.

use std::collections::HashMap;

use entity_core::extend::saving::{self, FieldKind, Reference, SavedClasses, SavedFields};
use entity_core::extend::saving::{SavedStruct, Target, TimerBase, Translator};
use entity_core::{AnyEntity, ClassId, EntityId, EntityRef, Scope, World, extend};
use serde::Serialize;

use super::cbor::{self, Key, Writer};
use super::head::{Head, LATEST_TIME};
use super::roster::{self, Entry, Extras, MOST_ENTITIES};
use super::{SaveError, Saves, envelope};
use crate::catalog::Catalog;
use crate::fields::named;

/// What a small entity takes. Room for that spares the buffer most of its growing.
const TYPICAL_BYTES: usize = 64;

pub(super) fn world(world: &World) -> Result<Vec<u8>, SaveError> {
    if world.is_client() {
        return Err(SaveError::Client);
    }
    if saving::is_busy(world) {
        return Err(SaveError::Busy);
    }
    Catalog::of(world).map_err(|reason| SaveError::Ambiguous { reason })?;
    let (settings, clock) = (Saves::of(world), saving::clock(world));
    let entities = saving::saved_entities(world);
    if entities.len() > MOST_ENTITIES {
        return Err(too_large(format!("the limit is {MOST_ENTITIES} entities")));
    }
    if clock.time > LATEST_TIME {
        return Err(too_large("its clock is past 146 years"));
    }
    let numbers = Numbers::new(&entities, clock.time);
    let classes = Classes::new(world, &entities);
    let head = Head {
        game: settings.game.clone(),
        version: settings.version,
        clock: clock.into(),
        classes: classes.present.iter().map(|class| class.name.to_owned()).collect(),
        new: entities.iter().rev().take_while(|&&(id, _)| saving::is_new(world, id)).count(),
    };

    let mut writer = Writer::new(envelope::begin());
    writer.reserve((entities.len() * TYPICAL_BYTES).min(envelope::MOST_BYTES));
    writer.array(4);
    head.serialize(&mut writer).map_err(|error| refused("head", error))?;
    writer.array(entities.len());
    for &(id, class) in &entities {
        let entity = EntityRef::<dyn AnyEntity>::from_id(id);
        let entry = Entry {
            number: numbers.of(id).expect("each saved entity has one"),
            class: classes.places[class.index()],
        };
        let extras = Extras {
            parent: world.parent(entity).and_then(|parent| numbers.of(parent.id())),
            tag: world.tag(entity),
        };
        roster::write_entry(&mut writer, entry, extras);
    }
    let (_, written) = saving::translating(numbers, || {
        write_resources(world, &settings, &mut writer)?;
        write_entities(world, &entities, &classes, &mut writer)
    });
    written?;
    check_size(&writer)?;
    Ok(envelope::seal(writer.finish()))
}

fn write_resources(world: &World, settings: &Saves, writer: &mut Writer) -> Result<(), SaveError> {
    writer.map(settings.resources.len());
    for resource in &settings.resources {
        writer.text(resource.name);
        (resource.write)(world, writer).map_err(|error| refused(resource.name, error))?;
    }
    Ok(())
}

fn write_entities(
    world: &World,
    entities: &[(EntityId, ClassId)],
    classes: &Classes,
    writer: &mut Writer,
) -> Result<(), SaveError> {
    writer.array(entities.len());
    for &(id, class) in entities {
        let plan = &classes.present[classes.places[class.index()] as usize];
        let entity = saving::saved_fields(world, id).ok_or(SaveError::Busy)?;
        let mut trail = Vec::new();
        if let Err(error) = plan.write(entity, writer, &mut trail) {
            trail.push(plan.name);
            trail.reverse();
            return Err(refused(trail.join("."), error));
        }
        check_size(writer)?;
    }
    Ok(())
}

/// How to write a class or a part, worked out once for all its entities.
struct Plan {
    name: &'static str,
    fields: Vec<PlannedField>,
}

struct PlannedField {
    name: &'static str,
    key: Key,
    index: usize,
    part: Option<Plan>,
}

impl Plan {
    fn new(names: &SavedStruct) -> Self {
        let fields = named(names).map(|(index, field)| {
            let part = match field.kind {
                FieldKind::Part(names) => Some(Self::new(names)),
                _ => None,
            };
            PlannedField { name: field.name, key: Key::new(field.name), index, part }
        });
        Self { name: names.name, fields: fields.collect() }
    }

    /// After an error, `trail` has the fields that it was in, the innermost first.
    fn write(
        &self,
        entity: &dyn SavedFields,
        writer: &mut Writer,
        trail: &mut Vec<&'static str>,
    ) -> cbor::Result<()> {
        // A reader counts this map as a level of nesting too.
        writer.descend()?;
        writer.map(self.fields.len());
        for PlannedField { name, key, index, part } in &self.fields {
            writer.key(key);
            let written = if let Some(plan) = part {
                let part = entity.saved_part(*index).expect("its kind says that it is one");
                plan.write(part, writer, trail)
            } else if let Some(number) = entity.saved_number(*index) {
                number.serialize(&mut *writer)
            } else {
                let mut written = Ok(());
                entity.write_saved(*index, &mut |value| written = value.serialize(&mut *writer));
                written
            };
            written.inspect_err(|_| trail.push(name))?;
        }
        writer.ascend();
        Ok(())
    }
}

fn check_size(writer: &Writer) -> Result<(), SaveError> {
    if envelope::fits(writer.bytes()) { Ok(()) } else { Err(too_large("the limit is 1 GiB")) }
}

fn too_large(reason: impl Into<String>) -> SaveError {
    SaveError::TooLarge { reason: reason.into() }
}

fn refused(path: impl Into<String>, error: cbor::Error) -> SaveError {
    SaveError::Value { path: path.into(), reason: error.to_string() }
}

/// The classes that have entities, as those first appear, so that their registration leaves no trace.
struct Classes {
    present: Vec<Plan>,
    /// Where each is in `present`, by its id.
    places: Vec<u32>,
}

impl Classes {
    const ABSENT: u32 = u32::MAX;

    fn new(world: &World, entities: &[(EntityId, ClassId)]) -> Self {
        let classes = SavedClasses::of(world);
        let (mut present, mut places) =
            (Vec::new(), vec![Self::ABSENT; extend::classes(world).len()]);
        for &(_, class) in entities {
            if places[class.index()] == Self::ABSENT {
                places[class.index()] = present.len() as u32;
                present.extend(classes.names(class).map(Plan::new));
            }
        }
        Self { present, places }
    }
}

/// What the save calls each entity.
struct Numbers {
    /// The version and the number of the saved entity at each index.
    by_index: Vec<Option<(u32, u32)>>,
    /// Those that are dead or not saved. Each has its own, or a map with two as keys would lose one.
    absent: HashMap<EntityId, i64>,
    now: u64,
}

impl Numbers {
    /// Numbers the entities by their ids, so that a sorted collection of references keeps its order.
    fn new(entities: &[(EntityId, ClassId)], now: u64) -> Self {
        let end = entities.iter().map(|(id, _)| id.index() as usize + 1).max().unwrap_or(0);
        let mut by_index = vec![None; end];
        for (id, _) in entities {
            by_index[id.index() as usize] = Some((id.version(), 0));
        }
        for (rank, (_, number)) in (0..).zip(by_index.iter_mut().flatten()) {
            *number = rank;
        }
        let dangling = EntityRef::<dyn AnyEntity>::dangling().id();
        Self { by_index, absent: HashMap::from([(dangling, -1)]), now }
    }

    #[inline]
    fn of(&self, id: EntityId) -> Option<u32> {
        let (version, number) = (*self.by_index.get(id.index() as usize)?)?;
        (version == id.version()).then_some(number)
    }
}

impl Translator for Numbers {
    fn timers(&self) -> TimerBase {
        TimerBase::Nanoseconds { now: self.now }
    }

    fn has_names(&self) -> bool {
        false
    }

    fn write(&mut self, id: EntityId, _: Target) -> Result<Reference<'_>, String> {
        let next = -1 - self.absent.len() as i64;
        let number = self.of(id).map(i64::from);
        Ok(Reference::Number(number.unwrap_or_else(|| *self.absent.entry(id).or_insert(next))))
    }
}
