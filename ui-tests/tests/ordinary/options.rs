//! Each option reaches the class that the world registers.

use std::net::Ipv4Addr;

use entity_core::extend::{self, Audience, Blend, RpcTarget};
use entity_core::prelude::*;

use crate::{copy_synced, info, stepped};

#[derive(Default, SyncValue)]
struct Controls {
    #[sync(press)]
    jump: bool,
    crouch: bool,
}

#[test]
fn input_implies_prediction_unless_the_class_is_local() {
    #[entity(input = Controls)]
    struct Player;

    #[entity(local, input = Controls)]
    struct Cursor;

    let (world, player) = stepped::<Player>(0);
    let class = info(&world, player);
    assert!(class.predicted && !class.local && !class.singleton && !class.update_on_client);
    let leaves = &class.input.as_ref().unwrap().schema.root().leaves;
    assert_eq!(leaves.iter().map(|leaf| leaf.press).collect::<Vec<_>>(), [true, false]);

    let (world, cursor) = stepped::<Cursor>(0);
    let class = info(&world, cursor);
    assert!(class.local && !class.predicted && class.input.is_some());
}

#[test]
fn a_singleton_is_found_without_a_reference() {
    #[entity(singleton, update_on_client)]
    struct Weather;

    let (world, weather) = stepped::<Weather>(0);
    assert_eq!(world.singleton_ref::<Weather>(), Some(weather));
    assert!(info(&world, weather).update_on_client);
}

#[test]
fn field_options_reach_the_schema() {
    const STEP: f32 = 0.25;

    #[entity(predicted)]
    struct Ship {
        #[sync(quantize = STEP, interpolate, rewind)]
        x: f32,
        #[sync(quantize = 2, interpolate = degrees, others_only)]
        heading: f32,
        #[sync(interpolate = radians, owner_only, group = "helm")]
        rudder: f32,
        #[sync(predict = false)]
        hull: u8,
    }

    let (world, ship) = stepped::<Ship>(0);
    let class = info(&world, ship);
    let leaves = class.schema.root().leaves.iter().map(|leaf| (leaf.step, leaf.blend));
    let expected = [
        (Some(0.25), Some(Blend::Linear)),
        (Some(2.0), Some(Blend::Degrees)),
        (None, Some(Blend::Radians)),
        (None, None),
    ];
    assert_eq!(leaves.collect::<Vec<_>>(), expected);

    let fields = class.fields.iter().map(|it| (it.audience, it.group, it.predicted, it.rewind));
    let expected = [
        (Audience::All, None, true, true),
        (Audience::Others, None, false, false),
        (Audience::Owner, Some("helm"), true, false),
        (Audience::All, None, false, false),
    ];
    assert_eq!(fields.collect::<Vec<_>>(), expected);
}

#[test]
fn a_foreign_type_syncs_and_is_watched_by_conversion() {
    #[entity]
    struct Beacon {
        #[sync(as = u32)]
        #[init(Ipv4Addr::UNSPECIFIED)]
        address: Ipv4Addr,
        old: Option<Ipv4Addr>,
    }

    #[entity]
    impl Beacon {
        #[on_change(address)]
        fn remember(&mut self, change: Change<Ipv4Addr>) {
            self.old = (!change.is_initial()).then(|| *change.old());
        }
    }

    let (mut world, blank) = stepped::<Beacon>(1);
    let set = world.spawn::<Beacon>(|beacon| beacon.address = Ipv4Addr::LOCALHOST);
    copy_synced(&mut world, set, blank);
    assert_eq!(world.get(blank).unwrap().address, Ipv4Addr::LOCALHOST);

    world.step();
    world.get_mut(set).unwrap().address = Ipv4Addr::BROADCAST;
    world.step();
    assert_eq!(world.get(set).unwrap().old, Some(Ipv4Addr::LOCALHOST));
}

#[test]
fn only_a_rollback_field_is_restored() {
    #[entity(predicted)]
    struct Gun {
        #[rollback]
        cooldown: u8,
        flashes: u8,
    }

    let (mut world, gun) = stepped::<Gun>(0);
    let saved = extend::save_rollback(&mut world, gun.id());
    *world.get_mut(gun).unwrap() = Gun { cooldown: 5, flashes: 1 };
    extend::restore_rollback(&mut world, gun.id(), &saved);
    let gun = world.get(gun).unwrap();
    assert_eq!((gun.cooldown, gun.flashes), (0, 1));
}

#[test]
fn phase_options_reach_the_schedule() {
    const EARLY: i32 = -1;

    #[entity]
    struct Robot {
        log: Vec<(&'static str, f32)>,
    }

    #[entity]
    impl Robot {
        fn on_update(&mut self, ts: f32) {
            self.log.push(("update", ts));
        }

        #[phase(Control, runner = "capture", priority = EARLY)]
        fn look(&mut self, ts: f32) {
            self.log.push(("look", ts));
        }

        #[phase(enabled = false)]
        fn on_late_update(&mut self, ts: f32) {
            self.log.push(("late update", ts));
        }

        #[phase(Validation)]
        fn on_post_update(&mut self, ts: f32) {
            self.log.push(("post update", ts));
        }
    }

    let (world, robot) = stepped::<Robot>(1);
    let expected = [("look", 1.0 / 30.0), ("update", 0.02), ("post update", 0.02)];
    assert_eq!(world.get(robot).unwrap().log, expected);
}

#[test]
fn each_rpc_has_its_target() {
    #[entity]
    struct Radio;

    #[entity]
    impl Radio {
        #[rpc(all)]
        fn announce(&mut self) {}
        #[rpc(owner)]
        fn whisper(&mut self) {}
        #[rpc(others)]
        fn gossip(&mut self) {}
        #[rpc(server)]
        fn report(&mut self) {}
    }

    let (world, radio) = stepped::<Radio>(0);
    let rpcs: Vec<_> = info(&world, radio).rpcs.iter().map(|rpc| (rpc.name, rpc.target)).collect();
    let expected = [
        ("announce", RpcTarget::All),
        ("whisper", RpcTarget::Owner),
        ("gossip", RpcTarget::Others),
        ("report", RpcTarget::Server),
    ];
    assert_eq!(rpcs, expected);
}

#[test]
fn a_class_is_reached_through_each_of_its_traits() {
    #[entity]
    trait Named {
        fn name(&self) -> &str;
    }

    #[entity]
    trait Loud: Named {
        fn shout(&self) -> String {
            self.name().to_uppercase()
        }
    }

    #[entity(implements(Named, Loud))]
    struct Dog;

    impl Named for Dog {
        fn name(&self) -> &str {
            "rex"
        }
    }

    impl Loud for Dog {}

    let (world, _) = stepped::<Dog>(0);
    assert_eq!(world.iter::<dyn Named>().next().unwrap().1.name(), "rex");
    assert_eq!(world.iter::<dyn Loud>().next().unwrap().1.shout(), "REX");
}
