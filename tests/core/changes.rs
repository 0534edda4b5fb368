//! When `#[on_change]` hooks run.

use std::time::Duration;

use entity_core::prelude::*;

use crate::probe::{Hook, Probe, Probing, adopt, builder, world, world_with};

#[test]
fn the_first_call_follows_the_whole_batch_and_runs_even_without_a_change() {
    let mut world = world();
    world.show(&[Hook::Change]);
    let a = world.probe_with("A", |a| a.health = 7);
    world.get_mut(a).unwrap().health = 9;
    world.probe("B");
    world.probe_with("Z", |z| z.on(Hook::Constructed, |z, _| z.health = 0));
    world.expect(&["A.constructed", "B.constructed", "Z.constructed"]);
    world.step();
    world.expect(&[
        "A.late",
        "B.late",
        "Z.late",
        "A.initial(100>9)",
        "B.initial(100>100)",
        "Z.initial(100>0)",
    ]);
    world.step();
    world.expect(&[]);
}

#[test]
fn a_tick_reports_its_changes_once_at_its_end_in_creation_order() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    world.show(&[Hook::Change, Hook::Update]);
    world.get_mut(b).unwrap().health = 80;
    world.get_mut(a).unwrap().health = 1;
    world.on(a, Hook::Update, |a, _| a.health = 2);
    world.on(b, Hook::Update, |_, ctx| _ = ctx.probe("C"));
    world.step();
    world.expect(&[
        "A.update",
        "B.update",
        "C.constructed",
        "C.late",
        "C.initial(100>100)",
        "A.change(100>2)",
        "B.change(100>80)",
    ]);
}

#[test]
fn a_value_that_is_put_back_within_the_tick_has_not_changed() {
    let (mut world, [a]) = world_with(["A"]);
    world.show(&[Hook::Change]);
    world.get_mut(a).unwrap().health = 99;
    world.on(a, Hook::Update, |a, _| a.health = 100);
    world.step();
    world.expect(&[]);
}

#[test]
fn changes_by_several_runners_in_one_tick_are_one_call() {
    let builder = builder().runner("fast", 200);
    let mut world =
        builder.bind::<Probe>("on_update", Binding::new().runner("fast")).build().unwrap();
    let a = world.probe("A");
    world.step();
    world.log().take();
    world.show(&[Hook::Change]);
    (0..4).for_each(|_| world.on(a, Hook::Update, |a, _| a.health -= 1));
    world.advance(Duration::from_millis(10));
    world.expect(&[]);
    world.advance(Duration::from_millis(10));
    world.expect(&["A.change(100>96)"]);
}

#[test]
fn the_last_change_is_reported_before_on_destroy() {
    let (mut world, [a]) = world_with(["A"]);
    world.show(&[Hook::Change]);
    world.get_mut(a).unwrap().health = 0;
    world.destroy(a);
    world.step();
    world.expect(&["A.change(100>0)", "A.destroy"]);
}

#[test]
fn an_entity_destroyed_by_its_change_hook_reports_its_last_change_before_the_cascade() {
    let (mut world, [p, c]) = world_with(["P", "C"]);
    adopt(&mut world, &[(c, p)]);
    world.show(&[Hook::Change]);
    world.get_mut(p).unwrap().health = 1;
    world.on(p, Hook::Change, |p, ctx| {
        p.health = 0;
        ctx.destroy(ctx.me());
    });
    world.step();
    world.expect(&[
        "P.change(100>1)",
        "P.change(1>0)",
        "C.before_parent_destroy(P)",
        "P.destroy",
        "C.destroy",
    ]);
}

#[test]
fn what_a_change_hook_writes_to_its_own_field_is_reported_in_the_next_tick() {
    let (mut world, [a]) = world_with(["A"]);
    world.show(&[Hook::Change]);
    world.get_mut(a).unwrap().health = 500;
    world.on(a, Hook::Change, |a, _| a.health = 200);
    world.step();
    world.expect(&["A.change(100>500)"]);
    world.step();
    world.expect(&["A.change(500>200)"]);
}

/// It has no step hook, so only the calls that hand it out can mark it as changed.
#[entity]
struct Door {
    #[sync]
    angle: u8,
    #[sync]
    locked: bool,
    #[sync]
    paint: u8,
    calls: Vec<String>,
}

#[entity]
impl Door {
    #[on_change(locked)]
    fn click(&mut self, change: Change<bool>) {
        self.calls.push(format!("locked {}", change.current()));
    }

    #[on_change(angle)]
    fn swing(&mut self, change: Change<u8>) {
        self.calls.push(format!("angle {}", change.current()));
    }
}

fn doors<const N: usize>() -> (World, [EntityRef<Door>; N]) {
    let mut world = World::builder().register::<Door>().build().unwrap();
    let doors = [(); N].map(|()| world.spawn::<Door>(|_| ()));
    world.step();
    world.iter_mut::<Door>().for_each(|(_, door)| door.calls.clear());
    world.step();
    (world, doors)
}

#[test]
fn only_the_hooks_of_changed_fields_run_in_the_order_of_the_impl() {
    let (mut world, [door]) = doors();
    world.with(door, |door, _| (door.angle, door.locked) = (1, true));
    world.step();
    world.with(door, |door, _| (door.angle, door.paint) = (2, 2));
    world.step();
    assert_eq!(world.get(door).unwrap().calls, ["locked true", "angle 1", "angle 2"]);
}

#[test]
fn every_way_to_write_a_field_is_noticed() {
    fn open(entity: &mut dyn AnyEntity) {
        (entity as &mut dyn std::any::Any).downcast_mut::<Door>().unwrap().angle = 9;
    }
    let writes: [fn(&mut World, EntityRef<Door>); 7] = [
        |world, door| open(world.get_mut(door).unwrap()),
        |world, door| world.with(door, |door, _| open(door)).unwrap(),
        |world, _| world.iter_mut::<Door>().for_each(|(_, door)| open(door)),
        |world, _| world.for_each::<Door>(|door, _| open(door)),
        |world, door| open(world.get_mut(door.any()).unwrap()),
        |world, door| world.with(door.any(), |door, _| open(door)).unwrap(),
        |world, _| world.iter_mut::<dyn AnyEntity>().for_each(|(_, door)| open(door)),
    ];
    for (index, write) in writes.into_iter().enumerate() {
        let (mut world, [door]) = doors();
        write(&mut world, door);
        world.step();
        assert_eq!(world.get(door).unwrap().calls, ["angle 9"], "write {index}");
    }
}

#[test]
fn a_change_stays_with_its_entity_when_older_ones_are_destroyed() {
    let (mut world, doors) = doors::<200>();
    world.get_mut(doors[170]).unwrap().angle = 5;
    doors[..150].iter().for_each(|&door| _ = world.destroy(door));
    world.step();
    let called = world.iter::<Door>().filter(|(_, door)| !door.calls.is_empty());
    let called: Vec<_> = called.map(|(at, door)| (at, door.calls.join(", "))).collect();
    assert_eq!(called, [(doors[170], "angle 5".to_owned())]);
}
