//! Motion like a real game's, made once and then played to each library.

pub mod recording;
pub mod skirmish;

use std::collections::BTreeMap;

/// One thing in one frame.
pub trait Actor: Copy {
    /// The same in each frame in which it exists.
    fn id(&self) -> u64;
}

/// Keeps one of a library's entities, named by a `Handle`, for each actor of the present frame.
pub struct Cast<Handle>(BTreeMap<u64, Handle>);

impl<Handle: Copy> Cast<Handle> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Moves on to a frame, which is sorted by id. `show` gets each actor's entity if it has one,
    /// and gives it, or a new one.
    pub fn play<A: Actor, World>(
        &mut self,
        world: &mut World,
        frame: &[A],
        destroy: impl Fn(&mut World, Handle),
        show: impl Fn(&mut World, Option<Handle>, &A) -> Handle,
    ) {
        let is_gone = |id: &u64, _: &mut Handle| frame.binary_search_by_key(id, A::id).is_err();
        self.0.extract_if(.., is_gone).for_each(|(_, handle)| destroy(world, handle));
        for actor in frame {
            let handle = show(world, self.0.get(&actor.id()).copied(), actor);
            self.0.insert(actor.id(), handle);
        }
    }
}
