//! SARIF 2.1.0, with what GitHub code scanning asks for beyond the schema.

use crate::escape::printable;
use crate::finding::{Check, Finding, Fix, Label, Level, Notice, NoticeKind};
use crate::lint::Outcome;
use crate::paths;
use crate::place::Place;
use cuda_lint_rules::Applicability;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const BASE_ID: &str = "%SRCROOT%";

pub fn render(outcome: &Outcome, base: &Path) -> Value {
    let fingerprints = super::unique_fingerprints(&outcome.findings, base);
    let results = outcome.findings.iter().zip(fingerprints).map(|(finding, id)| result(finding, &id, base));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cuda-lint",
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(Check::all().map(rule)),
            }},
            "invocations": [{
                "executionSuccessful": outcome.count(NoticeKind::Error) == 0,
                "toolExecutionNotifications": Value::from_iter(outcome.notices.iter().map(|n| notification(n, base))),
            }],
            "originalUriBaseIds": { BASE_ID: { "uri": format!("{}/", paths::file_uri(base).trim_end_matches('/')) } },
            "columnKind": "unicodeCodePoints",
            "newlineSequences": ["\r\n", "\n", "\r"],
            "results": Value::from_iter(results),
        }],
    })
}

fn rule(check: Check) -> Value {
    let (mut description, mut tags) = (format!("{}.", check.summary()), vec!["cuda"]);
    if let Check::Rule(rule) = check {
        tags.push(rule.family().name());
        if !rule.errors().is_empty() {
            description += &format!(" At run time this can show as {}.", rule.errors().join(" or "));
        }
    }
    let level = check.default_level();
    json!({
        "id": check.name(),
        "shortDescription": { "text": check.summary() },
        "fullDescription": { "text": description },
        "help": { "text": check.page(), "markdown": check.page() },
        "defaultConfiguration": { "enabled": level == Level::Error, "level": level.name() },
        "properties": { "tags": tags },
    })
}

fn result(finding: &Finding, fingerprint: &str, base: &Path) -> Value {
    let lines = [finding.message.clone()].into_iter().chain(finding.notes());
    let mut result = json!({
        "ruleId": finding.check.name(),
        "ruleIndex": Check::all().position(|check| check == finding.check),
        "level": finding.level.name(),
        "message": { "text": Vec::from_iter(lines.map(|line| plain_text(&line))).join("\n") },
        "locations": [location(&finding.primary, base)],
        "partialFingerprints": { "cudaLint/v1": fingerprint },
    });
    if !finding.related.is_empty() {
        let related = finding.related.iter().zip(1..).map(|(label, id)| {
            let mut related = location(label, base);
            related["id"] = Value::from(id);
            related
        });
        result["relatedLocations"] = related.collect();
        let steps = finding.related.iter().chain([&finding.primary]).map(|l| json!({ "location": location(l, base) }));
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": Value::from_iter(steps) }] }]);
    }
    if let Some(witness) = &finding.witness {
        result["properties"] = json!({ "witness": super::witness::render(witness, base) });
    }
    if let Some(found) = &finding.fix {
        result["fixes"] = json!([fix(found, base)]);
    }
    result
}

fn fix(fix: &Fix, base: &Path) -> Value {
    let mut files: BTreeMap<&Path, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        let replacement =
            json!({ "deletedRegion": region(&edit.place), "insertedContent": { "text": edit.replacement } });
        files.entry(edit.place.path()).or_default().push(replacement);
    }
    let changes =
        files.iter().map(|(path, edits)| json!({ "artifactLocation": artifact(path, base), "replacements": edits }));
    json!({
        "description": message(&fix.title),
        "artifactChanges": Value::from_iter(changes),
        "properties": { "safe": fix.applicability == Applicability::Safe },
    })
}

fn notification(notice: &Notice, base: &Path) -> Value {
    let level = if notice.kind == NoticeKind::Error { "error" } else { "warning" };
    let mut notification = json!({ "level": level, "message": message(&notice.message) });
    if let Some(path) = &notice.path {
        let mut physical = json!({ "artifactLocation": artifact(path, base) });
        if let Some(line) = notice.line {
            physical["region"] = json!({ "startLine": line });
        }
        notification["locations"] = json!([{ "physicalLocation": physical }]);
    }
    notification
}

fn location(label: &Label, base: &Path) -> Value {
    let physical = json!({ "artifactLocation": artifact(label.place.path(), base), "region": region(&label.place) });
    let mut location = json!({ "physicalLocation": physical });
    if !label.text.is_empty() {
        location["message"] = message(&label.text);
    }
    location
}

fn artifact(path: &Path, base: &Path) -> Value {
    match path.strip_prefix(base) {
        Ok(relative) if path != base => json!({ "uri": paths::relative_uri(relative), "uriBaseId": BASE_ID }),
        _ => json!({ "uri": paths::file_uri(path) }),
    }
}

fn region(place: &Place) -> Value {
    let Place { start, end, .. } = place.in_file();
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}

fn message(text: &str) -> Value {
    json!({ "text": plain_text(text) })
}

/// In a message, `{0}` is a placeholder and `[text](target)` is a link (sections 3.11.5 and 3.11.6).
/// Viewers show a backslash before any other bracket, so `d[0]` is left alone.
fn plain_text(text: &str) -> String {
    let text = printable(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_is_neither_link_nor_placeholder() {
        assert_eq!(plain_text("`d[0]` is T{0}"), "`d[0]` is T{{0}}");
        assert_eq!(plain_text(r"`table[i](1)` \"), r"`table\[i\](1)` \\");
    }
}
