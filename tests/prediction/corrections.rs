//! A prediction is right unless something interferes, and is then put right.

use entity_core::DestroyOutcome;
use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Bullet, Controls, Player, SPEED, bullets, fire, game, lives, walk};
use crate::rig::{Rig, frame, lossless, lossy, run};

/// Plays for four seconds from the first frame on, with another input in each.
fn play_from_the_start(rig: &mut Rig, fps: u32) {
    for count in 0..4 * fps {
        let walk = (count as f32 * 0.37).sin();
        let input = Controls { walk, jump: count % 11 == 0, fire: count % 13 == 0, ..fire(20) };
        rig.frame(input, frame(fps));
    }
    (0..fps).for_each(|_| rig.frame(Controls::default(), frame(fps)));
    assert!(rig.actual().jumps > 0);
    assert_eq!(rig.predicted().synced(), rig.actual().synced());
}

#[test]
fn with_no_loss_there_is_no_correction_from_the_first_tick_on() {
    let mut corrected = Vec::new();
    for (fps, send_every) in [20, 30, 50, 60, 144].into_iter().flat_map(|f| [(f, 1), (f, 3)]) {
        for seed in 0..4 {
            let mut rig = Rig::joining(game, Config::new().send_every(send_every), lossless(seed));
            play_from_the_start(&mut rig, fps);
            corrected.extend((rig.corrections() > 0).then_some((fps, send_every, seed)));
        }
    }
    assert_eq!(corrected, []);
}

#[test]
fn there_is_no_correction_at_other_tick_rates() {
    let games: [fn() -> WorldBuilder; 3] = [
        || game().runner("robot", 20),
        || game().runner("robot", 60),
        || game().runner("robot", 128),
    ];
    let mut corrected = Vec::new();
    for (at, game) in games.into_iter().enumerate() {
        for fps in [30, 60, 144] {
            let mut rig = Rig::joining(game, Config::new(), lossless(fps.into()));
            play_from_the_start(&mut rig, fps);
            corrected.extend((rig.corrections() > 0).then_some((at, fps)));
        }
    }
    assert_eq!(corrected, []);
}

#[test]
fn there_is_no_correction_on_a_perfect_link_or_after_a_late_join() {
    for link in [Link::perfect(), lossless(1)] {
        let mut sim = Sim::new(game).unwrap();
        run(&mut sim, 1000);
        let me = sim.connect(link);
        let player = crate::rig::spawn_for(&mut sim, me);
        let mut rig = Rig { sim, me, player };
        play_from_the_start(&mut rig, 60);
        assert_eq!(rig.corrections(), 0);
    }
}

#[test]
fn loss_seldom_causes_a_correction() {
    let mut rig = Rig::new(lossy(2));
    rig.hold(walk(1.0), 3000);
    assert!(rig.corrections() <= 10, "{} in a minute", rig.corrections());
}

#[test]
fn a_shove_is_one_correction_that_keeps_the_inputs_given_since() {
    let mut rig = Rig::new(lossless(3));
    let first = rig.client().tick();
    rig.hold(walk(1.0), 10);
    rig.shove();
    rig.hold(walk(1.0), 25);
    let walked = (rig.client().tick() - first) as f32 * SPEED * 0.02;
    assert!((rig.predicted().x - (walked + 5.0)).abs() < 1e-3);
    rig.assert_converges();
    assert_eq!(rig.corrections(), 1);
}

#[test]
fn it_converges_after_shoves_on_a_lossy_link() {
    for send_every in [1, 4] {
        let mut rig = Rig::playing(game, Config::new().send_every(send_every), lossy(4));
        for _ in 0..10 {
            rig.shove();
            rig.hold(walk(-0.6), 7);
        }
        rig.assert_converges();
        assert!(rig.corrections() >= 9);
    }
}

#[test]
fn the_owner_gets_exact_values_and_the_rest_quantized_ones() {
    let mut rig = Rig::new(lossy(5));
    let (other, player) = (rig.sim.connect(lossy(6)), rig.player);
    rig.actual().x = 1.234;
    rig.rest(60);
    assert_eq!(rig.predicted().x, 1.234);
    assert_eq!(rig.sim.client(other).get(player).unwrap().x, 1.2);
}

#[test]
fn a_write_of_the_owners_own_is_corrected() {
    let mut rig = Rig::new(lossy(7));
    rig.predicted().x = 99.0;
    rig.assert_converges();
    assert_eq!(rig.predicted().x, 0.0);
}

#[test]
fn destroying_a_synced_entity_in_a_prediction_does_nothing() {
    let mut rig = Rig::new(lossless(8));
    let options = SpawnOptions::new().owner(rig.me);
    let bullet = rig.sim.server().spawn_with::<Bullet>(options, |it| it.ticks_left = 40).unwrap();
    rig.rest(15);
    assert_eq!(rig.client().destroy(bullet), DestroyOutcome::NotServer);

    // The client's own hook finds it out of time, before it hears that the server gave it more.
    rig.rest(22);
    rig.sim.server().get_mut(bullet).unwrap().ticks_left += 100;
    assert_eq!(rig.client().get(bullet).unwrap().ticks_left, 0);
    rig.rest(20);
    let kept = rig.client().get(bullet).unwrap();
    assert!(kept.ticks_left > 50 && kept.instance == 1);
    assert_eq!((bullets(rig.client()), lives(rig.client()).destroyed.len()), (vec![bullet], 0));
}

#[entity(update_on_client)]
struct Flag {
    steps: u32,
}

#[entity]
impl Flag {
    fn on_update(&mut self) {
        self.steps += 1;
    }
}

#[entity(local)]
struct Spark {
    steps: u32,
}

#[entity]
impl Spark {
    fn on_update(&mut self) {
        self.steps += 1;
    }
}

#[test]
fn a_client_steps_its_own_its_local_and_the_classes_that_ask_once_a_tick() {
    let game = || game().register::<Flag>().register::<Spark>();
    let mut rig = Rig::playing(game, Config::new(), lossy(9));
    let flag = rig.sim.server().spawn::<Flag>(|_| ());
    let stranger = rig.sim.server().spawn::<Player>(|_| ());
    let stray = rig.sim.server().spawn::<Bullet>(|it| it.ticks_left = 500);
    rig.rest(30);
    let spark = rig.client().spawn::<Spark>(|_| ());
    let (first, flag_steps) = (rig.client().tick(), rig.client().get(flag).unwrap().steps);
    rig.shove();
    rig.rest(30);

    assert!(rig.predicted().replays > 0);
    let client = rig.client();
    let ticks = (client.tick() - first) as u32;
    assert_eq!(client.get(spark).unwrap().steps, ticks);
    assert_eq!(client.get(flag).unwrap().steps, flag_steps + ticks);
    assert_eq!(client.get(stranger).unwrap().replays, 0);
    let seen = client.get(stray).unwrap().x;
    assert!(seen < rig.sim.server().get(stray).unwrap().x, "another's bullet is not run ahead");
}
