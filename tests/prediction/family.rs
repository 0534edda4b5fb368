//! Predicted spawns that have parents, children and tags.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{lossless, run, spawn_for};

#[entity(input = bool)]
struct Gun {
    fired: bool,
    family_hooks: Vec<&'static str>,
}

#[entity]
impl Gun {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.input() == Some(true) && !std::mem::replace(&mut self.fired, true) {
            let shot = ctx.spawn_predicted::<Shot>(|_| ());
            ctx.set_parent(shot, ctx.me()).unwrap();
            ctx.set_tag(shot, "shot");
        }
    }

    fn on_child_added(&mut self) {
        self.family_hooks.push("added");
    }

    fn on_child_removed(&mut self) {
        self.family_hooks.push("removed");
    }
}

#[entity(predicted)]
struct Shot;

#[entity]
struct Trail;

fn fired() -> (Sim, ClientId, EntityRef<Gun>, EntityRef<Shot>) {
    let game = || World::builder().register::<Gun>().register::<Shot>().register::<Trail>();
    let mut sim = Sim::new(game).unwrap();
    let me = sim.connect(lossless(1));
    let gun = spawn_for::<Gun>(&mut sim, me);
    run(&mut sim, 50);
    sim.client(me).set_input(gun, true);
    run(&mut sim, 50);
    let shot = sim.server().iter::<Shot>().next().unwrap().0;
    (sim, me, gun, shot)
}

#[test]
fn confirming_a_child_runs_no_family_hook_again() {
    let (mut sim, me, gun, shot) = fired();
    let client = sim.client(me);
    assert_eq!(client.get(gun).unwrap().family_hooks, ["added"]);
    assert_eq!((client.parent(shot), client.tag(shot)), (Some(gun.any()), Some("shot")));
}

#[test]
fn a_revived_spawn_has_the_servers_parent_children_and_tag() {
    let (mut sim, me, gun, shot) = fired();
    let trail = sim.server().spawn_with::<Trail>(SpawnOptions::new().parent(shot), |_| ()).unwrap();
    run(&mut sim, 30);
    sim.client(me).destroy(shot);
    assert!(!sim.client(me).is_alive(shot));
    run(&mut sim, 50);
    let client = sim.client(me);
    assert_eq!((client.parent(shot), client.tag(shot)), (Some(gun.any()), Some("shot")));
    assert_eq!(client.parent(trail), Some(shot.any()));
}
