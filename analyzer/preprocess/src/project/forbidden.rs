//! Mends the guesses that reach an `#error`, which no build can have made.

use rustc_hash::FxHashSet;
use ustr::UstrSet;

use super::search::Search;
use super::{Configuration, Graph};
use crate::outline::Kind;
use crate::walk::{Error, Trace, Walk};
use crate::{FileId, Sources, Symbol, View};

/// Runs the program's directives in earnest, since an `#error` may lie behind includes and other macros.
pub(super) fn avoid(configuration: &mut Configuration, search: &mut Search, sources: &Sources, files: &[FileId]) {
    let graph = sources.graph();
    let mut withdrawn = UstrSet::default();
    // A change for one file's sake may break an earlier one.
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        let mut entered = FxHashSet::default();
        for root in roots(configuration, sources, graph, files) {
            // A header that a translation unit has included need not compile alone.
            if entered.contains(&root) {
                continue;
            }
            for view in [View::Host, View::Device] {
                let trial = Trial { sources, root, view };
                let mut trace = trial.run(configuration);
                while let Some(error) = trial.guessed_error(&trace) {
                    let remedies = search.open_switches(error).into_iter().filter(|(name, _)| {
                        !withdrawn.contains(name) && configuration.switches().all(|other| other != *name)
                    });
                    let mut completed = remedies.map(|switch| configuration.clone().with(sources, files, switch));
                    if let Some(better) = completed.find(|other| trial.mends(other, error, &trace)) {
                        *configuration = better;
                    } else if let Some(name) = trial.culprit(configuration, error, &trace) {
                        *configuration = configuration.clone().without(name);
                        withdrawn.insert(name);
                    } else {
                        break;
                    }
                    (trace, is_settled) = (trial.run(configuration), false);
                }
                entered.extend(trace.included);
            }
        }
    }
}

/// The files that may meet both an `#error` and a guess, translation units first.
fn roots(configuration: &Configuration, sources: &Sources, graph: &Graph, files: &[FileId]) -> Vec<FileId> {
    let mentioning = configuration.switches().flat_map(|name| sources.files_mentioning(name));
    let may_differ = graph.with_includers(mentioning.copied().filter(|file| files.binary_search(file).is_ok()));
    let has_error = |file: &FileId| sources.outline(*file).directives.iter().any(|it| matches!(it.kind, Kind::Error));
    let may_fail = graph.with_includers(graph.with_includes(may_differ.iter().copied()).into_iter().filter(has_error));
    let mut roots = Vec::from_iter(may_fail.intersection(&may_differ).copied());
    roots.retain(|&root| sources.built_as(root).is_none());
    roots.sort_unstable_by_key(|&root| (!graph.includers(sources, root).is_empty(), root));
    roots
}

/// One file in one view, under configurations that are still being chosen.
struct Trial<'a> {
    sources: &'a Sources,
    root: FileId,
    view: View,
}

impl Trial<'_> {
    fn run(&self, configuration: &Configuration) -> Trace {
        let mut walk = Walk::new(self.sources, self.root, self.root, self.view).trying(configuration);
        // At a limit, what was met up to there stands.
        let _ = walk.run_directives();
        walk.into_trace()
    }

    /// The first that is not reached when nothing is guessed.
    fn guessed_error(&self, trace: &Trace) -> Option<Error> {
        let unguessed = (!trace.errors.is_empty()).then(|| self.run(&Configuration::default()).errors)?;
        trace.errors.iter().copied().find(|error| !unguessed.contains(error))
    }

    /// Whether `other` avoids `error` and reaches no new one.
    fn mends(&self, other: &Configuration, error: Error, before: &Trace) -> bool {
        self.run(other).errors.iter().all(|left| *left != error && before.errors.contains(left))
    }

    /// The least rewarding guess that `error` needs, or if none does alone, that was asked about.
    fn culprit(&self, configuration: &Configuration, error: Error, trace: &Trace) -> Option<Symbol> {
        let is_used = |name: &Symbol| trace.asked.contains(name) && configuration.assumed(*name, self.root).is_some();
        let used = Vec::from_iter(configuration.switches().filter(is_used));
        let is_needed = |name: &Symbol| !self.run(&configuration.clone().without(*name)).errors.contains(&error);
        used.iter().copied().rfind(is_needed).or(used.last().copied())
    }
}
