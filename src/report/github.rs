//! Workflow commands, which GitHub Actions shows as annotations.

use crate::escape::printable;
use crate::finding::Finding;
use crate::paths;
use std::path::Path;

pub fn render(findings: &[Finding], base: &Path) -> String {
    findings.iter().map(|finding| annotation(finding, base)).collect()
}

fn annotation(finding: &Finding, base: &Path) -> String {
    let (place, check) = (finding.place().in_file(), finding.check);
    let file = property(&paths::relative(place.path(), base));
    let mut range = format!("line={},endLine={}", place.start.line, place.end.line);
    // GitHub takes columns only within one line.
    if place.start.line == place.end.line {
        range += &format!(",col={},endColumn={}", place.start.column, place.end.column);
    }
    // The log shows the message alone, so it starts with the place.
    let headline = format!("{}: {}", finding.place().shown(), finding.message);
    let related = finding.related.iter().map(|label| format!("{}: {}", label.place.shown(), label.text));
    let lines = Vec::from_iter([headline].into_iter().chain(related).chain(finding.notes()).map(|line| data(&line)));
    format!(
        "::{} title=cuda-lint ({}),file={file},{range}::{}\n",
        finding.level.name(),
        check.name(),
        lines.join("%0A")
    )
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
