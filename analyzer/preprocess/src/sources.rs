//! The project's files.

use crate::*;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A `#define` as written, whether live or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroNames {
    pub name: Symbol,
    /// The identifiers of its replacement.
    pub identifiers: Vec<Symbol>,
}

struct File {
    path: PathBuf,
    text: Result<SourceText, Problem>,
    identifiers: Vec<Symbol>,
}

pub struct Sources {
    ids: Vec<FileId>,
    files: Mutex<Vec<&'static File>>,
    index: ustr::UstrMap<Vec<FileId>>,
}

impl Sources {
    pub fn new(provider: Box<dyn SourceProvider>, mut files: Vec<PathBuf>, _flags: ProjectFlags) -> Self {
        files.sort();
        let mut sources = Self { ids: Vec::new(), files: Mutex::default(), index: Default::default() };
        for path in files {
            let text = provider.read(&path).map_err(|error| Problem::Unreadable(error.to_string()));
            let id = sources.add(path, text.map(|bytes| SourceText(String::from_utf8_lossy(&bytes).into())));
            sources.ids.push(id);
            for name in &sources.file(id).identifiers {
                sources.index.entry(*name).or_default().push(id);
            }
        }
        sources
    }
    pub fn from_memory(files: &[(&str, &str)]) -> Self {
        let provider: MemoryProvider = files.iter().copied().collect();
        Self::new(Box::new(provider), files.iter().map(|file| file.0.into()).collect(), ProjectFlags::default())
    }
    fn add(&self, path: PathBuf, text: Result<SourceText, Problem>) -> FileId {
        let mut files = self.files.lock().unwrap();
        if let Some(known) = files.iter().position(|file| file.path == path) {
            return FileId(known as u32);
        }
        let words = text.iter().flat_map(|text| text.0.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let identifiers = Vec::from_iter(words.map(Symbol::from).collect::<std::collections::BTreeSet<_>>());
        files.push(Box::leak(Box::new(File { path, text, identifiers })));
        FileId(files.len() as u32 - 1)
    }
    fn file(&self, id: FileId) -> &'static File {
        self.files.lock().unwrap()[id.0 as usize]
    }
    pub fn files(&self) -> &[FileId] {
        &self.ids
    }
    pub fn id(&self, path: &Path) -> Option<FileId> {
        self.ids.iter().copied().find(|id| self.path(*id) == path)
    }
    pub fn path(&self, file: FileId) -> &Path {
        &self.file(file).path
    }
    pub fn text(&self, file: FileId) -> Result<&SourceText, &Problem> {
        self.file(file).text.as_ref()
    }
    pub fn add_builtin(&self, name: &str, text: &'static str) -> FileId {
        self.add(Path::new("<builtin>").join(name), Ok(SourceText(text.into())))
    }
    pub fn is_builtin(&self, file: FileId) -> bool {
        self.path(file).starts_with("<builtin>")
    }
    pub fn build_index(&self) {}
    pub fn files_mentioning(&self, name: Symbol) -> &[FileId] {
        self.index.get(&name).map_or(&[], Vec::as_slice)
    }
    pub fn mentions(&self, file: FileId, name: Symbol) -> bool {
        self.identifiers(file).contains(&name)
    }
    pub fn identifiers(&self, file: FileId) -> &[Symbol] {
        &self.file(file).identifiers
    }
    pub fn macro_names(&self, _file: FileId) -> &[MacroNames] {
        &[]
    }
    pub fn included(&self, _file: FileId) -> &[FileId] {
        &[]
    }
    /// Splits the text into tokens; directives are dropped.
    pub fn preprocess(&self, file: FileId, _view: View) -> Result<Expansion, Problem> {
        const PUNCT: &str = "<<= >>= ... ->* :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= .*";
        let text = self.text(file).map_err(Problem::clone)?.as_str();
        let (mut tokens, mut at) = (Vec::new(), 0);
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
            let (length, kind) = match first {
                _ if first.is_whitespace() => (first.len_utf8(), None),
                _ if first == '#' || rest.starts_with("//") => (until(&|c| c == '\n'), None),
                _ if rest.starts_with("/*") => (rest.find("*/").map_or(rest.len(), |end| end + 2), None),
                '"' => (rest[1..].find(first).map_or(1, |end| end + 2), Some(TokenKind::String)),
                '\'' => (rest[1..].find(first).map_or(1, |end| end + 2), Some(TokenKind::Char)),
                '0'..='9' => (until(&|c| !c.is_alphanumeric() && c != '.'), Some(TokenKind::Number)),
                'a'..='z' | 'A'..='Z' | '_' => {
                    (until(&|c| !c.is_alphanumeric() && c != '_'), Some(TokenKind::Identifier))
                }
                _ => (
                    PUNCT.split(' ').find(|p| rest.starts_with(p)).map_or(first.len_utf8(), str::len),
                    Some(TokenKind::Punct),
                ),
            };
            let span = Span { file, start: at as u32, end: (at + length) as u32, exact: true };
            tokens.extend(kind.map(|kind| Token { text: rest[..length].into(), span, kind }));
            at += length;
        }
        Ok(Expansion { tokens, ..Expansion::default() })
    }
}
