//! What the network adds to an inspection.

use std::collections::BTreeMap;

use entity_core::extend::{self, Audience};
use entity_core::inspect::Fact;
use entity_core::{EntityId, Scope, WorldBuilder};

use crate::catalog::NetClass;
use crate::client::{is_predicted, visibility_of};
use crate::peer::ClientId;
use crate::server::{Sight, sight};
use crate::session::{Session, owner_of};
use crate::wire::Visibility;

pub(crate) fn install(builder: WorldBuilder) -> WorldBuilder {
    extend::on_inspect(builder, |scope, id, facts| _ = add_facts(scope, id, facts))
}

fn add_facts(scope: &impl Scope, id: EntityId, facts: &mut Vec<Fact>) -> Option<()> {
    let session = Session::get(scope)?;
    let class = &session.catalog()[extend::class_of(scope, id)?.id.index()];
    let owner = owner_of(scope, id);
    facts.push(match owner {
        None => Fact::new("owner", "none"),
        Some(owner) if Some(owner) == session.local_client() => {
            Fact::new("owner", format_args!("{owner} (this client)"))
        }
        Some(owner) => Fact::new("owner", owner),
    });
    facts.push(Fact::new("predicted", prediction(scope, id, class, owner)));
    if let Some(hidden) = visibility_of(scope, id).and_then(|seen| hidden_fields(class, seen)) {
        facts.push(Fact::new("not sent here", hidden));
    }

    let server = session.server()?;
    let mut clients: Vec<_> = server.present().chain(server.users.away()).collect();
    clients.sort_unstable();
    for client in clients {
        let sight = if class.info.local {
            Sight::Hidden("its class is `local`".to_owned())
        } else {
            sight(scope, id, client)?
        };
        facts.push(Fact::new(client, describe(sight, class)));
    }
    Some(())
}

fn prediction(
    scope: &impl Scope,
    id: EntityId,
    class: &NetClass,
    owner: Option<ClientId>,
) -> &'static str {
    if !class.info.predicted {
        "no"
    } else if owner.is_none() {
        "no, since it has no owner"
    } else if scope.is_server() || !is_predicted(scope, id) {
        "by its owner"
    } else if id.made_by_client() {
        "yes, as a spawn that the server has yet to confirm"
    } else {
        "yes"
    }
}

fn describe(sight: Sight, class: &NetClass) -> String {
    match sight {
        Sight::Sees(visibility) => match hidden_fields(class, visibility) {
            Some(hidden) => format!("sees it, without {hidden}"),
            None => "sees it".to_owned(),
        },
        Sight::NotYet => "does not see it, as it is not sent yet".to_owned(),
        Sight::Hidden(why) => format!("does not see it, as {why}"),
    }
}

/// The fields that such a client is not sent, by reason. `None` if it gets them all.
fn hidden_fields(class: &NetClass, visibility: Visibility) -> Option<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for field in class.hidden_fields(visibility) {
        let reason = match (field.audience, visibility.is_owner()) {
            (Audience::Owner, false) => "for its owner only".to_owned(),
            (Audience::Others, true) => "not for its owner".to_owned(),
            _ => format!("group {:?} is off", field.group.unwrap_or_default()),
        };
        by_reason.entry(reason).or_default().push(format!("`{}`", field.name));
    }
    let lists = by_reason.iter().map(|(reason, names)| format!("{} ({reason})", names.join(", ")));
    lists.reduce(|text, list| format!("{text}, {list}"))
}
