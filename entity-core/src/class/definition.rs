//! How generated code describes a class.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::cast::Casts;
use super::{AnyEntity, Audience, ClassId, ClassInfo, Entity, FieldInfo, FieldOptions, InputInfo};
use super::{LifeHook, RegisteredClass, RpcInfo, RpcTarget, StepHook, StepLoop};
use crate::changes::{Change, ChangeHook, ReadField};
use crate::schedule::{Binding, Moment};
use crate::storage::{self, Column, WorldMut};
use crate::value::{Describer, Schema, Style, SyncValue};
use crate::{Ctx, EntityRef, Phase};

/// Collects the fields and hooks of the class `T`. Fields come before the hooks that name them.
pub struct Definition<T> {
    class: RegisteredClass,
    describer: Describer,
    /// For each synced field, the [`ReadField`] of its type.
    readers: Vec<Box<dyn Any>>,
    entity: PhantomData<fn() -> T>,
}

impl<T> fmt::Debug for Definition<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.class.info.name).finish()
    }
}

impl<T: Entity> Definition<T> {
    /// Runs the generated code of `T`. The class gets its id when the world is built.
    pub(crate) fn define() -> RegisteredClass {
        let info = ClassInfo {
            id: ClassId(0),
            name: "",
            path: std::any::type_name::<T>(),
            singleton: false,
            local: false,
            predicted: false,
            update_on_client: false,
            schema: Schema::of::<()>(),
            fields: Vec::new(),
            rpcs: Vec::new(),
            input: None,
        };
        let class = RegisteredClass {
            info,
            type_id: TypeId::of::<T>(),
            life_hooks: Default::default(),
            step_hooks: Vec::new(),
            change_hooks: Vec::new(),
            rpcs: Vec::new(),
            rollback_fields: Vec::new(),
            casts: Casts::default(),
            new_column: || Box::new(Column::<T>::default()),
            lend: |world, place, borrower| {
                storage::lend(world, place, |entity: &mut T, world| borrower(entity, world));
            },
            create: |core, class, id| core.create::<T>(class, id, |_| ()),
        };
        let mut definition =
            Self { class, describer: Describer::new(), readers: Vec::new(), entity: PhantomData };
        definition.implements::<dyn AnyEntity>(|entity| entity, |entity| entity);
        T::define_class(&mut definition);

        let Self { mut class, describer, .. } = definition;
        class.info.schema = describer.finish();
        class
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
        self.class.casts.add(as_ref, as_mut);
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
        self.class.rollback_fields.push(Box::new(field));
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
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + Sync + 'static,
    ) {
        self.scheduled(name, Moment::Step(phase), binding, hook);
    }

    /// `on_free_pre_update`
    pub fn on_free_pre_update(
        &mut self,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + Sync + 'static,
    ) {
        self.scheduled("on_free_pre_update", Moment::FrameStart, binding, hook);
    }

    /// `on_free_post_update`
    pub fn on_free_post_update(
        &mut self,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + Sync + 'static,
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
        self.class.change_hooks.push(ChangeHook::new(field, read, hook));
    }

    /// An `#[rpc]` method whose arguments are the tuple `A`.
    pub fn rpc<A: SyncValue>(
        &mut self,
        name: &'static str,
        target: RpcTarget,
        method: fn(&mut T, &mut Ctx<'_, T>, A),
    ) {
        self.class.info.rpcs.push(RpcInfo { name, target, arguments: Schema::of::<A>() });
        self.class.rpcs.push(Arc::new(move |world, place, arguments| {
            let Some(arguments) = arguments.read() else { return false };
            storage::lend_with_ctx(world, place, |entity, ctx| method(entity, ctx, arguments));
            true
        }));
    }

    fn scheduled(
        &mut self,
        name: &'static str,
        moment: Moment,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + Sync + 'static,
    ) {
        let run: StepLoop =
            Arc::new(move |core, class, cells| storage::run_step_hook(core, class, cells, &hook));
        self.class.step_hooks.push(StepHook { name, moment, binding, run });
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
        self.class.life_hooks[which as usize] = Some(Arc::new(move |core, place, other| {
            let other = other.map(EntityRef::from_id);
            storage::lend_with_ctx(WorldMut::new(core), place, |entity, ctx| {
                hook(entity, ctx, other)
            });
        }));
    }
}
