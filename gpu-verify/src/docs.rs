//! The `docs` command: writes the evidence into the rules' pages and the tally.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::evidence::Evidence;
use crate::fixture::Fixture;
use crate::rules::Rule;
use crate::sources::{read, write_atomically};
use crate::suite::Suite;

pub fn write(root: &Path, suite: &Suite, evidence: &Evidence) -> Result<()> {
    for rule in &suite.rules {
        let fixtures = fixtures_of(suite, rule);
        update(
            &rule.page,
            "## Observed on a GPU",
            &(observations(&fixtures, evidence) + &not_run(&fixtures, evidence)),
        )?;
    }
    update(&root.join("docs/gpu-verify.md"), "## Tally", &tally(suite, evidence))
}

fn fixtures_of<'a>(suite: &'a Suite, rule: &Rule) -> Vec<&'a Fixture> {
    suite.fixtures.iter().filter(|fixture| fixture.rule.name == rule.name).collect()
}

fn observations(fixtures: &[&Fixture], evidence: &Evidence) -> String {
    let mut items = String::new();
    for fixture in fixtures.iter().filter(|fixture| evidence.settles(fixture)) {
        let Some(entry) = evidence.current(fixture) else { continue };
        let Some(observation) = &entry.faulty else { continue };
        let stand_in = if entry.pinned_for_managed { " (pinned memory stood in for managed)" } else { "" };
        let repair = if entry.repair_passes == Some(true) { "; passes after `--fix --unsafe-fixes`" } else { "" };
        // Unescaped, `__global__` would be rendered as bold.
        let observed = observation.to_string().replace("__global__", "global").replace("__shared__", "shared");
        items += &format!("- `fixtures/{}`: {observed}{stand_in}{repair}\n", fixture.path);
    }
    if items.is_empty() {
        return "No faulty program of this rule is confirmed.\n".into();
    }
    let environments = environments(fixtures.iter().copied(), evidence);
    format!(
        "What each faulty program did. With its fix, each passes and is clean under compute-sanitizer.\n\n{items}{environments}"
    )
}

fn not_run(fixtures: &[&Fixture], evidence: &Evidence) -> String {
    let lacking = fixtures.iter().filter(|it| evidence.current(it).is_some_and(|entry| entry.lacked_a_gpu(it)));
    let items: String = lacking.map(|fixture| format!("- `fixtures/{}`\n", fixture.path)).collect();
    if items.is_empty() {
        return items;
    }
    format!("\nNot applicable here: these need two GPUs, and were only compiled and linted.\n\n{items}")
}

fn tally(suite: &Suite, evidence: &Evidence) -> String {
    let row = |label: &str, fixtures: &[&Fixture]| {
        let share = |is_quiet| {
            let kind = || fixtures.iter().filter(|fixture| fixture.is_quiet() == is_quiet);
            format!("{} of {}", kind().filter_map(|fixture| evidence.confirmed(fixture)).count(), kind().count())
        };
        let repairs: Vec<bool> =
            fixtures.iter().filter_map(|fixture| evidence.current(fixture)?.repair_passes).collect();
        let passing = repairs.iter().filter(|&&passes| passes).count();
        format!("| {label} | {} | {} | {passing} of {} |\n", share(false), share(true), repairs.len())
    };
    let mut table = "| rule | firing confirmed | quiet confirmed | repairs that pass |\n|---|---|---|---|\n".to_owned();
    for is_default in [true, false] {
        for rule in suite.rules.iter().filter(|rule| rule.is_default == is_default) {
            let note = if is_default { "" } else { " (off by default)" };
            table += &row(&format!("`{}`{note}", rule.name), &fixtures_of(suite, rule));
        }
    }
    table += &row("all", &suite.fixtures.iter().collect::<Vec<_>>());
    format!("Written by `gpu-verify docs`.\n\n{table}{}", environments(suite.fixtures.iter(), evidence))
}

fn environments<'a>(fixtures: impl Iterator<Item = &'a Fixture>, evidence: &Evidence) -> String {
    let distinct: BTreeSet<_> = fixtures.filter_map(|fixture| Some(&evidence.current(fixture)?.environment)).collect();
    distinct.iter().map(|environment| format!("\nRun on {environment}.\n")).collect()
}

fn update(page: &Path, heading: &str, body: &str) -> Result<()> {
    let old = read(page)?;
    let mut new = with_final_section(&old, heading, body);
    if old.contains("\r\n") {
        new = new.replace('\n', "\r\n");
    }
    if new != old {
        write_atomically(page, &new)?;
        println!("wrote {}", page.display());
    }
    Ok(())
}

/// Drops the section wherever it is, and writes it anew at the end.
fn with_final_section(page: &str, heading: &str, body: &str) -> String {
    let mut is_inside = false;
    let kept = page.lines().filter(|line| {
        if line.starts_with("## ") {
            is_inside = line.trim_end() == heading;
        }
        !is_inside
    });
    format!("{}\n\n{heading}\n\n{body}", kept.collect::<Vec<_>>().join("\n").trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_section_is_replaced() {
        let page = with_final_section("# T\n\n## Seen\n\nold\n\n## Later\n\nkept\n", "## Seen", "new\n");
        assert_eq!(page, "# T\n\n## Later\n\nkept\n\n## Seen\n\nnew\n");
        assert_eq!(with_final_section(&page, "## Seen", "new\n"), page);
    }
}
