//! Random programs, run on a world and on a plain model of the lifecycle, which must agree on every
//! hook and on all that each hook sees.
//!
//! Both draw their actions from the same seed, in the main loop and inside every hook.

mod plain;
mod real;

use std::collections::HashSet;
use std::mem::discriminant;

use entity_core::{CreationState, DestroyReason};

/// An entity's place in creation order.
type Number = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Spawn {
        parent: Option<Number>,
    },
    Destroy(Number),
    Move {
        child: Number,
        parent: Option<Number>,
    },
    Emit(Number),
    Write(Number),
    /// Sets the entity's timer to end after so many ticks.
    Arm(Number, u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hook {
    Constructed,
    LateConstructed,
    Destroy,
    BeforeParentDestroy(Number),
    ParentChanged(Option<Number>),
    ChildAdded(Number),
    ChildRemoved(Number),
    Change { old: u32, initial: bool },
    Update,
    LateUpdate,
    Frame,
    Heard(Number),
    Mourned(Number),
    // The rest are those of the entity's part.
    PartConstructed,
    PartLateConstructed,
    PartDestroy,
    PartUpdate,
    PartHeard,
    Rang,
}

/// What a hook can see of its entity and of the world.
#[derive(Debug, PartialEq)]
struct View {
    state: CreationState,
    reason: Option<DestroyReason>,
    parent: Option<Number>,
    children: Vec<Number>,
    others: Vec<Number>,
}

#[derive(Debug, PartialEq)]
enum Line {
    Ran(Number, Hook, View),
    /// An action, and whether it took effect.
    Did(Action, bool),
}

/// The source of actions, and the record of what followed.
struct Script {
    random: fastrand::Rng,
    /// How many actions hooks may still take before the main loop's next turn.
    fuel: u32,
    lines: Vec<Line>,
}

impl Script {
    fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), fuel: 0, lines: Vec::new() }
    }

    /// An action on recent entities, dead ones among them.
    fn action(&mut self, spawned: usize) -> Action {
        if spawned == 0 {
            return Action::Spawn { parent: None };
        }
        let [a, b] = [(); 2].map(|()| self.random.usize(spawned.saturating_sub(8)..spawned));
        match self.random.u8(..17) {
            0 => Action::Spawn { parent: None },
            1..=3 => Action::Spawn { parent: Some(a) },
            4 | 5 => Action::Destroy(a),
            6..=8 => Action::Move { child: a, parent: Some(b) },
            9 => Action::Move { child: a, parent: None },
            10 | 11 => Action::Emit(a),
            12 | 13 => Action::Write(a),
            _ => Action::Arm(a, self.random.u64(..3)),
        }
    }
}

/// The world or the model, from the main loop or from a hook.
trait Subject {
    fn script(&mut self) -> &mut Script;
    fn spawned(&self) -> usize;
    fn perform(&mut self, action: Action) -> bool;

    fn improvise(&mut self) {
        let spawned = self.spawned();
        let action = self.script().action(spawned);
        let done = self.perform(action);
        self.script().lines.push(Line::Did(action, done));
    }

    /// The body of every hook.
    fn play(&mut self, number: Number, hook: Hook, view: View) {
        self.script().lines.push(Line::Ran(number, hook, view));
        while self.script().fuel > 0 && self.script().random.u8(..3) == 0 {
            self.script().fuel -= 1;
            self.improvise();
        }
    }
}

/// Who a new entity subscribes to, for both kinds of event. `None` is everyone.
fn sources(number: Number) -> [Option<Number>; 2] {
    [Some(number), number.checked_sub(1).filter(|_| !number.is_multiple_of(5))]
}

fn run<S: Subject>(mut subject: S, [step, frame, clear]: [fn(&mut S); 3]) -> Vec<Line> {
    for _ in 0..40 {
        subject.script().fuel = 12;
        match subject.script().random.u8(..8) {
            0 => step(&mut subject),
            1 => frame(&mut subject),
            _ => subject.improvise(),
        }
    }
    subject.script().fuel = 12;
    clear(&mut subject);
    std::mem::take(&mut subject.script().lines)
}

/// What must hold of each entity's hooks, whatever the model says.
fn check_lives(lines: &[Line], seed: u64) {
    let is_spawn = |line: &&Line| matches!(line, Line::Did(Action::Spawn { .. }, true));
    let mut lives = vec![Vec::new(); lines.iter().filter(is_spawn).count()];
    for line in lines {
        if let Line::Ran(number, hook, _) = line {
            lives[*number].push(*hook);
        }
    }
    for life in lives {
        let only = |wanted: Hook| {
            assert_eq!(life.iter().filter(|&&hook| hook == wanted).count(), 1, "{seed}: {life:?}");
            life.iter().position(|&hook| hook == wanted).unwrap()
        };
        let ends = [Hook::PartConstructed, Hook::Constructed, Hook::Destroy, Hook::PartDestroy];
        assert_eq!(ends.map(only), [0, 1, life.len() - 2, life.len() - 1]);
        let initial = only(Hook::Change { old: 0, initial: true });
        assert!(only(Hook::LateConstructed) < initial, "{seed}: {life:?}");
        let steps = [Hook::Rang, Hook::PartUpdate, Hook::Update, Hook::LateUpdate, Hook::Frame];
        assert!(!life[..initial].iter().any(|hook| steps.contains(hook)), "{seed}: {life:?}");
    }
}

#[test]
fn random_programs_run_their_hooks_as_the_model_does() {
    let mut acted = HashSet::new();
    for seed in 0..300 {
        let (real, expected) = (real::run(seed), plain::run(seed));
        if let Some(at) = (0..=real.len()).find(|&at| real.get(at) != expected.get(at)) {
            let before = &real[at.saturating_sub(10)..at];
            let before: String = before.iter().map(|line| format!("{line:?}\n")).collect();
            panic!(
                "seed {seed}:\n{before}world: {:?}\nmodel: {:?}",
                real.get(at),
                expected.get(at)
            );
        }
        check_lives(&real, seed);
        for pair in real.windows(2) {
            if let [Line::Ran(_, hook, _), Line::Did(action, true)] = pair {
                acted.insert((discriminant(hook), discriminant(action)));
            }
        }
    }
    assert_eq!(acted.len(), 19 * 6, "every kind of hook should take every kind of action");
}
