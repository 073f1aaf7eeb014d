//! Takes one fixture to its verdict.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::compiler::{Compiler, DoesNotCompile, STAND_IN_NOTICE};
use crate::evidence::{Entry, Problem, Verdict};
use crate::fixture::{Fixture, Variant};
use crate::linter::Linter;
use crate::machine::{Environment, Loading, Machine};
use crate::process::{Output, TimedOut};
use crate::sanitizer::{Report, Tool};
use crate::sources::Sources;
use crate::symptom::{Outcome, Symptom};

/// What this rule reports is valid on HMM and ATS systems.
const NEEDS_SEPARATE_ADDRESS_SPACES: &str = "host-pointer-on-device";

pub struct Verifier {
    pub compiler: Compiler,
    pub machine: Machine,
    pub linter: Option<Linter>,
    pub race_repeats: u32,
}

impl Verifier {
    /// Fails only if the harness itself cannot go on; a fixture's failings are in the entry.
    pub fn verify(&self, fixture: &Fixture) -> Result<Entry> {
        let pytorch = self.compiler.pytorch_for(fixture).map(|pytorch| pytorch.version.clone());
        let entry = Entry {
            source_sha256: fixture.sources.hash(),
            verdict: Verdict::Confirmed,
            problems: Vec::new(),
            faulty: None,
            clean_under: Vec::new(),
            repair_passes: None,
            pinned_for_managed: false,
            environment: Environment { pytorch, ..self.machine.environment.clone() },
        };
        let mut trial = Trial { verifier: self, fixture, entry };
        if fixture.needs_two_gpus && self.machine.gpus < 2 {
            trial.stage("not run", Trial::only_build)?;
            trial.stage("lint", Trial::check_findings)?;
            return Ok(trial.entry);
        }
        // Every stage runs whatever the others found, so that one visit to a GPU shows all that is wrong.
        if let Some(symptom) = &fixture.symptom {
            trial.stage("faulty build", |trial| trial.observe_fault(symptom))?;
        }
        trial.stage(if fixture.is_quiet() { "quiet build" } else { "fixed build" }, Trial::check_fix)?;
        trial.stage("lint", Trial::check_findings)?;
        if !fixture.is_quiet() {
            trial.stage("after --fix", Trial::check_repair)?;
        }
        Ok(trial.entry)
    }

    /// Runs the faulty build of a `not-reproduced` fixture again. The earlier runs and other stages still count.
    pub fn look_again(&self, fixture: &Fixture, mut entry: Entry) -> Result<Entry> {
        let Some(symptom) = &fixture.symptom else { return Ok(entry) };
        entry.problems.retain(|problem| problem.verdict != Verdict::NotReproduced);
        let mut trial = Trial { verifier: self, fixture, entry };
        trial.stage("faulty build", |trial| trial.observe_fault(symptom))?;
        Ok(trial.entry)
    }
}

/// What a stage holds against the fixture, if anything.
type Objection = Option<(Verdict, String)>;

struct Trial<'a> {
    verifier: &'a Verifier,
    fixture: &'a Fixture,
    entry: Entry,
}

