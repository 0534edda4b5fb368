//! The classes of a random game, which write down what happens to them.

use std::collections::BTreeMap;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::OwnerChanged;
use entity_net::prelude::*;

use super::requests::{Gong, Strikes};

pub type Ref = EntityRef<dyn Actor>;

pub const RADIUS: f32 = 10.0;
pub const MARGIN: f32 = 3.0;
const DEFAULT_CARGO: u32 = 7;

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
pub enum Mood {
    #[default]
    Calm,
    Chasing(Ref),
    Saying {
        words: String,
        loud: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
pub struct Baggage {
    pub mood: Mood,
    pub list: Vec<u32>,
    pub map: BTreeMap<u8, String>,
}

/// The synced fields of every class. Those that a class lacks stay at their defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    pub score: i32,
    pub heat: f32,
    pub baggage: Baggage,
    pub secret: Vec<u8>,
    pub disguise: u16,
    pub cargo: u32,
    pub fuse: Timer,
    pub bangs: u32,
}

impl Values {
    /// What a client should hold of them.
    pub fn seen(&self, as_owner: bool, cargo_hidden: bool) -> Self {
        Self {
            heat: (self.heat * 2.0).round() / 2.0,
            secret: if as_owner { self.secret.clone() } else { Vec::new() },
            disguise: if as_owner { 0 } else { self.disguise },
            cargo: if cargo_hidden { DEFAULT_CARGO } else { self.cargo },
            ..self.clone()
        }
    }
}

/// What only the server knows of an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stance {
    pub position: [f32; 2],
    /// A bit for each client that its class's rule rejects.
    pub shunned: u64,
    /// Whether it leaves a parent that is being destroyed.
    pub escapes: bool,
}

