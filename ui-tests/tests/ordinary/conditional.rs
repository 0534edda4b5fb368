//! `#[cfg]` and `#[cfg_attr]`: one class, built with a flag on and with it off.

use entity_core::prelude::*;

use crate::{deliver, info, stepped, synced_fields};

macro_rules! lamp {
    ($module:ident, $flag:meta) => {
        mod $module {
            use entity_core::prelude::*;

            #[cfg($flag)]
            type Lumens = u32;

            #[entity]
            pub struct Lamp {
                #[cfg($flag)]
                #[sync]
                #[init(800)]
                pub lumens: Lumens,
                #[cfg_attr($flag, sync, init(7))]
                pub hue: u8,
                pub log: Vec<&'static str>,
            }

            #[entity]
            impl Lamp {
                #[cfg($flag)]
                fn on_constructed(&mut self) {
                    self.log.push("constructed");
                }

                #[cfg(not($flag))]
                fn on_create(&mut self) {
                    self.log.push("created");
                }

                #[cfg_attr($flag, phase(priority = 1))]
                fn on_update(&mut self, #[cfg($flag)] _ts: f32) {
                    self.log.push("update");
                }

                #[cfg_attr($flag, phase(Control))]
                pub fn flicker(&mut self) {
                    self.log.push("flicker");
                }

                #[cfg($flag)]
                fn on_late_update(&mut self) {
                    self.log.push("late update");
                }

                #[cfg($flag)]
                #[on_change(lumens)]
                fn adjust(&mut self, _: Change<Lumens>) {
                    self.log.push("adjust");
                }

                #[rpc(all)]
                #[cfg($flag)]
                pub fn dim(&mut self, lumens: Lumens) {
                    self.lumens = lumens;
                }
            }
        }
    };
}

lamp!(on, test);
lamp!(off, not(test));

#[test]
fn with_the_flag_on_its_fields_and_hooks_are_there() {
    let (mut world, lamp) = stepped::<on::Lamp>(1);
    assert_eq!(synced_fields(&world, lamp), ["lumens", "hue"]);
    assert_eq!(world.get(lamp).unwrap().lumens, 800);
    deliver(&mut world, lamp, on::Lamp::dim_rpc(200));
    let lamp = world.get(lamp).unwrap();
    assert_eq!((lamp.lumens, lamp.hue), (200, 7));
    assert_eq!(lamp.log, ["constructed", "adjust", "flicker", "update", "late update"]);
}

#[test]
fn with_the_flag_off_it_is_as_if_they_had_never_been_written() {
    let (mut world, lamp) = stepped::<off::Lamp>(1);
    assert!(synced_fields(&world, lamp).is_empty());
    assert!(info(&world, lamp).rpcs.is_empty());
    let lamp = world.get_mut(lamp).unwrap();
    assert_eq!(lamp.hue, 0);
    assert_eq!(lamp.log, ["created", "update"]);
    lamp.flicker();
    assert_eq!(lamp.log.last(), Some(&"flicker"));
}

#[test]
fn a_mistake_behind_a_flag_that_is_off_is_no_error() {
    #[entity]
    struct Clock(#[cfg(false)] Missing, #[sync] u8);

    #[entity]
    impl Clock {
        #[cfg(false)]
        async fn on_update(self) -> Missing {}

        #[cfg(true)]
        fn on_update(&mut self) {
            self.0 += 1;
        }
    }

    let (world, clock) = stepped::<Clock>(2);
    assert_eq!(synced_fields(&world, clock), ["0"]);
    assert_eq!(world.get(clock).unwrap().0, 2);
}
