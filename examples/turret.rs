//! A turret kills an enemy, on a server and on a client: `cargo run --example turret`
//!
//! It prints every hook that runs, so the output is the lifecycle at a glance.

use std::error::Error;

use entity_core::prelude::*;
use entity_net::prelude::*;

#[entity]
struct Enemy {
    #[sync]
    #[init(100)]
    health: u16,
}

#[entity]
impl Enemy {
    fn hurt(&mut self, ctx: &mut Ctx<Self>, damage: u16) {
        self.health = self.health.saturating_sub(damage);
        if self.health == 0 {
            ctx.destroy(ctx.me());
        }
    }

    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "on_constructed", format!("id {}", ctx.me().id()));
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "on_late_constructed", "");
    }

    #[on_change(health)]
    fn flash(&mut self, ctx: &mut Ctx<Self>, change: Change<u16>) {
        let old = if change.is_initial() { "initial".to_owned() } else { change.old().to_string() };
        note(ctx, "on_change", format!("health {old} -> {}", self.health));
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "on_destroy", "");
    }
}

/// The enemy's child, which is destroyed with it.
#[entity]
struct Shield;

#[entity]
impl Shield {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "on_constructed", format!("id {}", ctx.me().id()));
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "on_before_parent_destroy", "");
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        if let Some(reason) = ctx.destroy_reason() {
            note(ctx, "on_destroy", format!("{reason:?}"));
        }
    }
}

#[entity]
struct Turret {
    #[sync]
    target: Option<EntityRef<Enemy>>,
    kills: u32,
}

#[entity]
impl Turret {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        // The turret is older than its enemy, which does not exist yet.
        note(ctx, "on_constructed", self.sight(ctx));
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        // Now all that was spawned in this tick exists.
        note(ctx, "on_late_constructed", self.sight(ctx));
        if let Some(target) = self.target {
            ctx.subscribe(target, |turret, ctx, _: &Destroyed| {
                turret.kills += 1;
                note(ctx, "Destroyed handler", format!("kills {}", turret.kills));
            });
        }
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let hit = self.target.and_then(|target| ctx.with(target, |enemy, ctx| enemy.hurt(ctx, 10)));
        note(ctx, "on_update", if hit.is_some() { "fires" } else { "finds nothing" });
    }

    fn sight(&self, ctx: &Ctx<Self>) -> &'static str {
        match self.target.and_then(|target| ctx.get(target)) {
            Some(_) => "sees its target",
            None => "no target yet",
        }
    }
}

/// A resource: each world has its own.
#[derive(Default)]
struct Log(Vec<String>);

fn note<T: Entity>(ctx: &mut Ctx<T>, hook: &str, detail: impl AsRef<str>) {
    let class = ctx.class_name(ctx.me()).unwrap_or_default();
    if let Some(Log(lines)) = ctx.resource_mut() {
        lines.push(format!("{class:6} {hook:19} {}", detail.as_ref()));
    }
}

fn game() -> WorldBuilder {
    World::builder()
        .register::<Turret>()
        .register::<Enemy>()
        .register::<Shield>()
        .resource(Log::default())
}

/// Runs one tick, and gives the two sides' hooks side by side.
fn tick(sim: &mut Sim, player: ClientId, title: &str) -> String {
    let mut text = format!("\ntick {}: {title}\n", sim.server().tick());
    sim.step();
    let take = |world: &mut World| world.insert_resource(Log::default()).unwrap_or_default().0;
    let (server, client) = (take(sim.server()), take(sim.client(player)));
    for row in 0..server.len().max(client.len()) {
        let [left, right] =
            [&server, &client].map(|lines| lines.get(row).map_or("", String::as_str));
        text += format!("  {left:48} | {right}").trim_end();
        text += "\n";
    }
    text
}

fn story() -> Result<String, Box<dyn Error>> {
    let mut sim = Sim::new(game)?;
    let player = sim.connect(Link::perfect());
    let mut text = format!("  {:48} | CLIENT\n", "SERVER");

    let world = sim.server();
    let turret = world.spawn::<Turret>(|_| ());
    let enemy = world.spawn::<Enemy>(|enemy| enemy.health = 30);
    world.spawn_with::<Shield>(SpawnOptions::new().parent(enemy), |_| ())?;
    world.with(turret, |turret, _| turret.target = Some(enemy));
    text += &tick(&mut sim, player, "a turret, an enemy and its shield are spawned");
    text += &tick(&mut sim, player, "step hooks run on the server, change hooks on both");
    text += &tick(&mut sim, player, "the enemy dies, and its shield with it");

    // The client has acknowledged the destroy, so the id is free.
    let newcomer = sim.server().spawn::<Enemy>(|_| ());
    text += &tick(&mut sim, player, "a new enemy takes the index, with a new version");

    text += "\n";
    for (name, entity) in [("old", enemy), ("new", newcomer)] {
        let on_server = sim.server().get(entity).map(|enemy| enemy.health);
        let on_client = sim.client(player).get(entity).map(|enemy| enemy.health);
        let id = entity.id();
        text += &format!(
            "the {name} reference, {id}, finds {on_server:?} on the server and {on_client:?} on the client\n"
        );
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", story()?);
    Ok(())
}

#[test]
fn the_stale_reference_finds_nothing_once_its_index_is_reused() {
    let story = story().unwrap();
    assert!(
        story.contains("the old reference, 1v0, finds None on the server and None on the client")
    );
    assert!(story.contains(
        "the new reference, 1v1, finds Some(100) on the server and Some(100) on the client"
    ));
}
