//! The formats that findings are printed in.

mod full;
mod github;
mod gitlab;
mod html;
mod json;
mod markdown;
mod sarif;
mod snippet;
pub mod summary;
pub mod verdicts;
mod witness;

use crate::args::Format;
use crate::escape::{is_unprintable, printable};
use crate::finding::{Check, Finding, Level};
use crate::lint::Outcome;
use crate::{fingerprint, paths};
use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

/// `base` is the folder that the formats for code review give paths from.
pub fn render(format: Format, outcome: &Outcome, base: &Path, color: bool) -> Result<String> {
    let findings = &outcome.findings;
    match format {
        Format::Full => full::render(findings, color),
        Format::Concise => Ok(findings.iter().map(|finding| concise(finding, color)).collect()),
        Format::Json => json_text(&json::render(findings, base)),
        Format::Sarif => json_text(&sarif::render(outcome, base)),
        Format::Github => Ok(github::render(findings, base)),
        Format::Gitlab => json_text(&gitlab::render(findings, base)),
        Format::Html => Ok(html::render(outcome, base)),
        Format::Markdown => Ok(markdown::render(outcome, base)),
    }
}

/// How many findings each rule has at each level, errors and the most frequent first.
fn totals(findings: &[Finding]) -> Vec<(Check, Level, usize)> {
    let mut counts: HashMap<_, usize> = HashMap::new();
    findings.iter().for_each(|finding| *counts.entry((finding.check, finding.level)).or_default() += 1);
    let mut totals = Vec::from_iter(counts.into_iter().map(|((check, level), count)| (check, level, count)));
    totals.sort_by_key(|(check, level, count)| (Reverse((*level, *count)), check.name()));
    totals
}

/// The parts of a message, each with whether backticks quote it.
fn prose_and_code(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let parts = if text.matches('`').count().is_multiple_of(2) { usize::MAX } else { 1 };
    text.splitn(parts, '`').zip([false, true].into_iter().cycle())
}

/// The shape of a compiler's errors, which editors and CI systems already match.
fn concise(finding: &Finding, color: bool) -> String {
    let hue = if finding.is_error() { AnsiColor::Red } else { AnsiColor::Yellow };
    let style = if color { Style::new().fg_color(Some(hue.into())).bold() } else { Style::new() };
    let (place, check) = (finding.place().shown(), finding.check);
    let (place, message) = (printable(&place), printable(&finding.message));
    // GitHub Actions obeys a line that starts with `::`, also after blanks.
    let folder = if place.trim_start().starts_with("::") { "./" } else { "" };
    format!("{folder}{place}: {style}{}:{style:#} {message} [{}]\n", finding.level.name(), check.name())
}

/// JSON is read in terminals too, so it spells out the unprintable characters that it could carry as they are.
pub fn json_text(value: &serde_json::Value) -> Result<String> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
        if c != '\n' && is_unprintable(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text)
}

/// A fingerprint for each finding that no other in the report shares. Equal findings are numbered from the top.
fn unique_fingerprints(findings: &[Finding], base: &Path) -> Vec<String> {
    let mut seen = HashMap::new();
    let unique = |finding: &Finding| {
        let path = paths::relative(finding.place().path(), base);
        let identity = fingerprint::hash(&[&path, finding.check.name(), &finding.fingerprint.code].join("\n"));
        let count = seen.entry(identity.clone()).or_insert(0);
        *count += 1;
        format!("{identity}:{count}")
    };
    findings.iter().map(unique).collect()
}
