//! Decides which of the analysis's results the user hears of.

use super::resolve::Resolver;
use super::{Outcome, consequences};
use crate::comments::Comments;
use crate::config::Selector;
use crate::finding::{Check, Edit, Finding, Label, Notice, NoticeKind};
use crate::fingerprint::Fingerprint;
use crate::place::Place;
use crate::project::Project;
use crate::suppression::{self, Suppression, Suppressions};
use cuda_lint_preprocess::{FileId, Sources};
use cuda_lint_rules::{Analysis, Diagnostic, Rule, Skipped};
use std::collections::{HashMap, HashSet};

pub fn triage(project: &Project, sources: &Sources, targets: &[FileId], analysis: Analysis, outcome: &mut Outcome) {
    let incomplete: HashSet<_> =
        analysis.skipped.iter().map(|skip| skip.file).chain(analysis.crashes.iter().map(|crash| crash.file)).collect();
    outcome.stats.push(analysis.stats);
    outcome.notices.extend(analysis.skipped.iter().map(|skipped| skip_notice(sources, skipped)));
    for crash in &analysis.crashes {
        let message = super::our_bug(&crash.message);
        outcome.notices.push(Notice::new(NoticeKind::Error, Some(sources.path(crash.file)), message));
    }
    let mut diagnostics: HashMap<FileId, Vec<Diagnostic>> = HashMap::new();
    for diagnostic in analysis.diagnostics {
        diagnostics.entry(diagnostic.primary.span.file).or_default().push(diagnostic);
    }

    let mut resolver = Resolver::new(sources);
    let (mut findings, mut suppressed) = (Vec::new(), Vec::new());
    for &file in targets {
        let path = sources.path(file);
        let text = match sources.text(file) {
            Ok(text) => text,
            Err(_) if incomplete.contains(&file) => continue,
            Err(problem) => {
                outcome
                    .notices
                    .push(skip_notice(sources, &Skipped { file, function: None, reason: problem.to_string() }));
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
            outcome.notices.push(Notice::new(NoticeKind::Warning, Some(path), message).at_line(line));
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

    let (mut findings, known) = project.baseline.partition(findings, &project.baseline_base);
    for finding in &mut findings {
        finding.level = project.severities.of(finding.check);
        finding.fix.take_if(|fix| fix.edits.iter().any(|edit| is_forbidden(edit, project, &known, &suppressed)));
    }
    outcome.findings.extend(findings);
    outcome.suppressed += suppressed.len();
    outcome.baselined.extend(known);
}

/// An edit stays in the files that were given, and never brings a silenced finding back: by changing the line that
/// the baseline knows it by, or by parting it from its comment.
fn is_forbidden(edit: &Edit, project: &Project, known: &[Finding], suppressed: &[Finding]) -> bool {
    let meets = |findings: &[Finding]| findings.iter().any(|finding| finding.place().shares_a_line_with(&edit.place));
    !project.was_given(edit.place.path())
        || meets(known)
        || (edit.replacement.contains(['\r', '\n']) && meets(suppressed))
}

fn skip_notice(sources: &Sources, skipped: &Skipped) -> Notice {
    let Some((name, span)) = &skipped.function else {
        let message = format!("skipped this file: {}", skipped.reason);
        return Notice::new(NoticeKind::SkippedFile, Some(sources.path(skipped.file)), message);
    };
    let what = if name.is_empty() { "a declaration".to_string() } else { format!("`{name}`") };
    let message = format!("skipped {what}: {}", skipped.reason);
    let line = sources.text(span.file).map_or(1, |text| text.line_column(span.start).0);
    Notice::new(NoticeKind::SkippedFunction, Some(sources.path(span.file)), message).at_line(line)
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
        leaders: Vec::new(),
    }
}
