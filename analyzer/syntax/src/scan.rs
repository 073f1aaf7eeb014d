//! What tokens tell without being parsed.

use crate::kind::Kind;
use cuda_lint_preprocess::{Symbol, Token, TokenKind};
use rustc_hash::FxHashSet;

/// With repeats.
pub fn identifiers(tokens: &[Token]) -> Vec<Symbol> {
    let mut found = Vec::new();
    for token in tokens {
        match token.kind {
            TokenKind::Identifier => found.push(token.text),
            TokenKind::LeftOut => found.extend(token.text.split_whitespace().map(Symbol::from)),
            _ => {}
        }
    }
    found
}

pub fn distinct(mut names: Vec<Symbol>) -> Vec<Symbol> {
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(*name));
    names
}

pub fn launches(tokens: &[Token]) -> usize {
    (0..tokens.len()).filter(|&at| starts_launch(tokens, at)).count()
}

pub fn starts_launch(tokens: &[Token], at: usize) -> bool {
    let is = |at: usize, text: &str| tokens.get(at).is_some_and(|token| token.text == text);
    is(at, "<<") && is(at + 1, "<") && at > 0 && !is(at - 1, "operator")
}

/// With repeats. Errs towards too many: any `<` before a `>(` may have opened its arguments.
pub fn callees(tokens: &[Token]) -> Vec<Symbol> {
    let calls = |at: usize| {
        tokens.get(at).is_some_and(|token| matches!(token.text.as_str(), "(" | "{")) || starts_launch(tokens, at)
    };
    let name = |at: usize| tokens.get(at).filter(|token| Kind::of(token) == Kind::Name).map(|token| token.text);
    let mut found = Vec::new();
    // The place of each open `<`, and `None` for each open bracket.
    let mut open: Vec<Option<usize>> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Identifier && calls(at + 1) {
            found.extend(name(at));
        }
        if token.kind != TokenKind::Punct {
            continue;
        }
        match token.text.as_str() {
            "(" | "[" | "{" => open.push(None),
            ")" | "]" | "}" => while let Some(Some(_)) = open.pop() {},
            ";" => while open.pop_if(|top| top.is_some()).is_some() {},
            "<" => open.push(Some(at)),
            closer @ (">" | ">>") => {
                let outermost = (0..closer.len()).filter_map(|_| open.pop_if(|top| top.is_some())?).last();
                if let Some(less) = outermost.filter(|_| calls(at + 1)) {
                    found.extend(less.checked_sub(1).and_then(name));
                }
            }
            _ => {}
        }
    }
    found
}
