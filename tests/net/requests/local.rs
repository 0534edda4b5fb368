//! Requests that cross no link: with no network, from the server itself, and from a host.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Host, RequestError, Server};

use super::game::*;
use crate::probe::{Probing, panic_of};

fn furnish(world: &mut World) -> (EntityRef<Hero>, EntityRef<Chest>) {
    (spawn_hero(world, None), world.spawn::<Chest>(|chest| chest.items = 2))
}

#[test]
fn a_world_with_no_network_and_a_server_answer_themselves() {
    let mut sim = Sim::new(game).unwrap();
    for world in [&mut game().build().unwrap(), sim.server()] {
        let (hero, chest) = furnish(world);
        assert_eq!(world.request(chest, Chest::take_rpc(hero)).try_take(), Some(Ok(Ok(Loot(1)))));
        assert_eq!(world.request(chest, Chest::lock_rpc()).try_take(), Some(Ok(())));
        let mut refused = world.request(chest, Chest::creak_rpc());
        assert_eq!(refused.try_take(), Some(Err(RequestError::NotAllowed)));

        world.with(hero, |hero, ctx| hero.loot(ctx, chest));
        world.with(hero, |hero, ctx| {
            ctx.destroy(chest);
            hero.loot(ctx, chest);
        });
        world.with(hero, |hero, ctx| hero.loot(ctx, chest));
        let gone = (Err(RequestError::Gone), [2, 2]);
        assert_eq!(world.at(hero).outcomes, [(Ok(Ok(Loot(2))), [2, 2]), gone.clone(), gone]);
    }
}

#[test]
fn an_entity_can_ask_itself_from_its_own_hook() {
    let mut world = game().build().unwrap();
    let (_, chest) = furnish(&mut world);
    world.with(chest.upcast::<Bell>(), |_, ctx| {
        let mut reply = ctx.request(ctx.me(), Bell::ring_rpc());
        assert_eq!(reply.try_take(), None);
        reply.then(ctx, |bell, _, rings| bell.rings = rings.unwrap() * 10);
    });
    assert_eq!(world.at(chest).bell.rings, 10);
}

#[test]
fn a_panic_with_no_network_ends_the_request() {
    let mut world = game().build().unwrap();
    let (hero, chest) = furnish(&mut world);
    let ask = |_: &mut Hero, ctx: &mut Ctx<Hero>| {
        ctx.request(chest, Chest::spring_rpc(Trap::Panic)).then(ctx, |hero, _, outcome| {
            hero.x += u32::from(outcome == Err(RequestError::Panicked));
        });
    };
    assert_eq!(panic_of(|| world.with(hero, ask)), "boom");
    world.step();
    assert_eq!(world.at(hero).x, 1);
}

#[test]
fn a_fork_has_its_own_copy_of_a_kept_reply_and_a_reset_takes_none_away() {
    let mut world = game().build().unwrap();
    let (hero, chest) = furnish(&mut world);
    world.with(hero, |me, ctx| me.kept = Some(ctx.request(chest, Chest::take_rpc(hero))));
    let mut fork = world.fork().unwrap();
    for world in [&mut fork, &mut world] {
        assert_eq!(world.at(hero).kept.as_mut().unwrap().try_take(), Some(Ok(Ok(Loot(1)))));
        let mut reply = world.request(chest, Chest::take_rpc(hero));
        world.reset();
        assert_eq!(reply.try_take(), Some(Ok(Ok(Loot(2)))));
        let mut stale = world.request(chest, Chest::take_rpc(hero));
        assert_eq!(stale.try_take(), Some(Err(RequestError::Gone)));
    }
}

#[test]
fn a_host_asks_like_any_client() {
    let mut server = Server::new(game(), config()).unwrap();
    let mut host = Host::join(&mut server, Client::new(game(), config()).unwrap());
    let hero = spawn_hero(server.world_mut(), Some(host.id()));
    let chest = server.world_mut().spawn::<Chest>(|chest| chest.items = 1);
    for frame in 0..30 {
        if frame == 10 {
            host.world_mut().with(hero, |hero, ctx| (0..2).for_each(|_| hero.loot(ctx, chest)));
        }
        server.step();
        host.update(&mut server);
    }
    let outcomes = [(Ok(Ok(Loot(1))), [1, 1]), (Ok(Err(Refusal::Empty)), [1, 1])];
    assert_eq!(host.world_mut().at(hero).outcomes, outcomes);
}
