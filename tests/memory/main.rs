//! What a world allocates. Counting replaces the process's allocator, so these tests have a binary
//! of their own.

mod lists;
#[cfg(feature = "glam")]
mod motion;
mod network;
mod steady;

use std::time::Duration;

use allocation_counter::measure;
use entity_core::prelude::*;

#[derive(Clone)]
struct Ping(u32);

#[entity]
struct Target {
    #[sync]
    hits: u32,
    #[sync]
    #[init("unchanging".to_owned())]
    name: String,
    changes: u32,
    pings: u32,
}

#[entity]
impl Target {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.subscribe(ctx.me(), |target, _, ping: &Ping| target.pings += ping.0);
    }

    #[on_change(hits)]
    fn count_change(&mut self) {
        self.changes += 1;
    }

    #[on_change(name)]
    fn count_rename(&mut self) {
        self.changes += 1;
    }
}

#[entity]
struct Gun {
    target: Option<EntityRef<Target>>,
    neighbour: Option<EntityRef<Gun>>,
    seen: usize,
    nudges: u32,
}

#[entity]
impl Gun {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let target = self.target.unwrap();
        self.seen = ctx.iter::<Gun>().count() + ctx.iter::<Target>().count();
        ctx.iter_mut::<Gun>().for_each(|(_, gun)| gun.nudges += 1);
        ctx.iter_mut::<Target>().for_each(|(_, target)| target.hits += 1);
        ctx.for_each::<Gun>(|gun, _| gun.nudges += 1);
        ctx.with(target, |target, ctx| {
            target.hits += 1;
            ctx.emit(ctx.me(), Ping(1));
        });
        if let Some(neighbour) = self.neighbour {
            ctx.get_mut(neighbour).unwrap().nudges += 1;
        }
    }

    #[phase(Validation, runner = "capture")]
    fn cool(&mut self) {
        self.nudges /= 2;
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>) {
        self.seen += usize::from(ctx.get(self.target.unwrap()).is_some());
    }
}

#[test]
fn a_steady_step_allocates_nothing() {
    let builder = World::builder().register::<Gun>().register::<Target>().free_stepping(true);
    let mut world = builder.build().unwrap();
    let pings = world.listen::<Ping>();
    let target = world.spawn::<Target>(|_| ());
    let mut neighbour = None;
    for _ in 0..10 {
        let gun = world.spawn::<Gun>(|gun| (gun.target, gun.neighbour) = (Some(target), neighbour));
        neighbour = Some(gun);
    }
    let mut two_ticks = || {
        world.step();
        world.advance(Duration::from_millis(20));
        assert_eq!(pings.drain().count(), 20);
    };
    (0..5).for_each(|_| two_ticks());

    assert_eq!(measure(|| (0..50).for_each(|_| two_ticks())).count_total, 0);
    let target = world.get(target).unwrap();
    assert_eq!((target.pings, target.changes), (1100, 2 + 110));
}

/// How much memory `round` keeps over `rounds` calls, once a few have sized the world's tables.
fn growth(rounds: u32, mut round: impl FnMut()) -> i64 {
    (0..5).for_each(|_| round());
    measure(|| (0..rounds).for_each(|_| round())).bytes_current
}

#[entity]
struct Spark {
    #[sync]
    heat: f32,
}

#[test]
fn memory_is_flat_over_a_million_spawns_and_destroys() {
    let mut world = World::builder().register::<Spark>().build().unwrap();
    let survivor = world.spawn::<Spark>(|spark| spark.heat = 1.0);
    let kept = growth(1000, || {
        let sparks = [(); 1000].map(|()| world.spawn::<Spark>(|_| ()));
        world.step();
        for spark in sparks {
            world.destroy(spark);
        }
        world.step();
    });
    assert_eq!(kept, 0);
    assert_eq!(world.get(survivor).unwrap().heat, 1.0);
}

#[entity]
struct Fan {
    heard: u32,
}

#[entity]
impl Fan {
    fn on_child_added(&mut self) {}

    fn on_child_removed(&mut self) {}

    fn on_parent_changed(&mut self) {}
}

fn follow(world: &mut World, fan: EntityRef<Fan>, star: EntityRef<Fan>) {
    world.with(fan, |_, ctx| {
        ctx.subscribe(star, |fan, _, _: &Ping| fan.heard += 1);
        ctx.subscribe(star, |fan, _, _: &Destroyed| fan.heard += 1);
    });
}

#[test]
fn subscriptions_family_and_tags_leave_nothing_behind() {
    let mut world = World::builder().register::<Fan>().register::<Target>().build().unwrap();
    let veteran = world.spawn::<Fan>(|_| ());
    let kept = growth(2000, || {
        let options = SpawnOptions::new().parent(veteran).tag(format!("fan {}", world.tick()));
        let visitor = world.spawn_with::<Fan>(options, |_| ()).unwrap();
        world.spawn_with::<Target>(SpawnOptions::new().parent(visitor), |_| ()).unwrap();
        follow(&mut world, veteran, visitor);
        follow(&mut world, visitor, veteran);
        world.with(visitor, |_, ctx| ctx.subscribe_all(|_, _, _: &Ping| ()));
        drop(world.listen::<Ping>());
        world.emit(visitor, Ping(1));
        world.destroy(visitor);
        world.step();
    });
    assert_eq!(kept, 0);
    assert_eq!(world.get(veteran).unwrap().heard, 2 * 2005);
}

#[test]
fn listeners_that_never_heard_anything_leave_nothing_behind() {
    let mut world = World::builder().build().unwrap();
    assert_eq!(growth(1000, || drop(world.listen::<Ping>())), 0);
}
