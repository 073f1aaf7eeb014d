//! Coverage for people: kernels by how they were checked, and gaps by their reason.

use super::{Gap, words};
use crate::escape::printable;
use crate::lint::Outcome;
use crate::paths;
use crate::report::summary::{self, counted};
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub fn render(outcome: &Outcome) -> String {
    let mut lines = Vec::new();
    let mut by_basis: BTreeMap<_, Vec<_>> = BTreeMap::new();
    outcome.coverage.verdicts().for_each(|verdict| by_basis.entry(Reverse(verdict.0.basis)).or_default().push(verdict));
    for (Reverse(basis), kernels) in by_basis {
        lines.push(format!("{} {}:", counted(kernels.len(), "kernel"), words(basis)[1]));
        for (kernel, is_whole) in kernels {
            let (place, name) = (kernel.function.place.shown(), &kernel.function.name);
            lines.push(format!("  {place}: `{name}`{}", if is_whole { "" } else { ", not in full" }));
        }
        lines.push(String::new());
    }

    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    outcome
        .coverage
        .gaps
        .iter()
        .for_each(|gap| by_reason.entry((gap.kind, &gap.reason, gap.help)).or_default().push(gap));
    for ((kind, reason, help), gaps) in by_reason {
        let places = Vec::from_iter(gaps.chunk_by(|a, b| a.subject() == b.subject()).map(line));
        lines.push(format!("{} not checked: {reason}", counted(places.len(), kind)));
        lines.push(format!("  help: {help}"));
        lines.extend(places);
        lines.push(String::new());
    }

    let (files, kernels) = (outcome.total(|stats| stats.files), outcome.coverage.kernels.len());
    let functions = outcome.total(|stats| stats.functions).saturating_sub(kernels);
    let shortfall = summary::shortfall(outcome).unwrap_or("none".into());
    let checked =
        [(files, "file"), (kernels, "kernel"), (functions, "host function")].map(|(count, noun)| counted(count, noun));
    lines.push(format!("Checked {}. Not checked in full: {shortfall}.", checked.join(", ")));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

fn place(gap: &Gap) -> String {
    gap.place.as_ref().map_or_else(|| paths::shown(&gap.path), |place| place.shown())
}

/// One place, which several kernels may reach.
fn line(gaps: &[&Gap]) -> String {
    let name = gaps[0].name.as_ref().map(|name| format!("`{name}`"));
    let more = if gaps.len() > 1 { format!(" and {} more", gaps.len() - 1) } else { String::new() };
    let within = gaps[0].within.as_ref().filter(|it| !it.name.is_empty()).map(|it| format!("in `{}`{more}", it.name));
    let details = Vec::from_iter(name.into_iter().chain(within)).join(" ");
    format!("  {}{}{details}", place(gaps[0]), if details.is_empty() { "" } else { ": " })
}
