//! Shuffles, votes and tensor-core calls.

use super::Call;
use crate::fault::MaskFault;
use crate::run::Run;
use crate::state::{Source, State, arithmetic};
use crate::values::{Lanes, Mask, Taint, Value, WARP};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::DeviceEffect;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;

pub fn active_mask(state: &State) -> Value {
    if state.geometry.launch.is_hip {
        return Value::opaque(Type::UNKNOWN);
    }
    let lanes = |thread: usize| state.paths.active().warp(thread / WARP).into();
    state.geometry.per_thread(Type::UNSIGNED, lanes).tainted(state.paths.control())
}

pub fn exchange(run: &mut Run, effect: DeviceEffect, is_masked: bool, call: &Call, args: &[Value]) -> Value {
    let (mask, args) = args.split_at(usize::from(is_masked).min(args.len()));
    let width = args.get(2).filter(|_| effect.is_shuffle());
    run.checks.masks.call(&run.state, call.name, mask.first(), width, call.span);
    run.checks.trace.warp_barrier();
    let state = &mut run.state;
    let args = Vec::from_iter(args.iter().map(|arg| state.unknowns.concretize(arg, None).into_owned()));
    let taint = args.iter().fold(Taint::empty(), |all, arg| all | arg.taint);
    let (active, is_known) = (state.paths.active(), args.iter().all(Value::is_exact));
    let is_vote = matches!(effect, DeviceEffect::Ballot | DeviceEffect::VoteAny | DeviceEffect::VoteAll);
    let mut result = match &args[..] {
        [] => Value::opaque(call.result),
        // The width of a warp is not known there.
        [value, ..] if state.geometry.launch.is_hip => state.unknowns.opaque(value.ty).tainted(Taint::MIXED),
        [vote] if is_vote && is_known => {
            let votes = vote.lanes.nonzero(*active);
            let result = |thread: usize| match (effect, votes.warp(thread / WARP)) {
                (DeviceEffect::Ballot, votes) => votes.into(),
                (DeviceEffect::VoteAny, votes) => (votes != 0).into(),
                (_, votes) => (votes == active.warp(thread / WARP)).into(),
            };
            state.geometry.per_thread(Type::UNSIGNED, result).tainted(taint)
        }
        [value, from, rest @ ..] if effect.is_shuffle() && is_known => {
            let (threads, width) = (state.geometry.threads, rest.first().map_or(WARP as i64, |it| it.lanes.at(0)));
            let source = |thread: usize| source(effect, thread, from.lanes.at(thread), width).min(threads - 1);
            // What a lane in another branch offers is not known.
            let is_whole = active.threads().all(|thread| active.has(source(thread)));
            let taint = taint | state.geometry.shape_taint() | if is_whole { Taint::empty() } else { Taint::OPAQUE };
            Value { lanes: Lanes::from_fn(threads, |thread| value.lanes.at(source(thread))), taint, ..value.clone() }
        }
        [value, ..] => {
            let origin = if value.is_data() { Taint::DATA } else { Taint::OPAQUE };
            state.unknowns.fresh(if is_vote { Type::UNSIGNED } else { value.ty }, origin | Taint::VARIES | Taint::MIXED)
        }
    };
    result.taint -= Taint::SPARE;
    if effect.is_shuffle() && !result.is_exact() && args.len() > 1 && args[1..].iter().all(Value::is_exact) {
        let garbage = shuffled_garbage(run, effect, call, &args);
        run.state.garbage.mark(&mut result, garbage);
    }
    result
}

/// Garbage moves with its value, and a lane that the block does not have gives more.
fn shuffled_garbage(run: &mut Run, shuffle: DeviceEffect, call: &Call, args: &[Value]) -> Option<(Mask, usize)> {
    let (state, width) = (&run.state, args.get(2).map_or(WARP as i64, |it| it.lanes.at(0)));
    let (threads, active) = (state.geometry.threads, state.paths.active());
    let from = |thread: usize| source(shuffle, thread, args[1].lanes.at(thread), width);
    let is_sure = state.geometry.is_witnessed(args[1..].iter().fold(state.paths.control(), |all, it| all | it.taint));
    let alive = state.paths.alive();
    let has_gap = (threads % WARP != 0 || alive.count() < threads)
        && is_sure
        && state.geometry.is_as_launched
        && !state.geometry.launch.is_hip;
    let is_gone = |thread: usize| thread >= threads || !alive.has(thread);
    let missing = if has_gap { active.filter(|thread| is_gone(from(thread))) } else { Mask::NONE };
    if let Some((garbage, source)) = state.garbage.of(&args[0]) {
        return Some((missing | active.filter(|it| from(it) < threads && garbage.has(from(it))), source));
    }
    let first = missing.first()?;
    let (thread, inputs) = (state.geometry.coordinates(first), state.paths.control().inputs());
    let fault = if from(first) < threads {
        MaskFault::Exited { thread, inputs }
    } else {
        MaskFault::Missing { thread, threads }
    };
    // A helper in another file serves other kernels, with other blocks.
    let own = state.callers.visible(call.span);
    let place = state.callers.outermost.filter(|outer| outer.file != own.file).unwrap_or(own);
    let source = Source::Shuffle { call: place, name: call.name, fault };
    Some((missing, run.garbage_from(source)))
}

/// The thread whose value a shuffle gives to this one.
fn source(shuffle: DeviceEffect, thread: usize, from: i64, width: i64) -> usize {
    let (width, lane) = (width.clamp(1, WARP as i64), (thread % WARP) as i64);
    let group = lane - lane % width;
    // An xor may reach into an earlier group of lanes, but not into a later one.
    let (other, first) = match shuffle {
        DeviceEffect::ShuffleUp => (lane.wrapping_sub(from), group),
        DeviceEffect::ShuffleDown => (lane.wrapping_add(from), group),
        DeviceEffect::ShuffleXor => (lane ^ from, 0),
        _ => (group + from.rem_euclid(width), group),
    };
    if (first..group + width).contains(&other) { thread - lane as usize + other as usize } else { thread }
}

/// A warp reads or writes a tile. Whatever its shape, it has 4 lines of 4 elements.
pub fn matrix(run: &mut Run, pointer: &Value, pitch: &Value, writes: bool, span: Span) {
    let (unit, state) = (run.state.unit, &mut run.state);
    // Integers may be packed bits or nibbles, which the pitch then counts.
    let may_be_packed = !writes && unit.element(pointer.ty).is_none_or(|it| unit.is_integer(it) || it == Type::VOID);
    let [line, column] = [|lane| lane / 8, |lane| lane % 4].map(|of: fn(usize) -> usize| {
        let lanes = Lanes::from_fn(state.geometry.threads, |it| if may_be_packed { 0 } else { of(it % WARP) as i64 });
        Value::exact(lanes, Type::INT, Taint::empty())
    });
    let start = arithmetic::binary(state, BinaryOp::Mul, &line, pitch);
    let index = arithmetic::binary(state, BinaryOp::Add, &start, &column);
    let element = arithmetic::offset(state, pointer, &index, 1);
    let element = state.pointee(element);
    run.checks.trace.warp_barrier();
    match writes {
        true => run.store_at_least(&element, span),
        false => _ = run.load(&element, false, span),
    }
    run.checks.trace.warp_barrier();
}
