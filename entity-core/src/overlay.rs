//! Shows other values than the current ones for a moment: blended for drawing, or rewound.

use std::sync::Arc;

use crate::class::FieldInfo;
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::Place;
use crate::value::{FieldMask, Reader, Records, Row, RowMut, Stash};

/// What a sample has made of an entity's row.
#[derive(Clone, Copy)]
pub(crate) enum Sampled {
    /// Nothing, so the entity is left alone.
    Nothing,
    /// Values whose timers count down as usual.
    Present,
    /// The values of a past tick, whose timers read as they did then.
    AsOf(u64),
}

impl Sampled {
    pub(crate) fn present_if(is_sampled: bool) -> Self {
        if is_sampled { Self::Present } else { Self::Nothing }
    }
}

/// The real values of one class's entities, while those show others.
pub(crate) struct Displaced {
    fields: FieldMask,
    /// The entities, in the order that their values were stashed.
    places: Vec<Place>,
    stash: Stash,
}

impl Displaced {
    pub(crate) fn new(fields: FieldMask) -> Self {
        Self { fields, places: Vec::new(), stash: Stash::default() }
    }

    /// Gives an entity the values in `row`, and keeps its real ones. `age` is for [`Reader::aged`].
    #[inline]
    pub(crate) fn show(
        &mut self,
        scope: &mut impl Sealed,
        place: Place,
        row: Row<'_>,
        age: Option<u64>,
    ) {
        let core = scope.__world().core;
        let registry = core.predicts_timers_of(place).then(|| Arc::clone(&core.registry));
        let of_predicted = registry.as_ref().map(|it| &it.class(place.class).info().fields[..]);
        if let Some(cell) = scope.__world_mut().cell(place) {
            self.places.push(place);
            let reader = Reader::swapping_out(row, &self.fields, &mut self.stash);
            cell.read_with(reader.of_predicted(of_predicted.unwrap_or_default()).aged(age));
        }
    }

    pub(crate) fn put_back(mut self, scope: &mut impl Sealed) {
        for place in self.places {
            if let Some(cell) = scope.__world_mut().cell(place) {
                cell.read_with(Reader::swapping_back(&self.fields, &mut self.stash));
            }
        }
    }
}

/// Lets `sample` replace the `selected` fields of every entity while `look` runs. The real values
/// go back afterwards, even on a panic.
pub(crate) fn overlay<S: Sealed, R>(
    scope: &mut S,
    selected: fn(&FieldInfo) -> bool,
    mut sample: impl FnMut(&Core, Place, RowMut<'_>) -> Sampled,
    look: impl FnOnce(&mut S) -> R,
) -> R {
    let mut guard = scopeguard::guard((scope, Vec::<Displaced>::new()), |(scope, classes)| {
        for displaced in classes {
            displaced.put_back(scope);
        }
    });
    let (scope, classes) = &mut *guard;
    let registry = Arc::clone(&scope.__world().core.registry);
    for class in registry.classes() {
        let core = scope.__world().core;
        if !class.info().fields.iter().any(selected) {
            continue;
        }
        let fields = class.info().fields.iter().map(selected).collect();
        let displaced = classes.push_mut(Displaced::new(fields));
        let mut shown = Records::new(class.shape(), 1);
        let class = class.info().id;
        for cell in 0..core.entities.table(class).cell_count() {
            let world = scope.__world();
            let Some(id) = world.core.entities.table(class).living_id_at(cell) else { continue };
            let place = Place { id, class, cell: cell as u32 };
            let Some(cell) = world.cell(place) else { continue };
            if cell.write_row(shown.row_mut(0), displaced.fields.selection()).is_none() {
                continue;
            }
            let age = match sample(world.core, place, shown.row_mut(0)) {
                Sampled::Nothing => continue,
                Sampled::Present => None,
                Sampled::AsOf(tick) => Some(world.core.clock.checked_since(tick)),
            };
            displaced.show(*scope, place, shown.row(0), age);
        }
    }
    look(scope)
}
