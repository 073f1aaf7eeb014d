//! The protocol's framing. lsp-server's own reader gives up at the first bad message.

use super::Event;
use crate::output;
use anyhow::Result;
use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read};
use std::sync::mpsc::Sender;

/// Room for the largest source file with every byte escaped.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

/// Input that is no message. The protocol answers it with an error.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    reason: String,
}

impl Malformed {
    fn unparsed(reason: impl ToString) -> Self {
        Self { id: Value::Null, code: ErrorCode::ParseError, reason: reason.to_string() }
    }

    /// Not a `Response`, whose id cannot be null.
    pub fn answer(self) -> Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.reason });
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        output::print(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
    }
}

pub fn send(message: impl Into<Message>) -> Result<()> {
    let mut bytes = Vec::new();
    message.into().write(&mut bytes)?;
    output::print(&bytes)
}

/// Reads standard input on a thread of its own, until it ends.
pub fn listen(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        let messages = std::iter::from_fn(|| read(&mut input)).map(Some).chain([None]);
        messages.map(Event::Input).try_for_each(|event| events.send(event).ok())
    });
}

fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let length = content_length(input)?;
    if length > MAX_MESSAGE_BYTES {
        let reason = format!("the message exceeds the limit of {} MiB", MAX_MESSAGE_BYTES >> 20);
        return Some(Err(Malformed::unparsed(reason)));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(parse(&String::from_utf8_lossy(&body)))
}

/// Reads to the end of the next header that gives a length. What is left of a broken message is passed over.
fn content_length(input: &mut impl BufRead) -> Option<u64> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        if !line.ends_with(b"\n") {
            line.drain(..line.len().saturating_sub(MAX_HEADER_BYTES as usize));
            continue;
        }
        let text = String::from_utf8_lossy(&std::mem::take(&mut line)).to_ascii_lowercase();
        if let Some((_, value)) = text.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if length.is_some() && text.trim().is_empty() {
            return length;
        }
    }
}

fn parse(body: &str) -> Result<Message, Malformed> {
    let value: Value = serde_json::from_str(&without_lone_surrogates(body)).map_err(Malformed::unparsed)?;
    let id = value.get("id").filter(|id| id.is_number() || id.is_string()).cloned().unwrap_or_default();
    match serde_json::from_value(value) {
        // With an id that lsp-server cannot hold, a request passes for a notification and would get no answer.
        Ok(message) if id.is_null() || !matches!(message, Message::Notification(_)) => Ok(message),
        _ => Err(Malformed { id, code: ErrorCode::InvalidRequest, reason: "this is no valid message".into() }),
    }
}

/// A JavaScript string can hold half a character, which serde_json refuses. U+FFFD takes the same one column.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (plain, escape) = rest.split_at(start);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (if escape.starts_with(r"\\") { 2 } else { 1 }, false),
        };
        mended.extend([plain, if is_lone { "\u{fffd}" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(without_lone_surrogates(r"\ud83d\ud83d\ude00\ude00 \\ud83d \é \u"), r"�\ud83d\ude00� \\ud83d \é \u");
    }
}
