//! Saves that open in every later release of a game, and levels from scene files.
//!
//! ```
//! use entity_core::prelude::*;
//! use entity_save::Scene;
//!
//! #[entity(save)]
//! struct Chest {
//!     #[sync]
//!     #[save(was = "gold")]
//!     coins: u32,
//!     #[save]
//!     key: Option<EntityRef>,
//!     is_hovered: bool, // not saved
//! }
//!
//! let game = || World::builder().register::<Chest>().build();
//! let mut world = game()?;
//! let scene = Scene::from_bytes(br#"[(tag: "hoard", entity: Chest(coins: 30))]"#)?;
//! scene.spawn(&mut world)?;
//! let bytes = entity_save::save(&world)?;
//!
//! let mut later = game()?;
//! entity_save::load(&mut later, &bytes)?;
//! assert_eq!(later.iter::<Chest>().map(|(_, chest)| chest.coins).sum::<u32>(), 30);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | save and load a whole world | [`save()`] and [`load`], or [`save_to`] and [`load_from`] for a file |
//! | save resources, number versions and migrate | [`Saves`] |
//! | learn what a load has dropped | [`Report`] |
//! | spawn a level or a prefab, or write one out | [`Scene`] |

mod catalog;
mod fields;
mod save;
mod scene;
mod suggest;

pub use save::{Dropped, LoadError, Report, SaveError, Saves, load, load_from, save, save_to};
pub use scene::{Scene, SceneError, Spawned};

#[cfg(doctest)]
#[doc = include_str!("../../docs/saves.md")]
struct SavesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/scenes.md")]
struct ScenesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/formats.md")]
struct FormatsManual;
