//! The text of an `asm` statement, as instructions of PTX.
//!
//! Other assemblers' text comes out as instructions too, with opcodes that PTX does not have.

use cuda_lint_preprocess::Symbol;

#[derive(Debug, PartialEq, Eq)]
pub struct Instruction {
    /// It runs only in the threads for which a predicate holds.
    pub is_predicated: bool,
    /// The parts between the dots, as in `bar`, `warp`, `sync`. Never empty.
    pub opcode: Box<[Symbol]>,
    pub operands: Box<[Operand]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// `%0`: the statement's outputs are counted first, and then its inputs.
    Numbered(usize),
    /// A register without its `%`, such as `laneid` or `tid.x`.
    Register(Symbol),
    /// `[%0]`
    Address(usize),
    /// In decimal.
    Number(i64),
    /// A label, a vector or another kind of address.
    Other,
}

impl Instruction {
    /// Whether the opcode starts with these parts, which are joined by dots.
    pub fn is(&self, prefix: &str) -> bool {
        let mut parts = self.opcode.iter();
        prefix.split('.').all(|wanted| parts.next().is_some_and(|part| *part == wanted))
    }

    pub fn has_modifier(&self, modifier: &str) -> bool {
        self.opcode[1..].iter().any(|part| *part == modifier)
    }
}

/// `text` is what stands between the quotes of the string literals. Labels and directives give no instruction.
pub fn parse(text: &str) -> Box<[Instruction]> {
    let code = without_comments(&unescaped(text));
    let mut found = Vec::new();
    let mut rest = code.as_str();
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, '{' | '}' | ';'));
        if rest.is_empty() {
            return found.into();
        }
        if let Some(after) = after_label(rest) {
            rest = after;
            continue;
        }
        let (statement, after) = rest.split_once(';').unwrap_or((rest, ""));
        found.extend(instruction(statement));
        rest = after;
    }
}

/// Turns the escapes of C into their characters, as far as the layout depends on them.
fn unescaped(text: &str) -> String {
    let (mut plain, mut letters) = (String::with_capacity(text.len()), text.chars());
    while let Some(letter) = letters.next() {
        plain.push(match (letter == '\\').then(|| letters.next()).flatten() {
            Some('n' | 'r') => '\n',
            Some(quoted @ ('"' | '\\')) => quoted,
            Some(_) => ' ',
            None => letter,
        });
    }
    plain
}

/// Comments and strings become a blank each.
fn without_comments(mut text: &str) -> String {
    const BRACKETS: [(&str, &str); 3] = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
    let mut code = String::with_capacity(text.len());
    while let Some(letter) = text.chars().next() {
        match BRACKETS.iter().find_map(|(open, close)| Some((text.strip_prefix(open)?, *close))) {
            Some((inside, close)) => {
                code.push(' ');
                text = inside.split_once(close).map_or("", |(_, after)| after);
            }
            None => {
                code.push(letter);
                text = &text[letter.len_utf8()..];
            }
        }
    }
    code
}

/// A label may hold `%=`, which the compiler replaces with a number. `::` belongs to a modifier.
fn after_label(text: &str) -> Option<&str> {
    let after = text.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_$%=".contains(letter));
    after.trim_start().strip_prefix(':').filter(|rest| after.len() < text.len() && !rest.starts_with(':'))
}

fn instruction(statement: &str) -> Option<Instruction> {
    let predicated = statement.strip_prefix('@').map(|rest| rest.trim_start_matches([' ', '!']));
    let statement = predicated.map_or(statement, |rest| rest.trim_start_matches(|it: char| !it.is_whitespace()));
    let statement = Some(statement.trim()).filter(|it| !it.is_empty() && !it.starts_with('.'))?;
    let ends_opcode = |letter: char| !letter.is_alphanumeric() && !"_.:".contains(letter);
    let (opcode, operands) = statement.split_at(statement.find(ends_opcode).unwrap_or(statement.len()));
    let mut depth = 0;
    let operands = operands.split(|letter| {
        depth += i32::from(matches!(letter, '{' | '[' | '(')) - i32::from(matches!(letter, '}' | ']' | ')'));
        letter == ',' && depth == 0
    });
    Some(Instruction {
        is_predicated: predicated.is_some(),
        opcode: opcode.split('.').map(Symbol::from).collect(),
        operands: operands.map(str::trim).filter(|text| !text.is_empty()).map(operand).collect(),
    })
}

fn operand(text: &str) -> Operand {
    if let Some(inside) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return inside.trim().strip_prefix('%').and_then(|it| it.parse().ok()).map_or(Operand::Other, Operand::Address);
    }
    let Some(name) = text.strip_prefix('%') else { return text.parse().map_or(Operand::Other, Operand::Number) };
    name.parse().map_or_else(|_| Operand::Register(name.trim_start_matches('%').into()), Operand::Numbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opcodes(text: &str) -> Vec<String> {
        let spell = |it: &Instruction| {
            let parts = Vec::from_iter(it.opcode.iter().map(|part| part.as_str()));
            format!("{}{}", if it.is_predicated { "@" } else { "" }, parts.join("."))
        };
        parse(text).iter().map(spell).collect()
    }

    #[test]
    fn comments_strings_and_directives_are_no_instructions() {
        assert!(opcodes("// bar.sync 0;").is_empty());
        assert_eq!(opcodes(r"// trap;\n\tmembar.gl; /* exit; */ ret;"), ["membar.gl", "ret"]);
        assert_eq!(opcodes(r#".pragma \"a; exit; //\"; .reg .pred bar; nanosleep.u32 1;"#), ["nanosleep.u32"]);
    }

    #[test]
    fn scopes_labels_and_predicates_are_taken_off() {
        let text =
            r"{\n.reg .pred p;\nWAIT_%=: mbarrier.try_wait.shared::cta.b64 p, [%0], %1;\n@!p bra WAIT_%=;\nEND:\n}";
        assert_eq!(opcodes(text), ["mbarrier.try_wait.shared::cta.b64", "@bra"]);
        assert_eq!(opcodes("{{ @ %p1 exit; }}bar.sync 0"), ["@exit", "bar.sync"]);
    }

    #[test]
    fn operands_are_split_outside_brackets() {
        let found = parse("ld.v2.u32 {%0, %1}, [%2 + 4]; mov.u32 %10,%%tid.x;");
        assert_eq!(*found[0].operands, [Operand::Other; 2]);
        assert_eq!(*found[1].operands, [Operand::Numbered(10), Operand::Register("tid.x".into())]);
    }

    #[test]
    fn plain_addresses_and_numbers_are_read() {
        let found = parse("cp.async.ca.shared.global [%0], [ %1 ], 16;");
        assert_eq!(*found[0].operands, [Operand::Address(0), Operand::Address(1), Operand::Number(16)]);
    }

    #[test]
    fn a_prefix_matches_whole_parts() {
        let found = &parse("barrier.cluster.wait.aligned;")[0];
        assert!(found.is("barrier.cluster") && found.has_modifier("wait"));
        assert!(!found.is("bar") && !found.has_modifier("barrier"));
    }
}
