//! Decides which of the analysis's results the user hears of.

use super::resolve::Resolver;
use super::{Outcome, consequences, gaps};
use crate::baseline::Baseline;
use crate::comments::Comments;
use crate::config::Selector;
use crate::finding::{Check, Edit, Finding, Label, Notice, NoticeKind};
use crate::fingerprint::Fingerprint;
use crate::place::Place;
use crate::project::Project;
use crate::suppression::{self, Suppression, Suppressions};
use cuda_lint_preprocess::FileId;
use cuda_lint_rules::{Analysis, Diagnostic, Rule, Skipped};
use std::collections::{HashMap, HashSet};

/// The findings of rules that are on.
#[derive(Default)]
pub struct Found {
    pub open: Vec<Finding>,
    /// By a comment.
    pub suppressed: Vec<Finding>,
    /// The config's models that code inside Python calls.
    pub used_models: Vec<String>,
}

impl Found {
    pub fn add(&mut self, more: Found) {
        self.open.extend(more.open);
        self.suppressed.extend(more.suppressed);
        self.used_models.extend(more.used_models);
    }
}

pub fn triage(
    project: &Project,
    mut resolver: Resolver,
    targets: &[FileId],
    analysis: Analysis,
    outcome: &mut Outcome,
) -> Found {
    let sources = resolver.sources;
    let incomplete: HashSet<_> =
        analysis.skipped.iter().map(|skip| skip.file).chain(analysis.crashes.iter().map(|crash| crash.file)).collect();
    outcome.stats.push(analysis.stats);
    analysis.skipped.iter().for_each(|skipped| skip(skipped, &mut resolver, outcome));
    gaps::resolve(analysis.coverage, &mut resolver, &mut outcome.coverage);
    for crash in &analysis.crashes {
        let message = super::our_bug(&crash.message);
        outcome.notices.push(Notice::new(NoticeKind::Error, Some(&resolver.home(crash.file)), message));
    }
    let mut diagnostics: HashMap<FileId, Vec<Diagnostic>> = HashMap::new();
    for diagnostic in analysis.diagnostics {
        diagnostics.entry(diagnostic.primary.span.file).or_default().push(diagnostic);
    }

    let (mut findings, mut suppressed) = (Vec::new(), Vec::new());
    for &file in targets {
        let path = &resolver.home(file);
        let text = match sources.text(file) {
            Ok(text) => text,
            Err(_) if incomplete.contains(&file) => continue,
            Err(problem) => {
                skip(&Skipped { file, function: None, reason: problem.to_string() }, &mut resolver, outcome);
                continue;
            }
        };
        let diagnostics = diagnostics.remove(&file).unwrap_or_default();
        if diagnostics.is_empty() && !suppression::is_possible(text.as_str()) {
            continue;
        }
        let comments = Comments::scan(text.as_str());
        let mut suppressions = Suppressions::parse(text, &comments);
        let faults = consequences::flatten(diagnostics);
        for (diagnostic, leaders) in faults.filter(|(diagnostic, _)| project.reports(diagnostic.rule, path)) {
            let rule = diagnostic.rule;
            match resolver.finding(diagnostic, &comments) {
                Some(finding) if suppressions.silence(rule, &finding.place().lines()) => suppressed.push(finding),
                finding => findings.extend(finding.map(|finding| Finding { leaders, ..finding })),
            }
        }
        for (line, mistake) in suppressions.mistakes {
            let message = format!("this suppression has no effect: {mistake}");
            let place = resolver.place(file, text.line_range(line));
            outcome.notices.extend(place.map(|place| Notice::at(NoticeKind::Warning, &place, message)));
        }
        // A comment may be needed for a rule that is off in this run, or for code that was skipped.
        if project.report_unused_suppressions && !incomplete.contains(&file) {
            let ran = |unused: &Suppression| {
                // `all` is judged by the default rules.
                let named = Rule::ALL.iter().filter(|rule| unused.selector.matches(**rule));
                let mut needed = named.filter(|rule| rule.is_default() || unused.selector != Selector::All);
                needed.all(|rule| project.reports(*rule, path))
            };
            for unused in suppressions.list.iter().filter(|suppression| !suppression.used && ran(suppression)) {
                let place = resolver.place(file, unused.name.clone());
                findings.extend(place.map(|place| unused_suppression(unused, place, &comments)));
            }
        }
    }

    Found { open: findings, suppressed, used_models: Vec::new() }
}

/// Counts the findings that are accepted already, and returns the others.
pub fn sift(
    project: &Project,
    found: Found,
    older: impl FnOnce(&[Finding]) -> Baseline,
    outcome: &mut Outcome,
) -> Vec<Finding> {
    let (findings, baselined) = project.baseline.partition(found.open, &project.baseline_base);
    let (mut findings, older) = older(&findings).partition(findings, &project.baseline_base);
    let known = Vec::from_iter(baselined.iter().chain(&older));
    let suppressed = Vec::from_iter(&found.suppressed);
    for finding in &mut findings {
        finding.level = project.severities.of(finding.check);
        finding.fix.take_if(|fix| fix.edits.iter().any(|edit| is_forbidden(edit, project, &known, &suppressed)));
    }
    outcome.suppressed += suppressed.len();
    outcome.older += older.len();
    outcome.baselined.extend(baselined);
    findings
}

/// An edit stays in the files that were given, and never brings a silenced finding back: by changing the line that
/// the baseline knows it by, or by parting it from its comment.
fn is_forbidden(edit: &Edit, project: &Project, known: &[&Finding], suppressed: &[&Finding]) -> bool {
    let meets = |findings: &[&Finding]| findings.iter().any(|finding| finding.place().shares_a_line_with(&edit.place));
    !project.was_given(edit.place.path())
        || meets(known)
        || (edit.replacement.contains(['\r', '\n']) && meets(suppressed))
}

fn skip(skipped: &Skipped, resolver: &mut Resolver, outcome: &mut Outcome) {
    outcome.notices.push(skip_notice(resolver, skipped));
    outcome.coverage.gaps.push(gaps::of_skipped(skipped, resolver));
}

fn skip_notice(resolver: &mut Resolver, skipped: &Skipped) -> Notice {
    let home = resolver.home(skipped.file);
    let Some((name, span)) = &skipped.function else {
        return Notice::new(NoticeKind::SkippedFile, Some(&home), format!("skipped this file: {}", skipped.reason));
    };
    let what = if name.is_empty() { "a declaration".to_string() } else { format!("`{name}`") };
    let message = format!("skipped {what}: {}", skipped.reason);
    match resolver.span(*span) {
        Some(place) => Notice::at(NoticeKind::SkippedFunction, &place, message),
        None => Notice::new(NoticeKind::SkippedFunction, Some(&home), message),
    }
}

fn unused_suppression(suppression: &Suppression, place: Place, comments: &Comments) -> Finding {
    let line = *suppression.lines.start();
    Finding {
        check: Check::UnusedSuppression,
        level: Check::UnusedSuppression.default_level(),
        message: format!("this comment suppresses no finding of `{}`", suppression.selector.name()),
        primary: Label { place, text: "unused".into() },
        related: Vec::new(),
        symptom: String::new(),
        help: "remove it".into(),
        fix: None,
        fingerprint: Fingerprint::new(comments, line..=line),
        embedded: None,
        leaders: Vec::new(),
        witness: None,
    }
}
