//! Reads a source file that is a Jinja template as one of the programs that it generates: that in which every
//! variable is false and every loop runs once. Every byte keeps its offset.

use std::ops::Range;

use crate::lexer::Lexer;

#[derive(Clone, Debug)]
pub(crate) struct Rendered {
    pub code: String,
    /// The branches that were not taken.
    pub left_out: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Live,
    /// No branch was taken yet.
    Waiting,
    Dead,
}

/// `None` if the text is no template.
pub(crate) fn render(text: &str) -> Option<Rendered> {
    if !is_template(text) {
        return None;
    }
    let mut code = text.as_bytes().to_vec();
    let (mut blocks, mut left_out) = (Vec::new(), Vec::new());
    let is_live = |blocks: &[Block]| blocks.last().is_none_or(|block| *block == Block::Live);
    let mut at = 0;
    while let Some(tag) = next_tag(text, at) {
        let (opener, was_live) = (text.as_bytes()[tag.start + 1], is_live(&blocks));
        if opener == b'%' {
            follow(&mut blocks, &words(&text[tag.start + 2..tag.end - 2]), was_live);
        }
        match opener {
            _ if !was_live => {
                left_out.push(at..tag.start);
                blank(&mut code, at..tag.end);
            }
            b'{' => name(&mut code, tag.clone()),
            _ => blank(&mut code, tag.clone()),
        }
        at = tag.end;
    }
    Some(Rendered { code: String::from_utf8(code).ok()?, left_out })
}

/// Whether a block's tag stands outside comments and literals, where no C++ has `{%`.
fn is_template(text: &str) -> bool {
    let opens_block = |at: usize| {
        let rest = text[at..].strip_prefix("{%").map(|rest| rest.trim_start_matches(['-', '+', ' ']));
        rest.is_some_and(|rest| ["if ", "for ", "set ", "macro "].iter().any(|keyword| rest.starts_with(keyword)))
    };
    let mut lexer = Lexer::new(text);
    memchr::memmem::find_iter(text.as_bytes(), "{%").any(opens_block)
        && std::iter::from_fn(|| lexer.next()).any(|lexeme| opens_block(lexeme.start))
}

/// The next `{% … %}`, `{{ … }}` or `{# … #}`.
fn next_tag(text: &str, from: usize) -> Option<Range<usize>> {
    let (start, closer) =
        text[from..].match_indices('{').find_map(|(at, _)| match text.as_bytes().get(from + at + 1)? {
            b'%' => Some((from + at, "%}")),
            b'{' => Some((from + at, "}}")),
            b'#' => Some((from + at, "#}")),
            _ => None,
        })?;
    Some(start..start + 2 + text[start + 2..].find(closer)? + 2)
}

fn words(tag: &str) -> Vec<&str> {
    let tag = tag.trim_matches(['-', '+']);
    let mut lexer = Lexer::new(tag);
    std::iter::from_fn(|| lexer.next()).map(|lexeme| &tag[lexeme.start..lexeme.end]).collect()
}

fn follow(blocks: &mut Vec<Block>, words: &[&str], is_live: bool) {
    let branch = |taken| if taken { Block::Live } else { Block::Waiting };
    match words {
        ["if", condition @ ..] if is_live => blocks.push(branch(holds(condition, 0))),
        ["for", ..] if is_live => blocks.push(Block::Live),
        // The text of a macro is inserted elsewhere, and so is that of a `set` with no value.
        ["if" | "for" | "macro", ..] => blocks.push(Block::Dead),
        ["set", rest @ ..] if !rest.contains(&"=") => blocks.push(Block::Dead),
        [keyword @ ("elif" | "else"), condition @ ..] => match blocks.last_mut() {
            Some(block @ Block::Waiting) => *block = branch(*keyword == "else" || holds(condition, 0)),
            Some(block) => *block = Block::Dead,
            None => {}
        },
        ["endif" | "endfor" | "endmacro" | "endset", ..] => drop(blocks.pop()),
        _ => {}
    }
}

/// The value of a condition whose variables are false, and unequal to everything.
fn holds(words: &[&str], depth: usize) -> bool {
    const DEEPEST: usize = 64;
    let parts = |operator: &'static str| {
        let mut open = 0;
        Vec::from_iter(words.split(move |word| {
            open += i32::from(*word == "(") - i32::from(*word == ")");
            open == 0 && *word == operator
        }))
    };
    let inner = |words: &&[&str]| holds(words, depth + 1);
    match words {
        _ if depth > DEEPEST => false,
        _ if let any @ [_, _, ..] = &parts("or")[..] => any.iter().any(inner),
        _ if let all @ [_, _, ..] = &parts("and")[..] => all.iter().all(inner),
        ["not", rest @ ..] => !inner(&rest),
        ["(", rest @ .., ")"] => inner(&rest),
        _ => words.iter().any(|word| matches!(*word, "!=" | "not")),
    }
}

/// The last character before `at` that is no blank, if it is near.
fn before(code: &[u8], at: usize) -> Option<u8> {
    const NEAR: usize = 4096;
    code[..at].iter().rev().take(NEAR).copied().find(|byte| !byte.is_ascii_whitespace())
}

/// The place after the line's end, if only blanks stand between.
fn line_end(code: &[u8], at: usize) -> Option<usize> {
    let end = at + code[at..].iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\r'))?;
    (code[end] == b'\n').then_some(end + 1)
}

fn blank(code: &mut [u8], range: Range<usize>) {
    // A line of tags within a `#define` does not end it.
    let end = line_end(code, range.end).filter(|_| before(code, range.start) == Some(b'\\'));
    code[range.start..end.unwrap_or(range.end)].fill(b' ');
}

/// Turns `{{ … }}` into a name that nothing defines, or into a part of the name that it touches.
fn name(code: &mut [u8], range: Range<usize>) {
    let is_statement =
        matches!(before(code, range.start), Some(b';' | b'{' | b'}')) && line_end(code, range.end).is_some();
    code[range.clone()].iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_');
    if is_statement {
        code[range.end - 1] = b';';
    }
}
