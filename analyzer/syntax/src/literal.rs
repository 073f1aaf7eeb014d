//! The values of literals, typed as on 64-bit Linux.

use crate::ast::ExprKind;

/// `None` for a user-defined suffix or a value that does not fit.
pub fn number(spelling: &str) -> Option<ExprKind> {
    let text: String = spelling.chars().filter(|&c| c != '\'').map(|c| c.to_ascii_lowercase()).collect();
    match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) if digits.contains('p') => hex_float(digits),
        (Some(digits), _) => integer(digits, 16),
        (_, Some(digits)) => integer(digits, 2),
        _ if text.contains(['.', 'e']) => {
            let (digits, bytes) = float_suffix(&text);
            Some(ExprKind::Float { value: digits.parse().ok()?, bytes })
        }
        _ => integer(&text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

fn integer(text: &str, radix: u32) -> Option<ExprKind> {
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l', 'z']).len());
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (unsigned, long) = (suffix.contains('u'), suffix.contains(['l', 'z']));
    let (bytes, signed) = if !long && !unsigned && i32::try_from(value).is_ok() {
        (4, true)
    } else if !long && (unsigned || radix != 10) && u32::try_from(value).is_ok() {
        (4, false)
    } else {
        (8, !unsigned && i64::try_from(value).is_ok())
    };
    Some(ExprKind::Int { value, bytes, signed })
}

fn float_suffix(text: &str) -> (&str, u8) {
    let sized = |suffix, bytes| Some((text.strip_suffix(suffix)?, bytes));
    sized('f', 4).or_else(|| sized('l', 16)).unwrap_or((text, 8))
}

fn hex_float(text: &str) -> Option<ExprKind> {
    let (text, bytes) = float_suffix(text);
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(ExprKind::Float { value: digits as f64 * exponent.exp2(), bytes })
}

/// `None` for one that is wide or holds several characters.
pub fn character(spelling: &str) -> Option<ExprKind> {
    let text = spelling.strip_prefix('\'')?.strip_suffix('\'')?;
    let byte = match text.as_bytes() {
        [plain] => *plain,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
        [b'\\', escape] => match escape {
            b'a' => 7,
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'e' => 27,
            other => *other,
        },
        _ => return None,
    };
    Some(ExprKind::Int { value: byte.into(), bytes: 1, signed: true })
}

/// What stands between the quotes.
pub fn string_contents(spelling: &str) -> &str {
    let (prefix, rest) = spelling.split_once('"').unwrap_or(("", spelling));
    let quoted = rest.rsplit_once('"').map_or(rest, |(quoted, _suffix)| quoted);
    let raw = || Some(quoted.split_once('(')?.1.rsplit_once(')')?.0);
    if prefix.ends_with('R') { raw().unwrap_or(quoted) } else { quoted }
}

/// What a macro of `<inttypes.h>`, such as `PRIu64`, adds to a format string.
pub fn format_macro(name: &str) -> Option<String> {
    let (conversion, width) = name.strip_prefix("PRI")?.split_at_checked(1)?;
    let long = ["64", "PTR", "MAX"].iter().any(|wide| width.ends_with(wide));
    Some(format!("{}{conversion}", if long { "l" } else { "" }))
}
