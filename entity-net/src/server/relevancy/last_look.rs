//! Views are settled at the end of a tick, when the entities that it destroyed are gone. So each
//! one's position and verdicts are taken as it dies.

use entity_core::{AnyEntity, Ctx, Scope, extend};

use super::class_rules::ClassRules;
use crate::config::Point;
use crate::peer::ClientId;
use crate::session::Session;
use crate::shared::Shared;

/// What was true of one entity just before its `on_destroy`.
pub(super) struct LastLook {
    pub(super) index: u32,
    pub(super) position: Option<Point>,
    /// Whether its class's rule accepted each client.
    pub(super) verdicts: Vec<(ClientId, bool)>,
}

/// The resource through which a dying entity is looked at.
#[derive(Clone)]
pub(super) struct LastLooks {
    pub(super) classes: ClassRules,
    pub(super) taken: Shared<Vec<LastLook>>,
}

/// Looks at `ctx.me()`, which is dying.
pub(super) fn take(ctx: &mut Ctx<'_, dyn AnyEntity>) {
    let id = ctx.me().id();
    let Some(class) = extend::class_of(ctx, id).map(|class| class.id.index()) else { return };
    let Some(looks) = ctx.resource::<LastLooks>() else { return };
    if looks.classes.locator(class).is_none() && looks.classes.rule(class).is_none() {
        return;
    }
    let LastLooks { classes, taken } = looks.clone();
    let position = classes.locator(class).and_then(|locator| locator.locate_me(ctx));
    let mut verdicts = Vec::new();
    if let Some(rule) = classes.rule(class)
        && let Some(server) = Session::of(ctx).server()
    {
        let clients: Vec<_> = server.present().collect();
        rule.judge_me(ctx, &clients, &mut |_, at, visible| verdicts.push((clients[at], visible)));
    }
    taken.borrow().push(LastLook { index: id.index(), position, verdicts });
}
