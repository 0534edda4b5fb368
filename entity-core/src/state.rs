//! All that a hook can reach. `World` and `Ctx` are both thin views of it.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::hash::{BuildHasherDefault, Hasher};

use crate::class::{Casts, Class};
use crate::events::Events;
use crate::family::Family;
use crate::lifecycle::{Journal, Tasks};
use crate::schedule::Clock;
use crate::smoothing::Smoothing;
use crate::storage::{Column, Place, Slots};
use crate::tag::Tags;
use crate::{ClassId, Entity, EntityId, Kind, Side};

/// A map by type, which is looked into but never iterated.
pub(crate) type TypeMap<V> = HashMap<TypeId, V, BuildHasherDefault<TypeIdHasher>>;

/// A `TypeId` is a hash already.
#[derive(Default)]
pub(crate) struct TypeIdHasher(u64);

impl Hasher for TypeIdHasher {
    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// The state of a world, apart from its schedule.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct Core {
    pub(crate) side: Side,
    pub(crate) slots: Slots,
    pub(crate) classes: Vec<Class>,
    pub(crate) class_ids: TypeMap<ClassId>,
    pub(crate) casts: Casts,
    pub(crate) tasks: Tasks,
    pub(crate) clock: Clock,
    pub(crate) family: Family,
    pub(crate) tags: Tags,
    pub(crate) events: Events,
    pub(crate) resources: TypeMap<Box<dyn Any + Send>>,
    pub(crate) smoothing: Smoothing,
    pub(crate) journal: Option<Journal>,
    /// The entities that a client steps ahead of the server, by class and serial.
    pub(crate) predicted: BTreeMap<(ClassId, u64), EntityId>,
    /// The first id of each confirmed predicted spawn, by serial.
    pub(crate) first_ids: BTreeMap<u64, EntityId>,
    pub(crate) warned: BTreeSet<(&'static str, &'static str)>,
}

impl Core {
    #[inline]
    pub(crate) fn class(&self, class: ClassId) -> &Class {
        &self.classes[class.index()]
    }

    #[inline]
    pub(crate) fn class_mut(&mut self, class: ClassId) -> &mut Class {
        &mut self.classes[class.index()]
    }

    #[inline]
    pub(crate) fn class_of<T: 'static>(&self) -> Option<ClassId> {
        self.class_ids.get(&TypeId::of::<T>()).copied()
    }

    #[inline]
    pub(crate) fn column<T: Entity>(&self, class: ClassId) -> &Column<T> {
        let column: &dyn Any = &*self.class(class).column;
        column.downcast_ref().expect("a class has a column of its own type")
    }

    #[inline]
    pub(crate) fn column_mut<T: Entity>(&mut self, class: ClassId) -> &mut Column<T> {
        let column: &mut dyn Any = &mut *self.class_mut(class).column;
        column.downcast_mut().expect("a class has a column of its own type")
    }

    pub(crate) fn name_at(&self, place: Place) -> &'static str {
        self.class(place.class).info.name
    }

    /// The living entities of a kind, oldest first.
    pub(crate) fn creation_order<K: Kind + ?Sized>(&self) -> Vec<EntityId> {
        let classes = self.classes.iter().filter(|class| K::kind_includes(self, class.info.id));
        let mut ids: Vec<_> =
            classes.flat_map(|class| &class.ids).filter_map(|listing| listing.alive()).collect();
        ids.sort_by_key(|&id| self.slots.serial(id));
        ids
    }

    pub(crate) fn resource<R: Any>(&self) -> Option<&R> {
        self.resources.get(&TypeId::of::<R>())?.downcast_ref()
    }

    /// Logs a mistake once for each class, since a hook would repeat it every tick.
    #[cold]
    pub(crate) fn warn_once(
        &mut self,
        call: &'static str,
        class: &'static str,
        text: impl Display,
    ) {
        if self.warned.insert((call, class)) {
            log::warn!("{text}");
        }
    }

    /// Closes the gaps in each column that is a quarter empty. No entity may be doomed or lent.
    pub(crate) fn compact(&mut self) {
        for class in &mut self.classes {
            let len = class.ids.len();
            if class.alive == len || (len - class.alive) * 4 < len {
                continue;
            }
            let keep = |row: usize| class.ids[row].alive().is_some();
            class.column.close_gaps();
            class.tracking.retain(len, keep);
            self.smoothing.retain(class.info.id, keep);
            if let Some(watch) = &mut class.watch {
                watch.retain(keep);
            }
            class.ids.retain(|listing| listing.alive().is_some());
            for (row, listing) in class.ids.iter().enumerate() {
                self.slots[listing.id()].row = row as u32;
            }
        }
    }
}

/// A type's name without its modules, for a class that never gave its own.
pub(crate) fn short_name<T>() -> &'static str {
    let name = std::any::type_name::<T>();
    name.rsplit("::").next().unwrap_or(name)
}
