//! What the interpreter and the rules need to know of a function, read off its declaration and its own body.

use cuda_lint_ir::{Block, Body, Callee, Exit, FunctionId, Instr, Op, Operand, Program, Source, Stop, Storage};
use cuda_lint_models::{Effect, Models};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{RecordId, Type, TypeKind, Unit};
use cuda_lint_syntax::ast;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

#[derive(Debug)]
pub struct Signature {
    pub id: FunctionId,
    pub name: Symbol,
    /// It is one of our models, and has no source to show.
    pub is_model: bool,
    pub owner: Option<RecordId>,
    pub is_method: bool,
    /// A program starts here.
    pub is_main: bool,
    /// Its own body launches a kernel or calls a GPU library.
    pub calls_cuda: bool,
    /// It returns a pointer, or has a `T**` or `T*&` parameter.
    pub allocates_for_caller: bool,
    /// It takes or returns a `void*`, and so measures in bytes.
    pub is_untyped: bool,
    /// It is `__host__ __device__`, or has a qualifier that we cannot see.
    pub may_be_device_code: bool,
    /// OpenACC or OpenMP may run some of it on the device.
    pub may_be_offloaded: bool,
    /// Where its body is written.
    pub body: Option<Span>,
    /// The streams that it is given or fetches, and never tests.
    pub streams: Vec<HeldStream>,
    /// Its launches name two different variables or members as their streams.
    pub(crate) launches_on_two: bool,
    /// It asserts, traps or exits.
    pub(crate) may_abort: bool,

    /// For each local, whether it is a scalar that gets one value when it is made, and is only ever loaded.
    pub(crate) is_set_once: Vec<bool>,
    /// Each place where it reads a parameter.
    reads: Vec<(usize, Span)>,
    tests: OnceCell<FxHashSet<Span>>,
}

/// A parameter or a local.
#[derive(Clone, Copy, Debug)]
pub struct HeldStream {
    pub name: Symbol,
    pub span: Span,
    pub is_parameter: bool,
}

impl Signature {
    pub(crate) fn of(program: &Program, id: FunctionId, body: &Body) -> Signature {
        let (unit, function) = (program.unit, program.function(id));
        let is_untyped = |ty: Type| ty == Type::VOID_POINTER || unit.element(ty) == Some(Type::VOID_POINTER);
        let sets_pointer =
            |ty: &Type| unit.referent(*ty).or(unit.element(*ty)).is_some_and(|inner| unit.is_pointer(inner));
        let instance = function.instance();
        let mut signature = Signature {
            id,
            name: function.name,
            is_model: function.is_hidden,
            owner: function.owner,
            is_method: instance.is_some_and(|it| it.is_method()),
            is_main: function.is_main(unit),
            calls_cuda: false,
            allocates_for_caller: unit.is_pointer(body.result) || function.params.iter().any(sets_pointer),
            is_untyped: function
                .params
                .iter()
                .map(|ty| unit.without_reference(*ty))
                .chain([body.result])
                .any(is_untyped),
            may_be_device_code: function.traits.device || function.traits.unknown_macro,
            may_be_offloaded: instance.is_some_and(|it| unit.project().may_be_offloaded(it.file, it.function)),
            body: instance.and_then(|it| Some(it.function.body.as_ref()?.span())),
            streams: if function.is_hidden { Vec::new() } else { held_streams(program, body) },
            launches_on_two: launches_on_two(body),
            may_abort: body.blocks.iter().any(|block| matches!(block.exit, Exit::Stop(Stop::Assertion))),

            is_set_once: set_once(program, body),
            reads: Vec::new(),
            tests: OnceCell::new(),
        };
        for instr in body.instrs() {
            signature.calls_cuda |= calls_cuda(instr);
            signature.may_abort |= matches!(effect(instr), Some(Effect::Exit | Effect::Abort));
            if let Op::Load { place: Operand { source: Source::Local(index), span, .. }, .. } = instr.op {
                signature.reads.extend((index < body.parameters).then_some((index, span)));
            }
        }
        signature
    }

    /// Whether the code in a span reads the parameter at this position.
    pub fn reads(&self, parameter: usize, span: Span) -> bool {
        self.reads.iter().any(|(index, at)| *index == parameter && span.contains(*at))
    }

