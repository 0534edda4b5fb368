//! Serde for what means something only in its world: references and timers.
//!
//! Serde passes no context down to a value, so the thread holds one while a file is read or written.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{AnyEntity, EntityId, EntityRef};

thread_local! {
    static CURRENT: RefCell<Option<Box<dyn Translator>>> = const { RefCell::new(None) };
}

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

    /// What the file calls `id`.
    fn write(&mut self, id: EntityId) -> Result<Reference<'_>, String> {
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
impl<T: ?Sized> Serialize for EntityRef<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

/// Only within a save or a scene.
impl<'de, T: ?Sized + 'static> Deserialize<'de> for EntityRef<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let target = Target { kind: TypeId::of::<T>(), path: type_name::<T>() };
        deserializer.deserialize_any(target).map(Self::from_id)
    }
}

/// Only within a save or a scene.
impl Serialize for EntityId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = with_translator("a reference", |translator| {
            match translator.write(*self).map_err(ser::Error::custom)? {
                Reference::Number(number) => serializer.serialize_i64(number),
                Reference::Name(name) => serializer.serialize_str(name),
            }
        });
        written.map_err(ser::Error::custom)?
    }
}

/// Only within a save or a scene.
impl<'de> Deserialize<'de> for EntityId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        EntityRef::<dyn AnyEntity>::deserialize(deserializer).map(EntityRef::id)
    }
}

impl Target {
    fn resolve<E: de::Error>(self, reference: Reference<'_>) -> Result<EntityId, E> {
        let id = with_translator("a reference", |translator| translator.read(reference, self));
        id.flatten().map_err(E::custom)
    }
}

impl de::Visitor<'_> for Target {
    type Value = EntityId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a reference, which in a scene is an entity's name in quotes")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<EntityId, E> {
        self.resolve(Reference::Number(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<EntityId, E> {
        let too_large = |_| E::invalid_value(de::Unexpected::Unsigned(number), &self);
        self.visit_i64(number.try_into().map_err(too_large)?)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<EntityId, E> {
        self.resolve(Reference::Name(name))
    }
}
