//! A script, run on a world.

use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{DestroyOutcome, Timer};

use super::{Action, Hook, Line, Number, Script, Subject, View, sources};

/// Every actor there has been, by number.
#[derive(Default)]
struct Cast(Vec<EntityRef<Actor>>);

struct Ping;

#[entity(part)]
struct Role {
    number: Number,
    alarm: Timer,
}

#[entity]
impl Role {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let me = ctx.cast(ctx.me()).unwrap();
        enrol(ctx, me);
        self.play(ctx, Hook::PartConstructed);
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::PartLateConstructed);
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::PartDestroy);
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::PartUpdate);
    }

    #[on_event]
    fn hear(&mut self, ctx: &mut Ctx<Self>, _: &Ping) {
        self.play(ctx, Hook::PartHeard);
    }

    #[on_timer(alarm)]
    fn ring(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::Rang);
    }

    fn play(&self, ctx: &mut Ctx<Self>, hook: Hook) {
        let others = ctx.iter::<Self>().map(|(_, other)| other.number).collect();
        play(ctx, self.number, hook, others);
    }
}

#[entity]
struct Actor {
    #[part]
    role: Role,
    #[sync]
    value: u32,
}

#[entity]
impl Actor {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let hear = |actor: &mut Self, ctx: &mut Ctx<Self>, _: &Ping| {
            actor.play(ctx, Hook::Heard(number(ctx, ctx.event_source().unwrap())));
        };
        let mourn = |actor: &mut Self, ctx: &mut Ctx<Self>, event: &Destroyed| {
            actor.play(ctx, Hook::Mourned(number(ctx, event.entity)));
        };
        for source in sources(self.role.number) {
            match source.map(|source| cast(ctx)[source]) {
                Some(source) => (ctx.subscribe(source, hear), ctx.subscribe(source, mourn)),
                None => (ctx.subscribe_all(hear), ctx.subscribe_all(mourn)),
            };
        }
        self.play(ctx, Hook::Constructed);
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::LateConstructed);
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::Destroy);
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>, parent: EntityRef) {
        self.play(ctx, Hook::BeforeParentDestroy(number(ctx, parent)));
    }

    fn on_parent_changed(&mut self, ctx: &mut Ctx<Self>, old: Option<EntityRef>) {
        self.play(ctx, Hook::ParentChanged(old.map(|old| number(ctx, old))));
    }

    fn on_child_added(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        self.play(ctx, Hook::ChildAdded(number(ctx, child)));
    }

    fn on_child_removed(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        self.play(ctx, Hook::ChildRemoved(number(ctx, child)));
    }

    #[on_change(value)]
    fn changed(&mut self, ctx: &mut Ctx<Self>, change: Change<u32>) {
        self.play(ctx, Hook::Change { old: *change.old(), initial: change.is_initial() });
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::Update);
    }

    fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::LateUpdate);
    }

    fn on_free_pre_update(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::Frame);
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>) {
        self.play(ctx, Hook::Frame);
    }

    fn play(&self, ctx: &mut Ctx<Self>, hook: Hook) {
        let others = ctx.iter::<Self>().map(|(_, other)| other.role.number).collect();
        play(ctx, self.role.number, hook, others);
    }
}

fn play<T: 'static>(ctx: &mut Ctx<T>, me: Number, hook: Hook, others: Vec<Number>) {
    let view = View {
        state: ctx.state(ctx.me()),
        reason: ctx.destroy_reason(),
        parent: ctx.parent(ctx.me()).map(|parent| number(ctx, parent)),
        children: ctx.children(ctx.me()).map(|child| number(ctx, child)).collect(),
        others,
    };
    ctx.play(me, hook, view);
}

fn cast(scope: &impl Scope) -> &[EntityRef<Actor>] {
    &scope.resource::<Cast>().unwrap().0
}

fn number(scope: &impl Scope, actor: EntityRef) -> Number {
    cast(scope).iter().rposition(|&known| known == actor).unwrap()
}

/// Called when `spawn` returns and in `on_constructed`, since either can come first.
fn enrol(scope: &mut impl Scope, actor: EntityRef<Actor>) {
    if !cast(scope).contains(&actor) {
        scope.resource_mut::<Cast>().unwrap().0.push(actor);
    }
}

impl<S: Scope> Subject for S {
    fn script(&mut self) -> &mut Script {
        self.resource_mut().unwrap()
    }

    fn spawned(&self) -> usize {
        cast(self).len()
    }

    fn perform(&mut self, action: Action) -> bool {
        let actors = cast(self).to_vec();
        match action {
            Action::Spawn { parent } => {
                let init = |actor: &mut Actor| actor.role.number = actors.len();
                let spawned = match parent {
                    Some(parent) => {
                        self.spawn_with(SpawnOptions::new().parent(actors[parent]), init)
                    }
                    None => self.try_spawn(init),
                };
                spawned.map(|actor| enrol(self, actor)).is_ok()
            }
            Action::Destroy(actor) => self.destroy(actors[actor]) == DestroyOutcome::Destroyed,
            Action::Move { child, parent: Some(parent) } => {
                self.set_parent(actors[child], actors[parent]).is_ok()
            }
            Action::Move { child, parent: None } => {
                let alive = self.is_alive(actors[child]);
                self.clear_parent(actors[child]);
                alive
            }
            Action::Emit(actor) => {
                let readable = self.class_name(actors[actor]).is_some();
                self.emit(actors[actor], Ping);
                readable
            }
            Action::Write(actor) => self.with(actors[actor], |actor, _| actor.value += 1).is_some(),
            Action::Arm(actor, ticks) => {
                let alarm = Timer::after(self, Duration::from_millis(20 * ticks));
                let role = self.get_mut(actors[actor].upcast::<Role>());
                role.map(|role| role.alarm = alarm).is_some()
            }
        }
    }
}

pub(super) fn run(seed: u64) -> Vec<Line> {
    let builder = World::builder().register::<Actor>().free_stepping(true);
    let world = builder.resource(Script::new(seed)).resource(Cast::default()).build().unwrap();
    super::run(
        world,
        [World::step, |world| _ = world.advance(Duration::from_millis(20)), World::clear],
    )
}
