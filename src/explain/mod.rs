//! `cuda-lint explain` and `cuda-lint rules`.

mod errors;

use crate::finding::Check;
use crate::spelling;
use anyhow::{Result, bail};
use cuda_lint_rules::{Family, Rule};
use std::collections::BTreeSet;

pub fn explain(name: &str) -> Result<String> {
    if let Some(check) = Check::all().find(|check| check.name() == name) {
        return Ok(check.page().into());
    }
    if let Some(family) = Family::ALL.iter().find(|family| family.name() == name) {
        return Ok(list_family(*family));
    }
    let named = || Vec::from_iter(BTreeSet::from_iter(errors::symptoms())).join(", ");
    let Some(error) = errors::recognise(name) else {
        if name.starts_with("cudaError") {
            bail!("no rule names `{name}` as its symptom; those named are {}", named());
        }
        if name.contains(char::is_whitespace) || name.parse::<u64>().is_ok() {
            bail!("`{name}` tells of no error that a rule has as its symptom; those are {}", named());
        }
        bail!(spelling::unknown("rule or error", name, Check::all().map(Check::name).chain(errors::symptoms())));
    };
    let number = errors::number(error).map_or(String::new(), |number| format!(" ({number})"));
    let rules = list(|rule| rule.errors().contains(&error));
    if rules.is_empty() {
        bail!("no rule names `{error}`{number} as its symptom; those named are {}", named());
    }
    Ok(format!(
        "These rules find causes of {error}{number}:\n\n{rules}\n`cuda-lint explain RULE` shows a rule's page.\n"
    ))
}

pub fn list_rules() -> String {
    Vec::from_iter(Family::ALL.iter().copied().map(list_family)).join("\n")
}

fn list_family(family: Family) -> String {
    let is_default = Rule::ALL.iter().any(|rule| rule.family() == family && rule.is_default());
    let note = if is_default { "" } else { " (off by default)" };
    format!("{}{note}\n{}", family.name(), list(|rule| rule.family() == family))
}

fn list(wanted: impl Fn(Rule) -> bool) -> String {
    let width = Rule::ALL.iter().map(|rule| rule.name().len()).max().unwrap_or(0);
    let rules = Rule::ALL.iter().filter(|rule| wanted(**rule));
    rules.map(|rule| format!("  {:width$}  {}\n", rule.name(), rule.summary())).collect()
}
