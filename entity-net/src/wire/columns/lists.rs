//! A list as edits of one that the other side has, so that one changed item costs about one item.
//!
//! First comes the new length, then the [`Edit`]s, and last all the items that they send. Those are
//! rows of columns, each as its difference from the old item whose place it takes.

use entity_core::extend::{List, ListBuilder, Records, Shape};

use super::Columns;
use super::cursor::Cursor;
use super::edits::{self, Edit};
use crate::wire::allowance::Allowance;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::codec::RowCodec;
use crate::wire::{Decoded, Malformed};

/// Writes how the items `new` differ from the items `old`.
pub(super) fn write(
    columns: &mut Columns,
    out: &mut BitWriter,
    codec: RowCodec<'_>,
    old: &List,
    new: &List,
) {
    let edits = edits::find(codec.shape(), old, new);
    out.near(new.len() as u32, old.len() as u32);
    write_edits(out, &edits, new.len());
    let sent = sent_items(codec.shape(), new, &edits);
    if !sent.is_empty() {
        let replaced = replaced_items(codec.shape(), old, &edits);
        columns.write_rows(out, codec, (&replaced).into(), &sent, &mut []);
    }
}

/// Reads the list that was written against the items `old`.
pub(super) fn read(
    input: &mut BitReader<'_>,
    codec: RowCodec<'_>,
    old: &List,
    allowance: &mut Allowance,
) -> Decoded<List> {
    let len = input.near(old.len() as u32)? as usize;
    if len == 0 {
        return Ok(List::default());
    }
    let allowed_at_start = *allowance;
    allowance.enter_list()?;
    allowance.spend(List::bytes_for(codec.shape(), len))?;

    let edits = read_edits(input, old.len(), len)?;
    let mut sent = replaced_items(codec.shape(), old, &edits);
    if !sent.is_empty() {
        Columns::read_rows(input, codec, &mut sent, None, allowance, &mut [])?;
    }
    allowance.leave_list();

    let list = apply_edits(codec.shape(), old, &edits, &sent);
    // Copied items share their inner lists, so those have cost nothing so far. They will take memory
    // once the list is turned into the game's own value.
    allowed_at_start.check(&list)?;
    Ok(list)
}

/// Writes edits that make a list of `len` items.
fn write_edits(out: &mut BitWriter, edits: &[Edit], len: usize) {
    let mut items_left = len;
    let mut old_at = 0;
    for edit in edits {
        out.small(edit.sent as u32);
        items_left -= edit.sent;
        if items_left == 0 {
            break;
        }
        // If the sent items replace as many old ones, the copy starts just after those.
        out.near(edit.copy_from as u32, (old_at + edit.sent) as u32);
        let copies_the_rest = edit.copied == items_left;
        out.flag(copies_the_rest);
        if !copies_the_rest {
            out.small(edit.copied as u32 - 1);
        }
        items_left -= edit.copied;
        old_at = edit.copy_from + edit.copied;
    }
}

/// Reads edits, and checks that they make exactly `len` items and copy none past `old_len`.
fn read_edits(input: &mut BitReader<'_>, old_len: usize, len: usize) -> Decoded<Vec<Edit>> {
    const OUTSIDE: Malformed = Malformed("an edit lies outside its list");
    let mut edits = Vec::new();
    let mut items_left = len;
    let mut old_at = 0;
    while items_left > 0 {
        let sent = input.small()? as usize;
        items_left = items_left.checked_sub(sent).ok_or(OUTSIDE)?;
        if items_left == 0 {
            edits.push(Edit { sent, copy_from: 0, copied: 0 });
            break;
        }
        let copy_from = input.near((old_at + sent) as u32)? as usize;
        let copies_the_rest = input.flag()?;
        let copied =
            if copies_the_rest { items_left } else { (input.small()? as usize).saturating_add(1) };
        items_left = items_left.checked_sub(copied).ok_or(OUTSIDE)?;
        old_at = copy_from.checked_add(copied).ok_or(OUTSIDE)?;
        if old_at > old_len {
            return Err(OUTSIDE);
        }
        edits.push(Edit { sent, copy_from, copied });
    }
    Ok(edits)
}

/// The items of `new` that the edits send.
fn sent_items(shape: Shape, new: &List, edits: &[Edit]) -> Records {
    let mut items = Records::new(shape, 0);
    let mut new = Cursor::new(new);
    let mut new_at = 0;
    for edit in edits {
        for at in new_at..new_at + edit.sent {
            items.push(new.row(at));
        }
        new_at += edit.sent + edit.copied;
    }
    items
}

/// For each item that the edits send, the old item in its place, or zeros past the old list's end.
fn replaced_items(shape: Shape, old: &List, edits: &[Edit]) -> Records {
    let mut items = Records::new(shape, 0);
    let mut old = Cursor::new(old);
    let mut old_at = 0;
    for edit in edits {
        let len_after = items.len() + edit.sent;
        for at in (old_at..old.len()).take(edit.sent) {
            items.push(old.row(at));
        }
        items.resize(len_after);
        old_at = edit.copy_from + edit.copied;
    }
    items
}

