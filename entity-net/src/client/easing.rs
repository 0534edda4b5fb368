//! Spreads over some time the jumps that a correction or a change of owner would draw.
//!
//! Whoever is about to cause one [notes](Easing::note_drawn) how the entities are drawn, and
//! [compares](Easing::absorb_jump) afterwards. The difference is added to what is drawn, and fades.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use entity_core::extend::{self, Records, RowMut, Sampler};
use entity_core::{EntityId, Scope, World, WorldBuilder};

use crate::catalog::Catalog;
use crate::shared::Shared;

/// One jump that is being drawn as a glide.
#[derive(Debug)]
struct Glide {
    /// The entity as it was drawn just before the jump.
    before: Records,
    after: Records,
    left: Duration,
}

/// What is kept for an entity that is predicted, or was a moment ago.
#[derive(Debug, Default)]
struct Eased {
    class: usize,
    /// Each fades by itself, so that a later one does not keep an earlier one alive.
    glides: Vec<Glide>,
    /// How often the server had teleported it at the last check, which wraps around.
    server_teleports: Option<u32>,
    /// The last tick in which this client teleported it, until the server's word on that tick.
    own_teleport: Option<u64>,
    /// How it was drawn before the jump that may be under way.
    drawn: Option<Records>,
}

/// The glides of a client's entities.
#[derive(Debug)]
pub(super) struct Easing {
    catalog: Arc<Catalog>,
    time: Duration,
    entities: BTreeMap<EntityId, Eased>,
}

impl Easing {
    /// Lets a world that is not yet built tell of its teleports.
    pub(super) fn install(builder: WorldBuilder) -> WorldBuilder {
        extend::on_teleport(builder, |ctx| {
            if let Some(easing) = ctx.resource::<Shared<Self>>() {
                easing.borrow().note_own_teleport(ctx.me().id(), ctx.tick());
            }
        })
    }

    /// One that the world draws by. `None` if `time` is zero.
    pub(super) fn start(
        world: &mut World,
        catalog: &Arc<Catalog>,
        time: Duration,
    ) -> Option<Shared<Self>> {
        if time.is_zero() {
            return None;
        }
        let catalog = Arc::clone(catalog);
        let easing = Shared::new(Self { catalog, time, entities: BTreeMap::new() });
        world.insert_resource(easing.clone());
        extend::set_adjuster::<Shared<Self>>(world);
        Some(easing)
    }

    pub(super) fn clear(&mut self) {
        self.entities.clear();
    }

    /// Fades the glides by a frame, and forgets the entities that have none and are not `is_predicted`.
    pub(super) fn advance(&mut self, elapsed: Duration, is_predicted: impl Fn(EntityId) -> bool) {
        self.entities.retain(|&id, entity| {
            entity.glides.retain_mut(|glide| {
                glide.left = glide.left.saturating_sub(elapsed);
                !glide.left.is_zero()
            });
            !entity.glides.is_empty() || is_predicted(id)
        });
    }

    /// Follows a predicted spawn that has taken the server's id.
    pub(super) fn rename(&mut self, first_id: EntityId, id: EntityId) {
        if let Some(entity) = self.entities.remove(&first_id) {
            self.entities.insert(id, entity);
        }
    }

    /// Takes in the server's count of an entity's teleports as of `tick`. If either side has
    /// teleported it since the last call, the jump that is under way is drawn as one. So call it after
    /// [`note_drawn`](Self::note_drawn) and before [`absorb_jump`](Self::absorb_jump).
    pub(super) fn check_teleports(&mut self, id: EntityId, tick: u64, count: Option<u32>) {
        let entity = self.entities.entry(id).or_default();
        let earlier = std::mem::replace(&mut entity.server_teleports, count);
        let by_server = earlier.is_some() && earlier != count;
        if by_server {
            entity.glides.clear();
        }
        if by_server || entity.own_teleport.is_some() {
            entity.drawn = None;
        }
        entity.own_teleport.take_if(|own| *own <= tick);
    }

    fn note_own_teleport(&mut self, id: EntityId, tick: u64) {
        let entity = self.entities.entry(id).or_default();
        entity.glides.clear();
        entity.drawn = None;
        entity.own_teleport = Some(tick);
    }

    /// Keeps how an entity is drawn, before something that may make it jump.
    pub(super) fn note_drawn(easing: &Shared<Self>, world: &World, id: EntityId) {
        // Drawing borrows the glides.
        let (Some(drawn), Some(class)) = (extend::drawn(world, id), extend::class_of(world, id))
        else {
            return;
        };
        let mut easing = easing.borrow();
        let entity = easing.entities.entry(id).or_default();
        (entity.class, entity.drawn) = (class.id.index(), Some(drawn));
    }

    /// Starts a glide for an entity, if it would no longer be drawn as was noted.
    pub(super) fn absorb_jump(easing: &Shared<Self>, world: &World, id: EntityId) {
        let after = extend::drawn(world, id);
        let Self { entities, time, .. } = &mut *easing.borrow();
        if let Some(entity) = entities.get_mut(&id)
            && let (Some(before), Some(after)) = (entity.drawn.take(), after)
            && before.row(0).words != after.row(0).words
        {
            entity.glides.push(Glide { before, after, left: *time });
        }
    }
}

impl Sampler for Shared<Easing> {
    fn sample(&self, id: EntityId, row: RowMut<'_>) -> bool {
        let easing = self.borrow();
        let Some(entity) = easing.entities.get(&id).filter(|it| !it.glides.is_empty()) else {
            return false;
        };
        let layout = easing.catalog[entity.class].info.schema.root();
        for Glide { before, after, left } in &entity.glides {
            let ends = [after.row(0).words, before.row(0).words];
            layout.shift(ends, left.div_duration_f32(easing.time), row.words);
        }
        true
    }
}
