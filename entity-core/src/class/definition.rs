//! How generated code describes a class, and the type-erased class that results.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::kind::Casts;
use super::{AnyEntity, Audience, ClassId, ClassInfo, Entity, FieldInfo, InputInfo};
use super::{RpcInfo, RpcTarget};
use crate::changes::{Change, ChangeHook, Watch};
use crate::id::Listing;
use crate::schedule::{Binding, Moment, StepHook};
use crate::state::Core;
use crate::storage::{self, Access, AnyColumn, Column, Place, Tracking};
use crate::value::{Describer, Reader, Row, Schema, Style, SyncValue};
use crate::{Ctx, EntityId, EntityRef, Phase};

/// The hooks that mark a change in an entity's life or family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LifeHook {
    Constructed,
    LateConstructed,
    Destroy,
    BeforeParentDestroy,
    ParentChanged,
    ChildAdded,
    ChildRemoved,
}

/// Runs a hook on one entity, with the other entity of a family hook.
type ErasedHook = Arc<dyn Fn(&mut Core, Place, Option<EntityId>) + Send + Sync>;

#[derive(Default)]
pub(crate) struct LifeHooks([Option<ErasedHook>; 7]);

impl LifeHooks {
    #[inline]
    pub(crate) fn get(&self, hook: LifeHook) -> Option<&ErasedHook> {
        self.0[hook as usize].as_ref()
    }
}

/// Runs a step hook over rows of a class, stops early once a hook leaves work in the queue, and
/// gives the row to go on from.
pub(crate) type StepLoop = Box<dyn Fn(&mut Core, ClassId, Range<usize>) -> usize + Send>;

/// Runs an RPC, unless its arguments are malformed.
type RpcHandler = Arc<dyn Fn(Access<'_>, Place, Row<'_>) -> bool + Send + Sync>;

/// Lends an entity whose class the caller does not know.
type Lend = fn(Access<'_>, Place, &mut dyn FnMut(&mut dyn Any, Access<'_>));

/// Copies a `#[rollback]` field out of an entity, and back in.
pub(crate) struct Rollback {
    pub(crate) save: SaveField,
    pub(crate) restore: RestoreField,
}

type SavedField = Box<dyn Any + Send>;
type SaveField = Box<dyn Fn(&mut dyn Any) -> Option<SavedField> + Send>;
type RestoreField = Box<dyn Fn(&mut dyn Any, &SavedField) + Send>;

/// Records that a class implements a trait, once the class has its number.
type AddCast = Box<dyn FnOnce(&mut Casts, ClassId) + Send>;

/// Rebuilds the value of one synced field.
type ReadField<V> = fn(&mut Reader<'_>) -> Option<V>;

/// A registered class with all of its entities.
pub(crate) struct Class {
    pub(crate) info: ClassInfo,
    pub(crate) type_id: TypeId,
    pub(crate) column: Box<dyn AnyColumn>,
    /// The entity in each row.
    pub(crate) ids: Vec<Listing>,
    pub(crate) alive: usize,
    /// The rows before this one have been through `on_late_constructed`.
    pub(crate) ready: usize,
    pub(crate) tracking: Tracking,
    pub(crate) watch: Option<Watch>,
    pub(crate) hooks: LifeHooks,
    pub(crate) rpcs: Vec<RpcHandler>,
    pub(crate) rollback: Vec<Rollback>,
    pub(crate) lend: Lend,
    pub(crate) create: fn(&mut Core, ClassId, EntityId),
}

/// The options of a synced field that concern the field as a whole.
#[derive(Clone, Copy, Debug)]
pub struct FieldOptions {
    audience: Audience,
    group: Option<&'static str>,
    predicted: bool,
    rewind: bool,
}

impl FieldOptions {
    /// A plain `#[sync]`.
    pub const PLAIN: Self =
        Self { audience: Audience::All, group: None, predicted: true, rewind: false };

    /// `owner_only`
    pub const fn owner_only(self) -> Self {
        Self { audience: Audience::Owner, ..self }
    }

    /// `others_only`
    pub const fn others_only(self) -> Self {
        Self { audience: Audience::Others, ..self }
    }

    /// `group = "name"`
    pub const fn group(self, name: &'static str) -> Self {
        Self { group: Some(name), ..self }
    }

    /// `predict = false`
    pub const fn unpredicted(self) -> Self {
        Self { predicted: false, ..self }
    }

    /// `rewind`
    pub const fn rewind(self) -> Self {
        Self { rewind: true, ..self }
    }
}

/// Collects the parts of the class `T`. Fields come before the hooks that name them.
pub struct Definition<T> {
    class: Class,
    describer: Describer,
    /// For each synced field, the [`ReadField`] of its type.
    readers: Vec<Box<dyn Any>>,
    step_hooks: Vec<StepHook>,
    change_hooks: Vec<ChangeHook>,
    casts: Vec<AddCast>,
    entity: std::marker::PhantomData<fn() -> T>,
}

impl<T> fmt::Debug for Definition<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.class.info.name).finish()
    }
}

