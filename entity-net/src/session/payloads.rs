//! The payloads of `#[sync(press)]` options, which wait for a tick each.

use std::collections::VecDeque;
use std::ops::Range;

use entity_core::extend::{Layout, List, Records};

/// How many payloads of one option may wait.
pub(crate) const MOST_PAYLOADS: usize = 64;

/// One `Some`.
#[derive(Clone, Debug)]
struct Payload {
    /// Where its option is in `input`.
    words: Range<usize>,
    lists: Range<usize>,
    /// The whole input that it came in, so that the input's schema explains it.
    input: Records,
}

/// The payloads of one entity's input that no tick has had, oldest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Payloads(VecDeque<Payload>);

impl Payloads {
    /// Moves every payload out of `input`. False if there was no room for one, which is lost.
    pub(super) fn take_from(&mut self, layout: &Layout, input: &mut Records) -> bool {
        let mut had_room = true;
        for (words, lists) in layout.pressed_options.iter().cloned() {
            if is_none(input, &words) {
                continue;
            }
            if self.0.iter().filter(|payload| payload.words == words).count() < MOST_PAYLOADS {
                let (words, lists) = (words.clone(), lists.clone());
                self.0.push_back(Payload { words, lists, input: input.clone() });
            } else {
                had_room = false;
            }
            input.flat_mut().words[words].fill(0);
            input.flat_mut().lists[lists].fill(List::default());
        }
        had_room
    }

    /// Moves the oldest payload of each option into `input`, where that has none.
    pub(super) fn give_to(&mut self, input: &mut Records) {
        self.0.retain(|Payload { words, lists, input: source }| {
            if !is_none(input, words) {
                return true;
            }
            let (from, to) = (source.flat(), input.flat_mut());
            to.words[words.clone()].copy_from_slice(&from.words[words.clone()]);
            to.lists[lists.clone()].clone_from_slice(&from.lists[lists.clone()]);
            false
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many ticks it takes to give them all out.
    pub(super) fn ticks_to_give(&self) -> usize {
        let of_its_option =
            |one: &Payload| self.0.iter().filter(|it| it.words == one.words).count();
        self.0.iter().map(of_its_option).max().unwrap_or(0)
    }

    /// The inputs that hold the payloads.
    pub(super) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Records> {
        self.0.iter_mut().map(|payload| &mut payload.input)
    }
}

fn is_none(input: &Records, option: &Range<usize>) -> bool {
    input.flat().words[option.start] == 0
}
