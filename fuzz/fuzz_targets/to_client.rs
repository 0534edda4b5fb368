//! A server's packets, edited: headers, chunks, lists, events, RPC arguments and a goodbye.
#![no_main]

use entity_fuzz::{HONEST, damage, feed_client};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    feed_client(&damage(&HONEST.to_kicked_client, script));
});