/// A class that waits for its number.
pub(crate) struct Defined {
    pub(crate) class: Class,
    pub(crate) step_hooks: Vec<StepHook>,
    pub(crate) casts: Vec<AddCast>,
}

impl<T: Entity> Definition<T> {
    pub(crate) fn define() -> Defined {
        let info = ClassInfo {
            id: ClassId(0),
            name: "",
            singleton: false,
            local: false,
            predicted: false,
            update_on_client: false,
            schema: Schema::of::<()>(),
            fields: Vec::new(),
            rpcs: Vec::new(),
            input: None,
        };
        let class = Class {
            info,
            type_id: TypeId::of::<T>(),
            column: Box::new(Column::<T>::default()),
            ids: Vec::new(),
            alive: 0,
            ready: 0,
            tracking: Tracking::default(),
            watch: None,
            hooks: LifeHooks::default(),
            rpcs: Vec::new(),
            rollback: Vec::new(),
            lend: |access, place, borrower| {
                storage::lend(access, place, |entity: &mut T, access| borrower(entity, access));
            },
            create: |core, class, id| core.create::<T>(class, id, |_| ()),
        };
        let mut definition = Self {
            class,
            describer: Describer::new(),
            readers: Vec::new(),
            step_hooks: Vec::new(),
            change_hooks: Vec::new(),
            casts: Vec::new(),
            entity: std::marker::PhantomData,
        };
        definition.implements::<dyn AnyEntity>(|entity| entity, |entity| entity);
        T::define_class(&mut definition);

        let Self { mut class, describer, step_hooks, change_hooks, casts, .. } = definition;
        class.info.schema = describer.finish();
        if !change_hooks.is_empty() {
            class.watch = Some(Watch::new(&class.info, change_hooks));
            class.tracking.watched = Some(Default::default());
        }
        Defined { class, step_hooks, casts }
    }

    /// The struct's name.
    pub fn name(&mut self, name: &'static str) {
        self.class.info.name = name;
    }

    /// `singleton`
    pub fn singleton(&mut self) {
        self.class.info.singleton = true;
    }

    /// `local`
    pub fn local(&mut self) {
        self.class.info.local = true;
    }

    /// `predicted`, or `input = I` on a class that is not local.
    pub fn predicted(&mut self) {
        self.class.info.predicted = true;
    }

    /// `update_on_client`
    pub fn update_on_client(&mut self) {
        self.class.info.update_on_client = true;
    }

    /// `input = I`
    pub fn input<I: SyncValue>(&mut self) {
        self.class.info.input = Some(InputInfo { schema: Schema::of::<I>() });
    }

