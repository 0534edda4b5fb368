//! Every type that can be synced survives being stored, and is compared exactly.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use entity_core::EntityId;
use entity_core::extend::{Records, Schema};
use entity_core::prelude::*;

/// Gives a field each value in turn. Its change hook must report each with the one before, and
/// nothing when the same value is written again. Values are compared as they print.
macro_rules! round_trip {
    (#[$($sync:tt)+] $ty:ty: $first:expr, $($next:expr),+) => {{
        #[entity]
        struct Holder {
            #[sync]
            #[init(7)]
            before: u8,
            #[init($first)]
            #[$($sync)+]
            value: $ty,
            changes: Vec<Change<$ty>>,
        }

        #[entity]
        impl Holder {
            #[on_change(value)]
            fn changed(&mut self, change: Change<$ty>) {
                self.changes.push(change);
            }
        }

        let values = || -> Vec<$ty> { vec![$first, $($next),+] };
        let mut world = World::builder().register::<Holder>().build().unwrap();
        let holder = world.spawn::<Holder>(|_| ());
        for value in values().into_iter().zip(values()).flat_map(<[$ty; 2]>::from) {
            world.get_mut(holder).unwrap().value = value;
            world.step();
        }
        let (values, changes) = (values(), &world.get(holder).unwrap().changes);
        let seen: Vec<_> = changes.iter().map(|change| (change.old(), change.current())).collect();
        let expected: Vec<_> = values[..1].iter().chain(&values).zip(&values).collect();
        assert_eq!(format!("{seen:?}"), format!("{expected:?}"));
    }};
}

