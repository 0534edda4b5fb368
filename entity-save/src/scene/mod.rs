//! Scenes. `docs/formats.md` specifies their text.
//!
//! | Step | Module |
//! |---|---|
//! | text to a list of entities, with no world | `outline` |
//! | that list to entities, for each copy | `spawn` |
//! | entities to text | `write` |
//! | RON, with no unknown or repeated field passed over | `syntax`, `strict`, `duplicates` |

mod duplicates;
mod error;
mod outline;
mod spawn;
mod strict;
mod syntax;
mod write;

use std::fmt;
use std::sync::Arc;

use entity_core::{EntityRef, Scope, World};
pub use error::SceneError;
use outline::Outline;
pub use spawn::Spawned;

/// Entities as text, to spawn any number of times: a level, or a prefab.
///
/// It belongs to no world, and a clone shares its text. As a string it is that text.
///
/// ```
/// use entity_core::prelude::*;
/// use entity_save::Scene;
///
/// #[entity(save)]
/// struct Den;
///
/// #[entity(save)]
/// struct Wolf {
///     #[save]
///     home: Option<EntityRef<Den>>,
/// }
///
/// let scene = Scene::from_bytes(br#"[
///     (name: "den", entity: Den(), children: [
///         (name: "wolf", entity: Wolf(home: Some("den"))),
///     ]),
/// ]"#)?;
/// let mut world = World::builder().register::<Den>().register::<Wolf>().build()?;
/// let spawned = scene.spawn(&mut world)?;
/// let wolf = spawned.get::<Wolf>("wolf").unwrap();
/// assert_eq!(world.get(wolf).unwrap().home, spawned.get("den"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "prefab", alias = "level")]
#[derive(Clone)]
pub struct Scene(Arc<Outline>);

impl Scene {
    /// Reads a scene's syntax and names. Its classes and fields are checked when it is spawned.
    ///
    /// The bytes are UTF-8, or UTF-16 after a byte order mark.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        Self::from_text(syntax::decode(bytes)?)
    }

    /// The entities of the world's `#[entity(save)]` classes, with the fields that differ from their
    /// constructors'.
    ///
    /// # Errors
    ///
    /// If a value cannot be written, or not read back from what it writes.
    pub fn from_world(world: &World) -> Result<Self, SceneError> {
        Self::written(world, None)
    }

    /// [`from_world`](Self::from_world) for `root` and its descendants. A reference to any other
    /// entity is dead in the scene.
    pub fn from_subtree<T: ?Sized>(world: &World, root: EntityRef<T>) -> Result<Self, SceneError> {
        Self::written(world, Some(root.any()))
    }

    /// Reads the text back, so that what would fail in a later spawn fails while the world is here.
    fn written(world: &World, root: Option<EntityRef>) -> Result<Self, SceneError> {
        let scene = Self::from_text(write::text(world, root)?).map_err(SceneError::unreadable)?;
        spawn::rehearse(&scene.0, world).map_err(SceneError::unreadable)?;
        Ok(scene)
    }

    fn from_text(text: String) -> Result<Self, SceneError> {
        Ok(Self(Arc::new(Outline::parse(text)?)))
    }

    /// Spawns a copy, as one batch: all of it is in place before the first `on_constructed`.
    ///
    /// # Errors
    ///
    /// If the scene has a mistake, or any of its entities cannot be spawned. Then none is.
    pub fn spawn(&self, scope: &mut impl Scope) -> Result<Spawned, SceneError> {
        spawn::copy(&self.0, scope, None)
    }

    /// [`spawn`](Self::spawn), with the scene's roots as children of `parent`. Destroying that
    /// unloads the copy.
    pub fn spawn_under<P: ?Sized>(
        &self,
        scope: &mut impl Scope,
        parent: EntityRef<P>,
    ) -> Result<Spawned, SceneError> {
        spawn::copy(&self.0, scope, Some(parent.id()))
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("entities", &self.0.nodes.len()).finish_non_exhaustive()
    }
}
