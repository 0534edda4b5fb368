//! Names that could meet those in generated code.

use entity_core::prelude::*;

use crate::{copy_synced, deliver, info, stepped, synced_fields};

#[test]
fn raw_identifiers_lose_their_prefix() {
    #[entity]
    struct r#Loop {
        #[sync]
        r#type: u8,
        changes: u8,
    }

    #[entity]
    impl r#Loop {
        fn r#on_update(&mut self) {
            self.r#type += 1;
        }

        #[on_change(r#type)]
        fn r#match(&mut self) {
            self.changes += 1;
        }

        #[rpc(all)]
        fn r#move(&mut self, r#in: u8) {
            self.r#type = r#in;
        }
    }

    let (mut world, entity) = stepped::<Loop>(1);
    assert_eq!(info(&world, entity).name, "Loop");
    assert_eq!(synced_fields(&world, entity), ["type"]);
    assert_eq!(world.get(entity).unwrap().changes, 2);
    deliver(&mut world, entity, Loop::move_rpc(9));
    assert_eq!(world.get(entity).unwrap().r#type, 9);
}

#[test]
fn two_classes_may_have_one_name() {
    macro_rules! door {
        ($module:ident, $speed:literal) => {
            mod $module {
                #[entity_core::entity]
                pub struct Door(#[sync] pub u8);

                #[entity_core::entity]
                impl Door {
                    fn on_update(&mut self) {
                        self.0 += $speed;
                    }
                }
            }
        };
    }
    door!(castle, 1);
    door!(shed, 10);

    let builder = World::builder().register::<castle::Door>().register::<shed::Door>();
    let mut world = builder.build().unwrap();
    let (slow, fast) = (world.spawn::<castle::Door>(|_| ()), world.spawn::<shed::Door>(|_| ()));
    world.step();
    assert_eq!((world.get(slow).unwrap().0, world.get(fast).unwrap().0), (1, 10));
}

#[test]
fn the_users_names_do_not_meet_generated_ones() {
    #[derive(Debug, Default, PartialEq, SyncValue)]
    struct Option {
        value: u8,
        reader: u8,
    }

    fn identity(_: Identity) -> u8 {
        5
    }

    #[entity]
    struct Class {
        #[sync]
        #[init(with = identity)]
        entity: u8,
        #[sync]
        writer: Option,
    }

    let (mut world, blank) = stepped::<Class>(0);
    let filled = world.spawn::<Class>(|class| class.writer = Option { value: 1, reader: 2 });
    copy_synced(&mut world, filled, blank);
    let blank = world.get(blank).unwrap();
    assert_eq!((blank.entity, &blank.writer), (5, &Option { value: 1, reader: 2 }));
}

#[test]
fn a_first_value_may_use_a_fields_name_for_something_else() {
    struct Stats {
        speed: u8,
    }
    const STATS: Stats = Stats { speed: 1 };

    fn speed() -> u8 {
        2
    }

    #[entity]
    struct Car {
        #[init(STATS.speed + speed() + Stats { speed: 3 }.speed + Self::BONUS)]
        speed: u8,
        #[init((1..=3).map(|speed| speed * 10).collect())]
        gears: Vec<u8>,
        #[init(speed)]
        measure: fn() -> u8,
        #[init(std::iter::repeat_with(speed).take(2).collect())]
        laps: Vec<u8>,
        #[init(format!("{speed}", speed = 9))]
        label: String,
    }

    impl Car {
        const BONUS: u8 = 4;
    }

    let (world, car) = stepped::<Car>(0);
    let car = world.get(car).unwrap();
    assert_eq!((car.speed, &car.gears[..], (car.measure)()), (10, &[10, 20, 30][..], 2));
    assert_eq!((&car.laps[..], &car.label[..]), (&[2, 2][..], "9"));
}
