//! Which calls are run with their caller's values, and which get the callee's summary.
//!
//! Every function is an entry of its own, so running a call adds only what the caller knows. The choice depends on
//! the callee and its arguments. Only a run that would repeat an earlier one of a heavy callee is left out.

use super::Host;
use crate::memory::{ObjectId, bytes};
use crate::path::Path;
use crate::run::{Invocation, Passed};
use crate::signature::{calls_cuda, effect, is_stream};
use crate::state::{Stream, Work};
use crate::summary::{Parameters, Summary};
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Block, Callee, Exit, FunctionId, Op, Passing, Program};
use cuda_lint_models::{Effect, Space};
use cuda_lint_numbers::{Poly, Sym};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Arg, Type, TypeKind, Unit};
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

/// Callees by how many calls they lead to. A thin one is as cheap to run as its summary is to apply; a light one is
/// run wherever that can say more than its summary; a heavier one only for a fault that the caller may cause in it.
const THIN_CALLS: u32 = 2;
const LIGHT_CALLS: u32 = 8;
const HEAVY_CALLS: u32 = 100;
/// For one that uses the GPU, only calls of others that do count: its logging and the like get their own summaries.
const LIGHT_GPU_CALLS: u32 = 32;

/// A guard against extreme input: past this many steps, a run applies summaries only, and counts as cut short.
const MAX_SPECIALISED_STEPS: usize = 500_000;
/// The instructions of a loop that only sets extents.
const MAX_AXIS_STEPS: usize = 128;
/// How many objects are looked at for what a call is given.
const MAX_REACHED: usize = 256;

/// What a file's runs have run so far.
#[derive(Default)]
pub(crate) struct Judged {
    /// The definitions of callees, each with a hash of what was known of its arguments.
    calls: RefCell<FxHashSet<(usize, u64)>>,
    /// Where the bodies of lambdas are written. A macro's copies of one count as one.
    lambdas: RefCell<FxHashSet<(Span, usize)>>,
}

impl Judged {
    pub fn has_lambda(&self, program: &Program, lambda: FunctionId) -> bool {
        self.lambdas.borrow().contains(&place(program, lambda))
    }
}

/// Lambdas that one macro writes share a span, so their addresses tell them apart.
fn place(program: &Program, lambda: FunctionId) -> (Span, usize) {
    let span = program.function(lambda).span;
    (span, if span.exact { 0 } else { address(program, lambda) })
}

fn address(program: &Program, id: FunctionId) -> usize {
    program.function(id).instance().map_or(0, |it| std::ptr::from_ref(it.function) as usize)
}

pub(super) fn should_run<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &Invocation) -> bool {
    let (program, judged) = (path.functions.program, &host.analyzer.judged);
    let function = program.function(call.function);
    if path.world.steps > MAX_SPECIALISED_STEPS {
        (host.is_cut_short, host.has_spent_steps) = (true, true);
        return function.is_hidden && path.at.depth < 4;
    }
    if function.is_lambda() {
        judged.lambdas.borrow_mut().insert(place(program, call.function));
    }
    if function.is_hidden || function.is_lambda() {
        return true;
    }
    let summary = path.functions.summary(call.function);
    if path.at.is_repeat {
        return summary.calls <= THIN_CALLS;
    }
    let result = function.instance().map_or(Type::UNKNOWN, |it| it.result);
    let gives_address = may_hold_address(path.unit, result);
    let is_output = |(index, arg): (usize, &Passed)| {
        summary.changes.meets(Parameters::one(index))
            && match arg.passing {
                Passing::Value => may_hold_address(path.unit, arg.ty),
                Passing::Place => true,
                // What a class holds by pointer can be written through a copy, but a container's elements are copied.
                Passing::Expiring => path.unit.as_record(arg.ty).is_none_or(|class| !path.unit.is_model(class)),
            }
    };
    let sets_argument = call.args.iter().enumerate().any(is_output)
        || (call.this.is_some() && (summary.changes.meets(Parameters::THIS) || function.is_constructor(path.unit)));
    let has_output = sets_argument || summary.globals.as_ref().is_none_or(|it| !it.is_empty());
    let is_heavy = if summary.uses_gpu { summary.gpu_calls > LIGHT_GPU_CALLS } else { summary.calls > HEAVY_CALLS };
    let is_light = !is_heavy && (summary.uses_gpu || summary.calls <= LIGHT_CALLS);
    let says_more = match summary.uses_gpu {
        // Nothing comes after it, and only a run from `main` judges how the program ends.
        _ if summary.never_returns && !host.from_main => false,
        // Such a run only asks what is stored, and a callee that stores to a member gets a run of its own.
        true if !host.analyzer.uses_invariants => {
            gives_address || sets_argument || (summary.manages && summary.names_holder)
        }
        false if !host.analyzer.uses_invariants => {
            gives_address || sets_argument || (has_output && result != Type::VOID)
        }
        true => {
            summary.calls <= THIN_CALLS
                || (summary.manages && (gives_address || sets_argument || summary.names_holder))
                || summary.captures
                || call.args.iter().filter(|arg| is_stream(path.unit, arg.ty)).count() > 1
                || (host.uses_gpu && is_query(&summary) && path.unit.is_integer(result))
                || cares_about_work(path, host)
        }
        false if host.uses_gpu => result != Type::VOID || has_output || summary.may_stop,
        false => gives_address && summary.calls <= THIN_CALLS,
    };
    if is_light && says_more {
        return true;
    }
    if !host.analyzer.uses_invariants {
        return false;
    }

    let known = knowledge(path, host, call, &summary, !is_heavy);
    if !is_heavy && known.is_some() {
        return true;
    }
    let bound = function.instance().map_or(Vec::new(), |it| path.unit.bound_arguments(it.scope));
    // The callee's own run has taken both ways of a flag.
    let is_telling = |arg: &Arg| matches!(arg, Arg::Value(2..)) || (!is_heavy && outline(path.unit, arg).is_some());
    (known.is_some() || (summary.uses_gpu && bound.iter().any(is_telling))) && {
        let context = (known, Vec::from_iter(bound.iter().map(|arg| outline(path.unit, arg))));
        judged.calls.borrow_mut().insert((address(program, call.function), FxBuildHasher.hash_one(context)))
    }
}

