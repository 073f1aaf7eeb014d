//! Reports how much of each folder's code parses: `coverage [--list] FOLDER...`.

use cuda_lint_preprocess::{ProjectFlags, SourceProvider, Sources, Span, Token, TokenKind, View};
use cuda_lint_syntax::{Body, ParseError, ast::Item, outline};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, io};

const EXTENSIONS: [&str; 15] =
    ["cu", "cuh", "h", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "tpp", "c", "cc", "cpp", "cxx", "hip"];

struct Disk;

impl SourceProvider for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

#[derive(Debug, Default)]
struct Counts {
    calls_and_launches: usize,
    of_those_parsed: usize,
    kernels: usize,
    records: usize,
    bodies: usize,
    failed_bodies: usize,
    opaque_statements: usize,
    unparsed_declarations: usize,
    outline_time: Duration,
    body_time: Duration,
}

struct Survey {
    sources: Sources,
    list: bool,
    counts: Counts,
}

fn main() -> io::Result<()> {
    let (options, folders): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument == "--list");
    for folder in folders {
        let mut files = Vec::new();
        find_files(&fs::canonicalize(&folder)?, &mut files)?;
        let sources = Sources::new(Box::new(Disk), files, ProjectFlags::default());
        let mut survey = Survey { sources, list: !options.is_empty(), counts: Counts::default() };
        // Kept alive, so that the peak memory is that of a whole project.
        let mut outlines = Vec::new();
        for file in survey.sources.files().to_vec() {
            let Ok(expansion) = survey.sources.preprocess(file, View::Host) else { continue };
            survey.counts.calls_and_launches += calls_and_launches(&expansion.tokens).count();
            let start = Instant::now();
            let outline = outline(expansion.tokens);
            survey.counts.outline_time += start.elapsed();
            survey.counts.unparsed_declarations += outline.unparsed.len();
            for unparsed in &outline.unparsed {
                survey.show("declaration", unparsed.span, Some(&unparsed.reason));
            }
            survey.items(&outline.items);
            outlines.push(outline);
        }
        println!("{folder}: {:?}", survey.counts);
    }
    Ok(())
}

fn find_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            find_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known)) {
            files.push(path);
        }
    }
    Ok(())
}

fn calls_and_launches(tokens: &[Token]) -> impl Iterator<Item = Span> {
    let counts = |tokens: &&[Token]| {
        let [before, token, after] = tokens else { return false };
        let is_api = token.text.strip_prefix("cuda").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        // After a type, the name is being declared.
        let is_call = before.kind != TokenKind::Identifier || matches!(before.text.as_str(), "return" | "else");
        is_api && is_call && after.text == "(" || token.text == "<<" && after.text == "<" && before.text != "operator"
    };
    tokens.windows(3).filter(counts).map(|tokens| tokens[1].span)
}

impl Survey {
    fn items(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Namespace { items, .. } => self.items(items),
                Item::Record(record) => {
                    self.counts.records += 1;
                    self.items(&record.members);
                }
                Item::Function(function) => {
                    let Some(body) = &function.body else { continue };
                    self.counts.kernels += usize::from(function.traits.global);
                    self.body(body);
                }
                _ => {}
            }
        }
    }

    fn body(&mut self, body: &Body) {
        self.counts.bodies += 1;
        let start = Instant::now();
        let parsed = body.parse();
        self.counts.body_time += start.elapsed();
        if let Err(error) = parsed {
            self.counts.failed_bodies += 1;
            return self.show("body", body.span(), Some(error));
        }
        let lost: usize = body.opaque_tokens().map(|tokens| calls_and_launches(tokens).count()).sum();
        self.counts.of_those_parsed += calls_and_launches(body.tokens()).count() - lost;
        for span in body.opaque_statements() {
            self.counts.opaque_statements += 1;
            self.show("statement", span, None);
        }
    }

    fn show(&self, what: &str, span: Span, error: Option<&ParseError>) {
        let place = if let Some(ParseError::Syntax(place)) = error { *place } else { span };
        if self.list
            && let Ok(text) = self.sources.text(place.file)
        {
            let (line, column) = text.line_column(place.start);
            let code = text.as_str()[text.line_range(line)].trim();
            println!("{what} {}:{line}:{column}: {code:.160}", self.sources.path(place.file).display());
        }
    }
}
