//! A function that works out a grid for others to launch, and checks it against a limit that is one too high.

use super::launch_config::MAX_GRID;
use super::launch_limits::AXES;
use super::wording::label;
use crate::{Diagnostic, Rule};
use cuda_lint_ir::{BinaryOp, Block, Body, Exit, Local, Op, Operand, Program};
use cuda_lint_sema::Type;

/// A body with a launch is left to the checks of that launch. A lone `dim3` may be any extent, but a grid comes with its
/// block or cluster.
pub(crate) fn check(body: &Body, program: &Program) -> Option<Diagnostic> {
    let found = body.blocks.iter().find_map(|block| too_high(block, program))?;
    let is_shape = |it: &&Local| !it.name.is_empty() && is_dim3(program, program.unit.element(it.ty).unwrap_or(it.ty));
    let has_shapes = body.locals.iter().filter(is_shape).count() > 1;
    (has_shapes && body.instrs().all(|instr| !matches!(instr.op, Op::Launch(_)))).then_some(found)
}

fn is_dim3(program: &Program, ty: Type) -> bool {
    program.unit.as_record(ty).is_some_and(|class| program.unit.record(class).name == "dim3")
}

fn too_high(block: &Block, program: &Program) -> Option<Diagnostic> {
    let Exit::Branch { test, span, .. } = &block.exit else { return None };
    // The greatest size on the lower side of the test.
    let (size, most) = match (test.op, test.left.as_int(), test.right.as_int()) {
        (BinaryOp::Le | BinaryOp::Gt, None, Some(limit)) => (&test.left, limit),
        (BinaryOp::Lt | BinaryOp::Ge, None, Some(limit)) => (&test.left, limit.checked_sub(1)?),
        (BinaryOp::Ge | BinaryOp::Lt, Some(limit), None) => (&test.right, limit),
        (BinaryOp::Gt | BinaryOp::Le, Some(limit), None) => (&test.right, limit.checked_sub(1)?),
        _ => return None,
    };
    let limit = Some(MAX_GRID[1]).filter(|limit| most == limit + 1)?;
    let (at, Op::Load { place, .. }) = uncast(block, size, block.instrs.len())? else { return None };
    let (_, &Op::Part { whole, offset: offset @ (4 | 8), .. }) = uncast(block, place, at)? else { return None };
    is_dim3(program, whole.ty).then(|| Diagnostic {
        rule: Rule::LaunchConfig,
        message: format!("this test lets a grid's {} be {most}, and the limit is {limit}", AXES[offset as usize / 4]),
        primary: label(*span, "the bound is too high"),
        related: Vec::new(),
        symptom: "a launch with such a grid never runs, and only `cudaGetLastError` tells".into(),
        help: format!("allow at most {limit}"),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    })
}

/// The operation that gives an operand, under any casts, and where it is.
fn uncast<'b, 'p>(block: &'b Block<'p>, operand: &Operand, before: usize) -> Option<(usize, &'b Op<'p>)> {
    let (at, instr) = block.maker(operand, before)?;
    match &instr.op {
        Op::Cast(from) => uncast(block, from, at),
        op => Some((at, op)),
    }
}
