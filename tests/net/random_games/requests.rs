//! The requests of a random game, each beside what the server made of it.

use std::collections::{BTreeMap, VecDeque};

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Reply, RequestError};
use fastrand::Rng;

use super::actors::Ref;

/// A request's number, and the counts of the two gongs after it.
type Answer = (u32, [u32; 2]);

/// What every class has, for any viewer to strike.
#[entity(part)]
pub struct Gong {
    #[sync]
    count: u32,
}

#[entity]
impl Gong {
    #[rpc(server, from = viewers)]
    fn strike(&mut self, ctx: &mut Ctx<Self>, number: u32, other: EntityRef<Gong>) -> Answer {
        self.count += 1;
        let echo = ctx.get_mut(other).map_or(0, |other| {
            other.count += 1;
            other.count
        });
        let strike = Strike {
            sender: ctx.sender().unwrap(),
            target: EntityRef::from_id(ctx.me().id()),
            is_owners: ctx.owner(ctx.me()) == ctx.sender(),
            answer: (number, [self.count, echo]),
        };
        ctx.resource_mut::<Strikes>().unwrap().0.push(strike);
        strike.answer
    }
}

/// A request that has run.
#[derive(Clone, Copy)]
pub struct Strike {
    pub sender: ClientId,
    pub target: Ref,
    pub is_owners: bool,
    answer: Answer,
}

#[derive(Default)]
pub struct Strikes(pub Vec<Strike>);

struct Open {
    number: u32,
    gongs: [EntityRef<Gong>; 2],
    reply: Reply<Answer>,
}

/// One client's requests that have not ended.
#[derive(Default)]
pub struct Requests {
    open: VecDeque<Open>,
    served: BTreeMap<u32, Answer>,
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.served.is_empty()
    }

    pub fn send(&mut self, client: &mut World, number: u32, rng: &mut Rng) {
        let seen: Vec<_> = client.iter::<Gong>().map(|(gong, _)| gong).collect();
        let (Some(&gong), Some(&other)) = (rng.choice(&seen), rng.choice(&seen)) else { return };
        let reply = client.request(gong, Gong::strike_rpc(number, other));
        self.open.push_back(Open { number, gongs: [gong, other], reply });
    }

    pub fn note_served(&mut self, strike: Strike) {
        let (number, _) = strike.answer;
        assert!(self.open.iter().any(|open| open.number == number), "it has ended already");
        assert_eq!(self.served.insert(number, strike.answer), None, "it runs twice");
    }

    /// They end in order, as the server says, and with the values that they changed.
    pub fn check(&mut self, client: &World) {
        while let Some(outcome) = self.open.front_mut().and_then(|open| open.reply.try_take()) {
            let Open { number, gongs, .. } = self.open.pop_front().unwrap();
            assert_eq!(outcome, self.served.remove(&number).ok_or(RequestError::Gone));
            let (_, counts) = outcome.unwrap_or_default();
            for (gong, count) in gongs.into_iter().zip(counts) {
                assert!(client.get(gong).is_none_or(|gong| gong.count >= count));
            }
        }
        assert!(self.open.iter_mut().all(|open| open.reply.try_take().is_none()));
    }

    /// Takes the answers that a client got in the frame that ended it.
    pub fn check_last_frame(&mut self) {
        let is_answered = |open: &mut Open| {
            open.reply.clone().try_take().is_some_and(|it| it != Err(RequestError::Disconnected))
        };
        while let Some(Open { number, mut reply, .. }) = self.open.pop_front_if(is_answered) {
            let expected = self.served.remove(&number).ok_or(RequestError::Gone);
            assert_eq!(reply.try_take(), Some(expected));
        }
    }

    pub fn check_farewell(self) {
        for mut open in self.open {
            assert_eq!(open.reply.try_take(), Some(Err(RequestError::Disconnected)));
        }
    }
}
