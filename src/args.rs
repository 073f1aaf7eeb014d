//! The command line.

use crate::config::{DefaultStream, Pattern, Selector};
use crate::finding::Level;
use clap::{ArgGroup, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};
use std::path::PathBuf;

/// Finds host/device mistakes in CUDA C/C++, with no build, toolkit or GPU.
#[derive(Debug, Parser)]
#[command(
    name = "cuda-lint",
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    after_help = "Exit status: 0 when clean, 1 on findings, 2 on an error."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show a rule's page, or the rules that find the causes of a run-time error
    Explain {
        /// A rule, a family, or an error: its name, its number or a pasted message
        #[arg(required = true, value_name = "NAME")]
        words: Vec<String>,
    },
    /// Show how each kernel was checked, and what was not checked and why
    Coverage(Box<CoverageArgs>),
    /// Add to each kernel finding of a JSON report its kernel's code, ready to compile
    Extract(Box<ExtractArgs>),
    /// List the rules
    Rules,
    /// Run the language server on standard input and output
    Server {
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new("fixing").args(["fix", "diff", "unsafe_fixes"]).multiple(true)))]
pub struct CheckArgs {
    /// Files and folders to report on, or - for standard input [default: .]
    pub paths: Vec<PathBuf>,
    /// Also report on the files that an edit to PATHS can affect, as a commit hook should
    #[arg(long, conflicts_with = "write_baseline")]
    pub affected: bool,
    /// Report only the findings that were not there at this git commit
    #[arg(long, value_name = "REV", conflicts_with = "write_baseline")]
    pub since: Option<String>,
    /// Show the root, config, build command and assumed switches for PATHS, and lint nothing
    #[arg(long, conflicts_with_all = ["fixing", "format", "output", "write_baseline", "prune_baseline", "add_ignores"])]
    pub show_settings: bool,
    /// Read standard input, as if it were the file at PATH
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
    /// Number of threads [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,

    /// How to print findings
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    pub format: Format,
    /// Write findings to FILE instead of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// With --format html, show what `gpu-verify reproduce --verdicts FILE` recorded
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub verdicts: Option<PathBuf>,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value_t, help_heading = "Output")]
    pub color: ColorChoice,
    /// Exit with 0 even if there are findings
    #[arg(long, help_heading = "Output")]
    pub exit_zero: bool,
    /// Show how much code was analysed, and how long it took
    #[arg(long, help_heading = "Output")]
    pub stats: bool,

    /// Apply the fixes that have one right answer
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Also apply the fixes that need judgement; implies --fix unless --diff is given
    #[arg(long, help_heading = "Fixes")]
    pub unsafe_fixes: bool,
    /// Print the fixes as a diff and change no file
    #[arg(long, conflicts_with = "format", help_heading = "Fixes")]
    pub diff: bool,

    /// Record today's findings in FILE, and report none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fixing", "format", "output"], help_heading = "Baseline")]
    pub write_baseline: Option<PathBuf>,

    /// List the baseline's entries whose findings are gone, and exit with 1 if there are any
    #[arg(long, conflicts_with_all = ["affected", "stdin_filename", "write_baseline", "no_baseline"], help_heading = "Baseline")]
    pub report_stale_baseline: bool,
    /// Remove those entries from the baseline, and add none
    #[arg(
        long,
        conflicts_with_all = ["affected", "stdin_filename", "write_baseline", "no_baseline", "diff"],
        help_heading = "Baseline"
    )]
    pub prune_baseline: bool,
    /// Add a suppression comment for each finding; with --diff, only show them
    #[arg(long, conflicts_with_all = ["fix", "unsafe_fixes", "write_baseline"], help_heading = "Baseline")]
    pub add_ignores: bool,

    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, clap::Args)]
pub struct CoverageArgs {
    /// Files and folders to report on [default: .]
    pub paths: Vec<PathBuf>,
    /// Number of threads [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: CoverageFormat,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, clap::Args)]
pub struct ExtractArgs {
    /// What `--format json` wrote in this folder
    pub report: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum CoverageFormat {
    #[default]
    Text,
    Json,
}

/// The flags that win over `cuda-lint.toml`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Report only the findings that FILE does not hold
    #[arg(long, value_name = "FILE", help_heading = "Baseline")]
    pub baseline: Option<PathBuf>,
    /// Report known findings too, whatever the config says
    #[arg(long, overrides_with = "baseline", help_heading = "Baseline")]
    pub no_baseline: bool,

    /// Use only these rules or families; also `all` and `default`
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub select: Option<Vec<Selector>>,
    /// Use these rules or families too
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub extend_select: Vec<Selector>,
    /// Turn these rules or families off
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    pub ignore: Vec<Selector>,
    /// Exit with 1 only on findings of this severity or worse [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY", help_heading = "Rules")]
    pub fail_on: Option<Level>,
    /// Report suppression comments that suppress nothing
    #[arg(long, help_heading = "Rules")]
    pub report_unused_suppressions: bool,

    /// Search DIR for includes
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Project")]
    pub includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Project")]
    pub defines: Vec<String>,
    /// Keep a macro undefined
    #[arg(short = 'U', value_name = "NAME", help_heading = "Project")]
    pub undefines: Vec<String>,
    /// Take each file's flags from compile_commands.json in this folder
    #[arg(short = 'p', long, value_name = "BUILD_DIR", help_heading = "Project")]
    pub compile_commands: Option<PathBuf>,
    /// What stream 0 means, as for nvcc
    #[arg(long, value_enum, value_name = "MODE", help_heading = "Project")]
    pub default_stream: Option<DefaultStream>,
    /// Kernels may use pageable memory, as on HMM and ATS systems
    #[arg(long, help_heading = "Project")]
    pub pageable_access: bool,
    /// Ask libclang for the types and signatures in system headers
    #[arg(long, help_heading = "Project")]
    pub clang: bool,
    /// Never report on paths that match PATTERN, in .gitignore syntax
    #[arg(long, value_name = "PATTERN", help_heading = "Project")]
    pub exclude: Vec<Pattern>,
    /// Read FILE instead of the root's cuda-lint.toml
    #[arg(long, value_name = "FILE", help_heading = "Project")]
    pub config: Option<PathBuf>,
    /// Read no config file
    #[arg(long, conflicts_with = "config", help_heading = "Project")]
    pub no_config: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Full,
    Concise,
    Json,
    Sarif,
    Github,
    Gitlab,
    Html,
    Markdown,
}
