//! The pass that makes an outline.

use crate::token::Packing;
use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::{Branch, Directive, Kind, Outline, Test};
use crate::intern::intern;
use crate::lexer::{Lexeme, Lexer};
use crate::macros::{Item, Macro};
use crate::names::cuda_weight;
use crate::project::Header;
use crate::{FileId, TokenKind};

impl Outline {
    pub fn new(file: FileId, text: &str) -> Self {
        let mut scan = Scan { file, text, lexer: Lexer::new(text), outline: Self::default(), seen: Default::default() };
        let mut line = Vec::new();
        while let Some(lexeme) = scan.lexer.next() {
            if lexeme.starts_line && !line.is_empty() {
                scan.directive(&line);
                line.clear();
            }
            if !line.is_empty() || (lexeme.starts_line && &text.as_bytes()[lexeme.start..lexeme.end] == b"#") {
                line.push(lexeme);
            } else {
                scan.note(lexeme, 1);
            }
        }
        if !line.is_empty() {
            scan.directive(&line);
        }
        link_branches(&mut scan.outline.directives);
        scan.outline.shortcuts = shortcuts(&scan.outline.directives);
        scan.outline
    }
}

struct Scan<'a> {
    file: FileId,
    text: &'a str,
    lexer: Lexer<'a>,
    outline: Outline,
    seen: FxHashSet<Cow<'a, str>>,
}

impl Scan<'_> {
    /// Records an identifier or a launch. `factor` scales its weight as a sign of CUDA.
    #[inline]
    fn note(&mut self, lexeme: Lexeme, factor: i32) {
        if lexeme.kind == TokenKind::Identifier {
            let name = self.lexer.spelling(lexeme);
            let weight = cuda_weight(&name) * factor;
            if weight != 0 {
                self.outline.needs_nvcc |= weight > 0 && name == "__global__";
                self.add_sign(lexeme.start, weight);
            }
            if !self.seen.contains(&name) {
                self.outline.identifiers.push(intern(&name));
                self.seen.insert(name);
            }
        } else if lexeme.end - lexeme.start == 2 && self.lexer.is_launch(lexeme) {
            self.outline.needs_nvcc = true;
            self.add_sign(lexeme.start, 1);
        }
    }

    fn add_sign(&mut self, offset: usize, weight: i32) {
        let total = self.outline.signs.last().map_or(0, |sign| sign.1);
        self.outline.signs.push((offset, total + weight));
    }

    fn directive(&mut self, line: &[Lexeme]) {
        let range = line[0].start..line[line.len() - 1].end;
        let name = line.get(1).map(|&name| self.lexer.spelling(name)).unwrap_or_default();
        let operands = line.get(2..).unwrap_or_default();
        let kind = self.parse(&name, operands).unwrap_or(Kind::Ignored);
        match &kind {
            Kind::Include(header, _) => self.add_sign(range.start, header.cuda_weight()),
            Kind::Define(_) => {
                // Code that defines CUDA's own names stands in for CUDA.
                self.note(operands[0], -1);
                operands[1..].iter().for_each(|&lexeme| self.note(lexeme, 1));
            }
            Kind::Error => {}
            _ => operands.iter().for_each(|&lexeme| self.note(lexeme, 0)),
        }
        self.outline.directives.push(Directive { range, kind });
    }

    fn parse(&self, name: &str, operands: &[Lexeme]) -> Option<Kind> {
        let items = || operands.iter().map(|&lexeme| Item::lexed(&self.lexer, lexeme, self.file)).collect::<Box<_>>();
        let operand = |index: usize| operands.get(index).map(|&lexeme| self.lexer.symbol(lexeme));
        let branch = |test| Kind::Branch(Branch { test, first: name.starts_with("if"), next: 0, end: 0 });
        let defined = |wanted| branch(Test::Defined { name: operand(0).unwrap_or_default(), wanted });
        Some(match name {
            "if" | "elif" => branch(Test::of(items())),
            "ifdef" | "elifdef" => defined(true),
            "ifndef" | "elifndef" => defined(false),
            "else" => branch(Test::Else),
            "endif" => Kind::Endif,
            "define" => Kind::Define(Box::new(Macro::parse(self.file, &items())?)),
            "undef" => Kind::Undefine(operand(0)?),
            "include" | "include_next" | "import" => {
                let written = &self.text[operands.first()?.start..operands.last()?.end];
                match Header::parse(written, name == "include_next") {
                    Some(header) => Kind::Include(header, OnceLock::new()),
                    None => Kind::ComputedInclude(items()),
                }
            }
            "pragma" => match operand(0)?.as_str() {
                "once" => Kind::PragmaOnce,
                "pack" => Kind::Pack(match operand(2)?.as_str() {
                    "push" => Packing::Push { sets: operand(3)? == "," },
                    "pop" => Packing::Pop,
                    ")" => Packing::Reset,
                    _ => Packing::Set,
                }),
                "acc" => Kind::Offload { declares: operand(1)? == "routine" },
                "omp" if operand(1)? == "target" => Kind::Offload { declares: false },
                "omp" if (1..4).filter_map(operand).any(|word| word == "target") && operand(1)? != "end" => {
                    Kind::Offload { declares: true }
                }
                "push_macro" => Kind::PushMacro(intern(operand(2)?.trim_matches('"'))),
                "pop_macro" => Kind::PopMacro(intern(operand(2)?.trim_matches('"'))),
                _ => return None,
            },
            "error" => Kind::Error,
            _ => return None,
        })
    }
}

/// Lets each branch know its end, so that a dead one is skipped in one step.
fn link_branches(directives: &mut [Directive]) {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for index in 0..directives.len() {
        match (&directives[index].kind, open.last_mut()) {
            (Kind::Branch(Branch { first: true, .. }), _) => open.push(vec![index]),
            (Kind::Branch(_), Some(branches)) => branches.push(index),
            (Kind::Branch(_), None) => directives[index].kind = Kind::Ignored,
            (Kind::Endif, _) => close(directives, &open.pop().unwrap_or_default(), index),
            _ => {}
        }
    }
    for branches in open {
        close(directives, &branches, directives.len());
    }
}

fn close(directives: &mut [Directive], branches: &[usize], end: usize) {
    for (position, &index) in branches.iter().enumerate() {
        if let Kind::Branch(branch) = &mut directives[index].kind {
            (branch.next, branch.end) = (branches.get(position + 1).copied().unwrap_or(end), end);
        }
    }
}

fn shortcuts(directives: &[Directive]) -> Vec<u32> {
    let mut shortcuts = vec![directives.len() as u32; directives.len() + 1];
    let mut next_effect = directives.len();
    for (index, directive) in directives.iter().enumerate().rev() {
        shortcuts[index] = match &directive.kind {
            Kind::Branch(branch) if branch.first && next_effect >= branch.end => shortcuts[branch.end],
            Kind::Branch(_) => index as u32,
            Kind::Endif | Kind::Ignored | Kind::Offload { .. } | Kind::Pack(_) => shortcuts[index + 1],
            _ => {
                next_effect = index;
                index as u32
            }
        };
    }
    shortcuts
}
