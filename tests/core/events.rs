//! Subscriptions and listeners.

use std::sync::Arc;

use entity_core::Subscription;
use entity_core::prelude::*;

use crate::probe::{Hook, Probe, Probing, adopt, world_with};

#[derive(Clone, Debug, PartialEq)]
struct Ping(u8);

fn hear(probe: &mut Probe, ctx: &mut Ctx<Probe>, ping: &Ping) {
    ctx.note(format!("{} hears {} from {}", probe.name, ping.0, ctx.names(ctx.event_source())));
}

fn mourn(probe: &mut Probe, ctx: &mut Ctx<Probe>, event: &Destroyed) {
    assert!(!ctx.state(event.entity).is_destroyed());
    ctx.note(format!("{} mourns {}: {:?}", probe.name, ctx.name(event.entity), event.reason));
}

fn follow(world: &mut World, probe: EntityRef<Probe>, source: EntityRef<Probe>) -> Subscription {
    world.with(probe, |_, ctx| ctx.subscribe(source, hear)).unwrap()
}

#[test]
fn handlers_for_own_anothers_and_everyones_events_run_in_subscription_order() {
    let (mut world, [a, b, c, d]) = world_with(["A", "B", "C", "D"]);
    follow(&mut world, d, a);
    world.with(c, |_, ctx| ctx.subscribe_all(hear));
    follow(&mut world, a, a);
    world.emit(a, Ping(1));
    world.expect(&["D hears 1 from A", "C hears 1 from A", "A hears 1 from A"]);
    world.emit(b, Ping(2));
    world.broadcast(Ping(3));
    world.emit(a, "another type");
    world.expect(&["C hears 2 from B", "C hears 3 from "]);
}

#[test]
fn a_manager_hears_its_child_once_just_after_its_own_hook_returns() {
    let (mut world, [manager, child]) = world_with(["M", "C"]);
    world.with(manager, |_, ctx| {
        ctx.subscribe(child, |manager, ctx, _: &Ping| {
            manager.health += 1;
            ctx.note("M is told");
        });
    });
    world.show(&[Hook::Update]);
    world.on(manager, Hook::Update, move |manager, ctx| {
        ctx.with(child, |_, ctx| ctx.emit(ctx.me(), Ping(1))).unwrap();
        ctx.note(format!("M returns with {}", manager.health));
    });
    world.step();
    world.expect(&["M.update", "M returns with 100", "M is told", "C.update"]);
    assert_eq!(world.get(manager).unwrap().health, 101);
}

#[test]
fn an_event_reaches_every_handler_before_the_events_that_they_emit() {
    let (mut world, [a, b, c]) = world_with(["A", "B", "C"]);
    world.with(b, |_, ctx| ctx.subscribe(a, |_, ctx, _: &Ping| ctx.emit(ctx.me(), Ping(2))));
    world.with(c, |_, ctx| ctx.subscribe_all(hear));
    world.emit(a, Ping(1));
    world.expect(&["C hears 1 from A", "C hears 2 from B"]);
}

#[test]
fn a_subscription_made_in_a_handler_misses_the_event_being_handled() {
    let (mut world, [a]) = world_with(["A"]);
    world.with(a, |_, ctx| ctx.subscribe(a, move |_, ctx, _: &Ping| _ = ctx.subscribe(a, hear)));
    world.emit(a, Ping(1));
    world.emit(a, Ping(2));
    world.expect(&["A hears 2 from A"]);
}

#[test]
fn destroyed_handlers_run_just_before_on_destroy_with_the_reason() {
    let (mut world, [p, c, w]) = world_with(["P", "C", "W"]);
    adopt(&mut world, &[(c, p)]);
    world.with(p, |_, ctx| ctx.subscribe(p, mourn));
    world.with(w, |_, ctx| ctx.subscribe_all(mourn));
    world.destroy(p);
    world.expect(&[
        "C.before_parent_destroy(P)",
        "P mourns P: Destroyed",
        "W mourns P: Destroyed",
        "P.destroy",
        "W mourns C: ParentDestroyed",
        "C.destroy",
    ]);
}

#[entity]
struct Pebble {}

