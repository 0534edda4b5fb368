//! Spreads a kinematic body's move over the physics steps between two writes of its target.
//!
//! Rapier takes such a body's move in one step for its velocity. A target that is written once a
//! tick would otherwise be reached in one of ten steps, at ten times its speed.

use super::super::rapier::prelude::{Pose, Vector};
use super::rates::{Rates, are_in_step};

/// How much faster than its target a body that has fallen behind may go.
const CATCH_UP: f32 = 1.05;

/// Counts of steps come from dividing rates, so a whole number may be off by this much.
const ROUNDING: f32 = 1e-3;

/// The count of steps since a write that never was.
const LONG_AGO: u32 = u32::MAX;

/// A server's body is taken to have jumped if its speed grows at once by more than this factor and
/// one unit of length a second.
const SUDDEN: f32 = 1.5;

/// The most seconds between two values of a moving body, when writes or sends are rare or lost.
const LONGEST_GAP: f32 = 0.15;

/// How often a body's target moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// In each step of the runner that writes it. Outside the steps that is taken to be once a tick,
    /// until it has shown itself to be faster.
    Unknown,
    /// In each physics step, as a body that a server simulates does.
    EachStep,
    /// So many times a second, as game code has said.
    Given(f64),
}

/// Where game code has written a target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Written {
    ToField,
    /// Such code may be adding to the body's own pose, and then loses what the body is behind.
    ThroughRapier,
}

/// A new target.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) target: Pose,
    pub(super) place: Written,
    /// The rate of the runner whose hook wrote it, if a hook did.
    pub(super) runner_hz: Option<f64>,
}

impl Write {
    /// The rate of its runner, unless that is too slow for its writes to be one motion.
    fn steady_hz(self) -> Option<f64> {
        self.runner_hz.filter(|&hz| hz * f64::from(LONGEST_GAP) >= 1.0)
    }
}

/// One move of a target.
struct Move {
    distance: f32,
    steps: f32,
    /// The steps that the body may stay behind, so that it does not run out of way when the next
    /// move comes that much later.
    reserve: f32,
}

/// A position-based kinematic body's way to its target.
#[derive(Clone)]
pub(super) struct Travel {
    pace: Pace,
    target: Pose,
    /// Zero once it has arrived. It need not be a whole number.
    steps_left: f32,
    steps_since_write: u32,
    /// The steps between the two writes before that.
    last_gap: u32,
    /// How many writes in a row have come at one rate, which is lower than was taken.
    rare_writes: u32,
    /// The target's longest move since the body last arrived.
    longest_move: f32,
    /// The distance a step of the last move that a server made.
    servers_speed: f32,
    /// The tick of that move.
    moved_in_tick: Option<u64>,
}

impl Travel {
    pub(super) fn at_rest(pose: Pose, pace: Pace) -> Self {
        Self {
            pace,
            target: pose,
            steps_left: 0.0,
            steps_since_write: LONG_AGO,
            last_gap: LONG_AGO,
            rare_writes: 0,
            longest_move: 0.0,
            servers_speed: 0.0,
            moved_in_tick: None,
        }
    }

