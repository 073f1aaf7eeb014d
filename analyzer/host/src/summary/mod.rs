//! What a function needs of its arguments and does to them, and what else it can touch.
//!
//! A summary is of a definition, with its template parameters unbound. It is worked out once for the whole project:
//! `local` reads what a body does itself, and this module adds what its callees do, bottom-up.

mod homes;
mod local;

use crate::shared::Shared;
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_preprocess::{FileId, Symbol};
use cuda_lint_sema::{Callable, Type, Unit};
use cuda_lint_syntax::ast;
pub(crate) use homes::{Homes, with_homes};
pub(crate) use local::{Local, definition};

use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A function that names more globals is taken to change any.
const MAX_GLOBALS: usize = 256;

/// A function that leads to more calls is not there only to wait.
const MAX_WAITING_CALLS: u32 = 32;

/// A set of a function's parameters. The last bit is `this`, a lambda's captures, and any parameter past the 63rd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Parameters(u64);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summary {
    /// It launches a kernel or calls a GPU library.
    pub uses_gpu: bool,
    /// It does that or runs code that we do not see, and so may wait for the GPU.
    pub may_wait: bool,
    /// It allocates CUDA's memory.
    pub allocates: bool,
    /// It does that, frees or registers such memory, or makes or destroys a handle.
    pub manages: bool,
    /// It begins or ends a capture, or asks about one.
    pub captures: bool,
    /// It launches a kernel, or has a library work on the GPU.
    pub issues_work: bool,
    /// It calls a function whose purpose is to wait, or to make a stream wait.
    pub synchronises: bool,
    pub prints: bool,
    pub asks_pageable_access: bool,
    pub sets_device: bool,
    pub sets_exit_handler: bool,
    /// It has a path that does not return, so that the caller's goes on under what the other assumed.
    pub may_stop: bool,
    pub never_returns: bool,
    /// Those whose values reach a launch or a GPU library, so that a fault there may depend on the caller.
    pub needs: Parameters,
    /// Those through which it may write, or whose pointers it may keep.
    pub changes: Parameters,
    /// The globals that it may use, in order. None for any.
    pub globals: Option<Vec<Symbol>>,
    /// One that it names may hold an address.
    pub names_holder: bool,
    /// It is short, and calls nothing of the project's.
    pub is_trivial: bool,
    /// How many calls of the project's other functions one call of it leads to, with each loop counted once.
    pub calls: u32,
    /// Those of them that use the GPU, but for checks of a status.
    pub gpu_calls: u32,
}

/// A function's file, and its address, which is the same for every unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Definition(pub FileId, pub usize);

pub(crate) struct Summaries<'a, 'p> {
    pub shared: &'a Shared,
    pub homes: &'a dyn Homes<'p>,
    program: &'a Program<'a, 'p>,
    locals: local::Known,
}

impl Parameters {
    pub const THIS: Parameters = Parameters(1 << 63);
    const ALL: Parameters = Parameters(u64::MAX);

    pub fn one(index: usize) -> Parameters {
        Parameters(1 << index.min(63))
    }

    pub fn meets(self, other: Parameters) -> bool {
        self.0 & other.0 != 0
    }

    fn add(&mut self, other: Parameters) {
        self.0 |= other.0;
    }

    /// The caller's parameters from which these of a callee's come. `this` is the last of the arguments.
    fn through(self, args: &[Parameters]) -> Parameters {
        let position = |index: usize| if index + 1 == args.len() { Parameters::THIS } else { Parameters::one(index) };
        Parameters(
            args.iter()
                .enumerate()
                .filter(|(index, _)| self.meets(position(*index)))
                .fold(0, |all, (_, arg)| all | arg.0),
        )
    }
}

impl Summary {
    fn empty() -> Summary {
        Summary { may_wait: false, changes: Parameters::default(), globals: Some(Vec::new()), ..Summary::unknown() }
    }

