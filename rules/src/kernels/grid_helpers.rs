//! A function that works out a grid for others to launch, and checks it against a limit that is too high.

use super::launch_config::MAX_GRID;
use super::launch_limits::{AXES, NEAR};
use super::wording::label;
use crate::{Diagnostic, Rule};
use cuda_lint_ir::{BinaryOp, Block, Body, Exit, Op, Operand, Program, Source};

/// A body with a launch is left to the checks of that launch.
pub(crate) fn check(body: &Body, program: &Program) -> Option<Diagnostic> {
    let found = body.blocks.iter().find_map(|block| too_high(block, program))?;
    body.instrs().all(|instr| !matches!(instr.op, Op::Launch(_))).then_some(found)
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
    let limit = Some(MAX_GRID[1]).filter(|limit| (limit + 1..=NEAR * limit).contains(&most))?;
    let Op::Load { place, .. } = made(block, size)? else { return None };
    let &Op::Part { whole, offset: offset @ (4 | 8), .. } = made(block, place)? else { return None };
    (program.unit.spell(whole.ty) == "dim3").then(|| Diagnostic {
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

/// The operation of this block that gives an operand.
fn made<'b, 'p>(block: &'b Block<'p>, operand: &Operand) -> Option<&'b Op<'p>> {
    let computes = |op: &Op| !matches!(op, Op::Begin(..) | Op::End(_) | Op::Store { .. });
    let instr = block.instrs.iter().rfind(|it| operand.source == Source::Register(it.dest) && computes(&it.op))?;
    match &instr.op {
        Op::Cast(from) if from.source != operand.source => made(block, from),
        op => Some(op),
    }
}
