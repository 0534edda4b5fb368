//! What a profiler sees of a step.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use entity_core::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[derive(Default)]
struct Profile {
    spans: Vec<String>,
    depth: usize,
    /// Each span as it is entered, indented by its depth.
    lines: Vec<String>,
}

struct Profiler(Arc<Mutex<Profile>>);

impl Subscriber for Profiler {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |_: &Field, value: &dyn Debug| write!(text, " {value:?}").unwrap());
        let spans = &mut self.0.lock().unwrap().spans;
        spans.push(text);
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, span: &Id) {
        let Profile { spans, depth, lines } = &mut *self.0.lock().unwrap();
        lines.push("  ".repeat(*depth) + &spans[span.into_u64() as usize - 1]);
        *depth += 1;
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().depth -= 1;
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

#[entity]
struct Arm;

#[entity]
impl Arm {
    fn on_update(&mut self) {}

    fn on_late_update(&mut self) {}
}

#[entity]
struct Leg;

#[entity]
impl Leg {
    fn on_update(&mut self) {}
}

#[test]
fn each_phase_is_a_span_with_one_inside_for_each_hook() {
    let mut world = World::builder().register::<Arm>().register::<Leg>().build().unwrap();
    let profile = Arc::default();
    tracing::subscriber::with_default(Profiler(Arc::clone(&profile)), || world.step());
    assert_eq!(
        profile.lock().unwrap().lines,
        [
            "phase Control",
            r#"  hook "Arm" "on_update""#,
            r#"  hook "Leg" "on_update""#,
            "phase Validation",
            r#"  hook "Arm" "on_late_update""#,
        ]
    );
}
