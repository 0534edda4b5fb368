//! The check that two builds agree: each describes itself in a text, and the server compares them.

use std::collections::BTreeMap;

use entity_core::extend::{Audience, ClassInfo, FieldInfo};

use super::Catalog;
use crate::wire::PROTOCOL;

/// How much of a long line is quoted on each side of a difference, so that two fit in a packet.
const QUOTED_BYTES: usize = 200;

/// Begins the line of each *twin*: a class whose other lines are the same as another's. Its path
/// follows, which may differ between two builds that agree.
const TWIN: &str = "\ntwin ";

/// All that both builds must agree on, a line for each thing, and then the twins.
pub(crate) fn describe(catalog: &Catalog, tick_rate: f64) -> String {
    let mut text = format!("protocol {PROTOCOL}\ntick rate {tick_rate} Hz\n");
    let mut paths: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for class in catalog.synced_classes() {
        let description = describe_class(&class.info);
        text += &description;
        paths.entry(description).or_default().push(class.info.path);
    }
    for (group, twins) in paths.values().filter(|paths| paths.len() > 1).enumerate() {
        text.extend(twins.iter().map(|path| format!("{TWIN}{group} {path}")));
    }
    text
}

fn describe_class(class: &ClassInfo) -> String {
    let name = class.name;
    let predicted = if class.predicted { ", predicted" } else { "" };
    let mut text = format!("class {name}{predicted}\n");
    for field in &class.fields {
        text += &format!("field {name}.{}{}\n", field.signature, options_of(field));
    }
    for rpc in &class.rpcs {
        let arguments = rpc.arguments.signature();
        text += &format!("rpc {name}::{}({arguments}) to {:?}", rpc.name, rpc.target);
        if rpc.from_viewers {
            text += ", from viewers";
        }
        if !rpc.answer.signature().is_empty() {
            text += &format!(", returns {}", rpc.answer.signature());
        }
        text += "\n";
    }
    if let Some(input) = &class.input {
        text += &format!("input of {name}: {}\n", input.schema.signature());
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

/// The first way in which two manifests differ, in words.
pub(crate) fn first_difference(server: &str, client: &str) -> Option<String> {
    let (mut server, mut client) = (server.split(TWIN), client.split(TWIN));
    first_different_line(server.next()?, client.next()?).or_else(|| {
        let twins = server.zip(client).filter_map(|(server, client)| {
            let ((group, server), (_, client)) = (server.split_once(' ')?, client.split_once(' ')?);
            Some(Twin { group, server, client })
        });
        first_misplaced_twin(&twins.collect::<Vec<_>>())
    })
}

/// The paths that the two builds have at one place in the order of registration.
struct Twin<'a> {
    group: &'a str,
    server: &'a str,
    client: &'a str,
}

/// Two builds may keep a class in different crates and modules, so unlike paths prove nothing. But a
/// client's class and a server's are out of place if each is more like the other than like its own
/// counterpart.
fn first_misplaced_twin(twins: &[Twin<'_>]) -> Option<String> {
    let likeness = |server: &str, client: &str| {
        let names = server.rsplit("::").zip(client.rsplit("::"));
        names.take_while(|(server, client)| server == client).count()
    };
    let misplaced = twins.iter().find(|twin| {
        twins.iter().filter(|other| other.group == twin.group).any(|other| {
            let in_place =
                likeness(twin.server, twin.client).max(likeness(other.server, other.client));
            likeness(other.server, twin.client) > in_place
        })
    })?;
    let [server, client] = [misplaced.server, misplaced.client].map(|path| quote(Some(path), 0));
    Some(format!(
        "the server has {server} where the client has {client}: register classes of one name in \
         the same order, or rename one"
    ))
}

fn first_different_line(server: &str, client: &str) -> Option<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(server: &[&str], client: &[&str]) -> bool {
        let manifest = |paths: &[&str]| {
            paths.iter().fold("class Unit\n".to_owned(), |text, path| text + TWIN + "0 " + path)
        };
        first_difference(&manifest(server), &manifest(client)).is_none()
    }

    #[test]
    fn twins_are_matched_by_the_ends_of_their_paths() {
        let server = ["server::friend::Unit", "server::foe::Unit"];
        assert!(agree(&server, &["client::game::friend::Unit", "client::game::foe::Unit"]));
        assert!(!agree(&server, &["client::game::foe::Unit", "client::game::friend::Unit"]));
        assert!(!agree(&server, &["client::foe::Unit", "client::ally::Unit"]));
        assert!(!agree(&["a::x::Unit", "b::x::Unit"], &["b::x::Unit", "a::x::Unit"]));
        assert!(!agree(&["a::Unit", "b::Unit", "c::Unit"], &["b::Unit", "c::Unit", "a::Unit"]));
    }

    #[test]
    fn twins_whose_paths_say_nothing_are_matched_by_their_order() {
        let server = ["server::friend::Unit", "server::foe::Unit"];
        assert!(agree(&server, &["allies::Unit", "enemies::Unit"]));
        assert!(agree(&server, &["a::friend::Unit", "b::friend::Unit"]));
        assert!(agree(&["same::Unit"; 2], &["same::Unit"; 2]));
    }
}
