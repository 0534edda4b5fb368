//! What a game says about its saves.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use entity_core::extend::Plugin;
use entity_core::{AnyEntity, Ctx, Scope, World, WorldBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cbor::{self, Reader, Writer};

pub(super) type Migration = Arc<dyn Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync>;

/// Puts a resource that has been read into the world.
pub(super) type Restore = Box<dyn FnOnce(&mut World)>;

#[derive(Clone)]
pub(super) struct Resource {
    pub(super) name: &'static str,
    type_id: TypeId,
    pub(super) write: fn(&World, &mut Writer) -> cbor::Result<()>,
    pub(super) read: fn(&mut Reader<'_>) -> cbor::Result<Restore>,
}

/// A game's name and version, its saved resources and its migrations, as a plugin. A game that has
/// none of these needs no plugin. Of several, the last counts.
///
/// ```
/// use entity_core::prelude::*;
/// use entity_save::Saves;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Score(u64);
///
/// #[entity(save)]
/// struct Chest {
///     #[save]
///     coins: u32,
/// }
///
/// let saves = Saves::new().game("caves").version(2).resource::<Score>("score").migrate(2, |ctx| {
///     // Since version 2, money is counted in pennies.
///     ctx.iter_mut::<Chest>().for_each(|(_, chest)| chest.coins *= 100);
/// });
/// let world = World::builder().register::<Chest>().plugin(saves).build()?;
/// # Ok::<(), entity_core::SetupError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Saves {
    pub(super) game: Option<String>,
    pub(super) version: u32,
    pub(super) resources: Vec<Resource>,
    /// By the version that they lead to, and then as they were added.
    migrations: Vec<(u32, Migration)>,
}

/// The world's resource. It is private, so that game code cannot take it away.
#[derive(Clone)]
struct Installed(Arc<Saves>);

impl Saves {
    /// Version 0 of a game with no name, as with no plugin.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the game, which then refuses the saves of games with other names. Never change it.
    pub fn game(self, name: impl Into<String>) -> Self {
        Self { game: Some(name.into()), ..self }
    }

    /// Sets the version that saves are stamped with. One with a higher version is refused.
    pub fn version(self, version: u32) -> Self {
        Self { version: version.max(self.version), ..self }
    }

    /// Has saves hold the world's `R`, or the lack of one, under `name`. A save from before this
    /// leaves the world's `R` as it is.
    ///
    /// # Panics
    ///
    /// If the name or the type has been given already.
    #[track_caller]
    pub fn resource<R>(mut self, name: &'static str) -> Self
    where
        R: Serialize + DeserializeOwned + Any + Send,
    {
        let type_id = TypeId::of::<R>();
        assert!(
            self.resources.iter().all(|known| known.name != name && known.type_id != type_id),
            "the resource {name:?} is saved twice: give each type once, with a name of its own"
        );
        self.resources.push(Resource {
            name,
            type_id,
            write: |world, writer| world.resource::<R>().serialize(writer),
            read: |reader| {
                let resource = Option::<R>::deserialize(reader)?;
                Ok(Box::new(|world| match resource {
                    Some(resource) => drop(world.insert_resource(resource)),
                    None => drop(world.remove_resource::<R>()),
                }))
            },
        });
        self
    }

    /// Runs `migration` when a save from before `version` is loaded, and makes the game's
    /// [version](Self::version) at least that.
    ///
    /// Migrations run by version, when every value is in place and before the first `on_constructed`.
    /// As in a hook, the hooks that they cause wait. `ctx.me()` is nobody.
    pub fn migrate(
        mut self,
        version: u32,
        migration: impl Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync + 'static,
    ) -> Self {
        let place = self.migrations.partition_point(|&(other, _)| other <= version);
        self.migrations.insert(place, (version, Arc::new(migration)));
        self.version(version)
    }

    pub(super) fn of(world: &World) -> Arc<Self> {
        world.resource().map(|Installed(saves)| Arc::clone(saves)).unwrap_or_default()
    }

    /// What a save of this version needs, in order.
    pub(super) fn migrations_since(&self, version: u32) -> impl Iterator<Item = Migration> {
        self.migrations.iter().filter(move |(to, _)| *to > version).map(|(_, it)| Arc::clone(it))
    }
}

impl Plugin for Saves {
    fn install(self, builder: WorldBuilder) -> WorldBuilder {
        builder.resource(Installed(Arc::new(self))).clone_on_fork::<Installed>()
    }
}

impl fmt::Debug for Saves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resources: Vec<_> = self.resources.iter().map(|resource| resource.name).collect();
        let mut saves = f.debug_struct("Saves");
        saves.field("game", &self.game).field("version", &self.version);
        saves.field("resources", &resources).finish_non_exhaustive()
    }
}
