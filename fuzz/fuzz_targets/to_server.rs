//! A client's packets, edited: the handshake, acknowledgements, RPC arguments and inputs.
#![no_main]

use entity_fuzz::{HONEST, damage, feed_server};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    feed_server(&damage(&HONEST.to_server, script));
});
