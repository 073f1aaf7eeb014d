//! Measures the time and memory of cuda-lint on real projects.

mod bare_parse;
mod checkout;
mod editor;
mod generated;
mod hook;
mod peers;
mod scaling;
mod since;
mod table;
mod tools;
mod usage;
mod whole;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};

use crate::checkout::Checkout;
use crate::table::Table;
use crate::tools::Tools;

/// Measures the time and memory of cuda-lint on real projects, and prints a Markdown table.
///
/// Exits 0 with the table, and 2 if a tool fails or a hook disagrees with the full run.
#[derive(Parser)]
#[command(name = "benchmark", version)]
enum Cli {
    /// Whole projects against a bare parse, and two cores against one
    Whole(Common),
    /// Single files, as a pre-commit hook lints them
    Hook {
        #[command(flatten)]
        common: Common,
        /// How many CUDA files of each project
        #[arg(long, value_name = "N", default_value = "20")]
        files: NonZeroUsize,
    },
    /// The time from an edit in the language server to its findings
    Editor {
        #[command(flatten)]
        common: Common,
        /// How many source files of each project
        #[arg(long, value_name = "N", default_value = "20")]
        files: NonZeroUsize,
    },
    /// A run with --since against a plain one; the checkouts need their history
    Since {
        #[command(flatten)]
        common: Common,
        #[arg(long, value_name = "REV", default_value = "HEAD~10")]
        revision: String,
    },
    /// The same files through cuda-lint, a bare parse, cppcheck and clang-tidy
    Peers {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        peers: peers::Peers,
    },
    /// Ten copies of each project, and a function made ten times longer
    Scaling(Common),
    /// The baseline: reads and parses each file once
    #[command(hide = true)]
    BareParse { paths: Vec<PathBuf> },
}

#[derive(Args)]
struct Common {
    /// The folder that holds each project's checkout
    checkouts: PathBuf,
    /// Measure only this project; may be repeated
    #[arg(long = "project", value_name = "NAME")]
    only: Vec<String>,
    /// The linter to run [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    cuda_lint: Option<PathBuf>,
    /// How often cuda-lint and the bare parse run for each figure, which is the median
    #[arg(long, value_name = "N", default_value = "5")]
    runs: NonZeroUsize,
}

impl Common {
    fn open(self) -> Result<(Tools, Vec<Checkout>)> {
        let checkouts = Checkout::list(&self.checkouts, &self.only)?;
        Ok((Tools::new(self.cuda_lint, self.runs)?, checkouts))
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let table: Table = match cli {
        Cli::Whole(common) => common.open().and_then(|(tools, all)| whole::measure(&tools, &all))?,
        Cli::Hook { common, files } => common.open().and_then(|(tools, all)| hook::measure(&tools, &all, files))?,
        Cli::Editor { common, files } => common.open().and_then(|(tools, all)| editor::measure(&tools, &all, files))?,
        Cli::Since { common, revision } => {
            common.open().and_then(|(tools, all)| since::measure(&tools, &all, &revision))?
        }
        Cli::Peers { common, peers } => common.open().and_then(|(tools, all)| peers.measure(&tools, &all))?,
        Cli::Scaling(common) => common.open().and_then(|(tools, all)| scaling::measure(&tools, &all))?,
        Cli::BareParse { paths } => return Ok(writeln!(std::io::stdout(), "{} lines", bare_parse::parse(&paths)?)?),
    };
    Ok(write!(std::io::stdout(), "{table}")?)
}
