//! GitHub-flavoured Markdown, for a job's summary.

use super::{prose_and_code, snippet, summary, totals};
use crate::escape::printable;
use crate::finding::{Finding, Fix};
use crate::lint::Outcome;
use std::path::Path;

/// GitHub refuses a summary of more than 1 MiB.
const MAX_BYTES: usize = 900 << 10;
const MAX_NOTICES: usize = 20;

pub fn render(outcome: &Outcome, base: &Path) -> String {
    let mut page = format!("## cuda-lint\n\n{}\n", message(&summary::of_findings(outcome)));
    if !outcome.findings.is_empty() {
        page += "\n| rule | severity | findings |\n|---|---|--:|\n";
    }
    for (check, level, count) in totals(&outcome.findings) {
        page += &format!("| `{}` | {} | {count} |\n", check.name(), level.name());
    }
    if !outcome.notices.is_empty() {
        page += "\n";
    }
    for notice in outcome.notices.iter().take(MAX_NOTICES) {
        page += &format!("- {}\n", code(&notice.shown()));
    }
    if outcome.notices.len() > MAX_NOTICES {
        page += &format!("- and {} more\n", outcome.notices.len() - MAX_NOTICES);
    }
    for (index, finding) in outcome.findings.iter().enumerate() {
        let section = section(finding, base);
        if page.len() + section.len() > MAX_BYTES {
            return page
                + &format!("\n{} more are left out, to fit a job's summary.\n", outcome.findings.len() - index);
        }
        page += &section;
    }
    page
}

fn section(finding: &Finding, base: &Path) -> String {
    let source = Vec::from_iter(snippet::lines(finding.place(), 0).map(|line| line.parts.concat())).join("\n");
    let (place, fence) = (code(&finding.place().shown_from(base)), fence(&source, 3));
    let mut section = format!("\n### {place}\n\n**{}** `{}`: ", finding.level.name(), finding.check.name());
    section += &format!("{}\n\n{fence}cuda\n{source}\n{fence}\n\n", message(&finding.message));
    for label in &finding.related {
        section += &format!("- {}: {}\n", code(&label.place.shown_from(base)), message(&label.text));
    }
    for note in finding.notes().chain(finding.fix.as_ref().map(Fix::note)) {
        section += &format!("- {}\n", message(&note));
    }
    section
}

fn message(text: &str) -> String {
    // Two spans with nothing between them would run together.
    if text.contains("``") {
        return prose(text);
    }
    prose_and_code(text).map(|(part, is_code)| if is_code { code(part) } else { prose(part) }).collect()
}

fn prose(text: &str) -> String {
    let escape = |c: char| r"\`*_[]<>&|~$#@!".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text).chars().flat_map(escape).collect()
}

fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence(text, 1));
    let padding = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// More backticks than stand together anywhere in `text`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}
