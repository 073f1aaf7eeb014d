//! Things that are to be made on first use, under a flag that nothing sets.

use super::{Acquired, Remade};
use crate::functions::Functions;
use crate::invariants::mentioning;
use cuda_lint_ir::{BinaryOp, Block, Body, Callee, Exit, FunctionId, Instr, Op, Operand, Source, Storage};
use cuda_lint_models::Role;
use cuda_lint_preprocess::View;
use cuda_lint_sema::{Global, has_initial_value};

/// The global or static that an operand names.
pub(super) fn named<'p>(body: &Body<'p>, block: &Block<'p>, operand: &Operand, before: usize) -> Option<Global<'p>> {
    let Source::Local(alias) = operand.source else {
        return if let Op::Global(global) = block.maker(operand, before)?.1.op { Some(global) } else { None };
    };
    body.blocks.iter().filter(|_| body.locals[alias].storage == Storage::Alias).find_map(|block| {
        block.instrs.iter().enumerate().find_map(|(at, instr)| match &instr.op {
            Op::Bind(index, place @ Operand { source: Source::Register(_), .. }) if *index == alias => {
                named(body, block, place, at)
            }
            _ => None,
        })
    })
}

/// The one that an operand is read from, or points to.
fn behind<'p>(body: &Body<'p>, block: &Block<'p>, operand: &Operand, before: usize) -> Option<Global<'p>> {
    match block.maker(operand, before) {
        Some((at, Instr { op: Op::Load { place: from, .. } | Op::AddressOf { place: from, .. }, .. })) => {
            named(body, block, from, at)
        }
        Some((at, Instr { op: Op::Cast(from), .. })) => behind(body, block, from, at),
        _ => None,
    }
}

/// Whether the body does more with the flag than read it and clear it.
fn may_set(body: &Body, flag: Global) -> bool {
    let name = flag.variable.name.last().name;
    body.blocks.iter().any(|block| {
        block.instrs.iter().enumerate().any(|(at, instr)| {
            let mut is_named = false;
            instr.op.each_operand(&mut |operand| {
                is_named |= named(body, block, operand, at).is_some_and(|it| it.variable.name.last().name == name)
            });
            match &instr.op {
                Op::Load { .. } | Op::IsFirstUse(_) | Op::Zero(_) | Op::Bind(..) => false,
                Op::Store { value, .. } => is_named && value.as_int() != Some(0),
                Op::Unparsed { names, .. } => names.contains(&name),
                _ => is_named,
            }
        })
    })
}

fn is_never_set(functions: &Functions, body: &Body, flag: Global) -> bool {
    let (summaries, unit, variable) = (&functions.summaries, functions.program.unit, flag.variable);
    if !variable.is_static || variable.is_constant() || has_initial_value(variable) || may_set(body, flag) {
        return false;
    }
    let is_reader = |user| {
        let body = summaries.at_home(user).and_then(|(program, id)| program.body(id, View::Host));
        body.is_some_and(|body| !may_set(&body, flag))
    };
    let users = || mentioning(summaries, unit.project(), variable.name.last().name);
    !unit.is_namespace(flag.scope) && !body.instrs().any(|it| matches!(it.op, Op::Closure(..))) && body.this.is_none()
        || users().is_some_and(|users| users.len() <= super::MAX_USERS && users.into_iter().all(is_reader))
}

pub(crate) fn remade(functions: &Functions, function: FunctionId) -> Vec<Remade> {
    let (program, unit) = (functions.program, functions.program.unit);
    let Some(body) = program.body(function, View::Host).filter(|_| !program.function(function).is_main(unit)) else {
        return Vec::new();
    };
    let releases = |it: &Instr| matches!(&it.op, Op::Call(call) if matches!(&call.callee, Callee::Model(it) if it.model.releases()));
    let guarded = |(id, block): (usize, &Block)| {
        let Exit::Branch { test, span, then, otherwise } = &block.exit else { return None };
        let arm = match (test.op, test.right.as_int()) {
            (BinaryOp::Eq, Some(0)) => *then,
            (BinaryOp::Ne, Some(0)) => *otherwise,
            _ => return None,
        };
        let flag = behind(&body, block, &test.left, block.instrs.len())
            .filter(|_| unit.is_integer(test.left.ty) && arm > id)?;
        // A checking macro puts its call a few blocks in.
        let straight = std::iter::successors(Some(arm), |at| match body.blocks[*at].exit {
            Exit::Jump(next) if next == at + 1 => Some(next),
            _ => None,
        });
        let acquired = straight.map(|at| &body.blocks[at]).find_map(|arm| {
            arm.instrs.iter().enumerate().find_map(|(at, instr)| {
                let Op::Call(call) = &instr.op else { return None };
                let Callee::Model(it) = &call.callee else { return None };
                let out = call.args.get(it.model.position(Role::Out).filter(|_| it.model.acquires())?)?;
                behind(&body, arm, &out.operand, at)?;
                Some(Acquired { span: instr.span, call: instr.span, allocator: it.model.allocator })
            })
        })?;
        (!body.instrs().any(releases) && is_never_set(functions, &body, flag)).then(|| Remade {
            acquired,
            flag: flag.variable.name.last().name,
            test: *span,
        })
    };
    body.blocks.iter().enumerate().filter_map(guarded).collect()
}
