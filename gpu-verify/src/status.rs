//! The `status` command: the fixtures as they are now, against the evidence.

use anyhow::Result;
use serde::Serialize;

use crate::evidence::Evidence;
use crate::fixture::Fixture;
use crate::run::tally;
use crate::suite::Suite;

/// How many confirmed faults a rule needs to be on by default.
const REQUIRED_FAULTS: usize = 3;

#[derive(Serialize)]
struct Row<'a> {
    fixture: &'a str,
    rule: &'a str,
    verdict: &'static str,
    problems: Vec<&'a str>,
    #[serde(skip)]
    is_settled: bool,
}

impl<'a> Row<'a> {
    fn of(fixture: &'a Fixture, evidence: &'a Evidence) -> Self {
        let (verdict, problems) = match evidence.current(fixture) {
            Some(entry) => (entry.verdict.name(), entry.problems.iter().map(|p| p.detail.as_str()).collect()),
            None if evidence.fixtures.contains_key(&fixture.name) => ("stale", Vec::new()),
            None => ("not-run", Vec::new()),
        };
        let is_settled = evidence.settles(fixture);
        Self { fixture: &fixture.name, rule: &fixture.rule.name, verdict, problems, is_settled }
    }

    fn malformed(fixture: &'a str, problem: &'a str) -> Self {
        let rule = fixture.split('/').next().unwrap_or(fixture);
        Self { fixture, rule, verdict: "malformed", problems: vec![problem], is_settled: false }
    }
}

/// Returns whether nothing is left to confirm.
pub fn status(suite: &Suite, evidence: &Evidence, json: bool) -> Result<bool> {
    let mut rows: Vec<Row> = suite.fixtures.iter().map(|fixture| Row::of(fixture, evidence)).collect();
    rows.extend(suite.malformed.iter().map(|(name, problem)| Row::malformed(name, problem)));
    if json {
        println!("{}", serde_json::to_string_pretty(&rows)?);
    } else {
        for row in rows.iter().filter(|row| !row.is_settled) {
            println!("{:18}{}", row.verdict, row.fixture);
            row.problems.iter().for_each(|problem| println!("{:20}{problem}", ""));
        }
        println!("{}", tally(rows.iter().map(|row| row.verdict)));
    }

    let mut is_complete = rows.iter().all(|row| row.is_settled);
    for rule in suite.rules.iter().filter(|rule| rule.is_default) {
        let firing = suite.fixtures.iter().filter(|fixture| fixture.rule.name == rule.name && !fixture.is_quiet());
        let confirmed = firing.filter_map(|fixture| evidence.confirmed(fixture)).count();
        if confirmed < REQUIRED_FAULTS {
            eprintln!("{} has {confirmed} of the {REQUIRED_FAULTS} confirmed firing fixtures it needs", rule.name);
            is_complete = false;
        }
    }
    Ok(is_complete)
}
