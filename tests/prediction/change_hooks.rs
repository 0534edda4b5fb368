//! Change hooks that follow the predicted value.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{lossless, run, spawn_for};

#[derive(Default, SyncValue)]
struct Trigger {
    #[sync(press)]
    fire: bool,
}

#[entity(input = Trigger)]
struct Gun {
    #[sync]
    #[init(10)]
    ammo: u8,
    hud: Vec<(u8, u8)>,
    confirmed: Vec<u8>,
}

#[entity]
impl Gun {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.ammo -= u8::from(ctx.input().unwrap_or_default().fire);
    }

    #[on_change(ammo, predicted = true)]
    fn show(&mut self, change: Change<u8>) {
        assert_eq!(*change.current(), self.ammo);
        self.hud.push((*change.old(), self.ammo));
    }

    #[on_change(ammo)]
    fn confirm(&mut self, change: Change<u8>) {
        self.confirmed.push(*change.current());
    }
}

fn armed() -> (Sim, [ClientId; 2], EntityRef<Gun>) {
    let mut sim = Sim::new(|| World::builder().register::<Gun>()).unwrap();
    let clients = [1, 2].map(|seed| sim.connect(lossless(seed)));
    let gun = spawn_for::<Gun>(&mut sim, clients[0]);
    run(&mut sim, 100);
    (sim, clients, gun)
}

fn fire(sim: &mut Sim, owner: ClientId, gun: EntityRef<Gun>) {
    sim.client(owner).set_input(gun, Trigger { fire: true });
    run(sim, 2);
}

#[test]
fn it_runs_at_once_for_the_owner_and_not_again_when_the_server_agrees() {
    let (mut sim, [owner, other], gun) = armed();
    fire(&mut sim, owner, gun);
    let own = sim.client(owner).get(gun).unwrap();
    assert_eq!((&own.hud[..], &own.confirmed[..]), (&[(10, 10), (10, 9)][..], &[10][..]));
    run(&mut sim, 30);
    for world in [sim.client_ref(owner), sim.client_ref(other), sim.server_ref()] {
        let gun = world.get(gun).unwrap();
        assert_eq!((&gun.hud[..], &gun.confirmed[..]), (&[(10, 10), (10, 9)][..], &[10, 9][..]));
    }
}

#[test]
fn a_correction_is_one_change_and_its_replay_is_none() {
    let (mut sim, [owner, _], gun) = armed();
    sim.server().get_mut(gun).unwrap().ammo = 30;
    fire(&mut sim, owner, gun);
    fire(&mut sim, owner, gun);
    run(&mut sim, 30);
    assert_eq!(sim.client(owner).get(gun).unwrap().hud, [(10, 10), (10, 9), (9, 8), (8, 28)]);
}

#[test]
fn a_prediction_is_taken_back_when_the_entity_passes_to_another() {
    let (mut sim, [owner, other], gun) = armed();
    sim.server().set_owner(gun, other);
    fire(&mut sim, owner, gun);
    run(&mut sim, 30);
    assert_eq!(sim.client(owner).get(gun).unwrap().hud, [(10, 10), (10, 9), (9, 10)]);
}
