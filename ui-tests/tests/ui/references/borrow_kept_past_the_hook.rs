use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret {
    target: Option<EntityRef<Enemy>>,
    seen: Option<&'static Enemy>,
}

#[entity]
impl Turret {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let Some(target) = self.target else { return };
        self.seen = ctx.get(target);
    }
}

fn main() {}
