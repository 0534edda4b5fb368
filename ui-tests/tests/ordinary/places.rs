//! Where a class may be declared, and in what shape. Most other tests declare theirs in a function.

use entity_core::prelude::*;

use crate::{copy_synced, deliver, info, stepped, synced_fields};

#[test]
fn a_unit_struct_is_a_whole_class() {
    #[entity]
    struct Marker;

    let (mut world, marker) = stepped::<Marker>(1);
    assert!(world.is_alive(marker));
    world.destroy(marker);
    assert!(world.get(marker).is_none());
}

#[test]
fn a_tuple_structs_fields_go_by_position() {
    #[entity]
    struct Score(
        Vec<u32>,
        #[sync]
        #[init(3)]
        u32,
    );

    #[entity]
    impl Score {
        #[on_change(1)]
        fn record(&mut self, change: Change<u32>) {
            self.0.push(*change.current());
        }
    }

    let (world, score) = stepped::<Score>(1);
    assert_eq!(world.get(score).unwrap().0, [3]);
}

#[test]
fn the_impl_may_be_in_another_module() {
    mod game {
        #[entity_core::entity]
        pub struct Clock {
            #[sync]
            pub steps: u8,
        }

        mod ticking {
            #[entity_core::entity]
            impl super::Clock {
                fn on_update(&mut self) {
                    self.steps += 1;
                }
            }
        }
    }

    let (world, clock) = stepped::<game::Clock>(2);
    assert_eq!(world.get(clock).unwrap().steps, 2);
}

#[test]
fn every_part_may_be_a_fragment_of_macro_rules() {
    macro_rules! gauge {
        (
            $vis:vis $name:ident($field:ident: $ty:ty = $first:expr, $step:literal, $option:meta),
            $class:ty, $ctx:ty, $ts:ty, $change:ty, $phase:ident, $runner:expr, $marker:meta,
            $body:block, $method:item
        ) => {
            #[entity]
            $vis struct $name {
                #[sync(quantize = $step, $option)]
                #[init($first)]
                $field: $ty,
                changes: u8,
            }

            #[entity]
            impl $class {
                #[phase($phase, runner = $runner)]
                $vis fn fill(&mut self, _: $ctx, ts: $ts) {
                    self.$field += ts;
                }

                #[on_change($field)]
                fn count(&mut self, _: $change) {
                    self.changes += 1;
                }

                fn on_destroy(&mut self) $body

                $method

                #[$marker]
                fn set(&mut self, level: $ty) {
                    self.$field = level;
                }
            }
        };
    }
    gauge! {
        pub(crate) Tank(level: f32 = 1.0 + 1.0, 0.5, interpolate),
        Tank, &mut Ctx<Self>, f32, Change<f32>, Control, "robot", rpc(all),
        {},
        #[phase(Validation)]
        fn double(&mut self) {
            self.level *= 2.0;
        }
    }

    let (mut world, tank) = stepped::<Tank>(1);
    let leaf = info(&world, tank).schema.root().leaves[0];
    assert_eq!((leaf.step, leaf.blend.is_some()), (Some(0.5), true));
    assert_eq!((world.get(tank).unwrap().level, world.get(tank).unwrap().changes), (4.04, 2));
    deliver(&mut world, tank, Tank::set_rpc(0.5));
    assert_eq!(world.get(tank).unwrap().level, 0.5);
}

#[test]
fn a_whole_item_may_be_a_fragment_of_macro_rules() {
    macro_rules! entities {
        ($($item:item)*) => { $(#[entity] $item)* };
    }
    entities! {
        struct Clock {
            #[sync]
            steps: u8,
        }

        impl Clock {
            fn on_update(&mut self) {
                self.steps += 1;
            }
        }
    }

    let (world, clock) = stepped::<Clock>(2);
    assert_eq!(world.get(clock).unwrap().steps, 2);
}

#[test]
fn a_field_may_require_its_own_class_to_be_an_entity() {
    #[derive(SyncValue)]
    struct Link<T: Entity>(EntityRef<T>);

    #[entity]
    struct Wagon {
        #[sync]
        next: Option<Link<Self>>,
        previous: Option<Link<Self>>,
    }

    let (mut world, last) = stepped::<Wagon>(0);
    let first = world.spawn::<Wagon>(|wagon| wagon.next = Some(Link(last)));
    copy_synced(&mut world, first, last);
    assert_eq!(world.get(last).unwrap().next.as_ref().unwrap().0, last);
    assert!(world.get(last).unwrap().previous.is_none());
}

#[test]
fn a_field_may_borrow_static_data() {
    struct Stats(u8);

    #[entity]
    struct Goblin {
        #[init(&Stats(7))]
        stats: &'static Stats,
        file: Option<&'static std::path::Path>,
    }

    let (world, goblin) = stepped::<Goblin>(0);
    let goblin = world.get(goblin).unwrap();
    assert_eq!((goblin.stats.0, goblin.file), (7, None));
}

#[test]
fn a_class_may_have_more_than_64_synced_fields() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[entity]
            #[derive(Debug, PartialEq)]
            struct Wide {
                $(#[sync] $field: u8,)*
                last_changes: u8,
            }

            fn number(wide: &mut Wide) {
                for (number, field) in (1..).zip([$(&mut wide.$field),*]) {
                    *field = number;
                }
            }
        };
    }
    wide! {
        a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
        d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9
        g0 g1 g2 g3 g4 g5 g6 g7 g8 g9
    }

    #[entity]
    impl Wide {
        #[on_change(g9)]
        fn count(&mut self) {
            self.last_changes += 1;
        }
    }

    let (mut world, blank) = stepped::<Wide>(1);
    let numbered = world.spawn::<Wide>(number);
    copy_synced(&mut world, numbered, blank);
    assert_eq!(synced_fields(&world, blank).len(), 70);
    let copy = world.get(blank).unwrap();
    assert_eq!((copy.a0, copy.g4, copy.g9), (1, 65, 70));

    world.step();
    world.get_mut(numbered).unwrap().a5 = 0;
    world.step();
    assert_eq!(world.get(numbered).unwrap().last_changes, 1);
    world.get_mut(numbered).unwrap().g9 = 0;
    world.step();
    assert_eq!(world.get(numbered).unwrap().last_changes, 2);
}

#[test]
fn a_class_holds_parts_from_another_crate_at_any_depth() {
    #[entity(part)]
    struct Charge {
        #[part]
        fuse: ui_tests::Fuse,
    }

    #[entity]
    struct Bomb {
        #[part]
        casing: ui_tests::Casing,
        #[part]
        charge: Charge,
    }

    let (world, bomb) = crate::stepped::<Bomb>(1);
    assert!(world.get(bomb.upcast::<ui_tests::Fuse>()).is_some());
    let fields = crate::synced_fields(&world, bomb);
    assert_eq!(fields[..2], ["charge.fuse.timer", "charge.fuse.spark.count"]);
}