/// Puts the new list together from the items that were sent and those that are copied.
fn apply_edits(shape: Shape, old: &List, edits: &[Edit], sent: &Records) -> List {
    let mut items = ListBuilder::new(shape);
    let mut sent = sent.rows();
    for edit in edits {
        for item in sent.by_ref().take(edit.sent) {
            items.push(item);
        }
        items.copy(old, edit.copy_from..edit.copy_from + edit.copied);
    }
    items.finish()
}

#[cfg(test)]
mod tests {
    use entity_core::SyncValue;
    use entity_core::extend::Schema;

    use super::*;
    use crate::wire::codec::Codec;

    const PLENTY: Allowance = Allowance { bytes: 1 << 20, depth: 8 };
    const TOO_LARGE: Malformed = Malformed("a value is larger than the limit");

    fn list_of<T: SyncValue + Clone>(items: &[T]) -> List {
        Records::of(&items.to_vec()).row(0).lists[0].clone()
    }

    fn encode<T: SyncValue + Clone>(old: &[T], new: &[T]) -> Vec<u8> {
        let codec = Codec::new(&Schema::of::<Vec<T>>(), 0);
        let mut out = BitWriter::default();
        let [old, new] = [old, new].map(list_of);
        write(&mut Columns::default(), &mut out, codec.root().items(0), &old, &new);
        out.as_bytes().to_vec()
    }

    fn decode<T: SyncValue + Clone>(
        old: &[T],
        bytes: &[u8],
        mut limit: Allowance,
    ) -> Decoded<List> {
        let codec = Codec::new(&Schema::of::<Vec<T>>(), 0);
        read(&mut BitReader::new(bytes), codec.root().items(0), &list_of(old), &mut limit)
    }

    #[test]
    fn a_list_follows_any_series_of_changes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut old: Vec<u32> = Vec::new();
        for _ in 0..2000 {
            let mut new = old.clone();
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..=new.len());
                let end = rng.usize(start..=new.len());
                match rng.u8(..6) {
                    0 => drop(new.drain(start..end)),
                    1 => new.rotate_left(start),
                    2 => new[start..end].fill(rng.u32(..)),
                    3 => new.extend_from_within(start..end.min(start + 20)),
                    _ => new.insert(start, rng.u32(..50)),
                }
            }
            assert_eq!(decode(&old, &encode(&old, &new), PLENTY), Ok(list_of(&new)));
            old = new;
        }
    }

    #[test]
    fn one_change_in_a_long_list_costs_a_few_bytes() {
        let old: Vec<u32> = (0..1000).map(|at| at * 7919).collect();
        let mut inserted = old.clone();
        inserted.insert(500, 1);
        for new in [&inserted[..], &old[1..], &old[..999], &[]] {
            assert!(encode(&old, new).len() <= 12);
        }
    }

    #[test]
    fn a_decoded_list_shares_what_was_copied() {
        let mut rng = fastrand::Rng::with_seed(2);
        let codec = Codec::new(&Schema::of::<Vec<u32>>(), 0);
        let codec = codec.root().items(0);
        let mut items: Vec<u32> = (0..50_000).map(|_| rng.u32(..)).collect();
        let mut old = list_of(&items);
        for _ in 0..20 {
            items.rotate_left(rng.usize(..50_000));
            items[rng.usize(..50_000)] = 0;
            items.extend_from_within(100..110);
            let mut out = BitWriter::default();
            write(&mut Columns::default(), &mut out, codec, &old, &list_of(&items));
            let new = read(&mut BitReader::new(out.as_bytes()), codec, &old, &mut { PLENTY });
            let new = new.unwrap();
            assert!(new == list_of(&items));
            assert!(out.len() < 50 && new.unshared_bytes() < 16_000, "{}", new.unshared_bytes());
            old = new;
        }
    }

    #[test]
    fn a_copy_from_past_the_old_list_is_refused() {
        let old: Vec<u32> = (0..8).collect();
        let mut out = BitWriter::default();
        out.near(4, 8);
        write_edits(&mut out, &[Edit { sent: 0, copy_from: 5, copied: 4 }], 4);
        let refused = Err(Malformed("an edit lies outside its list"));
        assert_eq!(decode(&old, out.as_bytes(), PLENTY), refused);
    }

    #[test]
    fn the_allowance_bounds_size_and_depth_exactly() {
        let new = [vec![1_u32; 100]];
        let list = list_of(&new);
        let bytes = encode(&[], &new);
        let decode = |limit| decode::<Vec<u32>>(&[], &bytes, limit);
        let enough = Allowance { bytes: list.bytes(), depth: 2 };
        assert_eq!(decode(enough), Ok(list));
        assert_eq!(decode(Allowance { bytes: enough.bytes - 1, ..enough }), Err(TOO_LARGE));
        let too_deep = Malformed("a value nests deeper than the limit");
        assert_eq!(decode(Allowance { depth: 1, ..enough }), Err(too_deep));
    }

    #[test]
    fn copies_of_an_inner_list_count_each_time() {
        let old = [vec![1_u32; 1000]];
        let new = vec![old[0].clone(); 10];
        let limit = Allowance { bytes: list_of(&old).bytes() * 2, ..PLENTY };
        assert_eq!(decode(&old, &encode(&old, &new), limit), Err(TOO_LARGE));
    }
}
