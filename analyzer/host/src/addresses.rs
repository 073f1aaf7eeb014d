//! Whether the project takes a function's address anywhere.

use crate::summary::Summaries;
use cuda_lint_ir::{FunctionId, Instr, Op, Program};
use cuda_lint_preprocess::{FileId, Symbol, View};

/// Goes by name, so overloads and all instances of a template count as one.
pub(crate) fn is_taken(program: &Program, summaries: &Summaries, function: FunctionId) -> bool {
    let (name, project) = (program.function(function).name, program.unit.project());
    let in_file = |file: &FileId| {
        let home = summaries.homes.home(*file).0;
        let functions = home
            .unit
            .functions_of(*file, &mut |it| it.body.as_ref().is_some_and(|it| it.identifiers().contains(&name)));
        let globals = home.unit.globals_of(*file).into_iter().map(|global| home.initializer(global));
        functions.iter().map(|it| home.declared(it)).chain(globals).any(|id| takes(home, id, name))
    };
    project.sources().files_mentioning(name).iter().chain([&program.unit.root()]).any(in_file)
}

fn takes(program: &Program, id: FunctionId, name: Symbol) -> bool {
    let names_it = |instr: &Instr| match instr.op {
        Op::Function(callable) => program.name_of(callable) == Some(name),
        Op::Undeclared(other) => other == name,
        Op::Closure(callable, _) => program.lambda(callable).is_some_and(|lambda| takes(program, lambda, name)),
        Op::Unparsed { .. } => true,
        _ => false,
    };
    // A launch with chevrons names its kernel too.
    let launches_it = |instr: &&Instr| matches!(&instr.op, Op::Launch(it) if it.name == name && !it.has_status);
    program.body(id, View::Host).is_some_and(|body| {
        body.instrs().filter(|instr| names_it(instr)).count() > body.instrs().filter(launches_it).count()
    })
}
