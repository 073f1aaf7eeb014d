//! The command line.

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
use crate::suite::Suite;
use crate::verify::Verifier;
use crate::{docs, run, status};

/// Confirms on a GPU that what cuda-lint reports in its fixtures is a real fault.
///
/// Exits 0 if all is well, 1 if a fixture is not, and 2 if it could not do the work.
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
    let root = cli.root.map_or_else(enclosing_checkout, Ok)?;
    let folder = cli.fixtures.unwrap_or_else(|| root.join("fixtures"));
    let evidence_path = cli.evidence.unwrap_or_else(|| folder.join("evidence.json"));
    let mut suite = Suite::load(&root, &folder)?;
    match cli.command {
        Command::Run(options) => {
            let mut evidence = Evidence::load(&evidence_path)?;
            evidence.fixtures.retain(|recorded, _| suite.names().any(|name| name == recorded));
            suite.select(&options.build.filters)?;
            suite.fixtures.retain(|fixture| !(options.stale && evidence.settles(fixture)));
            run::run(&suite, &options.verifier(&root, &suite)?, evidence, &evidence_path)
        }
        Command::Build { options, arch } => {
            suite.select(&options.filters)?;
            Ok(run::build(&suite, &options.start(&root, &suite)?, &arch))
        }
        Command::Status { json } => status::status(&suite, &Evidence::load(&evidence_path)?, json),
        Command::Docs => docs::write(&root, &suite, &Evidence::load(&evidence_path)?).map(|()| true),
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
        let linter = if self.no_lint { None } else { Some(Linter::new(&self.find_linter()?, &suite.rules)) };
        Ok(Verifier { compiler, machine, linter, race_repeats: self.repeats.get() })
    }

    fn find_linter(&self) -> Result<PathBuf> {
        const NAME: &str = "cuda-lint";
        let found = match &self.cuda_lint {
            Some(path) => which::which(path),
            None => which::which(std::env::current_exe()?.with_file_name(NAME)).or_else(|_| which::which(NAME)),
        };
        let found = found.ok().context("no cuda-lint: run `cargo build --workspace`, or name it with --cuda-lint")?;
        Ok(std::path::absolute(found)?)
    }
}

fn enclosing_checkout() -> Result<PathBuf> {
    let current = std::env::current_dir()?;
    let root = current.ancestors().find(|folder| folder.join("rules/src").is_dir() && folder.join("fixtures").is_dir());
    root.map(Path::to_owned).context("not inside a cuda-lint checkout: name one with --root")
}
