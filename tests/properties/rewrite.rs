//! Rewrites that keep a program's meaning. They share no code with the lexer that they test.

use crate::random::Random;
use crate::{Program, SUPPORT};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    /// White space or a comment, between tokens that no directive needs on one line.
    is_gap: bool,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn piece_length(rest: &str) -> usize {
    let run = |belongs: fn(char) -> bool| rest.find(|c| !belongs(c)).unwrap_or(rest.len());
    match rest.chars().next().unwrap() {
        _ if rest.starts_with("//") || rest.starts_with("#include") => run(|c| c != '\n'),
        _ if rest.starts_with("/*") => rest.find("*/").unwrap() + 2,
        '\\' if rest.starts_with("\\\n") => 2,
        quote @ ('"' | '\'') => {
            let mut escaped = false;
            let closes = |c| {
                let was_escaped = escaped;
                escaped = c == '\\' && !was_escaped;
                c == quote && !was_escaped
            };
            rest[1..].find(closes).unwrap() + 2
        }
        c if c.is_whitespace() => run(char::is_whitespace),
        c if is_word(c) => run(is_word),
        c => c.len_utf8(),
    }
}

pub fn pieces(mut rest: &str) -> Vec<Piece> {
    let (mut pieces, mut in_directive) = (Vec::new(), false);
    while !rest.is_empty() {
        let text;
        (text, rest) = rest.split_at(piece_length(rest));
        in_directive |= text.starts_with('#');
        let is_blank = text.trim().is_empty();
        let is_gap = (is_blank || text.starts_with("//")) && !in_directive && !rest.starts_with('#');
        in_directive &= !(is_blank && text.contains('\n'));
        pieces.push(Piece { text: text.into(), is_gap });
    }
    pieces
}

/// The piece that holds a line and column.
pub fn index_at(pieces: &[Piece], place: [usize; 2]) -> usize {
    let mut end = [1, 1];
    let holds = |piece: &Piece| {
        piece.text.chars().for_each(|c| end = if c == '\n' { [end[0] + 1, 1] } else { [end[0], end[1] + 1] });
        end > place
    };
    pieces.iter().position(holds).unwrap()
}

fn gaps(program: &mut Program) -> impl Iterator<Item = &mut String> {
    program.values_mut().flatten().filter(|piece| piece.is_gap).map(|piece| &mut piece.text)
}

/// Joins and breaks lines anywhere, and drops the comments.
pub fn reformat(program: &mut Program, random: &mut Random) {
    for gap in gaps(program) {
        *gap = random.pick(&[" ", " ", " ", "\t", "    ", "\n", "\n\n  "]).into();
    }
}

pub fn add_comments(program: &mut Program, random: &mut Random) {
    const COMMENTS: [&str; 6] = [
        "/* cudaDeviceSynchronize(); */",
        "// cudaFree(d); }\n",
        "/* it's \" open */",
        "/*\n#endif\n// */",
        "// /* k<<<1, 1>>>(), größe\n",
        "// continued \\\n return;\n",
    ];
    for gap in gaps(program).filter(|gap| gap.trim().is_empty()) {
        if random.below(3) == 0 {
            *gap += random.pick(&COMMENTS);
        }
    }
}

/// Gives variables, functions and classes names that hint at a space, or that a library uses too. Members keep
/// theirs, since they may be a library's.
pub fn rename(program: &mut Program, random: &mut Random) {
    const DECLARING: [&str; 9] = ["void", "bool", "char", "int", "float", "double", "size_t", "struct", "class"];
    const RESERVED: [&str; 6] = ["main", "operator", "const", "volatile", "begin", "end"];
    let support = pieces(SUPPORT);
    let texts = program.values().flatten().map(|piece| piece.text.as_str());
    let tokens = Vec::from_iter(texts.filter(|text| !["", "*", "&"].contains(&text.trim())));
    let is_member = |name| {
        tokens
            .windows(3)
            .any(|run| matches!(run, [_, ".", last] | ["-", ">", last] | [":", ":", last] if *last == name))
    };
    let mut telling =
        vec!["block", "scan", "wait", "now", "main", "sync", "reduce", "barrier", "warp", "mySynchronize"];
    telling.retain(|name| *name == "main" || !(tokens.contains(name) || support.iter().any(|it| it.text == *name)));
    random.shuffle(&mut telling);
    let mut names = BTreeMap::new();
    for run in tokens.windows(3).filter(|run| DECLARING.contains(&run[0])) {
        let name = run[1];
        let is_taken = RESERVED.contains(&name) || support.iter().any(|piece| piece.text == name);
        if name.starts_with(char::is_alphabetic) && !is_taken && !DECLARING.contains(&name) && !is_member(name) {
            let hint = random.pick(&["d_", "h_", "gpu", "Host", "bytes", "x"]);
            // C++ reserves `main` only at file scope.
            let fits = telling.iter().position(|it| *it != "main" || run[2] == ")").filter(|_| random.below(2) == 0);
            let new = fits.map_or_else(|| format!("{hint}{}", random.below(1 << 30)), |at| telling.remove(at).into());
            names.insert(name.to_owned(), new);
        }
    }
    for piece in program.values_mut().flatten() {
        if let Some(name) = names.get(&piece.text) {
            piece.text.clone_from(name);
        }
    }
}
