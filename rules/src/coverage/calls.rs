//! How much of a file's CUDA code the front end saw, and what it had to skip.

use crate::{Skipped, Stats};
use cuda_lint_models::is_cuda_call;
use cuda_lint_preprocess::{FileId, Symbol, Token};
use cuda_lint_sema::{ParsedFile, visit_functions};
use cuda_lint_syntax::{ParseError, Unparsed, launches};

pub(super) fn calls_among(identifiers: &[Symbol]) -> usize {
    let is_type_or_constant = |name: &str| {
        name.ends_with("_t")
            || name.starts_with("cudaError")
            || name == "cudaSuccess"
            || name.contains("cudaMemcpyHost")
            || name.contains("cudaMemcpyDevice")
    };
    identifiers.iter().filter(|name| is_cuda_call(name) && !is_type_or_constant(name)).count()
}

fn calls_and_launches(tokens: &[Token]) -> usize {
    tokens.windows(2).filter(|pair| pair[1].text == "(" && is_cuda_call(&pair[0].text)).count() + launches(tokens)
}

pub(crate) fn count(parsed: &ParsedFile, stats: &mut Stats) {
    visit_functions(&parsed.outline.items, &mut |function| {
        let Some(body) = &function.body else { return };
        let calls = calls_and_launches(body.tokens());
        stats.live_calls += calls;
        if calls > 0 && body.parse().is_ok() {
            stats.lowered_calls += calls - body.opaque_tokens().map(calls_and_launches).sum::<usize>();
        }
    });
    stats.live_calls += parsed
        .outline
        .unparsed
        .iter()
        .filter(|code| code.has_body)
        .map(|code| calls_among(&code.identifiers) + code.launches)
        .sum::<usize>();
    stats.left_out_calls += parsed
        .left_out
        .iter()
        .filter(|branch| !branch.deliberate)
        .map(|branch| calls_among(&branch.identifiers) + branch.launches)
        .sum::<usize>();
}

/// Functions whose declarations did not parse.
pub(crate) fn unparsed(file: FileId, parsed: &ParsedFile) -> impl Iterator<Item = Skipped> {
    let is_told = |code: &&Unparsed| code.has_body || matches!(code.reason, ParseError::Limit { .. });
    parsed.outline.unparsed.iter().filter(is_told).map(move |code| Skipped {
        file,
        function: Some((String::new(), code.span)),
        reason: code.reason.to_string(),
    })
}
