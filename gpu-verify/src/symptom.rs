//! What a faulty program says it will do, and what a program did.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use nix::sys::signal::Signal;

use crate::process::Output;
use crate::sanitizer::Tool;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// Shows in a plain run.
    Plain(Outcome),
    Sanitizer(Tool),
    /// The fault breaks a guideline but need not show.
    None,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    CudaError(String),
    Signal(Signal),
    WrongResult,
    LostOutput,
    /// An ending that follows none of the fixtures' conventions.
    Other(String),
}

impl FromStr for Symptom {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["cuda-error", name] if is_error_name(name) => Self::Plain(Outcome::CudaError(name.to_owned())),
            ["signal", name] => Self::Plain(Outcome::Signal(name.parse().ok().context("unknown signal")?)),
            ["wrong-result"] => Self::Plain(Outcome::WrongResult),
            ["lost-output"] => Self::Plain(Outcome::LostOutput),
            ["sanitizer", name] => Self::Sanitizer(Tool::from_name(name).context("unknown sanitizer tool")?),
            ["none"] => Self::None,
            _ => bail!(
                "unknown symptom `{text}`; expected `cuda-error NAME`, `signal NAME`, `wrong-result`, `lost-output`, \
                 `sanitizer TOOL` or `none`"
            ),
        })
    }
}

fn is_error_name(word: &str) -> bool {
    word.strip_prefix("cudaError").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

impl Outcome {
    pub fn of(output: &Output) -> Self {
        if let Some(signal) = output.status.signal().and_then(|number| Signal::try_from(number).ok()) {
            return Self::Signal(signal);
        }
        let printed = |word| output.stdout.lines().any(|line| line.trim() == word);
        let words = output.lines().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        let last_error = words.filter(|word| is_error_name(word)).last();
        match (output.status.code(), last_error) {
            (Some(0 | 1), _) if printed("FAIL") => Self::WrongResult,
            (Some(0), _) if printed("PASS") => Self::Pass,
            (Some(0), _) => Self::LostOutput,
            (Some(1), Some(name)) => Self::CudaError(name.to_owned()),
            _ => Self::Other(output.status.to_string()),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "no failure",
            Self::CudaError(text) | Self::Other(text) => text,
            Self::Signal(signal) => signal.as_str(),
            Self::WrongResult => "wrong result",
            Self::LostOutput => "lost output",
        })
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(outcome) => outcome.fmt(f),
            Self::Sanitizer(tool) => write!(f, "a {} report", tool.name()),
            Self::None => f.write_str("no symptom"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    fn outcome(wait_status: i32, stdout: &str) -> Outcome {
        Outcome::of(&Output { status: ExitStatus::from_raw(wait_status), stdout: stdout.into(), stderr: String::new() })
    }

    #[test]
    fn endings_are_told_apart() {
        assert_eq!(outcome(0, "sum 3\nPASS\n"), Outcome::Pass);
        assert_eq!(outcome(0, "PASSING\n"), Outcome::LostOutput);
        assert_eq!(outcome(0, "PASS\nFAIL\n"), Outcome::WrongResult);
        assert_eq!(outcome(1 << 8, "FAIL\n"), Outcome::WrongResult);
        assert_eq!(outcome(1 << 8, "line 4: cudaErrorNotReady\n"), Outcome::CudaError("cudaErrorNotReady".into()));
        assert_eq!(outcome(Signal::SIGSEGV as i32, "PASS\n"), Outcome::Signal(Signal::SIGSEGV));
        assert!(matches!(outcome(3 << 8, "PASS\n"), Outcome::Other(_)));
    }

    #[test]
    fn a_symptom_must_be_spelled_out() {
        for text in ["", "crash", "signal SEGV", "cuda-error", "cuda-error oops", "sanitizer asan", "none at all"] {
            assert!(text.parse::<Symptom>().is_err(), "{text}");
        }
    }
}
