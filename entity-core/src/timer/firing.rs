//! Finds the timers that are due, and runs their hooks.
//!
//! The fields are the only record of the timers. A timer is stopped, or moved on by its period, as
//! its hook begins, so rolling a field back is all that it takes to have the hook run again.

use super::Timer;
use super::hook::TimerHook;
use crate::class::Registry;
use crate::schedule::Window;
use crate::state::Core;
use crate::storage::{DirtyReader, Place, Serial};
use crate::{ClassId, EntityId};

/// For each timer hook of each class, a time before which none of its timers is due, so that most
/// ticks search no column. Too early a time costs only a search.
#[derive(Clone, Debug)]
pub(crate) struct Deadlines(Vec<Vec<u64>>);

impl Deadlines {
    pub(crate) fn new(registry: &Registry) -> Self {
        Self(registry.classes().iter().map(|class| vec![0; class.timer_hooks().len()]).collect())
    }

    /// Makes the next tick search the class, any of whose timers may have changed.
    pub(crate) fn forget(&mut self, class: ClassId) {
        self.0[class.index()].fill(0);
    }
}

/// The clock whose timers a check is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timeline {
    Own,
    /// The server's ticks, as a client shows them.
    Followed,
}

/// One check of one hook's timers.
struct Check {
    hook: TimerHook,
    /// The hook's place among those of its class.
    index: usize,
    timeline: Timeline,
    window: Window,
}

impl Core {
    /// Begins a tick's checks, and takes in the timers that may have been set since the last.
    pub(crate) fn begin_timer_checks(&mut self) {
        self.clock.mark_checked();
        if !self.clock.is_in_replay() {
            self.prediction.timer_runs.forget_old(self.clock.tick());
        }
        for (table, earliest) in self.entities.tables_mut().iter_mut().zip(&mut self.deadlines.0) {
            if earliest.is_empty() {
                continue;
            }
            if table.take_all_dirty(DirtyReader::Timers) {
                earliest.fill(0);
                continue;
            }
            let hooks = self.registry.class(table.class()).timer_hooks();
            table.drain_dirty_cells(DirtyReader::Timers, |_, cell| {
                for (hook, earliest) in hooks.iter().zip(&mut *earliest) {
                    if let Some(timer) = cell.entity().and_then(|entity| hook.code.get(entity)) {
                        *earliest = timer.deadline().min(*earliest);
                    }
                }
            });
        }
    }

    /// Runs a class's timer hook at `index` for each entity whose timer ends in this tick.
    pub(crate) fn run_own_timers(&mut self, class: ClassId, index: usize) {
        let is_whole_class = !self.clock.is_in_replay() && self.steps_whole_class(class);
        if is_whole_class && self.deadlines.0[class.index()][index] > self.clock.now() {
            return;
        }
        let hook = self.registry.class(class).timer_hooks()[index].clone();
        let window = self.clock.window_of(self.clock.tick());
        let check = Check { hook, index, timeline: Timeline::Own, window };
        let steppable = self.entities.table(class).steppable_count();
        if is_whole_class {
            // Stored last, so that after a panic the next tick finds the timers that were left.
            self.deadlines.0[class.index()][index] = self.check_all(class, steppable, &check);
        } else {
            self.check_predicted(class, steppable, &check);
        }
    }

    /// The same on a client, for the timers from the server that end in `window`.
    pub(crate) fn run_followed_timers(&mut self, class: ClassId, index: usize, window: Window) {
        let hook = self.registry.class(class).timer_hooks()[index].clone();
        let check = Check { hook, index, timeline: Timeline::Followed, window };
        let cells = self.entities.table(class).cell_count();
        if self.steps_whole_class(class) {
            self.check_all(class, cells, &check);
        } else {
            self.check_predicted(class, cells, &check);
        }
    }

    /// Checks the cells before `end`, and gives the earliest deadline of those that did not fire.
    /// The rest are dirty now.
    fn check_all(&mut self, class: ClassId, end: usize, check: &Check) -> u64 {
        let (mut from, mut earliest) = (0, u64::MAX);
        loop {
            let table = self.entities.table(class);
            let search = check.hook.code.search(table, from..end, check.window.last);
            earliest = earliest.min(search.earliest);
            let Some(cell) = search.due else { return earliest };
            if !table.living_id_at(cell).is_some_and(|id| self.fire_while_due(id, check)) {
                earliest = 0;
            }
            from = cell + 1;
        }
    }

    fn check_predicted(&mut self, class: ClassId, end: usize, check: &Check) {
        let mut from = Serial::MIN;
        while let Some((serial, id)) = self.prediction.next_of_class(class, from) {
            from = serial.next();
            if self.living_place(id).is_some_and(|place| (place.cell as usize) < end) {
                self.fire_while_due(id, check);
            }
        }
    }

    /// Runs an entity's hook for each of its deadlines that has passed. False if there was none.
    fn fire_while_due(&mut self, id: EntityId, check: &Check) -> bool {
        let mut expected = None;
        while let Some(place) = self.living_place(id)
            && let Some(timer) = self.due_timer(place, check)
            // A timer that the hook has set waits for the next check.
            && expected.is_none_or(|expected| expected == timer)
        {
            let next = timer.after_firing(check.window);
            expected = Some(next);
            let is_predicted = check.timeline == Timeline::Own && self.is_predicted(place);
            let is_repeat = is_predicted && self.note_predicted_run(place.id, check);
            self.clock.set_predicting(is_predicted);
            self.clock.set_replaying(is_repeat);
            check.hook.code.fire(self, place, next);
            self.clock.set_replaying(false);
            self.settle();
            self.clock.set_predicting(false);
            if next.deadline() <= timer.deadline() {
                // The clock has run out of time, and the timer cannot move on.
                break;
            }
        }
        expected.is_some()
    }

    /// Notes that a predicted entity's hook is about to run, and tells whether that is a repeat.
    fn note_predicted_run(&mut self, id: EntityId, check: &Check) -> bool {
        let in_replay = self.clock.is_in_replay();
        if !check.hook.rolls_back || self.prediction.is_rehearsing() {
            return in_replay;
        }
        self.prediction.timer_runs.note(id, check.index, self.clock.tick(), in_replay)
    }

    /// The entity's timer, if it is this check's to fire.
    fn due_timer(&self, place: Place, check: &Check) -> Option<Timer> {
        let entity = self.entities.table(place.class).cell(place.cell)?.entity()?;
        let mut timer = check.hook.code.get(entity)?;
        let is_predicted = self.is_predicted(place) && check.hook.is_predictable;
        let is_followed = timer.is_followed && !is_predicted && self.clock.followed().is_some();
        if is_followed != (check.timeline == Timeline::Followed) {
            return None;
        }
        if is_followed && check.hook.is_synced {
            // A client's write to a synced field does not last, so a timer that it has fired comes
            // back until the server's next value is there.
            timer = timer.with_deadline(timer.deadline_from(check.window.first)?);
        }
        (timer.end.is_some() && timer.deadline() <= check.window.last).then_some(timer)
    }
}
