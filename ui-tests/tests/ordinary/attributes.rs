//! Other derives and attributes.

use entity_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{stepped, synced_fields};

#[test]
fn other_derives_may_come_after() {
    /// A doc comment.
    #[entity]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Enemy {
        /// Another.
        #[sync]
        #[serde(default)]
        #[init(100)]
        hit_points: u16,
        #[serde(skip)]
        kills: u32,
    }

    let (world, enemy) = stepped::<Enemy>(1);
    let enemy = world.get(enemy).unwrap().clone();
    let json = serde_json::to_string(&enemy).unwrap();
    assert_eq!(json, r#"{"hitPoints":100}"#);
    assert_eq!(serde_json::from_str::<Enemy>(&json).unwrap(), enemy);
}

#[test]
fn other_derives_may_come_before() {
    #[derive(Clone, Debug, Default, Serialize)]
    #[serde(transparent)]
    #[entity]
    #[repr(transparent)]
    struct Enemy {
        #[init(100)]
        #[sync]
        health: u16,
    }

    let (world, enemy) = stepped::<Enemy>(1);
    assert_eq!(synced_fields(&world, enemy), ["health"]);
    assert_eq!(serde_json::to_string(world.get(enemy).unwrap()).unwrap(), "100");
    assert_eq!(format!("{:?}", Enemy::default()), "Enemy { health: 0 }");
}

#[test]
fn the_struct_gains_no_fields_and_keeps_its_own_new() {
    #[entity]
    struct Enemy {
        #[sync]
        health: u16,
    }

    #[entity]
    impl Enemy {
        const FULL: u16 = 100;

        fn new() -> Self {
            Self { health: Self::FULL }
        }
    }

    assert_eq!(size_of::<Enemy>(), size_of::<u16>());
    assert_eq!(Enemy::new().health, 100);
}

#[test]
fn a_hook_keeps_its_own_attributes() {
    #[entity]
    struct Clock {
        steps: u8,
    }

    #[entity]
    impl Clock {
        #![allow(unused_variables)]

        /// A doc comment.
        #[inline(never)]
        #[rustfmt::skip]
        pub(crate) fn on_update(&mut self, ts: f32) { self.steps += 1; }
    }

    let (world, clock) = stepped::<Clock>(3);
    assert_eq!(world.get(clock).unwrap().steps, 3);
}

#[test]
fn an_attribute_of_the_users_may_be_named_save() {
    use core::prelude::v1::derive as save;

    #[entity]
    #[save(Clone)]
    struct Copied {
        #[sync]
        size: u8,
    }

    let mut world = World::builder().register::<Copied>().build().unwrap();
    world.spawn::<Copied>(|_| ());
    assert!(world.fork().is_ok());
}
