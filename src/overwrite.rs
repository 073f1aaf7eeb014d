//! Keeps a report or a baseline from landing on a file that cuda-lint reads.

use crate::args::CheckArgs;
use crate::baseline::Baseline;
use crate::project::{self, Workspace};
use crate::{config, paths};
use anyhow::{Result, bail};
use std::path::Path;

pub fn refuse_inputs(args: &CheckArgs, workspace: &Workspace) -> Result<()> {
    for (file, written) in [(&args.output, "report"), (&args.write_baseline, "baseline")] {
        let Some(file) = file else { continue };
        let is_lost_baseline = || written == "report" && Baseline::read(file).is_ok();
        if let Some(what) = input(file, args, workspace).or_else(|| is_lost_baseline().then_some("a baseline")) {
            bail!("refusing to overwrite {} with the {written}: it is {what}", file.display());
        }
    }
    Ok(())
}

/// Names count too, since `-o *.cu` takes the first source out of the run.
fn input(file: &Path, args: &CheckArgs, workspace: &Workspace) -> Option<&'static str> {
    let resolved = paths::resolve(file).unwrap_or_else(|_| file.into());
    let is_it = |path: &Path| paths::resolve(path).is_ok_and(|path| path == resolved);
    let is_named = |name: &str| [file, &resolved].iter().any(|path| path.file_name().is_some_and(|own| own == name));
    let has_source_name = file.is_file() && (project::is_source(file) || project::is_source(&resolved));
    if has_source_name || workspace.is_target(&resolved) {
        Some("a source file")
    } else if is_named(config::FILE_NAME) || args.options.config.as_deref().is_some_and(is_it) {
        Some("a config")
    } else if args.verdicts.as_deref().is_some_and(is_it) {
        Some("the file of verdicts")
    } else if is_named("compile_commands.json")
        || workspace.projects.iter().any(|project| project.database.as_deref().is_some_and(is_it))
    {
        Some("a compilation database")
    } else {
        None
    }
}
