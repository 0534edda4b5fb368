use std::collections::{HashMap, VecDeque};

use fastrand::Rng;

use super::node::{Content, MOST_CHILDREN, PIECE_BYTES, most_items};
use super::*;
use crate::SyncValue;
use crate::value::Writer;

const WORD: Shape = Shape::new(1, 0);

fn list_of<T: SyncValue>(value: &T) -> List {
    Records::of(value).row(0).lists[0].clone()
}

/// Writes `value` over `old`, and checks that the result is just what a fresh write gives.
fn rewritten<T: SyncValue>(old: &List, value: &T) -> List {
    let mut lists = [old.clone()];
    Writer::storing(RowMut { words: &mut [], lists: &mut lists }).value(value);
    let [new] = lists;
    assert_same(&new, &list_of(value));
    new
}

fn assert_same(list: &List, expected: &List) {
    assert!(list.rows().eq(expected.rows()));
    assert!(list == expected);
    assert_eq!((list.bytes(), list.depth()), (expected.bytes(), expected.depth()));
    list.0.iter().for_each(|root| assert_balanced(root, true));
}

fn assert_balanced(node: &Node, is_last: bool) {
    assert!(is_last || node.is_half_full());
    match node.content() {
        Content::Piece(records) => {
            assert!((1..=most_items(records.shape())).contains(&records.len()));
        }
        Content::Branch(branch) => {
            assert!(branch.children().len() <= MOST_CHILDREN);
            for (start, child) in branch.children() {
                assert_eq!(child.height() + 1, node.height());
                assert_balanced(child, is_last && start + child.len() == node.len());
            }
        }
    }
}

/// The most memory that one of `rounds` changes adds.
fn dearest_change<T: SyncValue>(
    mut value: T,
    rounds: u32,
    mut change: impl FnMut(&mut T),
) -> usize {
    let mut old = list_of(&value);
    let costs = (0..rounds).map(|_| {
        change(&mut value);
        let new = rewritten(&old, &value);
        let cost = new.unshared_bytes();
        old = new;
        cost
    });
    costs.max().unwrap()
}

#[test]
fn any_series_of_copies_leaves_a_balanced_list_of_the_right_items() {
    // Wide items make for small pieces, and so for a tall tree.
    let shape = Shape::new(64, 0);
    let mut rng = Rng::with_seed(1);
    let (mut list, mut model) = (List::default(), Vec::<u32>::new());
    for _ in 0..300 {
        let (mut builder, mut next) = (ListBuilder::new(shape), Vec::new());
        for _ in 0..rng.usize(1..8) {
            for _ in 0..rng.usize(..40) >> rng.u8(..6) {
                builder.push(Row { words: &[*next.push_mut(rng.u32(..)); 64], lists: &[] });
            }
            let start = rng.usize(..=model.len()) >> rng.u8(..4);
            let end =
                rng.usize(start..=model.len()).min(start + 5000_usize.saturating_sub(next.len()));
            builder.copy(&list, start..end);
            next.extend(&model[start..end]);
        }
        (list, model) = (builder.finish(), next);
        assert!(list.rows().map(|row| row.words[0]).eq(model.iter().copied()));
        assert_same(&list, &List::new(list.items().clone()));
    }
}

#[test]
fn an_edit_costs_a_few_pieces_whatever_the_items_are_like() {
    let fills: [fn(&mut Rng) -> u32; 5] = [
        |rng| rng.u32(..),
        |rng| rng.u32(..2),
        |rng| u32::from(rng.u32(..100) == 0),
        |rng| u32::from(rng.u32(..1000) == 0),
        |_| 0,
    ];
    for (kind, fill) in fills.into_iter().enumerate() {
        let mut rng = Rng::with_seed(2);
        let items: VecDeque<u32> = (0..40_000).map(|_| fill(&mut rng)).collect();
        let cost = dearest_change(items, 25, |items| {
            for _ in 0..2 {
                let at = rng.usize(..items.len() - 2000);
                match rng.u8(..6) {
                    0 => items[at] ^= 1,
                    1 => items.insert(at, fill(&mut rng)),
                    2 => drop(items.drain(at..at + rng.usize(1..2000))),
                    3 => items.rotate_left(rng.usize(1..9)),
                    4 => items.rotate_right(1),
                    _ => items.push_back(fill(&mut rng)),
                }
            }
        });
        assert!(cost < 20 * PIECE_BYTES, "{cost} bytes with fill {kind}");
    }
}

#[test]
fn inner_lists_are_shared_when_they_are_edited_or_move() {
    let mut rng = Rng::with_seed(3);
    let mut inner = || (0..20_000).map(|_| rng.u32(..)).collect::<Vec<_>>();
    let lists: Vec<_> = (0..4).map(|_| inner()).collect();
    let map: HashMap<_, _> = lists.iter().map(|list| (list[0].to_string(), list.clone())).collect();
    let costs = [
        dearest_change(lists.clone(), 4, |lists| lists[2].insert(5, 5)),
        dearest_change(lists.clone(), 4, |lists| lists.rotate_left(1)),
        dearest_change(Box::new((1_u8, Some(lists))), 4, |it| it.1.as_mut().unwrap()[1][9] += 1),
        dearest_change(map, 8, |map| {
            map.values_mut().max_by_key(|list| list.len()).unwrap().push(1);
            map.insert(map.len().to_string(), Vec::new());
        }),
    ];
    assert!(costs.iter().all(|&cost| cost < 8 * PIECE_BYTES), "{costs:?}");
}

#[test]
fn thousands_of_edits_leave_a_list_no_more_than_twice_its_size() {
    let mut rng = Rng::with_seed(4);
    let mut list = List::new(Records::new(WORD, 20_000));
    for _ in 0..5000 {
        let at = rng.usize(..list.len() - 2);
        let mut builder = ListBuilder::new(WORD);
        builder.copy(&list, 0..at);
        builder.push(Row { words: &[rng.u32(..)], lists: &[] });
        builder.copy(&list, at + rng.usize(..3)..list.len());
        list = builder.finish();
    }
    assert!((list.bytes()..list.bytes() * 2).contains(&list.unshared_bytes()));
}

#[test]
fn a_matching_run_ends_at_the_first_difference() {
    let mut items: Vec<u32> = (0..20_000).collect();
    let old = list_of(&items);
    items.remove(0);
    items[12_345] = 0;
    for new in [rewritten(&old, &items), list_of(&items)] {
        assert_eq!(new.matching_len(0, &old, 1), 12_345);
        assert_eq!(old.matching_len(12_347, &new, 12_346), 7653);
        assert_eq!(new.matching_len(0, &old, 0), 0);
        assert_eq!(new.matching_len(30_000, &old, 0), 0);
    }
}

#[test]
fn a_conversion_is_done_once_for_each_piece_and_key() {
    let converted = std::cell::Cell::new(0);
    let add = |list: &List, amount: u32| {
        converted.set(0);
        list.converted(amount.into(), &|rows| {
            converted.set(converted.get() + rows.words.len());
            rows.words.iter_mut().for_each(|word| *word += amount);
        })
    };
    let mut items: Vec<u32> = (0..20_000).collect();
    let old = list_of(&items);
    add(&old, 1);
    items[777] = 0;
    let new = rewritten(&old, &items);
    for (amount, most) in [(1, most_items(WORD)), (2, 20_000), (1, 0)] {
        let expected: Vec<u32> = items.iter().map(|item| item + amount).collect();
        assert_same(&add(&new, amount), &list_of(&expected));
        assert!(converted.get() <= most);
    }
}
