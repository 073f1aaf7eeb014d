//! Running a file's functions as entries.

use crate::environment::{Environment, has_global_constructors};
use crate::event::{Event, Observer};
use crate::functions::Functions;
use crate::gap::{Cause, Gap};
use crate::path::Path;
use crate::run::{self, Invocation, Passed, Side, control};
use crate::runtime::{Host, Judged};
use crate::shared::Shared;
use crate::signature::{calls_cuda, named_function, names_cuda_call};
use crate::state::Globals;
use crate::summary::with_homes;
use cuda_lint_ir::{Body, Callee, FunctionId, Instr, LocalIndex, Op, Program, Storage, UnseenKind};
use cuda_lint_numbers::Definition;
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_syntax::ast;
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};

pub struct Analyzer<'a, 'p> {
    pub(crate) functions: Functions<'a, 'p>,
    pub(crate) environment: Environment,
    pub(crate) judged: Judged,
    pub(crate) gaps: RefCell<FxHashSet<Gap>>,
    /// See [`Self::only_gpu_lambda`].
    last_lambda: Cell<Option<FunctionId>>,
    /// False for the runs from which invariants are worked out.
    pub(crate) uses_invariants: bool,
}

/// How far a run got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    Whole,
    /// It has no body that we can read, or a guard against extreme input kept it from running a callee or a kernel.
    CutShort,
    /// It passed this many steps.
    Stopped(usize),
}

impl<'a, 'p> Analyzer<'a, 'p> {
    /// Gives `work` an analyzer for the file of a program.
    pub fn with<T>(program: &Program<'_, 'p>, shared: &Shared, work: impl FnOnce(&Analyzer<'_, 'p>) -> T) -> T {
        with_homes(program, |homes| work(&Analyzer::new(Functions::new(program, homes, shared), true)))
    }

    pub(crate) fn new(functions: Functions<'a, 'p>, uses_invariants: bool) -> Self {
        let environment = Environment::of(functions.program.unit, functions.summaries.shared);
        let (judged, gaps) = Default::default();
        Analyzer { functions, environment, judged, gaps, last_lambda: Cell::new(None), uses_invariants }
    }

    /// Whether the file is written for HIP, and so may run on AMD's GPUs.
    pub fn is_hip(&self) -> bool {
        self.environment.is_hip
    }

    /// Whether a function is an entry. One for both sides is, only if it calls the GPU itself.
    pub fn is_entry(&self, function: &ast::Function) -> bool {
        let (traits, models) = (function.traits, self.functions.program.models);
        !traits.global && (!traits.device || (traits.host && names_cuda_call(function, models)))
    }

    /// The functions that make the file's globals, for those that may hold a lambda.
    pub fn initializers(&self) -> Vec<FunctionId> {
        let program = self.functions.program;
        let globals = program.unit.globals_of(program.unit.root()).into_iter();
        globals.filter(|it| program.unit.has_lambda(&it.variable.init)).map(|it| program.initializer(it)).collect()
    }

    /// The host's lambdas that are written in a function.
    pub fn lambdas(&self, function: FunctionId) -> Vec<FunctionId> {
        self.last_lambda.update(|known| known.or_else(|| self.only_gpu_lambda(function)));
        self.find_lambdas(function).collect()
    }

    fn find_lambdas(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        let program = self.functions.program;
        let closure = |instr: &Instr| if let Op::Closure(id, _) = instr.op { program.lambda(id) } else { None };
        let all =
            program.body(function, View::Host).map_or(Vec::new(), |body| body.instrs().filter_map(closure).collect());
        all.into_iter()
            .filter(|lambda| program.function(*lambda).instance().is_some_and(|it| self.is_entry(it.function)))
    }

    /// The names of the functions that a function calls, or may call through a value that it makes.
    pub fn callees(&self, function: FunctionId) -> Vec<Symbol> {
        let program = self.functions.program;
        let name = |instr| named_function(program, instr);
        let Some(body) = program.body(function, View::Host) else { return Vec::new() };
        body.instrs().filter_map(name).filter(|name| *name != program.function(function).name).collect()
    }

    /// Whether a function in any file calls one of this one's name.
    pub fn is_called(&self, function: FunctionId) -> bool {
        let (summaries, program) = (&self.functions.summaries, self.functions.program);
        let name = program.function(function).name;
        let calls = |user: &crate::summary::Definition| {
            let instance = summaries.at_home(*user).and_then(|(program, id)| program.function(id).instance().cloned());
            instance.and_then(|it| it.function.body.as_ref()).is_some_and(|body| body.callees().contains(&name))
        };
        crate::invariants::mentioning(summaries, program.unit.project(), name)
            .is_none_or(|users| users.iter().any(calls))
    }

    /// Whether any file uses the function as a value.
    pub fn is_address_taken(&self, function: FunctionId) -> bool {
        crate::addresses::is_taken(self.functions.program, &self.functions.summaries, function)
    }

    /// Whether the code that sets one of a launch's members fixes its sizes, rounds them or tests them, so that not any size will do.
    pub fn may_have_round_sizes(&self, launch: &cuda_lint_kernel::Launch) -> bool {
        launch.members.iter().any(|member| crate::padding::is_constrained(&self.functions, *member))
    }

    /// Whether a lambda has been run where it is called, and no other call could give it other arguments.
    pub fn has_run(&self, lambda: FunctionId) -> bool {
        let function = self.functions.program.function(lambda);
        (function.params.is_empty() || !function.span.exact) && self.judged.has_lambda(self.functions.program, lambda)
    }

