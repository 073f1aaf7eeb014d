//! Analysing a project: which files run, and which findings count.

use crate::file::{FileAnalysis, analyze_file};
use crate::hindsight::Explanations;
use crate::interest::Interest;
use crate::reach::Reach;
use crate::{Analysis, Caller, Crash, Diagnostic, Model, ModelKind, Rule, Settings};
use cuda_lint_host::{Options, Shared};
use cuda_lint_models::{HEADERS, Models};
use cuda_lint_preprocess::{FileId, Sources};
use cuda_lint_sema::Project;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Finds the faults that lie in `targets`, on the current rayon pool, whose threads need large stacks.
/// `progress` is told how many files are done, and of how many.
pub fn analyze(
    sources: &Sources,
    targets: &[FileId],
    settings: &Settings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Analysis {
    sources.build_index();
    let project = Project::with(sources, HEADERS, settings.parses.clone());
    let shared = shared(sources, settings);
    let reach = Reach::new(&project, &shared);
    let is_target: FxHashSet<_> = targets.iter().copied().collect();

    let (mut files, mut users) = (targets.to_vec(), FxHashMap::default());
    if let Some(callers) = &settings.callers {
        files.extend(callers.iter().filter(|caller| is_target.contains(&caller.home)).map(|caller| caller.file));
    } else if sources.files().iter().any(|file| !is_target.contains(file)) {
        // A fault that depends on a caller is found in the caller's run.
        let used = Vec::from_iter(targets.iter().copied().filter(|file| reach.may_use_cuda(*file)));
        users = crate::users::users(&project, &used);
        files.extend(users.keys().filter(|file| reach.may_use_cuda(**file)));
    }
    // The largest first, so that no long file is left to run alone at the end.
    files.sort_by_cached_key(|file| (std::cmp::Reverse(sources.identifiers(*file).len()), *file));
    files.dedup();
    let done = AtomicUsize::new(0);
    let run = |file: &FileId| {
        let interest = match &settings.focus {
            Some(places) => Interest::Places(places),
            None if users.contains_key(file) => Interest::Leading { targets: &is_target, users: &users },
            None => Interest::Whole,
        };
        let analysis = guarded(*file, || analyze_file(&project, &shared, &reach, settings, *file, interest));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
        (*file, analysis.unwrap_or_else(|crash| Analysis { crashes: vec![crash], ..Analysis::default() }.into()))
    };
    let mut results: Vec<_> =
        files.iter().par_bridge().filter(|_| !settings.is_cancelled.load(Ordering::Relaxed)).map(run).collect();
    results.sort_by_key(|(file, _)| sources.path(*file));

    let known_blocks =
        Vec::from_iter(results.iter_mut().map(|(file, result)| (*file, std::mem::take(&mut result.known_blocks))));
    let mut explanations = Explanations::default();
    results.iter_mut().for_each(|(_, result)| explanations.extend(std::mem::take(&mut result.explanations)));
    let mut total = Analysis::default();
    let mut foreign = Vec::new();
    for ((file, FileAnalysis { analysis, guessed, .. }), (_, own)) in results.into_iter().zip(&known_blocks) {
        total.crashes.extend(analysis.crashes);
        total.coverage.add(analysis.coverage, |file| is_target.contains(&file));
        let sure = analysis.diagnostics.into_iter().flat_map(|it| explanations.sift(it)).map(|finding| (None, finding));
        for (guess, finding) in sure.chain(guessed.into_iter().map(|(site, finding)| (Some(site), finding))) {
            let home = finding.primary.span.file;
            if !is_target.contains(&home) {
                if is_target.contains(&file) && !selected(vec![finding], settings).is_empty() {
                    total.faulty_elsewhere.push(home);
                }
                continue;
            }
            let mut others = known_blocks.iter().filter(|(other, _)| *other != file);
            let all_give = |site| others.clone().filter_map(|(_, it)| it.gives_sizes(site)).reduce(|a, b| a && b);
            if own.picked_for(&finding).and_then(all_give) == Some(true) {
                continue;
            }
            if !guess.is_some_and(|site| others.any(|(_, known)| known.overrule(site, finding.rule))) {
                if home == file { total.diagnostics.push(finding) } else { foreign.push((file, finding)) }
            }
        }
        if is_target.contains(&file) {
            let (stats, more) = (&mut total.stats, analysis.stats);
            total.skipped.extend(analysis.skipped);
            stats.files += 1;
            stats.cuda_files += usize::from(shared.has_cuda(file));
            stats.functions += more.functions;
            stats.live_calls += more.live_calls;
            stats.lowered_calls += more.lowered_calls;
            stats.left_out_calls += more.left_out_calls;
        }
    }
    // Of several runs that meet one fault, the first gives the finding.
    let key = |finding: &Diagnostic| (finding.primary.span.file, finding.primary.span.start, finding.rule);
    let mut met = FxHashSet::from_iter(total.diagnostics.iter().map(key));
    for (file, finding) in foreign {
        if met.insert(key(&finding)) && settings.rules.contains(&finding.rule) {
            total.callers.insert(Caller { home: finding.primary.span.file, file });
        }
        total.diagnostics.push(finding);
    }
    tidy(&mut total.diagnostics, sources, settings);
    let is_whole = sources.files().iter().all(|file| is_target.contains(file));
    let is_unmatched = |model: &&Model| match is_whole {
        true => !shared.models.has_matched(model.name.as_str().into()),
        false => model.name.rsplit("::").next().is_some_and(|name| sources.files_mentioning(name.into()).is_empty()),
    };
    total.unmatched_models = settings.models.iter().filter(is_unmatched).map(|model| model.name.clone()).collect();
    if settings.is_last {
        std::mem::forget((project, shared));
    }
    total
}

fn guarded<T>(file: FileId, work: impl FnOnce() -> T) -> Result<T, Crash> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .map(|text| text.to_string())
            .or_else(|| panic.downcast_ref::<String>().cloned());
        Crash { file, message: message.unwrap_or_else(|| "no message".into()) }
    })
}

