//! Text in, tokens with origins out.

mod span;

pub use span::{FileId, Span};

/// An interned spelling. Equality and hashing are constant time; order is that of the text.
pub type Symbol = ustr::Ustr;

/// Which side of `#ifdef __CUDA_ARCH__` is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Host,
    Device,
}
