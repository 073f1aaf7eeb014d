//! The least that a tool built on syntax trees of whole files must do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use tree_sitter::Parser;

use crate::checkout::sources_under;

/// Parses every source file under the paths, and returns how many lines they hold.
pub fn parse(paths: &[PathBuf]) -> Result<usize> {
    let listed = paths.iter().map(|path| sources_under(path)).collect::<Result<Vec<_>>>()?;
    listed.concat().par_iter().map_init(Parser::new, |parser, file| parse_file(parser, file)).sum()
}

fn parse_file(parser: &mut Parser, file: &Path) -> Result<usize> {
    if parser.language().is_none() {
        parser.set_language(&tree_sitter_cuda::LANGUAGE.into())?;
    }
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    parser.parse(&bytes, None).with_context(|| format!("cannot parse {}", file.display()))?;
    Ok(bytes.iter().filter(|byte| **byte == b'\n').count())
}
