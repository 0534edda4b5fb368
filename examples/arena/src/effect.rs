//! Short-lived decoration, which each client makes for itself.

use entity_core::prelude::*;
use macroquad::math::Vec2;

use crate::draw::Draw;

#[derive(Clone, Copy, Default)]
pub enum Look {
    #[default]
    Sparks,
    Shield,
    Blast,
    Beam {
        from: Vec2,
    },
}

#[entity(local, implements(Draw))]
pub struct Effect {
    pub look: Look,
    pub position: Vec2,
    pub pilot: u32,
    /// From 0 when it appears to 1 when it is gone.
    pub age: f32,
}

#[entity]
impl Effect {
    /// A frame hook, so that it fades smoothly at any frame rate.
    fn on_free_pre_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let seconds = match self.look {
            Look::Sparks | Look::Shield => 0.3,
            Look::Beam { .. } => 0.55,
            Look::Blast => 0.9,
        };
        self.age += ts / seconds;
        if self.age >= 1.0 {
            ctx.destroy(ctx.me());
        }
    }
}

/// Shows an effect in a pilot's colour. It appears once, since a replayed tick spawns nothing.
pub fn show(scope: &mut impl Scope, look: Look, position: Vec2, pilot: u32) {
    if scope.is_client() {
        scope.spawn::<Effect>(|effect| *effect = Effect { look, position, pilot, age: 0.0 });
    }
}
