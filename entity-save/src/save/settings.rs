//! What a game says about its saves.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use entity_core::extend::{Plugin, saving};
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
/// none of these needs no plugin. Several add up, so each part of a game can name its own resources.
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
    ///
    /// # Panics
    ///
    /// If the game has been given another name already.
    #[track_caller]
    pub fn game(self, name: impl Into<String>) -> Self {
        let name = name.into();
        if let Some(earlier) = &self.game {
            assert!(*earlier == name, "the game is named both {earlier:?} and {name:?}: keep one");
        }
        Self { game: Some(name), ..self }
    }

    /// Sets the version that saves are stamped with. One with a higher version is refused. Of
    /// several versions that are given, the highest counts.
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
    pub fn resource<R>(self, name: &'static str) -> Self
    where
        R: Serialize + DeserializeOwned + Any + Send,
    {
        self.with_resource(Resource {
            name,
            type_id: TypeId::of::<R>(),
            write: |world, writer| world.resource::<R>().serialize(writer),
            read: |reader| {
                let resource = Option::<R>::deserialize(reader)?;
                Ok(Box::new(|world| match resource {
                    Some(resource) => drop(world.insert_resource(resource)),
                    None => drop(world.remove_resource::<R>()),
                }))
            },
        })
    }

    #[track_caller]
    fn with_resource(mut self, resource: Resource) -> Self {
        let Resource { name, type_id, .. } = resource;
        assert!(
            self.resources.iter().all(|known| known.name != name && known.type_id != type_id),
            "the resource {name:?} is saved twice: give each type once, with a name of its own"
        );
        self.resources.push(resource);
        self
    }

    /// Runs `migration` when a save from before `version` is loaded, and makes the game's
    /// [version](Self::version) at least that.
    ///
    /// Migrations run by version, when every value is in place and before the first `on_constructed`.
    /// As in a hook, the hooks that they cause wait. `ctx.me()` is nobody.
    pub fn migrate(
        self,
        version: u32,
        migration: impl Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync + 'static,
    ) -> Self {
        self.with_migration(version, Arc::new(migration))
    }

    fn with_migration(mut self, version: u32, migration: Migration) -> Self {
        let place = self.migrations.partition_point(|&(other, _)| other <= version);
        self.migrations.insert(place, (version, migration));
        self.version(version)
    }

    /// All that the two plugins say.
    fn and(mut self, later: Self) -> Self {
        if let Some(name) = later.game {
            self = self.game(name);
        }
        self = later.resources.into_iter().fold(self, Self::with_resource);
        for (version, migration) in later.migrations {
            self = self.with_migration(version, migration);
        }
        self.version(later.version)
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
    fn install(self, mut builder: WorldBuilder) -> WorldBuilder {
        let all = match saving::take_resource(&mut builder) {
            Some(Installed(earlier)) => Arc::unwrap_or_clone(earlier).and(self),
            None => self,
        };
        builder.resource(Installed(Arc::new(all))).clone_on_fork::<Installed>()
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
