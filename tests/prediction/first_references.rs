//! The reference that a predicted spawn had before the server confirmed it.

use std::collections::{BTreeMap, BTreeSet};

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{lossless, run, spawn_for};

type Ref = EntityRef<Drone>;

#[entity(predicted)]
struct Drone {
    #[sync]
    hive: Option<EntityRef<Hive>>,
    #[sync]
    elder: Option<Ref>,
}

#[derive(Clone, Default, SyncValue)]
struct Orders {
    launch: u16,
    /// Copies the first references into the synced fields.
    muster: bool,
    watch: Vec<Option<Ref>>,
}

#[derive(Clone, SyncValue)]
enum Plan {
    Recall(Ref),
    Wings(BTreeMap<Ref, Vec<(u8, Option<Ref>)>>),
}

#[entity(input = Orders)]
struct Hive {
    /// Not synced, so on the client it keeps first references.
    launched: Vec<Ref>,
    #[sync]
    latest: Option<Ref>,
    #[sync]
    mustered: BTreeSet<Ref>,
    #[sync]
    watched: u32,
    named: Vec<Ref>,
    announces: bool,
}

#[entity]
impl Hive {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let (Some(orders), hive) = (ctx.input(), Some(ctx.me())) else { return };
        for _ in 0..orders.launch {
            let elder = self.latest;
            let drone = ctx.spawn_predicted(|it: &mut Drone| (it.hive, it.elder) = (hive, elder));
            self.latest = Some(drone);
            if !ctx.is_replaying() {
                self.launched.push(drone);
            }
        }
        if orders.launch > 0 && self.announces {
            ctx.send_rpc(ctx.me(), Self::announce_rpc(self.latest));
        }
        if orders.muster {
            self.mustered = self.launched.iter().copied().collect();
        }
        self.watched = orders.watch.iter().flatten().filter(|&&it| ctx.is_alive(it)).count() as u32;
    }

    #[rpc(owner)]
    fn announce(&mut self, drone: Option<Ref>) {
        self.named.extend(drone.filter(|_| drone == self.latest));
    }

    #[rpc(server)]
    fn plan(&mut self, plans: Vec<Plan>) {
        for plan in plans {
            match plan {
                Plan::Recall(drone) => self.named.push(drone),
                Plan::Wings(wings) => {
                    for (leader, wing) in wings {
                        self.named.push(leader);
                        self.named.extend(wing.into_iter().filter_map(|(_, drone)| drone));
                    }
                }
            }
        }
    }
}

struct Apiary {
    sim: Sim,
    me: ClientId,
    hive: EntityRef<Hive>,
}

impl Apiary {
    /// The client has just spawned so many drones, which the server has yet to hear of.
    fn launching(launch: u16) -> Self {
        let mut sim = Sim::new(|| World::builder().register::<Drone>().register::<Hive>()).unwrap();
        let me = sim.connect(lossless(1));
        let hive = spawn_for(&mut sim, me);
        run(&mut sim, 100);
        let mut apiary = Self { sim, me, hive };
        while apiary.predicted().launched.is_empty() {
            apiary.order(Orders { launch, ..Orders::default() }, 1);
        }
        apiary.order(Orders::default(), 0);
        apiary
    }

    fn order(&mut self, orders: Orders, ticks: u32) {
        self.sim.client(self.me).set_input(self.hive, orders);
        run(&mut self.sim, ticks);
    }

    fn predicted(&mut self) -> &mut Hive {
        self.sim.client(self.me).get_mut(self.hive).unwrap()
    }

    fn actual(&mut self) -> &mut Hive {
        self.sim.server().get_mut(self.hive).unwrap()
    }
}

#[test]
fn it_can_be_sent_at_any_depth_of_an_rpcs_arguments() {
    let mut it = Apiary::launching(3);
    run(&mut it.sim, 30);
    let first = it.predicted().launched.clone();
    assert!(first.iter().all(|drone| drone.id().made_by_client()));
    let wings = BTreeMap::from([(first[1], vec![(0, None), (1, Some(first[2]))])]);
    let plans = vec![Plan::Recall(first[0]), Plan::Wings(wings)];
    it.sim.client(it.me).send_rpc(it.hive, Hive::plan_rpc(plans));
    run(&mut it.sim, 30);
    let hive = it.actual();
    assert_eq!(hive.named, hive.launched);
}

#[test]
fn it_can_be_sent_in_an_input_that_is_set_before_or_after_the_confirmation() {
    for wait in [0, 30] {
        let mut it = Apiary::launching(3);
        run(&mut it.sim, wait);
        let watch = it.predicted().launched.iter().copied().map(Some).chain([None]).collect();
        it.order(Orders { watch, ..Orders::default() }, 40);
        assert_eq!((it.actual().watched, it.predicted().watched), (3, 3), "after {wait} ticks");
    }
}

#[test]
fn copying_it_into_a_synced_field_later_is_no_misprediction() {
    let mut it = Apiary::launching(3);
    run(&mut it.sim, 30);
    it.order(Orders { muster: true, ..Orders::default() }, 40);
    assert_eq!(it.predicted().mustered.len(), 3);
    assert_eq!(it.predicted().mustered.clone(), it.actual().mustered);
    assert_eq!(it.sim.stats(it.me).corrections, 0);
}

#[test]
fn an_rpc_in_the_tick_of_the_confirmation_finds_the_servers_id_in_its_entitys_fields() {
    let mut it = Apiary::launching(2);
    it.actual().announces = true;
    run(&mut it.sim, 30);
    assert_eq!(it.predicted().named.clone(), [it.actual().latest.unwrap()]);
}

/// Work for each spawn on each of the others would take many minutes.
#[test]
fn five_thousand_spawns_that_refer_to_each_other_are_replayed_and_confirmed() {
    let mut it = Apiary::launching(5_000);
    it.actual().mustered.insert(EntityRef::dangling());
    run(&mut it.sim, 40);
    assert_eq!(it.sim.stats(it.me).corrections, 1);
    let elders = |world: &World| world.iter::<Drone>().map(|(_, it)| it.elder).collect::<Vec<_>>();
    assert_eq!(elders(it.sim.server()).len(), 5_000);
    assert!(elders(it.sim.client(it.me)) == elders(it.sim.server()));
    let first = it.predicted().launched.clone();
    assert!(first.iter().all(|&drone| it.sim.client(it.me).is_alive(drone)));
}
