//! The hooks that are found by name, and the names that were probably meant to be one.

use super::signature::Payload;
use crate::syntax::suggest::{distance, fold};

/// When a hook runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    Life,
    Family(Payload),
    /// In this phase of a fixed step.
    Step(&'static str),
    Frame,
}

pub(super) const HOOKS: [(&str, Timing); 15] = [
    ("on_constructed", Timing::Life),
    ("on_create", Timing::Life),
    ("on_late_constructed", Timing::Life),
    ("on_destroy", Timing::Life),
    ("on_before_parent_destroy", Timing::Family(Payload::Parent)),
    ("on_parent_changed", Timing::Family(Payload::OldParent)),
    ("on_child_added", Timing::Family(Payload::Child)),
    ("on_child_removed", Timing::Family(Payload::Child)),
    ("on_pre_update", Timing::Step("Acquisition")),
    ("on_update", Timing::Step("Control")),
    ("on_physics_update", Timing::Step("Physics")),
    ("on_late_update", Timing::Step("Validation")),
    ("on_post_update", Timing::Step("Export")),
    ("on_free_pre_update", Timing::Frame),
    ("on_free_post_update", Timing::Frame),
];

pub(super) const PHASES: [&str; 5] = ["Acquisition", "Control", "Physics", "Validation", "Export"];

/// What other engines call our hooks, folded and without `on`.
const FOREIGN: [(&str, &str); 16] = [
    ("awake", "on_constructed"),
    ("construct", "on_constructed"),
    ("init", "on_constructed"),
    ("spawn", "on_constructed"),
    ("networkspawn", "on_constructed"),
    ("start", "on_late_constructed"),
    ("ready", "on_late_constructed"),
    ("latecreate", "on_late_constructed"),
    ("destroyed", "on_destroy"),
    ("despawn", "on_destroy"),
    ("networkdespawn", "on_destroy"),
    ("transformparentchanged", "on_parent_changed"),
    ("fixedupdate", "on_update"),
    ("physicsprocess", "on_update"),
    ("visualupdate", "on_free_post_update"),
    ("freeupdate", "on_free_post_update"),
];

/// What other engines call the handlers of contacts, folded and without `on`, and our events.
const CONTACTS: [(&[&str], &str); 5] = [
    (&["collisionbegin", "collisionenter"], "CollisionBegin"),
    (&["collisionend", "collisionexit"], "CollisionEnd"),
    (&["triggerbegin", "triggerenter"], "TriggerBegin"),
    (&["triggerend", "triggerexit"], "TriggerEnd"),
    (&["jointbreak"], "JointBreak"),
];

/// The hooks that are found by an attribute, whose name a method may have been given in its place.
const MARKED: [(&str, &str); 4] = [
    ("change", "#[on_change(field)]"),
    ("event", "#[on_event]"),
    ("ride", "#[on_ride(field)]"),
    ("timer", "#[on_timer(field)]"),
];

/// Real words that are one slip away from a hook's name.
const OTHER_WORDS: [&str; 4] = ["on_crate", "on_child_moved", "no_update", "no_destroy"];

/// A hook that a method may have been meant to be.
pub(super) enum NearMiss {
    /// The name is the hook's, misspelt or in C#'s case.
    Certain(&'static str),
    /// The name is another engine's for the hook, but also a fair name for an ordinary method.
    Possible(&'static str),
}

pub(super) fn timing(name: &str) -> Option<Timing> {
    HOOKS.iter().find(|(hook, _)| *hook == name).map(|&(_, timing)| timing)
}

pub(super) fn near_miss(name: &str) -> Option<NearMiss> {
    let folded = fold(name);
    let hooks = || HOOKS.iter().map(|&(hook, _)| hook);

    let (edits, nearest) = hooks().map(|hook| (distance(&folded, &fold(hook)), hook)).min()?;
    // Two slips only in a long name that starts right, or `on_upgrade` would be `on_update`.
    let allowed = if folded.starts_with("on") && nearest.len() > 12 { 2 } else { 1 };
    if edits <= allowed && !OTHER_WORDS.contains(&name) && !swaps_a_short_word(name, nearest) {
        return Some(NearMiss::Certain(nearest));
    }

    let stem = folded.strip_prefix("on").unwrap_or(&folded);
    let foreign = FOREIGN.iter().find(|(word, _)| *word == stem).map(|&(_, hook)| hook);
    let hook = foreign.or_else(|| hooks().find(|hook| fold(hook) == format!("on{stem}")))?;
    if name.starts_with(char::is_uppercase) {
        return Some(NearMiss::Certain(hook));
    }
    // A plain verb, such as `spawn` or `destroy`, is too common a name to suspect.
    let is_suspect = name.contains('_') || ["update", "awake", "start"].contains(&name);
    is_suspect.then_some(NearMiss::Possible(hook))
}

/// What to write in place of a method that other engines would call by this name.
pub(super) fn advice(name: &str) -> Option<String> {
    let stem = fold(name.strip_prefix("on_")?);
    if let Some((_, event)) = CONTACTS.iter().find(|(words, _)| words.contains(&stem.as_str())) {
        return Some(format!("put `#[on_event]` on it, and take `event: &{event}`"));
    }
    if let Some((_, attribute)) = MARKED.iter().find(|(word, _)| *word == stem) {
        return Some(format!("put `{attribute}` on it"));
    }
    let mut foreign = FOREIGN.iter().chain(&[("tick", "on_update")]);
    foreign.find(|(word, _)| *word == stem).map(|(_, hook)| format!("name it `{hook}`"))
}

/// Whether a short word of `hook` has become one with other letters, as in `on_pose_update`. That
/// is more often another word than a slip.
fn swaps_a_short_word(name: &str, hook: &str) -> bool {
    let (typed, meant) = (name.split('_'), hook.split('_'));
    typed.clone().count() == meant.clone().count()
        && typed.zip(meant).skip(1).any(|(typed, meant)| {
            meant.len() <= 4 && typed.to_lowercase().chars().any(|letter| !meant.contains(letter))
        })
}
