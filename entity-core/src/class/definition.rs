//! How generated code describes a class.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::cast::Casts;
use super::hooks::{FieldOf, HookLabel};
use super::lens::{Field, Holds, Lens, Whole};
use super::member::{Member, MemberFields};
use super::{AnyEntity, Audience, ClassId, ClassInfo, Entity, FieldInfo, FieldOptions, InputInfo};
use super::{Kind, LifeHook, RegisteredClass, RpcInfo, RpcRun, RpcTarget, StepHook, StepLoop};
use crate::changes::{Change, ChangeHook, Follows, ReadField};
use crate::events::{DeclaredHandler, Sources};
use crate::inspect::Outline;
use crate::riding::RideHook;
use crate::schedule::{Binding, Moment};
use crate::storage::{self, ClassTable, Column, WorldMut};
use crate::timer::{TimerHook, TimerSite};
use crate::value::{Describer, Records, Schema, Style, SyncValue};
use crate::{Ctx, EntityRef, Phase, Timer};

/// A class whose generated code, and that of its parts, is still running.
struct Draft {
    class: RegisteredClass,
    describer: Describer,
    /// For each synced field, the [`ReadField`] of its type.
    readers: Vec<Box<dyn Any>>,
}

/// Runs the generated code of the class `T`. It gets its id when the world is built.
pub(crate) fn define<T: Entity>() -> RegisteredClass {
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
        members: Vec::new(),
        life_hooks: Default::default(),
        timer_hooks: Vec::new(),
        ride_hooks: Vec::new(),
        handlers: Vec::new(),
        syncs_timers: false,
        step_hooks: Vec::new(),
        change_hooks: Vec::new(),
        rpcs: Vec::new(),
        rollback_fields: Vec::new(),
        // Replaced below by one that has the parts.
        outline: Outline::of::<T>(Member::new::<T>("")),
        casts: Casts::default(),
        new_column: || Box::new(Column::<T>::default()),
        clone_table: None,
        lend: |world, place, borrower| {
            storage::lend(world, place, |entity: &mut T, world| borrower(entity, world));
        },
        create: |core, class, id| core.create::<T>(class, id, |_| ()),
        #[cfg(feature = "serde")]
        saved: None,
    };
    let mut draft = Draft { class, describer: Describer::new(), readers: Vec::new() };
    let whole = Whole::<T>(PhantomData);
    draft.class.casts.add::<T, dyn AnyEntity>(
        whole,
        Member::new::<T>(""),
        |entity| entity,
        |entity| entity,
    );
    draft.class.outline = draft.add_member(whole, "");

    let Draft { mut class, describer, .. } = draft;
    class.syncs_timers = describer.has_timer();
    class.info.schema = describer.finish();
    class.life_hooks[LifeHook::Destroy as usize].reverse();
    class
}

impl Draft {
    /// Runs the generated code of the class itself, or of the part at `path`.
    fn add_member<T: Entity>(&mut self, lens: impl Lens<T>, path: &'static str) -> Outline {
        let first_field = self.class.info.fields.len();
        let member = Member::new::<T>(path);
        let mut definition = Definition {
            draft: self,
            lens,
            member,
            outline: Outline::of::<T>(member),
            rollback_names: Vec::new(),
            target: PhantomData,
        };
        T::define_class(&mut definition);

        let Definition { member, outline, .. } = definition;
        let fields = first_field..self.class.info.fields.len();
        self.class.members.push(MemberFields { member, fields });
        outline
    }
}

/// Collects the fields and hooks of `T`, which is a class or one of its parts. Fields and parts
/// come before hooks, which is why a part's hooks run before those of what holds it.
pub struct Definition<'a, T, L> {
    draft: &'a mut Draft,
    /// Leads from the class to `T`.
    lens: L,
    member: Member,
    outline: Outline,
    /// The names of `T`'s `#[rollback]` fields.
    rollback_names: Vec<&'static str>,
    target: PhantomData<fn() -> T>,
}

