//! Adding what an extension knows to an inspection.

use std::fmt;

use crate::inspect::Fact;
use crate::scope::Sealed;
use crate::storage::{WorldMut, WorldRef};
use crate::{EntityId, Scope, WorldBuilder};

/// Has `observer` push its facts about each entity that is [inspected](Scope::inspect).
///
/// That may be inside a hook, and the entity may be running or dying. A fork shares the observer
/// and hands it the fork, so it should read what it says from the world, and not capture it.
///
/// ```
/// use entity_core::inspect::Fact;
/// use entity_core::{extend, prelude::*};
///
/// #[entity]
/// struct Wolf;
///
/// let builder = extend::on_inspect(World::builder().register::<Wolf>(), |world, id, facts| {
///     let wolf = EntityRef::<Wolf>::from_id(id);
///     facts.push(Fact::new("cubs", world.children(wolf).count()));
/// });
/// let mut world = builder.build()?;
/// let wolf = world.spawn::<Wolf>(|_| ());
/// assert_eq!(world.inspect(wolf).unwrap().fact("cubs"), Some("0"));
/// # Ok::<(), entity_core::SetupError>(())
/// ```
pub fn on_inspect(
    mut builder: WorldBuilder,
    observer: impl Fn(&ReadOnlyWorld<'_>, EntityId, &mut Vec<Fact>) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers_mut().inspect.push(Box::new(observer));
    builder
}

/// The world or the `Ctx` that was asked for an inspection, with all of [`Scope`] that takes `&self`.
pub struct ReadOnlyWorld<'a>(pub(crate) WorldRef<'a>);

impl Sealed for ReadOnlyWorld<'_> {
    const __OUTSIDE_HOOKS: bool = false;

    fn __world(&self) -> WorldRef<'_> {
        self.0
    }

    fn __world_mut(&mut self) -> WorldMut<'_> {
        unreachable!("a `ReadOnlyWorld` is only ever handed out behind `&`")
    }
}

impl Scope for ReadOnlyWorld<'_> {}

impl fmt::Debug for ReadOnlyWorld<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOnlyWorld").finish_non_exhaustive()
    }
}
