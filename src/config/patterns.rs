//! Path patterns, in the syntax of `.gitignore`.

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Deserializer};
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern(String);

impl FromStr for Pattern {
    type Err = ignore::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // To git, `./build` matches nothing.
        let text = if text.starts_with("./") { &text[1..] } else { text };
        GitignoreBuilder::new("").allow_unclosed_class(false).add_line(None, text)?;
        Ok(Self(text.into()))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::parsed::deserialize(deserializer)
    }
}

/// Patterns anchored at a folder.
#[derive(Debug)]
pub struct Patterns {
    root: PathBuf,
    matcher: Gitignore,
}

impl Patterns {
    pub fn new<'a>(root: &Path, patterns: impl IntoIterator<Item = &'a Pattern>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            builder.add_line(None, &pattern.0)?;
        }
        Ok(Self { root: root.into(), matcher: builder.build()? })
    }

    /// Whether a pattern matches the file or one of its folders.
    pub fn matches(&self, file: &Path) -> bool {
        file.strip_prefix(&self.root)
            .is_ok_and(|file| self.matcher.matched_path_or_any_parents(file, false).is_ignore())
    }
}
