//! What a function makes, lends to code that we cannot read, and never releases.
//!
//! Such code may take a pointer over. It is shown to borrow when the function gives it another, and releases that itself.

use super::flows::{Act, Flows, Place, Root};
use super::{Acquired, Unreleased};
use crate::functions::Functions;
use cuda_lint_ir::{Argument, Callee, FunctionId, Instr, Op};
use cuda_lint_preprocess::View;
use cuda_lint_sema::{Type, TypeKind};

fn made(place: &Place) -> Option<Acquired> {
    if let (Root::Made(acquired), true) = (place.root, place.fields.is_empty()) { Some(acquired) } else { None }
}

/// Whether the function's own text has a call that may give it something new. That is far cheaper than its flows.
fn may_receive(functions: &Functions, function: FunctionId) -> bool {
    let (program, unit) = (functions.program, functions.program.unit);
    let is_wide = |ty: Type| {
        use TypeKind::{Bool, Enum, Float, Int, Void};
        !matches!(unit.kind(ty), Void | Bool | Float { .. } | Enum { .. } | Int { bytes: ..8, .. })
    };
    let can_be_set = |arg: &Argument| match arg.is_place() {
        true => is_wide(arg.operand.ty),
        false => is_wide(unit.element(arg.operand.ty).unwrap_or(arg.operand.ty)),
    };
    let receives = |instr: &Instr| match &instr.op {
        Op::Closure(id, _) => program.lambda(*id).is_some_and(|lambda| functions.summary(lambda).manages),
        Op::Call(call) => match &call.callee {
            Callee::Model(it) => it.model.acquires(),
            Callee::Function(id) | Callee::Virtual(id) => {
                (is_wide(instr.ty) || call.args.iter().any(can_be_set)) && functions.summary(*id).manages
            }
            _ => false,
        },
        _ => false,
    };
    program.body(function, View::Host).is_some_and(|body| body.instrs().any(receives))
}

pub(crate) fn unreleased(functions: &Functions, function: FunctionId) -> Vec<Unreleased> {
    let (project, summary) = (functions.program.unit.project(), functions.summary(function));
    // What a program loses at its end is no leak, and only a run from its `main` can tell.
    if !summary.allocates || project.defines_main(functions.program.unit.root()) || !may_receive(functions, function) {
        return Vec::new();
    }
    let Some(acts) = Flows::new(functions).of(function) else { return Vec::new() };
    let release_of = |acquired: Acquired| {
        acts.list.iter().find_map(|act| match act {
            Act::Release(place, _) if place.root == Root::Made(acquired) => Some(acquired),
            _ => None,
        })
    };
    let borrower = |callee| {
        acts.list.iter().find_map(|act| match act {
            Act::HandOn(place, other) | Act::Lend(place, other) if Some(callee) == *other => release_of(made(place)?),
            _ => None,
        })
    };
    let judge = |acquired: Acquired| {
        let is_own = |place: &Place| place.root == Root::Made(acquired);
        let mut sibling = None;
        for act in &acts.list {
            match act {
                Act::HandOn(place, callee) | Act::Lend(place, callee) if is_own(place) => {
                    sibling = Some(borrower((*callee)?)?)
                }
                Act::Release(place, _) | Act::Copy(place, _) if is_own(place) => return None,
                _ => {}
            }
        }
        (!acts.result.iter().any(is_own)).then_some(Unreleased { acquired, sibling: sibling?.call })
    };
    let body = functions.program.function(function).instance().and_then(|it| Some(it.function.body.as_ref()?.span()));
    acts.made.iter().copied().filter(|it| body.is_some_and(|body| body.contains(it.call))).filter_map(judge).collect()
}
