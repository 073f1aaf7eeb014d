//! The interpreter: one run of one entry function.

mod access;
mod allocation;
mod analyzer;
mod blocks;
mod budget;
mod cache;
mod calls;
mod conditions;
mod copies;
mod device;
mod environment;
mod expressions;
mod fields;
mod initializers;
mod invoke;
mod launches;
mod leaks;
mod library;
mod lifecycle;
mod loops;
mod names;
mod operand;
mod operators;
mod ordering;
mod picks;
mod relaunch;
mod timing;
mod unknown;
mod variables;

pub use analyzer::{Analyzer, Options, Shared};

use crate::event::{Context, Event, Observer};
use crate::memory::{ObjectId, State, World};
use crate::numbers::Junction;
use crate::site::{Call, Site};
use crate::streams::Work;
use crate::value::Value;
use budget::Budget;
use cuda_lint_preprocess::{FileId, Span, Symbol};
use cuda_lint_sema::cfg::Cfg;
use cuda_lint_sema::{Arg, Callable, Instance, LocalId, Scope, Type, Unit};
use operand::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::rc::Rc;

struct Machine<'a, 'p> {
    unit: &'a Unit<'p>,
    analyzer: &'a Analyzer<'a, 'p>,
    observer: &'a mut dyn Observer<'p>,
    world: World<'a, 'p>,
    state: State,
    /// The current path has ended; evaluation runs on to the end of the statement with no effect.
    dead: bool,
    scope: Scope,
    frames: Vec<Frame<'p>>,
    kernel: Option<device::KernelRun>,
    past_runs: Vec<relaunch::PastRun<'p>>,

    steps: usize,
    /// The unit's work that has been counted in `steps`.
    charged: usize,
    budget: Budget,
    /// Calls under way, with those whose arguments are still being made.
    nesting: usize,
    /// How many objects are having their members made, copied or destroyed.
    part_depth: usize,
    /// How many globals are having their initialisers evaluated.
    initializing: usize,
    gpu_calls: usize,
    /// In a statement that starts with a macro which we cannot see: the calls that it has made, by where they are written.
    macro_calls: Option<Vec<Span>>,
    frees: usize,
    switched_device: bool,
    /// An event was recorded through a handle that we cannot name.
    lost_an_event: bool,
    /// How many enclosing loops are in a round that may never run.
    guessing: usize,
    /// How many of them had no real round, so that what earlier rounds stored is not seen.
    blind: usize,
    /// The difference of the constants in the latest comparison, from which a loop's length is told.
    last_gap: Option<i64>,

    functions: Vec<Callee<'p>>,
    /// Those that are being handed to unknown code just now.
    functions_given_away: Vec<usize>,
    globals: FxHashMap<(Symbol, Symbol, Option<FileId>, Option<Scope>), Operand>,
    /// Those that are not constants, in the order in which they were met.
    variable_globals: Vec<(ObjectId, Operand)>,
    /// Globals that we have not yet met still hold their initial values, except the spoiled ones.
    globals_known: bool,
    from_main: bool,
    /// A static object was made whose destructor will run after `main`.
    has_static_destructor: bool,
    spoiled: FxHashSet<Symbol>,
    allocations: Vec<ObjectId>,
    lost: Vec<leaks::Loss>,
    work_issued: u32,
    readings: Vec<timing::Reading>,
    /// The pairs of readings that were subtracted.
    intervals: Vec<(usize, usize, bool)>,
    captured: Vec<Work>,
    handles: FxHashMap<ObjectId, ordering::Handle>,
    /// The numbers that say whether the device can use pageable memory have been asked for.
    asked_pageable_access: bool,
    /// In a run that looks for what is stored in fields: each stored pointer and where it went.
    stores: Option<Vec<(crate::value::Pointer, Value)>>,
}

struct Frame<'p> {
    cfg: Rc<Cfg<'p>>,
    instance: Rc<Instance<'p>>,
    call: Option<Rc<Call>>,
    slots: Vec<Option<Operand>>,
    /// The objects that belong to each slot; a reference has none.
    owned: Vec<bool>,
    /// The arguments of a parameter pack.
    pack: Vec<Operand>,
    /// It runs a statement expression of the function below it.
    is_expression: bool,
    this: Option<Operand>,
    captured: Rc<[(LocalId, Operand)]>,
    temporaries: Vec<Operand>,
    /// Allocations that lost a pointer in this statement.
    suspects: Vec<ObjectId>,
    /// Those that lost one on a return, which only the caller can judge.
    leaving: Vec<ObjectId>,
    /// The state in which each block is waiting to run.
    waiting: Vec<Option<State>>,
    block: usize,
    /// Branches that an unknown flag picks over one that uses CUDA, each with the first object made since the test.
    selections: Vec<(std::ops::Range<usize>, ObjectId)>,
    result: Option<Operand>,
    returned: Option<(State, Value)>,
    polls: OnceCell<bool>,
}

