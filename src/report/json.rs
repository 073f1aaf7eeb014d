//! Findings as JSON, for scripts.

use crate::finding::{Finding, Label};
use crate::paths;
use crate::place::Place;
use cuda_lint_rules::Applicability;
use serde_json::{Value, json};
use std::path::Path;

pub fn render(findings: &[Finding], base: &Path) -> Value {
    let entry = |(finding, fingerprint): (&Finding, String)| {
        let mut entry = labelled(&finding.primary);
        entry["rule"] = finding.check.name().into();
        entry["severity"] = finding.level.name().into();
        entry["message"] = finding.message.as_str().into();
        entry["related"] = finding.related.iter().map(labelled).collect();
        entry["symptom"] = finding.symptom.as_str().into();
        entry["help"] = finding.help.as_str().into();
        entry["fingerprint"] = fingerprint.into();
        entry["witness"] =
            finding.witness.as_ref().map(|it| super::witness::render(it, paths::working_folder())).into();
        entry["fix"] = finding.fix.as_ref().map_or(Value::Null, |fix| {
            let edits = fix.edits.iter().map(|edit| place_with(&edit.place, "replacement", &edit.replacement));
            json!({ "title": fix.title, "safe": fix.applicability == Applicability::Safe, "edits": Value::from_iter(edits) })
        });
        entry
    };
    findings.iter().zip(super::unique_fingerprints(findings, base)).map(entry).collect()
}

fn labelled(label: &Label) -> Value {
    place_with(&label.place, "label", &label.text)
}

fn place_with(place: &Place, key: &str, text: &str) -> Value {
    let mut entry = json!({ "path": paths::shown(place.path()), "start": place.start, "end": place.end, key: text });
    if let Some(cell) = place.file.cell {
        entry["cell"] = cell.into();
    }
    entry
}
