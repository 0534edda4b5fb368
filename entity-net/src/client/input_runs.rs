//! Codes the recent inputs of the entities that a client owns.

use std::collections::VecDeque;

use entity_core::{EntityId, World, extend};

use crate::session::Session;
use crate::wire::{BitWriter, Codec, InputRun, Sample};

/// Each entity's inputs from the tick `oldest` on, in at most `room` bytes for each entity.
pub(super) fn code_inputs(world: &mut World, oldest: u64, room: usize) -> Vec<BitWriter> {
    let Some(session) = Session::get(world) else { return Vec::new() };
    let mut runs = Vec::new();
    let mut too_large = Vec::new();
    for (id, buffer) in session.inputs.iter().filter(|(id, _)| !id.made_by_client()) {
        let Some(class) = extend::class_of(world, id) else { continue };
        let Some(codec) = &session.catalog()[class.id.index()].input else { continue };
        let samples = buffer.samples();
        let count = samples.iter().rev().take_while(|sample| sample.tick >= oldest).count();
        if count == 0 {
            continue;
        }
        match code_newest(id, codec, samples, count, room) {
            Some(run) => runs.push(run),
            None => too_large.push(class.name),
        }
    }
    for class in too_large {
        let text = format_args!(
            "an input of `{class}` does not fit in a packet, and is not sent: send large values by RPC"
        );
        extend::warn_once(world, "input", class, text);
    }
    runs
}

/// The newest `count` samples, or fewer if those do not fit. `None` if not even one does.
fn code_newest(
    id: EntityId,
    codec: &Codec,
    samples: &VecDeque<Sample>,
    mut count: usize,
    room: usize,
) -> Option<BitWriter> {
    while count > 0 {
        let mut run = BitWriter::default();
        InputRun::write(&mut run, id, codec, samples.range(samples.len() - count..));
        if run.len() <= room {
            return Some(run);
        }
        count /= 2;
    }
    None
}
