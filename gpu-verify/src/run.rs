//! The `run` and `build` commands: many fixtures at once.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::compiler::Compiler;
use crate::evidence::{Entry, Evidence, Verdict};
use crate::fixture::Fixture;
use crate::suite::Suite;
use crate::verify::Verifier;

/// Returns whether every fixture that can be built here is settled.
pub fn run(suite: &Suite, verifier: &Verifier, evidence: Evidence, evidence_path: &Path) -> Result<bool> {
    println!("{}", verifier.machine.environment);
    report_malformed(suite);
    // An evidence file that cannot be written should not cost a whole run.
    evidence.save(evidence_path)?;
    let fixtures = buildable(suite, &verifier.compiler);
    let progress = ProgressBar::new(fixtures.len() as u64);
    let recorded = Mutex::new((evidence, Vec::new()));
    // Saving as we go means that a run which is cut short keeps what it saw.
    let record = |fixture: &Fixture, entry: Entry| {
        progress.suspend(|| print_entry(fixture, &entry));
        progress.inc(1);
        let (evidence, verdicts) = &mut *recorded.lock().expect("a worker panicked");
        verdicts.push((entry.verdict, entry.settles(fixture)));
        evidence.record(fixture, entry);
        evidence.save(evidence_path)
    };

    let unseen_races = fixtures.iter().par_bridge().map(|&fixture| {
        let entry = verifier.verify(fixture)?;
        if fixture.is_race && entry.verdict == Verdict::NotReproduced {
            return Ok(Some((fixture, entry)));
        }
        record(fixture, entry).map(|()| None)
    });
    // The other programs may have disturbed these races' timing, so each gets the GPU to itself.
    for (fixture, crowded) in unseen_races.filter_map(Result::transpose).collect::<Result<Vec<_>>>()? {
        record(fixture, verifier.look_again(fixture, crowded)?)?;
    }
    progress.finish_and_clear();

    let (_, verdicts) = recorded.into_inner().expect("a worker panicked");
    let left_out = std::iter::repeat_n(Verdict::NotApplicable, suite.fixtures.len() - fixtures.len());
    println!("{}", tally(verdicts.iter().map(|&(verdict, _)| verdict).chain(left_out).map(Verdict::name)));
    Ok(suite.malformed.is_empty() && verdicts.iter().all(|&(_, is_settled)| is_settled))
}

/// Returns whether every build that can be tried here compiles and links.
pub fn build(suite: &Suite, compiler: &Compiler, arch: &str) -> bool {
    report_malformed(suite);
    let builds = buildable(suite, compiler)
        .into_iter()
        .flat_map(|fixture| fixture.variants().iter().map(move |&v| (fixture, v)));
    let builds: Vec<_> = builds.collect();
    let progress = ProgressBar::new(builds.len() as u64);
    let failures = builds.iter().par_bridge().filter(|(fixture, variant)| {
        let result = compiler.program(fixture, &fixture.sources, *variant, arch);
        if let Err(error) = &result {
            progress.suspend(|| println!("{} ({}): {error:#}", fixture.name, variant.flags().join(" ")));
        }
        progress.inc(1);
        result.is_err()
    });
    let failures = failures.count();
    progress.finish_and_clear();
    println!("{} of {} builds compile with nvcc {}", builds.len() - failures, builds.len(), compiler.version);
    failures == 0 && suite.malformed.is_empty()
}

/// Names the others, of which nothing is learnt, so their evidence stays as it is.
fn buildable<'a>(suite: &'a Suite, compiler: &Compiler) -> Vec<&'a Fixture> {
    let (buildable, others): (Vec<_>, Vec<_>) = suite.fixtures.iter().partition(|fixture| compiler.can_build(fixture));
    for fixture in others {
        println!("{:18}{}: not applicable here: it needs PyTorch", Verdict::NotApplicable.name(), fixture.name);
    }
    buildable
}

fn report_malformed(suite: &Suite) {
    for (name, problem) in &suite.malformed {
        println!("{:18}{name}: {problem}", "malformed");
    }
}

fn print_entry(fixture: &Fixture, entry: &Entry) {
    let observed = entry.faulty.as_ref().map(|observation| format!(": {observation}")).unwrap_or_default();
    let problems: String = entry.problems.iter().map(|problem| format!("\n{:20}{}", "", problem.detail)).collect();
    println!("{:18}{}{observed}{problems}", entry.verdict.name(), fixture.name);
}

pub fn tally<'a>(verdicts: impl Iterator<Item = &'a str>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if counts.is_empty() { "nothing to do".into() } else { counts.join(", ") }
}
