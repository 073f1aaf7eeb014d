//! What `gpu-verify reproduce` recorded, for a report to show.

use crate::disk;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 256 << 20;

/// By fingerprint.
#[derive(Debug, Default)]
pub struct Verdicts(HashMap<String, Verdict>);

#[derive(Debug, Deserialize)]
pub struct Verdict {
    fingerprint: String,
    pub verdict: String,
    pub detail: String,
}

#[derive(Deserialize)]
struct File {
    version: u32,
    findings: Vec<Verdict>,
}

impl Verdicts {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let file: File = serde_json::from_str(&disk::read_text(path, MAX_BYTES)?)?;
            ensure!(file.version == VERSION, "their version is {}, and this cuda-lint reads {VERSION}", file.version);
            Ok(Self(file.findings.into_iter().map(|it| (it.fingerprint.clone(), it)).collect()))
        };
        read().with_context(|| format!("cannot read the verdicts in {}", path.display()))
    }

    pub fn of(&self, fingerprint: &str) -> Option<&Verdict> {
        self.0.get(fingerprint)
    }
}
