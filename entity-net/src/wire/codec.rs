//! A schema, prepared for coding: the shapes of its rows, and which of their words are quantized.

use std::sync::atomic::{AtomicU64, Ordering};

use entity_core::extend::{Layout, LeafKind, RowMut, Schema, Shape};

use super::quantize::{F32Quantizer, F64Quantizer};
use super::rotation::Rotation;

/// The index of the plan for the value itself. The others are for the items of its lists.
const ROOT: usize = 0;

/// How to code one type: a class's fields, an input, or an RPC's arguments.
#[derive(Clone, Debug)]
pub(crate) struct Codec {
    /// One for each layout of the schema. They name each other by index, since a type may hold a
    /// list of itself.
    plans: Vec<Plan>,
}

impl Codec {
    /// `extra_words` follow the schema's own in each row.
    pub(crate) fn new(schema: &Schema, extra_words: usize) -> Self {
        let mut plans: Vec<Plan> = schema.layouts().iter().map(Plan::new).collect();
        mark_holders_of_quantized_lists(&mut plans);
        let shape = plans[ROOT].shape;
        plans[ROOT].shape = Shape::new(shape.words() + extra_words, shape.lists());
        Self { plans }
    }

    /// The same for rows that are not quantized after all.
    pub(crate) fn exact(&self) -> Self {
        let mut exact = self.clone();
        for plan in &mut exact.plans {
            plan.exact_f32s.extend(plan.f32s.drain(..).map(|float| float.word));
            plan.exact_f32s.sort_unstable();
            plan.f64s.clear();
            plan.rotations.clear();
            plan.quantizes = false;
        }
        exact
    }

    /// The shape of one value's row, with the extra words.
    #[inline]
    pub(crate) fn shape(&self) -> Shape {
        self.root().shape()
    }

    /// Whether [`quantize`](Self::quantize) has anything to do.
    #[inline]
    pub(crate) fn quantizes(&self) -> bool {
        self.plans[ROOT].quantizes
    }

    /// Turns the quantized floats of some rows, given end to end, into numbers of steps.
    #[inline]
    pub(crate) fn quantize(&self, rows: RowMut<'_>) {
        if self.quantizes() {
            self.root().convert(rows, Direction::ToSteps);
        }
    }

    /// Undoes [`quantize`](Self::quantize), to within half a step and the float's own rounding.
    /// A quaternion gets its unit length back, and is within a whole step.
    #[inline]
    pub(crate) fn dequantize(&self, rows: RowMut<'_>) {
        if self.quantizes() {
            self.root().convert(rows, Direction::FromSteps);
        }
    }

    /// How to code the rows of the value itself.
    #[inline]
    pub(super) fn root(&self) -> RowCodec<'_> {
        RowCodec { plans: &self.plans, plan: &self.plans[ROOT] }
    }
}

/// The part of a [`Codec`] for one kind of row: the value itself, or the items of one of its lists.
#[derive(Clone, Copy, Debug)]
pub(super) struct RowCodec<'a> {
    plans: &'a [Plan],
    plan: &'a Plan,
}

impl<'a> RowCodec<'a> {
    #[inline]
    pub(super) fn shape(self) -> Shape {
        self.plan.shape
    }

    /// The first word that is interpolated, and so is likely to change, or else 0.
    #[inline]
    pub(super) fn first_interpolated(self) -> usize {
        self.plan.first_interpolated
    }

    /// The words that hold an `f32` as it is, in order.
    #[inline]
    pub(super) fn exact_f32s(self) -> &'a [usize] {
        &self.plan.exact_f32s
    }

    /// The row's quantized quaternions.
    #[inline]
    pub(super) fn rotations(self) -> impl Iterator<Item = Rotation> + use<'a> {
        self.plan.rotations.iter().map(|&(rotation, _)| rotation)
    }

    /// The quantized quaternion that starts at this word.
    #[inline]
    pub(super) fn rotation_at(self, word: usize) -> Option<Rotation> {
        let rotations = &self.plan.rotations;
        let at = rotations.binary_search_by_key(&word, |(rotation, _)| rotation.word).ok()?;
        Some(rotations[at].0)
    }

    /// How to code the items of the row's list at this index.
    #[inline]
    pub(super) fn items(self, list: usize) -> Self {
        Self { plans: self.plans, plan: &self.plans[self.plan.item_plans[list]] }
    }

    /// Quantizes or dequantizes rows that are given end to end, and the lists in them.
    fn convert(self, rows: RowMut<'_>, direction: Direction) {
        self.plan.convert_words(rows.words, direction);
        let indices = (0..self.shape().lists()).cycle();
        for (list, index) in rows.lists.iter_mut().zip(indices) {
            let item_codec = self.items(index);
            if item_codec.plan.quantizes {
                let key = item_codec.plan.id * 2 + direction as u64;
                *list = list.converted(key, &|items| item_codec.convert(items, direction));
            }
        }
    }
}

