//! Normalises tokens: attributes become marks, `>>` is split, launches get brackets, and brackets get partners.

use crate::kind::{Kind, Marks, Word};
use crate::scan;
use cuda_lint_preprocess::Token;

#[derive(Clone, Copy)]
pub struct Lexeme {
    pub kind: Kind,
    /// Left by what was removed just before it.
    pub marks: Marks,
    pub token: u32,
    /// For an opening bracket, its closing one.
    pub partner: u32,
}

/// Ends in `Kind::End`. Brackets nest properly: any other is `Kind::Stray`.
pub fn normalise(tokens: &[Token]) -> Vec<Lexeme> {
    let mut stream = Stream { lexemes: Vec::with_capacity(tokens.len() + 8), ..Stream::default() };
    let kinds: Vec<Kind> = tokens.iter().map(Kind::of).collect();
    let kind = |at: usize| kinds.get(at).copied().unwrap_or(Kind::End);
    let mut at = 0;
    while at < tokens.len() {
        let attribute = match kind(at) {
            Kind::Attribute(marks) if kind(at + 1) == Kind::LParen => Some((marks, at + 1)),
            Kind::LBracket if kind(at + 1) == Kind::LBracket => Some((Marks::empty(), at)),
            _ => None,
        };
        if let Some((marks, open)) = attribute
            && let Some(close) = attribute_end(&kinds, open)
        {
            stream.marks |= marks;
            if marks.is_empty() {
                stream.marks.extend(tokens[open..close].iter().map(|word| Marks::of_attribute(&word.text)));
            }
            at = close + 1;
            continue;
        }
        match kind(at) {
            Kind::Stray if let Some(after) = pragma_end(tokens, at) => at = after - 1,
            Kind::Qualifier(marks) => stream.marks |= marks,
            Kind::Binary(_) if scan::starts_launch(tokens, at) => {
                stream.push(Kind::LaunchOpen, at);
                at += 1;
            }
            Kind::HalfShift => {
                stream.push(Kind::HalfShift, at);
                stream.push(Kind::Greater, at);
            }
            // An atomic is laid out as its plain type is.
            Kind::Atomic if kind(at + 1) == Kind::LParen => stream.push(Kind::Decltype, at),
            Kind::Atomic => {}
            Kind::Name if tokens[at].text == "complex" && is_complex(&kinds, at) => {
                stream.push(Kind::Builtin(Word::Complex), at);
            }
            other if is_c_name(stream.last(), other, kind(at + 1)) => stream.push(Kind::Name, at),
            other => stream.push(other, at),
        }
        at += 1;
    }
    while !stream.open.is_empty() {
        stream.abandon();
    }
    stream.push(Kind::End, tokens.len());
    stream.lexemes
}

fn attribute_end(kinds: &[Kind], open: usize) -> Option<usize> {
    const LONGEST: usize = 256;
    let mut depth = 0;
    let length = kinds[open..].iter().take(LONGEST).take_while(|&&kind| kind != Kind::Semi).position(|kind| {
        depth += i32::from(kind.opens()) - i32::from(kind.closes());
        depth == 0
    })?;
    Some(open + length)
}

/// The end of a `#pragma` that a macro gave, as nvcc allows.
fn pragma_end(tokens: &[Token], hash: usize) -> Option<usize> {
    let [sign, word, rest @ ..] = &tokens[hash..] else { return None };
    let length = rest.iter().take_while(|token| sign.span.contains(token.span) && !Kind::of(token).is_control());
    (sign.text == "#" && word.text == "pragma").then(|| hash + 2 + length.count())
}

/// Whether `complex` is the macro of `<complex.h>`. C++ may name a variable so.
fn is_complex(kinds: &[Kind], at: usize) -> bool {
    let kind = |at: usize| kinds.get(at).copied().unwrap_or(Kind::End);
    let is_real = |at| matches!(kind(at), Kind::Builtin(Word::Float | Word::Double | Word::Long));
    let next = kind(at + 1);
    // As in a cast or `sizeof`, and unlike in `f(float complex)`.
    let fills_parentheses = || {
        let open = (0..at).rev().find(|&at| !is_real(at) && !kind(at).is_cv());
        open.is_some_and(|open| kind(open) == Kind::LParen && kind(open.wrapping_sub(1)) != Kind::Name)
    };
    let goes_on =
        matches!(next, Kind::Name | Kind::Star) || next.is_cv() || next == Kind::RParen && fills_parentheses();
    is_real(at + 1) || is_real(at.wrapping_sub(1)) && goes_on
}

