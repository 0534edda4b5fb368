//! Two players reach for a chest's last item, again and again.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Reply, RequestError};
use fastrand::Rng;

use super::game::*;
use crate::probe::{Playing, Probing};

/// The races of one round run at once, each for a chest of its own.
const CHESTS: usize = 10;
const ROUNDS: usize = 100;

struct Racer {
    id: ClientId,
    hero: EntityRef<Hero>,
    has_left: bool,
}

fn join(sim: &mut Sim, rng: &mut Rng) -> Racer {
    let id = sim.connect(far(rng.u64(..)).loss(0.05));
    let hero = spawn_hero(sim.server(), Some(id));
    sim.server().set_outlives_owner(hero, true);
    while !sim.client(id).is_alive(hero) {
        sim.step();
    }
    Racer { id, hero, has_left: false }
}

fn leave(sim: &mut Sim, racer: &mut Racer, rng: &mut Rng) {
    if rng.bool() {
        sim.disconnect(racer.id);
    } else {
        sim.server().kick(racer.id, "bad luck");
    }
    racer.has_left = true;
}

#[test]
fn of_two_who_race_for_the_last_item_one_gets_it_and_each_hears_once() {
    let mut rng = Rng::with_seed(15);
    let mut sim = Sim::with_config(game, config()).unwrap();
    let chests = [(); CHESTS].map(|()| sim.server().spawn::<Chest>(|_| ()));
    let mut racers = [(); 2].map(|()| join(&mut sim, &mut rng));
    let (mut wins, mut cut_off) = ([0; 2], 0);
    for _ in 0..ROUNDS {
        chests.iter().for_each(|&chest| sim.server().at(chest).items = 1);
        let bags_before = racers.each_ref().map(|racer| sim.server().at(racer.hero).bag);
        let starts = [(); CHESTS].map(|()| [rng.u32(..4), rng.u32(..4)]);
        let departure = (rng.u8(..4) == 0).then(|| (rng.usize(..2), rng.u32(3..12)));
        let mut replies: Vec<(usize, usize, Reply<Taken>)> = Vec::new();
        let mut outcomes: [[Option<Outcome<Taken>>; 2]; CHESTS] = Default::default();

        for tick in 0.. {
            assert!(tick < 500, "a request never ends");
            for (race, who) in (0..CHESTS).flat_map(|race| [(race, 0), (race, 1)]) {
                if starts[race][who] == tick {
                    let take = Chest::take_rpc(racers[who].hero);
                    replies.push((
                        race,
                        who,
                        sim.client(racers[who].id).request(chests[race], take),
                    ));
                }
            }
            if let Some((who, _)) = departure.filter(|&(_, when)| when == tick) {
                leave(&mut sim, &mut racers[who], &mut rng);
            }
            sim.step();
            for (race, who, reply) in &mut replies {
                let Some(outcome) = reply.try_take() else { continue };
                if let Ok(Ok(Loot(bag))) = outcome
                    && !racers[*who].has_left
                {
                    let world = sim.client(racers[*who].id);
                    assert_eq!(world.at(chests[*race]).items, 0);
                    assert!(world.at(racers[*who].hero).bag >= bag);
                }
                assert_eq!(outcomes[*race][*who].replace(outcome), None, "a second outcome");
            }
            if outcomes.iter().flatten().all(Option::is_some) {
                break;
            }
        }

        let gains = [0, 1].map(|who| sim.server().at(racers[who].hero).bag - bags_before[who]);
        assert_eq!(gains[0] + gains[1], CHESTS as u32);
        let mut known_wins = [0; 2];
        for pair in outcomes.map(|pair| pair.map(Option::unwrap)) {
            match pair {
                [Ok(Ok(_)), Ok(Err(Refusal::Empty)) | Err(RequestError::Disconnected)] => {
                    known_wins[0] += 1
                }
                [Ok(Err(Refusal::Empty)) | Err(RequestError::Disconnected), Ok(Ok(_))] => {
                    known_wins[1] += 1
                }
                [Ok(Err(Refusal::Empty)), Err(RequestError::Disconnected)] => known_wins[1] += 1,
                [Err(RequestError::Disconnected), Ok(Err(Refusal::Empty))] => known_wins[0] += 1,
                _ => panic!("{pair:?}"),
            }
            for (racer, outcome) in racers.iter().zip(pair) {
                assert!(outcome.is_ok() || racer.has_left);
                cut_off += u32::from(outcome.is_err());
            }
        }
        assert_eq!(known_wins, gains);
        wins = [wins[0] + gains[0], wins[1] + gains[1]];
        for racer in racers.iter_mut().filter(|racer| racer.has_left) {
            sim.steps(1);
            *racer = join(&mut sim, &mut rng);
        }
    }
    assert!(wins[0] > 200 && wins[1] > 200 && cut_off > 100, "{wins:?} {cut_off}");
}