    /// If the function is a `main` that leaves all use of the GPU to one lambda, that lambda. Whoever calls it, nothing
    /// in the program waits for the GPU after it.
    fn only_gpu_lambda(&self, function: FunctionId) -> Option<FunctionId> {
        let program = self.functions.program;
        let body = program.body(function, View::Host).filter(|_| program.function(function).is_main(program.unit))?;
        let uses_gpu = |instr: &Instr| match &instr.op {
            Op::Call(call) if let Callee::Function(id) | Callee::Virtual(id) = call.callee => {
                self.functions.summary(id).may_wait
            }
            // A library that is not given the lambda may be there to wait.
            Op::Call(call)
                if let Callee::Unseen(it) = &call.callee
                    && matches!(it.kind, UnseenKind::Function) =>
            {
                !it.is_standard && !call.args.iter().any(|arg| program.unit.is_callable(arg.operand.ty))
            }
            _ => calls_cuda(instr),
        };
        let lambdas = Vec::from_iter(self.find_lambdas(function).filter(|id| self.functions.summary(*id).uses_gpu));
        (lambdas.len() == 1 && !body.instrs().any(uses_gpu) && !has_global_constructors(program.unit))
            .then(|| lambdas[0])
    }

    /// If the function is a destructor, what its class makes and never releases.
    pub fn forgotten_members(&self, function: FunctionId) -> Vec<crate::Forgotten> {
        crate::ownership::forgotten(&self.functions, function)
    }

    /// What the function only lends to code out of sight, and never releases.
    pub fn unreleased(&self, function: FunctionId) -> Vec<crate::Unreleased> {
        crate::ownership::unreleased(&self.functions, function)
    }

    /// What the function means to make once, and makes on every call.
    pub fn remade(&self, function: FunctionId) -> Vec<crate::Remade> {
        crate::ownership::remade(&self.functions, function)
    }

    /// The fields that the function fills, and that the function which empties their struct leaves out.
    pub fn left_out_fields(&self, function: FunctionId) -> Vec<crate::LeftOut> {
        crate::ownership::left_out(&self.functions, function)
    }

    /// A buffer that the function replaces with a larger one, and does not release.
    pub fn regrown(&self, function: FunctionId) -> Option<crate::Regrown> {
        crate::ownership::regrown(&self.functions, function)
    }

    /// A member that the function, a move assignment, replaces and does not release.
    pub fn overwritten(&self, function: FunctionId) -> Option<crate::Overwritten> {
        crate::ownership::overwritten(&self.functions, function)
    }

    /// What the runs so far did not see.
    pub fn take_gaps(&self) -> impl Iterator<Item = Gap> {
        self.gaps.take().into_iter()
    }

    /// Runs a function with unknown arguments.
    pub fn run(&self, entry: FunctionId, observer: &mut dyn Observer<'p>) -> Completion {
        let program = self.functions.program;
        let Some(body) = program.body(entry, View::Host) else { return Completion::CutShort };
        let mut path = Path::new(&self.functions, self.functions.signature(entry, View::Host, &body));
        path.world.uses_invariants = self.uses_invariants;
        let is_main = path.at.function.is_main;
        if is_main && has_global_constructors(program.unit) {
            path.state.has_exit_handler = true;
        } else if is_main {
            path.state.globals = Globals::at_program_start();
        }
        let (call, mut host) = (
            unknown_call(&mut path, entry, &body),
            Host::new(self, observer, &path, is_main || self.last_lambda.get() == Some(entry)),
        );
        let result = run::run(&mut path, &mut host, &body, &call);

        if control::must_stop(&path) {
            return Completion::Stopped(control::MAX_STEPS);
        }
        let is_address = program.unit.is_aggregate(body.result) || program.unit.referent(body.result).is_some();
        let result = if is_address { Passed::place } else { Passed::value }(
            result,
            program.unit.without_reference(body.result),
            call.span,
        );
        // The caller may store through the address that it gets.
        if program
            .unit
            .referent(body.result)
            .or(program.unit.element(body.result))
            .is_some_and(|it| program.unit.is_pointer(it))
        {
            host.emit(&mut path, Event::Overwrite(&result.with_value(result.value.clone())));
        }
        crate::runtime::destroy_globals(&mut path, &mut host);
        crate::runtime::finish(&mut path, &mut host, &result);
        path.resume(Some(Default::default()));
        host.emit(&mut path, Event::RunEnds);
        let causes = [(host.has_spent_steps, Cause::Steps), (program.unit.is_full(), Cause::Instances)];
        let gaps = causes.into_iter().filter(|(holds, _)| *holds).map(|(_, cause)| Gap {
            function: entry,
            span: call.span,
            cause,
        });
        self.gaps.borrow_mut().extend(gaps);
        if host.is_cut_short || program.unit.is_full() { Completion::CutShort } else { Completion::Whole }
    }
}

fn unknown_call(path: &mut Path, function: FunctionId, body: &Body) -> Invocation {
    let span = path.functions.program.function(function).span;
    let mut unknown = |index: LocalIndex| {
        let local = &body.locals[index];
        match local.storage {
            Storage::Own => Passed::value(path.world.fresh(local.ty, Definition::Input), local.ty, local.span),
            _ => {
                let place = path.world.outside_place(local.ty);
                let tensor = place.as_pointer().filter(|_| crate::runtime::is_tensor(path.unit, local.ty));
                tensor.into_iter().for_each(|tensor| path.world.add_argument(tensor.object, local.name));
                Passed::place(place, local.ty, local.span)
            }
        }
    };
    let (this, args) = (body.this.map(&mut unknown), (0..body.parameters).map(&mut unknown).collect());
    Invocation {
        function,
        this,
        args,
        captures: Some(body.captures.iter().map(|index| unknown(*index).value).collect()),
        span,
    }
}
