//! The spans that a profiler sees with the feature `tracing`. Without it none of this is compiled.
//!
//! Only one hook's span is entered on a thread at a time. Whatever runs another hook meanwhile
//! leaves that span first, and enters it again afterwards.

use std::cell::Cell;

use tracing::span::EnteredSpan;
use tracing::{Dispatch, Id, Span};

use crate::Phase;

/// A fixed target, so that users' filters do not depend on how modules are arranged.
const TARGET: &str = "entity_core::schedule::stepping";

thread_local! {
    /// The span of the hook or system that this thread is running.
    static OPEN: Cell<Option<EnteredSpan>> = const { Cell::new(None) };
}

/// A world in another thread-local may be dropped, and run hooks, when [`OPEN`] is gone.
fn replace_open(span: Option<EnteredSpan>) -> Option<EnteredSpan> {
    OPEN.try_with(|open| open.replace(span)).ok().flatten()
}

/// Enters a span for a hook, in place of any other hook's, until the guard is dropped.
pub(crate) fn enter_hook(class: &'static str, hook: &'static str) -> Guard {
    let guard = leave_hook();
    replace_open(Some(tracing::info_span!(target: TARGET, "hook", class, hook).entered()));
    guard
}

/// Leaves the span of the running hook, if there is one, until the guard is dropped.
pub(crate) fn leave_hook() -> Guard {
    match replace_open(None) {
        Some(span) if is_innermost(&span) => Guard { left: Some(span.exit()), kept: None },
        kept => Guard { left: None, kept },
    }
}

/// False if the hook has entered a span of its own. Profilers need spans to be left innermost
/// first, so the hook's then stays entered.
fn is_innermost(span: &Span) -> bool {
    let is_current = |(id, subscriber): (&Id, &Dispatch)| {
        subscriber.current_span().id().is_none_or(|current| current == id)
    };
    span.with_subscriber(is_current).unwrap_or(true)
}

/// Puts back the span that was open before it, also on a panic.
#[must_use]
pub(crate) struct Guard {
    left: Option<Span>,
    kept: Option<EnteredSpan>,
}

impl Drop for Guard {
    fn drop(&mut self) {
        drop(replace_open(None));
        replace_open(self.left.take().map(Span::entered).or(self.kept.take()));
    }
}

/// The span of the phase whose jobs are running.
#[derive(Default)]
pub(crate) struct PhaseSpan {
    phase: Option<Phase>,
    span: Option<EnteredSpan>,
}

impl PhaseSpan {
    pub(crate) fn move_to(&mut self, phase: Option<Phase>) {
        if self.phase != phase {
            self.phase = phase;
            // The old span must close first, or it would be the new one's parent.
            self.span = None;
            self.span =
                phase.map(|phase| tracing::info_span!(target: TARGET, "phase", ?phase).entered());
        }
    }
}
