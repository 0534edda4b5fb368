//! What each word and list of a flattened value means.

use std::any::TypeId;
use std::fmt::Write;
use std::mem;
use std::ops::Range;

use super::{Shape, SyncValue};

/// What a word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeafKind {
    /// A whole number or a tag, or the second word of a wider leaf.
    Integer,
    /// 0 or 1.
    Bool,
    /// The bits of an `f32`.
    F32,
    /// The low half of an `f64`; the next word is the high half.
    F64,
    /// The first of the two words of an [`EntityId`](crate::EntityId).
    Entity,
}

/// How a float moves between two ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// In a straight line.
    Linear,
    /// The short way round a circle of 2π.
    Radians,
    /// The short way round a circle of 360.
    Degrees,
    /// As one of the four components of a unit quaternion.
    Rotation,
}

/// The options of a field that reach the leaves inside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    step: Option<f64>,
    blend: Option<Blend>,
    press: bool,
}

impl Style {
    /// No options.
    pub const PLAIN: Self = Self { step: None, blend: None, press: false };

    /// `quantize = step`
    pub const fn quantize(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// `interpolate`
    pub const fn interpolate(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }

    /// `press`
    pub const fn press(self) -> Self {
        Self { press: true, ..self }
    }
}

/// The meaning of one word.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leaf {
    /// What it holds.
    pub kind: LeafKind,
    /// For a float, the step that it may be rounded to.
    pub step: Option<f64>,
    /// For a float, how it is interpolated.
    pub blend: Option<Blend>,
    /// For a `bool`, whether it is a press that one step alone should see.
    pub press: bool,
    /// Whether it belongs to an enum's variant, and so is zero while another is active.
    pub in_variant: bool,
    /// Whether it is the first of the four `f32`s of a quaternion, which should have length 1.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub starts_rotation: bool,
}

