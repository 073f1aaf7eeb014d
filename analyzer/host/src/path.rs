//! The path that is being run: its state, its place in the code, and forks and joins.

use crate::functions::Functions;
use crate::memory::{Contents, Freed, Object, ObjectId, Usage, World, choice, join};
use crate::signature::Signature;
use crate::site::{Call, Site};
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Unit;
use smallvec::SmallVec;
use std::rc::Rc;

pub(crate) struct Path<'a, 'p> {
    pub functions: &'a Functions<'a, 'p>,
    pub unit: &'a Unit<'p>,
    pub world: World<'a, 'p>,
    pub state: State,
    pub entry: Rc<Signature>,
    pub at: Position,
    /// The path has ended, and `state` means nothing.
    pub is_over: bool,
}

/// What follows from the calls, loops and branches around the current instruction.
#[derive(Clone)]
pub(crate) struct Position {
    pub function: Rc<Signature>,
    /// None in the entry function.
    pub call: Option<Rc<Call>>,
    pub depth: usize,
    pub is_in_loop: bool,
    /// How many enclosing loops are in a round that may never run.
    pub guessed_rounds: usize,
    /// How many of them had no real round, so that what earlier rounds stored is not seen.
    pub skipped_rounds: usize,
    /// The code has been run in an earlier round of a costly loop, so this time its loops and calls get no detail.
    pub is_repeat: bool,
    /// An unknown flag chose this branch over one that handles memory. This is the first object made since.
    pub selected_from: Option<ObjectId>,
}

/// A path that has made a value, and waits to be joined with others.
pub(crate) type Outcome = Option<(State, Value)>;

impl<'a, 'p> Path<'a, 'p> {
    pub fn new(functions: &'a Functions<'a, 'p>, function: Rc<Signature>) -> Self {
        let at = Position {
            function: function.clone(),
            call: None,
            depth: 0,
            guessed_rounds: 0,
            skipped_rounds: 0,
            is_in_loop: false,
            is_repeat: false,
            selected_from: None,
        };
        let unit = functions.program.unit;
        Path { functions, unit, world: World::new(unit), state: State::default(), entry: function, at, is_over: false }
    }

    pub fn site(&self, span: Span) -> Site {
        Site { span, call: self.at.call.clone() }
    }

    /// The calls that are under way, the innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Rc<Call>> {
        std::iter::successors(self.at.call.as_ref(), |call| call.site.call.as_ref())
    }

    /// Takes the path away, to be resumed or joined later.
    pub fn suspend(&mut self) -> Option<State> {
        (!std::mem::replace(&mut self.is_over, true)).then(|| std::mem::take(&mut self.state))
    }

    pub fn resume(&mut self, state: Option<State>) {
        self.is_over = state.is_none();
        self.state = state.unwrap_or_default();
    }

    pub fn resume_with(&mut self, outcome: Outcome) -> Value {
        let (state, value) = outcome.unzip();
        self.resume(state);
        value.unwrap_or_default()
    }

    /// Ends the path, and returns its states where the value is true and where it is false.
    pub fn fork(&mut self, value: &Value) -> (Option<State>, Option<State>) {
        let Some(state) = self.suspend() else { return (None, None) };
        match self.world.truth(value, &state.facts) {
            Some(true) => (Some(state), None),
            Some(false) => (None, Some(state)),
            None => {
                let (mut yes, mut no) = (state.clone(), state);
                self.world.assume(value, true, &mut yes.facts);
                self.world.assume(value, false, &mut no.facts);
                (Some(yes), Some(no))
            }
        }
    }

    pub fn join_outcomes(&mut self, first: Outcome, second: Outcome) -> Outcome {
        match (first, second) {
            (Some((first, a)), Some((second, b))) => {
                let (a, b) = (self.world.resolve(a, &first.facts), self.world.resolve(b, &second.facts));
                let (state, junction) = join::merge(self, first, &second);
                let (state, value) = self.within(state, |path| choice::choose(path, junction, a, b));
                Some((state, value))
            }
            (first, second) => first.or(second),
        }
    }

    /// Works on a suspended state as if it were the current one.
    pub fn within<T>(&mut self, state: State, work: impl FnOnce(&mut Self) -> T) -> (State, T) {
        let (outer, was_over) =
            (std::mem::replace(&mut self.state, state), std::mem::replace(&mut self.is_over, false));
        let result = work(self);
        self.is_over = was_over;
        (std::mem::replace(&mut self.state, outer), result)
    }

    pub fn resolve(&self, value: Value) -> Value {
        self.world.resolve(value, &self.state.facts)
    }

    /// The pointers that a value may be.
    pub fn targets(&self, value: &Value) -> SmallVec<[Pointer; 1]> {
        self.world.targets(value, &self.state.facts).0
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        self.world.object(id)
    }

    /// Makes an object that exists on this path only.
    pub fn create(&mut self, object: Object) -> ObjectId {
        let id = self.world.create(object);
        self.contents_mut(id);
        id
    }

    pub fn contents_mut(&mut self, id: ObjectId) -> &mut Contents {
        let (object, State { memory, globals, .. }) = (self.world.object(id), &mut self.state);
        if object.once_changed.is_some() {
            globals.note_store(id);
        }
        memory.get_or_insert(id.0, || object.untouched(globals))
    }

    pub fn usage(&self, id: ObjectId) -> Usage {
        self.state.contents(id).map_or_else(|| self.object(id).first_usage(), |contents| contents.usage.clone())
    }

    /// Changes the usage of an object, unless its life is over.
    pub fn mark(&mut self, id: ObjectId, change: impl FnOnce(&mut Usage)) {
        let old = self.usage(id);
        let mut new = old.clone();
        change(&mut new);
        if !new.is_same(&old) && (self.state.contents(id).is_some() || !self.object(id).is_made_by_a_path()) {
            self.contents_mut(id).usage = new;
        }
    }

    /// We can no longer tell who holds this pointer, nor what is done through it.
    pub fn escape(&mut self, value: &Value) {
        value.each_pointer(&mut |pointer| self.mark(pointer.object, Usage::escape));
    }

    /// The free that surely came before this point.
    pub fn freed(&self, id: ObjectId) -> Option<&Rc<Freed>> {
        self.state.contents(id)?.life.surely_freed(&self.world.numbers, &self.state.facts)
    }

    /// Host memory that the GPU cannot reach.
    pub fn is_pageable(&self, id: ObjectId) -> bool {
        self.object(id).space.is_pageable() && !self.usage(id).registered
    }
}
