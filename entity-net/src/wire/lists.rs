//! A list as edits of one that the other side has, so that one changed item costs about one item.
//!
//! The edits are runs: some new items, then some copied from anywhere in the old list. A new item
//! is sent as its difference from the old item that it replaces.

use std::collections::HashMap;

use entity_core::extend::{List, Records, Shape};

use super::{Allowance, BitReader, BitWriter, Codec, Columns, Decoded, Malformed};

#[derive(Clone, Copy, Debug)]
struct Run {
    fresh: usize,
    copy_from: usize,
    copied: usize,
}

/// Finds runs greedily: on along the old list if that matches, else wherever a hash says.
fn find_runs(shape: Shape, old: &Records, new: &Records) -> Vec<Run> {
    // Small items match by chance, so it takes several to be worth a copy.
    let window = (4 / (shape.words() + 4 * shape.lists()).max(1)).max(1);
    let key = |list: &Records, at: usize| {
        (at..at + window).fold(0_u64, |hash, at| hash.rotate_left(17) ^ list.row(at).fingerprint())
    };
    let matching = |from: usize, at: usize| {
        let pairs = (from..old.len()).zip(at..new.len());
        pairs.take_while(|&(from, at)| old.row(from) == new.row(at)).count()
    };
    let mut positions: Option<HashMap<u64, usize>> = None;
    let (mut runs, mut fresh, mut at, mut from) = (Vec::new(), 0, 0, 0);
    while at < new.len() {
        let worth = window.min(new.len() - at);
        let mut found = (from, matching(from, at));
        let replaced =
            at + 1 < new.len() && from + 1 < old.len() && old.row(from + 1) == new.row(at + 1);
        if found.1 < worth && !replaced && at + window <= new.len() && window <= old.len() {
            let positions = positions.get_or_insert_with(|| {
                (0..=old.len() - window).rev().map(|from| (key(old, from), from)).collect()
            });
            found = positions.get(&key(new, at)).map_or(found, |&from| (from, matching(from, at)));
        }
        if found.1 >= worth {
            runs.push(Run {
                fresh: std::mem::take(&mut fresh),
                copy_from: found.0,
                copied: found.1,
            });
            (from, at) = (found.0 + found.1, at + found.1);
        } else {
            (fresh, from, at) = (fresh + 1, from + 1, at + 1);
        }
    }
    runs.extend((fresh > 0).then_some(Run { fresh, copy_from: from, copied: 0 }));
    runs
}

/// The old items that the fresh ones replace, and zeros past the old list's end.
fn replaced_items(shape: Shape, old: &Records, runs: &[Run]) -> Records {
    let (mut items, mut from) = (Records::new(shape, 0), 0);
    for run in runs {
        let end = items.len() + run.fresh;
        (from..old.len()).take(run.fresh).for_each(|from| items.push(old.row(from)));
        items.resize(end);
        from = run.copy_from + run.copied;
    }
    items
}

pub(super) fn write(
    columns: &mut Columns,
    out: &mut BitWriter,
    (codec, plan): (&Codec, usize),
    old: &Records,
    new: &Records,
) {
    let shape = codec.plans[plan].shape;
    let runs = find_runs(shape, old, new);
    out.near(new.len() as u32, old.len() as u32);
    let (mut fresh, mut at, mut from) = (Records::new(shape, 0), 0, 0);
    for run in &runs {
        out.small(run.fresh as u32);
        (at..at + run.fresh).for_each(|at| fresh.push(new.row(at)));
        at += run.fresh;
        if at < new.len() {
            out.near(run.copy_from as u32, (from + run.fresh) as u32);
            if !out.flag(at + run.copied == new.len()) {
                out.small(run.copied as u32 - 1);
            }
        }
        (at, from) = (at + run.copied, run.copy_from + run.copied);
    }
    if !fresh.is_empty() {
        columns.write_plan(out, (codec, plan), &replaced_items(shape, old, &runs), &fresh, &mut []);
    }
}

pub(super) fn read(
    input: &mut BitReader<'_>,
    (codec, plan): (&Codec, usize),
    old: &Records,
    allowance: &mut Allowance,
) -> Decoded<List> {
    const TOO_LARGE: Malformed = Malformed("a value is larger than the limit");
    let shape = codec.plans[plan].shape;
    let len = input.near(old.len() as u32)? as usize;
    if len == 0 {
        return Ok(List::default());
    }
    let depth = allowance.depth;
    allowance.depth =
        depth.checked_sub(1).ok_or(Malformed("a value nests deeper than the limit"))?;
    let before = allowance.bytes;
    allowance.bytes = before.checked_sub(List::bytes_for(shape, len)).ok_or(TOO_LARGE)?;

    let runs = read_runs(input, old.len(), len)?;
    let mut fresh = replaced_items(shape, old, &runs);
    if !fresh.is_empty() {
        Columns::read_plan(input, (codec, plan), &mut fresh, allowance, &mut [])?;
    }
    allowance.depth = depth;

    let (mut items, mut fresh) = (Records::new(shape, 0), fresh.rows());
    for run in runs {
        fresh.by_ref().take(run.fresh).for_each(|row| items.push(row));
        (run.copy_from..).take(run.copied).for_each(|from| items.push(old.row(from)));
    }
    let list = List::new(items);
    // Copies share their inner lists here, but not once they are the game's own values.
    if list.bytes() > before || list.depth() > depth { Err(TOO_LARGE) } else { Ok(list) }
}

fn read_runs(input: &mut BitReader<'_>, old_len: usize, len: usize) -> Decoded<Vec<Run>> {
    const OUTSIDE: Malformed = Malformed("an edit lies outside its list");
    let (mut runs, mut left, mut from) = (Vec::new(), len, 0);
    while left > 0 {
        let fresh = input.small()? as usize;
        left = left.checked_sub(fresh).ok_or(OUTSIDE)?;
        let mut run = Run { fresh, copy_from: 0, copied: 0 };
        if left > 0 {
            run.copy_from = input.near((from + fresh) as u32)? as usize;
            run.copied =
                if input.flag()? { left } else { (input.small()? as usize).saturating_add(1) };
            left = left.checked_sub(run.copied).ok_or(OUTSIDE)?;
            from = run
                .copy_from
                .checked_add(run.copied)
                .filter(|&end| end <= old_len)
                .ok_or(OUTSIDE)?;
        }
        runs.push(run);
    }
    Ok(runs)
}
