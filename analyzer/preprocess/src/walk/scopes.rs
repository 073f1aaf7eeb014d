//! Tells an `#include` between declarations from one inside a function, class or initialiser.

use crate::{Token, TokenKind};

#[derive(Default)]
pub(super) struct Scopes {
    /// How many tokens have been looked at.
    seen: usize,
    /// The open braces, other than those of `namespace` and `extern "C"`.
    depth: usize,
    /// `namespace` stands in the current declaration.
    in_namespace_head: bool,
}

impl Scopes {
    /// Whether the end of `tokens`, a list that only grows between calls, lies within a declaration.
    pub fn is_within_declaration(&mut self, tokens: &[Token]) -> bool {
        for (at, token) in tokens.iter().enumerate().skip(self.seen) {
            match token.text.as_str() {
                "namespace" => self.in_namespace_head = true,
                ";" => self.in_namespace_head = false,
                "{" => {
                    let is_linkage = at > 0 && tokens[at - 1].kind == TokenKind::String;
                    let is_transparent = std::mem::take(&mut self.in_namespace_head) || is_linkage;
                    self.depth += usize::from(self.depth > 0 || !is_transparent);
                }
                "}" => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        self.seen = tokens.len();
        self.depth > 0 || tokens.last().is_some_and(|last| matches!(last.text.as_str(), "=" | "(" | ","))
    }
}
