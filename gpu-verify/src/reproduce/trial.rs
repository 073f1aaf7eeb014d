//! Builds and runs one program until its fault shows, or nothing is left to try.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::attempts::{Build, FLAGS, SIZES};
use super::inlining::Inlining;
use super::oracle::{ADDRESS_SPACE, Oracle, Sighting};
use super::program::Program;
use super::report::Storage;
use super::verdict::{Outcome, Verdict};
use crate::compiler::{Compiler, DoesNotCompile};
use crate::machine::Machine;
use crate::process::TimedOut;
use crate::sources::read;

/// Each costs a whole time-out.
const MAX_TIMEOUTS: u32 = 3;

pub struct Bench {
    pub compiler: Compiler,
    pub machine: Machine,
    pub nvcc_flags: Vec<String>,
}

struct Trial<'a> {
    bench: &'a Bench,
    program: &'a Program,
    text: &'a str,
    oracle: Oracle,
    log: &'a mut String,
    /// Which of [`SIZES`] is in use, the earlier ones having proved too large.
    size: usize,
    /// A kernel that was stopped early has been run to its end too.
    has_run_in_full: bool,
    timeouts: u32,
    /// The most telling so far, with its rank.
    best: Option<(u8, Outcome)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Reached,
    Stopped,
    Failed,
    TimedOut,
}

impl Bench {
    /// `log` takes all that the tools print.
    pub fn try_out(&self, program: &Program, log: &mut String) -> Result<Outcome> {
        let untried = |verdict, detail: &str| Ok(Outcome { verdict, detail: detail.into(), attempt: None });
        let (text, oracle) = match (&program.text, &program.obstacle, program.oracle) {
            (_, Some((verdict, reason)), _) => return untried(*verdict, reason),
            (.., Some(Oracle::Initcheck)) if !self.machine.sanitizer_offers(ADDRESS_SPACE)? => {
                let reason = "only the compute-sanitizer of CUDA 13.1 or later sees a read of unwritten shared memory";
                return untried(Verdict::NoOracle, reason);
            }
            (Err(problem), ..) => return untried(Verdict::DoesNotCompile, problem),
            (Ok(text), None, oracle) => (text, oracle.expect("to have no oracle is an obstacle")),
        };
        let mut trial =
            Trial { bench: self, program, text, oracle, log, size: 0, has_run_in_full: false, timeouts: 0, best: None };
        trial.run()?;
        Ok(trial.best.expect("a build was tried").1)
    }
}

