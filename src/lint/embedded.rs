//! Lints the CUDA code in Python files and notebooks. Each program there is analysed by itself, with what it includes.

use super::resolve::Resolver;
use super::triage::{self, Found};
use super::{Outcome, guesses};
use crate::compile_commands::macro_name;
use crate::coverage::Gap;
use crate::disk::Layered;
use crate::embedded::{self, Embedded, PassedOver, Program, Reason};
use crate::finding::{Finding, Notice, NoticeKind};
use crate::place::SourceFile;
use crate::project::Project;
use anyhow::{Context, Result};
use cuda_lint_preprocess::{Flags, ProjectFlags, SourceProvider, SourceText, Sources};
use cuda_lint_rules::{Settings, Stats};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// With `changed`, only the programs that lie in those files or include one are looked at.
pub fn search(
    project: &Project,
    provider: &Arc<dyn SourceProvider>,
    targets: &BTreeSet<PathBuf>,
    changed: Option<&BTreeSet<PathBuf>>,
    found: &mut Found,
    outcome: &mut Outcome,
) {
    let hosts = Vec::from_iter(targets.iter().filter(|target| embedded::is_host(target)));
    let search_host = |path: &&PathBuf| {
        let host = Host { project, provider, path, changed: changed.filter(|changed| !changed.contains(*path)) };
        let mut outcome = Outcome::default();
        let found = host.search(&mut outcome).unwrap_or_else(|error| {
            if host.changed.is_none() {
                outcome.notices.push(Notice::new(
                    NoticeKind::SkippedFile,
                    Some(path),
                    format!("skipped this file: {error:#}"),
                ));
                outcome.coverage.gaps.push(Gap::of_file(path.to_path_buf(), format!("{error:#}")));
            }
            Found::default()
        });
        (found, outcome)
    };
    for (more, own) in hosts.par_iter().map(search_host).collect::<Vec<_>>() {
        found.add(more);
        outcome.notices.extend(own.notices);
        outcome.stats.extend(own.stats);
        outcome.coverage.kernels.extend(own.coverage.kernels);
        outcome.coverage.gaps.extend(own.coverage.gaps);
    }
}

struct Host<'a> {
    project: &'a Project,
    provider: &'a Arc<dyn SourceProvider>,
    path: &'a Path,
    /// The files that were edited, if this is not one of them and only they matter.
    changed: Option<&'a BTreeSet<PathBuf>>,
}

impl Host<'_> {
    fn search(&self, outcome: &mut Outcome) -> Result<Found> {
        let text = SourceText::decode(self.provider.read(self.path).context("cannot be read")?)?;
        if !embedded::may_hold_code(text.as_str()) {
            return Ok(Found::default());
        }
        let Embedded { mut programs, passed_over } = embedded::extract(&Arc::new(SourceFile::new(self.path, text)))?;
        let mut seen = HashSet::new();
        programs.retain(|Program { files, flags, .. }| {
            seen.insert((Vec::from_iter(files.iter().map(|(_, text)| text.identity())), flags.defines.clone()))
        });
        let mut found = Found::default();
        for program in programs {
            found.add(self.lint(program, outcome)?);
        }
        // Programs may share a string.
        for findings in [&mut found.open, &mut found.suppressed] {
            findings.iter_mut().for_each(Finding::lift);
            let mut seen = HashSet::new();
            findings.retain(|it| seen.insert((it.check, it.place().file.cell, it.place().range.start)));
        }
        let passed_over = if self.changed.is_none() { passed_over } else { Vec::new() };
        let cuda_files = usize::from(outcome.total(|stats| stats.cuda_files) > 0 || !passed_over.is_empty());
        let files = usize::from(!outcome.stats.is_empty() || !passed_over.is_empty());
        outcome.stats.iter_mut().for_each(|stats| (stats.files, stats.cuda_files) = (0, 0));
        outcome.stats.push(Stats { files, cuda_files, ..Stats::default() });
        outcome.coverage.gaps.extend(passed_over.iter().map(gap));
        Ok(found)
    }

    fn lint(&self, program: Program, outcome: &mut Outcome) -> Result<Found> {
        let own = program.files.len();
        let (sources, files) = sources_of(program, self.project, self.provider)?;
        let targets = files[..own].iter().filter(|file| !file.text().is_empty());
        let targets = Vec::from_iter(targets.filter_map(|file| sources.id(&file.path)));
        let mut included = targets.iter().flat_map(|target| sources.included(*target));
        if self.changed.is_some_and(|changed| !included.any(|file| changed.contains(sources.path(*file)))) {
            return Ok(Found::default());
        }
        // libclang would look for the files on the disk.
        let settings = Settings { clang: None, ..self.project.settings(&sources) };
        let analysis = cuda_lint_rules::analyze(&sources, &targets, &settings, &|_, _| {});
        let models = settings.models.iter().map(|model| model.name.clone());
        let used_models = models.filter(|name| !analysis.unmatched_models.contains(name)).collect();
        let found = triage::triage(self.project, Resolver::new(&sources, &files), &targets, analysis, outcome);
        Ok(Found { open: guesses::weigh(found.open, &sources, &settings), used_models, ..found })
    }
}

/// A program as a project of its own, and its files.
pub fn sources_of(
    program: Program,
    project: &Project,
    provider: &Arc<dyn SourceProvider>,
) -> Result<(Sources, Vec<Arc<SourceFile>>)> {
    let files =
        program.files.into_iter().chain(program.context).map(|(path, text)| text.into_file(&path).map(Arc::new));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let overlay = files.iter().map(|file| (file.path.clone(), file.text().into())).collect();
    let flags = ProjectFlags { all: merged(program.flags, project.common_flags()), ..ProjectFlags::default() };
    let paths = files.iter().map(|file| file.path.clone()).collect();
    Ok((Sources::new(Box::new(Layered(overlay, provider.clone())), paths, flags), files))
}

fn gap(PassedOver { place, compiler, reason }: &PassedOver) -> Gap {
    let words = match reason {
        Reason::BuiltAtRunTime => [
            "string",
            "it is built at run time",
            "keep the code in a literal of this file, and give it its values with -D options",
        ],
        Reason::UnknownCompiler => [
            "string",
            "its kernel goes to a function that is not followed",
            "call load_inline, RawKernel, RawModule or SourceModule in this file, or move the code to a .cu file",
        ],
        Reason::BadSyntax => ["string", "the Python around it does not parse", "mend the Python"],
    };
    Gap { name: Some(compiler.clone()), ..Gap::at(place, words) }
}

/// The config and the command line win over a call's options, as they do over a build's.
fn merged(mut own: Flags, common: &Flags) -> Flags {
    let is_open = |define: &String| {
        !common.defines.iter().chain(&common.undefines).any(|it| macro_name(it) == macro_name(define))
    };
    own.defines.retain(is_open);
    own.undefines.retain(is_open);
    own.defines.extend(common.defines.iter().cloned());
    own.undefines.extend(common.undefines.iter().cloned());
    own.includes.extend(common.includes.iter().cloned());
    own
}
