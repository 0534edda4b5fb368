//! A save to a world. All of it is read and checked before the world is touched.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use entity_core::extend::saving::{self, Reference, Refused, SavedClock, Staging, Target};
use entity_core::extend::saving::{TimerBase, Translator};
use entity_core::{AnyEntity, Ctx, EntityId, Scope, SpawnError, Tag, World};
use serde::Deserialize;

use super::cbor::{self, Reader};
use super::head::{Head, LATEST_TIME};
use super::roster::{self, Entry, MOST_ENTITIES, Roster};
use super::settings::Restore;
use super::{Dropped, LoadError, Report, Saves, envelope};
use crate::catalog::{Catalog, Class};
use crate::fields::{FieldReader, Unknown};

pub(super) fn world(world: &mut World, bytes: &[u8]) -> Result<Report, LoadError> {
    check_world(world)?;
    let catalog = Catalog::of(world).map_err(|reason| LoadError::Ambiguous { reason })?;
    let settings = Saves::of(world);
    let mut reader = Reader::new(envelope::open(bytes)?);
    expect_array(&mut reader, 4)?;
    let head = Head::deserialize(&mut reader).map_err(LoadError::damaged)?;
    check_head(&head, &settings)?;
    let roster = roster::read(&mut reader, head.classes.len())?;
    let entries = &roster.entries;
    let classes: Vec<_> = head.classes.iter().map(|name| catalog.find(name)).collect();
    let mut dropped = dropped_classes(&head.classes, &classes, entries);

    let mut staging = stage(world, &classes, entries)?;
    let ids = ids_by_number(staging.ids(), &classes, entries);
    let time = Duration::from_nanos(head.clock.time);
    let clock = if saving::is_networked(world) && time < world.time() {
        dropped.push(Dropped::Clock { time });
        None
    } else {
        Some(SavedClock::from(head.clock))
    };
    let now = clock.as_ref().map_or_else(|| saving::clock(world).time, |clock| clock.time);

    let (_, resources) = saving::translating(Ids { by_number: Rc::clone(&ids), now }, || {
        let resources = read_resources(&mut reader, &settings, &mut dropped)?;
        read_entities(&mut reader, &roster, &classes, &ids, &mut staging)?;
        Ok(resources)
    });
    let resources: Vec<Restore> = resources?;
    if reader.remaining() > 0 {
        return Err(LoadError::damaged("more follows its last entity"));
    }
    dropped.extend(reader.into_ignored().map(|(path, count)| Dropped::Field { path, count }));

    dropped.iter().for_each(|dropped| log::warn!("loading a save drops {dropped}"));
    let restore = |world: &mut World| resources.into_iter().for_each(|restore| restore(world));
    let migrations = settings.migrations_since(head.version);
    let migrations = migrations.map(|it| move |ctx: &mut Ctx<'_, dyn AnyEntity>| it(ctx));
    let new = entries.iter().rev().take(head.new);
    let new = new.filter(|entry| classes[entry.class as usize].is_some()).count();
    staging.replace(world, clock.as_ref(), new, restore, migrations);
    Ok(Report { version: head.version, dropped })
}

fn check_world(world: &World) -> Result<(), LoadError> {
    if world.is_client() {
        Err(LoadError::Client)
    } else if saving::is_followed(world) {
        Err(LoadError::HasClients)
    } else if saving::is_stepping(world) {
        Err(LoadError::Busy)
    } else {
        Ok(())
    }
}

fn check_head(head: &Head, settings: &Saves) -> Result<(), LoadError> {
    if let (Some(game), Some(own)) = (&head.game, &settings.game)
        && game != own
    {
        return Err(LoadError::OtherGame { game: game.clone() });
    }
    if head.version > settings.version {
        return Err(LoadError::NewerGame { version: head.version, current: settings.version });
    }
    if head.clock.time > LATEST_TIME {
        return Err(LoadError::TooLarge { reason: "its clock is past 146 years".to_owned() });
    }
    Ok(())
}

fn expect_array(reader: &mut Reader<'_>, length: usize) -> Result<(), LoadError> {
    match reader.array().map_err(LoadError::damaged)? {
        found if found == length => Ok(()),
        found => Err(LoadError::damaged(format_args!("a list of {length} has {found} items"))),
    }
}

fn dropped_classes(names: &[String], classes: &[Option<Class>], entries: &[Entry]) -> Vec<Dropped> {
    let mut counts = BTreeMap::new();
    for entry in entries.iter().filter(|entry| classes[entry.class as usize].is_none()) {
        *counts.entry(entry.class).or_default() += 1;
    }
    let dropped = |(class, count)| Dropped::Class { name: names[class as usize].clone(), count };
    counts.into_iter().map(dropped).collect()
}

fn stage(
    world: &mut World,
    classes: &[Option<Class>],
    entries: &[Entry],
) -> Result<Staging, LoadError> {
    let kept = entries.iter().filter_map(|entry| classes[entry.class as usize]);
    let kept: Vec<_> = kept.map(|class| class.id).collect();
    Staging::to_replace(world, &kept).map_err(|Refused { index, error }| match error {
        SpawnError::SecondSingleton { class, .. } => LoadError::Mismatch {
            path: class.to_owned(),
            reason: "it is a singleton now, and the save has several".to_owned(),
        },
        _ => LoadError::TooLarge {
            reason: format!(
                "it has {} entities, and the world has ids for {index}; raise \
                 `WorldBuilder::entity_limit`",
                kept.len()
            ),
        },
    })
}

/// Hands out the ids in the order of the numbers. An entity that is dropped gets none.
fn ids_by_number(
    ids: &[EntityId],
    classes: &[Option<Class>],
    entries: &[Entry],
) -> Rc<[Option<EntityId>]> {
    let mut is_kept = vec![false; entries.len()];
    for entry in entries {
        is_kept[entry.number as usize] = classes[entry.class as usize].is_some();
    }
    let mut ids = ids.iter().copied();
    is_kept.into_iter().map(|is_kept| if is_kept { ids.next() } else { None }).collect()
}

fn read_resources(
    reader: &mut Reader<'_>,
    settings: &Saves,
    dropped: &mut Vec<Dropped>,
) -> Result<Vec<Restore>, LoadError> {
    let mut resources = Vec::new();
    for _ in 0..reader.map().map_err(LoadError::damaged)? {
        let name = reader.text().map_err(LoadError::damaged)?;
        if let Some(resource) = settings.resources.iter().find(|resource| resource.name == name) {
            reader.begin(resource.name);
            resources.push((resource.read)(reader).map_err(|error| mismatch(reader, &error))?);
        } else {
            reader.skip().map_err(LoadError::damaged)?;
            dropped.push(Dropped::Resource { name: name.to_owned() });
        }
    }
    Ok(resources)
}

fn read_entities(
    reader: &mut Reader<'_>,
    roster: &Roster<'_>,
    classes: &[Option<Class>],
    ids: &[Option<EntityId>],
    staging: &mut Staging,
) -> Result<(), LoadError> {
    expect_array(reader, roster.entries.len())?;
    let mut fields = FieldReader::new(Unknown::Dropped);
    for (entry, extras) in roster.iter() {
        let (Some(class), Some(id)) = (classes[entry.class as usize], ids[entry.number as usize])
        else {
            reader.skip().map_err(LoadError::damaged)?;
            continue;
        };
        let parent = extras.parent.and_then(|parent| ids[parent as usize]);
        let entity = staging.construct(class.id, id, parent, extras.tag.map(Tag::from));
        reader.begin(class.names.name);
        fields.read(class.names, entity, &mut *reader).map_err(|error| mismatch(reader, &error))?;
    }
    Ok(())
}

fn mismatch(reader: &Reader<'_>, error: &cbor::Error) -> LoadError {
    let reason = format!(
        "{error}; a field whose type changes needs a new name and a migration, and one that is \
         added within a value needs `#[serde(default)]`"
    );
    LoadError::Mismatch { path: reader.path(), reason }
}

/// What the world will call each of the save's entities.
struct Ids {
    by_number: Rc<[Option<EntityId>]>,
    now: u64,
}

impl Translator for Ids {
    fn timers(&self) -> TimerBase {
        TimerBase::Nanoseconds { now: self.now }
    }

    fn has_names(&self) -> bool {
        false
    }

    /// Each entity that is missing gets a dead id of its own: the save's absent ones count up from
    /// the first, and those that this load drops count down from the last.
    fn read(&mut self, reference: Reference<'_>, _: Target) -> Result<EntityId, String> {
        const LAST: u32 = u32::MAX - 1;
        let Reference::Number(number) = reference else {
            return Err("there is text where a reference should be".to_owned());
        };
        let id = match usize::try_from(number) {
            Ok(number) => self
                .by_number
                .get(number)
                .and_then(|id| id.or_else(|| saving::nobody(LAST - number as u32))),
            Err(_) => {
                let absent = u32::try_from(-1 - number).ok();
                absent.filter(|&it| it <= LAST - MOST_ENTITIES as u32).and_then(saving::nobody)
            }
        };
        id.ok_or_else(|| format!("the save has no entity {number}"))
    }
}
