//! One page that needs no other file.

use super::verdicts::{Verdict, Verdicts};
use super::{prose_and_code, snippet, summary, totals, unique_fingerprints};
use crate::escape::printable;
use crate::finding::{Finding, Fix, Label};
use crate::lint::Outcome;
use std::collections::BTreeSet;
use std::path::Path;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("filter.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const CONTEXT_LINES: u32 = 2;

pub fn render(outcome: &Outcome, base: &Path) -> String {
    let project = escape(&base.file_name().unwrap_or_default().to_string_lossy());
    let (summary, notices) = (message(&summary::of_findings(outcome)), notices(outcome));
    let findings =
        if outcome.findings.is_empty() { String::new() } else { findings(&outcome.findings, &outcome.verdicts, base) };
    let version = env!("CARGO_PKG_VERSION");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cuda-lint: {project}</title>
<style>
{STYLE}</style>
</head>
<body>
<h1>cuda-lint: {project}</h1>
<p>{summary}</p>
{notices}{findings}<footer>cuda-lint {version}. <code>cuda-lint explain RULE</code> shows a rule's page.</footer>
</body>
</html>
"#
    )
}

fn notices(outcome: &Outcome) -> String {
    let items = String::from_iter(outcome.notices.iter().map(|it| format!("<li>{}</li>\n", message(&it.shown()))));
    match outcome.notices.len() {
        0 => String::new(),
        count => format!("<details><summary>Notices about the run ({count})</summary><ul>\n{items}</ul></details>\n"),
    }
}

fn findings(findings: &[Finding], verdicts: &Verdicts, base: &Path) -> String {
    let rows = String::from_iter(totals(findings).into_iter().map(|(check, level, count)| {
        let (rule, level, summary) = (check.name(), level.name(), message(check.summary()));
        format!(
            "<tr><td>{count}</td><td><a href=\"#rule={rule}\">{rule}</a></td>\
             <td class=\"{level}\">{level}</td><td>{summary}</td></tr>\n"
        )
    }));
    let choice = |name: &str, value: &dyn Fn(&Finding) -> String| {
        let values = BTreeSet::from_iter(findings.iter().map(value));
        let options =
            String::from_iter(values.iter().map(|it| format!("<option value=\"{0}\">{0}</option>", escape(it))));
        format!("<label>{name} <select name=\"{name}\"><option value=\"\">any</option>{options}</select></label>\n")
    };
    let rule = choice("rule", &|finding| finding.check.name().into());
    let severity = choice("severity", &|finding| finding.level.name().into());
    let file = choice("file", &|finding| crate::paths::relative(finding.place().path(), base));
    let verdicts = Vec::from_iter(unique_fingerprints(findings, base).iter().map(|id| verdicts.of(id)));
    let articles = String::from_iter(findings.iter().zip(&verdicts).map(|(finding, it)| article(finding, *it, base)));
    format!(
        r#"<table>
<tr><th>findings</th><th>rule</th><th>severity</th><th>reports</th></tr>
{rows}</table>
<form hidden>
{rule}{severity}{file}<label>text <input name="text" type="search"></label>
<output></output>
</form>
{articles}<script type="module">
{SCRIPT}</script>
"#
    )
}

fn article(finding: &Finding, verdict: Option<&Verdict>, base: &Path) -> String {
    let (rule, level) = (finding.check.name(), finding.level.name());
    let file = escape(&crate::paths::relative(finding.place().path(), base));
    let (place, title) = (escape(&finding.place().shown_from(base)), message(&finding.message));
    let steps = String::from_iter(finding.related.iter().chain([&finding.primary]).map(|label| step(label, base)));
    let notes = finding.notes().chain(finding.fix.as_ref().map(Fix::note));
    let notes = String::from_iter(notes.map(|note| format!("<p>{}</p>\n", message(&note))));
    let verdict = verdict.map_or(String::new(), |Verdict { verdict, detail, .. }| {
        let (class, words) = (escape(verdict), escape(&verdict.replace('-', " ")));
        format!("<p class=\"verdict\" data-verdict=\"{class}\">On a GPU: <b>{words}</b>. {}</p>\n", message(detail))
    });
    format!(
        r#"<article data-rule="{rule}" data-severity="{level}" data-file="{file}">
<h2>{title}</h2>
<p><span class="{level}">{level}</span> {rule} at <code>{place}</code></p>
{verdict}<ol>
{steps}</ol>
{notes}</article>
"#
    )
}

fn step(label: &Label, base: &Path) -> String {
    let lines =
        String::from_iter(snippet::lines(&label.place, CONTEXT_LINES).map(|snippet::Line { number, parts }| {
            let [before, marked, after] = parts.map(|part| escape(&part));
            let marked = if marked.is_empty() { marked } else { format!("<mark>{marked}</mark>") };
            format!("<span data-line=\"{number}\"></span>{before}{marked}{after}\n")
        }));
    let place = escape(&label.place.shown_from(base));
    format!("<li>{} <code class=\"place\">{place}</code><pre>{lines}</pre></li>\n", message(&label.text))
}

fn message(text: &str) -> String {
    let part = |(part, is_code)| if is_code { format!("<code>{}</code>", escape(part)) } else { escape(part) };
    prose_and_code(text).map(part).collect()
}

/// For text, and for an attribute in double quotes.
fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