#[test]
fn an_entity_with_no_hooks_is_heard_as_it_is_destroyed() {
    type Subscribe = fn(&mut Ctx<Probe>, EntityRef<Pebble>) -> Subscription;
    let hearings: [Subscribe; 2] = [
        |ctx, pebble| ctx.subscribe(pebble, |probe, _, _: &Destroyed| probe.health += 1),
        |ctx, _| ctx.subscribe_all(|probe, _, _: &Destroyed| probe.health += 1),
    ];
    for subscribe in hearings {
        let mut world = crate::probe::builder().register::<Pebble>().build().unwrap();
        let (probe, pebble) = (world.probe("A"), world.spawn::<Pebble>(|_| ()));
        world.with(probe, |_, ctx| subscribe(ctx, pebble));
        world.destroy(pebble);
        assert_eq!(world.get(probe).unwrap().health, 101);
    }
}

#[test]
fn last_words_are_delivered_and_then_an_entity_is_silent_and_deaf() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    follow(&mut world, b, a);
    follow(&mut world, a, b);
    world.on(a, Hook::Destroy, move |_, ctx| {
        ctx.emit(a, Ping(3));
        ctx.emit(b, Ping(4));
    });
    world.with(a, |_, ctx| {
        ctx.emit(a, Ping(1));
        ctx.destroy(a);
        ctx.emit(a, Ping(2));
    });
    world.expect(&["B hears 1 from A", "A.destroy", "B hears 2 from A", "B hears 3 from A"]);

    world.step();
    let heir = world.probe("Heir");
    assert_eq!(heir.id().index(), a.id().index());
    for source in [a, b, heir] {
        world.emit(source, Ping(5));
    }
    world.expect(&["Heir.constructed"]);
}

#[test]
fn a_handler_is_dropped_when_either_end_dies_or_it_is_cancelled() {
    for ending in 0..3 {
        let (mut world, [a, b]) = world_with(["A", "B"]);
        let token = Arc::new(());
        let held = Arc::clone(&token);
        let handler = move |_: &mut Probe, _: &mut Ctx<Probe>, _: &Ping| drop(Arc::clone(&held));
        let subscription = world.with(a, |_, ctx| ctx.subscribe(b, handler)).unwrap();
        world.emit(b, Ping(1));
        assert_eq!(Arc::strong_count(&token), 2);
        match ending {
            0 => _ = world.destroy(a),
            1 => _ = world.destroy(b),
            _ => world.unsubscribe(subscription),
        }
        assert_eq!(Arc::strong_count(&token), 1, "ending {ending}");
    }
}

#[test]
fn an_event_is_dropped_once_it_is_delivered() {
    let (mut world, [a]) = world_with(["A"]);
    let token = Arc::new(());
    world.with(a, |_, ctx| ctx.subscribe(a, |_, ctx, _: &Arc<()>| ctx.note("heard")));
    world.emit(a, Arc::clone(&token));
    world.expect(&["heard"]);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_handler_can_cancel_itself_and_one_that_has_not_had_its_turn() {
    let (mut world, [a, b, c]) = world_with(["A", "B", "C"]);
    let first = world.with(a, |_, ctx| {
        ctx.subscribe(a, |_, ctx, _: &Ping| {
            let cancelled = ctx.remove_resource::<[Subscription; 2]>().unwrap();
            cancelled.into_iter().for_each(|subscription| ctx.unsubscribe(subscription));
        })
    });
    let second = follow(&mut world, b, a);
    follow(&mut world, c, a);
    world.insert_resource([first.unwrap(), second]);
    world.emit(a, Ping(1));
    world.unsubscribe(second);
    world.emit(a, Ping(2));
    world.expect(&["C hears 1 from A", "C hears 2 from A"]);
}

#[test]
fn the_main_loop_hears_events_from_when_it_starts_to_listen() {
    let mut world = crate::probe::builder().register::<Pebble>().build().unwrap();
    let (a, pebble) = (world.probe("A"), world.spawn::<Pebble>(|_| ()));
    world.emit(a, Ping(0));
    let (pings, destroys) = (world.listen::<Ping>(), world.listen::<Destroyed>());
    world.on(a, Hook::Update, move |_, ctx| ctx.emit(a, Ping(1)));
    world.step();
    world.broadcast(Ping(2));
    world.destroy(pebble);
    drop(world);

    assert_eq!(pings.drain().collect::<Vec<_>>(), [(Some(a.any()), Ping(1)), (None, Ping(2))]);
    assert_eq!(pings.drain().count(), 0);
    let destroys: Vec<_> =
        destroys.drain().map(|(_, event)| (event.entity, event.reason)).collect();
    assert_eq!(
        destroys,
        [(pebble.any(), DestroyReason::Destroyed), (a.any(), DestroyReason::WorldDropped)]
    );
}