    /// Whether the value that is loaded at this span is only ever compared with zero.
    pub(crate) fn only_tests(&self, body: &Body, load: Span) -> bool {
        self.tests.get_or_init(|| tested_loads(body)).contains(&load)
    }
}

/// Whether it is `cudaStream_t`, or a library's class for one.
pub fn is_stream(unit: &Unit, ty: Type) -> bool {
    let name_of = |ty| match unit.kind(ty) {
        // A project's own class may have the name of a library's.
        TypeKind::Record(record) => {
            let (class, namespace) = (unit.record(record), unit.namespace_of(unit.record(record).scope));
            let is_librarys = unit.is_model(record) || matches!(namespace.as_str(), "" | "c10::cuda" | "rmm" | "cuda");
            is_librarys.then_some(class.name)
        }
        TypeKind::Opaque(name) if !unit.is_placeholder(ty) => Some(name),
        _ => None,
    };
    match unit.kind(unit.without_reference(ty)) {
        TypeKind::Pointer(pointee) => name_of(pointee).is_some_and(|name| name == "CUstream_st"),
        _ => name_of(unit.without_reference(ty))
            .is_some_and(|it| matches!(it.as_str(), "CUDAStream" | "cuda_stream_view" | "stream_ref")),
    }
}

fn held_streams(program: &Program, body: &Body) -> Vec<HeldStream> {
    let is_held =
        |index: &usize| !body.locals[*index].name.is_empty() && is_stream(program.unit, body.locals[*index].ty);
    let mut held = Vec::from_iter((0..body.locals.len()).filter(is_held));
    for block in body.blocks.iter().take(if held.is_empty() { 0 } else { usize::MAX }) {
        let local = |it: &Operand| if let Source::Local(index) = it.source { Some(index) } else { None };
        let loaded = |it: &Operand, before: usize| match block.maker(it, before)?.1.op {
            Op::Load { place, .. } => local(&place),
            _ => None,
        };
        // One that is made here may be ordered with the default stream, and one that is tested or zero may be that.
        let others = block.instrs.iter().enumerate().filter_map(|(at, instr)| match &instr.op {
            Op::AddressOf { place, .. } => local(place),
            Op::Store { place, value, .. } if loaded(value, at).is_some() || value.as_int().is_some() => local(place),
            _ => None,
        });
        let tested =
            if let Exit::Branch { test, .. } = &block.exit { loaded(&test.left, block.instrs.len()) } else { None };
        others.chain(tested).for_each(|other| held.retain(|index| *index != other));
    }
    let describe = |index: usize| HeldStream {
        name: body.locals[index].name,
        span: body.locals[index].span,
        is_parameter: index < body.parameters,
    };
    held.into_iter().filter(|index| !body.captures.contains(index)).map(describe).collect()
}

fn launches_on_two(body: &Body) -> bool {
    let mut streams = body.blocks.iter().flat_map(|block| {
        block.instrs.iter().enumerate().filter_map(|(at, instr)| {
            let Op::Launch(launch) = &instr.op else { return None };
            let made = match block.maker(&launch.stream, at)? {
                (at, Instr { op: Op::Cast(from), .. }) => block.maker(from, at)?,
                made => made,
            };
            let (at, Instr { op: Op::Load { place, .. }, .. }) = made else { return None };
            Some(match (place.source, block.maker(place, at)) {
                (_, Some((_, Instr { op: Op::Part { offset, .. }, .. }))) => (None, *offset),
                (Source::Local(index), _) => (Some(index), 0),
                _ => return None,
            })
        })
    });
    streams.next().is_some_and(|first| streams.any(|other| other != first))
}

pub(crate) fn effect(instr: &Instr) -> Option<Effect> {
    match &instr.op {
        Op::Call(call) if let Callee::Model(modelled) = &call.callee => Some(modelled.model.effect),
        _ => None,
    }
}

/// The name of the function that it calls, or makes a value of.
pub(crate) fn named_function(program: &Program, instr: &Instr) -> Option<Symbol> {
    match &instr.op {
        Op::Call(call) => match &call.callee {
            Callee::Function(id) | Callee::Virtual(id) => Some(program.function(*id).name),
            Callee::Unseen(unseen) => Some(unseen.name),
            _ => None,
        },
        Op::Function(callable) => program.name_of(*callable),
        _ => None,
    }
}

