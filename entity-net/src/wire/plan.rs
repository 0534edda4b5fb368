//! A schema, prepared for coding.

use entity_core::extend::{LeafKind, List, Records, Row, RowMut, Schema, Shape};

use super::quantize::{Narrow, Wide};
use super::{Allowance, BitReader, BitWriter, Columns, Decoded};

/// How to code one layout of a schema.
#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    pub(super) shape: Shape,
    /// For each list, the plan of its items.
    pub(super) lists: Vec<usize>,
    narrow: Vec<(usize, Narrow)>,
    wide: Vec<(usize, Wide)>,
    /// Whether anything in it, or in its lists, is quantized.
    quantized: bool,
}

/// How to code one type: a class's fields, an input, or an RPC's arguments.
#[derive(Clone, Debug)]
pub(crate) struct Codec {
    pub(super) plans: Vec<Plan>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToSteps,
    FromSteps,
}

impl Codec {
    /// `extra_words` follow the schema's own in each row.
    pub(crate) fn new(schema: &Schema, extra_words: usize) -> Self {
        let mut plans = Vec::new();
        for layout in schema.layouts() {
            let mut plan =
                Plan { shape: layout.shape(), lists: layout.lists.clone(), ..Plan::default() };
            for (word, leaf) in layout.leaves.iter().enumerate() {
                match leaf.step {
                    Some(step) if leaf.kind == LeafKind::F32 => {
                        plan.narrow.push((word, Narrow::new(step)))
                    }
                    Some(step) => plan.wide.push((word, Wide::new(step))),
                    None => continue,
                }
                plan.quantized = true;
            }
            plans.push(plan);
        }
        let holds_quantized =
            |plans: &[Plan], plan: &Plan| plan.lists.iter().any(|&item| plans[item].quantized);
        while let Some(at) =
            plans.iter().position(|plan| !plan.quantized && holds_quantized(&plans, plan))
        {
            plans[at].quantized = true;
        }
        plans[0].shape = Shape::new(plans[0].shape.words() + extra_words, plans[0].shape.lists());
        Self { plans }
    }

    #[inline]
    pub(crate) fn shape(&self) -> Shape {
        self.plans[0].shape
    }

    #[inline]
    pub(crate) fn quantizes(&self) -> bool {
        self.plans[0].quantized
    }

    /// Turns the quantized floats of some rows, given end to end, into numbers of steps.
    #[inline]
    pub(crate) fn quantize(&self, rows: RowMut<'_>) {
        self.convert(0, rows, Direction::ToSteps);
    }

    /// Undoes [`quantize`](Self::quantize), to within half a step.
    #[inline]
    pub(crate) fn dequantize(&self, rows: RowMut<'_>) {
        self.convert(0, rows, Direction::FromSteps);
    }

    #[inline]
    fn convert(&self, plan: usize, rows: RowMut<'_>, direction: Direction) {
        if self.plans[plan].quantized {
            self.convert_quantized(&self.plans[plan], rows, direction);
        }
    }

    fn convert_quantized(&self, plan: &Plan, rows: RowMut<'_>, direction: Direction) {
        let to_steps = direction == Direction::ToSteps;
        for row in rows.words.chunks_exact_mut(plan.shape.words().max(1)) {
            for &(at, float) in &plan.narrow {
                row[at] = if to_steps { float.encode(row[at]) } else { float.decode(row[at]) };
            }
            for &(at, float) in &plan.wide {
                let bits = u64::from(row[at]) | u64::from(row[at + 1]) << 32;
                let bits = if to_steps { float.encode(bits) } else { float.decode(bits) };
                (row[at], row[at + 1]) = (bits as u32, (bits >> 32) as u32);
            }
        }
        for (list, &item) in rows.lists.iter_mut().zip(plan.lists.iter().cycle()) {
            if self.plans[item].quantized && !list.items().is_empty() {
                let mut items = list.items().clone();
                self.convert(item, items.flat_mut(), direction);
                *list = List::new(items);
            }
        }
    }

    /// One value on its own, such as an RPC's arguments.
    pub(crate) fn encode(&self, mut value: Records) -> Vec<u8> {
        self.quantize(value.flat_mut());
        let mut out = BitWriter::default();
        Columns::default().write(&mut out, self, &Records::new(self.shape(), 1), &value, &mut []);
        out.as_bytes().to_vec()
    }

    /// Undoes [`encode`](Self::encode).
    pub(crate) fn decode(&self, bytes: &[u8], mut allowance: Allowance) -> Decoded<Records> {
        let mut value = Records::new(self.shape(), 1);
        Columns::read(&mut BitReader::new(bytes), self, &mut value, &mut allowance, &mut [])?;
        self.dequantize(value.flat_mut());
        Ok(value)
    }
}

impl Allowance {
    /// Whether the other side would accept `row`. If not, the index of the list that is too much.
    pub(crate) fn admits(self, row: Row<'_>) -> Result<(), usize> {
        let mut bytes = 0_usize;
        let too_much = row.lists.iter().position(|list| {
            bytes = bytes.saturating_add(list.bytes());
            bytes > self.bytes || list.depth() > self.depth
        });
        too_much.map_or(Ok(()), Err)
    }
}
