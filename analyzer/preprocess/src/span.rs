//! Places in source files.

/// A file of the project. Sort by path, not by id, wherever order reaches the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A byte range of a file's decoded text, at the place the user wrote: inside a macro argument
/// where the code came from one, and otherwise the outermost macro invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    /// The range holds this code and nothing else, so it may be quoted and edited.
    /// False for a part of a macro's body.
    pub exact: bool,
}

impl Span {
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}