impl Stance {
    pub fn shuns(&self, client: ClientId) -> bool {
        self.shunned >> (client.number() % 64) & 1 == 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum To {
    All,
    Owner,
    Others,
    Server,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Constructed,
    Destroyed(DestroyReason),
    Owner(Option<ClientId>),
    Rpc { to: To, number: u32, parent: Option<EntityRef> },
}

#[derive(Debug)]
pub struct Entry {
    pub tick: u64,
    pub entity: Ref,
    pub event: Event,
    pub values: Values,
    pub stance: Stance,
    pub parent: Option<EntityRef>,
    pub owner: Option<ClientId>,
    pub sender: Option<ClientId>,
}

#[derive(Default)]
pub struct Diary(pub Vec<Entry>);

fn write(actor: &dyn Actor, ctx: &mut Ctx<'_, dyn Actor>, event: Event) {
    let entity = ctx.me();
    let entry = Entry {
        tick: ctx.tick(),
        entity,
        event,
        values: actor.values(),
        stance: actor.stance(),
        parent: ctx.parent(entity),
        owner: ctx.owner(entity),
        sender: ctx.sender(),
    };
    ctx.resource_mut::<Diary>().unwrap().0.push(entry);
}

fn write_rpc(actor: &dyn Actor, ctx: &mut Ctx<'_, dyn Actor>, to: To, number: u32) {
    let parent = ctx.parent(ctx.me()).filter(|&parent| ctx.is_alive(parent));
    write(actor, ctx, Event::Rpc { to, number, parent });
}

#[entity]
pub trait Actor {
    fn values(&self) -> Values;
    fn set_values(&mut self, values: Values);
    fn stance(&self) -> Stance;
    fn stance_mut(&mut self) -> &mut Stance;
    fn send(&self, ctx: &mut Ctx<'_, dyn Actor>, to: To, number: u32);
}

/// A timer whose hook changes a value and sends an RPC.
#[entity(part)]
pub struct Fuse {
    #[sync]
    timer: Timer,
    #[sync]
    bangs: u32,
}

#[entity]
impl Fuse {
    #[on_timer(timer)]
    fn burn_out(&mut self, ctx: &mut Ctx<Self>) {
        assert!(ctx.is_server());
        self.bangs += 1;
        ctx.emit(ctx.me(), Bang(self.bangs));
    }

    #[rpc(all)]
    fn crackle(&mut self, ctx: &mut Ctx<Self>, bangs: u32) {
        ctx.emit(ctx.me(), Crackle(bangs));
    }
}

struct Bang(u32);
struct Crackle(u32);

/// What every class has.
#[entity(part)]
pub struct Presence {
    stance: Stance,
    #[part]
    fuse: Fuse,
    #[part]
    gong: Gong,
}

macro_rules! actor {
    ($class:ident { $($(#[$($attribute:tt)*])* $field:ident: $type:ty,)* }) => {
        #[entity(implements(Actor))]
        pub struct $class {
            $($(#[$($attribute)*])* $field: $type,)*
            #[part]
            presence: Presence,
        }

        #[entity]
        impl $class {
            fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
                write(self, &mut ctx.upcast(), Event::Constructed);
            }

            #[on_event]
            fn change_hands(&mut self, ctx: &mut Ctx<Self>, change: &OwnerChanged) {
                if ctx.is_client() {
                    write(self, &mut ctx.upcast(), Event::Owner(change.new));
                }
            }

            #[on_event]
            fn announce(&mut self, ctx: &mut Ctx<Self>, bang: &Bang) {
                ctx.send_rpc(ctx.me().upcast(), Fuse::crackle_rpc(bang.0));
                write_rpc(self, &mut ctx.upcast(), To::All, bang.0);
            }

            #[on_event]
            fn hear(&mut self, ctx: &mut Ctx<Self>, crackle: &Crackle) {
                write_rpc(self, &mut ctx.upcast(), To::All, crackle.0);
            }

            fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>) {
                if self.presence.stance.escapes {
                    ctx.clear_parent(ctx.me());
                }
            }

            fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
                if ctx.is_server() {
                    self.score += 1;
                    // In a cascade the parent is past its own `on_destroy`.
                    let parent = ctx.parent(ctx.me()).and_then(|it| ctx.cast::<dyn Actor>(it));
                    if let Some(parent) = parent {
                        ctx.with(parent, |parent, ctx| parent.send(ctx, To::All, 1));
                    }
                }
                let reason = ctx.destroy_reason().unwrap();
                write(self, &mut ctx.upcast(), Event::Destroyed(reason));
            }

            #[rpc(all)]
            fn shout(&mut self, ctx: &mut Ctx<Self>, number: u32, padding: Vec<u32>) {
                assert_eq!(padding, padding_of(number));
                write_rpc(self, &mut ctx.upcast(), To::All, number);
            }

            #[rpc(owner)]
            fn whisper(&mut self, ctx: &mut Ctx<Self>, number: u32) {
                write_rpc(self, &mut ctx.upcast(), To::Owner, number);
            }

            #[rpc(others)]
            fn gossip(&mut self, ctx: &mut Ctx<Self>, number: u32) {
                write_rpc(self, &mut ctx.upcast(), To::Others, number);
            }

            #[rpc(server)]
            fn ask(&mut self, ctx: &mut Ctx<Self>, number: u32, padding: Vec<u32>) {
                assert_eq!(padding, padding_of(number));
                write_rpc(self, &mut ctx.upcast(), To::Server, number);
            }
        }

        impl Actor for $class {
            fn values(&self) -> Values {
                let Fuse { timer: fuse, bangs } = self.presence.fuse;
                Values { $($field: self.$field.clone(),)* fuse, bangs, ..Values::default() }
            }

            fn set_values(&mut self, values: Values) {
                $(self.$field = values.$field;)*
                self.presence.fuse.timer = values.fuse;
            }

            fn stance(&self) -> Stance {
                self.presence.stance
            }

            fn stance_mut(&mut self) -> &mut Stance {
                &mut self.presence.stance
            }

            fn send(&self, ctx: &mut Ctx<'_, dyn Actor>, to: To, number: u32) {
                let call = match to {
                    To::All => Self::shout_rpc(number, padding_of(number)),
                    To::Owner => Self::whisper_rpc(number),
                    To::Others => Self::gossip_rpc(number),
                    To::Server => Self::ask_rpc(number, padding_of(number)),
                };
                ctx.send_rpc(ctx.cast::<Self>(ctx.me()).unwrap(), call);
                if to != To::Server {
                    write_rpc(self, ctx, to, number);
                }
            }
        }
    };
}

/// Now and then, more than a packet holds.
fn padding_of(number: u32) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(number.into());
    (0..if number.is_multiple_of(40) { 400 } else { number % 3 }).map(|_| rng.u32(..)).collect()
}

// It has a position and a rule.
actor!(Unit {
    #[sync]
    score: i32,
    #[sync(quantize = 0.5, interpolate)]
    heat: f32,
    #[sync(owner_only)]
    secret: Vec<u8>,
    #[sync(others_only)]
    disguise: u16,
    #[sync(group = "cargo")]
    #[init(DEFAULT_CARGO)]
    cargo: u32,
});

// It has a rule, and follows its parent.
actor!(Chest {
    #[sync]
    score: i32,
    #[sync]
    baggage: Baggage,
});

// It follows its parent.
actor!(Mote {
    #[sync]
    score: i32,
});

pub fn game() -> WorldBuilder {
    let world = World::builder().resource(Diary::default()).resource(Strikes::default());
    world.register::<Unit>().register::<Chest>().register::<Mote>()
}

pub fn with_views(config: Config) -> Config {
    config
        .position::<Unit>(|unit| unit.presence.stance.position)
        .view_radius(RADIUS)
        .view_margin(MARGIN)
        .visible_if::<Unit>(|unit, _, client| !unit.presence.stance.shuns(client))
        .visible_if::<Chest>(|chest, _, client| !chest.presence.stance.shuns(client))
}
