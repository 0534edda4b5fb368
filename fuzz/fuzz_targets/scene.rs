//! Any bytes as a scene.
#![no_main]

use entity_core::prelude::*;
use entity_fuzz::saved_game::game;
use entity_save::Scene;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(scene) = Scene::from_bytes(bytes) else { return };
    let mut world = game().entity_limit(256).build().unwrap();
    if scene.spawn(&mut world).is_err() {
        assert_eq!(world.iter::<dyn AnyEntity>().count(), 0, "a failed spawn left something");
        return;
    }
    let bytes = entity_save::save(&world).expect("what was spawned can be saved");
    entity_save::load(&mut world, &bytes).expect("what was saved can be loaded");
    world.step();
});
