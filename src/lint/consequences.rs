//! Faults that may only follow from another one, and wait until that is mended or accepted.

use crate::finding::{Check, Finding};
use cuda_lint_rules::{Diagnostic, Rule};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Every fault of one file, once, in order and with its leaders. One that some run met on its own has none.
pub fn flatten(diagnostics: Vec<Diagnostic>) -> impl Iterator<Item = (Diagnostic, Vec<(Rule, usize)>)> {
    let key = |fault: &Diagnostic| (fault.primary.span.start as usize, fault.rule);
    let (mut faults, mut consequences) = (BTreeMap::new(), Vec::new());
    for mut leader in diagnostics {
        let (start, rule) = key(&leader);
        consequences.extend(leader.consequences.drain(..).map(|fault| (fault, (rule, start))));
        faults.insert((start, rule), (leader, Vec::new()));
    }
    let independent = BTreeSet::from_iter(faults.keys().copied());
    for (fault, leader) in consequences.into_iter().filter(|(fault, _)| !independent.contains(&key(fault))) {
        faults.entry(key(&fault)).or_insert((fault, Vec::new())).1.push(leader);
    }
    faults.into_values()
}

/// Splits findings into those to report, and those that wait behind one of them.
pub fn partition(findings: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
    let file = |finding: &Finding| Arc::as_ptr(&finding.code().file);
    let open = BTreeSet::from_iter(findings.iter().map(|it| (file(it), it.check, it.code().range.start)));
    let waits = |finding: &Finding| {
        finding.leaders.iter().any(|&(rule, start)| open.contains(&(file(finding), Check::Rule(rule), start)))
    };
    let mut waiting = Vec::from_iter(findings.iter().map(waits)).into_iter();
    findings.into_iter().partition(|_| waiting.next() == Some(false))
}
