//! A client is the sender only while its RPC's own method runs.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;

fn sender(_: &Probe, ctx: &Ctx<'_, Probe>) -> String {
    format!("{:?}", ctx.sender().map(ClientId::number))
}

#[derive(Clone)]
struct Knock;

#[test]
fn the_hooks_and_handlers_that_an_rpc_causes_have_no_sender() {
    let (mut sim, client, [pawn, victim]) = sim_with(["pawn", "victim"]);
    sim.server().set_owner(pawn, client);
    sim.step();
    sim.server().show(sender);
    sim.server().on("pawn.ask(first)", move |_, ctx| {
        ctx.subscribe_all(|me, ctx, _: &Knock| me.shout(ctx, 1));
        ctx.broadcast(Knock);
        ctx.child("child", pawn);
        ctx.destroy(victim);
        ctx.send_rpc(pawn, Probe::ask_rpc("own".into()));
        ctx.with(victim, |_, ctx| assert_eq!(ctx.sender(), Some(client)));
    });
    for text in ["first", "second"] {
        sim.client(client).send_rpc(pawn, Probe::ask_rpc(text.into()));
    }
    sim.steps(3);
    let log = sim.server().take_log();
    let (with, without): (Vec<_>, Vec<_>) = log.iter().partition(|line| line.ends_with("Some(0)"));
    assert_eq!(
        with,
        ["pawn.ask(first) from client 0 Some(0)", "pawn.ask(second) from client 0 Some(0)"]
    );
    for hook in ["shout", "constructed", "child_added", "destroy", "ask(own)"] {
        assert!(without.iter().any(|line| line.contains(hook)), "{hook} in {log:?}");
    }
}
