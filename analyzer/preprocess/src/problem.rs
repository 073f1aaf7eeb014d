//! Why a file is skipped, and the limits behind that.

use std::fmt;

/// The largest file that is read. A provider need not read more than one byte past it.
pub const MAX_FILE_BYTES: usize = 16 << 20;
pub(crate) const MAX_INCLUDE_DEPTH: usize = 200;
pub(crate) const MAX_NESTING: usize = 256;
pub(crate) const MAX_EXPANSION_TOKENS: usize = 5_000_000;
pub(crate) const MAX_DIRECTIVES: usize = 2_000_000;

/// Why a file could not be read or preprocessed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The provider's error, in words.
    Unreadable(String),
    Binary,
    TooLarge,
    IncludesTooDeep,
    NestedTooDeep,
    ExpansionTooLarge,
    TooManyDirectives,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Problem::Unreadable(error) => write!(f, "cannot be read: {error}"),
            Problem::Binary => write!(f, "holds binary data, or UTF-16 without a byte order mark"),
            Problem::TooLarge => write!(f, "exceeds the file size limit of {} MiB", MAX_FILE_BYTES >> 20),
            Problem::IncludesTooDeep => write!(f, "exceeds the include depth limit of {MAX_INCLUDE_DEPTH}"),
            Problem::NestedTooDeep => write!(f, "exceeds the nesting limit of {MAX_NESTING} in a macro or #if"),
            Problem::TooManyDirectives => {
                write!(f, "exceeds the limit of {} million directives, with its includes", MAX_DIRECTIVES / 1_000_000)
            }
            Problem::ExpansionTooLarge => {
                write!(f, "exceeds the macro expansion limit of {} million tokens", MAX_EXPANSION_TOKENS / 1_000_000)
            }
        }
    }
}

impl std::error::Error for Problem {}