/// What a function value refers to.
#[derive(Clone, Default)]
struct Callee<'p> {
    /// A function of the API table, which has no overloads.
    library: Option<Symbol>,
    /// A lambda that reaches its object's members through the host's `this`.
    borrows_this: bool,
    overloads: Rc<[Callable<'p>]>,
    template_args: Option<Rc<[Arg<'p>]>>,
    captured: Rc<[(LocalId, Operand)]>,
    this: Option<Operand>,
}

impl<'a, 'p> Machine<'a, 'p> {
    fn new(analyzer: &'a Analyzer<'a, 'p>, observer: &'a mut dyn Observer<'p>) -> Self {
        let unit = analyzer.unit;
        Machine {
            unit,
            analyzer,
            observer,
            world: World::new(unit),
            state: State::default(),
            dead: false,
            scope: unit.root_scope(),
            frames: Vec::new(),
            kernel: None,
            past_runs: Vec::new(),
            steps: 0,
            charged: unit.work(),
            budget: Budget::of(0),
            nesting: 0,
            part_depth: 0,
            initializing: 0,

            gpu_calls: 0,
            macro_calls: None,
            frees: 0,
            switched_device: false,
            lost_an_event: false,
            guessing: 0,
            blind: 0,
            last_gap: None,
            functions: Vec::new(),
            functions_given_away: Vec::new(),
            globals: FxHashMap::default(),
            variable_globals: Vec::new(),
            globals_known: false,
            from_main: false,
            has_static_destructor: false,
            spoiled: FxHashSet::default(),
            allocations: Vec::new(),
            lost: Vec::new(),
            work_issued: 0,
            readings: Vec::new(),
            intervals: Vec::new(),
            captured: Vec::new(),
            handles: FxHashMap::default(),
            asked_pageable_access: false,
            stores: None,
        }
    }

    fn frame(&mut self) -> &mut Frame<'p> {
        self.frames.last_mut().expect("code only runs inside a frame")
    }

    fn site(&self, span: Span) -> Site {
        Site { span, call: self.frames.last().and_then(|frame| frame.call.clone()) }
    }

    /// Tells the rules of an event. Returns whether the call is to have no effect.
    fn emit(&mut self, event: Event) -> bool {
        if self.dead || self.kernel.is_some() {
            return false;
        }
        let selections = self.frames.iter().flat_map(|frame| {
            frame.selections.iter().filter(|(blocks, _)| blocks.contains(&frame.block)).map(|(_, first)| *first)
        });
        let traits = self.frames.last().map(|frame| frame.instance.traits());
        let context = Context {
            world: &self.world,
            state: &self.state,
            api: &self.analyzer.shared.api,
            is_hip: self.analyzer.environment.is_hip,
            pageable_access: self.analyzer.shared.options.pageable_access || self.asked_pageable_access,
            may_be_device_code: traits.is_some_and(|traits| traits.device || traits.unknown_macro),
            skipped_rounds: self.blind > 0,
            selected_from: selections.max(),
        };
        self.observer.observe(&event, &context)
    }

    /// Takes the current path away, to be resumed or joined later.
    fn suspend(&mut self) -> Option<State> {
        (!std::mem::replace(&mut self.dead, true)).then(|| std::mem::take(&mut self.state))
    }

    fn resume(&mut self, state: Option<State>) {
        self.dead = state.is_none();
        self.state = state.unwrap_or_default();
    }

    fn join(&mut self, first: Option<State>, second: Option<State>) -> Option<State> {
        self.join_at(first, second).0
    }

    fn join_at(&mut self, first: Option<State>, second: Option<State>) -> (Option<State>, Option<Junction>) {
        match (first, second) {
            (Some(first), Some(second)) => {
                // Finding where the paths forked takes as long as they have differed.
                self.steps += 4 + first.facts.len().abs_diff(second.facts.len()) / 16;
                let (state, junction) = self.world.merge(first, second);
                (Some(state), Some(junction))
            }
            (first, second) => (first.or(second), None),
        }
    }

    /// Joins two paths that each made a value.
    fn join_values(&mut self, first: Option<(State, Value)>, second: Option<(State, Value)>) -> Option<(State, Value)> {
        match (first, second) {
            (Some((first, a)), Some((second, b))) => {
                let (a, b) = (self.world.resolve(a, &first.facts), self.world.resolve(b, &second.facts));
                let (state, junction) = self.join_at(Some(first), Some(second));
                Some((state?, self.world.choose(junction?, a, b)))
            }
            (first, second) => first.or(second),
        }
    }

    fn in_scope<T>(&mut self, scope: Scope, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = run(self);
        self.scope = outer;
        result
    }

    fn resolve_type(&self, ty: &'p cuda_lint_syntax::ast::TypeExpr) -> Type {
        self.unit.resolve_type(ty, self.scope)
    }
}
