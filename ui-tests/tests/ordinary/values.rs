//! The shapes that `#[derive(SyncValue)]` takes.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::Hash;
use std::net::Ipv4Addr;

use entity_core::extend::{Records, Schema};
use entity_core::prelude::*;

#[track_caller]
fn assert_round_trip<T: SyncValue + Debug + PartialEq>(value: T) {
    let records = Records::of(&value);
    assert_eq!(records.row(0).words.len(), Schema::of::<T>().root().leaves.len());
    assert_eq!(records.row(0).read(), Some(value));
}

#[test]
fn structs_of_every_shape_round_trip() {
    #[derive(Debug, PartialEq, SyncValue)]
    struct Unit;

    #[derive(Debug, PartialEq, SyncValue)]
    struct Tuple(u8, Unit, String);

    #[derive(Debug, PartialEq, SyncValue)]
    struct Named {
        r#type: Tuple,
        #[cfg(false)]
        gone: Missing,
        #[sync(as = u32)]
        address: Ipv4Addr,
    }

    let r#type = Tuple(7, Unit, "seven".to_owned());
    assert_round_trip(Named { r#type, address: Ipv4Addr::LOCALHOST });
}

#[test]
fn every_variant_round_trips_and_leaves_what_follows_in_place() {
    #[derive(Debug, PartialEq, SyncValue)]
    enum Never {}

    #[derive(Debug, PartialEq, SyncValue)]
    #[repr(u8)]
    enum Order {
        Say(String, u64) = 9,
        Hold = 4,
        Walk { to: [f32; 2], via: Vec<u8> },
        Vanish(Option<Never>),
    }

    let orders = [
        Order::Say("hello".to_owned(), u64::MAX),
        Order::Hold,
        Order::Walk { to: [1.0, -2.0], via: vec![3] },
        Order::Vanish(None),
    ];
    for order in orders {
        assert_round_trip((order, 77_u8, "after".to_owned()));
    }
}

#[test]
fn an_unknown_tag_is_no_value() {
    #[derive(Debug, PartialEq, SyncValue)]
    enum Door {
        Open,
        Closed,
    }

    assert_eq!(Records::of(&1_u32).row(0).read(), Some(Door::Closed));
    assert_eq!(Records::of(&2_u32).row(0).read::<Door>(), None);
}

#[test]
fn a_type_may_hold_itself() {
    #[derive(Debug, PartialEq, SyncValue)]
    enum Path {
        End(f32),
        Then(#[sync(quantize = 0.5)] Box<Self>),
    }

    #[derive(Debug, PartialEq, SyncValue)]
    struct Tree<T>(T, Forest<T>);

    #[derive(Debug, PartialEq, SyncValue)]
    struct Forest<T>(Vec<Tree<T>>);

    assert_round_trip(Path::Then(Box::new(Path::Then(Box::new(Path::End(1.0))))));
    assert_round_trip(Tree(1_u8, Forest(vec![Tree(2, Forest(Vec::new()))])));
}

#[test]
fn generic_types_round_trip() {
    #[derive(Debug, PartialEq, SyncValue)]
    struct Track<T: Copy, const N: usize = 2>(#[sync(interpolate, quantize = 0.5)] [T; N]);

    #[derive(Debug, PartialEq, SyncValue)]
    struct Index<K, V>(HashMap<K, V>)
    where
        K: Eq + Hash;

    #[derive(Debug, PartialEq, SyncValue)]
    struct Sorted<K, V>(BTreeMap<K, V>);

    #[derive(Debug, PartialEq, SyncValue)]
    struct First<I: IntoIterator>(Option<I::Item>)
    where
        I::Item: Debug + PartialEq;

    assert_round_trip(Track([1.0_f32, 2.0]));
    assert_round_trip(Index(HashMap::from([(1_u8, 'a'), (2, 'b')])));
    assert_round_trip(Sorted(BTreeMap::from([(1_u8, 'a'), (2, 'b')])));
    assert_round_trip(First::<std::ops::Range<u8>>(Some(3)));
}

#[test]
fn a_whole_type_syncs_as_another() {
    #[derive(Clone, Debug, PartialEq, SyncValue)]
    #[sync(as = u32)]
    struct Host(Ipv4Addr);

    impl From<Host> for u32 {
        fn from(host: Host) -> Self {
            host.0.into()
        }
    }

    impl From<u32> for Host {
        fn from(bits: u32) -> Self {
            Self(bits.into())
        }
    }

    assert_round_trip(Host(Ipv4Addr::LOCALHOST));
    assert_eq!(Schema::of::<Host>().signature(), Schema::of::<u32>().signature());
}
