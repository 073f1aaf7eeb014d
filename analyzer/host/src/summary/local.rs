//! What a body does itself, and what it hands to each callee. The order of its statements is ignored.

use super::{Definition, Parameters, Summary};
use crate::signature::{calls_cuda, effect, names_cuda_call};
use cuda_lint_ir::{
    Argument, Body, Call, Callee, Exit, FunctionId, Instr, Kernel, LaunchArguments, LocalIndex, Op, Operand, Program,
    Source, Storage, UnseenKind,
};
use cuda_lint_models::{Effect, Role, tells_pageable_access};
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::{Arg, Type, TypeKind};
use cuda_lint_syntax::ast::Item;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// Models and what the compiler writes are read as a part of their caller, and templates can name new ones for ever.
const MAX_INLINE_DEPTH: usize = 32;

/// A function that is no longer than this, and calls none, adds nothing to its caller's weight.
const MAX_TRIVIAL_INSTRUCTIONS: usize = 24;

/// For each argument and then `this`, the caller's parameters that it comes from.
type Arguments = SmallVec<[Parameters; 4]>;

pub(crate) struct Local {
    pub(super) own: Summary,
    /// How often each call is written.
    pub(super) calls: FxHashMap<(Definition, Arguments), u32>,
    /// The members and globals that it stores to, or whose address it hands on.
    written: FxHashSet<Symbol>,
    is_readable: bool,
}

/// The functions of one program that have been read.
#[derive(Default)]
pub(crate) struct Known {
    locals: RefCell<FxHashMap<FunctionId, Arc<Local>>>,
    depth: Cell<usize>,
    /// The program's functions are run as well, so their bodies are worth keeping.
    is_run: bool,
}

impl Known {
    pub fn of_running_program() -> Known {
        Known { is_run: true, ..Known::default() }
    }
}

impl Local {
    fn of(own: Summary) -> Local {
        Local { own, calls: FxHashMap::default(), written: FxHashSet::default(), is_readable: true }
    }

    pub(super) fn unknown() -> Local {
        Local { is_readable: false, ..Local::of(Summary::unknown()) }
    }

    pub fn may_write(&self, member: Symbol) -> bool {
        !self.is_readable || self.written.contains(&member)
    }

    pub(super) fn callees(&self) -> impl Iterator<Item = Definition> {
        self.calls.keys().map(|(callee, _)| *callee)
    }
}

/// None for a function that is read as a part of its caller, or has no body.
pub(crate) fn definition(program: &Program, id: FunctionId) -> Option<Definition> {
    let function = program.function(id);
    let instance =
        function.instance().filter(|it| it.function.body.is_some() && !function.is_hidden && !function.is_lambda())?;
    Some(Definition::of(instance.file, instance.function))
}

/// Whether an instance of a template is given a class whose methods call CUDA, such as an allocator. The template's
/// definition shows no such call.
pub(super) fn has_gpu_policy(program: &Program, id: FunctionId) -> bool {
    let unit = program.unit;
    let is_policy = |arg: &Arg| {
        let Arg::Type(ty) = arg else { return false };
        let class = unit.as_record(*ty).filter(|class| !unit.is_model(*class));
        let calls_cuda = |item: &Item| matches!(item, Item::Function(it) if names_cuda_call(it, program.models));
        class.is_some_and(|class| unit.record(class).definition.members.iter().any(calls_cuda))
    };
    program.function(id).instance().is_some_and(|it| unit.bound_arguments(it.scope).iter().any(is_policy))
}

pub(super) fn read(program: &Program, known: &Known, id: FunctionId) -> Arc<Local> {
    if let Some(local) = known.locals.borrow().get(&id) {
        return local.clone();
    }
    let view = if program.function(id).is_device_only() { View::Device } else { View::Host };
    let body = if known.is_run { program.body(id, view) } else { program.body_once(id, view) };
    let Some(body) = body.filter(|_| known.depth.get() < MAX_INLINE_DEPTH) else {
        return Arc::new(Local::unknown());
    };
    known.locals.borrow_mut().insert(id, Arc::new(Local::of(Summary::empty())));
    known.depth.set(known.depth.get() + 1);
    let local = Arc::new(Reader::read(program, known, &body));
    known.depth.set(known.depth.get() - 1);
    known.locals.borrow_mut().insert(id, local.clone());
    local
}

