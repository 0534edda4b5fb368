//! Reads `#[phase]`, `#[on_change]`, `#[on_timer]`, `#[on_event]`, `#[on_ride]` and `#[rpc]`.

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprLit, Ident, Lit, Member, Meta, MetaNameValue, Token};

use super::names::{PHASES, Timing};
use crate::syntax::{Errors, Grammar, Opt, Options, Shape, member_name, name_of, one_of, types};

const PHASE: Grammar = Grammar {
    attribute: "`#[phase]`",
    options: &[
        ("Acquisition", Shape::Flag),
        ("Control", Shape::Flag),
        ("Physics", Shape::Flag),
        ("Validation", Shape::Flag),
        ("Export", Shape::Flag),
        ("runner = \"capture\"", Shape::Expr),
        ("priority = -1", Shape::Expr),
        ("enabled = false", Shape::Expr),
        ("end_of_tick", Shape::Flag),
        ("parallel", Shape::Flag),
    ],
    misplaced: &[
        (&["Phase"], "name the phase alone, as in `#[phase(Export)]`"),
        (&["PreUpdate"], "the phase of `on_pre_update` is `Acquisition`"),
        (&["Update", "FixedUpdate"], "the phase of `on_update` is `Control`"),
        (&["LateUpdate"], "the phase of `on_late_update` is `Validation`"),
        (&["PostUpdate"], "the phase of `on_post_update` is `Export`"),
        (&["after_physics", "last"], "write `end_of_tick` to run after the last physics step"),
        (&["disabled"], "write `enabled = false`"),
        (&["par", "rayon", "threads", "threaded"], "write `parallel` to use every core"),
        (&["order"], "write `priority = 1`; lower runs first"),
        (&["hz", "rate"], "a runner has the rate; name one with `runner = \"capture\"`"),
    ],
};

const TARGETS: [&str; 4] = ["all", "owner", "others", "server"];

const RPC: Grammar = Grammar {
    attribute: "`#[rpc]`",
    options: &[
        ("all", Shape::Flag),
        ("owner", Shape::Flag),
        ("others", Shape::Flag),
        ("server", Shape::Flag),
        ("from = viewers", Shape::Expr),
    ],
    misplaced: &[(&["viewers"], "write `#[rpc(server, from = viewers)]`")],
};

const ON_EVENT: Grammar = Grammar {
    attribute: "`#[on_event]`",
    options: &[("all", Shape::Flag)],
    misplaced: &[(&["own", "self", "me"], "write just `#[on_event]` for the entity's own events")],
};

/// When a step or frame hook runs.
pub(super) struct Schedule {
    /// `None` for a frame hook.
    pub(super) phase: Option<Ident>,
    /// Its `runner`, `priority`, `enabled` and `end_of_tick`.
    pub(super) binding: Vec<Opt>,
    pub(super) is_parallel: bool,
}

impl Schedule {
    /// What a hook's name alone says.
    pub(super) fn of(timing: Option<Timing>) -> Self {
        let phase = match timing {
            Some(Timing::Step(phase)) => Some(Ident::new(phase, Span::call_site())),
            _ => None,
        };
        Self { phase, binding: Vec::new(), is_parallel: false }
    }
}

/// Who sends an RPC, and where it runs.
pub(super) struct Route {
    /// Its variant of `RpcTarget`.
    pub(super) target: Ident,
    pub(super) from_viewers: bool,
}

impl Route {
    pub(super) fn is_to_server(&self) -> bool {
        self.target == "Server"
    }
}

fn options(grammar: &Grammar, meta: &Meta) -> syn::Result<Options> {
    let mut errors = Errors::default();
    let options = grammar.parse_meta(meta, &mut errors);
    errors.or(options)
}

/// `#[phase(..)]` on a method whose name gives it `timing`.
pub(super) fn phase(meta: &Meta, timing: Option<Timing>) -> syn::Result<Schedule> {
    let options = options(&PHASE, meta)?;
    let mut phases = options.among(&PHASES);
    let named = phases.next();
    if let Some(second) = phases.next() {
        let message = "a method runs in one phase; keep one, and bind a second method to the other";
        return Err(Error::new_spanned(second, message));
    }
    let for_steps = named.or(options.among(&["runner", "end_of_tick", "parallel"]).next());
    if let (Some(Timing::Frame), Some(option)) = (timing, for_steps) {
        let message = "a frame hook runs once a frame, outside every phase and runner; it takes \
                       only `priority` and `enabled`";
        return Err(Error::new_spanned(option, message));
    }
    if named.is_none() && timing.is_none() {
        let message = format!("name the phase, as in `#[phase(Export)]`: {}", one_of(PHASES));
        return Err(Error::new_spanned(meta, message));
    }
    let binding: Vec<_> =
        options.among(&["runner", "priority", "enabled", "end_of_tick"]).cloned().collect();
    binding.iter().try_for_each(check_binding)?;
    let phase = named.map(|option| option.name.clone()).or(Schedule::of(timing).phase);
    Ok(Schedule { phase, binding, is_parallel: options.has("parallel") })
}

/// Refuses a literal of the wrong kind. A constant is the compiler's to check.
fn check_binding(option: &Opt) -> syn::Result<()> {
    let is_bare_word = matches!(option.expr(), Some(Expr::Path(path))
        if path.path.get_ident().is_some_and(|word| name_of(word).starts_with(char::is_lowercase)));
    let message = match (name_of(&option.name).as_str(), option.literal()) {
        ("runner", Some(Lit::Str(name))) if !name.value().is_empty() => return Ok(()),
        ("priority", Some(Lit::Int(_))) | ("enabled", Some(Lit::Bool(_))) => return Ok(()),
        (_, None) if !is_bare_word => return Ok(()),
        ("runner", _) => "a runner has a name in quotes: `runner = \"capture\"`",
        ("priority", _) => "a priority is a whole number, and lower runs first: `priority = -1`",
        _ => "write `enabled = true` or `enabled = false`",
    };
    Err(Error::new_spanned(option.expr(), message))
}

