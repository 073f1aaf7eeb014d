//! The names that code uses, as far as its tokens tell.

use crate::pieces::Scope;
use cuda_lint_preprocess::{Symbol, Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The words after which a name is used, and not declared.
const BEFORE_EXPRESSIONS: [&str; 7] = ["return", "else", "do", "case", "sizeof", "struct", "typename"];

#[derive(Default)]
pub struct Uses {
    /// Every name and sign, those of members too.
    pub words: FxHashSet<Symbol>,
    /// The names that may be those of a namespace's members.
    free: FxHashMap<Symbol, Vec<Use>>,
}

pub struct Use {
    pub qualifier: Option<Symbol>,
    pub from: Rc<Scope>,
    /// The code declares a variable of that name, and does not call it here.
    pub may_be_local: bool,
}

impl Uses {
    pub fn of(&self, name: Symbol) -> &[Use] {
        self.free.get(&name).map_or(&[], |uses| uses)
    }

    pub fn free_names(&self) -> impl Iterator<Item = Symbol> {
        self.free.keys().copied()
    }

    pub fn add(&mut self, tokens: &[Token], scope: &Rc<Scope>) {
        let text = |at: usize| tokens.get(at).map_or("", |it| it.text.as_str());
        let is_name = |at: usize| tokens.get(at).is_some_and(|it| it.kind == TokenKind::Identifier);
        let is_declared = |at: &usize| {
            let before = at.wrapping_sub(1);
            is_name(*at)
                && is_name(before)
                && !BEFORE_EXPRESSIONS.contains(&text(before))
                && matches!(text(at + 1), "=" | ";" | "," | ")" | "[")
        };
        let locals = FxHashSet::from_iter((0..tokens.len()).filter(is_declared).map(|at| tokens[at].text));
        self.words.extend(tokens.iter().map(|it| it.text));
        for at in (0..tokens.len()).filter(|at| is_name(*at)) {
            let before = at.wrapping_sub(if text(at.wrapping_sub(1)) == "template" { 2 } else { 1 });
            let outer = before.wrapping_sub(1);
            let qualifier = match text(before) {
                // What follows `->` may be a function's result type.
                "." => continue,
                "->" if text(outer) != ")" && text(outer) != "const" => continue,
                "::" if is_name(outer) && !is_keyword(text(outer)) => Some(tokens[outer].text),
                _ => None,
            };
            let may_be_local = locals.contains(&tokens[at].text) && text(at + 1) != "(";
            self.add_name(tokens[at].text, Use { qualifier, from: scope.clone(), may_be_local });
        }
    }

    /// For text that was never tokens: a pragma, or what a launch adds.
    pub fn add_text(&mut self, text: &str, scope: &Rc<Scope>) {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
        for path in text.split(|c| !is_part(c)) {
            let mut qualifier = None;
            for name in path.split(':').filter(|name| !name.is_empty()).map(Symbol::from) {
                self.words.insert(name);
                self.add_name(
                    name,
                    Use { qualifier: qualifier.replace(name), from: scope.clone(), may_be_local: false },
                );
            }
        }
    }

    fn add_name(&mut self, name: Symbol, new: Use) {
        let uses = self.free.entry(name).or_default();
        let is_same = |it: &Use| {
            (it.qualifier, it.may_be_local, &it.from.names) == (new.qualifier, new.may_be_local, &new.from.names)
        };
        if !uses.iter().any(is_same) {
            uses.push(new);
        }
    }
}

/// Those that may stand before a name which starts with `::`.
fn is_keyword(word: &str) -> bool {
    BEFORE_EXPRESSIONS.contains(&word)
        || matches!(word, "const" | "constexpr" | "static" | "inline" | "using" | "typedef" | "public")
}

/// Of the built-in types and their qualifiers.
pub fn is_type_keyword(word: &str) -> bool {
    "const volatile __restrict__ unsigned signed bool char short int long float double struct typename"
        .split(' ')
        .any(|it| it == word)
}
