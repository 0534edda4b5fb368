//! What can go wrong, each with its cause and its fix.

use std::error::Error;
use std::fmt;

/// Why a world could not be built, or its schedule changed.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum SetupError {
    /// A class was registered twice.
    #[non_exhaustive]
    RegisteredTwice {
        /// The class.
        class: &'static str,
    },
    /// A class was named that is not registered.
    #[non_exhaustive]
    Unregistered {
        /// The class.
        class: &'static str,
    },
    /// More than 65,535 classes were registered.
    TooManyClasses,
    /// A runner was named that the world does not have.
    #[non_exhaustive]
    UnknownRunner {
        /// What named it, such as `Turret::record`.
        user: String,
        /// The name.
        runner: String,
        /// The runners that there are.
        known: Vec<String>,
    },
    /// A ninth runner was added.
    #[non_exhaustive]
    TooManyRunners {
        /// Its name.
        runner: String,
    },
    /// A runner's rate is not between 0.001 Hz and 1 MHz.
    #[non_exhaustive]
    BadRate {
        /// The runner.
        runner: String,
        /// The rate.
        hz: f64,
    },
    /// A step or frame hook was named that its class does not have.
    #[non_exhaustive]
    UnknownHook {
        /// The class.
        class: &'static str,
        /// The name.
        hook: String,
        /// The step and frame hooks that it has.
        known: Vec<&'static str>,
    },
    /// A frame hook was given a runner or a phase.
    #[non_exhaustive]
    FrameHookBound {
        /// The hook, such as `Camera::on_free_post_update`.
        hook: String,
    },
    /// In strict mode, a hook can never run.
    #[non_exhaustive]
    HookNeverRuns {
        /// The hook, such as `Turret::on_pre_update`.
        hook: String,
        /// Its phase, or `None` for a frame hook.
        phase: Option<crate::Phase>,
    },
    /// A time scale is negative or not finite.
    #[non_exhaustive]
    BadTimeScale {
        /// The scale.
        scale: f64,
    },
    /// A part was registered, in place of the classes that hold it.
    #[non_exhaustive]
    PartRegistered {
        /// The part.
        part: &'static str,
    },
    /// Two parts of a class implement one trait, and the class does not say what it does as that.
    #[non_exhaustive]
    TraitInTwoParts {
        /// The class.
        class: &'static str,
        /// The trait.
        name: &'static str,
        /// The fields that hold the parts.
        parts: [&'static str; 2],
    },
    /// A part was named that no registered class holds.
    #[non_exhaustive]
    PartNotHeld {
        /// The part.
        part: &'static str,
    },
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RegisteredTwice { class } => {
                write!(f, "`{class}` is registered twice: remove one `.register::<{class}>()`")
            }
            Self::Unregistered { class } => unregistered(f, class),
            Self::TooManyClasses => {
                f.write_str("a world holds at most 65,535 classes: register fewer")
            }
            Self::UnknownRunner { user, runner, known } => write!(
                f,
                "`{user}` names the runner {runner:?}, which does not exist: use one of {known:?}, \
                 or add `.runner({runner:?}, hz)` to the world's builder"
            ),
            Self::TooManyRunners { runner } => write!(
                f,
                "the runner {runner:?} would be the ninth, and a world has at most eight \
                 (\"robot\" and \"capture\" count): let hooks of one rate share a runner"
            ),
            Self::BadRate { runner, hz } => write!(
                f,
                "the runner {runner:?} cannot step at {hz} Hz: give it a rate from 0.001 to 1,000,000"
            ),
            Self::UnknownHook { class, hook, known } => {
                write!(f, "`{class}` has no step or frame hook named `{hook}`: it has {known:?}")
            }
            Self::FrameHookBound { hook } => write!(
                f,
                "`{hook}` runs once a frame, so it has no runner or phase: set only its priority \
                 or whether it is enabled"
            ),
            Self::HookNeverRuns { hook, phase: Some(phase) } => write!(
                f,
                "`{hook}` never runs, because the {phase:?} phase is off: add \
                 `.enable(Phase::{phase:?})` to the world's builder"
            ),
            Self::HookNeverRuns { hook, phase: None } => write!(
                f,
                "`{hook}` never runs, because free stepping is off: add `.free_stepping(true)` to \
                 the world's builder"
            ),
            Self::PartRegistered { part } => write!(
                f,
                "`{part}` is a part, which comes with the classes that hold it: remove \
                 `.register::<{part}>()`, and register those"
            ),
            Self::TraitInTwoParts { class, name, parts: [first, second] } => write!(
                f,
                "the parts `{first}` and `{second}` of `{class}` both implement `{name}`, and only \
                 one could be found as that: put `implements({name})` on `{class}`, and call both \
                 from its `impl`"
            ),
            Self::PartNotHeld { part } => write!(
                f,
                "no registered class holds the part `{part}`: register a class that has it in a \
                 `#[part]` field"
            ),
            Self::BadTimeScale { scale } => {
                write!(f, "time cannot be scaled by {scale}: use a finite number, or 0 to pause")
            }
        }
    }
}

