//! A small game that uses every part of the wire format, and plays itself.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::RequestError;
use entity_net::prelude::*;

/// Each side announces this, so that the traffic has every kind of packet.
const STALL: Duration = Duration::from_secs(1);

/// Low, so that a test can tell memory within the limits from memory past them.
pub fn config() -> Config {
    Config::new()
        .max_stall(STALL)
        .max_value_bytes(64 << 10)
        .max_request_bytes(8 << 10)
        .max_backlog_bytes(256 << 10)
        .max_history_bytes(2 << 20)
        .ease_corrections(std::time::Duration::from_millis(150))
        .visible_if::<Chest>(|chest, _, _| !chest.buried)
}

pub fn game() -> WorldBuilder {
    let classes = World::builder().register::<Player>().register::<Arrow>().register::<Chest>();
    classes.register::<Leaf>().entity_limit(4096)
}

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
pub enum Recipe {
    #[default]
    Nothing,
    Pinch(#[sync(quantize = 0.25)] f64, char),
    Stir(Box<Recipe>),
    Mix(Vec<Recipe>, Option<String>),
}

impl Recipe {
    fn of_depth(depth: u64) -> Self {
        match depth {
            0 => Self::Pinch(1.5, 'é'),
            1 | 3 => Self::Stir(Box::new(Self::of_depth(depth - 1))),
            _ => Self::Mix(vec![Self::Nothing, Self::of_depth(depth - 1)], Some("hot".into())),
        }
    }
}

#[derive(Debug, Default, SyncValue)]
pub struct Controls {
    #[sync(quantize = 0.05)]
    walk: f32,
    #[sync(press)]
    shoot: bool,
    keys: Vec<u8>,
    #[sync(press)]
    cook: Option<Recipe>,
}

type Tasting = Result<(Recipe, Vec<i32>), char>;

#[entity(input = Controls)]
#[derive(Debug)]
pub struct Player {
    #[sync(quantize = 0.01, interpolate, rewind)]
    x: f32,
    #[sync(owner_only)]
    shots: u32,
    #[sync(predict = false)]
    motto: String,
    #[sync(predict = false)]
    recipe: Recipe,
    #[rollback]
    keys_pressed: usize,
    cheers: usize,
    tastings: usize,
}

#[entity]
impl Player {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let Some(controls) = ctx.input() else { return };
        self.x += controls.walk;
        self.keys_pressed += controls.keys.len() + usize::from(controls.cook.is_some());
        if controls.shoot {
            self.shots = self.shots.wrapping_add(1);
            let aim = ctx.rewind(|ctx| ctx.iter::<Leaf>().map(|(_, leaf)| leaf.at[0]).sum());
            ctx.spawn_predicted::<Arrow>(|arrow| arrow.x = aim);
        }
    }

    #[rpc(server)]
    fn boast(&mut self, ctx: &mut Ctx<Self>, motto: String, recipe: Recipe, to: BTreeSet<u16>) {
        assert_eq!(ctx.sender(), ctx.owner(ctx.me()), "only its owner may call an entity");
        (self.motto, self.recipe) = (motto, recipe.clone());
        let leaves = ctx.rewind(|ctx| ctx.iter::<Leaf>().count());
        ctx.send_rpc(ctx.me(), Self::cheer_rpc(recipe, vec![to.len() as u64, leaves as u64]));
    }

    fn hear(&mut self, _: &mut Ctx<Self>, answer: Result<Tasting, RequestError>) {
        self.tastings += usize::from(matches!(answer, Ok(Ok(_))));
    }

    #[rpc(all)]
    fn cheer(&mut self, recipe: Recipe, voices: Vec<u64>) {
        self.cheers += voices.len() + usize::from(recipe != Recipe::Nothing);
    }
}

#[entity(predicted)]
pub struct Arrow {
    #[sync(interpolate)]
    x: f32,
    #[sync]
    age: u8,
}

#[entity]
impl Arrow {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        (self.x, self.age) = (self.x + 1.0, self.age.saturating_add(1));
        if self.age > 8 {
            ctx.destroy(ctx.me());
        }
    }
}

#[entity]
#[derive(Debug)]
pub struct Chest {
    #[sync]
    coins: VecDeque<i32>,
    #[sync]
    labels: BTreeMap<u8, String>,
    #[sync(group = "secrets")]
    recipe: Recipe,
    #[sync(others_only, quantize = 0.5)]
    weights: Vec<f32>,
    /// Too large for a packet.
    #[sync]
    map: Vec<u32>,
    buried: bool,
    openings: usize,
}

#[entity]
impl Chest {
    #[rpc(server)]
    fn open(&mut self, ctx: &mut Ctx<Self>) {
        assert_eq!(ctx.sender(), ctx.owner(ctx.me()), "only its owner may call an entity");
        self.openings += 1;
    }

    #[rpc(server, from = viewers)]
    fn taste(&mut self, ctx: &mut Ctx<Self>, recipe: Recipe, cook: EntityRef<Player>) -> Tasting {
        if ctx.owner(cook) != ctx.sender() {
            return Err('?');
        }
        ctx.get_mut(cook).ok_or('!')?.shots = 0;
        Ok((recipe, self.coins.iter().take(3).copied().collect()))
    }

    #[on_change(labels)]
    fn relabel(&mut self, ctx: &mut Ctx<Self>, change: Change<BTreeMap<u8, String>>) {
        self.openings += usize::from(ctx.is_client() && change.old().is_empty());
    }
}

#[entity]
pub struct Leaf {
    #[sync(quantize = 0.1, interpolate, rewind)]
    at: [f32; 2],
    #[sync]
    on: Option<EntityRef<Chest>>,
}

