//! Any bytes as a save, and as the body of one whose checksums are right.
#![no_main]

use entity_core::prelude::*;
use entity_fuzz::saved_game::{Den, game, sealed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A real save among the seeds thus gives its own body.
    let body = bytes.get(24..bytes.len().saturating_sub(4)).unwrap_or(bytes);
    for file in [bytes, &sealed(1, body)] {
        let mut world = game().entity_limit(4096).build().unwrap();
        world.spawn::<Den>(|den| den.cubs = 1);
        let before = entity_save::save(&world).unwrap();
        if entity_save::load(&mut world, file).is_err() {
            assert_eq!(entity_save::save(&world).unwrap(), before, "a failed load changed it");
            continue;
        }
        let again = entity_save::save(&world).expect("what was loaded can be saved");
        entity_save::load(&mut world, &again).expect("what was saved can be loaded");
        world.step();
    }
});
