//! Text in, tokens with origins out.

mod condition;
mod dialect;
mod environment;
mod flags;
mod intern;
mod jinja;
mod lexer;
mod macros;
mod names;
mod outline;
mod problem;
mod project;
mod provider;
mod sources;
mod span;
mod store;
mod text;
mod token;
mod walk;

pub use flags::{Architecture, Dialect, Features, Flags, Language, ProjectFlags};
pub use outline::MacroNames;
pub use problem::{MAX_FILE_BYTES, Problem};
pub use provider::{MemoryProvider, SourceProvider};
pub use sources::{Guess, Sources, Stale};
pub use span::{FileId, Span};
pub use text::SourceText;
pub use token::{Expansion, LeftOut, LibraryModes, Packs, Token, TokenKind};
pub use walk::{Transcript, Written};

/// An interned spelling. Equality and hashing are constant time; order is that of the text.
pub type Symbol = ustr::Ustr;

/// Which side of `#ifdef __CUDA_ARCH__` is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Host,
    Device,
}