impl Trial<'_> {
    fn run(&mut self) -> Result<()> {
        let (witness, first) = (&self.program.finding.witness, self.program.first_build());
        let mut built = Vec::new();
        for dialect in first.dialects() {
            for build in dialect.instances(witness) {
                if !self.is_over() && self.attempt(&build)? {
                    built.push(build);
                }
            }
            if !built.is_empty() {
                break;
            }
        }
        for build in built
            .first()
            .filter(|_| self.oracle != Oracle::LaunchError)
            .map_or(Vec::new(), |it| it.closer_looks(witness))
        {
            if !self.is_over() {
                self.attempt(&build)?;
            }
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.timeouts >= MAX_TIMEOUTS || self.best.as_ref().is_some_and(|(_, it)| it.verdict == Verdict::Confirmed)
    }

    /// Returns whether it compiles.
    fn attempt(&mut self, build: &Build) -> Result<bool> {
        let binary = match self.compile(build, "bin") {
            Err(error) if error.is::<DoesNotCompile>() || error.is::<TimedOut>() => {
                *self.log += &format!("$ nvcc {}\n{error:#}\n", build.flags().join(" "));
                self.note(0, Verdict::DoesNotCompile, error.root_cause().to_string(), build.flags().join(" "));
                return Ok(false);
            }
            binary => binary?,
        };
        let (inlining, size_before) = (OnceCell::new(), self.size);
        let may_stop = build.is_one_block && self.oracle == Oracle::Racecheck;
        let (mut settings, mut stops) = (build.settings(&self.program.finding.witness), may_stop);
        while let [first, rest @ ..] = settings
            && !self.is_over()
        {
            let options = Vec::from_iter(first.iter().copied().chain(SIZES[self.size]).chain(stops.then_some("short")));
            match self.launch(build, &binary, &options, &inlining)? {
                Ending::TimedOut if !build.is_one_block && self.program.finding.witness.grid != [1; 3] => break,
                ending if ending != Ending::Reached && self.program.has_chosen_sizes && self.size + 1 < SIZES.len() => {
                    self.size += 1
                }
                Ending::Stopped if !self.has_run_in_full => (stops, self.has_run_in_full) = (false, true),
                _ => (settings, stops) = (rest, may_stop),
            }
        }
        // Smaller sizes may lose the fault, as when a loop no longer goes round again. Zeros give a kernel least to do.
        if self.size > size_before && !self.is_over() {
            let options =
                Vec::from_iter(["zeros"].into_iter().chain(SIZES[size_before]).chain(may_stop.then_some("short")));
            self.launch(build, &binary, &options, &inlining)?;
        }
        Ok(true)
    }

    fn launch(
        &mut self,
        build: &Build,
        binary: &Path,
        options: &[&str],
        inlining: &OnceCell<Inlining>,
    ) -> Result<Ending> {
        let attempt = format!("{}, run with {}", build.flags().join(" "), options.join(" "));
        *self.log += &format!("$ {attempt}\n");
        let output = match self.bench.machine.run_under(&self.program.runner(), binary, options) {
            Err(error) if error.is::<TimedOut>() => {
                *self.log += &format!("{error}\n");
                self.timeouts += 1;
                self.note(2, Verdict::TimedOut, error.to_string(), attempt);
                return Ok(Ending::TimedOut);
            }
            output => output?,
        };
        *self.log += &[output.stdout.as_str(), &output.stderr].concat();
        let sighting =
            self.oracle.judge(&self.program.finding, &output, || inlining.get_or_init(|| self.inlining(build)));
        let ending = match sighting {
            Sighting::Failed(_) => Ending::Failed,
            Sighting::Stopped => Ending::Stopped,
            _ => Ending::Reached,
        };
        self.weigh(sighting, attempt);
        Ok(ending)
    }

    fn weigh(&mut self, sighting: Sighting, attempt: String) {
        let tool = self.oracle.tool().map(|tool| tool.name());
        let (rank, verdict, detail) = match sighting {
            Sighting::Stopped => {
                (1, Verdict::TimedOut, "the kernel was stopped at a barrier before the fault showed".into())
            }
            Sighting::Failed(failure) => {
                (3, Verdict::NotReproduced, format!("the kernel did not run to its end: {failure}"))
            }
            Sighting::Clean if self.program.finding.witness.overruns(Storage::Array).is_some() => {
                let reason = "memcheck reports nothing, but it sees an array's overrun only where that leaves the memory of the block or thread";
                (4, Verdict::NoOracle, reason.into())
            }
            Sighting::Clean if self.program.finding.rule == "index-overflow" => (
                4,
                Verdict::NoOracle,
                "memcheck reports nothing, but it sees a product wrap only if that turns negative".into(),
            ),
            Sighting::Clean => (
                4,
                Verdict::NotReproduced,
                tool.map_or("the launch succeeds".into(), |tool| format!("{tool} reports nothing")),
            ),
            Sighting::Elsewhere(words) => (5, Verdict::NotReproduced, words),
            Sighting::Confirms(words) => (6, Verdict::Confirmed, words),
        };
        self.note(rank, verdict, detail, attempt);
    }

    fn note(&mut self, rank: u8, verdict: Verdict, detail: String, attempt: String) {
        if self.best.as_ref().is_none_or(|(best, _)| rank > *best) {
            self.best = Some((rank, Outcome { verdict, detail, attempt: Some(attempt) }));
        }
    }

    fn compile(&self, build: &Build, kind: &str) -> Result<PathBuf> {
        let Bench { compiler, machine, nvcc_flags } = self.bench;
        let mut flags = [&["-arch", &machine.environment.arch][..], &FLAGS, &build.flags()].concat();
        flags.extend(nvcc_flags.iter().map(String::as_str));
        let text = if build.has_all_headers { &(self.program.all_headers() + self.text) } else { self.text };
        compiler.standalone(&format!("{}.cu", self.program.name), text, &flags, self.program.needs_pytorch(), kind)
    }

    /// Without its PTX, only the lines that the tool names count.
    fn inlining(&self, build: &Build) -> Inlining {
        self.compile(build, "ptx").and_then(|path| read(&path)).map_or(Inlining::default(), |ptx| Inlining::of(&ptx))
    }
}
