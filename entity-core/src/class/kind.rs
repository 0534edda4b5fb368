//! Finds entities by class or by trait, through one set of operations.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::{AnyEntity, ClassId, Entity};
use crate::scope::{Own, OwnMut, Sealed};
use crate::state::{Core, TypeMap};
use crate::storage::{self, Access, Column, Place, View};
use crate::{Ctx, EntityId, EntityRef};

/// What an [`EntityRef`] can point to: a class, or `dyn Trait` for a trait marked `#[entity]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an entity class nor an entity trait",
    label = "entities cannot be looked up as this",
    note = "add `#[entity]` to the definition of the struct or trait"
)]
pub trait Kind: 'static {
    // The defaults serve traits; classes have faster ways below.

    #[doc(hidden)]
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        core.casts.get::<Self>(class).is_some()
    }

    #[doc(hidden)]
    fn kind_get(view: View<'_>, place: Place) -> Option<&Self> {
        (view.core.casts.get::<Self>(place.class)?.as_ref)(view.cell(place)?.entity()?)
    }

    #[doc(hidden)]
    #[inline]
    fn kind_find(view: View<'_>, id: EntityId) -> Option<&Self> {
        Self::kind_get(view, view.core.slots.place(id)?)
    }

    #[doc(hidden)]
    fn kind_get_mut(access: Access<'_>, place: Place) -> Option<&mut Self> {
        let cast = access.core.casts.get::<Self>(place.class)?.clone();
        access.core.class_mut(place.class).tracking.touch(place.row as usize);
        (cast.as_mut)(access.cell(place)?.entity_mut()?)
    }

    #[doc(hidden)]
    fn kind_with<R>(
        access: Access<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        let cast = access.core.casts.get::<Self>(place.class)?.clone();
        let (mut method, mut result) = (Some(method), None);
        (access.core.class(place.class).lend)(access, place, &mut |entity, access| {
            if let (Some(entity), Some(method)) = ((cast.as_mut)(entity), method.take()) {
                result = Some(method(entity, &mut Ctx::new(access, place.id)));
            }
        });
        result
    }

    #[doc(hidden)]
    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        let view = scope.__view();
        view.core.creation_order::<Self>().into_iter().filter_map(move |id| {
            Some((EntityRef::from_id(id), Self::kind_get(view, view.core.slots.place(id)?)?))
        })
    }

    #[doc(hidden)]
    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        let Access { core, mut split } = scope.__access();
        let mut found = Vec::new();
        for class in &mut core.classes {
            let Some(cast) = core.casts.get::<Self>(class.info.id) else { continue };
            class.tracking.touch_all();
            let taken = split.take_if(|split| split.class() == class.info.id);
            let taken = taken.into_iter().flat_map(|split| split.cells_mut());
            let cells = class.ids.iter().zip(taken.chain(class.column.cells_mut().map(Some)));
            found.extend(cells.filter_map(|(&id, cell)| {
                Some((EntityRef::from_id(id.alive()?), (cast.as_mut)(cell?.entity_mut()?)?))
            }));
        }
        found.sort_by_key(|(entity, _)| core.slots.serial(entity.id()));
        found.into_iter()
    }

    /// Visits the entities that are alive now, while `visit` changes the world.
    #[doc(hidden)]
    fn kind_visit<S: Sealed>(scope: &mut S, mut visit: impl FnMut(&mut S, EntityId)) {
        let ids = scope.__view().core.creation_order::<Self>();
        ids.into_iter().for_each(|id| visit(scope, id));
    }
}

impl Kind for dyn AnyEntity {}

