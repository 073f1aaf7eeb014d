//! The command line.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};

use crate::compiler::Compiler;
use crate::evidence::Evidence;
use crate::linter::Linter;
use crate::machine::Machine;
use crate::pytorch::PyTorch;
use crate::reproduce::{self, Bench, Limits, Program, Report};
use crate::suite::Suite;
use crate::verify::Verifier;
use crate::{docs, run, status};

/// Confirms on a GPU that what cuda-lint reports is a real fault: in your project, or in its own fixtures.
///
/// Exits 0 if all is well, 1 if a finding or a fixture is not confirmed, and 2 if it could not do the work.
#[derive(Parser)]
#[command(name = "gpu-verify", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The cuda-lint checkout [default: the one that holds the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The folder of fixtures [default: ROOT/fixtures]
    #[arg(long, global = true, value_name = "DIR")]
    fixtures: Option<PathBuf>,
    /// The evidence file [default: FIXTURES/evidence.json]
    #[arg(long, global = true, value_name = "FILE")]
    evidence: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Make each kernel finding's launch on the GPU, and see whether the fault shows. This runs the project's kernels
    Reproduce(Box<ReproduceOptions>),
    #[command(flatten)]
    OfFixtures(FixtureCommand),
}

#[derive(Subcommand)]
enum FixtureCommand {
    /// Compile, lint and run fixtures on the GPU, and record the evidence
    Run(RunOptions),
    /// Compile and link both builds of each fixture; needs nvcc but no GPU
    Build {
        #[command(flatten)]
        options: BuildOptions,
        /// The GPU architecture to compile for
        #[arg(long, default_value = "sm_90")]
        arch: String,
    },
    /// List what is unconfirmed or stale; needs no GPU
    Status {
        /// Print every fixture, as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Write the evidence into the rules' pages and docs/gpu-verify.md; needs no GPU
    Docs,
}

#[derive(Args)]
struct BuildOptions {
    /// Take only fixtures whose name, RULE/NAME, contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The CUDA compiler
    #[arg(long, env = "NVCC", default_value = "nvcc", value_name = "PATH")]
    nvcc: PathBuf,
    /// The folder of the `torch` package [default: the one that python3 finds]
    #[arg(long, value_name = "DIR")]
    pytorch: Option<PathBuf>,
    /// Where compiled programs are kept [default: ROOT/target/gpu-verify]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How many fixtures to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use real managed memory rather than pinned memory in its place; not for a shared GPU
    #[arg(long)]
    allow_managed: bool,
}

#[derive(Args)]
struct RunOptions {
    #[command(flatten)]
    build: BuildOptions,
    /// Run only what `status` lists
    #[arg(long)]
    stale: bool,
    /// The linter [default: cuda-lint beside this program, or on PATH]
    #[arg(long, env = "CUDA_LINT", value_name = "PATH")]
    cuda_lint: Option<PathBuf>,
    /// Only observe the programs; without the linter nothing is confirmed
    #[arg(long)]
    no_lint: bool,
    /// compute-sanitizer [default: beside nvcc, or on PATH]
    #[arg(long, value_name = "PATH")]
    sanitizer: Option<PathBuf>,
    /// The time-out of each run of a program
    #[arg(long, default_value = "30", value_name = "SECONDS")]
    timeout: NonZeroU32,
    /// How often each build of a race is run
    #[arg(long, default_value = "5", value_name = "N")]
    repeats: NonZeroU32,
}

#[derive(Args)]
struct ReproduceOptions {
    /// Files and folders to lint [default: .]
    #[arg(conflicts_with = "report")]
    paths: Vec<PathBuf>,
    /// Take the findings from what `cuda-lint --format json` or `cuda-lint extract` wrote
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Only write the programs and a script to DIR; needs no nvcc and no GPU
    #[arg(long, value_name = "DIR", conflicts_with_all = ["keep", "verdicts"])]
    write: Option<PathBuf>,
    /// Keep the programs, and what the tools print, in DIR
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Record the verdicts in FILE, for `cuda-lint --format html --verdicts FILE`
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// The linter [default: cuda-lint beside this program, or on PATH]
    #[arg(long, env = "CUDA_LINT", value_name = "PATH")]
    cuda_lint: Option<PathBuf>,
    /// The CUDA compiler
    #[arg(long, env = "NVCC", default_value = "nvcc", value_name = "PATH")]
    nvcc: PathBuf,
    /// One more flag for nvcc, such as the -I of a library
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    nvcc_flag: Vec<String>,
    /// compute-sanitizer [default: beside nvcc, or on PATH]
    #[arg(long, value_name = "PATH")]
    sanitizer: Option<PathBuf>,
    /// The folder of the `torch` package [default: the one that python3 finds]
    #[arg(long, value_name = "DIR")]
    pytorch: Option<PathBuf>,
    /// The time-out of each run of a program
    #[arg(long, default_value_t = Limits::SECONDS, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// The most device memory that one program allocates
    #[arg(long, default_value_t = Limits::MEMORY_MIB, value_name = "MIB", value_parser = clap::value_parser!(u32).range(16..))]
    memory: u32,
    /// How many programs to work on at once
    #[arg(short, long, default_value = "2", value_name = "N")]
    jobs: NonZeroUsize,
    /// Also run the kernels that may spin or deadlock; not for a shared GPU
    #[arg(long)]
    allow_waits: bool,
    /// Flags for cuda-lint, such as -I, -D and --select
    #[arg(last = true, value_name = "LINT_FLAGS")]
    lint_flags: Vec<OsString>,
}

pub fn main() -> ExitCode {
    match execute(Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("gpu-verify: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn execute(cli: Cli) -> Result<bool> {
    let command = match cli.command {
        Command::Reproduce(options) => return options.execute(),
        Command::OfFixtures(command) => command,
    };
    let root = cli.root.map_or_else(enclosing_checkout, Ok)?;
    let folder = cli.fixtures.unwrap_or_else(|| root.join("fixtures"));
    let evidence_path = cli.evidence.unwrap_or_else(|| folder.join("evidence.json"));
    let mut suite = Suite::load(&root, &folder)?;
    match command {
        FixtureCommand::Run(options) => {
            let mut evidence = Evidence::load(&evidence_path)?;
            evidence.fixtures.retain(|recorded, _| suite.names().any(|name| name == recorded));
            suite.select(&options.build.filters)?;
            suite.fixtures.retain(|fixture| !(options.stale && evidence.settles(fixture)));
            run::run(&suite, &options.verifier(&root, &suite)?, evidence, &evidence_path)
        }
        FixtureCommand::Build { options, arch } => {
            suite.select(&options.filters)?;
            Ok(run::build(&suite, &options.start(&root, &suite)?, &arch))
        }
        FixtureCommand::Status { json } => status::status(&suite, &Evidence::load(&evidence_path)?, json),
        FixtureCommand::Docs => docs::write(&root, &suite, &Evidence::load(&evidence_path)?).map(|()| true),
    }
}

impl BuildOptions {
    /// Starts the workers and finds the compiler.
    fn start(&self, root: &Path, suite: &Suite) -> Result<Compiler> {
        rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, NonZeroUsize::get)).build_global()?;
        let cache = self.cache.clone().unwrap_or_else(|| root.join("target/gpu-verify"));
        let is_needed = suite.fixtures.iter().any(|fixture| fixture.needs_pytorch);
        let pytorch = if is_needed { PyTorch::find(self.pytorch.as_deref())? } else { None };
        Compiler::new(&self.nvcc, &cache, pytorch, self.allow_managed)
    }
}

impl RunOptions {
    fn verifier(&self, root: &Path, suite: &Suite) -> Result<Verifier> {
        let compiler = self.build.start(root, suite)?;
        let timeout = Duration::from_secs(self.timeout.get().into());
        let machine = Machine::probe(&compiler, self.sanitizer.as_deref(), timeout)?;
        let linter =
            if self.no_lint { None } else { Some(Linter::new(&find_linter(self.cuda_lint.as_deref())?, &suite.rules)) };
        Ok(Verifier { compiler, machine, linter, race_repeats: self.repeats.get() })
    }
}

impl ReproduceOptions {
    fn execute(&self) -> Result<bool> {
        let linter = || find_linter(self.cuda_lint.as_deref());
        let report = match &self.report {
            Some(path) => Report::read(path, linter, &self.lint_flags)?,
            None => Report::lint(&linter()?, &self.paths, &self.lint_flags)?,
        };
        let limits =
            Limits { memory_bytes: i64::from(self.memory) << 20, seconds: self.timeout, allow_waits: self.allow_waits };
        let programs = Program::all(report, limits);
        if let Some(folder) = &self.write {
            return reproduce::write(&programs, folder);
        }
        rayon::ThreadPoolBuilder::new().num_threads(self.jobs.get()).build_global()?;
        let is_needed = programs.iter().any(Program::needs_pytorch);
        let pytorch = if is_needed { PyTorch::find(self.pytorch.as_deref())? } else { None };
        let cache = tempfile::Builder::new().prefix("gpu-verify-").tempdir()?;
        let compiler = Compiler::new(&self.nvcc, cache.path(), pytorch, false)?;
        let machine = Machine::probe(&compiler, self.sanitizer.as_deref(), Duration::from_secs(self.timeout.into()))?;
        let bench = Bench { compiler, machine, nvcc_flags: self.nvcc_flag.clone() };
        reproduce::run(&programs, &bench, self.verdicts.as_deref(), self.keep.as_deref())
    }
}

fn find_linter(named: Option<&Path>) -> Result<PathBuf> {
    const NAME: &str = "cuda-lint";
    let found = match named {
        Some(path) => which::which(path),
        None => which::which(std::env::current_exe()?.with_file_name(NAME)).or_else(|_| which::which(NAME)),
    };
    let found = found.ok().context("no cuda-lint: run `cargo build --workspace`, or name it with --cuda-lint")?;
    Ok(std::path::absolute(found)?)
}

fn enclosing_checkout() -> Result<PathBuf> {
    let current = std::env::current_dir()?;
    let root = current.ancestors().find(|folder| folder.join("rules/src").is_dir() && folder.join("fixtures").is_dir());
    root.map(Path::to_owned).context("not inside a cuda-lint checkout: name one with --root")
}
