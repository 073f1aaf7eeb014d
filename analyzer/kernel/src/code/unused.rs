//! Reads whose value no thread can use.

use cuda_lint_ir::{BlockId, Body, Exit, Instr, LocalIndex, Op, Operand, Source};
use cuda_lint_preprocess::Span;

/// The places that are read only to initialise a variable which every path overwrites, or never looks at.
pub(super) fn reads(body: &Body) -> Vec<Span> {
    let mut found = Vec::new();
    for (id, block) in body.blocks.iter().enumerate() {
        for (at, pair) in block.instrs.windows(2).enumerate() {
            let mut statement = block.instrs[..at].iter().rev().take_while(|it| !it.ends_statement);
            if let Op::Load { place, is_volatile: false } = pair[0].op
                && let Op::Store { place: Operand { source: Source::Local(local), .. }, value, .. } = pair[1].op
                && matches!(place.source, Source::Register(_))
                && value.source == Source::Register(pair[0].dest)
                && statement.any(|it| matches!(it.op, Op::Begin(begun, _) if begun == local))
                && !is_used(body, local, id, at + 2)
            {
                found.push(place.span);
            }
        }
    }
    found
}

/// Whether a path from this instruction names a local before it assigns it.
fn is_used(body: &Body, local: LocalIndex, block: BlockId, from: usize) -> bool {
    let is_local = |operand: &Operand| operand.source == Source::Local(local);
    let outcome = |instr: &Instr| match &instr.op {
        Op::Store { place, update: None, .. } if is_local(place) && place.ty == body.locals[local].ty => Some(false),
        op => {
            let mut names = false;
            op.each_operand(&mut |operand| names |= is_local(operand));
            names.then_some(true)
        }
    };
    let (mut waiting, mut seen) = (vec![(block, from)], Vec::new());
    while let Some((id, from)) = waiting.pop() {
        match (body.blocks[id].instrs[from..].iter().find_map(outcome), &body.blocks[id].exit) {
            (Some(true), _) => return true,
            (Some(false), _) => {}
            (None, Exit::Return(Some(result), _)) if is_local(result) => return true,
            (None, exit) => {
                for to in exit.targets() {
                    if !seen.contains(&to) {
                        seen.push(to);
                        waiting.push((to, 0));
                    }
                }
            }
        }
    }
    false
}
