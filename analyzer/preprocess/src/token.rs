//! What preprocessing a file gives.

use std::ops::Range;

use crate::lexer::Lexer;
use crate::{FileId, Span, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// Keywords included.
    Identifier,
    Number,
    Char,
    String,
    /// The longest match, so `<<<` is `<<` and `<`. Also any stray character.
    Punct,
    /// Stands for a conditional branch that was left out on a guess. Its text is the branch's distinct
    /// identifiers, joined by blanks.
    LeftOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub text: Symbol,
    pub span: Span,
    pub kind: TokenKind,
}

/// A conditional branch of the file that is not live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub span: Span,
    /// In order, with repeats.
    pub identifiers: Vec<Symbol>,
    /// How many `<<<` it holds.
    pub launches: usize,
    /// No configuration makes it live, as with `#if 0`.
    pub deliberate: bool,
}

impl LeftOut {
    /// `None` if the parts of the source hold no token.
    pub(crate) fn of(
        file: FileId,
        source: &str,
        parts: impl IntoIterator<Item = Range<usize>>,
        deliberate: bool,
    ) -> Option<Self> {
        let (mut identifiers, mut launches, mut extent) = (Vec::new(), 0, None);
        for part in parts {
            let mut lexer = Lexer::within(source, part);
            while let Some(lexeme) = lexer.next() {
                extent.get_or_insert(lexeme.start..0).end = lexeme.end;
                launches += usize::from(lexer.is_launch(lexeme));
                if lexeme.kind == TokenKind::Identifier {
                    identifiers.push(lexer.symbol(lexeme));
                }
            }
        }
        let extent = extent?;
        let span = Span { file, start: extent.start as u32, end: extent.end as u32, exact: false };
        Some(Self { span, identifiers, launches, deliberate })
    }
}

/// What a `#pragma pack` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Push { sets: bool },
    Pop,
    Set,
    Reset,
}

/// A file's `#pragma pack`s, each with its position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packs(pub(crate) Vec<(u32, Packing)>);

impl Packs {
    pub fn hold_at(&self, position: u32) -> bool {
        let (mut holds, mut saved) = (false, Vec::new());
        for (_, packing) in self.0.iter().take_while(|(start, _)| *start < position) {
            holds = match *packing {
                Packing::Push { sets } => {
                    saved.push(holds);
                    holds || sets
                }
                Packing::Pop => saved.pop().unwrap_or(false),
                Packing::Set => true,
                Packing::Reset => false,
            };
        }
        holds
    }
}

/// A file's own tokens, with macros expanded and directives gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expansion {
    pub tokens: Vec<Token>,
    pub left_out: Vec<LeftOut>,
    /// A function that overlaps one of these may run on the device, by a directive of OpenACC or OpenMP.
    pub offloaded: Vec<Span>,
    pub packs: Packs,
    /// The other view may give other tokens.
    pub depends_on_view: bool,
    pub library_modes: LibraryModes,
}

/// What the macros in force at the file's end tell the toolkit's headers, which we do not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LibraryModes {
    /// Stream 0 is the per-thread stream.
    pub per_thread_stream: bool,
    /// Thrust's "device" is OpenMP, TBB or plain C++.
    pub thrust_on_host: bool,
}