    /// For a function with no body that we can read.
    fn unknown() -> Summary {
        Summary {
            uses_gpu: false,
            may_wait: true,
            allocates: false,
            manages: false,
            captures: false,
            issues_work: false,
            synchronises: false,
            prints: false,
            asks_pageable_access: false,
            sets_device: false,
            sets_exit_handler: false,
            may_stop: false,
            never_returns: false,
            needs: Parameters::default(),
            changes: Parameters::ALL,
            globals: None,
            names_holder: false,
            is_trivial: false,
            calls: 0,
            gpu_calls: 0,
        }
    }

    /// Adds what a call does, whose arguments come from these parameters.
    fn include(&mut self, callee: &Summary, args: &[Parameters]) {
        self.uses_gpu |= callee.uses_gpu;
        self.may_wait |= callee.may_wait;
        self.allocates |= callee.allocates;
        self.manages |= callee.manages;
        self.captures |= callee.captures;
        self.may_stop |= callee.may_stop;
        self.issues_work |= callee.issues_work;
        self.synchronises |= callee.synchronises;
        self.prints |= callee.prints;
        self.names_holder |= callee.names_holder;
        self.asks_pageable_access |= callee.asks_pageable_access;
        self.sets_device |= callee.sets_device;
        self.sets_exit_handler |= callee.sets_exit_handler;
        self.needs.add(callee.needs.through(args));
        self.changes.add(callee.changes.through(args));
        match &callee.globals {
            Some(names) => names.iter().for_each(|name| self.use_global(*name)),
            None => self.globals = None,
        }
    }

    /// Whether any wait of a call with such arguments serves the function's own ends, and not its caller's.
    pub fn waits_for_itself(&self, unit: &Unit, mut args: impl Iterator<Item = Type>) -> bool {
        self.calls > MAX_WAITING_CALLS && !args.any(|ty| crate::is_stream(unit, ty))
    }

    /// Such a function calls CUDA only to learn of an error, or to give up.
    pub fn is_check(&self) -> bool {
        self.may_stop && self.calls <= 2 && !self.allocates && !self.issues_work
    }

    fn may_use_policy(&mut self) {
        (self.uses_gpu, self.manages) = (true, true);
    }

    fn use_global(&mut self, name: Symbol) {
        if let Some(names) = &mut self.globals
            && let Err(at) = names.binary_search_by_key(&name.precomputed_hash(), Symbol::precomputed_hash)
        {
            names.insert(at, name);
            self.globals.take_if(|names| names.len() > MAX_GLOBALS);
        }
    }
}

impl Definition {
    pub fn of(file: FileId, function: &ast::Function) -> Definition {
        Definition(file, std::ptr::from_ref(function) as usize)
    }
}