#[entity]
impl Leaf {
    #[on_ride(on)]
    fn settle(&mut self, chest: &Chest) {
        self.at[1] = self.at[1].min(chest.weights.len() as f32 + 2.0);
    }
}

/// What the server does to its world before each tick. Nothing that a client does changes it.
pub fn direct(world: &mut World, [first, second]: [ClientId; 2]) {
    let tick = world.tick();
    if tick == 0 {
        for owner in [first, second] {
            let options = SpawnOptions::new().owner(owner).tag(owner.to_string());
            world.spawn_with::<Player>(options, |_| ()).unwrap();
        }
        for tag in ["kept", "lent"] {
            let fill = |chest: &mut Chest| chest.coins.extend((0..20).map(|coin| coin * coin));
            world.spawn_with::<Chest>(SpawnOptions::new().tag(tag), fill).unwrap();
        }
    }
    if tick == 10 {
        world.announce_stall(STALL);
    }
    let chests: Vec<_> = world.iter::<Chest>().map(|(chest, _)| chest).collect();
    let (kept, lent) = (chests[0], chests[1]);
    world.set_outlives_owner(lent, true);
    if let Some(chest) = world.get_mut(chests[tick as usize % 2]) {
        chest.coins.rotate_left(1);
        chest.coins[7] += 1;
        chest.labels.insert(tick as u8 % 5, format!("tick {tick}"));
        chest.recipe = Recipe::of_depth(tick % 5);
        chest.weights.resize(tick as usize % 7, tick as f32);
        if matches!(tick, 4 | 5 | 13) {
            let noise = (0..330).map(|at| (at + tick as u32).wrapping_mul(0x9E37_79B9));
            chest.map.extend(noise.map(|word| word.wrapping_mul(word).rotate_left(13)));
        }
        chest.buried = (20..24).contains(&tick);
    }
    world.iter_mut::<Leaf>().for_each(|(_, leaf)| leaf.at[0] += 0.3 * leaf.at[1]);
    let oldest_leaf = world.iter::<Leaf>().next().map(|(leaf, _)| leaf);
    match (tick % 6, oldest_leaf) {
        (0, _) => {
            for height in 0..5_u8 {
                let fall = |leaf: &mut Leaf| (leaf.at[1], leaf.on) = (height.into(), Some(kept));
                world.spawn_with::<Leaf>(SpawnOptions::new().parent(kept), fall).unwrap();
            }
        }
        (1, Some(leaf)) => world.set_tag(leaf, "brown"),
        (2, Some(leaf)) => world.clear_parent(leaf),
        (3, Some(leaf)) => _ = world.destroy(leaf),
        (4, _) => world.set_group_visible(kept, first, "secrets", tick % 12 != 4),
        _ if tick % 12 == 5 => _ = world.set_owner(lent, first),
        _ => world.clear_owner(lent),
    }
}

/// Changes more than fits in a packet.
pub fn redraw_maps(world: &mut World) {
    for (_, chest) in world.iter_mut::<Chest>() {
        chest.map.iter_mut().for_each(|word| *word = word.wrapping_mul(0x85EB_CA6B));
    }
}

/// What a player does before each frame.
pub fn play(world: &mut World, frame: usize) {
    let players = world.iter::<Player>().map(|(player, _)| player);
    for me in players.filter(|&player| world.is_mine(player)).collect::<Vec<_>>() {
        let keys = vec![frame as u8 / 4; frame / 4 % 3];
        let cook = (frame % 5 == 1).then(|| Recipe::of_depth(frame as u64 % 3));
        world.set_input(me, Controls { walk: 0.25, shoot: frame % 7 == 3, keys, cook });
        if frame.is_multiple_of(3) {
            let (recipe, to) = (Recipe::of_depth(frame as u64 % 5), [3, frame as u16].into());
            world.send_rpc(me, Player::boast_rpc(format!("frame {frame}"), recipe, to));
        }
        let chest = world.iter::<Chest>().nth(frame % 4).map(|(chest, _)| chest);
        if let Some(chest) = chest {
            let taste = Chest::taste_rpc(Recipe::of_depth(frame as u64 % 3), me);
            world.with(me, |_, ctx| ctx.request(chest, taste).then(ctx, Player::hear));
        }
    }
    let chests = world.iter::<Chest>().map(|(chest, _)| chest);
    for chest in chests.filter(|&chest| world.is_mine(chest)).collect::<Vec<_>>() {
        world.send_rpc(chest, Chest::open_rpc());
        _ = world.request(chest, Chest::open_rpc());
    }
    if frame == 16 {
        world.announce_stall(STALL);
    }
    world.interpolated(|world| world.iter::<Leaf>().count());
}

/// How many requests have had an answer with a value.
pub fn tastings(world: &World) -> usize {
    world.iter::<Player>().map(|(_, player)| player.tastings).sum()
}

/// All that the first client never owns, without the ids, which depend on what it acknowledges.
pub fn out_of_reach(world: &World, second: ClientId) -> String {
    let players = world.iter::<Player>().filter(|&(player, _)| world.owner(player) == Some(second));
    let kept = world.iter::<Chest>().filter(|&(chest, _)| world.tag(chest) == Some("kept"));
    let leaves = world.iter::<Leaf>().map(|(it, leaf)| (leaf.at, world.parent(it).is_some()));
    format!(
        "{:?} {:?} {:?}",
        players.map(|(_, player)| player).collect::<Vec<_>>(),
        kept.map(|(_, chest)| chest).collect::<Vec<_>>(),
        leaves.collect::<Vec<_>>(),
    )
}