/// Where a value comes from.
#[derive(Clone, Default)]
struct Flow {
    from: Parameters,
    /// It is an address within this local.
    local: Option<LocalIndex>,
    /// It is the address of the last of these, which is a member of the one before.
    names: SmallVec<[Symbol; 2]>,
}

struct Reader<'r, 'a, 'p> {
    program: &'r Program<'a, 'p>,
    known: &'r Known,
    body: &'r Body<'p>,
    registers: Vec<Flow>,
    /// What each local may hold, or refer to.
    held: Vec<Parameters>,
    local: Local,
}

impl<'r, 'a, 'p> Reader<'r, 'a, 'p> {
    fn read(program: &'r Program<'a, 'p>, known: &'r Known, body: &'r Body<'p>) -> Local {
        let mut held = Vec::from_iter(
            (0..body.locals.len())
                .map(|at| if at < body.parameters { Parameters::one(at) } else { Parameters::default() }),
        );
        body.this.iter().chain(&body.captures).for_each(|index| held[*index] = Parameters::THIS);
        let has_loop = body.blocks.iter().any(|block| block.header_of.is_some());
        loop {
            let (registers, local) = (vec![Flow::default(); body.registers], Local::of(Summary::empty()));
            let mut reader = Reader { program, known, body, registers, held: held.clone(), local };
            for block in &body.blocks {
                block.instrs.iter().for_each(|instr| reader.instruction(instr));
                if let Exit::Return(Some(result), _) = &block.exit {
                    let is_address = program.unit.referent(body.result).is_some();
                    reader.hand_on(&if is_address { Argument::place(*result) } else { Argument::value(*result) });
                }
            }
            if !has_loop || reader.held == held {
                // A method whose class we could not resolve names its members as if nothing declared them.
                reader.local.own.changes.add(if body.this.is_none() {
                    Parameters::THIS
                } else {
                    Parameters::default()
                });
                reader.local.own.may_stop |= body.blocks.iter().any(|block| matches!(block.exit, Exit::Stop(_)));
                reader.local.own.is_trivial =
                    reader.local.calls.is_empty() && body.instrs().count() <= MAX_TRIVIAL_INSTRUCTIONS;
                reader.local.own.never_returns = !may_return(body);
                return reader.local;
            }
            held = reader.held;
        }
    }

    fn flow(&self, operand: &Operand) -> Flow {
        match operand.source {
            Source::Register(register) => self.registers[register].clone(),
            Source::Local(index) => {
                let is_own = matches!(self.body.locals[index].storage, Storage::Own | Storage::Captured);
                Flow { from: self.held[index], local: is_own.then_some(index), ..Flow::default() }
            }
            _ => Flow::default(),
        }
    }

