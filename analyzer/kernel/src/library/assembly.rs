//! Inline PTX, by its opcodes.

use super::copies;
use crate::checks::copies::Channel;
use crate::code::Effects;
use crate::fault::Action;
use crate::run::Run;
use crate::values::{Taint, Value, WARP};
use cuda_lint_ir::assembly::{Instruction, Operand};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;

/// The opcodes that wait for no thread of another warp. Any other may, be it a barrier, a call or not PTX at all.
const WITHIN_WARP: &str = "abs activemask add addc alloca and applypriority atom bfe bfi bfind bmsk bra brev brkpt brx \
    clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 exit fence fma fns getctarank \
    griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max membar min mma mov movmatrix \
    mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux rem ret rsqrt sad selp set \
    setp shf shfl shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext tanh \
    tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 \
    vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor";

pub fn effects_of_instruction(instruction: &Instruction) -> Effects {
    static OPCODES: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| WITHIN_WARP.split_whitespace().collect());

    if instruction.is("cp.async") && !instruction.is("cp.async.mbarrier") || is_proxy_fence(instruction) {
        Effects::COPIES | Effects::STORES
    } else if instruction.is("bar.warp") {
        Effects::WAITS_FOR_WARP
    } else if !OPCODES.contains(instruction.opcode[0].as_str()) || instruction.is("cp.async.mbarrier") {
        Effects::WAITS_FOR_BLOCK | Effects::COPIES | Effects::STORES
    } else if instruction.is("st") || instruction.is("red") {
        Effects::STORES
    } else if instruction.has_modifier("sync") {
        Effects::WAITS_FOR_WARP
    } else if instruction.is("atom") || ["acquire", "relaxed", "volatile"].iter().any(|it| instruction.has_modifier(it))
    {
        Effects::POLLS
    } else {
        Effects::empty()
    }
}

fn is_proxy_fence(instruction: &Instruction) -> bool {
    instruction.is("fence.proxy.async")
}

/// `outputs` are places.
pub fn assembly(run: &mut Run, code: &[Instruction], outputs: &[(Value, Span)], inputs: &[Value], span: Span) {
    let operand = |instruction: &Instruction, at: usize| match *instruction.operands.get(at)? {
        Operand::Numbered(number) | Operand::Address(number) => inputs.get(number.checked_sub(outputs.len())?).cloned(),
        Operand::Number(number) => Some(Value::int(number, Type::INT)),
        _ => None,
    };
    let has_jump = code.iter().any(|it| it.is("bra") || it.is("brx"));
    let mut effects = Effects::empty();
    let mut is_followed = !code.is_empty();
    for instruction in code {
        if has_jump || !follow(run, instruction, |at| operand(instruction, at), span) {
            effects |= effects_of_instruction(instruction);
            is_followed &= instruction.is("setp");
        }
    }
    if !is_followed {
        inputs.iter().for_each(|input| _ = run.escape(input));
    }
    // The compiler keeps nothing in a register across an `asm` that may use memory.
    run.checks.trace.fence();
    let orders = |it: &Instruction| ["membar", "fence", "atom", "red"].iter().any(|opcode| it.is(opcode));
    if effects.contains(Effects::POLLS) || code.iter().any(orders) {
        run.checks.global.fence();
    }
    if effects.contains(Effects::COPIES) {
        run.checks.copies.forget();
    }
    if effects.contains(Effects::WAITS_FOR_BLOCK) || (effects.contains(Effects::POLLS) && has_jump) {
        run.profile.has_barrier |= code.iter().any(|it| it.is("bar") || it.is("barrier") || it.is("mbarrier"));
        run.possible_barrier();
    } else if effects.contains(Effects::WAITS_FOR_WARP) {
        run.checks.trace.warp_barrier();
    }
    let can_lock = code.iter().any(|it| it.is("atom") && (it.has_modifier("cas") || it.has_modifier("exch")));
    for (number, (place, span)) in outputs.iter().enumerate() {
        let value = lane_number(run, code, number, place).unwrap_or_else(|| run.state.unknowns.opaque(place.ty));
        // Lanes that exchange values may all end with the same.
        let mixed = Taint::MIXED.when(effects.contains(Effects::WAITS_FOR_WARP));
        run.store(place, value.tainted(mixed | Taint::LOCK.when(can_lock)), false, *span);
    }
    match code.iter().find(|it| it.is("exit") || it.is("trap") || it.is("ret")) {
        Some(end) if end.is("trap") => {
            run.fail(if end.is_predicated || has_jump { Taint::OPAQUE } else { Taint::empty() })
        }
        Some(end) if end.is("exit") && !end.is_predicated && !has_jump => run.state.paths.exit(),
        // We cannot tell which threads go on.
        Some(_) => run.has_ended = true,
        None => {}
    }
}

