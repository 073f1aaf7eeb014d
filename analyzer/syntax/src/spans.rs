//! The place of a run of tokens.

use cuda_lint_preprocess::{Span, Token};
use std::ops::Range;

/// A macro invocation that reaches beyond a run's ends shows within this many tokens of them.
const EDGE: usize = 128;

/// The smallest range that holds the tokens, of which there is at least one.
pub fn of(tokens: &[Token], range: Range<usize>) -> Span {
    let run = &tokens[range.clone()];
    let (head, rest) = run.split_at(run.len().min(EDGE));
    let tail = &rest[rest.len().saturating_sub(EDGE)..];
    let mut hull = run[0].span;
    let (mut from_macro, mut one_file) = (false, true);
    for Token { span, .. } in head.iter().chain(tail) {
        from_macro |= !span.exact;
        if span.file == hull.file {
            hull.start = hull.start.min(span.start);
            hull.end = hull.end.max(span.end);
        } else {
            one_file = false;
        }
    }
    // Past either end of the tokens, an invocation may go on unseen.
    let shared =
        |neighbour: Option<&Token>, edge: &Token| neighbour.map_or(!edge.span.exact, |n| hull.contains(n.span));
    let partial = from_macro
        && (shared(tokens[..range.start].last(), &run[0]) || shared(tokens.get(range.end), &run[run.len() - 1]));
    Span { exact: one_file && !partial, ..hull }
}
