//! What the server reads of a message. URIs stay strings, since lsp-types refuses some that editors send.

use lsp_types::{CodeActionKind, Position, Range};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    pub text_document: Opened,
}

#[derive(Deserialize)]
pub struct Opened {
    pub uri: String,
    pub version: i32,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub text_document: Versioned,
    pub content_changes: Vec<lsp_types::TextDocumentContentChangeEvent>,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: String,
    pub version: i32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Close {
    pub text_document: Named,
}

#[derive(Deserialize)]
pub struct Named {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hover {
    pub text_document: Named,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CodeAction {
    pub text_document: Named,
    pub range: Range,
    pub context: Kinds,
}

#[derive(Deserialize)]
pub struct Kinds {
    pub only: Option<Vec<CodeActionKind>>,
}
