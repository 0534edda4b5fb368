//! An `#[on_timer]` hook, in a form that can be used without knowing its class.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::Timer;
use crate::class::{FieldInfo, Member};
use crate::state::Core;
use crate::storage::{self, ClassTable, Place, WorldMut};
use crate::{Ctx, Entity};

/// Where a timer hook and its field are in their class.
pub(crate) struct TimerSite<'a> {
    /// The method's name, with the path of its part if it has one.
    pub(crate) name: &'static str,
    pub(crate) owner: Member,
    /// `None` if the timer is not synced.
    pub(crate) field: Option<&'a FieldInfo>,
    /// Whether it is marked `#[rollback]`.
    pub(crate) has_rollback: bool,
}

/// A timer field and its hook.
#[derive(Clone)]
pub(crate) struct TimerHook {
    name: &'static str,
    owner: Member,
    pub(super) is_synced: bool,
    /// False if the field follows the server even in a predicted entity.
    pub(super) is_predictable: bool,
    /// Whether a correction puts the field back, if its entity is predicted.
    pub(super) rolls_back: bool,
    pub(super) code: Arc<dyn TimerCode>,
}

impl TimerHook {
    /// `get` reads the field. `fire` sets it to the timer that it is given, and runs the hook.
    pub(crate) fn new<T: Entity>(
        site: TimerSite<'_>,
        get: impl Fn(&T) -> Timer + Send + Sync + 'static,
        fire: impl Fn(&mut T, &mut Ctx<'_, T>, Timer) + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: site.name,
            owner: site.owner,
            is_synced: site.field.is_some(),
            is_predictable: site.field.is_none_or(|field| field.predicted),
            rolls_back: site.field.map_or(site.has_rollback, |field| field.predicted),
            code: Arc::new(Typed { get, fire, class: PhantomData }),
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn owner(&self) -> Member {
        self.owner
    }
}

/// What a search of a column found.
pub(super) struct Search {
    /// The first cell whose timer is due.
    pub(super) due: Option<usize>,
    /// The earliest deadline of the cells before that one.
    pub(super) earliest: u64,
}

/// The part of a [`TimerHook`] that knows the class. No hook may be running.
pub(super) trait TimerCode: Send + Sync {
    /// `None` if the entity is of another class.
    fn get(&self, entity: &dyn Any) -> Option<Timer>;
    /// Looks for a deadline that is not after `now`, and makes nothing dirty.
    fn search(&self, table: &ClassTable, cells: Range<usize>, now: u64) -> Search;
    /// Sets the field to `next`, and runs the hook.
    fn fire(&self, core: &mut Core, place: Place, next: Timer);
}

struct Typed<T, Get, Fire> {
    get: Get,
    fire: Fire,
    class: PhantomData<fn(T)>,
}

impl<T: Entity, Get, Fire> TimerCode for Typed<T, Get, Fire>
where
    Get: Fn(&T) -> Timer + Send + Sync,
    Fire: Fn(&mut T, &mut Ctx<'_, T>, Timer) + Send + Sync,
{
    fn get(&self, entity: &dyn Any) -> Option<Timer> {
        entity.downcast_ref().map(&self.get)
    }

    fn search(&self, table: &ClassTable, cells: Range<usize>, now: u64) -> Search {
        let column = table.column::<T>().and_then(|column| column.all_cells());
        let column = column.expect("timers are checked while no step loop runs");
        let mut earliest = u64::MAX;
        for (entity, cell) in column[cells.clone()].iter().zip(cells) {
            let Some(entity) = entity else { continue };
            let deadline = (self.get)(entity).deadline();
            if deadline <= now {
                return Search { due: Some(cell), earliest };
            }
            earliest = earliest.min(deadline);
        }
        Search { due: None, earliest }
    }

    fn fire(&self, core: &mut Core, place: Place, next: Timer) {
        let world = WorldMut::new(core);
        storage::lend_with_ctx(world, place, |entity, ctx| (self.fire)(entity, ctx, next));
    }
}
