//! Inline PTX, by its opcodes.

use crate::code::Effects;
use crate::run::Run;
use crate::values::{Taint, Value, WARP};
use cuda_lint_ir::assembly::{Instruction, Operand};
use cuda_lint_preprocess::Span;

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

    if instruction.is("bar.warp") {
        Effects::WAITS_FOR_WARP
    } else if !OPCODES.contains(instruction.opcode[0].as_str()) || instruction.is("cp.async.mbarrier") {
        Effects::WAITS_FOR_BLOCK
    } else if instruction.has_modifier("sync") {
        Effects::WAITS_FOR_WARP
    } else if instruction.is("atom") || ["acquire", "relaxed", "volatile"].iter().any(|it| instruction.has_modifier(it))
    {
        Effects::POLLS
    } else {
        Effects::empty()
    }
}

/// `outputs` are places.
pub fn assembly(run: &mut Run, code: &[Instruction], outputs: &[(Value, Span)]) {
    // The compiler keeps nothing in a register across an `asm` that may use memory.
    run.checks.trace.fence();
    let effects = code.iter().fold(Effects::empty(), |all, it| all | effects_of_instruction(it));
    let has_jump = code.iter().any(|it| it.is("bra") || it.is("brx"));
    if effects.contains(Effects::WAITS_FOR_BLOCK) || (effects.contains(Effects::POLLS) && has_jump) {
        run.profile.has_barrier |= code.iter().any(|it| it.is("bar") || it.is("barrier") || it.is("mbarrier"));
        run.checks.trace.possible_barrier();
    } else if effects.contains(Effects::WAITS_FOR_WARP) {
        run.checks.trace.warp_barrier();
    }
    let can_lock = code.iter().any(|it| it.is("atom") && (it.has_modifier("cas") || it.has_modifier("exch")));
    for (number, (place, span)) in outputs.iter().enumerate() {
        let value = lane_number(run, code, number, place).unwrap_or_else(|| run.state.unknowns.opaque(place.ty));
        run.store(place, if can_lock { value.tainted(Taint::LOCK) } else { value }, false, *span);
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
