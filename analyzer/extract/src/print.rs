//! The text of the taken pieces, as it was written, with the macros that it expands and its own line numbers.

use crate::Locate;
use crate::headers::Headers;
use crate::pieces::{Piece, Pieces, Want};
use crate::select::Selection;
use cuda_lint_preprocess::{Span, Symbol, Token, Written};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A gap of this many lines or fewer reads better as blank lines than as a marker.
const MAX_BLANK_LINES: u32 = 2;

struct Printer<'s, 'a> {
    pieces: &'s Pieces<'a>,
    selection: &'s Selection,
    locate: Locate<'s>,
    text: String,
    /// The file and line that the compiler takes the last line of the text to be.
    place: Option<(String, u32)>,
    /// The text of each macro that is in force.
    defined: BTreeMap<Symbol, &'a str>,
    open: Vec<&'s str>,
}

pub fn print(pieces: &Pieces, selection: &Selection, headers: &Headers, locate: Locate) -> String {
    let (text, place, defined, open) = Default::default();
    let mut printer = Printer { pieces, selection, locate, text, place, defined, open };
    for (id, piece) in pieces.all.iter().enumerate().filter(|(_, piece)| piece.class.is_none()) {
        if selection.is_taken[id] || headers.directives.contains(&id) {
            printer.piece(piece);
        }
    }
    printer.enter(&[]);
    for name in std::mem::take(&mut printer.defined).into_keys() {
        printer.line(&format!("#undef {name}"));
    }
    format!("{}{}", preamble(pieces, selection, headers, &printer.text), printer.text.trim_start())
}

fn preamble(pieces: &Pieces, selection: &Selection, headers: &Headers, code: &str) -> String {
    let mut text = String::from_iter(headers.names.iter().map(|name| format!("#include <{name}>\n")));
    let is_used = |word: &str| selection.uses.words.contains(&word.into());
    if headers.needs_pytorch {
        text += "namespace at { using namespace c10; }\nnamespace torch { using namespace at; }\n";
    }
    if is_used("__host__") && pieces.units.iter().any(|unit| unit.depends_on_view) {
        text += "// Only the device's side of each `#if` is here.\n#undef __host__\n#define __host__\n";
    }
    if code.contains("__CUDA_ARCH__") {
        text += "#ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 900\n#endif\n";
    }
    if is_used("__managed__") {
        text += "// No host code uses these variables.\n#undef __managed__\n#define __managed__ __device__\n";
    }
    text + "\n"
}

impl<'s, 'a> Printer<'s, 'a> {
    fn piece(&mut self, piece: &'s Piece) {
        let unit = &self.pieces.units[piece.unit];
        self.end_line();
        let first = unit.tokens[piece.tokens.start].span;
        if self.lines_to(first).is_none() {
            self.push("\n");
        }
        self.enter(&piece.scope.heads);
        // The namespace may have had nothing taken so far.
        if let [Want::Directive(path)] = &piece.wants[..]
            && self.pieces.namespaces.contains(&path[0])
            && !self.text.contains(&format!("{} {{", path[path.len() - 1]))
        {
            self.line(&format!("namespace {} {{}}", Vec::from_iter(path.iter().map(Symbol::as_str)).join("::")));
        }
        let mut kept = Vec::new();
        self.kept_tokens(piece, &mut kept);
        let tokens = || kept.iter().flat_map(|range| &unit.tokens[range.clone()]);
        let written = kept.iter().map(|range| Some(unit.cuts[range.start]?..unit.cuts[range.end]?));
        let written = written.collect::<Option<Vec<_>>>();
        let expanded = |range: &Range<usize>| {
            let [start, end] = [range.start, range.end].map(|token| unit.macros.partition_point(|it| it.0 < token));
            unit.macros[start..end].iter().map(|(_, definition)| *definition)
        };
        let used = BTreeSet::from_iter(kept.iter().filter(|_| written.is_some()).flat_map(expanded));
        let definition = |at: &usize| match unit.written[*at] {
            Written::Define { name, text } => Some((name, text)),
            _ => None,
        };
        let names = FxHashSet::from_iter(used.iter().filter_map(definition).map(|(name, _)| name));
        for stale in tokens().filter(|token| !names.contains(&token.text)) {
            self.undefine(stale.text);
        }
        let Some(mut written) = written else { return self.expanded(tokens()) };
        // The directives in front belong to no declaration.
        let is_token = |at: &usize| matches!(unit.written[*at], Written::Token { .. });
        written[0].start = written[0].clone().find(is_token).unwrap_or(written[0].start);
        let is_outside = |at: &&usize| !written.iter().any(|range| range.contains(at));
        used.iter().filter(is_outside).filter_map(definition).for_each(|(name, text)| self.define(name, text));
        let openings = FxHashSet::from_iter(self.private_openings(piece));
        for range in written {
            for at in range.clone() {
                match unit.written[at] {
                    Written::Token { span, text, gap, follows_directive } => {
                        self.token(span, text, gap, follows_directive || at == range.start);
                        self.push(if openings.contains(&(at + 1)) { " public:" } else { "" });
                    }
                    Written::Define { name, text } if used.contains(&at) => self.define(name, text),
                    Written::Define { name, .. } | Written::Undefine(name) => self.undefine(name),
                    Written::Pragma(span, text) => {
                        self.go_to(span);
                        self.line(text);
                    }
                }
            }
        }
    }

