//! Keeps fields' real values while others are shown in their place.

use std::any::Any;
use std::collections::VecDeque;

/// Fields that were moved out of entities, to go back in the same order. They are never flattened,
/// since a conversion to the synced form may lose something.
#[derive(Debug, Default)]
pub(crate) struct Stash {
    /// One queue for each type, so that a field costs no allocation of its own.
    queues: Vec<Box<dyn Any>>,
}

impl Stash {
    /// The stashed fields of type `T`, with `None` for one that stayed in its entity.
    pub(super) fn queue<T: 'static>(&mut self) -> &mut VecDeque<Option<T>> {
        let found = self.queues.iter().position(|queue| queue.is::<VecDeque<Option<T>>>());
        let queue = match found {
            Some(at) => &mut self.queues[at],
            None => self.queues.push_mut(Box::new(VecDeque::<Option<T>>::new())),
        };
        queue.downcast_mut().expect("it was found or made by this type")
    }
}

/// What a reader does with the selected fields, in place of overwriting them.
#[derive(Debug)]
pub(crate) enum Swap<'a> {
    /// Moves each to the stash, and reads another into its place.
    Out(&'a mut Stash),
    /// Moves each back.
    Back(&'a mut Stash),
}
