//! Asks the game's rules about every entity and client.

use entity_core::World;

use super::class_rules::ClassRules;
use crate::bit_set::BitSet;
use crate::peer::ClientId;
use crate::server::clients::Clients;
use crate::server::snapshot::EntityTable;

/// The parts of one client's viewer that a verdict changes.
#[derive(Debug, Default)]
struct Ballot {
    accepted: BitSet,
    to_check: Vec<u32>,
}

/// Working memory, by the client's place in the order of ids.
#[derive(Debug, Default)]
pub(super) struct Verdicts {
    clients: Vec<ClientId>,
    ballots: Vec<Ballot>,
}

impl Verdicts {
    /// Notes each verdict in its client's viewer, which is to check those that have changed.
    pub(super) fn take(
        &mut self,
        world: &mut World,
        classes: &ClassRules,
        entities: &EntityTable,
        clients: &Clients,
    ) {
        if classes.rules().next().is_none() {
            return;
        }
        self.clients.clear();
        self.clients.extend(clients.ids());
        self.ballots.resize_with(self.clients.len(), Ballot::default);
        let lent = Lent::new(clients, &mut self.ballots);
        for (class, rule) in classes.rules() {
            rule.judge_all(world, class, &self.clients, &mut |id, at, visible| {
                let ballot = &mut lent.ballots[at];
                if entities.get(id).is_some() && ballot.accepted.set(id.index(), visible) {
                    ballot.to_check.push(id.index());
                }
            });
        }
    }
}

/// The ballots while they are out of their viewers, which would take a lock for each verdict. They
/// go back even if a rule panics.
struct Lent<'a> {
    clients: &'a Clients,
    ballots: &'a mut [Ballot],
}

impl<'a> Lent<'a> {
    fn new(clients: &'a Clients, ballots: &'a mut [Ballot]) -> Self {
        let mut lent = Self { clients, ballots };
        lent.swap();
        lent
    }

    fn swap(&mut self) {
        for ((_, mut viewer), ballot) in self.clients.viewers().zip(&mut *self.ballots) {
            std::mem::swap(&mut viewer.accepted, &mut ballot.accepted);
            std::mem::swap(&mut viewer.to_check, &mut ballot.to_check);
        }
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}