/// Whether it is a launch, or a call of a GPU library.
pub(crate) fn calls_cuda(instr: &Instr) -> bool {
    match &instr.op {
        Op::Call(call) => match &call.callee {
            Callee::Model(modelled) => !modelled.model.on_host,
            Callee::Unseen(unseen) => cuda_lint_models::is_cuda_call(&unseen.name),
            _ => false,
        },
        op => matches!(op, Op::Launch(_)),
    }
}

/// As [`calls_cuda`] for a whole body, without the cost of lowering it.
pub(crate) fn names_cuda_call(function: &ast::Function, models: &Models) -> bool {
    let body = function.body.as_ref();
    body.is_some_and(|body| body.launches() > 0 || body.callees().iter().any(|name| models.is_gpu_call(*name)))
}

fn set_once(program: &Program, body: &Body) -> Vec<bool> {
    let is_scalar = |local: &cuda_lint_ir::Local| local.storage == Storage::Own && !program.unit.is_aggregate(local.ty);
    let mut found = Vec::from_iter(body.locals.iter().map(is_scalar));
    for block in &body.blocks {
        // The local that has begun, and is still to get its value.
        let mut begun = None;
        let mut exclude = |operand: &Operand| {
            if let Source::Local(index) = operand.source {
                found[index] = false
            }
        };
        for instr in &block.instrs {
            match &instr.op {
                Op::Begin(index, None) => {
                    begun.replace(*index).into_iter().for_each(|unset| exclude(&local(unset, instr)))
                }
                Op::Store { place, value, .. }
                    if begun.take_if(|index| place.source == Source::Local(*index)).is_some() =>
                {
                    exclude(value)
                }
                Op::Load { place, .. }
                    if place.source != Source::Local(begun.unwrap_or(usize::MAX))
                        && !matches!(place.source, Source::Local(index) if body.locals[index].ty != place.ty) => {}
                Op::Bind(index, place) => [&local(*index, instr), place].into_iter().for_each(&mut exclude),
                op => op.each_operand(&mut exclude),
            }
            // A library may set the variable that it is given the value of.
            if let (Op::Call(call), Some(Effect::Allocate | Effect::TwoPhaseWork)) = (&instr.op, effect(instr)) {
                call.args.iter().filter_map(|arg| arg.origin.as_ref()).for_each(&mut exclude);
            }
        }
        begun.into_iter().for_each(|unset| found[unset] = false);
        if let Exit::Return(Some(Operand { source: Source::Local(index), .. }), _) = block.exit {
            found[index] = false;
        }
    }
    found
}

fn local(index: usize, near: &Instr) -> Operand {
    Operand { source: Source::Local(index), ty: near.ty, span: near.span }
}

/// The loads that go straight into a test, or into a local that goes nowhere else.
fn tested_loads(body: &Body) -> FxHashSet<Span> {
    let (mut tested, mut only_tested, mut copies) = (FxHashSet::default(), FxHashMap::default(), Vec::new());
    for block in &body.blocks {
        for (at, instr) in block.instrs.iter().enumerate() {
            let Op::Load { place, .. } = instr.op else { continue };
            let is_test = at + 1 == block.instrs.len() && compares_with_zero(block, instr);
            tested.extend(is_test.then_some(place.span));
            if let Source::Local(index) = place.source {
                *only_tested.entry(index).or_insert(true) &= is_test;
            }
            let mut rest = block.instrs[at + 1..].iter().filter(|next| !matches!(next.op, Op::Begin(..)));
            if let Some(Op::Store { place: Operand { source: Source::Local(index), .. }, value, .. }) =
                rest.next().map(|next| &next.op)
            {
                copies.extend((value.source == Source::Register(instr.dest)).then_some((*index, place.span)));
            }
        }
    }
    tested.extend(copies.into_iter().filter(|(index, _)| only_tested.get(index) == Some(&true)).map(|(_, span)| span));
    tested
}

fn compares_with_zero(block: &Block, load: &Instr) -> bool {
    let Exit::Branch { test, .. } = &block.exit else { return false };
    let sides = [test.left.source, test.right.source];
    sides.contains(&Source::Register(load.dest)) && sides.contains(&Source::Int(0))
}
