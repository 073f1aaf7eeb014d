//! `cuda-lint.toml`.

mod models;
mod parsed;
mod patterns;
mod selection;
mod severity;
mod version;

pub use patterns::{Pattern, Patterns};
pub use selection::{Selector, refine};
pub use severity::Severities;

use crate::finding::Level;
use crate::{disk, paths, spelling};
use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "cuda-lint.toml";
const MAX_BYTES: usize = 1 << 20;

/// Paths and patterns in it are relative to the project's root.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// `Preamble` checks it.
    #[serde(rename = "required-version")]
    _required_version: IgnoredAny,
    pub select: Option<Vec<Selector>>,
    pub extend_select: Vec<Selector>,
    pub ignore: Vec<Selector>,
    pub severity: Severities,
    pub fail_on: Option<Level>,
    pub exclude: Vec<Pattern>,
    pub per_path_ignores: BTreeMap<Pattern, Vec<Selector>>,
    pub includes: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    pub compile_commands: Option<PathBuf>,
    pub default_stream: Option<DefaultStream>,
    pub pageable_access: bool,
    pub baseline: Option<PathBuf>,
    pub report_unused_suppressions: bool,
    pub models: models::Models,
}

/// Read first, since a config for a newer version may have keys that this one does not know.
#[derive(Deserialize)]
struct Preamble {
    #[serde(rename = "required-version")]
    _required_version: Option<version::RequiredVersion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DefaultStream {
    Legacy,
    PerThread,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = disk::read_text(path, MAX_BYTES)?;
        // A path with such a character would match nothing, in silence.
        let is_garbled = |line: &str| line.chars().take_while(|c| *c != '#').any(|c| c == '\u{fffd}' || c == '\0');
        if let Some(index) = text.lines().position(is_garbled) {
            bail!("{}:{}: this line is not UTF-8; save the file as UTF-8", paths::shown(path), index + 1);
        }
        toml::from_str::<Preamble>(&text).and_then(|_| toml::from_str(&text)).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
            let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            let message = with_suggestion(error.message()).unwrap_or_else(|| error.message().trim().into());
            anyhow!("{}:{line}: {message}", paths::shown(path))
        })
    }

    /// The config of the project at `root`, which need not have one.
    pub fn of_root(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        if path.symlink_metadata().is_ok() { Self::read(&path) } else { Ok(Self::default()) }
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> Option<String> {
    let (kind, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    Some(spelling::unknown(kind, name, expected.split('`').skip(1).step_by(2)))
}
