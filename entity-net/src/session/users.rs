//! Who each client is, and which of them are away and may come back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::peer::ClientId;

/// How far a client with a user id has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// It is connected, and if it joins, what it owns will wait for its user.
    Here,
    /// It is kicked or gone, and nothing waits for its user.
    Barred,
    /// Its connection has ended, and what it owns waits until this time of the server's clock.
    Away(Duration),
}

#[derive(Debug)]
struct Member {
    user: u64,
    standing: Standing,
}

/// The clients that have a user id, until what they owned is passed on or disposed of.
#[derive(Debug, Default)]
pub(crate) struct Users {
    members: BTreeMap<ClientId, Member>,
    /// The client that holds each user's place in the game. Empty unless users can rejoin.
    holders: BTreeMap<u64, ClientId>,
    /// Those who are away, by when their time runs out.
    deadlines: BTreeSet<(Duration, ClientId)>,
}

impl Users {
    pub(crate) fn add(&mut self, client: ClientId, user: u64) {
        self.members.insert(client, Member { user, standing: Standing::Here });
    }

    pub(crate) fn remove(&mut self, client: ClientId) {
        self.set_standing(client, Standing::Barred);
        if let Some(member) = self.members.remove(&client)
            && self.holder(member.user) == Some(client)
        {
            self.holders.remove(&member.user);
        }
    }

    pub(crate) fn user_id(&self, client: ClientId) -> Option<u64> {
        Some(self.members.get(&client)?.user)
    }

    /// The client, connected or away, that a new connection of this user takes over from.
    pub(crate) fn holder(&self, user: u64) -> Option<ClientId> {
        self.holders.get(&user).copied()
    }

    pub(crate) fn set_holder(&mut self, user: u64, client: ClientId) {
        self.holders.insert(user, client);
    }

    pub(crate) fn is_away(&self, client: ClientId) -> bool {
        self.members.get(&client).is_some_and(|it| matches!(it.standing, Standing::Away(_)))
    }

    pub(crate) fn away(&self) -> impl Iterator<Item = ClientId> {
        self.deadlines.iter().map(|&(_, client)| client)
    }

    pub(crate) fn is_any_away(&self) -> bool {
        !self.deadlines.is_empty()
    }

    /// Makes a client that has left away until `deadline`. False if nothing is to wait for it.
    pub(crate) fn begin_absence(&mut self, client: ClientId, deadline: Duration) -> bool {
        let Some(member) = self.members.get(&client) else { return false };
        let waits = member.standing == Standing::Here && self.holder(member.user) == Some(client);
        if waits {
            self.set_standing(client, Standing::Away(deadline));
        }
        waits
    }

    /// Sees to it that nothing waits for this client. If it is away, its time is up.
    pub(crate) fn bar(&mut self, client: ClientId) {
        if self.is_away(client) {
            self.set_standing(client, Standing::Away(Duration::ZERO));
        } else {
            self.set_standing(client, Standing::Barred);
        }
    }

    /// Whether it is away, and was [barred](Self::bar) meanwhile.
    pub(crate) fn is_cut_short(&self, client: ClientId) -> bool {
        self.deadlines.contains(&(Duration::ZERO, client))
    }

    /// The client whose time ran out first, if that was by `now`.
    pub(crate) fn overdue(&self, now: Duration) -> Option<ClientId> {
        let &(deadline, client) = self.deadlines.first()?;
        (deadline <= now).then_some(client)
    }

    /// Ends a client's absence for good. Its user id is still known.
    pub(crate) fn end_absence(&mut self, client: ClientId) {
        self.set_standing(client, Standing::Barred);
    }

    fn set_standing(&mut self, client: ClientId, standing: Standing) {
        let Some(member) = self.members.get_mut(&client) else { return };
        if let Standing::Away(deadline) = std::mem::replace(&mut member.standing, standing) {
            self.deadlines.remove(&(deadline, client));
        }
        if let Standing::Away(deadline) = standing {
            self.deadlines.insert((deadline, client));
        }
    }
}