impl<'a, 'p> Summaries<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, homes: &'a dyn Homes<'p>, shared: &'a Shared) -> Self {
        Summaries { shared, homes, program, locals: local::Known::of_running_program() }
    }

    /// Of a function of this file's program.
    pub fn of(&self, id: FunctionId) -> Arc<Summary> {
        match local::definition(self.program, id) {
            Some(definition) => {
                let mut summary = self.solve(definition);
                if summary.may_wait && !summary.manages && local::has_gpu_policy(self.program, id) {
                    Arc::make_mut(&mut summary).may_use_policy();
                }
                summary
            }
            None => Arc::new(combine(&local::read(self.program, &self.locals, id), |callee| self.solve(callee))),
        }
    }

    pub fn of_definition(&self, definition: Definition) -> Arc<Summary> {
        self.solve(definition)
    }

    /// What holds whichever of these is called. None if one has no body in sight.
    pub fn of_any(&self, candidates: &[Callable<'p>]) -> Option<Summary> {
        let mut all = (!candidates.is_empty()).then(Summary::empty)?;
        for candidate in candidates {
            candidate.function.body.as_ref()?;
            all.include(&self.solve(Definition::of(candidate.file, candidate.function)), &[]);
        }
        Some(all)
    }

    /// A definition as a function of its own file's program. None for a lambda or a method of a local class.
    pub fn at_home(&self, Definition(file, address): Definition) -> Option<(&'a Program<'a, 'p>, FunctionId)> {
        let program = self.homes.home(file).0;
        let instance = program.unit.functions_of(file, &mut |it| Definition::of(file, it).1 == address).pop()?;
        Some((program, program.declared(&instance)))
    }

    pub fn local(&self, definition: Definition) -> Arc<Local> {
        self.shared.locals.get_or(definition, || match self.at_home(definition) {
            Some((program, id)) => local::read(program, self.homes.home(definition.0).1, id),
            None => Arc::new(Local::unknown()),
        })
    }

    /// The least summaries that fit all bodies, so the result does not depend on where the search starts.
    fn solve(&self, start: Definition) -> Arc<Summary> {
        self.shared.summaries.get(&start).unwrap_or_else(|| {
            self.visit(start, &mut Open::default());
            self.solve(start)
        })
    }

    /// Summarises callees before their callers, by Tarjan's search for functions that call each other.
    /// Returns the first position in `open` that the function leads back to.
    fn visit(&self, definition: Definition, open: &mut Open) -> usize {
        if let Some(position) = open.positions.get(&definition) {
            return *position;
        }
        if self.shared.summaries.get(&definition).is_some() {
            return usize::MAX;
        }
        let (position, local) = (open.functions.len(), self.local(definition));
        open.positions.insert(definition, position);
        open.functions.push((definition, local.clone()));
        let first = local.callees().fold(position, |first, callee| first.min(self.visit(callee, open)));
        if first == position {
            let group = open.functions.split_off(position);
            group.iter().for_each(|(member, _)| _ = open.positions.remove(member));
            self.summarise(&group);
        }
        first
    }

    /// Of one function, or of several that call each other. Their other callees are done.
    fn summarise(&self, group: &[(Definition, Arc<Local>)]) {
        let mut found = FxHashMap::from_iter(group.iter().map(|(member, _)| (*member, Arc::new(Summary::empty()))));
        let is_recursive = group.len() > 1 || group[0].1.callees().any(|callee| callee == group[0].0);
        // Counting a cycle's calls would have no end. A function that only calls itself counts once, like a loop.
        let calls = if group.len() > 1 { u32::MAX } else { 0 };
        loop {
            let mut has_changed = false;
            for (member, local) in group.iter().rev() {
                let summary = Arc::new(combine(local, |callee| match found.get(&callee) {
                    Some(so_far) => Arc::new(Summary { calls, gpu_calls: calls, ..Summary::clone(so_far) }),
                    None => self.solve(callee),
                }));
                has_changed |= found.insert(*member, summary.clone()) != Some(summary);
            }
            if !has_changed || !is_recursive {
                break;
            }
        }
        self.shared.summaries.extend(found);
    }
}

/// The functions that a search has met and not yet summarised.
#[derive(Default)]
struct Open {
    functions: Vec<(Definition, Arc<Local>)>,
    positions: FxHashMap<Definition, usize>,
}

fn combine(local: &Local, of_callee: impl Fn(Definition) -> Arc<Summary>) -> Summary {
    let mut summary = local.own.clone();
    for ((callee, args), count) in &local.calls {
        let callee = of_callee(*callee);
        summary.include(&callee, args);
        let gpu_calls = if callee.uses_gpu && !callee.is_check() { callee.gpu_calls.saturating_add(1) } else { 0 };
        summary.gpu_calls = summary.gpu_calls.saturating_add(gpu_calls.saturating_mul(*count));
        summary.calls = summary
            .calls
            .saturating_add(callee.calls.saturating_add((!callee.is_trivial).into()).saturating_mul(*count));
    }
    summary
}
