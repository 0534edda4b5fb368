//! The check that two builds agree: each describes itself in a text, and the server compares them.

use entity_core::extend::{Audience, FieldInfo};

use super::Catalog;
use crate::wire::PROTOCOL;

/// How much of a long line is quoted on each side of a difference, so that two fit in a packet.
const QUOTED_BYTES: usize = 200;

/// All that both builds must agree on, a line for each thing.
pub(crate) fn describe(catalog: &Catalog, tick_rate: f64) -> String {
    let mut text = format!("protocol {PROTOCOL}\ntick rate {tick_rate} Hz\n");
    for class in catalog.synced_classes() {
        let name = class.info.name;
        let predicted = if class.info.predicted { ", predicted" } else { "" };
        text += &format!("class {name}{predicted}\n");
        for field in &class.info.fields {
            text += &format!("field {name}.{}{}\n", field.signature, options_of(field));
        }
        for rpc in &class.info.rpcs {
            let arguments = rpc.arguments.signature();
            text += &format!("rpc {name}::{}({arguments}) to {:?}\n", rpc.name, rpc.target);
        }
        if let Some(input) = &class.info.input {
            text += &format!("input of {name}: {}\n", input.schema.signature());
        }
    }
    text
}

/// A field's options, each after a comma.
fn options_of(field: &FieldInfo) -> String {
    let options = [
        (field.audience == Audience::Owner).then_some("owner_only"),
        (field.audience == Audience::Others).then_some("others_only"),
        field.interpolated.then_some("interpolate"),
        field.rewind.then_some("rewind"),
        field.group,
    ];
    options.into_iter().flatten().map(|option| format!(", {option}")).collect()
}

/// The first line in which two manifests differ, in words.
pub(crate) fn first_difference(server: &str, client: &str) -> Option<String> {
    let (mut server_lines, mut client_lines) = (server.lines(), client.lines());
    loop {
        let (server, client) = (server_lines.next(), client_lines.next());
        if server != client {
            let pairs = server.unwrap_or("").bytes().zip(client.unwrap_or("").bytes());
            let same = pairs.take_while(|(server, client)| server == client).count();
            let (server, client) = (quote(server, same), quote(client, same));
            return Some(format!("the server has {server} where the client has {client}"));
        }
        server?;
    }
}

/// The part of a line that is around the byte `at`.
fn quote(line: Option<&str>, at: usize) -> String {
    let Some(line) = line else { return "nothing more".to_owned() };
    let start = at.saturating_sub(QUOTED_BYTES);
    let end = start + 2 * QUOTED_BYTES;
    format!("`{}`", &line[line.floor_char_boundary(start)..line.floor_char_boundary(end)])
}
