//! The integer arithmetic of `#if`, which also tracks whether a result rests on a guess.

use crate::Problem;
use crate::problem::MAX_NESTING;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub number: i64,
    pub unsigned: bool,
    /// It could differ if a macro about which nothing is known were defined.
    pub guessed: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Term {
    Value(Value),
    Operator(&'static str),
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::of(truth.into())
    }
}

impl Value {
    pub const GUESS: Self = Self { number: 0, unsigned: false, guessed: true };

    pub fn of(number: i64) -> Self {
        Self { number, unsigned: false, guessed: false }
    }

    pub fn is_true(self) -> bool {
        self.number != 0
    }

    pub fn of_number(text: &str) -> Self {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z']);
        let marked_unsigned = text[digits.len()..].contains(['u', 'U']);
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        let number = digits.chars().filter(|&c| c != '\'').try_fold(0u64, |number, digit| {
            Some(number.wrapping_mul(radix.into()).wrapping_add(digit.to_digit(radix)?.into()))
        });
        number.map_or(Self::GUESS, |number| Self {
            unsigned: marked_unsigned || number > i64::MAX as u64,
            ..Self::of(number as i64)
        })
    }

    pub fn of_char(text: &str) -> Self {
        let content = text.split_once('\'').and_then(|(_, rest)| rest.strip_suffix('\'')).unwrap_or_default();
        let code = match content.as_bytes() {
            [b'\\', b'x', ..] => i64::from_str_radix(&content[2..], 16).ok(),
            [b'\\', b'0'..=b'7', ..] => i64::from_str_radix(&content[1..], 8).ok(),
            [b'\\', letter] => {
                Some(b"abtnvfr".iter().position(|c| c == letter).map_or(*letter as i64, |at| 7 + at as i64))
            }
            [byte] => Some(i64::from(*byte)),
            _ => None,
        };
        // A plain `char` is signed.
        code.map_or(Self::GUESS, |code| Self::of(if text.starts_with('\'') { (code as i8).into() } else { code }))
    }
}

/// A malformed expression is false, on a guess.
pub(super) fn calculate(terms: &[Term]) -> Result<Value, Problem> {
    let mut parser = Parser { terms, malformed: false };
    let value = parser.expression(0, 0)?;
    Ok(if parser.malformed || !parser.terms.is_empty() { Value::GUESS } else { value })
}

struct Parser<'t> {
    terms: &'t [Term],
    malformed: bool,
}

impl Parser<'_> {
    fn expression(&mut self, weakest: u8, depth: usize) -> Result<Value, Problem> {
        let mut left = self.unary(depth)?;
        while let [Term::Operator(operator), rest @ ..] = self.terms
            && let Some(strength) = binding_strength(operator).filter(|&strength| strength >= weakest)
        {
            self.terms = rest;
            left = if *operator == "?" {
                let then = self.expression(0, depth + 1)?;
                self.malformed |= !self.take(":");
                let otherwise = self.expression(strength, depth + 1)?;
                let chosen = if left.is_true() { then } else { otherwise };
                Value {
                    unsigned: then.unsigned || otherwise.unsigned,
                    guessed: left.guessed || chosen.guessed,
                    ..chosen
                }
            } else {
                binary(operator, left, self.expression(strength + 1, depth + 1)?)
            };
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Value, Problem> {
        if depth > MAX_NESTING {
            return Err(Problem::NestedTooDeep);
        }
        Ok(match self.terms.split_off_first() {
            Some(Term::Value(value)) => {
                self.skip_arguments();
                *value
            }
            Some(Term::Operator("(")) => {
                let value = self.expression(0, depth + 1)?;
                self.malformed |= !self.take(")");
                value
            }
            Some(Term::Operator(operator @ ("+" | "-" | "~" | "!"))) => {
                let value = self.unary(depth + 1)?;
                match *operator {
                    "-" => Value { number: value.number.wrapping_neg(), ..value },
                    "~" => Value { number: !value.number, ..value },
                    "!" => Value { guessed: value.guessed, ..Value::from(!value.is_true()) },
                    _ => value,
                }
            }
            _ => {
                self.malformed = true;
                Value::GUESS
            }
        })
    }

    /// Passes over the arguments of a function-like macro whose header is missing.
    fn skip_arguments(&mut self) {
        let mut open = usize::from(self.take("("));
        while open > 0 {
            match self.terms.split_off_first() {
                Some(Term::Operator("(")) => open += 1,
                Some(Term::Operator(")")) | None => open -= 1,
                Some(_) => {}
            }
        }
    }

    fn take(&mut self, wanted: &str) -> bool {
        let found = matches!(self.terms.first(), Some(Term::Operator(operator)) if *operator == wanted);
        self.terms = &self.terms[usize::from(found)..];
        found
    }
}

fn binding_strength(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 0,
        "?" => 1,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

fn binary(operator: &str, left: Value, right: Value) -> Value {
    let (unsigned, guessed) = (left.unsigned || right.unsigned, left.guessed || right.guessed);
    let widen = |value: Value, unsigned| if unsigned { i128::from(value.number as u64) } else { value.number.into() };
    let (a, b) = (widen(left, unsigned), widen(right, unsigned));
    let number = |number: i128| Value { number: number as i64, unsigned, guessed };
    let truth = |truth: bool| Value { guessed, ..Value::from(truth) };
    let surely = |truth: bool| [left, right].iter().any(|side| !side.guessed && side.is_true() == truth);
    match operator {
        "&&" if surely(false) => Value::from(false),
        "||" if surely(true) => Value::from(true),
        "&&" => truth(a != 0 && b != 0),
        "||" => truth(a != 0 || b != 0),
        "==" => truth(a == b),
        "!=" => truth(a != b),
        "<" => truth(a < b),
        ">" => truth(a > b),
        "<=" => truth(a <= b),
        ">=" => truth(a >= b),
        "|" => number(a | b),
        "^" => number(a ^ b),
        "&" => number(a & b),
        "+" => number(a + b),
        "-" => number(a - b),
        "*" => number(a.wrapping_mul(b)),
        "/" => a.checked_div(b).map_or(Value::GUESS, number),
        "%" => a.checked_rem(b).map_or(Value::GUESS, number),
        "<<" | ">>" => {
            let (a, b) = (widen(left, left.unsigned), widen(right, right.unsigned));
            let distance = b.abs().min(64);
            let shifted = if (operator == "<<") == (b >= 0) { a << distance } else { a >> distance };
            Value { unsigned: left.unsigned, ..number(shifted) }
        }
        _ => right,
    }
}
