//! The lifecycle in its plainest form: one list that forgets nothing, linear searches and recursion.

use std::collections::VecDeque;

use entity_core::{CreationState as State, DestroyReason as Reason};

use super::{Action, Hook, Line, Number, Script, Subject, View, sources};

struct Being {
    state: State,
    doom: Option<Reason>,
    parent: Option<Number>,
    value: u32,
    reported: Option<u32>,
    /// The tick in which its timer ends.
    alarm: Option<u64>,
}

enum Owed {
    Construct(Number),
    Family(Number, Hook),
    Event(Number),
    Cascade(Number),
}

struct Model {
    script: Script,
    /// `State::Removed` stands for any entity that can no longer be read.
    beings: Vec<Being>,
    queue: VecDeque<Owed>,
    /// The subscriber, the source, and whether it is the handler of its part.
    subscriptions: Vec<(Number, Option<Number>, bool)>,
    running: Option<Number>,
    /// The entities before this one have been through a batch.
    batched: Number,
    clearing: bool,
    /// The present tick, or between ticks the next.
    tick: u64,
    /// The first tick that has not looked for timers.
    unchecked: u64,
}

impl Model {
    fn is_alive(&self, number: Number) -> bool {
        self.beings[number].doom.is_none()
    }

    fn living(&self) -> impl Iterator<Item = Number> {
        (0..self.beings.len()).filter(|&number| self.is_alive(number))
    }

    fn hook(&mut self, me: Number, hook: Hook) {
        assert_eq!(self.running.replace(me), None, "hooks never nest");
        let Being { state, doom: reason, parent, .. } = self.beings[me];
        let children =
            self.living().filter(|&other| self.beings[other].parent == Some(me)).collect();
        let others = self.living().filter(|&other| other != me).collect();
        self.play(me, hook, View { state, reason, parent, children, others });
        self.running = None;
    }

    fn hook_unless_destroyed(&mut self, number: Number, hook: Hook) {
        if !self.beings[number].state.is_destroyed() {
            self.hook(number, hook);
        }
    }

    fn settle(&mut self) {
        while let Some(owed) = self.queue.pop_front() {
            match owed {
                Owed::Construct(number) => self.construct(number),
                Owed::Family(number, hook) => self.hook_unless_destroyed(number, hook),
                Owed::Event(source) => self.deliver(source, Hook::Heard(source)),
                Owed::Cascade(root) => self.cascade(root),
            }
        }
    }

    fn construct(&mut self, number: Number) {
        if self.beings[number].state == State::New {
            self.beings[number].state = State::Constructed;
            self.subscriptions.push((number, Some(number), true));
            self.hook(number, Hook::PartConstructed);
            for source in sources(number) {
                if source.is_none_or(|source| self.beings[source].state != State::Removed) {
                    self.subscriptions.push((number, source, false));
                }
            }
            self.hook(number, Hook::Constructed);
        }
    }

    fn late_construct(&mut self, number: Number) {
        self.construct(number);
        if self.beings[number].state == State::Constructed {
            self.beings[number].state = State::LateConstructed;
            self.hook(number, Hook::PartLateConstructed);
            self.hook(number, Hook::LateConstructed);
        }
    }

    fn report_change(&mut self, number: Number) {
        let being = &mut self.beings[number];
        let old = being.reported.replace(being.value);
        if old != being.reported {
            let change = Hook::Change { old: old.unwrap_or(0), initial: old.is_none() };
            self.hook_unless_destroyed(number, change);
        }
    }

    fn deliver(&mut self, source: Number, hook: Hook) {
        for (subscriber, wanted, is_part) in self.subscriptions.clone() {
            let hears_it = !is_part || matches!(hook, Hook::Heard(_));
            if hears_it && wanted.is_none_or(|wanted| wanted == source) {
                self.hook_unless_destroyed(
                    subscriber,
                    if is_part { Hook::PartHeard } else { hook },
                );
            }
        }
    }

    /// Takes an entity's family hooks out of the queue and runs them.
    fn catch_up_on_family(&mut self, number: Number) {
        let is_due = |owed: &Owed| matches!(owed, Owed::Family(to, _) if *to == number);
        while let Some(at) = self.queue.iter().position(is_due)
            && let Some(Owed::Family(_, hook)) = self.queue.remove(at)
        {
            self.hook(number, hook);
        }
    }

    fn cascade(&mut self, root: Number) {
        if self.beings[root].state.is_destroyed() {
            return;
        }
        self.destroy(root);
        if let Some(parent) = self.beings[root].parent {
            self.construct(parent);
            self.catch_up_on_family(parent);
            self.hook(parent, Hook::ChildRemoved(root));
        }
        for being in self.beings.iter_mut().filter(|being| being.state.is_destroyed()) {
            being.state = State::Removed;
        }
    }

    fn is_child(&self, child: Number, parent: Number) -> bool {
        self.beings[child].parent == Some(parent) && !self.beings[child].state.is_destroyed()
    }