/// [`round_trip`] for types that sync as they are.
macro_rules! round_trips {
    ($($ty:ty: $($value:expr),+;)+) => {$(round_trip!(#[sync] $ty: $($value),+);)+};
}

#[test]
fn integers() {
    type Unsigned = (u8, u16, u32, u64, u128, usize);
    type Signed = (i8, i16, i32, i64, i128, isize);
    round_trips! {
        Unsigned: (0, 1, 2, 3, 4, 5), (!0, !0, !0, !0, !0, !0), (0, 0, 0, 1 << 32, 1 << 96, 0);
        Signed: (-1, -1, -1, -1, -1, -1),
            (i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, isize::MIN),
            (i8::MAX, i16::MAX, i32::MAX, i64::MAX, i128::MAX, isize::MAX);
    }
}

#[test]
fn floats_compare_by_their_bits() {
    // The two NaNs print alike, and the second must still be a change.
    round_trips! {
        f32: 0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::from_bits(1), 0.1;
        f64: 0.0, -0.0, f64::NAN, -f64::NAN, f64::MIN, 1.0, 1.0 + f64::EPSILON;
    }
}

#[test]
fn a_quantized_field_is_exact_on_the_server() {
    round_trip!(#[sync(quantize = 0.5)] f32: 0.0, 0.001, 0.002);
}

#[test]
fn other_scalars() {
    fn entity(index: u32, version: u32) -> EntityRef {
        EntityRef::from_id(EntityId::new(index, version).unwrap())
    }
    round_trips! {
        (bool, char, ()): (false, '\0', ()), (true, 'é', ()), (true, char::MAX, ());
        Duration: Duration::ZERO, Duration::from_nanos(1), Duration::from_secs(1), Duration::MAX;
        Option<EntityRef>: None, Some(entity(0, 0)), Some(entity(0, 1)), Some(entity(9, 1)), None;
    }
}

#[test]
fn strings_options_and_boxes() {
    round_trips! {
        String: String::new(), "a".to_owned(), "a\0".to_owned(), "žluťoučký 🐎".to_owned(), String::new();
        Option<Option<u8>>: None, Some(None), Some(Some(0)), None;
        Option<Box<String>>: None, Some(Box::default()), Some(Box::new("a".to_owned())), None;
    }
}

#[test]
fn other_strings_slices_and_ranges() {
    round_trips! {
        Box<str>: "".into(), "žluť".into();
        Arc<str>: "a".into(), "".into(), "bc".into();
        Cow<'static, str>: Cow::Borrowed("a"), Cow::Owned("b".to_owned());
        Box<[String]>: [].into(), [String::new()].into(), ["a".to_owned(), "b".to_owned()].into();
        Range<i64>: 0..0, -1..i64::MAX, Range { start: 5, end: 2 };
        Range<String>: String::new().."z".to_owned(), "z".to_owned()..String::new();
    }
}

#[test]
fn non_zero_numbers_are_never_read_from_a_zero() {
    macro_rules! check {
        ($($ty:ty),*) => {$(
            round_trips! {
                (NonZero<$ty>, Option<NonZero<$ty>>): (NonZero::<$ty>::MIN, None),
                    (NonZero::<$ty>::MAX, NonZero::new(1)), (NonZero::<$ty>::MAX, None);
            }
            assert_eq!(Records::of::<$ty>(&0).row(0).read::<NonZero<$ty>>(), None);
            assert_ne!(Schema::of::<$ty>().signature(), Schema::of::<NonZero<$ty>>().signature());
        )*};
    }
    check!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
}

#[test]
fn short_and_long_arrays() {
    round_trips! {
        [[i8; 2]; 2]: [[0; 2]; 2], [[1, 2], [3, -4]];
        ([u8; 0], [u16; 32]): ([], [0; 32]), ([], std::array::from_fn(|at| at as u16));
        [u16; 33]: [0; 33], [1; 33];
        [bool; 1000]: [false; 1000], std::array::from_fn(|at| at == 999);
    }
}

#[test]
fn sequences() {
    round_trips! {
        Vec<u32>: vec![], vec![0], vec![0, 0], vec![1, 2], vec![2, 1], vec![2], vec![];
        Vec<()>: vec![], vec![()], vec![(); 3];
        Vec<Vec<u8>>: vec![], vec![vec![]], vec![vec![1], vec![]], vec![vec![], vec![1]];
        VecDeque<char>: VecDeque::new(), ['a', 'b'].into(), ['b', 'a'].into();
    }
}

#[test]
fn ordered_maps_and_sets() {
    round_trips! {
        BTreeSet<i8>: BTreeSet::new(), [-1, 1].into(), [1].into();
        BTreeMap<u8, Vec<u8>>: BTreeMap::new(), [(1, vec![])].into(), [(1, vec![2])].into(),
            [(2, vec![2])].into();
    }
}

type Stock = (HashMap<String, u8>, HashSet<u8>);

#[entity]
struct Shop {
    #[sync]
    stock: Stock,
    reported: Vec<Stock>,
}

#[entity]
impl Shop {
    #[on_change(stock)]
    fn restocked(&mut self, change: Change<Stock>) {
        self.reported.push(change.current().clone());
    }
}

#[test]
fn a_hash_map_or_set_changes_with_its_contents_and_not_its_order() {
    // Each call has a new hasher, and so a new order.
    let stock = |count| -> Stock {
        ((0..50).map(|item| (item.to_string(), count)).collect(), (0..50).collect())
    };
    let mut world = World::builder().register::<Shop>().build().unwrap();
    let shop = world.spawn::<Shop>(|_| ());
    for count in [1, 1, 1, 2, 2] {
        world.get_mut(shop).unwrap().stock = stock(count);
        world.step();
    }
    assert_eq!(world.get(shop).unwrap().reported, [stock(1), stock(2)]);
}

#[derive(SyncValue, Debug)]
struct Marker;

#[derive(SyncValue, Debug)]
struct Pair<T>(T, T);

#[derive(SyncValue, Debug)]
enum Order {
    Hold,
    Flee(Marker),
    Walk { to: Pair<f32> },
    Say(String, u8),
}

#[test]
fn derived_structs_and_enums() {
    round_trips! {
        Order: Order::Hold, Order::Flee(Marker), Order::Walk { to: Pair(0.0, 0.0) },
            Order::Walk { to: Pair(0.0, 1.0) }, Order::Say("hi".to_owned(), 1), Order::Hold;
        Pair<Order>: Pair(Order::Hold, Order::Say(String::new(), 2)),
            Pair(Order::Say(String::new(), 2), Order::Hold);
    }
}

/// Neither a `SyncValue` nor `Default`.
#[derive(Debug, PartialEq)]
struct Foreign;

#[derive(SyncValue, Debug, PartialEq)]
enum Cached<T, C, const N: usize> {
    Named {
        #[sync(skip)]
        label: &'static str,
        value: T,
        #[sync(skip)]
        cache: (Option<C>, [u8; N]),
    },
    Tuple(#[sync(skip)] PhantomData<C>, u8, #[sync(skip)] Option<Box<Self>>),
}

#[test]
fn a_skipped_field_is_no_change_and_comes_back_as_its_default() {
    type Value = Cached<u16, Foreign, 2>;
    let full = Value::Named { label: "a", value: 5, cache: (Some(Foreign), [1, 2]) };
    let bare = || Value::Named { label: "", value: 5, cache: (None, [0, 0]) };
    assert_eq!(Records::of(&full), Records::of(&bare()));
    assert_eq!(Records::of(&full).row(0).read(), Some(bare()));
    let tuple = Records::of(&Value::Tuple(PhantomData, 3, Some(Box::new(full))));
    assert_eq!(tuple.row(0).read(), Some(Value::Tuple(PhantomData, 3, None)));
}

#[test]
fn keys_that_differ_only_in_a_skipped_field_hide_no_change() {
    #[derive(SyncValue, PartialEq, Eq, Hash)]
    struct Key(u8, #[sync(skip)] u8);

    #[entity]
    struct Ring {
        #[sync]
        keys: HashSet<Key>,
        changes: u32,
    }

    #[entity]
    impl Ring {
        #[on_change(keys)]
        fn changed(&mut self) {
            self.changes += 1;
        }
    }

    let mut world = World::builder().register::<Ring>().build().unwrap();
    let ring = world.spawn::<Ring>(|_| ());
    let changes = [Key(2, 0), Key(1, 1), Key(1, 2), Key(2, 0)].map(|second| {
        world.get_mut(ring).unwrap().keys = [Key(1, 0), second].into();
        world.step();
        world.get(ring).unwrap().changes
    });
    assert_eq!(changes, [1, 2, 2, 3]);
}

#[derive(SyncValue, Debug)]
enum Tree {
    Leaf(u8),
    Stem(Box<Tree>),
    Fork(Vec<Tree>),
}

#[test]
fn types_that_hold_themselves() {
    fn stem(length: usize, leaf: u8) -> Tree {
        (0..length).fold(Tree::Leaf(leaf), |tree, _| Tree::Stem(Box::new(tree)))
    }
    round_trips! {
        Tree: stem(0, 0), stem(100, 0), stem(100, 1), Tree::Fork(vec![stem(2, 1), Tree::Fork(vec![])]);
    }
}

#[derive(SyncValue, Clone, Debug)]
#[sync(as = u32)]
struct Colour([u8; 4]);

impl From<Colour> for u32 {
    fn from(colour: Colour) -> Self {
        Self::from_be_bytes(colour.0)
    }
}

impl From<u32> for Colour {
    fn from(bits: u32) -> Self {
        Self(bits.to_be_bytes())
    }
}

#[test]
fn types_that_sync_by_conversion() {
    round_trip!(#[sync(as = String)] Box<str>: "a".into(), "bc".into());
    round_trip!(#[sync] Vec<Colour>: vec![], vec![Colour([1, 2, 3, 4])]);
}

/// Checks that a quarter turn about z is drawn as an eighth when half of its step has passed.
#[cfg(any(feature = "glam", feature = "mint"))]
macro_rules! blends_as_a_rotation {
    ($ty:ty, $from_array:expr) => {{
        #[entity]
        struct Top {
            #[sync(interpolate)]
            #[init($from_array([0.0, 0.0, 0.0, 1.0]))]
            rotation: $ty,
        }

        #[entity]
        impl Top {
            fn on_update(&mut self) {
                // Negated, it is the same rotation, and the long way round for a plain blend.
                let part = -std::f32::consts::FRAC_1_SQRT_2;
                self.rotation = $from_array([0.0, 0.0, part, part]);
            }
        }

        let mut world = World::builder().register::<Top>().build().unwrap();
        let top = world.spawn::<Top>(|_| ());
        world.interpolated(|_| ());
        world.advance(Duration::from_millis(10));
        let [x, y, z, w]: [f32; 4] =
            world.interpolated(|world| world.get(top).unwrap().rotation.into());
        let (sin, cos) = std::f32::consts::FRAC_PI_8.sin_cos();
        assert!(((z * sin + w * cos).abs() - 1.0).abs() < 1e-6, "{:?}", [x, y, z, w]);
    }};
}

#[cfg(feature = "glam")]
macro_rules! glam_tests {
    ($($glam:ident)*) => {$(
        #[test]
        fn $glam() {
            use ::$glam::*;
            type Vectors = (Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, Quat);
            type Grids = (IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
            round_trips! {
                Vectors: Vectors::default(), (Vec2::Y, Vec3::Z, Vec3A::Y, Vec4::W, DVec2::X,
                    DVec3::Y, DVec4::Z, Quat::from_rotation_y(1.0));
                Grids: Grids::default(),
                    (IVec2::NEG_Y, IVec3::Z, IVec4::NEG_W, UVec2::X, UVec3::Y, UVec4::MAX);
            }
            blends_as_a_rotation!(Quat, Quat::from_array);
        }
    )*};
}

#[cfg(feature = "glam")]
glam_tests!(glam027 glam032 glam033 glam034);

#[cfg(feature = "mint")]
#[test]
fn mint() {
    use ::mint::*;
    type Vectors = (Vector2<f32>, Vector3<f64>, Vector4<i32>, Point2<u32>, Point3<f32>);
    round_trips! {
        Vectors: ([0.0; 2].into(), [0.0; 3].into(), [0; 4].into(), [0; 2].into(), [0.0; 3].into()),
            ([1.0, 2.0].into(), [3.0, 4.0, 5.0].into(), [6, 7, 8, -9].into(), [1, 2].into(),
                [3.0, 4.0, 5.0].into());
        Quaternion<f32>: [0.0, 0.0, 0.0, 1.0].into(), [0.0, 0.6, 0.0, 0.8].into();
    }
    blends_as_a_rotation!(Quaternion<f32>, Quaternion::from);
}

#[test]
fn results() {
    round_trips! {
        Result<f32, String>: Ok(0.0), Err(String::new()), Err("no".to_owned()), Ok(1.5);
    }
}
