//! How a client differs from what it should see, and what an inspection says of the network.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

#[entity(part)]
struct Cloak {
    is_worn: bool,
}

#[entity]
struct Thief {
    #[part]
    cloak: Cloak,
    #[sync(quantize = 0.1)]
    x: f32,
    #[sync(owner_only)]
    gold: u32,
    #[sync(group = "cards")]
    hand: Vec<u8>,
    #[sync(as = Halved)]
    lossy: u8,
    #[sync]
    keys: HashSet<u8>,
    is_banned: bool,
}

/// A conversion that loses a little more each time.
#[derive(SyncValue)]
struct Halved(u8);

impl From<u8> for Halved {
    fn from(value: u8) -> Self {
        Self(value / 2)
    }
}

impl From<Halved> for u8 {
    fn from(value: Halved) -> Self {
        value.0
    }
}

#[entity]
struct Hat;

#[entity(local)]
struct Ledger;

#[entity(input = bool)]
struct Archer {
    #[sync(quantize = 0.5)]
    x: f32,
}

#[entity]
impl Archer {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.x += 0.1;
        if ctx.input() == Some(true) {
            ctx.spawn_predicted::<Arrow>(|_| ());
        }
    }
}

#[entity(predicted)]
struct Arrow {
    #[sync]
    age: u8,
}

#[entity]
impl Arrow {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.age += 1;
        if self.age == 10 {
            ctx.destroy(ctx.me());
        }
    }
}

fn game() -> WorldBuilder {
    let builder = World::builder().register::<Thief>().register::<Hat>().register::<Ledger>();
    builder.register::<Archer>().register::<Arrow>()
}

struct Town {
    sim: Sim,
    owner: ClientId,
    other: ClientId,
    thief: EntityRef<Thief>,
    hat: EntityRef<Hat>,
}

impl Town {
    /// Each client looks from a thief of its own, at zero. The first one's wears a hat.
    fn new() -> Self {
        let config = Config::new()
            .position(|thief: &Thief| [thief.x, 0.0])
            .view_radius(30.0)
            .visible_if(|cloak: &Cloak, _, _| !cloak.is_worn)
            .visible_if(|thief: &Thief, _, _| !thief.is_banned)
            .hidden_group::<Thief>("cards")
            .rejoin_within(Duration::from_secs(60));
        let mut sim = Sim::with_config(game, config).unwrap();
        let [owner, other] = [1, 2].map(|user| sim.connect_user(user, Link::perfect()));
        let [thief, _] = [owner, other].map(|client| {
            let thief = sim.server().spawn::<Thief>(|it| {
                (it.x, it.gold, it.hand, it.lossy) = (0.0123, 50, vec![1, 2], 100);
                it.keys = (0..30).collect();
            });
            sim.server().set_owner(thief, client);
            sim.server().set_viewpoint(client, thief);
            thief
        });
        let hat = sim.server().spawn_with(SpawnOptions::new().parent(thief), |_| ()).unwrap();
        sim.step();
        Self { sim, owner, other, thief, hat }
    }

    fn change(&mut self, change: impl FnOnce(&mut Thief)) {
        change(self.sim.server().get_mut(self.thief).unwrap());
        self.sim.step();
    }

    fn view<T: ?Sized + 'static>(&self, client: ClientId, entity: EntityRef<T>) -> String {
        let inspection = self.sim.server_ref().inspect(entity).unwrap();
        inspection.fact(&client.to_string()).unwrap_or("no fact").to_owned()
    }
}

#[test]
fn views_hidden_fields_rounding_and_conversions_are_no_difference() {
    let mut town = Town::new();
    town.sim.server().spawn::<Ledger>(|_| ());
    town.sim.client(town.other).spawn::<Ledger>(|_| ());
    town.sim.assert_in_sync();
    town.change(|thief| thief.x = 77.77);
    assert!(!town.sim.client(town.other).is_alive(town.hat));
    town.sim.assert_in_sync();
    assert_eq!(town.sim.client(town.owner).get(town.thief).unwrap().lossy, 50);
}