#[diagnostic::do_not_recommend]
impl<T: Entity> Kind for T {
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        core.class(class).type_id == TypeId::of::<T>()
    }

    #[inline]
    fn kind_get(view: View<'_>, place: Place) -> Option<&Self> {
        view.entity(place)
    }

    #[inline]
    fn kind_find(view: View<'_>, id: EntityId) -> Option<&Self> {
        view.find(id)
    }

    #[inline]
    fn kind_get_mut(access: Access<'_>, place: Place) -> Option<&mut Self> {
        access.typed_cell(place)?.as_mut()
    }

    #[inline]
    fn kind_with<R>(
        access: Access<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        storage::call(access, place, method)
    }

    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        let (view, halves) = match scope.__own::<T>() {
            Own::Halves(core, halves) => (View { core, split: None }, halves),
            Own::Other(view) => (view, [&[][..]; 2]),
        };
        let class = view.core.class_of::<T>();
        let ids = class.map_or(&[][..], |class| &view.core.class(class).ids);
        let column = class.map(|class| view.core.column::<T>(class));
        let (first, rows) = column.map_or((0, &[][..]), |column| (column.first, &column.rows));

        let erased = if view.split.is_some() { &ids[..first] } else { &[] };
        let erased = erased.iter().filter_map(move |&id| {
            Some((
                EntityRef::from_id(id.alive()?),
                view.entity(view.core.slots.place(id.alive()?)?)?,
            ))
        });
        let [before, after] = halves;
        let runs = [(ids, before), (&ids[first - after.len()..], after), (&ids[first..], rows)];
        let typed = runs.into_iter().flat_map(|(ids, cells)| ids.iter().zip(cells));
        erased.chain(
            typed.filter_map(|(&id, cell)| Some((EntityRef::from_id(id.alive()?), cell.as_ref()?))),
        )
    }

    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        let (Access { core, split }, [before, after]) = match scope.__own_mut::<T>() {
            OwnMut::Halves(core, halves) => (Access::whole(core), halves),
            OwnMut::Other(access) => (access, [&mut [][..], &mut []]),
        };
        let class = core.class_of::<T>();
        let split = split.filter(|split| Some(split.class()) == class);
        let (ids, first, rows) = class.map_or((&[][..], 0, &mut [][..]), |class| {
            let class = core.class_mut(class);
            class.tracking.touch_all();
            let column = (&mut *class.column as &mut dyn Any).downcast_mut::<Column<T>>();
            let column = column.expect("a class has a column of its own type");
            (&class.ids, column.first, &mut column.rows)
        });

        let erased = ids.iter().zip(split.into_iter().flat_map(|split| split.cells_mut()));
        let erased = erased.filter_map(|(&id, cell)| {
            Some((EntityRef::from_id(id.alive()?), cell?.entity_mut()?.downcast_mut()?))
        });
        let runs = [(ids, before), (&ids[first - after.len()..], after), (&ids[first..], rows)];
        let typed = runs.into_iter().flat_map(|(ids, cells)| ids.iter().zip(cells));
        erased.chain(
            typed.filter_map(|(&id, cell)| Some((EntityRef::from_id(id.alive()?), cell.as_mut()?))),
        )
    }

    fn kind_visit<S: Sealed>(scope: &mut S, mut visit: impl FnMut(&mut S, EntityId)) {
        let Some(class) = scope.__view().core.class_of::<T>() else { return };
        for row in 0..scope.__view().core.class(class).ids.len() {
            if let Some(id) = scope.__view().core.class(class).ids[row].alive() {
                visit(scope, id);
            }
        }
    }
}

/// Turns an entity of one class into a `D`.
struct Cast<D: ?Sized> {
    as_ref: CastRef<D>,
    as_mut: CastMut<D>,
}

type CastRef<D> = Box<dyn Fn(&dyn Any) -> Option<&D> + Send + Sync>;
type CastMut<D> = Box<dyn Fn(&mut dyn Any) -> Option<&mut D> + Send + Sync>;
type CastsByClass<D> = Vec<Option<Arc<Cast<D>>>>;

/// For each entity trait, the classes that implement it.
#[derive(Default)]
pub(crate) struct Casts(TypeMap<Box<dyn Any + Send>>);

impl Casts {
    pub(super) fn add<T: Entity, D: ?Sized + 'static>(
        &mut self,
        class: ClassId,
        as_ref: fn(&T) -> &D,
        as_mut: fn(&mut T) -> &mut D,
    ) {
        let casts = self.0.entry(TypeId::of::<D>()).or_insert(Box::new(CastsByClass::<D>::new()));
        let casts: &mut CastsByClass<D> = casts.downcast_mut().expect("keyed by its own type");
        casts.resize(casts.len().max(class.index() + 1), None);
        casts[class.index()] = Some(Arc::new(Cast {
            as_ref: Box::new(move |entity| entity.downcast_ref().map(as_ref)),
            as_mut: Box::new(move |entity| entity.downcast_mut().map(as_mut)),
        }));
    }

    fn get<D: ?Sized + 'static>(&self, class: ClassId) -> Option<&Arc<Cast<D>>> {
        let casts: &CastsByClass<D> = self.0.get(&TypeId::of::<D>())?.downcast_ref()?;
        casts.get(class.index())?.as_ref()
    }
}
