//! The edits that several rules offer.

use crate::finding::source;
use crate::{Applicability, Edit, Fix, dialect};
use cuda_lint_host::{Context, Site};
use cuda_lint_preprocess::Span;

pub(crate) fn replace(
    span: Span,
    replacement: impl Into<String>,
    title: impl Into<String>,
    applicability: Applicability,
) -> Option<Fix> {
    span.exact.then(|| Fix {
        title: title.into(),
        applicability,
        edits: vec![Edit { span, replacement: replacement.into() }],
    })
}

/// The text of the span's file before and after it.
pub(crate) fn around<'a>(context: &'a Context, span: Span) -> Option<(&'a str, &'a str)> {
    let text = context.unit().project().sources().text(span.file).ok()?.as_str();
    source(context, span)?;
    Some((&text[..span.start as usize], &text[span.end as usize..]))
}

/// Puts a wait on a line of its own after the statement that issues some work.
pub(crate) fn wait_after(context: &Context, work: &Site) -> Option<Fix> {
    let span = work.visible().span;
    let (before, after) = around(context, span)?;
    let rest = after.trim_start_matches([')', ' ', '\t']).strip_prefix(';')?;
    let line_end = rest.find(['\r', '\n']).unwrap_or(rest.len());
    let (tail, next) = (rest[..line_end].trim(), rest[line_end..].trim_start());
    let in_macro = tail.ends_with('\\');
    if in_macro || !(tail.is_empty() || tail.starts_with("//")) || next.starts_with("else") || next.starts_with("while")
    {
        return None;
    }
    let line = &before[before.rfind(['\r', '\n']).map_or(0, |end| end + 1)..];
    let indent = &line[..line.len() - line.trim_start().len()];
    let at = span.end + (after.len() - rest.len() + line_end) as u32;
    let wait = dialect::device_wait(dialect::of_file(context, span.file)?);
    replace(
        Span { start: at, end: at, ..span },
        format!("\n{indent}{wait}();"),
        format!("Wait with `{wait}()`"),
        Applicability::Unsafe,
    )
}

/// Puts a wait on a line of its own before the statement that holds the span, if that starts its line.
pub(crate) fn wait_before(context: &Context, span: Span) -> Option<Fix> {
    let (before, _) = around(context, span)?;
    let (earlier, line) = before.split_at(before.rfind(['\r', '\n'])? + 1);
    let code = line.trim_start();
    let mut previous = earlier.split(['\r', '\n']).rev().map(|line| line.split("//").next().unwrap_or("").trim());
    let follows_statement =
        previous.find(|line| !line.is_empty() && !line.starts_with('#'))?.ends_with([';', '{', '}']);
    if !follows_statement
        || code.contains([';', '{', '}'])
        || ["else", "while", "case"].iter().any(|word| code.starts_with(word))
    {
        return None;
    }
    let (indent, at) = (&line[..line.len() - code.len()], span.start - code.len() as u32);
    let wait = dialect::device_wait(dialect::of_file(context, span.file)?);
    replace(
        Span { start: at, end: at, ..span },
        format!("{wait}();\n{indent}"),
        format!("Wait with `{wait}()`"),
        Applicability::Unsafe,
    )
}
