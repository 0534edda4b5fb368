use entity_core::prelude::*;

#[entity]
struct Enemy {
    bounty: u32,
}

#[entity]
struct Turret {
    target: Option<EntityRef<Enemy>>,
    score: u32,
}

#[entity]
impl Turret {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let Some(target) = self.target else { return };
        let Some(enemy) = ctx.get(target) else { return };
        ctx.destroy(target);
        self.score += enemy.bounty;
    }
}

fn main() {}