/// What `#[on_change(a, b)]`, `#[on_timer(a, b)]` or `#[on_ride(a)]` says.
pub(super) struct Fields {
    pub(super) members: Vec<Member>,
    /// Whether a change hook has `predicted = true`.
    pub(super) is_predicted: bool,
}

/// One item of such an attribute.
enum FieldItem {
    Path(Punctuated<Member, Token![.]>),
    Option(MetaNameValue),
}

impl Parse for FieldItem {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.peek2(Token![=]) {
            return input.parse().map(Self::Option);
        }
        Punctuated::parse_separated_nonempty(input).map(Self::Path)
    }
}

/// The value of `predicted = ..`, which is the only option beside a field.
fn predicted(option: &MetaNameValue, attribute: &str) -> syn::Result<bool> {
    let message = match &option.value {
        _ if attribute != "on_change" => format!("`#[{attribute}]` has no options; remove this"),
        Expr::Lit(ExprLit { lit: Lit::Bool(on), .. }) if option.path.is_ident("predicted") => {
            return Ok(on.value);
        }
        _ => "the only option of `#[on_change]` is `predicted = true`".to_owned(),
    };
    Err(Error::new_spanned(option, message))
}

/// Reads `#[on_change]`, `#[on_timer]` or `#[on_ride]`.
pub(super) fn fields(meta: &Meta) -> syn::Result<Fields> {
    let list = |input: ParseStream| input.parse_terminated(FieldItem::parse, Token![,]);
    let attribute = types::spell(meta.path());
    let items = meta.require_list().and_then(|meta| meta.parse_args_with(list));
    let (mut paths, mut is_predicted) = (Vec::new(), false);
    for item in items.into_iter().flatten() {
        match item {
            FieldItem::Path(path) => paths.push(path),
            FieldItem::Option(option) => is_predicted = predicted(&option, &attribute)?,
        }
    }
    if paths.is_empty() {
        let message = match attribute.as_str() {
            "on_timer" => "name the `Timer` field: `#[on_timer(fuse)]`",
            "on_ride" => "name the field that refers to the vehicle: `#[on_ride(vehicle)]`",
            _ => "name the synced field to watch: `#[on_change(health)]`",
        };
        return Err(Error::new_spanned(meta, message));
    }
    if let Some(path) = paths.iter().find(|path| path.len() > 1) {
        let (outer, inner) = (member_name(&path[0]), member_name(&path[path.len() - 1]));
        let otherwise = match attribute.as_str() {
            "on_timer" => "move the timer to a field of its own".to_owned(),
            "on_ride" => "move the reference to a field of its own".to_owned(),
            _ => format!("watch all of it with `#[on_change({outer})]`"),
        };
        let message = format!(
            "`#[{attribute}]` names a field of this struct itself; if `{outer}` is a part, put \
             `#[{attribute}({inner})]` in the part's `#[entity] impl`, and otherwise {otherwise}"
        );
        return Err(Error::new_spanned(path, message));
    }
    Ok(Fields { members: paths.into_iter().flatten().collect(), is_predicted })
}

/// The variant of `Sources` that `#[on_event]` or `#[on_event(all)]` asks for.
pub(super) fn on_event(meta: &Meta) -> syn::Result<Ident> {
    if let Meta::List(list) = meta
        && let Ok(path) = list.parse_args::<syn::Path>()
        && path.segments.last().is_some_and(|it| name_of(&it.ident).starts_with(char::is_uppercase))
        && !path.is_ident("All")
    {
        let message = format!(
            "the event's type comes from the method's parameter; write `#[on_event]`, and take \
             `event: &{}`",
            types::spell(&path)
        );
        return Err(Error::new_spanned(path, message));
    }
    let sources = if options(&ON_EVENT, meta)?.has("all") { "All" } else { "Own" };
    Ok(Ident::new(sources, Span::call_site()))
}

/// `#[rpc(..)]`
pub(super) fn rpc(meta: &Meta) -> syn::Result<Route> {
    let options = options(&RPC, meta)?;
    let mut route = Route { target: rpc_target(meta, &options)?, from_viewers: false };
    let Some(from) = options.get("from") else { return Ok(route) };
    if !route.is_to_server() {
        let message = "only the server sends an RPC that runs on clients; remove `from`, or write \
                       `#[rpc(server, from = viewers)]` for one that clients send";
        return Err(Error::new_spanned(from, message));
    }
    match types::spell(from.expr()).as_str() {
        "owner" => {}
        "viewers" => route.from_viewers = true,
        _ => {
            let message = "write `from = viewers` for any client that sees the entity, or \
                           `from = owner`, which is the default";
            return Err(Error::new_spanned(from.expr(), message));
        }
    }
    Ok(route)
}

/// The variant of `RpcTarget` that `#[rpc(..)]` names.
fn rpc_target(meta: &Meta, options: &Options) -> syn::Result<Ident> {
    let mut targets = options.among(&TARGETS);
    match (targets.next(), targets.next()) {
        (Some(target), None) => {
            let word = name_of(&target.name);
            Ok(Ident::new(&(word[..1].to_uppercase() + &word[1..]), target.name.span()))
        }
        (_, Some(second)) => Err(Error::new_spanned(second, "an RPC has one target; keep one")),
        (None, None) => Err(Error::new_spanned(
            meta,
            "say where the RPC runs: `#[rpc(all)]`, `#[rpc(owner)]` or `#[rpc(others)]` for \
             clients, or `#[rpc(server)]`",
        )),
    }
}
