//! Starting a simulation over.

use std::time::Duration;

use entity_core::extend;
use entity_core::prelude::*;

#[entity]
struct Plant {
    elapsed: f64,
}

#[entity]
impl Plant {
    #[phase(runner = "plant")]
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.elapsed += ctx.ts_f64();
    }

    #[phase(Validation, runner = "capture")]
    fn log(&mut self, ctx: &mut Ctx<Self>) {
        let row = (ctx.me().id().index(), ctx.time(), self.elapsed);
        ctx.resource_mut::<Log>().unwrap().push(row);
    }
}

type Log = Vec<(u32, Duration, f64)>;

fn builder() -> WorldBuilder {
    World::builder().register::<Plant>().runner("plant", 1000).resource(Log::new()).entity_limit(1)
}

fn episode(world: &mut World) -> (EntityRef<Plant>, Log) {
    let plant = world.spawn::<Plant>(|_| ());
    (0..52).for_each(|_| world.step());
    (plant, std::mem::take(world.resource_mut().unwrap()))
}

#[test]
fn an_episode_after_a_reset_repeats_the_first_and_old_references_stay_dead() {
    let mut world = builder().build().unwrap();
    let (old, first) = episode(&mut world);
    world.reset();
    assert_eq!((world.tick(), world.time()), (0, Duration::ZERO));
    let (new, second) = episode(&mut world);
    assert_eq!((first.len(), &first), (32, &second));
    assert!(world.get(old).is_none() && world.get(new).is_some());
}

#[test]
fn the_precise_step_length_adds_up_to_the_time() {
    let mut world = builder().build().unwrap();
    let (plant, _) = episode(&mut world);
    assert!((world.get(plant).unwrap().elapsed - world.time().as_secs_f64()).abs() < 1e-12);
}

#[test]
#[should_panic = "a networked world cannot be reset"]
fn a_servers_ticks_cannot_go_back() {
    entity_net::Sim::new(builder).unwrap().server().reset();
}

#[test]
fn the_time_scale_can_be_read_back_to_toggle_a_pause() {
    let mut world = builder().build().unwrap();
    for steps in [0, 1] {
        world.set_time_scale(1.0 - world.time_scale()).unwrap();
        assert_eq!(world.advance(Duration::from_millis(20)).steps(), steps);
    }
}

#[test]
fn a_plugin_hears_of_a_reset_once_the_world_is_empty_and_at_zero() {
    let observer = |world: &mut World| {
        let row = (world.iter::<Plant>().count() as u32, world.time(), 0.0);
        *world.resource_mut::<Log>().unwrap() = vec![row];
    };
    let mut world = extend::on_reset(builder(), observer).build().unwrap();
    episode(&mut world);
    world.clear();
    assert!(world.resource::<Log>().unwrap().is_empty());
    world.step();
    episode(&mut world);
    world.reset();
    assert_eq!(*world.resource::<Log>().unwrap(), [(0, Duration::ZERO, 0.0)]);
}

#[test]
fn a_listener_keeps_what_came_before_a_reset_and_misses_only_the_teardown() {
    let mut world = builder().entity_limit(2).build().unwrap();
    let listener = world.listen::<Destroyed>();
    let [before, _] = [(); 2].map(|()| world.spawn::<Plant>(|_| ()));
    world.destroy(before);
    world.reset();
    let after = world.spawn::<Plant>(|_| ());
    world.destroy(after);
    let heard: Vec<_> = listener.drain().map(|(_, event)| event.entity).collect();
    assert_eq!(heard, [before.any(), after.any()]);
}

#[test]
fn scaled_time_carries_nothing_over_a_reset() {
    let mut world = builder().build().unwrap();
    world.set_time_scale(0.75).unwrap();
    for _ in 0..2 {
        world.advance(Duration::from_nanos(1));
        assert_eq!(world.time(), Duration::ZERO);
        world.reset();
    }
}
