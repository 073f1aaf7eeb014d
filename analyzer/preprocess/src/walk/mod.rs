//! Runs the directives of a file and its includes in order, and expands the text of one target file.

mod conditionals;
mod scopes;
mod transcript;

pub use transcript::{Transcript, Written};

use std::collections::VecDeque;

use crate::environment::{include_toolkit_header, initial_macros};
use crate::lexer::Lexer;
use crate::macros::{Expander, Input, Item, Macros};
use crate::outline::{Kind, Outline};
use crate::problem::{MAX_DIRECTIVES, MAX_INCLUDE_DEPTH};
use crate::project::{Configuration, Header};
use crate::{Expansion, FileId, Problem, Sources, Symbol, Token, View};
use conditionals::Surroundings;
use scopes::Scopes;

/// Spliced text counts against the expansion limit as one token for this many bytes.
const SPLICED_BYTES_PER_TOKEN: usize = 4;

pub(crate) struct Walk<'a> {
    sources: &'a Sources,
    target: FileId,
    macros: Macros<'a>,
    surroundings: Surroundings<'a>,
    /// The open files, the innermost last.
    frames: Vec<Frame<'a>>,
    /// The forced includes that are still to come.
    forced: &'a [Header],
    /// By file id.
    visits: Vec<Visit>,
    /// The files included since the target was reached.
    included: Vec<FileId>,
    errors: Vec<Error>,
    directives_run: usize,
    /// The stretch of ordinary text being read, and its file.
    text: (Lexer<'a>, FileId),
    /// `LeftOut` tokens that come before that text.
    markers: VecDeque<Item>,
    scopes: Scopes,
    expansion: Expansion,
    /// Only for a transcript.
    recorder: Option<Box<transcript::Recorder<'a>>>,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    file: FileId,
    outline: &'a Outline,
    /// The index of the next directive.
    next: usize,
    /// Its ordinary text is part of the result.
    emits: bool,
    /// Up to this directive, the branch was chosen by a number that a missing header may define.
    doubtful_until: usize,
}

/// What a walk has met.
pub(crate) struct Trace {
    pub included: Vec<FileId>,
    /// The names that conditions asked about while they were not defined.
    pub asked: Vec<Symbol>,
    /// Those that were surely reached.
    pub errors: Vec<Error>,
}

/// An `#error`, by its file and the index of its directive.
pub(crate) type Error = (FileId, usize);

#[derive(Clone, Default)]
struct Visit {
    entered: bool,
    once: bool,
    listed: bool,
    marked_by_view: bool,
}

impl<'a> Walk<'a> {
    /// Starts at the first line of `root`, which is `target` or includes it.
    pub fn new(sources: &'a Sources, root: FileId, target: FileId, view: View) -> Self {
        let options = sources.options_for(root);
        let mut walk = Self {
            sources,
            target,
            macros: initial_macros(sources, sources.build().language(sources, target), view, options),
            surroundings: Surroundings::new(sources, root, options.include_path),
            frames: vec![Frame {
                file: root,
                outline: sources.outline(root),
                next: 0,
                emits: false,
                doubtful_until: 0,
            }],
            forced: &options.forced_includes,
            visits: Vec::new(),
            included: Vec::new(),
            errors: Vec::new(),
            directives_run: 0,
            text: (Lexer::new(""), root),
            markers: VecDeque::new(),
            scopes: Scopes::default(),
            expansion: Expansion::default(),
            recorder: None,
        };
        walk.visit(root).entered = true;
        walk
    }

    /// Takes its guesses from a configuration that is still being chosen.
    pub fn trying(mut self, configuration: &'a Configuration) -> Self {
        self.surroundings.trial = Some(configuration);
        self
    }