/// It only asks the runtime something, such as a limit that a launch may be made from.
fn is_query(summary: &Summary) -> bool {
    summary.calls <= LIGHT_CALLS
        && !(summary.manages || summary.issues_work || summary.synchronises || summary.sets_device)
}

fn may_hold_address(unit: &Unit, ty: Type) -> bool {
    !unit.is_integer(ty) && !matches!(unit.kind(ty), TypeKind::Void | TypeKind::Float { .. })
}

/// A hash of a known template argument, down to the values that a class was given. Classes that differ only in the
/// classes that they were given count as one: a library's tests make thousands of those.
fn outline(unit: &Unit, arg: &Arg) -> Option<u64> {
    match arg {
        Arg::Value(value) => Some(FxBuildHasher.hash_one(value)),
        Arg::Type(ty) => match unit.kind(*ty) {
            TypeKind::Unknown | TypeKind::Opaque(_) => None,
            TypeKind::Record(record) => {
                let record = unit.record(record);
                let is_plain = |arg: &&Arg| !matches!(arg, Arg::Type(ty) if unit.as_record(*ty).is_some());
                let values = Vec::from_iter(record.args.iter().filter(is_plain).map(|arg| outline(unit, arg)));
                Some(FxBuildHasher.hash_one((std::ptr::from_ref(record.definition), values)))
            }
            _ => Some(FxBuildHasher.hash_one(ty)),
        },
        _ => None,
    }
}

/// Whether it matters to the caller which work a callee leaves pending, or waits for.
fn cares_about_work(path: &Path, host: &Host) -> bool {
    let is_exposed = |id| matches!(path.object(id).space, Space::Pinned | Space::Managed) || path.usage(id).registered;
    let is_at_risk = |work: &Rc<Work>| {
        matches!(work.stream, Stream::Created { .. }) || work.touches.iter().any(|it| is_exposed(it.object))
    };
    host.from_main
        || host.unloading.is_some()
        || path.state.streams.capture.is_some()
        || host.has_met_shared_memory
        || host.clock_readings > 0
        || path.state.streams.pending.iter().any(is_at_risk)
}