    fn union<'o>(&self, operands: impl IntoIterator<Item = &'o Operand>) -> Parameters {
        Parameters(operands.into_iter().fold(0, |all, operand| all | self.flow(operand).from.0))
    }

    fn may_be_address(&self, ty: Type) -> bool {
        !matches!(
            self.program.unit.kind(ty),
            TypeKind::Bool | TypeKind::Float { .. } | TypeKind::Enum { .. } | TypeKind::Int { bytes: ..8, .. }
        )
    }

    /// The place gets a value that comes from these parameters.
    fn write(&mut self, place: &Operand, from: Parameters) {
        let flow = self.flow(place);
        self.local.written.extend(&flow.names);
        match flow.local {
            Some(index) => self.held[index].add(from),
            None if self.may_be_address(place.ty) => self.local.own.changes.add(Parameters(flow.from.0 | from.0)),
            None => self.local.own.changes.add(flow.from),
        }
    }

    /// Code that we do not read gets the argument.
    fn hand_on(&mut self, arg: &Argument) {
        if arg.is_place() || self.may_be_address(arg.operand.ty) {
            let flow = self.flow(&arg.operand);
            self.local.own.changes.add(flow.from);
            self.local.written.extend(flow.names);
        }
    }

    fn instruction(&mut self, instr: &Instr<'p>) {
        let of = |from| Flow { from, ..Flow::default() };
        let own = &mut self.local.own;
        (own.uses_gpu, own.may_wait) = (own.uses_gpu || calls_cuda(instr), own.may_wait || calls_cuda(instr));
        self.registers[instr.dest] = match &instr.op {
            Op::Global(global) => {
                let name = global.variable.name.last().name;
                if !global.variable.is_constant() {
                    own.use_global(name);
                    self.local.own.names_holder |= self.may_be_address(instr.ty);
                }
                Flow { names: [name].into_iter().collect(), ..Flow::default() }
            }
            Op::Undeclared(name) => {
                own.asks_pageable_access |= tells_pageable_access(name);
                Flow::default()
            }
            Op::UnseenMember(whole, name) => {
                own.asks_pageable_access |= tells_pageable_access(name);
                self.flow(whole)
            }
            Op::Part { whole, offset, .. } => {
                let (mut flow, unit) = (self.flow(whole), self.program.unit);
                let field = unit.as_record(whole.ty).and_then(|record| unit.field_at(record, *offset));
                flow.names.extend(field.filter(|field| field.ty == instr.ty).map(|field| field.name));
                flow
            }
            Op::Decay(place) | Op::AddressOf { place, .. } | Op::Cast(place) => self.flow(place),
            Op::Offset { pointer, count, .. } => Flow { from: self.union([pointer, count]), ..self.flow(pointer) },
            Op::Load { place, .. } => of(self.flow(place).from),
            Op::Binary(binary) => of(self.union([&binary.left, &binary.right])),
            Op::Closure(id, captures) => {
                let from = self.union(captures);
                self.program
                    .lambda(*id)
                    .into_iter()
                    .for_each(|lambda| self.call_function(lambda, &[from].into_iter().collect()));
                of(from)
            }
            Op::Call(call) => of(self.call(call)),
            Op::String(_)
            | Op::SizeOf(_)
            | Op::Derived(_)
            | Op::Symbolic(_)
            | Op::Builtin(..)
            | Op::Function(_)
            | Op::IsFirstUse(_)
            | Op::New { .. } => Flow::default(),
            op => return self.effect(op),
        };
    }

    /// The instructions that have no result.
    fn effect(&mut self, op: &Op<'p>) {
        match op {
            Op::Bind(index, place) => {
                let flow = self.flow(place);
                self.held[*index].add(flow.from);
                self.local.written.extend(flow.names);
            }
            Op::Store { place, value: source, .. } | Op::Copy { to: place, from: source, .. } => {
                self.write(place, self.flow(source).from)
            }
            Op::Zero(place) | Op::Forget(place) => self.write(place, Parameters::default()),

            Op::Delete { pointer, .. } => self.hand_on(&Argument::value(*pointer)),
            Op::Escape(arg) => self.hand_on(arg),
            Op::Asm { outputs, inputs, .. } => {
                outputs.iter().chain(inputs).for_each(|it| self.hand_on(&Argument::place(*it)))
            }
            Op::Unparsed { places, .. } => {
                self.local.own.may_wait = true;
                places.iter().for_each(|place| self.hand_on(&Argument::place(*place)));
            }
            Op::Launch(launch) => {
                let args = match &launch.args {
                    LaunchArguments::Listed(args) => args.clone(),
                    LaunchArguments::Table(table) => vec![Argument::value(*table)],
                };
                let kernel = if let Kernel::Value(kernel) = &launch.kernel { Some(kernel) } else { None };
                let sizes = launch.grid.iter().chain(&launch.block).chain([&launch.shared_bytes]).chain(kernel);
                let needed = self.union(sizes.chain(args.iter().map(|arg| &arg.operand)));
                self.local.own.needs.add(needed);
                self.local.own.issues_work = true;
                args.iter().for_each(|arg| self.hand_on(arg));
            }
            _ => {}
        }
    }

    /// Returns where its result may come from.
    fn call(&mut self, call: &Call<'p>) -> Parameters {
        let operands = || call.args.iter().map(|arg| &arg.operand).chain(&call.this);
        let all = self.union(operands());
        let this = call.this.map_or(Parameters::default(), |this| self.flow(&this).from);
        let args: Arguments = call.args.iter().map(|arg| self.flow(&arg.operand).from).chain([this]).collect();
        let written = call.args.iter().copied().chain(call.this.map(Argument::place));
        match &call.callee {
            Callee::Function(id) => self.call_known(call, &[*id], &args),
            Callee::Virtual(id) if let Some(all) = call.this.and_then(|this| self.program.overriders(*id, this.ty)) => {
                self.call_known(call, &all, &args)
            }
            Callee::Model(modelled) => {
                let (model, own) = (modelled.model, &mut self.local.own);
                own.allocates |= matches!(model.effect, Effect::Allocate) && model.space.is_cuda();
                own.manages |= own.allocates
                    || model.handle_kind().is_some()
                    || matches!(model.effect, Effect::Free | Effect::Reset | Effect::Register) && !model.on_host;
                own.captures |= matches!(model.effect, Effect::BeginCapture | Effect::EndCapture | Effect::MindCapture);
                own.may_stop |= matches!(model.effect, Effect::Exit | Effect::Abort);
                own.prints |= model.effect == Effect::Print;
                own.sets_device |= matches!(model.effect, Effect::SetDevice | Effect::ChooseDevice);
                own.issues_work |=
                    matches!(model.effect, Effect::DeviceWork | Effect::ThrustWork | Effect::TwoPhaseWork);
                own.synchronises |= matches!(model.effect, Effect::Sync | Effect::Query | Effect::WaitEvent);
                own.sets_exit_handler |= model.effect == Effect::AtExit;
                own.needs.add(if model.on_host { Parameters::default() } else { all });
                // A copy from one object's member to another's may show that the member has no one space.
                let [to, from] =
                    [Role::Destination, Role::Source].map(|role| call.args.get(model.position(role)?)?.origin);
                let [to, from] = [to, from].map(|place| self.flow(&place?).names.pop());
                self.local.written.extend(to.filter(|_| to == from));
                let may_change = |index: &usize| {
                    let role = model.role(*index);
                    model.effect == Effect::ThrustWork
                        || !matches!(role, Role::Ignored | Role::Read | Role::Format | Role::Size | Role::Count)
                };
                (0..call.args.len()).filter(may_change).for_each(|index| self.hand_on(&call.args[index]));
            }
            // Its body was read where it is written.
            Callee::Closure(..) => {
                self.local.own.needs.add(all);
                written.for_each(|arg| self.hand_on(&arg));
            }
            Callee::Unseen(unseen) if !matches!(unseen.kind, UnseenKind::OneOf(_)) => {
                let is_operator = matches!(unseen.kind, UnseenKind::Operator) && unseen.name != "operator()";
                let is_conversion =
                    matches!(unseen.kind, UnseenKind::Constructor) && call.this.is_none() && call.args.len() < 2;
                self.local.own.may_wait |= !unseen.is_standard && !is_operator && !is_conversion;
                written.for_each(|arg| self.hand_on(&arg));
            }
            _ => {
                self.local.own.include(&Summary::unknown(), &[]);
                written.for_each(|arg| self.hand_on(&arg));
            }
        }
        for local in operands().filter_map(|operand| self.flow(operand).local).collect::<SmallVec<[_; 4]>>() {
            self.held[local].add(all);
        }
        all
    }

    fn call_known(&mut self, call: &Call<'p>, callees: &[FunctionId], args: &Arguments) {
        for &callee in callees {
            let function = self.program.function(callee);
            let given = call
                .args
                .iter()
                .enumerate()
                .filter(|(index, _)| !function.takes_constant(*index))
                .map(|(_, arg)| &arg.operand);
            let names = Vec::from_iter(
                given.chain(call.this.iter().filter(|_| !function.traits.is_const)).flat_map(|it| self.flow(it).names),
            );
            self.local.written.extend(names);
            self.call_function(callee, args);
        }
    }

    fn call_function(&mut self, callee: FunctionId, args: &Arguments) {
        if let Some(definition) = definition(self.program, callee) {
            if has_gpu_policy(self.program, callee) {
                self.local.own.may_use_policy();
            }
            return *self.local.calls.entry((definition, args.clone())).or_default() += 1;
        }
        let inner = read(self.program, self.known, callee);
        self.local.own.include(&inner.own, args);
        for ((definition, passed), count) in &inner.calls {
            let total = self
                .local
                .calls
                .entry((*definition, passed.iter().map(|arg| arg.through(args)).collect()))
                .or_default();
            *total = total.saturating_add(*count);
        }
        if self.program.function(callee).is_lambda() {
            self.local.written.extend(&inner.written);
        }
    }
}

fn may_return(body: &Body) -> bool {
    let (mut is_reached, mut waiting) = (vec![false; body.blocks.len()], vec![0]);
    while let Some(id) = waiting.pop() {
        let block = &body.blocks[id];
        if std::mem::replace(&mut is_reached[id], true)
            || block.instrs.iter().any(|it| matches!(effect(it), Some(Effect::Exit | Effect::Abort)))
        {
            continue;
        }
        if matches!(block.exit, Exit::Return(..) | Exit::Stop(cuda_lint_ir::Stop::Lost)) {
            return true;
        }
        waiting.extend(block.exit.targets());
    }
    false
}