fn unregistered(f: &mut fmt::Formatter<'_>, class: &str) -> fmt::Result {
    write!(f, "`{class}` is not registered: add `.register::<{class}>()` to the world's builder")
}

/// Why an entity was not spawned.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpawnError {
    /// The class is not registered.
    #[non_exhaustive]
    Unregistered {
        /// The class.
        class: &'static str,
    },
    /// The class is a singleton, and one is alive.
    #[non_exhaustive]
    SecondSingleton {
        /// The class.
        class: &'static str,
    },
    /// Every id is in use, or is waiting to be freed.
    #[non_exhaustive]
    WorldFull {
        /// The class.
        class: &'static str,
        /// The world's entity limit.
        limit: u32,
    },
    /// The parent is destroyed or unknown.
    #[non_exhaustive]
    DeadParent {
        /// The class.
        class: &'static str,
    },
    /// The class is synced, and this world is a client.
    #[non_exhaustive]
    NotServer {
        /// The class.
        class: &'static str,
    },
    /// The tick is being replayed, and its first run did the spawn.
    #[non_exhaustive]
    Replaying {
        /// The class.
        class: &'static str,
    },
    /// The world is being cleared, shut down or dropped.
    #[non_exhaustive]
    Clearing {
        /// The class.
        class: &'static str,
    },
    /// The struct is a part, and not a class.
    #[non_exhaustive]
    Part {
        /// The part.
        part: &'static str,
    },
}

impl fmt::Display for SpawnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unregistered { class } => unregistered(f, class),
            Self::SecondSingleton { class } => write!(
                f,
                "`{class}` is a singleton, and one is alive: find it with `singleton::<{class}>()`, \
                 or destroy it first"
            ),
            Self::WorldFull { class, limit } => write!(
                f,
                "no room for a `{class}`: the world is at its limit of {limit} entities (a destroyed \
                 one counts until its id is freed): raise `.entity_limit(..)` on the world's builder"
            ),
            Self::DeadParent { class } => write!(
                f,
                "a `{class}` cannot be spawned under a parent that is not alive: check `is_alive` first"
            ),
            Self::NotServer { class } => write!(
                f,
                "spawning a `{class}` on a client does nothing, because the class is synced: spawn it \
                 behind `is_server()`, use `spawn_predicted`, or mark it `#[entity(local)]`"
            ),
            Self::Replaying { class } => {
                write!(
                    f,
                    "no `{class}` is spawned in a replay, since the tick's first run did that"
                )
            }
            Self::Part { part } => write!(
                f,
                "`{part}` is a part, and cannot be spawned alone: spawn a class that has it in a \
                 `#[part]` field"
            ),
            Self::Clearing { class } => write!(
                f,
                "no `{class}` is spawned while the world is being emptied: spawn it afterwards"
            ),
        }
    }
}

/// Why a parent was not set. The tree is as it was.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParentError {
    /// The child is destroyed or unknown.
    DeadChild,
    /// The parent is destroyed or unknown.
    #[non_exhaustive]
    DeadParent {
        /// The child's class.
        child: &'static str,
    },
    /// The parent is the child, or one of its descendants.
    #[non_exhaustive]
    Cycle {
        /// The child's class.
        child: &'static str,
        /// The parent's class.
        parent: &'static str,
    },
    /// The child is synced, and this world is a client.
    #[non_exhaustive]
    NotServer {
        /// The child's class.
        child: &'static str,
    },
}

impl fmt::Display for ParentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeadChild => f.write_str("the child is not alive: check `is_alive` first"),
            Self::DeadParent { child } => write!(
                f,
                "a `{child}` cannot go under a parent that is not alive: check `is_alive` first"
            ),
            Self::Cycle { child, parent } => write!(
                f,
                "putting this `{child}` under this `{parent}` would make a cycle, since the parent is \
                 the child or one of its descendants: take the parent out with `clear_parent` first"
            ),
            Self::NotServer { child } => write!(
                f,
                "changing the parent of a `{child}` on a client does nothing, because it is synced: \
                 do it behind `is_server()`"
            ),
        }
    }
}

/// Why a reference did not resolve.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LookupError {
    /// The entity is destroyed, or on a client is out of view or has not arrived.
    Gone,
    /// The entity is not of the reference's class or trait.
    #[non_exhaustive]
    WrongClass {
        /// The entity's class.
        found: &'static str,
    },
    /// The entity's hook is running, or `with` has lent it out.
    Running,
}

impl fmt::Display for LookupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gone => f.write_str("the entity is destroyed, or is not in this world"),
            Self::WrongClass { found } => {
                write!(
                    f,
                    "the entity is a `{found}`, not what the reference says: check it with `cast`"
                )
            }
            Self::Running => {
                f.write_str("the entity is running or lent out: use the `self` that you were given")
            }
        }
    }
}

macro_rules! errors {
    ($($error:ty),*) => {$(
        impl Error for $error {}

        /// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
        impl fmt::Debug for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

errors!(SetupError, SpawnError, ParentError, LookupError);
