//! What goes to standard error: notices, the summary and `--stats`.

use crate::baseline::Tally;
use crate::coverage::Shortfall;
use crate::escape::printable;
use crate::finding::NoticeKind;
use crate::fix::Changes;
use crate::lint::Outcome;
use crate::project::Workspace;
use crate::{output, paths};
use cuda_lint_rules::Applicability;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

/// More would push the findings off the screen.
const MAX_SKIPPED_FUNCTIONS: usize = 10;

pub fn say_notices(outcome: &Outcome, says_all: bool) {
    let mut functions = 0;
    for notice in &outcome.notices {
        functions += usize::from(notice.kind == NoticeKind::SkippedFunction);
        match notice.kind {
            NoticeKind::Error => output::error(&notice.shown()),
            NoticeKind::SkippedFunction if functions > MAX_SKIPPED_FUNCTIONS && !says_all => {}
            _ => output::warning(&notice.shown()),
        }
    }
    if functions > MAX_SKIPPED_FUNCTIONS && !says_all {
        output::warning(&format!(
            "skipped {} more; `cuda-lint coverage` lists them all",
            functions - MAX_SKIPPED_FUNCTIONS
        ));
    }
}

/// For a report, which tells of no fixes that were made.
pub fn of_findings(outcome: &Outcome) -> String {
    summary(outcome, &Changes::default(), "")
}

/// `verb` says what became of the changes.
pub fn summary(outcome: &Outcome, changes: &Changes, verb: &str) -> String {
    let mut text = format!("Checked {}: ", counted(outcome.total(|stats| stats.files), "file"));
    text +=
        &if outcome.findings.is_empty() { "no findings".into() } else { counted(outcome.findings.len(), "finding") };
    if changes.fixes() > 0 {
        let (fixes, files) = (counted(changes.fixes(), "finding"), counted(changes.files.len(), "file"));
        text = format!("{verb} {fixes} in {files}. {text} left");
    }
    let silenced = [
        (outcome.suppressed, "suppressed"),
        (outcome.baselined.len(), "in the baseline"),
        (outcome.older, "there before"),
    ];
    if let Some(silenced) = nonzero(silenced, |count, words| format!("{count} {words}")) {
        text += &format!(" ({silenced})");
    }
    text += ".";
    let fixable = |wanted: Applicability| {
        outcome.findings.iter().flat_map(|finding| &finding.fix).filter(|fix| fix.applicability == wanted).count()
    };
    let fixable = [(fixable(Applicability::Safe), "--fix"), (fixable(Applicability::Unsafe), "--unsafe-fixes")];
    if let Some(fixable) = nonzero(fixable, |count, flag| format!("{count} with {flag}")) {
        text += &format!(" Fixable: {fixable}.");
    }
    text += &skipped(outcome);
    text + &shortfall(outcome)
        .map_or(String::new(), |it| format!(" Not checked in full: {it}; see `cuda-lint coverage`."))
}

/// What was not checked in full, if anything.
pub fn shortfall(outcome: &Outcome) -> Option<String> {
    let Shortfall { kernels, functions, strings } = outcome.coverage.shortfall();
    let all = outcome.coverage.kernels.len();
    nonzero([(kernels, "kernel"), (functions, "function"), (strings, "Python string")], |count, noun| match noun {
        "kernel" => format!("{count} of {}", counted(all, noun)),
        _ => counted(count, noun),
    })
}

pub fn recorded(outcome: &Outcome, baseline: &Path, Tally { added, removed, kept }: &Tally) -> String {
    let (findings, path) = (counted(outcome.findings.len(), "finding"), paths::shown(baseline));
    let kept = if *kept > 0 { format!(" Kept {kept} that this run did not look for.") } else { String::new() };
    format!("Recorded {findings} in {}: {added} added, {removed} removed.{kept}{}", printable(&path), skipped(outcome))
}

pub fn stale(count: usize, is_pruned: bool) -> String {
    let entries = if count == 1 { "entry" } else { "entries" };
    match (count, is_pruned) {
        (_, true) => format!(" Removed {count} stale {entries} from the baseline."),
        (0, false) => String::new(),
        (_, false) => format!(" The baseline has {count} stale {entries}, which --prune-baseline removes."),
    }
}

fn skipped(outcome: &Outcome) -> String {
    let counts = [(NoticeKind::SkippedFile, "file"), (NoticeKind::SkippedFunction, "function")];
    let counts = nonzero(counts.map(|(kind, noun)| (outcome.count(kind), noun)), counted);
    counts.map_or(String::new(), |counts| format!(" Skipped {counts}."))
}

pub fn stats(outcome: &Outcome, workspace: &Workspace, discovery: Duration, analysis: Duration) -> String {
    let share = |part: usize, whole: usize| match whole {
        0 => part.to_string(),
        _ => format!("{part} ({:.2}%)", 100.0 * part as f64 / whole as f64),
    };
    let (files, live) = (outcome.total(|stats| stats.files), outcome.total(|stats| stats.live_calls));
    let left_out = outcome.total(|stats| stats.left_out_calls);
    let mut rows = vec![
        (
            "files in the project",
            workspace.projects.iter().map(|project| project.files.len()).sum::<usize>().to_string(),
        ),
        ("files reported on", files.to_string()),
        ("  with CUDA code", share(outcome.total(|stats| stats.cuda_files), files)),
        ("  skipped", share(outcome.count(NoticeKind::SkippedFile), files)),
        ("functions analysed", outcome.total(|stats| stats.functions).to_string()),
        ("functions skipped", outcome.count(NoticeKind::SkippedFunction).to_string()),
        ("API calls and launches", (live + left_out).to_string()),
        ("  in branches left out", share(left_out, live + left_out)),
        ("  in live code", share(live, live + left_out)),
        ("    parsed and lowered", share(outcome.total(|stats| stats.lowered_calls), live)),
        ("kernels", outcome.coverage.kernels.len().to_string()),
        ("  not checked in full", share(outcome.coverage.shortfall().kernels, outcome.coverage.kernels.len())),
        ("threads", rayon::current_num_threads().to_string()),
        ("time to find files", format!("{:.2} s", discovery.as_secs_f64())),
        ("time to analyse", format!("{:.2} s", analysis.as_secs_f64())),
    ];
    let mut by_rule: BTreeMap<&str, usize> = BTreeMap::new();
    for finding in &outcome.findings {
        *by_rule.entry(finding.check.name()).or_default() += 1;
    }
    rows.extend(by_rule.into_iter().map(|(rule, count)| (rule, count.to_string())));
    rows.iter().map(|(name, value)| format!("\n{name:30}{value}")).collect()
}

pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Words and joins the counts that are not zero.
fn nonzero<const N: usize>(counts: [(usize, &str); N], word: impl Fn(usize, &str) -> String) -> Option<String> {
    let words =
        Vec::from_iter(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| word(count, what)));
    (!words.is_empty()).then(|| words.join(", "))
}
