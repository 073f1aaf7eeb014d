//! `cuda-lint server`: the language server protocol on standard input and output.

mod convert;
mod documents;
mod params;
mod transport;

use crate::Status;
use crate::args::Options;
use crate::lint;
use anyhow::{Context, Result};
use documents::Documents;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{
    CodeActionKind, CodeActionOptions, Hover, MessageType, ServerCapabilities, ShowMessageParams, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use std::collections::BTreeSet;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// How long typing must pause before the buffers are analysed.
const PAUSE: Duration = Duration::from_millis(150);

pub fn run(options: Options) -> Result<Status> {
    let (stage, documents) = (Stage::Starting, Documents::default());
    let server = Server { stage, options, documents, is_stale: false, errors: BTreeSet::new() };
    lint::thread_pool(None)?.install(|| server.serve())
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        hover_provider: Some(true.into()),
        ..Default::default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    stage: Stage,
    options: Options,
    documents: Documents,
    /// Something changed since the last analysis.
    is_stale: bool,
    /// Those of the last analysis, so that each is shown once and not at every keystroke.
    errors: BTreeSet<String>,
}

impl Server {
    /// The protocol asks for exit code 1 if the client leaves without a shutdown.
    fn serve(mut self) -> Result<Status> {
        let input = transport::listen();
        loop {
            match if self.is_stale { input.recv_timeout(PAUSE) } else { input.recv().map_err(From::from) } {
                Ok(Ok(Message::Request(request))) => transport::send(self.answer(request)?)?,
                Ok(Ok(Message::Notification(note))) if note.method == notifications::Exit::METHOD => break,
                Ok(Ok(Message::Notification(note))) if self.stage == Stage::Serving => {
                    if let Err(error) = self.take_note(note) {
                        crate::output::warning(&format!("ignored a malformed notification: {error}"));
                    }
                }
                Ok(Ok(_)) => {}
                Ok(Err(malformed)) => malformed.answer()?,
                Err(RecvTimeoutError::Timeout) => self.refresh()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(if self.stage == Stage::ShutDown { Status::Clean } else { Status::Findings })
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            notifications::DidOpenTextDocument::METHOD => {
                let document = from_value::<params::Open>(params)?.text_document;
                self.documents.set(document.uri, document.version, document.text);
            }
            notifications::DidChangeTextDocument::METHOD => {
                let mut change = from_value::<params::Change>(params)?;
                let text = change.content_changes.pop().context("it holds no change")?.text;
                self.documents.set(change.text_document.uri, change.text_document.version, text);
            }
            notifications::DidCloseTextDocument::METHOD => {
                let uri = from_value::<params::Close>(params)?.text_document.uri;
                self.documents.close(&uri);
                notify::<notifications::PublishDiagnostics>(json!({ "uri": uri, "diagnostics": [] }))?;
            }
            notifications::DidSaveTextDocument::METHOD | notifications::DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    fn answer(&mut self, request: Request) -> Result<Response> {
        let refuse = |code: ErrorCode, why: &str| Response::new_err(request.id.clone(), code as i32, why.into());
        Ok(match (self.stage, request.method.as_str()) {
            (Stage::Starting, requests::Initialize::METHOD) => {
                self.stage = Stage::Serving;
                let info = json!({ "name": "cuda-lint", "version": env!("CARGO_PKG_VERSION") });
                Response::new_ok(request.id, json!({ "capabilities": capabilities(), "serverInfo": info }))
            }
            (Stage::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "the server is not initialized"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, requests::Initialize::METHOD) => refuse(ErrorCode::InvalidRequest, "the server is initialized already"),
            (_, requests::Shutdown::METHOD) => {
                (self.stage, self.is_stale) = (Stage::ShutDown, false);
                Response::new_ok(request.id, ())
            }
            (_, method) => {
                // An edit computed from older text would corrupt the buffer.
                self.refresh()?;
                match method {
                    requests::HoverRequest::METHOD => respond(request, |params| self.hover(params)),
                    requests::CodeActionRequest::METHOD => respond(request, |params| self.code_actions(params)),
                    _ => refuse(ErrorCode::MethodNotFound, &format!("no method {method}")),
                }
            }
        })
    }

    fn hover(&self, at: params::Hover) -> Option<Hover> {
        let range = lsp_types::Range::new(at.position, at.position);
        self.documents.findings_in(&at.text_document.uri, range).next().map(convert::hover)
    }

    fn code_actions(&self, params: params::CodeAction) -> Vec<Value> {
        if params.context.only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return Vec::new();
        }
        // Wherever the cursor is on a finding's line, its fixes are on offer.
        let (mut range, uri) = (params.range, params.text_document.uri);
        (range.start.character, range.end.character) = (0, u32::MAX);
        let findings = self.documents.findings_in(&uri, range);
        findings.flat_map(|finding| convert::code_actions(finding, &self.documents)).collect()
    }

    fn refresh(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let errors = BTreeSet::from_iter(self.documents.lint(&self.options));
        for error in errors.difference(&self.errors) {
            let message = format!("cuda-lint: {error}");
            notify::<notifications::ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message })?;
        }
        self.errors = errors;
        for document in self.documents.iter() {
            let diagnostics = document.findings.iter().map(|finding| convert::diagnostic(finding, &self.documents));
            let diagnostics = Value::from_iter(diagnostics);
            let params = json!({ "uri": document.uri, "version": document.version, "diagnostics": diagnostics });
            notify::<notifications::PublishDiagnostics>(params)?;
        }
        Ok(())
    }
}

fn notify<N: notifications::Notification>(params: impl Serialize) -> Result<()> {
    transport::send(Notification::new(N::METHOD.into(), params))
}

fn respond<P: DeserializeOwned, R: Serialize>(request: Request, handle: impl FnOnce(P) -> R) -> Response {
    match from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handle(params)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