/// One step of a walk through a value, in the order of its words and lists. It tells a tool what
/// the game calls them.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// So many words hold a value of the type with this name, such as `f32` or `EntityRef`.
    Scalar(&'static str, usize),
    /// A list holds a collection of this kind, such as `Vec`, `String` or `Box`.
    List(&'static str),
    /// A word numbers the active one of the variants that follow.
    Tag,
    /// A variant of an enum begins.
    Variant(&'static str),
    /// A field of a struct, a tuple or a variant begins.
    Field(&'static str),
    /// An item of a short array begins.
    Item,
    /// The innermost variant, field or item ends.
    End,
}

/// The meaning of one row.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Layout {
    /// One for each word.
    pub leaves: Vec<Leaf>,
    /// For each list, the layout of its items, as an index for [`Schema::layout`].
    pub lists: Vec<usize>,
    /// The fields, variants and items that they belong to.
    #[doc(hidden)]
    pub marks: Vec<Mark>,
    /// The words and the lists of each `Option` that is a press. All are zero or empty for `None`,
    /// and the first word is 1 for `Some`.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub pressed_options: Vec<(Range<usize>, Range<usize>)>,
    /// Which of those, by their places, hold a hash map or a hash set.
    pub(crate) unordered_lists: Vec<usize>,
}

impl Layout {
    /// The shape of such a row.
    #[inline]
    pub fn shape(&self) -> Shape {
        Shape::new(self.leaves.len(), self.lists.len())
    }
}

/// The layouts of a value and of the items of every list inside it.
#[derive(Clone, Debug)]
pub struct Schema {
    layouts: Vec<Layout>,
    signature: String,
}

impl Schema {
    /// The schema of `T`.
    pub fn of<T: SyncValue>() -> Self {
        let mut describer = Describer::new();
        T::sync_describe(&mut describer);
        describer.finish()
    }

    /// The layout of the value itself.
    #[inline]
    pub fn root(&self) -> &Layout {
        &self.layouts[0]
    }

    /// A layout that [`Layout::lists`] names.
    #[inline]
    pub fn layout(&self, index: usize) -> &Layout {
        &self.layouts[index]
    }

    /// Every layout, the root first.
    pub fn layouts(&self) -> &[Layout] {
        &self.layouts
    }

    /// Its names, types and steps as text. Two builds agree on a value if their signatures match.
    pub fn signature(&self) -> &str {
        &self.signature
    }
}

/// Builds a [`Schema`] while a type lists its fields.
#[derive(Debug)]
pub struct Describer {
    schema: Schema,
    /// The item type and step of each layout after the root; a recursive type meets itself here.
    item_types: Vec<(TypeId, Option<f64>)>,
    cursor: Cursor,
    has_timer: bool,
    ignored_press: Option<String>,
}

/// Which layout a [`Describer`] is adding to, and what the fields around it have set.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    layout: usize,
    style: Style,
    in_variant: bool,
}

impl Describer {
    pub(crate) fn new() -> Self {
        let schema = Schema { layouts: vec![Layout::default()], signature: String::new() };
        Self {
            schema,
            item_types: Vec::new(),
            cursor: Cursor::default(),
            has_timer: false,
            ignored_press: None,
        }
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether a [`Timer`](crate::Timer) has been described, at any depth.
    pub(crate) fn has_timer(&self) -> bool {
        self.has_timer
    }

    /// The first field whose `press` does nothing, since it is in a variant or a list.
    pub(crate) fn ignored_press(&self) -> Option<&str> {
        self.ignored_press.as_deref()
    }

    pub(crate) fn finish(self) -> Schema {
        self.schema
    }

    /// Describes the next field. Its own options win over those of the fields around it.
    pub fn field<T: SyncValue>(&mut self, name: &'static str, style: Style) {
        if style.press && (self.cursor.in_variant || self.cursor.layout != 0) {
            self.ignored_press.get_or_insert_with(|| name.to_owned());
        }
        let outer = self.cursor.style;
        // A step that suits the position beside an angle would ruin it.
        let coarsest_step = match style.blend {
            Some(Blend::Radians) => 0.01,
            Some(Blend::Degrees) => 0.5,
            _ => f64::INFINITY,
        };
        let style = Style {
            step: style.step.or(outer.step.map(|step| step.min(coarsest_step))),
            blend: style.blend.or(outer.blend),
            press: style.press || outer.press,
        };
        self.name(name);
        self.mark(Mark::Field(name));
        self.within(Cursor { style, ..self.cursor }, T::sync_describe);
        self.mark(Mark::End);
    }

    /// Describes an enum's tag, which comes before its variants.
    pub fn tag(&mut self) {
        self.mark(Mark::Tag);
        self.words("enum", LeafKind::Integer, 1);
    }

    /// Describes an enum's next variant.
    pub fn variant(&mut self, name: &'static str, fields: impl FnOnce(&mut Self)) {
        self.name(name);
        self.mark(Mark::Variant(name));
        self.within(Cursor { in_variant: true, ..self.cursor }, fields);
        self.mark(Mark::End);
    }

    /// Describes an array whose items lie in the row itself.
    pub(crate) fn items(&mut self, count: usize, item: fn(&mut Self)) {
        for _ in 0..count {
            self.mark(Mark::Item);
            item(self);
            self.mark(Mark::End);
        }
    }

    pub(crate) fn option<T: SyncValue>(&mut self) {
        let Cursor { layout, style, in_variant } = self.cursor;
        let start = self.schema.layouts[layout].shape();
        self.tag();
        self.mark(Mark::Variant("None"));
        self.mark(Mark::End);
        self.variant("Some", T::sync_describe);
        if style.press && !in_variant {
            let layout = &mut self.schema.layouts[layout];
            let end = layout.shape();
            layout.pressed_options.push((start.words()..end.words(), start.lists()..end.lists()));
        }
    }

    pub(crate) fn leaf(&mut self, name: &'static str, kind: LeafKind, words: usize) {
        self.mark(Mark::Scalar(name, words));
        self.words(name, kind, words);
    }

    fn words(&mut self, name: &str, kind: LeafKind, words: usize) {
        let Cursor { layout, style, in_variant } = self.cursor;
        let float = matches!(kind, LeafKind::F32 | LeafKind::F64);
        let leaf = Leaf {
            kind,
            step: if float { style.step } else { None },
            blend: if float && !in_variant { style.blend } else { None },
            press: style.press && kind == LeafKind::Bool && !in_variant,
            in_variant,
            starts_rotation: false,
        };
        self.name(name);
        if let Some(step) = leaf.step {
            let _ = write!(self.schema.signature, "~{step}");
        }
        let rest = Leaf { kind: LeafKind::Integer, step: None, blend: None, ..leaf };
        let leaves = &mut self.schema.layouts[layout].leaves;
        leaves.push(leaf);
        leaves.extend((1..words).map(|_| rest));
    }

    pub(crate) fn timer(&mut self, words: usize) {
        self.has_timer = true;
        self.leaf("Timer", LeafKind::Integer, words);
    }

    pub(crate) fn list<T: SyncValue>(&mut self, name: &'static str) {
        self.list_named::<T>(name, name);
    }

    /// [`list`](Self::list), where the signature says more than the `kind`.
    pub(crate) fn list_named<T: SyncValue>(&mut self, kind: &'static str, name: &str) {
        self.mark(Mark::List(kind));
        let step = self.cursor.style.step;
        let item = (TypeId::of::<T>(), step);
        let known = self.item_types.iter().position(|&other| other == item);
        let layout = 1 + known.unwrap_or(self.item_types.len());
        self.schema.layouts[self.cursor.layout].lists.push(layout);
        self.name(name);
        if known.is_some() {
            let _ = write!(self.schema.signature, "#{layout}");
            return;
        }
        self.item_types.push(item);
        self.schema.layouts.push(Layout::default());
        let style = Style { step, ..Style::PLAIN };
        self.within(Cursor { layout, style, in_variant: false }, T::sync_describe);
    }

    /// [`list`](Self::list), for items that have no order of their own.
    pub(crate) fn unordered_list<T: SyncValue>(&mut self, name: &'static str) {
        let layout = &mut self.schema.layouts[self.cursor.layout];
        layout.unordered_lists.push(layout.lists.len());
        self.list::<T>(name);
    }

    /// Describes four `f32`s that are quantized and blended as one rotation.
    #[cfg(feature = "__math")]
    pub(crate) fn rotation(&mut self) {
        let blend = self.cursor.style.blend.map(|_| Blend::Rotation);
        // A step that suits the position beside it would ruin it. This one is good to half a degree.
        const COARSEST_STEP: f64 = 0.002;
        let step = self.cursor.style.step.map(|step| step.min(COARSEST_STEP));
        let first = self.schema.layouts[self.cursor.layout].leaves.len();
        let first_mark = self.schema.layouts[self.cursor.layout].marks.len();
        self.field::<[f32; 4]>("rotation", Style { step, blend, ..Style::PLAIN });
        let layout = &mut self.schema.layouts[self.cursor.layout];
        layout.leaves[first].starts_rotation = true;
        // The game has no such field.
        layout.marks.pop();
        layout.marks.remove(first_mark);
    }

    fn mark(&mut self, mark: Mark) {
        self.schema.layouts[self.cursor.layout].marks.push(mark);
    }

    fn name(&mut self, name: &str) {
        let signature = &mut self.schema.signature;
        if !signature.is_empty() && !signature.ends_with('(') {
            signature.push(' ');
        }
        signature.push_str(name);
    }

    fn within(&mut self, cursor: Cursor, describe: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.cursor, cursor);
        self.schema.signature.push('(');
        describe(self);
        self.schema.signature.push(')');
        self.cursor = outer;
    }
}
