//! The `reproduce` command: makes each kernel finding's own launch, and sees whether the fault shows.
//!
//! | module | job |
//! |---|---|
//! | `report` | the findings and their kernels' code, from cuda-lint |
//! | `oracle` | the tool that can see a fault, and whether it did |
//! | `program`, `inputs` | a finding as a program |
//! | `attempts` | the builds and runs to try, where the finding leaves something open |
//! | `inlining` | which of the project's lines a library's line was inlined at |
//! | `trial` | builds and runs a program, to a verdict |
//! | `folder` | the programs and their script, on the disk |
//! | `verdict` | what is recorded |

mod attempts;
mod folder;
mod inlining;
mod inputs;
mod oracle;
mod program;
mod report;
mod trial;
mod verdict;

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::run::tally;
pub use program::{Limits, Program};
pub use report::Report;
pub use trial::Bench;
use verdict::{Record, Verdicts, printable};

/// Returns whether every finding has a program.
pub fn write(programs: &[Program], folder: &Path) -> Result<bool> {
    folder::write(programs, folder)?;
    for program in programs {
        let note = match (&program.text, &program.obstacle) {
            (Err(problem), _) => format!("not written: {problem}"),
            (_, Some((_, reason))) => format!("{}.cu, not run: {reason}", program.name),
            _ => format!("{}.cu", program.name),
        };
        println!("{}", printable(&format!("{}: {note}", program.finding.title())));
    }
    let written = programs.iter().filter(|program| program.text.is_ok()).count();
    println!("{written} of {} programs and {} are in {}", programs.len(), folder::SCRIPT, folder.display());
    Ok(written == programs.len())
}

/// Returns whether every finding that could be tried is confirmed. `keep` takes the programs and the tools' output.
pub fn run(programs: &[Program], bench: &Bench, verdicts: Option<&Path>, keep: Option<&Path>) -> Result<bool> {
    println!("{}", bench.machine.environment);
    let recorded = Mutex::new(Verdicts::new(&bench.machine.environment));
    let save = |recorded: &Verdicts| verdicts.map_or(Ok(()), |path| recorded.save(path));
    // A file that cannot be written should not cost a whole run.
    verdicts.map_or(Ok(()), Verdicts::refuse_other_file)?;
    keep.map_or(Ok(()), |folder| folder::write(programs, folder))?;
    save(&recorded.lock().expect("nothing has run"))?;
    let progress = ProgressBar::new(programs.len() as u64);
    programs.iter().par_bridge().try_for_each(|program| {
        let mut log = String::new();
        let record = Record::new(program, bench.try_out(program, &mut log)?);
        keep.filter(|_| !log.is_empty()).map_or(Ok(()), |folder| folder::write_log(program, &log, folder))?;
        progress.suspend(|| println!("{record}"));
        progress.inc(1);
        let recorded = &mut *recorded.lock().expect("a worker panicked");
        recorded.add(record);
        save(recorded)
    })?;
    progress.finish_and_clear();
    let recorded = recorded.into_inner().expect("a worker panicked");
    println!("{}", tally(recorded.verdicts().map(|verdict| verdict.name())));
    Ok(recorded.verdicts().all(|verdict| verdict.is_well()))
}