    /// Runs up to the target's first line, and makes the target's end that of the walk. False if it is never included.
    pub fn reach_target(&mut self) -> Result<bool, Problem> {
        while self.frames.last().is_some_and(|frame| frame.file != self.target) || self.awaits_forced_include() {
            self.step()?;
        }
        self.forced = &[];
        self.frames.drain(..self.frames.len().saturating_sub(1));
        for file in self.included.drain(..) {
            self.visits[file.0 as usize].listed = false;
        }
        Ok(!self.frames.is_empty())
    }

    pub fn run_directives(&mut self) -> Result<(), Problem> {
        while !self.frames.is_empty() {
            self.step()?;
        }
        Ok(())
    }

    pub fn into_trace(self) -> Trace {
        Trace { included: self.included, asked: self.surroundings.asked, errors: self.errors }
    }

    pub fn definer(&self, name: Symbol) -> Option<FileId> {
        self.macros.peek(name).definition.map(|definition| definition.file)
    }

    /// Expands the target, which must have been reached.
    pub fn expand(mut self) -> Result<Expansion, Problem> {
        self.frames.iter_mut().for_each(|frame| frame.emits = true);
        self.open_text();
        let mut expander = Expander::default();
        while let Some(Item { text, span, kind, .. }) = expander.next(&mut self)? {
            self.expansion.tokens.push(Token { text, span, kind });
        }
        self.expansion.depends_on_view |= self.macros.saw_view;
        self.expansion.library_modes = self.macros.library_modes();
        self.expansion.left_out.sort_by_key(|branch| branch.span.start);
        Ok(self.expansion)
    }

    /// Runs one directive, or leaves a file that has no more.
    fn step(&mut self) -> Result<(), Problem> {
        let Some(mut frame) = self.frames.last().copied() else { return Ok(()) };
        if self.awaits_forced_include() {
            let header = self.forced[0];
            self.forced = &self.forced[1..];
            return self.include(frame, header, self.surroundings.resolve(frame.file, header, None));
        }
        if !frame.emits {
            frame.next = frame.outline.next_with_effect(frame.next);
        }
        let Some(directive) = frame.outline.directives.get(frame.next) else {
            self.frames.pop();
            return Ok(());
        };
        self.count_directives(1)?;
        self.go_past(frame.next);
        if let Some(recorder) = &mut self.recorder {
            recorder.directive(directive, frame.file, self.sources.text(frame.file).map_or("", |text| text.code()));
        }
        match &directive.kind {
            Kind::Branch(branch) if branch.first => self.choose_branch(frame, branch.end)?,
            Kind::Branch(branch) => self.go_past(branch.end),
            Kind::Define(definition) => self.macros.define(definition),
            Kind::Undefine(name) => self.macros.undefine(*name),
            Kind::Include(header, slot) => {
                self.include(frame, *header, self.surroundings.resolve(frame.file, *header, Some(slot)))?;
            }
            Kind::ComputedInclude(items) => {
                self.macros.spend(items.len())?;
                if let Some(header) = Header::computed(items, &mut self.macros)? {
                    self.include(frame, header, self.surroundings.resolve(frame.file, header, None))?;
                }
            }
            Kind::PragmaOnce => self.visit(frame.file).once = true,
            Kind::PushMacro(name) => self.macros.push(*name),
            Kind::PopMacro(name) => self.macros.pop(*name),
            Kind::Error if frame.next >= frame.doubtful_until => self.errors.push((frame.file, frame.next)),
            Kind::Offload { declares } if frame.emits => {
                let (start, end) =
                    (directive.range.start as u32, if *declares { u32::MAX } else { directive.range.end as u32 });
                self.expansion.offloaded.push(crate::Span { file: frame.file, start, end, exact: false });
            }
            Kind::Pack(packing) if frame.emits => self.expansion.packs.0.push((directive.range.start as u32, *packing)),
            Kind::Endif | Kind::Error | Kind::Ignored | Kind::Offload { .. } | Kind::Pack(_) => {}
        }
        Ok(())
    }

