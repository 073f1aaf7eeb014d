//! Pairs the findings of two runs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::linter::Finding;

pub enum Change {
    Same,
    Gone(Finding),
    New(Finding),
    /// The finding as it is now, and a line for each part that differs.
    Changed(Finding, Vec<String>),
}

/// In the order of their places. Findings of one rule on one line are paired, equal ones first.
pub fn between(old: Vec<Finding>, new: Vec<Finding>) -> Vec<Change> {
    let mut by_place: BTreeMap<_, [Vec<Finding>; 2]> = BTreeMap::new();
    for (side, findings) in [old, new].into_iter().enumerate() {
        for finding in findings {
            by_place.entry(finding.place.clone()).or_default()[side].push(finding);
        }
    }
    let mut changes = Vec::new();
    for [old, mut new] in by_place.into_values() {
        let mut unpaired = Vec::new();
        for old in old {
            match new.iter().position(|new| *new == old) {
                Some(index) => {
                    new.remove(index);
                    changes.push(Change::Same);
                }
                None => unpaired.push(old),
            }
        }
        let mut new = new.into_iter();
        changes.extend(unpaired.into_iter().map(|old| match new.next() {
            Some(new) => {
                let differences = differences(&old, &new);
                Change::Changed(new, differences)
            }
            None => Change::Gone(old),
        }));
        changes.extend(new.map(Change::New));
    }
    changes
}

fn differences(old: &Finding, new: &Finding) -> Vec<String> {
    let mut lines = Vec::from_iter((old.message != new.message).then(|| format!("was: {}", old.message)));
    for key in BTreeSet::from_iter(old.details.keys().chain(new.details.keys())) {
        let [before, after] = [old, new].map(|finding| finding.details.get(key).unwrap_or(&Value::Null));
        lines.extend((before != after).then(|| format!("{key}: {before} -> {after}")));
    }
    lines
}