impl Trial<'_> {
    fn stage(&mut self, name: &str, stage: impl FnOnce(&mut Self) -> Result<Objection>) -> Result<()> {
        let objection = match stage(self) {
            Err(error) if error.is::<DoesNotCompile>() => Some((Verdict::DoesNotCompile, format!("{error:#}"))),
            Err(error) if error.is::<TimedOut>() => Some((Verdict::TimedOut, format!("{error:#}"))),
            other => other.with_context(|| format!("{}: {name}", self.fixture.name))?,
        };
        if let Some((verdict, problem)) = objection {
            self.entry.problems.push(Problem { verdict, detail: format!("{name}: {problem}") });
        }
        self.entry.verdict =
            self.entry.problems.iter().map(|problem| problem.verdict).fold(Verdict::Confirmed, Ord::min);
        Ok(())
    }

    fn only_build(&mut self) -> Result<Objection> {
        for &variant in self.fixture.variants() {
            self.build(&self.fixture.sources, variant)?;
        }
        Ok(Some((Verdict::NotApplicable, "not applicable here: it needs two GPUs".into())))
    }

    fn observe_fault(&mut self, symptom: &Symptom) -> Result<Objection> {
        let program = self.build(&self.fixture.sources, Variant::Faulty)?;
        if self.fixture.rule.name == NEEDS_SEPARATE_ADDRESS_SPACES && self.entry.environment.has_pageable_access() {
            return Ok(Some((Verdict::NotApplicable, "kernels may use pageable memory on this system".into())));
        }
        let mut observation = self.entry.faulty.take().unwrap_or_default();
        for _ in 0..self.repeats() {
            observation.runs += 1;
            let (showed, observed) = self.look_for(symptom, &program)?;
            if observation.showed == 0 {
                observation.observed = observed;
            }
            observation.showed += u32::from(showed);
        }
        let is_missing = observation.showed == 0 && *symptom != Symptom::None;
        let problem = format!("expected {symptom}, saw {observation}");
        self.entry.faulty = Some(observation);
        Ok(is_missing.then_some((Verdict::NotReproduced, problem)))
    }

    /// Whether one run shows the symptom, and what it does show.
    fn look_for(&mut self, symptom: &Symptom, program: &Path) -> Result<(bool, String)> {
        let &Symptom::Sanitizer(tool) = symptom else {
            let outcome = Outcome::of(&self.run(program, None)?);
            return Ok((matches!(symptom, Symptom::Plain(declared) if *declared == outcome), outcome.to_string()));
        };
        let output = self.run(program, Some(tool))?;
        Ok(match Report::of(tool, &output) {
            Report::Error(finding) | Report::Warning(finding) => (true, format!("{}: {finding}", tool.name())),
            Report::Clean => (false, format!("no {} report and {}", tool.name(), Outcome::of(&output))),
            Report::Inconclusive(why) => (false, why),
        })
    }

    fn check_fix(&mut self) -> Result<Objection> {
        let failure = self.failure_of(&self.fixture.sources, Variant::Fixed)?;
        if failure.is_none() {
            self.entry.clean_under = self.fixture.sanitizer_tools().iter().map(|tool| tool.name().into()).collect();
        }
        Ok(failure.map(|failure| (Verdict::FixedBuildFails, failure)))
    }

    fn check_findings(&mut self) -> Result<Objection> {
        let mismatches = match &self.verifier.linter {
            Some(linter) => linter.mismatches(self.fixture),
            None => vec!["skipped by --no-lint".into()],
        };
        Ok((!mismatches.is_empty()).then(|| (Verdict::LintMismatch, mismatches.join("; "))))
    }

    fn check_repair(&mut self) -> Result<Objection> {
        let Some(linter) = &self.verifier.linter else { return Ok(None) };
        let failure = match linter.repair(self.fixture) {
            Ok(None) => return Ok(None),
            Ok(Some(repaired)) => match self.failure_of(&repaired, Variant::Faulty) {
                Err(error) if error.is::<DoesNotCompile>() || error.is::<TimedOut>() => Some(format!("{error:#}")),
                other => other?,
            },
            Err(error) => Some(format!("{error:#}")),
        };
        self.entry.repair_passes = Some(failure.is_none());
        Ok(failure.map(|failure| (Verdict::RepairFails, failure)))
    }

    /// How a build that should be correct fails, plainly or under a sanitizer.
    fn failure_of(&mut self, sources: &Sources, variant: Variant) -> Result<Option<String>> {
        let program = self.build(sources, variant)?;
        for _ in 0..self.repeats() {
            let outcome = Outcome::of(&self.run(&program, None)?);
            if outcome != Outcome::Pass {
                return Ok(Some(outcome.to_string()));
            }
        }
        for tool in self.fixture.sanitizer_tools() {
            let output = self.run(&program, Some(tool))?;
            // A warning counts only where it would have counted as the symptom.
            let is_declared = self.fixture.symptom == Some(Symptom::Sanitizer(tool));
            let failure = match (Report::of(tool, &output), Outcome::of(&output)) {
                (Report::Error(text) | Report::Inconclusive(text), _) => text,
                (Report::Warning(text), _) if is_declared => text,
                (_, Outcome::Pass) => continue,
                (_, outcome) => outcome.to_string(),
            };
            return Ok(Some(format!("under {}: {failure}", tool.name())));
        }
        Ok(None)
    }

    fn repeats(&self) -> u32 {
        if self.fixture.is_race { self.verifier.race_repeats } else { 1 }
    }

    fn build(&self, sources: &Sources, variant: Variant) -> Result<PathBuf> {
        self.verifier.compiler.program(self.fixture, sources, variant, &self.entry.environment.arch)
    }

    fn run(&mut self, program: &Path, tool: Option<Tool>) -> Result<Output> {
        // Loading eagerly would load all of PyTorch's kernels, for each run.
        let loading = if self.fixture.needs_pytorch { Loading::Lazy } else { Loading::Eager };
        let output = self.verifier.machine.run(program, tool, loading)?;
        self.entry.pinned_for_managed |= output.lines().any(|line| line.contains(STAND_IN_NOTICE));
        Ok(output)
    }
}