/// A finding of a rule that is off makes way for its consequences.
fn selected(findings: Vec<Diagnostic>, settings: &Settings) -> Vec<Diagnostic> {
    let stands = |finding: Diagnostic| match settings.rules.contains(&finding.rule) {
        true => vec![finding],
        false => selected(finding.consequences, settings),
    };
    findings.into_iter().flat_map(stands).collect()
}

/// Sorts, and keeps one finding for each mistake: many runs meet the same one.
fn tidy(findings: &mut Vec<Diagnostic>, sources: &Sources, settings: &Settings) {
    *findings = selected(std::mem::take(findings), settings);
    findings.sort_by_key(|finding| (sources.path(finding.primary.span.file), finding.primary.span.start, finding.rule));
    findings.dedup_by(|later, first| {
        let (a, b) = (first.primary.span, later.primary.span);
        (a.file, a.start) == (b.file, b.start)
            && (first.rule == later.rule
                || (first.rule, later.rule) == (Rule::StreamRace, Rule::WrongStream)
                || (a == b && first.rule.is_default() && later.rule.is_default()))
    });
    // Files that launch one kernel differently each find their own first product.
    let mut kernels = FxHashSet::default();
    let kernel = |finding: &Diagnostic| Some(finding.witness.as_ref()?.home?.kernel);
    let is_product = |it: &Diagnostic| matches!(it.rule, Rule::NarrowIndex | Rule::IndexOverflow);
    findings.retain(|it| !is_product(it) || kernel(it).is_none_or(|kernel| kernels.insert((it.rule, kernel))));
    for finding in findings {
        tidy(&mut finding.consequences, sources, settings);
        finding.related.retain(|label| !sources.is_builtin(label.span.file));
        let home = finding.primary.span.file;
        finding.fix.take_if(|fix| fix.edits.iter().any(|edit| edit.span.file != home));
    }
}

fn shared(sources: &Sources, settings: &Settings) -> Shared {
    let mut api = Models::default();
    for model in &settings.models {
        // The command has checked the model's words; a name that no function can have matches nothing.
        api.describe(&table_line(model)).ok();
    }
    let Settings { pageable_access, per_thread_stream, .. } = *settings;
    Shared::new(
        sources,
        api,
        Options {
            pageable_access,
            per_thread_stream,
            per_thread_stream_files: settings.per_thread_stream_files.clone(),
        },
    )
}

/// A project's own function, in the form of the API table.
fn table_line(model: &Model) -> String {
    let (roles, effect) = match &model.kind {
        ModelKind::Allocate { space, out, size } => (
            vec![(*out, "out"), (*size, "size")],
            format!("allocate {} library", if space == "host" { "heap" } else { space }),
        ),
        ModelKind::Free { pointer } => (vec![(Some(*pointer), "ptr")], "free library".to_string()),
        ModelKind::Copy { destination, source, size, direction, stream } => {
            let sides = direction.split_once("-to-").map_or(String::new(), |(from, to)| format!("from-{from} to-{to}"));
            let roles = vec![(Some(*destination), "dst"), (Some(*source), "src"), (*size, "size"), (*stream, "stream")];
            (roles, format!("copy {sides} {}", if stream.is_some() { "async" } else { "" }))
        }
        ModelKind::Sync { stream } => (vec![(*stream, "stream")], "sync".to_string()),
    };
    let count = roles.iter().filter_map(|(position, _)| *position).max().map_or(0, |last| last.min(255) + 1);
    let role = |index| roles.iter().find(|(position, _)| *position == Some(index)).map_or("_", |(_, role)| role);
    format!("{}({}) {effect} value configured", model.name, (0..count).map(role).collect::<Vec<_>>().join(", "))
}