#[test]
fn a_client_that_is_cut_off_differs_in_each_thing_that_it_missed() {
    let Town { mut sim, owner, other, thief, hat } = Town::new();
    let (doomed, spy) = (sim.server().spawn::<Hat>(|_| ()), sim.server().spawn::<Thief>(|_| ()));
    sim.step();
    sim.set_link(other, Link::perfect().loss(1.0));
    let server = sim.server();
    server.spawn::<Hat>(|_| ());
    server.destroy(doomed);
    server.get_mut(spy).unwrap().cloak.is_worn = true;
    server.set_group_visible(thief, other, "cards", true);
    server.clear_parent(hat);
    server.set_tag(hat, "lost");
    let thief = server.get_mut(thief).unwrap();
    (thief.x, thief.gold) = (2.04, 0);
    sim.step();

    assert_eq!(sim.differences(owner), [""; 0]);
    let expected = [
        "Hat 2v0 has 0v0 for the parent, and should have none",
        r#"Hat 2v0 has none for the tag, and should have "lost""#,
        "Hat 2v0 has client 0 for the owner, and should have none",
        "Hat 3v0 is on the client, and not on the server",
        "Hat 5v0 is missing on the client",
        "Thief 0v0 has 0.0 for `x`, and should have 2.0",
        "Thief 0v0 has nothing for `hand[0]`, and should have 1",
        "Thief 0v0 has nothing for `hand[1]`, and should have 2",
        "Thief 4v0 is on the client, though the rule `visible_if::<Cloak>` refuses it",
    ];
    let sorted = |lines: Vec<String>| lines.into_iter().collect::<std::collections::BTreeSet<_>>();
    assert_eq!(sorted(sim.differences(other)), sorted(expected.map(str::to_owned).into()));

    sim.set_link(other, Link::perfect());
    (0..30).for_each(|_| sim.step());
    sim.assert_in_sync();
}

#[test]
fn a_clients_own_write_is_a_difference_and_looking_does_not_undo_it() {
    let mut town = Town::new();
    town.sim.client(town.owner).get_mut(town.thief).unwrap().gold = 999;
    for _ in 0..2 {
        let expected = ["Thief 0v0 has 999 for `gold`, and should have 50"];
        assert_eq!(town.sim.differences(town.owner), expected);
    }
}

#[test]
fn what_a_client_predicts_is_compared_at_the_servers_tick() {
    let mut sim = Sim::new(game).unwrap();
    let [me, _] = [(); 2].map(|()| sim.connect(Link::perfect()));
    let archer = sim.server().spawn_with::<Archer>(SpawnOptions::new().owner(me), |_| ()).unwrap();
    (0..30).for_each(|_| sim.step());
    for tick in 0..40 {
        sim.client(me).set_input(archer, tick % 3 == 0);
        sim.step();
        assert!(sim.client_ref(me).get(archer).unwrap().x > sim.server().get(archer).unwrap().x);
        sim.assert_in_sync();
    }
    sim.server().get_mut(archer).unwrap().x = -1.0;
    assert!(sim.differences(me)[0].ends_with("for `x`, and should have -1.0"));
    sim.client(me).get_mut(archer).unwrap().x = 99.0;
    assert_eq!(sim.differences(me), ["Archer 0v0 has 99.0 for `x`, and should have -1.0"]);
}

#[test]
fn the_assertion_is_brief_and_fails_for_a_client_that_timed_out_but_not_for_one_that_left() {
    let failure = |sim: &mut Sim| -> String {
        *catch_unwind(AssertUnwindSafe(|| sim.assert_in_sync())).unwrap_err().downcast().unwrap()
    };
    let Town { mut sim, owner, other, .. } = Town::new();
    sim.disconnect(owner);
    sim.step();
    sim.assert_in_sync();

    sim.set_link(other, Link::perfect().loss(1.0));
    (0..1000).for_each(|_| _ = sim.server().spawn::<Hat>(|_| ()));
    sim.step();
    assert!(failure(&mut sim).ends_with("is missing on the client\n  and 980 more"));
    (0..40).for_each(|_| sim.advance(Duration::from_millis(900)));
    assert!(
        failure(&mut sim).starts_with("client 1 differs from the server:\n  it is disconnected")
    );
}

#[test]
fn an_inspection_names_the_fields_that_each_client_lacks() {
    let Town { mut sim, owner, other, thief, .. } = Town::new();
    sim.server().set_group_visible(thief, owner, "cards", true);
    let facts = sim.server().inspect(thief).unwrap().facts;
    let facts: Vec<_> = facts.iter().map(|fact| format!("{}: {}", fact.name, fact.text)).collect();
    let expected = [
        "owner: client 0",
        "predicted: no",
        "client 0: sees it",
        r#"client 1: sees it, without `gold` (for its owner only), `hand` (group "cards" is off)"#,
    ];
    assert_eq!(facts, expected);

    sim.step();
    let [mine, theirs] = [owner, other].map(|client| sim.client(client).inspect(thief).unwrap());
    assert_eq!(mine.fact("not sent here"), None);
    assert_eq!(theirs.fact("not sent here"), expected[3].split("without ").nth(1));
}

