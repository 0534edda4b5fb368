//! Serde for what means something only in its world: references and timers.
//!
//! Serde passes no context down to a value, so the thread holds one while a file is read or written.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{AnyEntity, EntityId, EntityRef};

thread_local! {
    static CURRENT: RefCell<Option<Box<dyn Translator>>> = const { RefCell::new(None) };
}

/// A save has a reference as a map with this one key, so that no untagged enum takes it for a number.
const KEY: &str = "ref";

/// A reference as a file has it.
#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    /// In a save.
    Number(i64),
    /// In a scene.
    Name(&'a str),
}

/// The class, part or trait that a reference is to.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its type.
    pub kind: TypeId,
    /// The name of that, with its modules.
    pub path: &'static str,
}

impl Target {
    fn of<T: ?Sized + 'static>() -> Self {
        Self { kind: TypeId::of::<T>(), path: type_name::<T>() }
    }
}

/// The time that a file's timers count from, in nanoseconds, and how the file has them.
#[derive(Clone, Copy, Debug)]
pub enum TimerBase {
    /// Exactly, in whole nanoseconds. A deadline that has passed is kept too.
    Nanoseconds {
        /// The world's time.
        now: u64,
    },
    /// As a person writes them: in seconds, and stopped once they have run out.
    Seconds {
        /// The world's time.
        now: u64,
        /// The earliest deadline that no tick has checked yet.
        first_unchecked: u64,
    },
}

/// Goes between a world and one file.
pub trait Translator: Any {
    /// What the file's timers count from.
    fn timers(&self) -> TimerBase;

    /// Whether the file's references are names, and not numbers.
    fn has_names(&self) -> bool;

    /// What the file calls `id`.
    fn write(&mut self, id: EntityId, _: Target) -> Result<Reference<'_>, String> {
        Err(format!("a reference to {id} cannot be written while a file is being read"))
    }

    /// What the world calls `reference`.
    fn read(&mut self, reference: Reference<'_>, _: Target) -> Result<EntityId, String> {
        Err(format!("{reference:?} cannot be read while a file is being written"))
    }
}

/// Runs `work`, during which references and timers go through `translator`, and gives that back.
pub fn translating<T: Translator, R>(translator: T, work: impl FnOnce() -> R) -> (T, R) {
    let outer = CURRENT.replace(Some(Box::new(translator)));
    let _restore = scopeguard::guard(outer, |outer| CURRENT.set(outer));
    let result = work();
    let translator: Box<dyn Any> = CURRENT.take().expect("inner calls put it back");
    (*translator.downcast().expect("it is the one that was put there"), result)
}

/// Calls the thread's translator. The error is for a `what` that serde meets anywhere else.
pub(crate) fn with_translator<R>(
    what: &str,
    call: impl FnOnce(&mut dyn Translator) -> R,
) -> Result<R, String> {
    CURRENT.with_borrow_mut(|translator| translator.as_deref_mut().map(call)).ok_or_else(|| {
        format!(
            "{what} means nothing outside its world, so serde takes it only within a save or a \
             scene of `entity-save`"
        )
    })
}

/// One of many ids that name no entity in any world, and differ from each other. The first is that
/// of [`EntityRef::dangling`].
pub fn nobody(number: u32) -> Option<EntityId> {
    EntityId::new(EntityId::NOBODY.index(), EntityId::NOBODY.version().checked_sub(number)?)
}

/// Only within a save or a scene.
impl<T: ?Sized + 'static> Serialize for EntityRef<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = with_translator("a reference", |translator| {
            match translator.write(self.id(), Target::of::<T>()).map_err(ser::Error::custom)? {
                Reference::Name(name) => serializer.serialize_str(name),
                Reference::Number(number) => {
                    let mut map = serializer.serialize_map(Some(1))?;
                    map.serialize_entry(KEY, &number)?;
                    map.end()
                }
            }
        });
        written.map_err(ser::Error::custom)?
    }
}

/// Only within a save or a scene.
impl<'de, T: ?Sized + 'static> Deserialize<'de> for EntityRef<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let has_names = with_translator("a reference", |translator| translator.has_names());
        let name;
        let reference = if has_names.map_err(de::Error::custom)? {
            let unquoted = |_| de::Error::custom("a reference is an entity's name in quotes");
            name = String::deserialize(deserializer).map_err(unquoted)?;
            Reference::Name(&name)
        } else {
            Reference::Number(deserializer.deserialize_map(Numbered)?)
        };
        let id = with_translator("a reference", |it| it.read(reference, Target::of::<T>()));
        id.flatten().map(Self::from_id).map_err(de::Error::custom)
    }
}

/// Only within a save or a scene.
impl Serialize for EntityId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        EntityRef::<dyn AnyEntity>::from_id(*self).serialize(serializer)
    }
}

/// Only within a save or a scene.
impl<'de> Deserialize<'de> for EntityId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        EntityRef::<dyn AnyEntity>::deserialize(deserializer).map(EntityRef::id)
    }
}

/// Reads the number in a save's reference.
struct Numbered;

impl<'de> de::Visitor<'de> for Numbered {
    type Value = i64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a reference to an entity")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<i64, A::Error> {
        match map.next_key()? {
            Some(IsKey(true)) => map.next_value(),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}

/// Whether a text is [`KEY`], read with no allocation.
struct IsKey(bool);

impl<'de> Deserialize<'de> for IsKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self(false))
    }
}

impl de::Visitor<'_> for IsKey {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a reference to an entity")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text == KEY))
    }
}