    /// Its tokens without those of the members that are not taken.
    fn kept_tokens(&self, piece: &Piece, kept: &mut Vec<Range<usize>>) {
        let extend = |kept: &mut Vec<Range<usize>>, range: Range<usize>| match kept.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.end == range.start => last.end = range.end,
            _ => kept.push(range),
        };
        let mut start = piece.tokens.start;
        for &id in &piece.members {
            let member = &self.pieces.all[id];
            extend(kept, start..member.tokens.start);
            if self.selection.is_taken[id] {
                self.kept_tokens(member, kept);
            }
            start = member.tokens.end;
        }
        extend(kept, start..piece.tokens.end);
    }

    /// Where the members of a `class` begin, in the written text. A launch must be able to set them.
    fn private_openings(&self, piece: &Piece) -> Vec<usize> {
        let Some(first) = piece.members.first().map(|id| &self.pieces.all[*id]) else { return Vec::new() };
        let unit = &self.pieces.units[piece.unit];
        let mut head = unit.tokens[piece.tokens.start..first.tokens.start].iter().rev();
        let is_class = head.find(|it| it.text == "class" || it.text == "struct").is_some_and(|it| it.text == "class");
        let own = unit.cuts[first.tokens.start].filter(|_| is_class && self.pieces.tokens(first)[0].text != "public");
        piece.members.iter().flat_map(|id| self.private_openings(&self.pieces.all[*id])).chain(own).collect()
    }

    /// For a declaration that a macro makes along with others.
    fn expanded<'t>(&mut self, tokens: impl Iterator<Item = &'t Token>) {
        let mut line = None;
        for token in tokens {
            let place = (self.locate)(token.span.file, token.span.start);
            if line.replace(place.clone()) != Some(place) {
                self.go_to(token.span);
            }
            self.push(&token.text);
            self.push(" ");
        }
    }

    fn enter(&mut self, heads: &'s [String]) {
        let shared = self.open.iter().zip(heads).take_while(|(open, head)| open == head).count();
        for _ in self.open.split_off(shared) {
            self.line("}");
        }
        for head in &heads[shared..] {
            self.open.push(head);
            self.line(&format!("{head} {{"));
        }
    }

    fn define(&mut self, name: Symbol, text: &'a str) {
        if self.defined.get(&name) != Some(&text) {
            self.undefine(name);
            self.defined.insert(name, text);
            self.line(text);
        }
    }

    fn undefine(&mut self, name: Symbol) {
        if self.defined.remove(&name).is_some() {
            self.line(&format!("#undef {name}"));
        }
    }

    fn token(&mut self, span: Span, text: &str, gap: &str, starts_anew: bool) {
        let gap = with_plain_line_ends(gap);
        let lines = gap.matches('\n').count() as u32;
        let expected = || self.place.clone().map(|(file, line)| (file, line + lines));
        if !starts_anew && (lines == 0 || expected() == Some((self.locate)(span.file, span.start))) {
            self.push(&gap);
        } else {
            self.go_to(span);
            self.push(gap.rsplit('\n').next().filter(|indent| indent.trim().is_empty()).unwrap_or(""));
        }
        self.push(text);
    }

    /// Starts a line that counts as the span's first.
    fn go_to(&mut self, span: Span) {
        self.end_line();
        if let Some(lines) = self.lines_to(span) {
            return self.push(&"\n".repeat(lines as usize));
        }
        let (file, line) = (self.locate)(span.file, span.start);
        self.push(&format!("#line {line} \"{file}\"\n"));
        self.place = Some((file, line));
    }

    /// If it is just ahead.
    fn lines_to(&self, span: Span) -> Option<u32> {
        let (file, line) = (self.locate)(span.file, span.start);
        let (_, at) = self.place.as_ref().filter(|(current, _)| *current == file)?;
        line.checked_sub(*at).filter(|lines| *lines <= MAX_BLANK_LINES)
    }

    fn line(&mut self, text: &str) {
        self.end_line();
        self.push(text);
        self.push("\n");
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.push("\n");
        }
    }

    fn push(&mut self, text: &str) {
        let text = with_plain_line_ends(text);
        self.place.iter_mut().for_each(|(_, line)| *line += text.matches('\n').count() as u32);
        self.text += &text;
    }
}

fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
