//! `cuda-lint explain` and `cuda-lint rules`.

use crate::finding::Check;
use crate::spelling;
use anyhow::{Result, bail};
use cuda_lint_rules::{Family, Rule};

pub fn explain(name: &str) -> Result<String> {
    if let Some(check) = Check::all().find(|check| check.name() == name) {
        return Ok(check.page().into());
    }
    if let Some(family) = Family::ALL.iter().find(|family| family.name() == name) {
        return Ok(list_family(*family));
    }
    let errors = || Rule::ALL.iter().flat_map(|rule| rule.errors()).copied();
    let Some(error) = errors().find(|error| is_called(error, name)) else {
        if name.starts_with("cudaError") {
            let known = std::collections::BTreeSet::from_iter(errors());
            bail!("no rule names `{name}` as its symptom; those named are {}", Vec::from_iter(known).join(", "));
        }
        bail!(spelling::unknown("rule or error", name, Check::all().map(Check::name).chain(errors())));
    };
    let rules = list(|rule| rule.errors().contains(&error));
    Ok(format!("These rules find causes of {error}:\n\n{rules}\n`cuda-lint explain RULE` shows a rule's page.\n"))
}

/// Users often have only the text of `cudaGetErrorString`, or of their shell.
fn is_called(error: &str, name: &str) -> bool {
    let texts: &[&str] = match error {
        "cudaErrorInvalidValue" => &["invalid argument"],
        "cudaErrorIllegalAddress" => &["an illegal memory access was encountered", "illegal memory access"],
        "cudaErrorInvalidMemcpyDirection" => &["invalid copy direction for memcpy"],
        "cudaErrorInvalidSymbol" => &["invalid device symbol"],
        "cudaErrorInvalidConfiguration" => &["invalid configuration argument"],
        "cudaErrorMemoryAllocation" => &["out of memory"],
        "cudaErrorNotReady" => &["device not ready"],
        "SIGSEGV" => &["segmentation fault", "segfault"],
        _ => &[],
    };
    texts.iter().chain([&error]).any(|text| text.eq_ignore_ascii_case(name))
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
