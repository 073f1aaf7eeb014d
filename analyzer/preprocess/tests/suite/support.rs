//! Shorthands for the tests.

use std::path::Path;

use cuda_lint_preprocess::{Expansion, FileId, Flags, MemoryProvider, ProjectFlags, Sources, TokenKind, View};

pub fn id(sources: &Sources, path: &str) -> FileId {
    sources.id(Path::new(path)).unwrap()
}

pub fn expansion(sources: &Sources, path: &str) -> Expansion {
    sources.preprocess(id(sources, path), View::Host).unwrap()
}

/// The tokens joined by blanks, with a left-out branch as `«its identifiers»`.
pub fn spelled(expansion: &Expansion) -> String {
    let words = expansion.tokens.iter().map(|token| match token.kind {
        TokenKind::LeftOut => format!("«{}»", token.text),
        _ => token.text.to_string(),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// What the first of `files` expands to.
pub fn first(files: &[(&str, &str)]) -> String {
    spelled(&expansion(&Sources::from_memory(files), files[0].0))
}

pub fn alone(text: &str) -> String {
    first(&[("/p/main.cu", text)])
}

/// The project is the files under `/p`.
pub fn with_flags(files: &[(&str, &str)], flags: ProjectFlags) -> Sources {
    let provider: MemoryProvider = files.iter().copied().collect();
    let project = files.iter().filter(|file| file.0.starts_with("/p/")).map(|file| file.0.into());
    Sources::new(Box::new(provider), project.collect(), flags)
}

/// From a command line such as `-DA=1 -UB -I/c`.
pub fn flags(line: &str) -> Flags {
    let values = |option| line.split(' ').filter_map(move |word| word.strip_prefix(option));
    Flags {
        includes: values("-I").map(Into::into).collect(),
        defines: values("-D").map(Into::into).collect(),
        undefines: values("-U").map(Into::into).collect(),
        forced_includes: values("-include").map(Into::into).collect(),
        ..Flags::default()
    }
}

pub fn for_all(line: &str) -> ProjectFlags {
    ProjectFlags { all: flags(line), ..ProjectFlags::default() }
}
