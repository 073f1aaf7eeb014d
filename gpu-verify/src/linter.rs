//! Runs the cuda-lint program on a scratch copy of one fixture, so that fixtures cannot see each other.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::fixture::{Finding, Fixture, Variant};
use crate::process::{self, Output};
use crate::rules::Rule;
use crate::sources::Sources;

const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Linter {
    program: PathBuf,
    default_rules: Vec<String>,
}

impl Linter {
    /// `program` is an absolute path.
    pub fn new(program: &Path, rules: &[Rule]) -> Self {
        let default_rules = rules.iter().filter(|rule| rule.is_default).map(|rule| rule.name.clone()).collect();
        Self { program: program.to_owned(), default_rules }
    }

    /// Every way in which the findings differ from the marked ones, or are not gone from the fixed build.
    pub fn mismatches(&self, fixture: &Fixture) -> Vec<String> {
        let mut mismatches = Vec::new();
        for &variant in fixture.variants() {
            let expected = if variant == Variant::Faulty { &fixture.marked[..] } else { &[] };
            let differences = match self.findings(&fixture.sources, &fixture.path, &fixture.rule, variant) {
                Ok(found) => differences(expected, found),
                Err(error) => vec![format!("{error:#}")],
            };
            let build = if fixture.is_quiet() { String::new() } else { format!("{}: ", variant.flags().join(" ")) };
            mismatches.extend(differences.iter().map(|difference| format!("{build}{difference}")));
        }
        mismatches
    }

    /// The findings under `path`, of the default rules and `rule`.
    pub fn findings(&self, sources: &Sources, path: &str, rule: &Rule, variant: Variant) -> Result<Vec<Finding>> {
        let (output, _) = self.lint(sources, path, rule, variant, &["--format", "sarif"])?;
        let log: Value = serde_json::from_str(&output.stdout).context("cuda-lint printed no SARIF")?;
        let results = log["runs"][0]["results"].as_array().context("cuda-lint's SARIF has no results array")?;
        results.iter().map(|result| finding(result).context("a SARIF result has no rule, file or line")).collect()
    }

    /// The faulty build after `--fix`, if that changes it.
    pub(crate) fn repair(&self, fixture: &Fixture) -> Result<Option<Sources>> {
        let flags = ["--fix", "--unsafe-fixes"];
        let (_, scratch) = self.lint(&fixture.sources, &fixture.path, &fixture.rule, Variant::Faulty, &flags)?;
        let mut repaired = Sources::default();
        fixture.sources.files().try_for_each(|(path, _)| repaired.load(scratch.path(), path))?;
        Ok((repaired != fixture.sources).then_some(repaired))
    }

    fn lint(
        &self,
        sources: &Sources,
        path: &str,
        rule: &Rule,
        variant: Variant,
        flags: &[&str],
    ) -> Result<(Output, TempDir)> {
        let scratch = sources.scratch_copy()?;
        std::fs::write(scratch.path().join("cuda-lint.toml"), "")?;
        let mut selected = self.default_rules.clone();
        selected.extend((!rule.is_default).then(|| rule.name.clone()));
        let mut command = Command::new(&self.program);
        command.current_dir(&scratch).args(flags).args(variant.flags()).args(["--select", &selected.join(","), path]);
        let output = process::run(&mut command, TIMEOUT).context("cuda-lint")?;
        ensure!(matches!(output.status.code(), Some(0 | 1)), "cuda-lint failed: {}", output.complaint());
        Ok((output, scratch))
    }
}

fn finding(result: &Value) -> Option<Finding> {
    let location = &result["locations"][0]["physicalLocation"];
    Some(Finding {
        rule: result["ruleId"].as_str()?.to_owned(),
        file: location["artifactLocation"]["uri"].as_str()?.to_owned(),
        line: location["region"]["startLine"].as_u64()?.try_into().ok()?,
    })
}

/// A marker accounts for one finding, so a finding that is reported twice is a difference.
fn differences(expected: &[Finding], mut found: Vec<Finding>) -> Vec<String> {
    let mut differences = Vec::new();
    for marked in expected {
        match found.iter().position(|finding| finding == marked) {
            Some(index) => drop(found.remove(index)),
            None => differences.push(format!("missing {marked}")),
        }
    }
    differences.extend(found.iter().map(|finding| format!("unexpected {finding}")));
    differences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_must_match_the_markers_one_to_one() {
        let at = |line| Finding { rule: "leak".into(), file: "a.cu".into(), line };
        assert!(differences(&[at(1), at(2)], vec![at(2), at(1)]).is_empty());
        assert_eq!(differences(&[at(1)], vec![at(1), at(1)]), ["unexpected leak at a.cu:1"]);
        assert_eq!(differences(&[at(1)], vec![at(2)]), ["missing leak at a.cu:1", "unexpected leak at a.cu:2"]);
    }
}
