//! What a client sends: acknowledgements, its stream, and its last few inputs.

use std::time::Duration;

use entity_core::{Scope, World, extend};

use crate::connection::Connection;
use crate::game::Session;
use crate::wire::{BitWriter, InputRun, Message};

/// Each input goes out in at least this many ticks' packets.
const INPUT_REPEATS: u64 = 10;

/// The stream's most packets in one send.
const STREAM_BURST: usize = 32;

/// Moves the RPCs that hooks have sent into the stream.
pub(super) fn queue_rpcs(world: &mut World, connection: &mut Connection<f64>) {
    for rpc in Session::of(world).rpcs.drain(..) {
        let (entity, method, view) = (rpc.entity, rpc.method, rpc.view);
        connection.outgoing.push(&Message::Request {
            entity,
            method,
            view,
            arguments: &rpc.arguments,
        });
    }
}

/// Queues one send, with the inputs of the last `unheard` ticks or more. Each packet's note is
/// `local_time`.
pub(super) fn send(
    world: &mut World,
    connection: &mut Connection<f64>,
    (now, local_time): (Duration, f64),
    unheard: u64,
) {
    let (mut part, mut body) = (0, BitWriter::default());
    let flush = |connection: &mut Connection<f64>, part: &mut usize, body: &[u8]| {
        let stream = connection.outgoing.next_range(connection.room(*part) - body.len());
        let wanted = *part == 0 || stream.is_some() || !body.is_empty();
        if wanted {
            connection.send(
                (now, *part, local_time),
                None,
                stream.unwrap_or(0..0),
                [body].into_iter(),
            );
            *part += 1;
        }
        wanted
    };
    connection.outgoing.repeat_if_small(usize::MAX);
    for run in input_runs(world, unheard, connection.room(1)) {
        while body.len() + run.len() > connection.room(part) {
            flush(connection, &mut part, body.as_bytes());
            body.clear();
        }
        body.raw(run.as_bytes());
    }
    flush(connection, &mut part, body.as_bytes());
    (0..STREAM_BURST).take_while(|_| flush(connection, &mut part, &[])).for_each(drop);
}

/// The recent inputs of each owned entity, each run coded in at most `room` bytes.
fn input_runs(world: &mut World, unheard: u64, room: usize) -> Vec<BitWriter> {
    let oldest =
        world.tick().saturating_sub(INPUT_REPEATS.max(unheard).min(InputRun::LONGEST as u64));
    let Some(session) = world.resource::<Session>() else { return Vec::new() };
    let (mut runs, mut too_large) = (Vec::new(), Vec::new());
    for (&id, controls) in session.inputs.by_entity.iter().filter(|(id, _)| !id.made_by_client()) {
        let Some(class) =
            extend::class_of(world, id).map(|class| &session.catalog.classes[class.id.index()])
        else {
            continue;
        };
        let Some(codec) = &class.input else { continue };
        let mut count =
            controls.samples.iter().rev().take_while(|sample| sample.tick >= oldest).count();
        while count > 0 {
            let mut run = BitWriter::default();
            InputRun::write(
                &mut run,
                id,
                codec,
                controls.samples.range(controls.samples.len() - count..),
            );
            if run.len() <= room {
                runs.push(run);
                break;
            }
            too_large.extend((count == 1).then_some(class.info.name));
            count /= 2;
        }
    }
    for class in too_large {
        let text = format_args!(
            "an input of `{class}` does not fit in a packet, and is not sent: send large values by RPC"
        );
        extend::warn_once(world, "input", class, text);
    }
    runs
}
