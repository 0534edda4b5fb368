//! Figures about a connection, and about where its bytes go.

use std::fmt;
use std::time::Duration;

use crate::catalog::Catalog;

/// One end's view of a connection. Bytes are payload, without the transport's own.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed time until a packet is acknowledged, without the time that the other side waited
    /// to do so.
    pub round_trip: Duration,
    /// The share of this end's recent packets that were never acknowledged, from 0 to 1.
    pub loss: f32,
    /// The bytes a second that this end has found the link to carry, with the headers of IP and UDP.
    /// `None` while the link has taken all that it was given.
    pub bandwidth: Option<u64>,
    /// Bytes sent so far.
    pub bytes_sent: u64,
    /// Bytes received so far.
    pub bytes_received: u64,
    /// Packets sent so far.
    pub packets_sent: u64,
    /// Packets received so far.
    pub packets_received: u64,
    /// Packets ignored so far because they made no sense, or came too late to be read.
    pub packets_rejected: u64,
    /// On a client, how often the server's state has differed from its prediction. Listen for
    /// [`Mispredicted`](crate::Mispredicted) to learn how.
    pub corrections: u64,
}

impl fmt::Display for LinkStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "round trip {} ms, loss {:.1}%, sent {} B, received {} B, corrections {}",
            self.round_trip.as_millis(),
            self.loss * 100.0,
            self.bytes_sent,
            self.bytes_received,
            self.corrections
        )?;
        match self.bandwidth {
            Some(bandwidth) => write!(f, ", bandwidth {bandwidth} B/s"),
            None => Ok(()),
        }
    }
}

/// The bytes that each synced field's values have taken so far. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traffic(Vec<(&'static str, &'static str, u64)>);

impl Traffic {
    /// Each class's name, field's name and bytes, the most bytes first. A part's field is named by
    /// its path, such as `body.health`.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &'static str, u64)> {
        self.0.iter().copied()
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>12}  field", "bytes")?;
        self.iter()
            .try_for_each(|(class, field, bytes)| writeln!(f, "{bytes:>12}  {class}.{field}"))
    }
}

/// The bits that values have taken so far, by class and column.
#[derive(Debug)]
pub(crate) struct Tally(Vec<Vec<u64>>);

impl Tally {
    pub(crate) fn new(catalog: &Catalog) -> Self {
        Self(catalog.classes().map(|class| vec![0; class.columns()]).collect())
    }

    /// The totals of one class, to add to.
    #[inline]
    pub(crate) fn columns_mut(&mut self, class: usize) -> &mut [u64] {
        &mut self.0[class]
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (total, bits) in self.0.iter_mut().flatten().zip(other.0.iter().flatten()) {
            *total += bits;
        }
    }

    pub(crate) fn traffic(&self, catalog: &Catalog) -> Traffic {
        let mut rows = Vec::new();
        for (class, bits) in catalog.classes().zip(&self.0) {
            let (words, lists) = bits.split_at(class.codec.shape().words());
            for field in &class.info.fields {
                let bits = words[field.words.clone()].iter().chain(&lists[field.lists.clone()]);
                rows.push((class.info.name, field.name, bits.sum::<u64>().div_ceil(8)));
            }
        }
        rows.sort_by_key(|&(.., bytes)| std::cmp::Reverse(bytes));
        Traffic(rows)
    }
}
