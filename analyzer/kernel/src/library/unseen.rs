//! Calls that cannot be followed and have no model.

use super::{Argument, Call};
use crate::run::Run;
use crate::state::arithmetic;
use crate::values::{Space, Taint, Value};
use cuda_lint_ir::{Unseen, UnseenKind};
use cuda_lint_sema::{Type, TypeKind};

/// Any function may hold a barrier. Operators, constructors and the C++ library only compute, unless they are given
/// the means to do more.
pub fn may_wait(callee: &Unseen) -> bool {
    match callee.kind {
        UnseenKind::Operator => callee.name == "operator()",
        UnseenKind::Constructor => false,
        _ => !callee.is_standard,
    }
}

pub fn unseen(run: &mut Run, callee: &Unseen, call: &Call) -> Value {
    match (&callee.kind, &call.args[..]) {
        (UnseenKind::Operator, [first, rest @ ..]) if !may_wait(callee) => operator(run, call, first, rest),
        (UnseenKind::Constructor, args) => {
            let value = match args {
                [only] if !is_storage(run, only) && (only.is_place || only.value.space() != Some(Space::Private)) => {
                    let value = only.read(run);
                    arithmetic::cast(&mut run.state, value, call.this.as_ref().map_or(call.result, |this| this.ty))
                }
                _ => with_arguments(run, call, false),
            };
            let Some(this) = &call.this else { return value };
            run.escape(&value);
            run.store(this, Value { target: None, ..value }.with_type(this.ty), false, call.span);
            Value::opaque(Type::VOID)
        }
        _ => {
            if callee.may_be_macro && call.is_for_effect {
                run.may_return();
            }
            match &call.this {
                Some(_) if !callee.may_be_macro => opaque_call(run, call, may_wait(callee)),
                _ => with_arguments(run, call, may_wait(callee)),
            }
        }
    }
}

/// For a function that has more to go by than its arguments, such as an object or the thread's id.
pub fn opaque_call(run: &mut Run, call: &Call, may_wait: bool) -> Value {
    if let Some(this) = &call.this {
        run.escape_contents(this);
        if call.is_for_effect || this.is_shared() {
            run.forget_place(this);
        }
    }
    with_arguments(run, call, may_wait).tainted(Taint::OPAQUE | Taint::VARIES)
}

/// A shared object of a type that we cannot see, which a library takes by reference to work in.
fn is_storage(run: &Run, arg: &Argument) -> bool {
    let (unit, ty) = (run.state.unit, arg.value.ty);
    arg.is_place && arg.value.is_shared() && unit.size_of(ty).is_none() && !matches!(unit.kind(ty), TypeKind::Opaque(_))
}

/// A call whose result is used is taken to compute it, and to leave its arguments alone, unless it is given shared
/// memory or a function.
fn with_arguments(run: &mut Run, call: &Call, may_wait: bool) -> Value {
    let mut values = Vec::with_capacity(call.args.len());
    let mut is_cooperative = false;
    for arg in &call.args {
        let is_handed_over = is_storage(run, arg) || (arg.may_change && arg.value.is_shared() && call.is_for_effect);
        values.push(if is_handed_over { arg.value.clone() } else { arg.read(run) });
        is_cooperative |=
            if arg.is_place && !is_handed_over { run.escape_contents(&arg.value) } else { run.escape(&arg.value) };
    }
    for (arg, value) in call.args.iter().zip(&values).filter(|(arg, _)| arg.may_change) {
        let (is_pointer, is_for_effect) =
            (run.state.unit.is_pointer(arg.value.ty), call.is_for_effect || is_cooperative);
        // A pointer is rarely moved, and a variable that holds a plain number may be there to receive a result.
        let is_in_doubt =
            if is_pointer { is_for_effect } else { may_wait && value.is_exact() && !value.lanes.is_each() };
        if is_for_effect && !is_pointer {
            run.forget_place(&arg.value);
        } else if is_in_doubt && arg.value.space() == Some(Space::Private) {
            run.state.store(&arg.value, value.clone().tainted(Taint::GUESS));
        }
    }
    if may_wait || is_cooperative {
        run.possible_barrier();
    }
    match values.is_empty() || is_cooperative || values.iter().any(|value| value.target.is_some()) {
        true => run.state.unknowns.opaque(call.result),
        false => {
            let result = Value::derived(call.name, &values, call.result);
            Value { taint: (result.taint - Taint::MAGNITUDE - Taint::FEW) | Taint::MIXED, ..result }
        }
    }
}

/// On a type that we cannot see, such as a template's parameter, or on `half` and its like.
fn operator(run: &mut Run, call: &Call, first: &Argument, rest: &[Argument]) -> Value {
    let operand = if is_storage(run, first) { Value::opaque(first.value.ty) } else { first.read(run) };
    let others = Vec::from_iter(rest.iter().map(|arg| arg.read(run)));
    let is_pointer = run.state.unit.is_pointer(operand.ty);
    match (call.name.trim_start_matches("operator"), &others[..]) {
        ("", []) => arithmetic::cast(&mut run.state, operand, call.result),
        ("[]", [index]) if is_pointer => run.element(&operand, index, None),
        ("*", []) if is_pointer => operand,
        ("[]", _) | ("*" | "->", []) => {
            first.value.target.filter(|it| it.space.is_shared()).inspect(|it| run.forget(*it, Taint::OPAQUE));
            Value::derived("pointee", [&operand], Type::UNKNOWN)
        }
        (symbol, _) => {
            let mut result = Value::derived(call.name, [&operand].into_iter().chain(&others), call.result);
            run.state.garbage.pass([&operand].into_iter().chain(&others), &mut result);
            let assigns = matches!(symbol, "++" | "--")
                || (symbol.ends_with('=') && !matches!(symbol, "==" | "!=" | "<=" | ">="));
            if assigns && first.is_place {
                run.store(&first.value, result.clone().with_type(first.value.ty), false, first.span);
            }
            result
        }
    }
}