impl<T, L> fmt::Debug for Definition<'_, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.member.name).finish()
    }
}

impl<T: Entity, L: Lens<T>> Definition<'_, T, L> {
    /// The struct's name, which comes before all else.
    pub fn name(&mut self, name: &'static str) {
        self.member.name = name;
        if !self.member.is_part() {
            self.draft.class.info.name = name;
        }
    }

    /// The struct is `Clone`. Of a part that says nothing, since its class is cloned as a whole.
    pub fn cloneable(&mut self)
    where
        T: Clone,
    {
        if !self.member.is_part() {
            self.draft.class.clone_table = Some(ClassTable::cloned::<T>);
        }
    }

    /// `save`. Of a part that says nothing, since what holds it leads to it.
    #[cfg(feature = "serde")]
    pub fn saved(&mut self)
    where
        T: crate::saving::Saved,
    {
        if !self.member.is_part() {
            self.draft.class.saved = Some(crate::saving::SavedClass::of::<T>());
        }
    }

    /// `singleton`
    pub fn singleton(&mut self) {
        self.draft.class.info.singleton = true;
    }

    /// `local`
    pub fn local(&mut self) {
        self.draft.class.info.local = true;
    }

    /// `predicted`, or `input = I` on a class that is not local.
    pub fn predicted(&mut self) {
        self.draft.class.info.predicted = true;
    }

    /// `update_on_client`
    pub fn update_on_client(&mut self) {
        self.draft.class.info.update_on_client = true;
    }

    /// `input = I`
    pub fn input<I: SyncValue>(&mut self) {
        let mut describer = Describer::new();
        I::sync_describe(&mut describer);
        if let Some(field) = describer.ignored_press() {
            log::warn!(
                "`press` does nothing on `{field}` in the input of `{}`, because it is inside an \
                 enum, an `Option` or a collection: move it to the input's own struct",
                self.member.name
            );
        }
        self.draft.class.info.input = Some(InputInfo { schema: describer.finish() });
    }

    /// `implements(Trait)`, where `D` is `dyn Trait`.
    pub fn implements<D: Kind + ?Sized>(
        &mut self,
        as_ref: fn(&T) -> &D,
        as_mut: fn(&mut T) -> &mut D,
    ) {
        self.draft.class.casts.add(self.lens, self.member, as_ref, as_mut);
    }

    /// A `#[part]` field.
    pub fn part<P: Entity>(&mut self, name: &'static str)
    where
        T: Holds<P>,
    {
        let lens = Field::<T, L> { outer: self.lens, holder: PhantomData };
        let path = self.member.qualify(name);
        self.draft.class.casts.add::<P, P>(lens, Member::new::<P>(path), |part| part, |part| part);
        let outline = self.draft.add_member(lens, path);
        self.outline.add_part::<T, P>(outline);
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
        let name = self.member.qualify(name);
        self.draft.readers.push(Box::<ReadField<F>>::new(|reader| reader.value_as::<F, V>()));
        let schema = self.draft.describer.schema();
        let (start, text) = (schema.root().shape(), schema.signature().len());
        self.draft.describer.field::<V>(name, style);
        let schema = self.draft.describer.schema();
        let root = schema.root();
        self.draft.class.info.fields.push(FieldInfo {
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
    pub fn rollback<V: Clone + Send + 'static>(
        &mut self,
        name: &'static str,
        field: fn(&mut T) -> &mut V,
    ) {
        self.rollback_names.push(name);
        self.draft.class.rollback_fields.push(Box::new(FieldOf { lens: self.lens, field }));
    }

    /// `on_create`, which is `on_constructed` by another name.
    pub fn on_create(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook("on_create", LifeHook::Constructed, move |entity, ctx, _| hook(entity, ctx));
    }

    /// `on_constructed`
    pub fn on_constructed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook("on_constructed", LifeHook::Constructed, move |entity, ctx, _| {
            hook(entity, ctx)
        });
    }

    /// `on_late_constructed`
    pub fn on_late_constructed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook("on_late_constructed", LifeHook::LateConstructed, move |entity, ctx, _| {
            hook(entity, ctx)
        });
    }

    /// `on_destroy`
    pub fn on_destroy(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>)) {
        self.life_hook("on_destroy", LifeHook::Destroy, move |entity, ctx, _| hook(entity, ctx));
    }

    /// `on_before_parent_destroy`, which gets the parent.
    pub fn on_before_parent_destroy(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook("on_before_parent_destroy", LifeHook::BeforeParentDestroy, hook);
    }

    /// `on_parent_changed`, which gets the old parent.
    pub fn on_parent_changed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, Option<EntityRef>)) {
        self.life_hook("on_parent_changed", LifeHook::ParentChanged, hook);
    }

    /// `on_child_added`, which gets the child.
    pub fn on_child_added(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook("on_child_added", LifeHook::ChildAdded, hook);
    }

    /// `on_child_removed`, which gets the child.
    pub fn on_child_removed(&mut self, hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef)) {
        self.family_hook("on_child_removed", LifeHook::ChildRemoved, hook);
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

    /// A step hook with `parallel`, which gets the step's length.
    pub fn parallel_step(
        &mut self,
        name: &'static str,
        phase: Phase,
        binding: Binding,
        hook: impl Fn(&mut T, f32) + Send + Sync + 'static,
    ) {
        let lens = self.lens;
        let run: StepLoop = Arc::new(move |core, class, cells| {
            let hook = |entity: &mut L::Class, ts| hook(lens.get_mut(entity), ts);
            storage::run_parallel_hook(core, class, cells, &hook)
        });
        self.add_step_hook(name, Moment::Step(phase), binding, run);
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

    /// `#[on_change(field)]` on the method `name`. The accessor is there to name the field's type.
    pub fn on_change<V: 'static>(
        &mut self,
        name: &'static str,
        field: &'static str,
        _accessor: fn(&T) -> &V,
        follows: Follows,
        hook: fn(&mut T, &mut Ctx<'_, T>, Change<V>),
    ) {
        let field = self
            .synced_field(field)
            .expect("the macro checks that a change hook names a synced field");
        let read = self.draft.readers[field].downcast_ref::<ReadField<V>>();
        let read = *read.expect("the accessor has the type of the field");
        let (lens, label) = (self.lens, self.label(name));
        let hook = ChangeHook::new(field, read, follows, move |entity, ctx, change| {
            let _span = label.enter();
            lens.run(entity, ctx, |entity, ctx| hook(entity, ctx, change));
        });
        self.draft.class.change_hooks.push(hook);
    }

    /// `#[on_timer(field)]` on the method `name`.
    pub fn on_timer(
        &mut self,
        name: &'static str,
        field: &'static str,
        get: impl Fn(&T) -> &Timer + Send + Sync + 'static,
        get_mut: fn(&mut T) -> &mut Timer,
        hook: fn(&mut T, &mut Ctx<'_, T>),
    ) {
        let (lens, owner) = (self.lens, self.member);
        let has_rollback = self.rollback_names.contains(&field);
        let field = self.synced_field(field).map(|index| &self.draft.class.info.fields[index]);
        let site = TimerSite { name: owner.qualify(name), owner, field, has_rollback };
        let hook = TimerHook::new(
            site,
            move |entity| *get(lens.get(entity)),
            move |entity, ctx, next| {
                lens.run(entity, ctx, |entity, ctx| {
                    *get_mut(entity) = next;
                    hook(entity, ctx);
                });
            },
        );
        self.draft.class.timer_hooks.push(hook);
    }

    /// `#[on_ride(field)]` on the method `name`.
    pub fn on_ride<V: Kind + ?Sized>(
        &mut self,
        name: &'static str,
        field: fn(&T) -> Option<EntityRef<V>>,
        hook: fn(&mut T, &V),
    ) {
        let hook = RideHook::new(self.label(name), self.lens, field, hook);
        self.draft.class.ride_hooks.push(hook);
    }

    /// `#[on_event]` or `#[on_event(all)]` on the method `name`.
    pub fn on_event<E: Any>(
        &mut self,
        name: &'static str,
        sources: Sources,
        hook: fn(&mut T, &mut Ctx<'_, T>, &E),
    ) {
        let (lens, label) = (self.lens, self.label(name));
        let handler = DeclaredHandler::new(sources, move |entity, ctx, event: &E| {
            let _span = label.enter();
            lens.run(entity, ctx, |entity, ctx| hook(entity, ctx, event));
        });
        self.draft.class.handlers.push(handler);
    }

    /// An `#[rpc]` method whose arguments are the tuple `A`, and which returns an `R`.
    pub fn rpc<A: SyncValue, R: SyncValue>(
        &mut self,
        name: &'static str,
        target: RpcTarget,
        from_viewers: bool,
        method: fn(&mut T, &mut Ctx<'_, T>, A) -> R,
    ) {
        let (lens, label, name) = (self.lens, self.label(name), self.member.qualify(name));
        let (arguments, answer) = (Schema::of::<A>(), Schema::of::<R>());
        self.draft.class.info.rpcs.push(RpcInfo { name, target, arguments, answer, from_viewers });
        self.draft.class.rpcs.push(Arc::new(move |world, place, arguments| {
            let Some(arguments) = arguments.read() else { return RpcRun::Malformed };
            let _span = label.enter();
            let mut run = RpcRun::Gone;
            storage::lend_with_ctx(world, place, |entity, ctx| {
                lens.run(entity, ctx, |entity, ctx| {
                    run = RpcRun::Returned(Records::of(&method(entity, ctx, arguments)));
                });
            });
            run
        }));
    }

    /// The index of the field that `T` calls `name`, if that is synced.
    fn synced_field(&self, name: &str) -> Option<usize> {
        let mut fields = self.draft.class.info.fields.iter();
        fields.position(|field| self.member.localize(field.name) == Some(name))
    }

    fn label(&self, name: &'static str) -> HookLabel {
        HookLabel::new(self.draft.class.info.name, self.member, name)
    }

    fn scheduled(
        &mut self,
        name: &'static str,
        moment: Moment,
        binding: Binding,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>) + Send + Sync + 'static,
    ) {
        let lens = self.lens;
        let run: StepLoop = Arc::new(move |core, class, cells| {
            storage::run_step_hook(core, class, cells, &|entity, ctx| lens.run(entity, ctx, &hook))
        });
        self.add_step_hook(name, moment, binding, run);
    }

    fn add_step_hook(
        &mut self,
        name: &'static str,
        moment: Moment,
        binding: Binding,
        run: StepLoop,
    ) {
        let (name, owner) = (self.member.qualify(name), self.member);
        self.draft.class.step_hooks.push(StepHook { name, owner, moment, binding, run });
    }

    fn family_hook(
        &mut self,
        name: &'static str,
        which: LifeHook,
        hook: fn(&mut T, &mut Ctx<'_, T>, EntityRef),
    ) {
        self.life_hook(name, which, move |entity, ctx, other| {
            if let Some(other) = other {
                hook(entity, ctx, other);
            }
        });
    }

    fn life_hook(
        &mut self,
        name: &'static str,
        which: LifeHook,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>, Option<EntityRef>) + Send + Sync + 'static,
    ) {
        let (lens, label) = (self.lens, self.label(name));
        self.draft.class.life_hooks[which as usize].push(Arc::new(move |core, place, other| {
            let _span = label.enter();
            let other = other.map(EntityRef::from_id);
            storage::lend_with_ctx(WorldMut::new(core), place, |entity, ctx| {
                lens.run(entity, ctx, |entity, ctx| hook(entity, ctx, other));
            });
        }));
    }
}
