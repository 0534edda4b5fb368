//! Classes that share a name and their fields.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, Status};

use crate::probe::Playing;

macro_rules! crates_in {
    ($($module:ident),*) => {$(
        pub mod $module {
            #[entity_core::entity]
            pub struct Crate {
                #[sync]
                pub weight: u8,
            }
        }
    )*};
}

crates_in!(ammo, food, fuel);

/// The same classes, as another program has them.
mod elsewhere {
    crates_in!(ammo, food);
}

fn game<A: Entity, B: Entity>() -> WorldBuilder {
    World::builder().register::<A>().register::<B>()
}

fn join(client: WorldBuilder) -> (Sim, ClientId) {
    let mut sim = Sim::new(game::<ammo::Crate, food::Crate>).unwrap();
    sim.server().spawn::<food::Crate>(|it| it.weight = 7);
    let id = sim.connect_as(client, Link::perfect()).unwrap();
    sim.steps(5);
    (sim, id)
}

#[test]
fn a_client_that_has_them_in_another_order_is_refused_with_their_paths() {
    let swapped = [
        game::<food::Crate, ammo::Crate>(),
        game::<elsewhere::food::Crate, elsewhere::ammo::Crate>(),
        game::<food::Crate, fuel::Crate>(),
    ];
    for (sim, id) in swapped.map(join) {
        let DisconnectReason::Mismatch(text) = sim.ending(id) else { panic!("another reason") };
        assert!(text.contains("ammo::Crate` where") && text.contains("food::Crate`: register"));
    }
}

#[test]
fn a_client_that_keeps_them_in_other_modules_is_let_in() {
    let (mut sim, id) = join(game::<elsewhere::ammo::Crate, elsewhere::food::Crate>());
    assert_eq!(sim.client(id).iter::<elsewhere::food::Crate>().next().unwrap().1.weight, 7);
    let (sim, id) = join(game::<ammo::Crate, fuel::Crate>());
    assert_eq!(sim.status(id), &Status::Connected);
}
