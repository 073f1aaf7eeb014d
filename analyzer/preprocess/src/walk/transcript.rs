//! A whole translation unit, both expanded and as it is written, so that parts of it can be handed to a compiler.

use rustc_hash::FxHashMap;

use super::Walk;
use crate::macros::{Expander, Item, Macro};
use crate::outline::{Directive, Kind};
use crate::project::Header;
use crate::{FileId, Problem, Span, Symbol, Token, TokenKind};

#[derive(Default)]
pub struct Transcript<'a> {
    /// With macros expanded, and every include that was found in its place.
    pub tokens: Vec<Token>,
    /// The live text and directives, in order. The macros of the flags come first.
    pub written: Vec<Written<'a>>,
    /// Before each token and after the last, how much of `written` lies before. None within a macro's expansion.
    pub cuts: Vec<Option<usize>>,
    /// Each token with the definitions in `written` that were expanded on the way to it, in order of tokens.
    pub macros: Vec<(usize, usize)>,
    /// The headers that were not found, in order.
    pub missing: Vec<Symbol>,
    /// The other view may give other tokens.
    pub depends_on_view: bool,
}

#[derive(Clone, Copy)]
pub enum Written<'a> {
    /// `gap` is the blanks and comments since the token or directive before.
    Token {
        span: Span,
        text: &'a str,
        gap: &'a str,
        follows_directive: bool,
    },
    Define {
        name: Symbol,
        text: &'a str,
    },
    Undefine(Symbol),
    Pragma(Span, &'a str),
}

#[derive(Default)]
pub(super) struct Recorder<'a> {
    transcript: Transcript<'a>,
    /// Where each macro is defined in `written`, by its address.
    definitions: FxHashMap<*const Macro, usize>,
    /// Of the last token or directive.
    end: usize,
    follows_directive: bool,
}

impl<'a> Recorder<'a> {
    pub fn token(&mut self, span: Span, source: &'a str) {
        let (gap, text) = source[self.end..span.end as usize].split_at(span.start as usize - self.end);
        self.transcript.written.push(Written::Token { span, text, gap, follows_directive: self.follows_directive });
        (self.end, self.follows_directive) = (span.end as usize, false);
    }

    /// The text goes on at this offset, after a directive or in another file.
    pub fn new_stretch(&mut self, start: usize) {
        (self.end, self.follows_directive) = (start, true);
    }

    pub fn directive(&mut self, directive: &Directive, file: FileId, source: &'a str) {
        let (text, written) = (&source[directive.range.clone()], &mut self.transcript.written);
        match &directive.kind {
            Kind::Define(definition) => {
                self.definitions.insert(&raw const **definition, written.len());
                written.push(Written::Define { name: definition.name, text });
            }
            Kind::Undefine(name) => written.push(Written::Undefine(*name)),
            Kind::Ignored if text[1..].trim_start().starts_with("pragma") => {
                let (start, end) = (directive.range.start as u32, directive.range.end as u32);
                written.push(Written::Pragma(Span { file, start, end, exact: true }, text));
            }
            _ => {}
        }
    }

    pub fn miss(&mut self, header: Header) {
        if !self.transcript.missing.contains(&header.name) {
            self.transcript.missing.push(header.name);
        }
    }
}

impl<'a> Walk<'a> {
    /// From the first line of the root, which must be the target.
    pub fn transcribe(mut self) -> Result<Transcript<'a>, Problem> {
        let mut recorder = Recorder::default();
        let (flags, text) = self.sources.options_for(self.target).definitions();
        flags.directives.iter().for_each(|directive| recorder.directive(directive, self.target, text));
        let mut transcript =
            Transcript { cuts: vec![Some(recorder.transcript.written.len())], ..Transcript::default() };
        (self.recorder, self.macros.invoked) = (Some(Box::new(recorder)), Some(Vec::new()));
        self.frames.iter_mut().for_each(|frame| frame.emits = true);
        if !self.awaits_forced_include() {
            self.open_text();
        }
        let mut expander = Expander::default();
        while let Some(Item { text, span, kind, .. }) = expander.next(&mut self)? {
            let Some(recorder) = self.recorder.as_ref().filter(|_| kind != TokenKind::LeftOut) else { continue };
            let invoked = self.macros.invoked.iter_mut().flat_map(|invoked| invoked.drain(..));
            let definitions = invoked.filter_map(|it| recorder.definitions.get(&std::ptr::from_ref(it)));
            transcript.macros.extend(definitions.map(|definition| (transcript.tokens.len(), *definition)));
            transcript.tokens.push(Token { text, span, kind });
            transcript.cuts.push(expander.is_idle().then_some(recorder.transcript.written.len()));
        }
        let Transcript { written, missing, .. } = self.recorder.unwrap_or_default().transcript;
        let depends_on_view = self.expansion.depends_on_view || self.macros.saw_view;
        Ok(Transcript { written, missing, depends_on_view, ..transcript })
    }
}
