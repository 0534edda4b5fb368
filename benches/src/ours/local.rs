//! W6 to W8: a world with no network.

use std::hint::black_box;
use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{DestroyOutcome, Timer};

use super::game::{Body, Exact, InPart, Waiting, WithCtx, game};
use crate::measure::{Contender, OURS, checksum};
use crate::model::{Mover, shuffled};

pub const OURS_ONE_OFF: &str = "ours with get";
pub const OURS_WITH_CTX: &str = "ours with Ctx";
pub const OURS_IN_PART: &str = "ours in a part";

fn filled<T: Body>(movers: &[Mover]) -> (World, Vec<EntityRef<T>>) {
    let mut world = game::<T>().build().unwrap();
    let keys = movers.iter().map(|&mover| world.spawn::<T>(|body| body.start(mover))).collect();
    (world, keys)
}

fn stepper<T: Body>(name: &'static str, movers: &[Mover]) -> Contender {
    let mut world = filled::<T>(movers).0;
    Contender::new(name, move |check| {
        black_box(&mut world).step();
        if check { checksum(world.iter::<T>().map(|(_, body)| body.synced().0[0])) } else { 0 }
    })
}

pub fn update(movers: &[Mover]) -> Vec<Contender> {
    vec![
        stepper::<Exact>(OURS, movers),
        stepper::<WithCtx>(OURS_WITH_CTX, movers),
        stepper::<InPart>(OURS_IN_PART, movers),
    ]
}

/// Steps `count` running timers, none of which is due. One is restarted in each tick.
pub fn timers(count: usize) -> Vec<Contender> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let mut world = World::builder().register::<Waiting>().build().unwrap();
    let timer = Timer::after(&world, DAY);
    let keys: Vec<_> = (0..count).map(|_| world.spawn::<Waiting>(|it| it.timer = timer)).collect();
    vec![Contender::new(OURS, move |check| {
        let (key, timer) = (keys[world.tick() as usize % count], Timer::after(&world, DAY));
        world.get_mut(key).unwrap().timer = timer;
        black_box(&mut world).step();
        if check {
            let running = world.iter::<Waiting>().filter(|(_, it)| it.timer.is_running(&world));
            assert_eq!(running.count(), count);
        }
        0
    })]
}

/// The step is part of it, since that is what frees the ids.
pub fn spawn_destroy(movers: &[Mover]) -> Vec<Contender> {
    let ((mut world, mut keys), movers) = (filled::<Exact>(&[]), movers.to_vec());
    vec![Contender::new(OURS, move |_| {
        keys.extend(movers.iter().map(|&mover| world.spawn::<Exact>(|body| body.start(mover))));
        let outcomes = black_box(&mut keys).drain(..).map(|key| world.destroy(key));
        let destroyed = outcomes.filter(|&outcome| outcome == DestroyOutcome::Destroyed).count();
        world.step();
        destroyed as u32
    })]
}

pub fn lookup(movers: &[Mover]) -> Vec<Contender> {
    let [(world, keys), (prepared_world, prepared_keys)] = [(); 2].map(|()| {
        let (world, keys) = filled::<Exact>(movers);
        (world, shuffled(keys.into_iter()))
    });
    let one_off = Contender::new(OURS_ONE_OFF, move |_| {
        checksum(black_box(&keys).iter().map(|&key| world.get(key).unwrap().x))
    });
    let prepared = Contender::new(OURS, move |_| {
        let lookup = prepared_world.lookup::<Exact>();
        checksum(black_box(&prepared_keys).iter().map(|&key| lookup.get(key).unwrap().x))
    });
    vec![one_off, prepared]
}
