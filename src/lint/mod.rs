//! One pass of the analysis over a workspace.

mod consequences;
mod embedded;
mod gaps;
mod guesses;
mod resolve;
mod since;
mod triage;

pub use embedded::sources_of;

use crate::baseline::Baseline;
use crate::coverage::Coverage;
use crate::disk::{Overlay, Provider};
use crate::finding::{Finding, Notice, NoticeKind};
use crate::project::{Project, Workspace};
use crate::report::verdicts::Verdicts;
use anyhow::{Context, Result};
use cuda_lint_preprocess::{FileId, SourceProvider, Sources};
use cuda_lint_rules::{Analysis, Settings, Stats};
use resolve::Resolver;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;

/// The analysis recurses as deep as the code nests. Untouched stack costs only address space.
const STACK_BYTES: usize = 256 << 20;

/// Is told how many files are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);
type Analyze<'a> = &'a dyn Fn(&Sources, &[FileId], Settings) -> Analysis;

/// A project's files as they are now.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub sources: &'a Sources,
    pub provider: &'a Arc<dyn SourceProvider>,
}

#[derive(Clone, Copy, Default)]
pub struct Pass {
    /// Count what was and was not analysed.
    pub coverage: bool,
    /// No other follows in this process.
    pub is_only: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Sorted by path, position and rule.
    pub findings: Vec<Finding>,
    /// Not reported, since each may be the same mistake as one of `findings`.
    pub consequences: Vec<Finding>,
    pub notices: Vec<Notice>,
    pub coverage: Coverage,
    /// One for each project.
    pub stats: Vec<Stats>,
    pub suppressed: usize,
    pub baselined: Vec<Finding>,
    /// How many were there at the commit that `--since` names.
    pub older: usize,
    /// What a GPU showed of the findings.
    pub verdicts: Verdicts,
}

impl Outcome {
    /// Reported or not.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.consequences)
    }

    /// For a run that accepts every finding.
    pub fn reveal_consequences(&mut self) {
        self.findings.append(&mut self.consequences);
        self.sort();
    }

    pub fn sort(&mut self) {
        self.findings.sort_by(|a, b| order(a).cmp(&order(b)));
    }

    pub fn count(&self, kind: NoticeKind) -> usize {
        self.notices.iter().filter(|notice| notice.kind == kind).count()
    }

    pub fn total(&self, stat: impl Fn(&Stats) -> usize) -> usize {
        self.stats.iter().map(stat).sum()
    }
}

pub fn thread_pool(jobs: Option<u16>) -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_BYTES);
    builder.build().context("cannot start the threads; try fewer with -j")
}

/// Runs on the current thread pool.
pub fn lint(workspace: &Workspace, overlay: &Overlay, pass: Pass, progress: Progress) -> Outcome {
    lint_with(workspace, overlay, &|sources, targets, settings| {
        let is_last = pass.is_only && workspace.projects.len() == 1;
        cuda_lint_rules::analyze(sources, targets, &Settings { coverage: pass.coverage, is_last, ..settings }, progress)
    })
}

pub fn lint_with(workspace: &Workspace, overlay: &Overlay, analyze: Analyze) -> Outcome {
    let mut outcome = Outcome { notices: workspace.notices.clone(), ..Outcome::default() };
    let provider: Arc<dyn SourceProvider> = Arc::new(Provider(overlay.clone()));
    for project in workspace.projects.iter().filter(|project| !project.targets.is_empty()) {
        let tree = Tree { sources: &project.sources(&project.files, &provider), provider: &provider };
        lint_project(project, tree, &project.targets, analyze, &mut outcome);
    }
    if outcome.total(|stats| stats.cuda_files) == 0 && outcome.count(NoticeKind::Error) == 0 {
        let message = match (outcome.total(|stats| stats.files), workspace.excluded) {
            (0, 0) => "no CUDA code found: there are no C, C++ or CUDA files",
            (0, _) => "no CUDA code found: every file is excluded",
            _ => "no CUDA code found",
        };
        outcome.notices.push(Notice::new(NoticeKind::Warning, None, message));
    }
    outcome.sort();
    outcome.coverage.sort();
    outcome.notices.sort();
    outcome.notices.dedup();
    outcome
}

fn order(finding: &Finding) -> impl Ord {
    (finding.place().order(), finding.check.name(), &finding.message)
}

/// Adds the findings in `targets` to `outcome`.
pub fn lint_project(
    project: &Project,
    tree: Tree,
    targets: &BTreeSet<PathBuf>,
    analyze: Analyze,
    outcome: &mut Outcome,
) {
    if let Err(message) = catch_panic(|| lint_unguarded(project, tree, targets, analyze, outcome)) {
        outcome.notices.push(Notice::new(NoticeKind::Error, None, message));
    }
}

fn lint_unguarded(project: &Project, tree: Tree, paths: &BTreeSet<PathBuf>, analyze: Analyze, outcome: &mut Outcome) {
    let sources = tree.sources;
    let targets = Vec::from_iter(paths.iter().filter_map(|target| sources.id(target)));
    let settings = project.settings(sources);
    let run = |files: &[FileId]| analyze(sources, files, settings.clone());
    let (targets, analysis) = match project.changed(sources) {
        Some(changed) if !changed.is_empty() => cuda_lint_rules::analyze_affected(sources, &changed, &targets, run),
        None if !targets.is_empty() => (targets.clone(), run(&targets)),
        _ => Default::default(),
    };
    if !targets.is_empty() {
        outcome.notices.extend(project.database_mismatch(sources));
    }
    let mut unmatched = analysis.unmatched_models.clone();
    let settings = Settings { callers: Some(analysis.callers.clone()), ..settings };
    let mut found = triage::triage(project, Resolver::new(sources, &[]), &targets, analysis, outcome);
    embedded::search(project, tree.provider, paths, project.changed.as_ref(), &mut found, outcome);
    unmatched.retain(|name| !found.used_models.contains(name));
    outcome.notices.extend(unmatched.iter().map(|name| project.unmatched_model(name)));

    let mut errors = Vec::new();
    let older = |findings: &[Finding]| match &project.since {
        Some(commit) if !findings.is_empty() => since::known(project, commit, tree.provider, findings, &mut errors),
        _ => Baseline::default(),
    };
    let new = triage::sift(project, found, older, outcome);
    let (reported, waiting) = consequences::partition(guesses::weigh(new, sources, &settings));
    outcome.notices.extend(errors);
    outcome.findings.extend(reported);
    outcome.consequences.extend(waiting);
}

/// Turns a panic into the words that report it.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        our_bug(message.unwrap_or("a panic"))
    })
}

fn our_bug(message: &str) -> String {
    format!("internal error: {message}. This is a bug in cuda-lint, not in your code; please report it")
}