    /// `implements(Trait)`, where `D` is `dyn Trait`.
    pub fn implements<D: ?Sized + 'static>(
        &mut self,
        as_ref: fn(&T) -> &D,
        as_mut: fn(&mut T) -> &mut D,
    ) {
        self.casts.push(Box::new(move |casts, class| casts.add(class, as_ref, as_mut)));
    }

    /// The next synced field.
    pub fn field<V: SyncValue>(&mut self, name: &'static str, style: Style, options: FieldOptions) {
        self.field_as::<V, V>(name, style, options);
    }

    /// The next synced field, an `F` that flattens as a `V`.
    pub fn field_as<F: 'static, V: SyncValue + Into<F>>(
        &mut self,
        name: &'static str,
        style: Style,
        options: FieldOptions,
    ) {
        self.readers.push(Box::<ReadField<F>>::new(|reader| reader.value_as::<F, V>()));
        let schema = self.describer.schema();
        let (start, text) = (schema.root().shape(), schema.signature().len());
        self.describer.field::<V>(name, style);
        let schema = self.describer.schema();
        let root = schema.root();
        self.class.info.fields.push(FieldInfo {
            name,
            signature: schema.signature()[text..].trim_start().to_owned(),
            words: start.words()..root.leaves.len(),
            lists: start.lists()..root.lists.len(),
            audience: options.audience,
            group: options.group,
            predicted: options.predicted && options.audience != Audience::Others,
            rewind: options.rewind,
            interpolated: root.leaves[start.words()..].iter().any(|leaf| leaf.blend.is_some()),
        });
    }

    /// A `#[rollback]` field.
    pub fn rollback<V: Clone + Send + 'static>(&mut self, field: fn(&mut T) -> &mut V) {
        self.class.rollback.push(Rollback {
            save: Box::new(move |entity| Some(Box::new(field(entity.downcast_mut()?).clone()))),
            restore: Box::new(move |entity, saved| {
                if let (Some(entity), Some(saved)) = (entity.downcast_mut(), saved.downcast_ref()) {
                    field(entity).clone_from(saved);
                }
            }),
        });
    }

    /// `on_constructed` or `on_create`
    pub fn on_constructed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook(LifeHook::Constructed, move |entity, ctx, _| hook(entity, ctx));
    }

    /// `on_late_constructed`
    pub fn on_late_constructed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook(LifeHook::LateConstructed, move |entity, ctx, _| hook(entity, ctx));
    }

    /// `on_destroy`
    pub fn on_destroy(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook(LifeHook::Destroy, move |entity, ctx, _| hook(entity, ctx));
    }

    /// `on_before_parent_destroy`, which gets the parent.
    pub fn on_before_parent_destroy(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook(LifeHook::BeforeParentDestroy, hook);
    }

    /// `on_parent_changed`, which gets the old parent.
    pub fn on_parent_changed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, Option<EntityRef>)) {
        self.life_hook(LifeHook::ParentChanged, hook);
    }

    /// `on_child_added`, which gets the child.
    pub fn on_child_added(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook(LifeHook::ChildAdded, hook);
    }

    /// `on_child_removed`, which gets the child.
    pub fn on_child_removed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook(LifeHook::ChildRemoved, hook);
    }

    /// A step hook. One that ignores its `Ctx` compiles to a plain loop, so pass a closure and not
    /// a function pointer.
    pub fn step(
        &mut self,
        name: &'static str,
        phase: Phase,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + 'static,
    ) {
        self.scheduled(name, Moment::Step(phase), binding, hook);
    }

    /// `on_free_pre_update`
    pub fn on_free_pre_update(
        &mut self,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + 'static,
    ) {
        self.scheduled("on_free_pre_update", Moment::FrameStart, binding, hook);
    }

    /// `on_free_post_update`
    pub fn on_free_post_update(
        &mut self,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + 'static,
    ) {
        self.scheduled("on_free_post_update", Moment::FrameEnd, binding, hook);
    }

    /// `#[on_change(field)]`, for a synced field. The accessor is there to name its type.
    pub fn on_change<V: 'static>(
        &mut self,
        field: &'static str,
        _accessor: fn(&T) -> &V,
        hook: fn(&mut T, &mut Ctx<'_, T>, Change<V>),
    ) {
        let field = self.class.info.fields.iter().position(|info| info.name == field);
        let field = field.expect("the macro checks that a change hook names a synced field");
        let read = self.readers[field].downcast_ref::<ReadField<V>>();
        let read = *read.expect("the accessor has the type of the field");
        self.change_hooks.push(ChangeHook::new(field, read, hook));
    }

    /// An `#[rpc]` method whose arguments are the tuple `A`.
    pub fn rpc<A: SyncValue>(
        &mut self,
        name: &'static str,
        target: RpcTarget,
        method: fn(&mut T, &mut Ctx<'_, T>, A),
    ) {
        self.class.info.rpcs.push(RpcInfo { name, target, arguments: Schema::of::<A>() });
        self.class.rpcs.push(Arc::new(move |access, place, arguments| {
            let Some(arguments) = arguments.read() else { return false };
            storage::call(access, place, |entity, ctx| method(entity, ctx, arguments));
            true
        }));
    }

    fn scheduled(
        &mut self,
        name: &'static str,
        moment: Moment,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + 'static,
    ) {
        let run: StepLoop =
            Box::new(move |core, class, rows| storage::run_rows(core, class, rows, &hook));
        self.step_hooks.push(StepHook { name, moment, binding, run });
    }

    fn family_hook(&mut self, which: LifeHook, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.life_hook(which, move |entity, ctx, other| {
            if let Some(other) = other {
                hook(entity, ctx, other);
            }
        });
    }

    fn life_hook(
        &mut self,
        which: LifeHook,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>, Option<EntityRef>) + Send + Sync + 'static,
    ) {
        self.class.hooks.0[which as usize] = Some(Arc::new(move |core, place, other| {
            let other = other.map(EntityRef::from_id);
            storage::call(Access::whole(core), place, |entity, ctx| hook(entity, ctx, other));
        }));
    }
}