    fn awaits_forced_include(&self) -> bool {
        self.frames.len() == 1 && !self.forced.is_empty()
    }

    /// Goes on after a directive of the current file. An unclosed conditional ends past the last one.
    fn go_past(&mut self, directive: usize) {
        if let Some(frame) = self.frames.last_mut() {
            frame.next = directive + 1;
        }
    }

    fn count_directives(&mut self, count: usize) -> Result<(), Problem> {
        self.directives_run += count;
        if self.directives_run > MAX_DIRECTIVES { Err(Problem::TooManyDirectives) } else { Ok(()) }
    }

    fn include(&mut self, from: Frame, header: Header, found: Option<FileId>) -> Result<(), Problem> {
        let Some(file) = found else {
            self.surroundings.misses_a_header |= !header.is_predefined();
            self.recorder.iter_mut().for_each(|recorder| recorder.miss(header));
            if header.is_of_toolkit() {
                include_toolkit_header(header, &mut self.macros);
            }
            return Ok(());
        };
        let visit = self.visit(file);
        let was_entered = std::mem::replace(&mut visit.entered, true);
        if visit.once {
            return Ok(());
        }
        if self.frames.len() > MAX_INCLUDE_DEPTH {
            return Err(Problem::IncludesTooDeep);
        }
        let emits =
            from.emits && (self.recorder.is_some() || self.scopes.is_within_declaration(&self.expansion.tokens));
        // A header that its guard leaves empty costs nothing.
        if emits && !(self.recorder.is_some() && was_entered && self.sources.outline(file).has_guard()) {
            self.macros.spend(self.source(file).len() / SPLICED_BYTES_PER_TOKEN)?;
        }
        self.frames.push(Frame { file, outline: self.sources.outline(file), next: 0, emits, doubtful_until: 0 });
        Ok(())
    }

    /// Lists a file as included.
    #[inline]
    fn visit(&mut self, file: FileId) -> &mut Visit {
        let index = file.0 as usize;
        if index >= self.visits.len() {
            self.visits.resize(index + 1, Visit::default());
        }
        let visit = &mut self.visits[index];
        if !std::mem::replace(&mut visit.listed, true) && file != self.target {
            self.included.push(file);
        }
        visit
    }

    fn source(&self, file: FileId) -> &'a str {
        self.sources.text(file).map_or("", |text| text.code())
    }

    /// Points the lexer at the text before the next directive, if that text is wanted.
    fn open_text(&mut self) {
        if let Some(frame) =
            self.frames.last().filter(|frame| frame.emits && frame.next <= frame.outline.directives.len())
        {
            let source = self.source(frame.file);
            let stretch = frame.outline.text_before(frame.next, source);
            self.recorder.iter_mut().for_each(|recorder| recorder.new_stretch(stretch.start));
            self.text = (Lexer::within(source, stretch), frame.file);
        }
    }
}

impl<'a> Input<'a> for Walk<'a> {
    #[inline]
    fn read(&mut self) -> Result<Option<Item>, Problem> {
        loop {
            if let Some(marker) = self.markers.pop_front() {
                return Ok(Some(marker));
            }
            let (lexer, file) = &mut self.text;
            if let Some(lexeme) = lexer.next() {
                let item = Item::lexed(lexer, lexeme, *file);
                if let Some(recorder) = &mut self.recorder {
                    recorder.token(item.span, self.sources.text(*file).map_or("", |text| text.code()));
                }
                return Ok(Some(item));
            }
            if self.frames.is_empty() {
                return Ok(None);
            }
            // What a condition expands is no part of the text.
            let invoked = self.macros.invoked.take();
            self.step()?;
            while self.frames.last().is_some_and(|frame| !frame.emits) || self.awaits_forced_include() {
                self.step()?;
            }
            self.macros.invoked = invoked;
            self.open_text();
        }
    }

    fn macros(&mut self) -> &mut Macros<'a> {
        &mut self.macros
    }
}