/// Carries out a copy, a wait for one or a barrier. False if it is none that we can follow.
fn follow(run: &mut Run, instruction: &Instruction, operand: impl Fn(usize) -> Option<Value>, span: Span) -> bool {
    let is_bulk = instruction.is("cp.async.bulk");
    let channel = if is_bulk { Channel::BulkGroups } else { Channel::Groups };
    let shared = |at: usize| operand(at).filter(Value::is_shared).map(|address| address.with_type(Type::CHAR));
    let has = |modifier| instruction.has_modifier(modifier);
    if instruction.is("ldmatrix") || instruction.is("stmatrix") {
        let is_load = instruction.is("ldmatrix");
        // Only the lanes that give a row's address count: eight for each matrix.
        let (lanes, active) = (
            if has("x4") {
                32
            } else if has("x2") {
                16
            } else {
                8
            },
            *run.state.paths.active(),
        );
        run.state.paths.activate(active.filter(|thread| thread % WARP < lanes));
        let action = if is_load { Action::Read } else { Action::Write };
        shared(usize::from(is_load)).inspect(|address| copies::need_alignment(run, address, 16, action, span));
        run.state.paths.activate(active);
        return false;
    }
    if instruction.is_predicated && !(instruction.is("cp.async.ca") || instruction.is("cp.async.cg")) {
        return false;
    }
    if is_proxy_fence(instruction) {
        run.checks.copies.fence(&run.state, &run.checks.trace);
    } else if instruction.is("griddepcontrol.wait") {
        run.checks.dependency.wait(&run.state, span);
    } else if instruction.is("bar.sync") || instruction.is("barrier.sync") || instruction.is("bar.cta.sync") {
        let active = run.state.paths.active();
        match operand(1).map(|count| count.common(active).filter(|_| !count.taint.intersects(Taint::UNFOUNDED))) {
            _ if operand(0).is_none_or(|id| id.common(active).is_none()) => return false,
            None if instruction.operands.len() == 1 && run.state.paths.diverged().is_none() => run.barrier(span),
            Some(Some(count)) if count == active.count() as i64 && run.state.geometry.is_as_launched => {
                match run.state.paths.diverged() {
                    Some(_) => run.checks.trace.group_barrier(&run.state),
                    None => run.barrier(span),
                }
            }
            _ => return false,
        }
    } else if instruction.is("mbarrier") && !has("try_wait") && !has("test_wait") {
        // An arrival may order other accesses, but it waits for no copy.
        run.profile.has_barrier = true;
        run.checks.trace.arrival(&run.state);
        operand(1).or(operand(0)).and_then(|it| it.target).inspect(|it| run.checks.trace.lose_track(Some(*it)));
    } else if !instruction.is("cp.async") || instruction.is("cp.async.mbarrier") {
        return false;
    } else if has("commit_group") {
        run.checks.copies.commit(&run.state, channel);
    } else if has("wait_group") {
        copies::wait(run, channel, Some(&operand(0).unwrap_or(Value::unknown(0, Type::INT, Taint::empty()))));
    } else if has("wait_all") {
        copies::wait(run, channel, None);
    } else if is_bulk {
        let is_store = has("bulk_group");
        // A tensor's map holds the size.
        let size = operand(2).filter(|_| !has("tensor"));
        let Some(place) = shared(usize::from(is_store)) else { return !has("prefetch") && is_store };
        copies::start(run, if is_store { channel } else { Channel::Barrier }, place, size.as_ref(), span);
    } else {
        let (Some(place), size) = (shared(0), operand(2)) else {
            return operand(0).is_none_or(|it| it.target.is_none());
        };
        // We cannot tell which threads make a predicated copy.
        if instruction.is_predicated {
            place.target.inspect(|target| run.forget(*target, Taint::DATA));
            return true;
        }
        let bytes = size.as_ref().and_then(|it| it.common(run.state.paths.active()));
        bytes.inspect(|bytes| copies::need_alignment(run, &place, *bytes, Action::Write, span));
        copies::start(run, channel, place, size.as_ref(), span);
    }
    true
}

/// An output that is one `mov` from a register that tells a thread's place in its warp.
fn lane_number(run: &Run, code: &[Instruction], output: usize, place: &Value) -> Option<Value> {
    let mut writers = code.iter().filter(|it| it.operands.first() == Some(&Operand::Numbered(output)));
    let only = writers.next().filter(|it| it.is("mov") && !it.is_predicated && writers.next().is_none())?;
    let Operand::Register(register) = only.operands.get(1)? else { return None };
    let of: fn(u32) -> u32 = match register.as_str() {
        "laneid" => |lane| lane,
        "lanemask_eq" => |lane| 1 << lane,
        "lanemask_lt" => |lane| !(u32::MAX << lane),
        "lanemask_le" => |lane| u32::MAX >> (31 - lane),
        "lanemask_ge" => |lane| u32::MAX << lane,
        "lanemask_gt" => |lane| u32::MAX << lane << 1,
        _ => return None,
    };
    let (state, ty) = (&run.state, place.ty);
    state
        .unit
        .is_integer(ty)
        .then(|| state.geometry.per_thread(ty, |it| state.unit.wrap(of((it % WARP) as u32).into(), ty)))
}
