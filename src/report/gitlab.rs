//! GitLab's Code Quality report.

use crate::escape::printable;
use crate::finding::Finding;
use crate::paths;
use serde_json::{Value, json};
use std::path::Path;

pub fn render(findings: &[Finding], base: &Path) -> Value {
    let entry = |(finding, fingerprint): (&Finding, String)| {
        let place = finding.place().in_file();
        json!({
            "check_name": finding.check.name(),
            "description": printable(&finding.message),
            "severity": if finding.is_error() { "major" } else { "minor" },
            "fingerprint": fingerprint,
            "location": {
                "path": paths::relative(place.path(), base),
                "lines": { "begin": place.start.line, "end": place.end.line },
            },
        })
    };
    findings.iter().zip(super::unique_fingerprints(findings, base)).map(entry).collect()
}