/// Whether a keyword of C++ stands where only a name can, as it may in C.
fn is_c_name(before: Kind, keyword: Kind, after: Kind) -> bool {
    use Kind::*;
    let used_as_value = || {
        after.closes()
            || matches!(after, Assign | Compound(_) | Binary(_) | Comma | Semi | Dot | Arrow | Question | Greater)
            || matches!(after, HalfShift | Increment | Decrement | Plus | Minus)
    };
    match keyword {
        _ if before == Operator => false,
        Class | Typename | New | Access | Try | Namespace | Using | Virtual | Friend | Explicit => {
            used_as_value()
                || matches!(after, Star | LBracket) && keyword != Class && keyword != Namespace
                || matches!(before, Dot | Arrow) && keyword != Typename
        }
        Template => used_as_value() || matches!(after, Star | LBracket),
        Delete => before != Assign && used_as_value() && !matches!(after, Increment | Decrement),
        Catch => after != LParen,
        Decltype | Query => after != LParen,
        _ => false,
    }
}

#[derive(Default)]
struct Stream {
    lexemes: Vec<Lexeme>,
    marks: Marks,
    open: Vec<usize>,
    open_braces: usize,
}

impl Stream {
    fn last(&self) -> Kind {
        self.lexemes.last().map_or(Kind::End, |lexeme| lexeme.kind)
    }

    fn innermost(&self) -> Option<Kind> {
        self.open.last().map(|&open| self.lexemes[open].kind)
    }

    fn push(&mut self, mut kind: Kind, token: usize) {
        match kind {
            Kind::LParen => self.close_launch(),
            Kind::RParen | Kind::RBracket | Kind::RBrace => kind = self.close(kind),
            Kind::Semi if self.innermost() == Some(Kind::LaunchOpen) => self.abandon(),
            _ => {}
        }
        if kind.opens() {
            self.open.push(self.lexemes.len());
            self.open_braces += usize::from(kind == Kind::LBrace);
        }
        self.lexemes.push(Lexeme { kind, marks: std::mem::take(&mut self.marks), token: token as u32, partner: 0 });
    }

    fn close(&mut self, closer: Kind) -> Kind {
        let opener = match closer {
            Kind::RParen => Kind::LParen,
            Kind::RBracket => Kind::LBracket,
            _ => Kind::LBrace,
        };
        // Braces outrank the rest, so that a missing `)` spoils one block at most.
        while opener == Kind::LBrace && self.open_braces > 0 && self.innermost() != Some(opener) {
            self.abandon();
        }
        if self.innermost() != Some(opener) {
            return Kind::Stray;
        }
        self.open_braces -= usize::from(opener == Kind::LBrace);
        self.pair(self.lexemes.len());
        closer
    }

    /// Joins the three `>` before a launch's arguments.
    fn close_launch(&mut self) {
        if self.innermost() == Some(Kind::LaunchOpen)
            && let Some(first) = self.lexemes.len().checked_sub(3)
            && self.lexemes[first..].iter().all(|lexeme| matches!(lexeme.kind, Kind::Greater | Kind::HalfShift))
        {
            self.lexemes.drain(first..first + 2);
            self.lexemes[first].kind = Kind::LaunchClose;
            if self.lexemes[first - 1].kind == Kind::HalfShift {
                self.lexemes[first - 1].kind = Kind::Greater;
            }
            self.pair(first);
        }
    }

    fn pair(&mut self, close: usize) {
        if let Some(open) = self.open.pop() {
            self.lexemes[open].partner = close as u32;
        }
    }

    fn abandon(&mut self) {
        if let Some(open) = self.open.pop() {
            self.lexemes[open].kind = Kind::Stray;
        }
    }
}