    pub(super) fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
        self.rare_writes = 0;
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.steps_left > 0.0
    }

    /// `None` once it has arrived.
    pub(super) fn target(&self) -> Option<Pose> {
        self.is_under_way().then_some(self.target)
    }

    /// Ends the way, since the body has been put at `pose`. What is known of its rate stays.
    pub(super) fn end_at(&mut self, pose: Pose) {
        self.target = pose;
        self.steps_left = 0.0;
        self.rare_writes = 0;
    }

    /// Whether the last write was the one that showed the body to rush and wait in turn.
    pub(super) fn has_begun_to_stop_and_go(&self) -> bool {
        self.rare_writes == 3 && self.steps_since_write == 0
    }

    /// Sets out for a target that game code wrote.
    pub(super) fn follow_writes(&mut self, from: &Pose, write: Write, rates: Rates) {
        let hz = self.hz(write, rates);
        let mut last_move = self.own_move(write, rates);
        let mut most_steps = f32::INFINITY;
        if self.pace == Pace::Unknown {
            self.count_rare_write(hz, rates);
            // The longer of two gaps, so that one write between the regular ones does not hurry it.
            let gap = self.steps_since_write.max(self.last_gap) as f32;
            if write.steady_hz().is_none() && gap < (rates.period(hz) + ROUNDING).floor() {
                last_move = Move { steps: gap, reserve: 0.0, ..last_move };
                // If the gaps are uneven that is too long, and the body would fall ever further behind.
                most_steps = gap + rates.period(hz);
            }
        }
        // Code that adds to the body's own pose moves the target less while the body is behind.
        if self.is_under_way() {
            last_move.distance = last_move.distance.max(self.longest_move);
        }
        self.longest_move = last_move.distance;
        self.set_out(from, write.target, &last_move);
        self.steps_left = self.steps_left.min(most_steps);
    }

    /// Sets out for the target at which a server had the body in `tick`. False, and the body should
    /// jump there, if that is too sudden to be motion.
    ///
    /// The server's body may have been placed by a write to its field or through Rapier, and neither
    /// is sent. A second move at a like speed shows it to be motion.
    pub(super) fn follow_server(
        &mut self,
        from: &Pose,
        write: Write,
        tick: u64,
        rates: Rates,
    ) -> bool {
        let ticks = self.moved_in_tick.replace(tick).and_then(|last| tick.checked_sub(last));
        // A predicted entity's hooks run here too, and those of other runners not tick by tick.
        let last_move = if write.steady_hz().is_some_and(|hz| hz != rates.tick_hz) {
            self.own_move(write, rates)
        } else {
            self.servers_move(write, ticks, tick, rates)
        };

        let steps = last_move.steps;
        let was_moving = self.steps_since_write as f32 <= 3.0 * steps.max(1.0);
        let last_speed = if was_moving { self.servers_speed } else { 0.0 };
        let gentle_start = rates.length_unit / rates.steps_in(1.0);
        self.servers_speed = last_move.distance / steps;
        self.set_out(from, write.target, &last_move);
        let is_motion = self.servers_speed <= SUDDEN * last_speed + gentle_start;
        if !is_motion {
            self.steps_left = 0.0;
        }
        is_motion
    }

    /// Notes that a server has teleported the body in `tick`, so its next move counts from then.
    pub(super) fn note_servers_teleport(&mut self, tick: u64) {
        self.moved_in_tick = Some(tick);
    }

    /// Counts one physics step, and gives the pose to end it at, unless the body has arrived.
    pub(super) fn step(&mut self, from: &Pose) -> Option<Pose> {
        self.steps_since_write = self.steps_since_write.saturating_add(1);
        if !self.is_under_way() {
            return None;
        }
        if self.steps_left <= 1.0 + ROUNDING {
            self.steps_left = 0.0;
            return Some(self.target);
        }
        let fraction = self.steps_left.recip();
        self.steps_left -= 1.0;
        Some(from.lerp(&self.target, fraction))
    }

    /// How many times a second the target is taken to move.
    fn hz(&self, write: Write, rates: Rates) -> f64 {
        match self.pace {
            Pace::Unknown => write.steady_hz().unwrap_or(rates.tick_hz),
            Pace::EachStep => write.steady_hz().unwrap_or(rates.physics_hz),
            Pace::Given(hz) => hz,
        }
    }

    /// The move that this world's code has made since the last step.
    fn own_move(&self, write: Write, rates: Rates) -> Move {
        let hz = self.hz(write, rates);
        let has_reserve = write.place == Written::ToField && !are_in_step(hz, rates.physics_hz);
        Move {
            distance: distance(&self.target, &write.target),
            steps: rates.steps_written(hz),
            reserve: if has_reserve { 1.0 } else { 0.0 },
        }
    }

    /// The move that a server has made up to `tick`, so many `ticks` after its last one.
    fn servers_move(&self, write: Write, ticks: Option<u64>, tick: u64, rates: Rates) -> Move {
        let hz = self.hz(write, rates);
        let steps_per_tick = rates.period(rates.tick_hz);
        // After a longer time than that it was at rest, and has made this move in one tick.
        let longest_gap = rates.steps_in(LONGEST_GAP);
        let ticks = ticks.filter(|&ticks| ticks as f32 * steps_per_tick <= longest_gap);
        let is_even =
            are_in_step(rates.tick_hz, rates.physics_hz) && are_in_step(rates.tick_hz, hz);
        Move {
            distance: distance(&self.target, &write.target),
            steps: rates.steps_written_in_ticks(hz, ticks.unwrap_or(1).max(1), tick),
            reserve: if is_even { 0.0 } else { steps_per_tick + 1.0 },
        }
    }

    fn count_rare_write(&mut self, hz: f64, rates: Rates) {
        let gap = self.steps_since_write;
        let period = (rates.period(hz) - ROUNDING).ceil();
        let is_rare = gap as f32 > period && gap as f32 <= rates.steps_in(LONGEST_GAP);
        let is_regular = gap.abs_diff(self.last_gap) <= 1;
        self.rare_writes =
            if is_rare && is_regular { self.rare_writes.saturating_add(1) } else { 0 };
    }

    fn set_out(&mut self, from: &Pose, target: Pose, last_move: &Move) {
        let Move { steps, reserve, .. } = *last_move;
        // What is left of the move before is made up little by little, since a jerk throws a load.
        let catching_up = steps * distance(from, &target) / (CATCH_UP * last_move.distance);
        self.steps_left = catching_up.max(steps + reserve).min(self.steps_left + steps);
        self.target = target;
        self.last_gap = self.steps_since_write;
        self.steps_since_write = 0;
    }
}

/// How far a body of about unit size moves from one pose to the other.
fn distance(from: &Pose, to: &Pose) -> f32 {
    let turn = |axis: Vector| (from.rotation * axis).distance(to.rotation * axis);
    from.translation.distance(to.translation) + turn(Vector::X).max(turn(Vector::Y))
}