/// Which way floats are converted.
#[derive(Clone, Copy, Debug)]
enum Direction {
    ToSteps,
    FromSteps,
}

/// A quantized float in a row.
#[derive(Clone, Copy, Debug)]
struct Float<Q> {
    /// The index of its word. An `f64` has its low half there, and its high half in the next.
    word: usize,
    quantizer: Q,
}

/// What coding needs to know of one layout of a schema.
#[derive(Clone, Debug)]
struct Plan {
    /// Unique among the plans that quantize, so that a list can remember what this one turned it into.
    id: u64,
    shape: Shape,
    first_interpolated: usize,
    /// For each list, the index of the plan for its items.
    item_plans: Vec<usize>,
    exact_f32s: Vec<usize>,
    f32s: Vec<Float<F32Quantizer>>,
    f64s: Vec<Float<F64Quantizer>>,
    /// The quaternions among `f32s`, in order.
    rotations: Vec<(Rotation, F32Quantizer)>,
    /// Whether anything in the row, or in its lists at any depth, is quantized.
    quantizes: bool,
}

impl Plan {
    /// A plan whose `quantizes` does not yet take its lists into account.
    fn new(layout: &Layout) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut exact_f32s = Vec::new();
        let mut f32s = Vec::new();
        let mut f64s = Vec::new();
        let mut rotations = Vec::new();
        for (word, leaf) in layout.leaves.iter().enumerate() {
            let Some(step) = leaf.step else {
                exact_f32s.extend((leaf.kind == LeafKind::F32).then_some(word));
                continue;
            };
            if leaf.starts_rotation {
                rotations.push((Rotation::new(word, step), F32Quantizer::new(step)));
            }
            if leaf.kind == LeafKind::F32 {
                f32s.push(Float { word, quantizer: F32Quantizer::new(step) });
            } else {
                f64s.push(Float { word, quantizer: F64Quantizer::new(step) });
            }
        }
        let quantizes = !f32s.is_empty() || !f64s.is_empty();
        let (shape, item_plans) = (layout.shape(), layout.lists.clone());
        let first_interpolated =
            layout.leaves.iter().position(|leaf| leaf.blend.is_some()).unwrap_or(0);
        Self {
            id,
            shape,
            first_interpolated,
            item_plans,
            exact_f32s,
            f32s,
            f64s,
            rotations,
            quantizes,
        }
    }

    /// Converts the words of rows that are given end to end, a column at a time.
    #[inline]
    fn convert_words(&self, words: &mut [u32], direction: Direction) {
        let width = self.shape.words().max(1);
        for &Float { word, quantizer } in &self.f32s {
            let column = words.chunks_exact_mut(width).map(|row| &mut row[word]);
            match direction {
                Direction::ToSteps => quantizer.encode_each(column),
                Direction::FromSteps => column.for_each(|code| *code = quantizer.decode(*code)),
            }
        }
        if matches!(direction, Direction::FromSteps) {
            for &(Rotation { word, .. }, quantizer) in &self.rotations {
                for row in words.chunks_exact_mut(width) {
                    quantizer.restore_unit_length(&mut row[word..word + 4]);
                }
            }
        }
        for &Float { word, quantizer } in &self.f64s {
            for row in words.chunks_exact_mut(width) {
                let bits = u64::from(row[word]) | u64::from(row[word + 1]) << 32;
                let converted = match direction {
                    Direction::ToSteps => quantizer.encode(bits),
                    Direction::FromSteps => quantizer.decode(bits),
                };
                row[word] = converted as u32;
                row[word + 1] = (converted >> 32) as u32;
            }
        }
    }
}

/// Spreads [`Plan::quantizes`] from items to the rows that hold lists of them, until none changes.
fn mark_holders_of_quantized_lists(plans: &mut [Plan]) {
    let mut changed = true;
    while changed {
        changed = false;
        for index in 0..plans.len() {
            let holds_one = plans[index].item_plans.iter().any(|&item| plans[item].quantizes);
            if holds_one && !plans[index].quantizes {
                plans[index].quantizes = true;
                changed = true;
            }
        }
    }
}
