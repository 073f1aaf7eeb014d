//! Prints the bodies of a file's functions, and of all that they call: `lower [--device] FILE [HEADER...]`.

use cuda_lint_ir::{Callee, Kernel, Op, Program};
use cuda_lint_models::{HEADERS, Models};
use cuda_lint_preprocess::{Sources, View};
use cuda_lint_sema::{Project, Unit};
use std::{env, fs, io, path};

fn main() -> io::Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|arg| arg.starts_with("--"));
    let view = if flags.iter().any(|flag| flag == "--device") { View::Device } else { View::Host };
    let read = |path: &String| Ok((path::absolute(path)?.display().to_string(), fs::read_to_string(path)?));
    let files = paths.iter().map(read).collect::<io::Result<Vec<_>>>()?;
    let sources = Sources::from_memory(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text))));
    let file = files.first().and_then(|(path, _)| sources.find(path.as_ref())).ok_or(io::ErrorKind::InvalidInput)?;
    let (project, models) = (Project::new(&sources, HEADERS), Models::default());
    let unit = Unit::new(&project, file);
    let program = Program::new(&unit, &models);
    let mut found = Vec::from_iter(unit.functions_of(file, &mut |_| true).iter().map(|it| program.declared(it)));
    let mut next = 0;
    while let Some(&id) = found.get(next) {
        next += 1;
        let Some(body) = program.body(id, view) else { continue };
        println!("function {}\n{}\n", program.function(id).name, program.display(&body));
        for instr in body.instrs() {
            let callee = match &instr.op {
                Op::Call(call)
                    if let Callee::Function(id) | Callee::Closure(id, _) | Callee::Virtual(id) = call.callee =>
                {
                    id
                }
                Op::Launch(launch) if let Kernel::Function(id) = launch.kernel => id,
                _ => continue,
            };
            found.extend((!found.contains(&callee)).then_some(callee));
        }
    }
    Ok(())
}
