//! Defaults for macros whose header is missing.

use super::{Code, Place};
use crate::Unparsed;
use crate::error::ParseError;
use crate::kind::Kind;
use crate::names::Role;
use crate::scan;
use cuda_lint_preprocess::Token;

/// What a statement that only a macro can explain is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MacroUse {
    /// A pragma in front of a loop.
    Hint,
    /// A call with no `;` after it.
    Call,
    /// The head of a loop, whose body follows.
    Loop,
    Unknown,
}

impl Code<'_> {
    pub fn is_macro_like(&self, at: usize) -> bool {
        self.kind(at) == Kind::Name && self.names.is_macro_like(self.text(at))
    }

    /// As in `MACRO float*` and `float MACRO*`.
    pub fn is_qualifier_macro(&self, at: usize, after_type: bool) -> bool {
        let next = self.kind(at + 1);
        let fits = if after_type {
            next == Kind::Star
        } else {
            next.starts_type() && !next.is_cv() || next == Kind::Name && self.kind(at + 2) == Kind::Star
        };
        fits && self.is_macro_like(at)
    }

    pub fn has_name_part(&self, at: usize, parts: &[&str]) -> bool {
        self.text(at).split('_').any(|part| parts.iter().any(|wanted| part.eq_ignore_ascii_case(wanted)))
    }

    /// The end of a run of `NAME` and `NAME(…)`.
    fn macro_run_end(&self, mut at: usize, end: usize) -> usize {
        while at < end && matches!(self.kind(at), Kind::Name | Kind::Asm) {
            at = self.optional(at + 1, Kind::LParen);
        }
        at
    }

    /// Whether `NAME(…)`, which ends at `after`, stands among a declaration's specifiers.
    pub fn is_attribute_macro(&self, at: usize, after: usize, before_type: bool) -> bool {
        let next = self.kind(after);
        if before_type {
            // Without a type, `f(a) int a; {` is a definition in the old style of C.
            let continues = next.starts_type() || next.is_specifier() || next.starts_path() || next == Kind::Tilde;
            continues && (self.is_macro_like(at) || !self.has_old_style_parameters(at + 1, self.last()))
        } else {
            let declares = next == Kind::Name && !self.is_macro_like(after) && self.kind(after + 1) == Kind::LParen;
            self.is_macro_like(at) && declares
        }
    }

    /// The place after the macros and `asm` labels that end a declarator.
    pub fn skip_trailing_macros(&self, at: usize, end: usize) -> usize {
        use Kind::*;
        if self.kind(at) != Asm && !self.is_macro_like(at) {
            return at;
        }
        let after = self.macro_run_end(at, end);
        let ends = matches!(self.kind(after), Semi | Comma | Assign | LBrace | Colon | Try | Arrow | Noexcept);
        // In `f(a) FILE a; {` the run is an old-style parameter.
        let declares = self.kind(at + 1) == Name && !self.is_macro_like(at + 1) && !self.is_word(at + 1, "override");
        if (ends || after == end) && !declares { after } else { at }
    }

    /// The place after the macros that stand alone where a declaration should start.
    pub fn skip_lone_macros(&mut self, at: usize, end: usize) -> usize {
        use Kind::*;
        let after = self.macro_run_end(at, end);
        let next = self.kind(after);
        let alone = after == end
            || matches!(next, Namespace | Template | Using | Access | StaticAssert)
            || next == Inline && self.kind(after + 1) == Namespace
            || next == Extern && self.kind(after + 1) == Str
            || next == Semi && after == at + 1;
        if after == at || !alone {
            return at;
        }
        self.note_macro(at, after);
        after
    }

    /// A dropped macro counts as unparsed if its arguments hold code.
    pub fn note_macro(&mut self, at: usize, end: usize) {
        let holds_code =
            |open| (open + 1..self.close(open)).any(|at| matches!(self.kind(at), Kind::LParen | Kind::LBrace));
        if self.top_level(at, end).any(|at| self.kind(at) == Kind::LParen && holds_code(at)) {
            self.note_unparsed(at, end, self.error(at));
        }
    }

    pub fn note_unparsed(&mut self, at: usize, end: usize, reason: ParseError) {
        let tokens = &self.tokens[self.token_range(at, end)];
        self.unparsed.push(Unparsed {
            span: self.span(at, end),
            identifiers: scan::identifiers(tokens),
            launches: scan::launches(tokens),
            // A statement here is part of a fragment, which some function includes.
            has_body: holds_statements(tokens) && !self.kind(at).is_control() && self.kind(at) != Kind::LBrace,
            reason,
        });
    }

    /// What the statement here is and where it ends, if only a macro can explain it.
    pub fn macro_statement(&mut self, at: usize, end: usize) -> Option<(MacroUse, usize)> {
        if self.kind(at) != Kind::Name {
            return None;
        }
        if self.kind(at + 1) == Kind::LParen {
            return self.invocation_statement(at, end);
        }
        // In `SCOPE_EXIT {…};` the block is a lambda's, and runs at another time.
        if self.is_macro_like(at) && self.kind(at + 1) == Kind::LBrace && self.kind(self.after(at + 1)) == Kind::Semi {
            return Some((MacroUse::Unknown, self.after(at + 1) + 1));
        }
        let usage = if self.is_loop_hint(at, at + 1) { MacroUse::Hint } else { MacroUse::Unknown };
        self.is_macro_line(at, end).then(|| (usage, self.optional(at + 1, Kind::Semi)))
    }

    /// As in `PREFIX "a"` and `QUOTE(a) "b"`.
    pub fn is_string_macro(&self, at: usize, end: usize) -> bool {
        let next = self.optional(at + 1, Kind::LParen);
        self.kind(at) == Kind::Name && next < end && self.kind(next) == Kind::Str
    }

    /// As in `EXPECT_THROW({ f(); }, E)` and `EXPECT_NO_THROW(auto x = f())`.
    pub fn starts_statement_argument(&self, at: usize) -> bool {
        match self.kind(at) {
            Kind::LBrace => self
                .top_level(at + 1, self.close(at))
                .any(|at| self.kind(at) == Kind::Semi || self.kind(at).is_control()),
            Kind::Auto => self.kind(self.skip_pointer_operators(at + 1, self.last())) == Kind::Name,
            kind => matches!(kind, Kind::If | Kind::For | Kind::While | Kind::Do | Kind::Switch | Kind::Try),
        }
    }

    /// The end of `CASE(…) CASE(…) …`, if two or more calls stand here with nothing between them.
    pub fn cases_end(&self, start: usize, end: usize) -> Option<usize> {
        let is_call = |at: usize| self.kind(at) == Kind::Name && self.kind(at + 1) == Kind::LParen;
        let mut at = start;
        while at < end && is_call(at) {
            at = self.after(at + 1);
        }
        (at > start && at > self.after(start + 1)).then_some(at)
    }

    pub fn is_constexpr_if(&self, keyword: usize) -> bool {
        let at = keyword + 1;
        self.kind(at) == Kind::Constexpr && self.kind(at + 1) != Kind::LBrace
            || self.is_macro_like(at) && self.text(at).contains("CONSTEXPR")
    }

    fn is_loop_hint(&self, at: usize, after: usize) -> bool {
        matches!(self.kind(after), Kind::For | Kind::While | Kind::Do)
            && self.has_name_part(at, &["pragma", "unroll", "nounroll", "omp", "simd", "ivdep"])
    }

    fn invocation_statement(&self, at: usize, end: usize) -> Option<(MacroUse, usize)> {
        let after = self.after(at + 1);
        let next = self.kind(after);
        let starts_statement = match next {
            Kind::Star | Kind::Scope => self.is_macro_like(at),
            Kind::Increment | Kind::Decrement => self.kind(after + 1) == Kind::Name,
            Kind::LBrace | Kind::Asm | Kind::Delete | Kind::Throw | Kind::Using | Kind::StaticAssert => true,
            _ => next.only_starts_operand() || next.is_control() || next.starts_type() || next.is_specifier(),
        };
        if after < end && !starts_statement {
            return None;
        }
        if self.is_loop_hint(at, after) {
            return Some((MacroUse::Hint, after));
        }
        let wraps_call = self.kind(at + 3) == Kind::LParen && self.after(at + 3) == after - 1;
        let loops = self.has_name_part(at, &["for", "foreach", "loop"]) || next == Kind::LBrace && !wraps_call;
        Some((if after == end || !loops || next == Kind::Else { MacroUse::Call } else { MacroUse::Loop }, after))
    }

    /// Whether a name with no arguments is a statement of its own.
    fn is_macro_line(&mut self, at: usize, end: usize) -> bool {
        let next = self.kind(at + 1);
        let unknown = || self.role(at) == Role::Unknown;
        match next {
            _ if at + 1 == end || next.is_control() => unknown(),
            Kind::Semi | Kind::Asm | Kind::Delete | Kind::Throw | Kind::Using | Kind::This | Kind::StaticAssert => {
                unknown()
            }
            Kind::LBrace => unknown() && self.find(at + 2, self.close(at + 1), Kind::Semi).is_some(),
            Kind::Increment | Kind::Decrement => self.kind(at + 2) == Kind::Name && unknown(),
            Kind::Star => {
                self.is_macro_like(at) && self.role(at + 2) == Role::Value && self.cannot_be_declared(at, at + 2)
            }
            Kind::Name => self.is_macro_like(at) && self.statement_follows(at),
            _ => false,
        }
    }

    /// Whether `MACRO name…` is better read as two statements than as a declaration.
    fn statement_follows(&mut self, at: usize) -> bool {
        let Some(path) = self.scan_path(at + 1, Place::Type) else { return false };
        let next = self.kind(path.end);
        if next == Kind::Name || next.is_pointer_operator() || next.is_cv() {
            // The declaration that follows drops the macro.
            return false;
        }
        let mut after = path.end;
        while self.kind(after) == Kind::LBracket {
            after = self.after(after);
        }
        let declarable = match self.kind(after) {
            Kind::Assign if after > path.end => matches!(self.kind(after + 1), Kind::LBrace | Kind::Str),
            next => matches!(next, Kind::Assign | Kind::Semi | Kind::Comma | Kind::LParen | Kind::LBrace),
        };
        let is_call = next == Kind::LParen
            && (self.role(at + 1) == Role::Function
                || self.is_macro_like(at + 1)
                || self.text(at + 1).starts_with("cuda"));
        !path.is_simple()
            || !declarable
            || is_call
            || matches!(next, Kind::Assign | Kind::LParen) && self.cannot_be_declared(at, at + 1)
    }

    /// Tokens do not know their lines, but more than one blank after a name is most often a line break.
    fn cannot_be_declared(&self, macro_at: usize, name: usize) -> bool {
        let apart = self.gap_after(macro_at).is_some_and(|gap| gap > 1);
        let is_phrase =
            self.text(macro_at).trim_matches('_').contains('_') && !self.has_name_part(macro_at, &["type", "t"]);
        self.names.in_innermost_scope(self.text(name)) || apart && (self.role(name) == Role::Value || is_phrase)
    }
}

/// Whether braces hold a `;`, as those of a list in a macro's arguments do not.
pub fn holds_statements(tokens: &[Token]) -> bool {
    let mut depth = 0usize;
    tokens.iter().any(|token| {
        depth = (depth + usize::from(token.text == "{")).saturating_sub(usize::from(token.text == "}"));
        depth > 0 && token.text == ";"
    })
}
