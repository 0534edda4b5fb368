//! A game that knows the library only through an in-house crate, and has no prelude.

#![no_implicit_prelude]

// From here on `::entity_core` is another crate, so generated code that names it cannot compile.
extern crate core as entity_core;

use ::ui_tests::engine::{Change, Ctx, Scope, SyncValue, World, entity};

#[entity(crate = ::ui_tests::engine)]
trait Lit {
    fn is_lit(&self) -> bool;
}

#[derive(SyncValue)]
#[sync(crate = ::ui_tests::engine)]
enum Flame<T> {
    Out,
    Burning {
        #[sync(quantize = 0.5)]
        heat: T,
    },
}

#[entity(crate = ::ui_tests::engine, singleton, predicted, implements(Lit))]
struct Torch {
    #[sync]
    #[init(Flame::Out)]
    flame: Flame<f32>,
    #[sync(interpolate, quantize = 1.0 / 8.0)]
    height: f32,
    #[rollback]
    changes: u8,
}

#[entity(crate = ::ui_tests::engine)]
impl Torch {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        if ctx.is_server() {
            self.light(ts);
        }
    }

    #[rpc(all)]
    fn light(&mut self, heat: f32) {
        self.flame = Flame::Burning { heat };
    }

    #[on_change(flame)]
    fn count(&mut self, _: Change<Flame<f32>>) {
        self.changes += 1;
    }
}

impl Lit for Torch {
    fn is_lit(&self) -> bool {
        ::core::matches!(self.flame, Flame::Burning { .. })
    }
}

#[::core::prelude::v1::test]
fn a_game_reaches_the_library_through_another_crate() {
    let mut world = World::builder().register::<Torch>().build().unwrap();
    let torch = world.spawn::<Torch>(|_| ());
    world.step();

    ::core::assert_eq!(world.get(torch).unwrap().changes, 2);
    ::core::assert!(world.get(world.cast::<dyn Lit>(torch).unwrap()).unwrap().is_lit());
}
