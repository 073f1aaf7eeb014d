//! The cells of a Jupyter notebook.

use super::{Embedded, Program, python, unnamed};
use crate::excerpt::{Excerpt, Quoting};
use crate::paths;
use crate::place::SourceFile;
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// What the magics that hold CUDA code start with.
pub const MAGICS: [&str; 3] = ["%%cu", "%%writefile", "%%file"];
/// Those whose cell is still Python.
const PYTHON_MAGICS: [&str; 5] = ["time", "timeit", "capture", "prun", "python"];

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    #[serde(borrow)]
    source: Option<&'a RawValue>,
}

enum Content {
    Python,
    Program,
    File { name: PathBuf, appends: bool },
    Other,
}

pub fn extract(file: &Arc<SourceFile>) -> Result<Embedded> {
    let notebook: Notebook = serde_json::from_str(file.text()).context("it is no notebook of format 4")?;
    let (mut scripts, mut modules, mut programs, mut written) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (cell, number) in notebook.cells.iter().zip(1..) {
        let Some(source) = cell.source.filter(|_| cell.cell_type == "code") else { continue };
        let cell =
            text_of(file, source)?.into_file(&file.path).map_err(|problem| anyhow!("cell {number} {problem}"))?;
        let cell = Arc::new(SourceFile { cell: Some(number), ..cell });
        let text = cell.text();
        let start = text.len() - text.trim_start().len();
        let end = text[start..].find('\n').map_or(text.len(), |length| start + length + 1);
        let body = || Excerpt::of(&cell, end..text.len(), Quoting::None);
        match content(&text[start..end]) {
            Content::Python => scripts.push(cell),
            Content::Program => programs.push((unnamed(&file.path, &format!("{number}.cu")), body())),
            Content::File { name, .. } if super::has_extension(&name, "py") => modules.push(cell),
            Content::File { name, appends } if paths::is_code(&name) => {
                written.push((beside(&file.path, &name), body(), appends));
            }
            _ => {}
        }
    }

    let mut found = python::extract(&scripts)?;
    for module in modules {
        let more = python::extract(&[module])?;
        found.programs.extend(more.programs);
        found.passed_over.extend(more.passed_over);
    }
    let written = generations(written);
    let headers = written.last().map_or(Vec::new(), |last| [&last.files[..], &last.context].concat());
    found.programs.extend(programs.into_iter().map(|file| Program { files: vec![file], ..Program::default() }));
    found.programs.iter_mut().for_each(|program| program.context = headers.clone());
    found.programs.extend(written);
    Ok(found)
}

/// A cell's source is a string, or a list of them.
fn text_of(file: &Arc<SourceFile>, source: &RawValue) -> Result<Excerpt> {
    let lines: Vec<&RawValue> =
        if source.get().starts_with('[') { serde_json::from_str(source.get())? } else { vec![source] };
    let mut text = Excerpt::default();
    for line in lines.iter().map(|line| line.get()) {
        let contents = line.strip_prefix('"').context("a cell's source is not text")?;
        let start = contents.as_ptr().addr() - file.text().as_ptr().addr();
        text.append(&Excerpt::of(file, start..start + contents.len() - 1, Quoting::Json));
    }
    Ok(text)
}

/// What a cell holds, by its first line.
fn content(line: &str) -> Content {
    let Some(magic) = line.trim_end().strip_prefix("%%") else { return Content::Python };
    let words = shlex::split(magic).unwrap_or_default();
    let Some((magic, words)) = words.split_first() else { return Content::Other };
    let is_any = |word: &String, names: [&str; 2]| names.contains(&word.as_str());
    let name = words.iter().skip_while(|word| !is_any(word, ["-n", "--name"])).nth(1);
    match (magic.as_str(), name, words.iter().find(|word| !word.starts_with('-'))) {
        ("cuda" | "cuda_group_save", Some(name), _) => Content::File { name: name.into(), appends: false },
        ("cuda" | "cu", ..) => Content::Program,
        ("writefile" | "file", _, Some(name)) => {
            Content::File { name: name.into(), appends: words.iter().any(|word| is_any(word, ["-a", "--append"])) }
        }
        (magic, ..) if PYTHON_MAGICS.contains(&magic) => Content::Python,
        _ => Content::Other,
    }
}

fn beside(notebook: &Path, name: &Path) -> PathBuf {
    let parts = name.components().filter(|part| matches!(part, Component::Normal(_)));
    notebook.with_file_name(PathBuf::from_iter(parts))
}

/// The files that cells write, in order. Writing one anew starts another program, which still sees the others.
fn generations(written: Vec<(PathBuf, Excerpt, bool)>) -> Vec<Program> {
    let (mut programs, mut current) = (Vec::new(), Program::default());
    for (path, text, appends) in written {
        if !appends && current.files.iter().any(|(other, _)| *other == path) {
            let context = [&current.files[..], &current.context].concat();
            programs.push(std::mem::replace(&mut current, Program { context, ..Program::default() }));
        }
        let take = |files: &mut Vec<(PathBuf, Excerpt)>| files.extract_if(.., |(other, _)| *other == path).last();
        let earlier = take(&mut current.files).or(take(&mut current.context)).filter(|_| appends);
        let mut whole = earlier.map_or_else(Excerpt::default, |(_, text)| text);
        whole.append(&text);
        // IPython ends a cell's last line.
        if !whole.text().ends_with('\n') {
            whole.end_line();
        }
        current.files.push((path, whole));
    }
    programs.extend(Some(current).filter(|program| !program.files.is_empty()));
    programs
}
