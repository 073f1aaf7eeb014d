//! The functions that a project hands to Python, through `TORCH_LIBRARY` or pybind11.

use crate::summary::Summaries;
use cuda_lint_ir::{FunctionId, Op, Program};
use cuda_lint_preprocess::{FileId, Symbol, View};
use cuda_lint_sema::{Type, Unit};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Goes by name, as a registration seldom sees the definition.
pub(crate) fn is_operator(program: &Program, summaries: &Summaries, function: FunctionId) -> bool {
    let name = program.function(function).name;
    let registers =
        |file: &FileId| summaries.shared.operators.get_or(*file, || registered(summaries, *file)).contains(&name);
    program.unit.project().sources().files_mentioning(name).iter().any(registers)
}

fn is_module(unit: &Unit, ty: Type) -> bool {
    let class = unit.as_record(unit.without_reference(ty)).filter(|class| unit.is_model(*class));
    class.is_some_and(|class| matches!(unit.record(class).name.as_str(), "Library" | "module_"))
}

/// The functions that are named as values where a module is filled.
fn registered(summaries: &Summaries, file: FileId) -> Arc<FxHashSet<Symbol>> {
    let (home, mut names) = (summaries.homes.home(file).0, FxHashSet::default());
    let functions = home.unit.functions_of(file, &mut |it| it.params.len() == 1 && it.body.is_some());
    for function in functions.iter().filter(|it| is_module(home.unit, it.params[0])) {
        let body = home.body_once(home.declared(function), View::Host);
        names.extend(body.iter().flat_map(|body| body.instrs()).filter_map(|instr| match instr.op {
            Op::Function(callable) => home.name_of(callable),
            Op::Undeclared(name) => Some(name),
            _ => None,
        }));
    }
    Arc::new(names)
}
