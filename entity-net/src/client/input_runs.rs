//! Codes the recent inputs of the entities that a client owns.

use std::collections::VecDeque;
use std::ops::Range;

use entity_core::{EntityId, World, extend};

use crate::session::Session;
use crate::wire::{BitWriter, Codec, InputCoder, InputRun, Sample};

/// The runs of one send.
#[derive(Debug, Default)]
pub(super) struct InputRuns {
    /// All of them, end to end.
    bytes: BitWriter,
    /// Where each one is among those.
    runs: Vec<Range<usize>>,
    /// Working memory.
    coder: InputCoder,
    samples: BitWriter,
}

/// Which inputs to code, and how.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wanted {
    pub(super) oldest_tick: u64,
    /// The client's next tick, if the packet will tell it.
    pub(super) next_tick: Option<u64>,
    /// The most bytes for one entity.
    pub(super) room: usize,
}

impl InputRuns {
    pub(super) fn as_bytes(&self) -> &[u8] {
        self.bytes.as_bytes()
    }

    /// Where each run is among the [bytes](Self::as_bytes).
    pub(super) fn ranges(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Codes a run for each entity that has inputs, in place of the last send's.
    pub(super) fn code(&mut self, world: &mut World, wanted: Wanted) {
        self.bytes.clear();
        self.runs.clear();
        let Some(session) = Session::get(world) else { return };
        let mut too_large = Vec::new();
        for (id, buffer) in session.inputs.iter().filter(|(id, _)| !id.made_by_client()) {
            let Some(class) = extend::class_of(world, id) else { continue };
            let Some(codec) = &session.catalog()[class.id.index()].input else { continue };
            let samples = buffer.samples();
            let count = samples.iter().rev().take_while(|it| it.tick >= wanted.oldest_tick).count();
            if count > 0 && !self.add_newest(id, codec, samples, count, wanted) {
                too_large.push(class.name);
            }
        }
        for class in too_large {
            let text = format_args!(
                "an input of `{class}` does not fit in a packet, and is not sent: send large values by RPC"
            );
            extend::warn_once(world, "input", class, text);
        }
    }

    /// Adds the newest `count` samples, or fewer if those do not fit. False if not even one does.
    fn add_newest(
        &mut self,
        entity: EntityId,
        codec: &Codec,
        samples: &VecDeque<Sample>,
        mut count: usize,
        wanted: Wanted,
    ) -> bool {
        let start = self.bytes.len();
        while count > 0 {
            self.samples.clear();
            let newest = samples.range(samples.len() - count..);
            self.coder.write(&mut self.samples, codec, wanted.next_tick, newest);
            InputRun { entity, coded: self.samples.as_bytes() }.write(&mut self.bytes);
            if self.bytes.len() - start <= wanted.room {
                self.runs.push(start..self.bytes.len());
                return true;
            }
            self.bytes.truncate(start);
            count /= 2;
        }
        false
    }
}