#[test]
fn an_inspection_says_which_rule_or_radius_hides_an_entity_and_its_children() {
    let mut town = Town::new();
    let (other, thief, hat) = (town.other, town.thief, town.hat);
    let changes: [(fn(&mut Thief), _); 3] = [
        (|it| it.x = 42.5, "it is 42.4877 from the client's viewpoint, and the view radius is 30"),
        (|it| it.is_banned = true, "the rule `visible_if::<Thief>` refuses it"),
        (
            |it| (it.is_banned, it.cloak.is_worn) = (false, true),
            "the rule `visible_if::<Cloak>` refuses it",
        ),
    ];
    for (change, why) in changes {
        town.change(change);
        assert_eq!(town.view(other, thief), format!("does not see it, as {why}"));
        let with_parent =
            format!("does not see it, as it is hidden with its parent Thief 0v0: {why}");
        assert_eq!(town.view(other, hat), with_parent);
        assert_eq!(town.view(town.owner, hat), "sees it");
    }

    let mut last = hat;
    for _ in 0..10_000 {
        last = town.sim.server().spawn_with(SpawnOptions::new().parent(last), |_| ()).unwrap();
    }
    town.sim.step();
    assert!(town.view(other, last).contains("hidden with its ancestor Thief 0v0"));
}

#[test]
fn an_inspection_tells_of_what_is_new_or_local_and_of_clients_that_are_new_or_away() {
    let mut town = Town::new();
    let (hat, ledger) =
        (town.sim.server().spawn::<Hat>(|_| ()), town.sim.server().spawn::<Ledger>(|_| ()));
    let newcomer = town.sim.connect(Link::perfect());
    assert_eq!(town.view(town.owner, hat), "does not see it, as it is not sent yet");
    assert_eq!(town.view(newcomer, town.thief), "does not see it, as it is not sent yet");
    assert_eq!(town.view(town.owner, ledger), "does not see it, as its class is `local`");

    town.sim.disconnect(town.other);
    town.sim.step();
    assert_eq!(town.view(newcomer, hat), "sees it");
    assert!(town.view(newcomer, town.thief).contains("the client has no viewpoint"));
    assert_eq!(town.view(town.other, hat), "does not see it, as the client is away");

    let back = town.sim.reconnect(town.other, Link::perfect());
    (0..3).for_each(|_| town.sim.step());
    assert_eq!([town.other, back].map(|client| town.view(client, hat)), ["no fact", "sees it"]);
}

#[test]
fn an_inspection_says_who_predicts_an_entity() {
    let mut sim = Sim::new(game).unwrap();
    let [me, other] =
        [(); 2].map(|()| sim.connect(Link::perfect().latency(Duration::from_millis(40))));
    let archer = sim.server().spawn_with::<Archer>(SpawnOptions::new().owner(me), |_| ()).unwrap();
    (0..30).for_each(|_| sim.step());
    let facts = |world: &World, entity: EntityRef| {
        let inspection = world.inspect(entity).unwrap();
        ["owner", "predicted"].map(|name| inspection.fact(name).unwrap().to_owned())
    };
    let untyped = EntityRef::from_id(archer.id());
    assert_eq!(facts(sim.client_ref(me), untyped), ["client 0 (this client)", "yes"]);
    assert_eq!(facts(sim.client_ref(other), untyped), ["client 0", "by its owner"]);
    assert_eq!(facts(sim.server_ref(), untyped), ["client 0", "by its owner"]);

    sim.client(me).set_input(archer, true);
    (0..2).for_each(|_| sim.step());
    let arrow = EntityRef::from_id(sim.client(me).iter::<Arrow>().next().unwrap().0.id());
    assert!(facts(sim.client_ref(me), arrow)[1].contains("the server has yet to confirm"));
    sim.server().clear_owner(archer);
    assert_eq!(facts(sim.server_ref(), untyped), ["none", "no, since it has no owner"]);
}

#[test]
fn a_rule_may_inspect_what_it_judges() {
    let config = Config::new().visible_if(|_: &Hat, ctx, _| {
        ctx.inspect(ctx.me()).is_some_and(|hat| hat.fact("owner") == Some("none"))
    });
    let mut sim = Sim::with_config(game, config).unwrap();
    let (client, hat) = (sim.connect(Link::perfect()), sim.server().spawn::<Hat>(|_| ()));
    sim.step();
    assert!(sim.client(client).is_alive(hat));
    sim.server().destroy(hat);
    sim.step();
    sim.assert_in_sync();
}
