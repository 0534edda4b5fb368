//! The rules, played on simulated links.

use std::time::Duration;

use camp::{Cart, Chest, FULL_HEALTH, Hero, Keys, Player, Refusal, Swung, Vec2, Wolf};
use entity_core::prelude::*;
use entity_net::prelude::*;

const USE: Keys = Keys { walk: Vec2::ZERO, swing: false, interact: true };
const SWING: Keys = Keys { walk: Vec2::ZERO, swing: true, interact: false };

fn camp() -> Sim {
    let mut sim = Sim::with_config(camp::rules, camp::config()).unwrap();
    camp::spawn_level(sim.server()).unwrap();
    sim.check_replays(true);
    sim
}

fn wait(sim: &mut Sim, seconds: f32) {
    (0..(seconds * 50.0) as u32).for_each(|_| sim.step());
}

fn join(sim: &mut Sim, user: u64) -> ClientId {
    let link = Link::perfect().latency(Duration::from_millis(40)).loss(0.02).seed(user);
    let client = sim.connect_user(user, link);
    wait(sim, 1.5);
    client
}

fn hero(sim: &Sim, client: ClientId) -> &Hero {
    Player::hero(sim.client_ref(client)).unwrap().1
}

fn walk_to(sim: &mut Sim, client: ClientId, goal: Vec2) {
    for _ in 0..500 {
        let way = goal - hero(sim, client).body.position;
        let walk = if way.length() > 0.2 { way.normalize() } else { Vec2::ZERO };
        Player::press(sim.client(client), Keys { walk, ..Keys::default() });
        sim.step();
        if walk == Vec2::ZERO {
            return;
        }
    }
    panic!("the hero does not get to {goal}");
}

#[test]
fn of_two_who_open_a_chest_one_gets_the_coins_and_it_fills_again() {
    let mut sim = camp();
    let players = [1, 2].map(|user| join(&mut sim, user));
    players.iter().for_each(|&player| walk_to(&mut sim, player, Vec2::new(2.0, 0.0)));
    players.iter().for_each(|&player| Player::press(sim.client(player), USE));
    wait(&mut sim, 1.0);
    let mut lines = players.map(|player| Player::summary(sim.client(player)));
    lines.sort();
    assert_eq!(lines[0], "Health 10. Coins 0. The chest is empty.");
    assert_eq!(lines[1], "Health 10. Coins 5. You found 5 coins.");
    sim.check_replays(false);
    wait(&mut sim, 60.0);
    assert!(sim.client(players[0]).iter::<Chest>().all(|(_, chest)| chest.coins == 5));
}

#[test]
fn a_chest_cannot_be_opened_from_afar() {
    let mut sim = camp();
    let ann = join(&mut sim, 1);
    let (chest, _) = sim.client(ann).iter::<Chest>().last().unwrap();
    let mut reply = sim.client(ann).request(chest, Chest::open_rpc());
    wait(&mut sim, 1.0);
    assert_eq!(reply.try_take(), Some(Ok(Err(Refusal::TooFar))));
}

#[test]
fn a_wolf_bites_and_goes_home_when_it_is_beaten() {
    let mut sim = camp();
    let [ann, bob] = [1, 2].map(|user| join(&mut sim, user));
    let swings = [ann, bob].map(|player| sim.client(player).listen::<Swung>());
    walk_to(&mut sim, ann, Vec2::new(-8.0, 3.0));
    wait(&mut sim, 1.5);
    assert!(hero(&sim, ann).body.health < FULL_HEALTH);
    for _ in 0..2 {
        Player::press(sim.client(ann), SWING);
        wait(&mut sim, 0.7);
    }
    wait(&mut sim, 1.0);
    let (_, wolf) = sim.server().iter::<Wolf>().next().unwrap();
    assert_eq!((wolf.body.health, wolf.body.position), (2, Vec2::new(-11.0, 4.0)));
    assert_eq!(swings.map(|heard| heard.drain().count()), [2, 2]);
}

#[test]
fn a_hero_who_falls_wakes_by_the_fire() {
    let mut sim = camp();
    let ann = join(&mut sim, 1);
    walk_to(&mut sim, ann, Vec2::new(9.0, 4.0));
    wait(&mut sim, 5.0);
    assert_eq!(
        (hero(&sim, ann).body.position, hero(&sim, ann).body.health),
        (Vec2::ZERO, FULL_HEALTH)
    );
}

#[test]
fn the_cart_carries_a_hero_until_it_gets_off() {
    let mut sim = camp();
    let ann = join(&mut sim, 1);
    walk_to(&mut sim, ann, Vec2::new(8.5, -4.0));
    wait(&mut sim, 2.0);
    Player::press(sim.client(ann), USE);
    wait(&mut sim, 5.0);
    sim.client(ann).interpolated(|world| {
        let (_, cart) = world.iter::<Cart>().next().unwrap();
        assert!(cart.position.x < 0.0);
        assert_eq!(Player::hero(world).unwrap().1.body.position, cart.position);
    });
    Player::press(sim.client(ann), USE);
    wait(&mut sim, 1.0);
    assert!(Player::summary(sim.client(ann)).ends_with("You get off."));
    walk_to(&mut sim, ann, Vec2::ZERO);
}

#[test]
fn a_user_has_the_same_hero_after_a_rejoin_a_long_absence_and_a_restart() {
    let mut sim = camp();
    let mut ann = join(&mut sim, 1);
    walk_to(&mut sim, ann, Vec2::new(2.0, 0.0));
    Player::press(sim.client(ann), USE);
    wait(&mut sim, 1.0);
    for absence in [1.0, camp::REJOIN_TIME.as_secs_f32() + 1.0] {
        sim.disconnect(ann);
        wait(&mut sim, absence);
        ann = join(&mut sim, 1);
        assert_eq!((hero(&sim, ann).coins, sim.server().iter::<Hero>().count()), (5, 1));
    }

    let save = entity_save::save(sim.server()).unwrap();
    let mut later = Sim::with_config(camp::rules, camp::config()).unwrap();
    entity_save::load(later.server(), &save).unwrap();
    let [bob, ann] = [2, 1].map(|user| join(&mut later, user));
    assert_eq!([hero(&later, ann).coins, hero(&later, bob).coins], [5, 0]);
}