/// A hash of what the caller knows, and the callee's own run does not, that may lead to a fault in it.
/// Unless `looks_deep`, live memory counts only if it is given directly: the invariants of members speak for the rest.
fn knowledge<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &Invocation,
    summary: &Summary,
    looks_deep: bool,
) -> Option<u64> {
    let (mut hasher, mut is_known, mut unknowns) = (FxHasher::default(), false, Vec::new());
    let args = call.args.iter().enumerate().map(|(index, arg)| (Parameters::one(index), arg));
    let mut waiting = Vec::new();
    for (parameter, arg) in args.chain(call.this.iter().map(|this| (Parameters::THIS, this))) {
        if let (Value::Pointer(pointer), false) = (arg.peek(path), summary.uses_gpu) {
            host.learn(path, pointer.object);
        }
        // What the caller has checked of a tensor, or done to it, bears on the callee's launches.
        if summary.issues_work && super::is_tensor(path.unit, arg.ty) {
            is_known = true;
            path.entry.id.hash(&mut hasher);
        }
        let level = usize::from(!arg.is_place() || (path.unit.is_aggregate(arg.ty) && !looks_deep));
        waiting.push((arg.value.clone(), summary.needs.meets(parameter) && (level == 0 || !arg.is_place()), level));
    }
    let globals = summary.globals.iter().flatten().filter_map(|name| path.world.globals.get(name)).flatten();
    waiting.extend(globals.map(|(_, id)| (Value::pointer(*id, Type::VOID), false, 1)));
    let mut seen = FxHashSet::default();
    // A value at level 0 is the address of a variable, and at level 1 what the callee is given.
    while let Some((value, is_needed, level)) = waiting.pop() {
        let (is_used, position) = (is_needed && level == 1, waiting.len());
        let mut note = |what: (u8, i64)| {
            is_known = true;
            (position, what).hash(&mut hasher);
        };
        match &value {
            Value::Int(int) if is_used && int.measure.is_bytes() => note((0, form(&int.poly, &mut unknowns))),
            Value::Int(int) if is_used => int.poly.as_constant().into_iter().for_each(|constant| note((1, constant))),
            Value::Undefined if is_used => note((2, 0)),
            Value::Function(id, _)
                if let Some(lambda) = path.functions.program.lambda(*id)
                    && path.functions.summary(lambda).uses_gpu =>
            {
                note((3, address(path.functions.program, lambda) as i64))
            }
            _ => {}
        }
        for pointer in path.targets(&value) {
            let object = path.object(pointer.object);
            let is_in_use = is_of_interest(path, pointer.object, level == 1, looks_deep, summary.uses_gpu);

            if is_in_use || (is_used && object.space.is_pageable() && !object.read_only) {
                let size = object.size.as_ref().map(|size| form(&size.poly, &mut unknowns));
                note((4 + object.space as u8, size.unwrap_or(-1)));
                note((
                    u8::from(path.freed(pointer.object).is_some()) + 2 * u8::from(is_in_flight(path, pointer.object)),
                    pointer.offset.constant_part(),
                ));
                note((u8::from(path.usage(pointer.object).written), i64::from(pointer.scaled().is_some())));
            }
            if seen.len() < MAX_REACHED && seen.insert(pointer.object) {
                let held = bytes::held(path, &Pointer::to(pointer.object, Type::VOID), None);
                waiting.extend(held.into_iter().map(|value| (value, is_needed, level + 1)));
            }
        }
    }
    is_known.then(|| hasher.finish())
}

/// A hash of a number in which its unknowns are told apart only by the order in which they were met.
fn form(number: &Poly, met: &mut Vec<Sym>) -> i64 {
    let mut hasher = FxHasher::default();
    number.terms().iter().for_each(|(product, factor)| (product.len(), factor).hash(&mut hasher));
    for sym in number.syms() {
        met.extend((!met.contains(&sym)).then_some(sym));
        met.iter().position(|other| *other == sym).hash(&mut hasher);
    }
    number.constant_part().hash(&mut hasher);
    hasher.finish() as i64
}

/// Whether the object is in a state that the callee's own run cannot know of.
fn is_of_interest(path: &Path, id: ObjectId, is_direct: bool, looks_deep: bool, uses_gpu: bool) -> bool {
    let object = path.object(id);
    let is_on_gpu = object.space.is_cuda() || object.space == Space::Symbol;
    path.freed(id).is_some()
        || is_in_flight(path, id)
        || (object.tensor.is_some() && uses_gpu)
        || (is_on_gpu && if object.distinct { is_direct || looks_deep } else { is_direct && !uses_gpu })
}

fn is_in_flight(path: &Path, id: ObjectId) -> bool {
    path.state.streams.pending.iter().any(|work| work.touches.iter().any(|touch| touch.object == id))
}

/// Whether a loop handles memory or the GPU, so that what one round does may matter to the next.
pub(super) fn wants_rounds<'p>(
    path: &Path<'_, 'p>,
    host: &Host<'_, '_, 'p>,
    blocks: &[Block<'p>],
    assigns: bool,
) -> bool {
    // From `main` the values are known, so a loop that builds a table is worth its rounds.
    if !host.uses_gpu || !host.analyzer.uses_invariants {
        return false;
    }
    let values_are_known = host.from_main && path.at.guessed_rounds == 0;
    let matters = |instr: &cuda_lint_ir::Instr<'p>| match &instr.op {
        _ if calls_cuda(instr) || matches!(effect(instr), Some(Effect::Allocate | Effect::Free | Effect::Copy)) => true,
        Op::New { .. } | Op::Delete { .. } => true,
        Op::Call(call) => match call.callee {
            Callee::Function(id) | Callee::Virtual(id) => values_are_known || path.functions.summary(id).uses_gpu,
            Callee::Closure(..) | Callee::Value(_) => true,
            _ => false,
        },
        _ => false,
    };
    let is_eventful = || blocks.iter().flat_map(|block| &block.instrs).any(matters);
    path.world.steps <= MAX_SPECIALISED_STEPS
        && (!path.state.streams.pending.is_empty()
            || (!assigns && host.from_main)
            || is_over_axes(blocks)
            || is_eventful())
}

/// A short loop over a few axes, as sets the extents that a launch is made from.
fn is_over_axes(blocks: &[Block]) -> bool {
    let is_few = matches!(&blocks[0].exit, Exit::Branch { test, .. } if matches!(test.right.as_int(), Some(2..=4)));
    is_few && blocks.iter().map(|block| block.instrs.len()).sum::<usize>() <= MAX_AXIS_STEPS
}
