//! Decides `#if` and its kin.

mod arithmetic;

pub(crate) use arithmetic::Value;
use arithmetic::{Term, calculate};
use smallvec::SmallVec;

use crate::macros::{Closed, Expander, Item, Macros};
use crate::outline::Test;
use crate::project::Header;
use crate::{Problem, Symbol, TokenKind};

/// What a condition may ask that the macros in force do not answer.
pub(crate) trait Facts {
    /// About a name that was neither defined nor undefined.
    fn unset(&mut self, name: Symbol) -> Unset;
    fn has_include(&mut self, header: Header) -> Value;
}

pub(crate) enum Unset {
    Undefined,
    /// Taken as undefined, on a guess.
    Unknown,
    /// Taken as defined, with this value.
    Assumed(i64),
}

pub(crate) fn evaluate(test: &Test, macros: &mut Macros, facts: &mut impl Facts) -> Result<Value, Problem> {
    match test {
        Test::Else => Ok(Value::from(true)),
        Test::Defined { name, wanted } => {
            let defined = is_defined(*name, macros, facts);
            Ok(Value { guessed: defined.guessed, ..Value::from(defined.is_true() == *wanted) })
        }
        Test::Expression(items) => {
            macros.spend(items.len())?;
            let mut reader = Reader { expander: Expander::default(), input: Closed { items: items.iter(), macros } };
            calculate(&reader.terms(facts)?)
        }
    }
}

fn is_defined(name: Symbol, macros: &mut Macros, facts: &mut impl Facts) -> Value {
    let entry = macros.look_up(name);
    if entry.definition.is_some() || entry.undefined {
        return Value::from(entry.definition.is_some());
    }
    match facts.unset(name) {
        Unset::Undefined if matches!(name.as_str(), "__has_attribute" | "__has_cpp_attribute" | "__has_builtin") => {
            Value::from(true)
        }
        Unset::Undefined => Value::from(false),
        Unset::Unknown => Value::GUESS,
        Unset::Assumed(_) => Value::from(true),
    }
}

struct Reader<'m, 'a> {
    expander: Expander,
    input: Closed<'m, 'a>,
}

impl Reader<'_, '_> {
    fn terms(&mut self, facts: &mut impl Facts) -> Result<SmallVec<[Term; 16]>, Problem> {
        let mut terms = SmallVec::new();
        while let Some(item) = self.expander.next(&mut self.input)? {
            let text = item.text.as_str();
            let term = match (item.kind, text) {
                (TokenKind::Number, _) => Term::Value(Value::of_number(text)),
                (TokenKind::Char, _) => Term::Value(Value::of_char(text)),
                (TokenKind::Identifier, "and") => Term::Operator("&&"),
                (TokenKind::Identifier, "or") => Term::Operator("||"),
                (TokenKind::Identifier, "not") => Term::Operator("!"),
                (TokenKind::Identifier, "not_eq") => Term::Operator("!="),
                (TokenKind::Identifier, "bitand") => Term::Operator("&"),
                (TokenKind::Identifier, "bitor") => Term::Operator("|"),
                (TokenKind::Identifier, "xor") => Term::Operator("^"),
                (TokenKind::Identifier, "compl") => Term::Operator("~"),
                (TokenKind::Identifier, _) => Term::Value(self.identifier(item.text, facts)?),
                _ => Term::Operator(text),
            };
            terms.push(term);
        }
        Ok(terms)
    }

    fn identifier(&mut self, name: Symbol, facts: &mut impl Facts) -> Result<Value, Problem> {
        Ok(match name.as_str() {
            "true" => Value::from(true),
            "false" => Value::from(false),
            "defined" => match self.operand()?[..] {
                [name] => is_defined(name.text, self.input.macros, facts),
                _ => Value::GUESS,
            },
            "__has_include" | "__has_include_next" => {
                let operand = self.operand()?;
                let header = Header::computed(&operand, self.input.macros)?;
                header.map_or(Value::GUESS, |header| facts.has_include(header))
            }
            "__has_attribute" | "__has_cpp_attribute" | "__has_builtin" => {
                self.operand()?.last().map_or(Value::GUESS, |feature| Value::of(feature_level(&name, &feature.text)))
            }
            _ if self.input.macros.peek(name).undefined => Value::from(false),
            _ => match facts.unset(name) {
                Unset::Undefined => Value::from(false),
                Unset::Unknown => Value::GUESS,
                Unset::Assumed(value) => Value::of(value),
            },
        })
    }

    /// The next token as written, or what the parentheses hold if it opens some.
    fn operand(&mut self) -> Result<SmallVec<[Item; 1]>, Problem> {
        let (mut items, mut in_parentheses) = (SmallVec::new(), false);
        while let Some(item) = self.expander.next_unexpanded(&mut self.input)? {
            match item.text.as_str() {
                "(" if !in_parentheses => in_parentheses = true,
                ")" => break,
                _ if in_parentheses => items.push(item),
                _ => return Ok(SmallVec::from_buf([item])),
            }
        }
        Ok(items)
    }
}

/// GCC's answer for the features that code commonly asks about. Others take the portable branch.
fn feature_level(query: &str, feature: &str) -> i64 {
    match (query, feature.trim_matches('_')) {
        ("__has_builtin", name) => {
            let known = ["expect", "unreachable", "trap", "clz", "clzll", "ctz", "ctzll", "popcount", "prefetch"];
            name.strip_prefix("builtin_").is_some_and(|name| known.contains(&name)).into()
        }
        (_, "noreturn") => 200809,
        (_, "deprecated") => 201309,
        (_, "fallthrough" | "maybe_unused") => 201603,
        (_, "nodiscard") => 201907,
        (_, "always_inline" | "noinline" | "unused" | "aligned" | "packed" | "visibility" | "format") => 1,
        _ => 0,
    }
}