    fn destroy(&mut self, me: Number) {
        self.late_construct(me);
        self.report_change(me);
        // A doomed entity takes no children, so these are all that it can have.
        let candidates = 0..self.beings.len();
        for child in candidates.clone() {
            if self.is_child(child, me) {
                self.construct(child);
            }
            if self.is_child(child, me) {
                self.hook(child, Hook::BeforeParentDestroy(me));
            }
        }
        self.catch_up_on_family(me);
        self.report_change(me);
        self.catch_up_on_family(me);
        self.deliver(me, Hook::Mourned(me));
        self.beings[me].state = State::Destroyed;
        self.hook(me, Hook::Destroy);
        self.hook(me, Hook::PartDestroy);
        for child in candidates {
            if self.is_child(child, me) {
                let reason =
                    if self.clearing { Reason::WorldCleared } else { Reason::ParentDestroyed };
                self.beings[child].doom.get_or_insert(reason);
                self.destroy(child);
            }
        }
    }

    fn doom(&mut self, number: Number, reason: Reason) -> bool {
        let alive = self.is_alive(number);
        if alive {
            self.beings[number].doom = Some(reason);
            self.queue.push_back(Owed::Cascade(number));
        }
        alive
    }

    fn reparent(&mut self, child: Number, parent: Option<Number>) -> bool {
        let cycle =
            std::iter::successors(parent, |&up| self.beings[up].parent).any(|up| up == child);
        if cycle || !self.is_alive(child) || parent.is_some_and(|parent| !self.is_alive(parent)) {
            return false;
        }
        let old = std::mem::replace(&mut self.beings[child].parent, parent);
        if old != parent {
            self.queue.extend(old.map(|old| Owed::Family(old, Hook::ChildRemoved(child))));
            self.queue.extend(parent.map(|new| Owed::Family(new, Hook::ChildAdded(child))));
            self.queue.push_back(Owed::Family(child, Hook::ParentChanged(old)));
        }
        true
    }

    fn spawn(&mut self, parent: Option<Number>) -> bool {
        if self.clearing || parent.is_some_and(|parent| !self.is_alive(parent)) {
            return false;
        }
        let number = self.beings.len();
        self.beings.push(Being {
            state: State::New,
            doom: None,
            parent: None,
            value: 0,
            reported: None,
            alarm: None,
        });
        self.queue.push_back(Owed::Construct(number));
        self.reparent(number, parent)
    }

    /// Ends the batch, and then reports the changes of `changed` and of the batch.
    fn flush(&mut self, mut changed: VecDeque<Number>) {
        loop {
            if self.batched < self.beings.len() {
                self.batched += 1;
                changed.push_back(self.batched - 1);
                self.late_construct(self.batched - 1);
            } else if let Some(number) = changed.pop_front() {
                self.report_change(number);
            } else {
                return;
            }
            self.settle();
        }
    }

    fn run_for_all(&mut self, hooks: &[Hook]) {
        self.flush(VecDeque::new());
        for &hook in hooks {
            self.unchecked = if hook == Hook::Rang { self.tick + 1 } else { self.unchecked };
            for number in 0..self.batched {
                let alarm = &mut self.beings[number].alarm;
                if hook == Hook::Rang && alarm.take_if(|at| *at <= self.tick).is_none() {
                    continue;
                }
                self.hook_unless_destroyed(number, hook);
                self.settle();
            }
        }
        self.flush(VecDeque::new());
    }

    fn step(&mut self) {
        self.run_for_all(&[Hook::Rang, Hook::PartUpdate, Hook::Update, Hook::LateUpdate]);
        self.flush(self.living().collect());
        self.tick += 1;
    }

    fn frame(&mut self) {
        self.run_for_all(&[Hook::Frame]);
        self.step();
        self.run_for_all(&[Hook::Frame]);
    }

    fn clear(&mut self) {
        self.clearing = true;
        let mut roots_first: Vec<_> = self.living().collect();
        roots_first.sort_by_key(|&number| self.beings[number].parent.is_some());
        for number in roots_first {
            self.doom(number, Reason::WorldCleared);
            self.settle();
        }
    }
}

impl Subject for Model {
    fn script(&mut self) -> &mut Script {
        &mut self.script
    }

    fn spawned(&self) -> usize {
        self.beings.len()
    }

    fn perform(&mut self, action: Action) -> bool {
        let done = match action {
            Action::Spawn { parent } => self.spawn(parent),
            Action::Destroy(number) => self.doom(number, Reason::Destroyed),
            Action::Move { child, parent } => self.reparent(child, parent),
            Action::Emit(number) | Action::Write(number) | Action::Arm(number, _)
                if self.beings[number].state.is_removed() =>
            {
                false
            }
            Action::Write(number) | Action::Arm(number, _) if self.running == Some(number) => false,
            Action::Arm(number, ticks) => {
                self.beings[number].alarm = Some(self.unchecked.max(self.tick + ticks));
                true
            }
            Action::Write(number) => {
                self.beings[number].value += 1;
                true
            }
            Action::Emit(number) => {
                self.queue.push_back(Owed::Event(number));
                true
            }
        };
        if self.running.is_none() {
            self.settle();
        }
        done
    }
}

pub(super) fn run(seed: u64) -> Vec<Line> {
    let model = Model {
        script: Script::new(seed),
        beings: Vec::new(),
        queue: VecDeque::new(),
        subscriptions: Vec::new(),
        running: None,
        batched: 0,
        clearing: false,
        tick: 0,
        unchecked: 0,
    };
    super::run(model, [Model::step, Model::frame, Model::clear])
}
