//! Picks the live branch of a conditional, and accounts for the others.

use std::sync::OnceLock;

use ustr::UstrSet;

use super::{Frame, Walk};
use crate::condition::{Facts, Unset, Value, evaluate};
use crate::macros::Item;
use crate::names::is_platform_macro;
use crate::outline::{Branch, Kind, Test};
use crate::project::{Configuration, Header, Owner};
use crate::{FileId, LeftOut, Problem, Sources, Symbol, TokenKind};

/// What the project and the flags say to the conditions of one walk.
pub(super) struct Surroundings<'a> {
    sources: &'a Sources,
    root: FileId,
    current: FileId,
    include_path: usize,
    /// The walk starts at a file that has a command in the build.
    is_built: bool,
    /// A header was not found, so that a name that is not defined here may be defined in the build.
    pub misses_a_header: bool,
    pub trial: Option<&'a Configuration>,
    /// The names that were tested while not defined.
    pub asked: Vec<Symbol>,
}

impl<'a> Surroundings<'a> {
    pub fn new(sources: &'a Sources, root: FileId, include_path: usize) -> Self {
        let is_built = sources.build().command(root).is_some();
        Self {
            sources,
            root,
            current: root,
            include_path,
            is_built,
            misses_a_header: false,
            trial: None,
            asked: Vec::new(),
        }
    }

    #[inline]
    pub fn resolve(&self, from: FileId, header: Header, slot: Option<&OnceLock<Option<FileId>>>) -> Option<FileId> {
        self.sources.resolver().resolve(self.sources, from, header, self.include_path, slot)
    }
}

impl Facts for Surroundings<'_> {
    fn unset(&mut self, name: Symbol) -> Unset {
        self.asked.push(name);
        if is_platform_macro(&name) || (self.is_built && !self.misses_a_header) {
            return Unset::Undefined;
        }
        let configuration = self.trial.or_else(|| self.sources.configuration(self.root));
        match configuration.and_then(|configuration| configuration.assumed(name, self.root)) {
            Some(_) if self.trial.is_none() && self.sources.is_switched_off(name) => Unset::Undefined,
            Some(value) => Unset::Assumed(value),
            None => Unset::Unknown,
        }
    }

    fn has_include(&mut self, header: Header) -> Value {
        let exists = header.owner != Owner::Unknown || self.resolve(self.current, header, None).is_some();
        self.misses_a_header |= !exists;
        if exists { Value::from(!header.name.eq_ignore_ascii_case("windows.h")) } else { Value::GUESS }
    }
}

impl<'a> Walk<'a> {
    /// Moves into the live branch of the conditional that `frame` is at, or past its `end`.
    pub(super) fn choose_branch(&mut self, frame: Frame<'a>, end: usize) -> Result<(), Problem> {
        self.surroundings.current = frame.file;
        let saw_view_before = std::mem::take(&mut self.macros.saw_view);
        let (mut live, mut guessed) = (None, Vec::new());
        for (at, branch) in frame.outline.branches(frame.next) {
            self.count_directives(usize::from(!branch.first))?;
            let value = evaluate(&branch.test, &mut self.macros, &mut self.surroundings)?;
            if value.guessed
                && self.surroundings.misses_a_header
                && compares_numbers(&branch.test)
                && let Some(frame) = self.frames.last_mut()
            {
                frame.doubtful_until = frame.doubtful_until.max(end);
            }
            if value.is_true() {
                live = Some(at);
                break;
            }
            if value.guessed && frame.emits {
                guessed.push(at);
            }
        }
        self.go_past(live.unwrap_or(end));
        if std::mem::replace(&mut self.macros.saw_view, saw_view_before) {
            self.expansion.depends_on_view |= frame.emits;
            self.mark_by_view(frame, end)?;
        }
        if frame.emits {
            self.leave_out(frame, live, &guessed);
        }
        Ok(())
    }

    /// Marks all that any branch of a conditional on the view defines, also through its includes.
    fn mark_by_view(&mut self, frame: Frame<'a>, end: usize) -> Result<(), Problem> {
        let mut pending = vec![(frame.file, &frame.outline.directives[frame.next..end])];
        while let Some((file, directives)) = pending.pop() {
            self.count_directives(directives.len())?;
            for directive in directives {
                match &directive.kind {
                    Kind::Define(definition) => self.macros.mark_by_view(definition.name),
                    Kind::Undefine(name) | Kind::PopMacro(name) => self.macros.mark_by_view(*name),
                    Kind::Include(header, slot) => {
                        let Some(found) = self.surroundings.resolve(file, *header, Some(slot)) else { continue };
                        let outline = self.sources.outline(found);
                        let visit = self.visit(found);
                        let is_done = visit.once || (visit.entered && outline.has_guard());
                        if !is_done && !std::mem::replace(&mut visit.marked_by_view, true) {
                            pending.push((found, &outline.directives));
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, frame: Frame<'a>, live: Option<usize>, guessed: &[usize]) {
        let is_own = self.frames.len() == 1;
        let mut after_constant = false;
        for (at, branch) in frame.outline.branches(frame.next) {
            if live == Some(at) {
                after_constant = is_constant(&branch.test);
                continue;
            }
            let needs_marker = live.is_none() && guessed.binary_search(&at).is_ok();
            let deliberate = after_constant || (live.is_none_or(|live| at < live) && is_constant(&branch.test));
            if !is_own && !needs_marker {
                continue;
            }
            let Some(left_out) = self.summarise(frame, at, branch, deliberate) else { continue };
            if needs_marker {
                let mut seen = UstrSet::default();
                let distinct = left_out.identifiers.iter().filter(|&&name| seen.insert(name));
                let text = distinct.map(Symbol::as_str).collect::<Vec<_>>().join(" ");
                self.markers.push_back(Item::new(text.as_str().into(), TokenKind::LeftOut, left_out.span));
            }
            if is_own {
                self.expansion.left_out.push(left_out);
            }
        }
    }

    /// `None` for a branch with nothing but directives.
    fn summarise(&self, frame: Frame, at: usize, branch: &Branch, deliberate: bool) -> Option<LeftOut> {
        let source = self.source(frame.file);
        let texts = (at + 1..=branch.next).map(|directive| frame.outline.text_before(directive, source));
        LeftOut::of(frame.file, source, texts, deliberate)
    }
}

/// As a check of a library's version does.
fn compares_numbers(test: &Test) -> bool {
    let compares = |item: &Item| matches!(item.text.as_str(), "<" | "<=" | ">" | ">=" | "==" | "!=");
    matches!(test, Test::Expression(items) if items.iter().any(compares))
}

/// No macro has a say in it, as in `#if 0`, `#if 1` and `#if 0 && X`.
fn is_constant(test: &Test) -> bool {
    let Test::Expression(items) = test else { return false };
    let is_literal = |item: &Item| item.kind != TokenKind::Identifier || item.is("true") || item.is("false");
    let is_switched_off = matches!(&items[..], [zero, and, ..] if zero.is("0") && and.is("&&"));
    items.iter().all(is_literal) || (is_switched_off && !items.iter().any(|item| item.is("||")))
}
