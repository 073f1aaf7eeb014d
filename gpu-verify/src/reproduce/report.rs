//! cuda-lint's findings that have a witness, each with its kernel's code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::sources::read;

pub struct Report(pub Vec<Finding>);

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub message: String,
    pub fingerprint: String,
    #[serde(flatten)]
    pub place: Place,
    pub witness: Witness,
    pub extract: Extract,
}

#[derive(Deserialize)]
pub struct Place {
    pub path: String,
    pub cell: Option<u32>,
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
pub struct Position {
    pub line: u32,
}

#[derive(Deserialize)]
pub struct Witness {
    pub kernel: String,
    pub definition: Option<Place>,
    pub template_arguments: Vec<TemplateArgument>,
    pub grid: [i64; 3],
    pub block: [i64; 3],
    pub shared_bytes: Option<i64>,
    pub block_index: Option<[i64; 3]>,
    pub arguments: Vec<Named>,
    pub variables: Vec<Named>,
    pub accesses: Vec<Place>,
    pub overrun: Option<Overrun>,
    pub may_hang: bool,
}

#[derive(Deserialize)]
pub struct TemplateArgument {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Option<String>,
    pub value: Option<String>,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(flatten)]
    pub value: Value,
}

#[derive(Deserialize)]
pub struct Part {
    pub member: Option<String>,
    pub at: i64,
    pub bytes: u64,
    #[serde(flatten)]
    pub value: Value,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Value {
    Any,
    Integer { value: i64, chosen: bool },
    Null,
    Pointer { buffer: usize, offset: i64, size: Option<i64>, contents: Vec<Part> },
    Aggregate { contents: Vec<Part> },
    Function { function: Option<String> },
}

#[derive(Deserialize)]
pub struct Overrun {
    pub storage: Storage,
    pub name: String,
    pub size: i64,
    pub offset: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    Buffer,
    Array,
    DynamicShared,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Extract {
    /// `access_files` are the names that `#line` gives to the files of the witness's accesses.
    Code {
        code: String,
        needs_pytorch: bool,
        other_headers: Vec<String>,
        access_files: Vec<String>,
    },
    Failed {
        error: String,
    },
}

impl Finding {
    pub fn title(&self) -> String {
        let cell = self.place.cell.map_or(String::new(), |cell| format!(":cell {cell}"));
        format!("{}{cell}:{} {}", self.place.path, self.place.start.line, self.rule)
    }
}

impl Witness {
    pub fn overruns(&self, storage: Storage) -> Option<&Overrun> {
        self.overrun.as_ref().filter(|overrun| overrun.storage == storage)
    }
}

impl Report {
    /// `flags` are cuda-lint's own.
    pub fn lint(linter: &Path, paths: &[PathBuf], flags: &[OsString]) -> Result<Self> {
        let mut command = Command::new(linter);
        // A folder may be named as a subcommand or a flag is.
        command.args(["--format", "json"]).args(flags).arg("--").args(paths);
        let report = tempfile::NamedTempFile::new()?;
        std::fs::write(&report, output_of(&mut command)?)?;
        Self::extract(linter, report.path(), flags)
    }

    /// A report that has its kernels' code already needs neither cuda-lint nor the project.
    pub fn read(path: &Path, linter: impl FnOnce() -> Result<PathBuf>, flags: &[OsString]) -> Result<Self> {
        let is_no_report = || format!("{} is no report of `cuda-lint --format json`", path.display());
        let mut findings: Vec<Json> = serde_json::from_str(&read(path)?).with_context(is_no_report)?;
        ensure!(findings.iter().all(|it| it.get("witness").is_some()), "{}, or of an older one", is_no_report());
        findings.retain(|finding| !finding["witness"].is_null());
        if findings.iter().any(|finding| finding["extract"].is_null()) {
            return Self::extract(&linter()?, path, flags);
        }
        Ok(Self(serde_json::from_value(findings.into()).with_context(is_no_report)?))
    }

    fn extract(linter: &Path, report: &Path, flags: &[OsString]) -> Result<Self> {
        let output = output_of(Command::new(linter).arg("extract").args(flags).arg("--").arg(report))?;
        Ok(Self(serde_json::from_slice(&output).context("`cuda-lint extract` printed no report")?))
    }
}

/// Its warnings and errors go to the user.
fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().context("cannot start cuda-lint")?;
    ensure!(matches!(output.status.code(), Some(0 | 1)), "cuda-lint failed, with {}", output.status);
    Ok(output.stdout)
}
