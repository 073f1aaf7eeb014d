//! `cuda-lint server`: the language server protocol on standard input and output.

mod convert;
mod documents;

use crate::Status;
use crate::args::Options;
use crate::lint;
use anyhow::{Context, Result};
use documents::Documents;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{
    CodeActionKind, CodeActionOptions, CodeActionParams, CodeActionResponse, Hover, HoverParams, MessageType,
    PublishDiagnosticsParams, ServerCapabilities, ShowMessageParams, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{from_value, json};
use std::collections::BTreeSet;
use std::time::Duration;

/// How long typing must pause before the buffers are analysed.
const PAUSE: Duration = Duration::from_millis(150);

pub fn run(options: Options) -> Result<Status> {
    let (connection, io_threads) = Connection::stdio();
    let (id, _) = connection.initialize_start()?;
    let info = json!({ "name": "cuda-lint", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": info }))?;
    let server = Server { connection, options, documents: Documents::default(), is_stale: false, errors: [].into() };
    let status = lint::thread_pool(None)?.install(|| server.serve())?;
    io_threads.join()?;
    Ok(status)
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

struct Server {
    connection: Connection,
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
        loop {
            let receiver = &self.connection.receiver;
            let message =
                if self.is_stale { receiver.recv_timeout(PAUSE) } else { receiver.recv().map_err(From::from) };
            match message {
                Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => {
                    return Ok(Status::Clean);
                }
                Ok(Message::Request(request)) => self.answer(request)?,
                Ok(Message::Notification(notification)) => {
                    if let Err(error) = self.take_note(notification) {
                        crate::output::warning(&format!("ignored a malformed notification: {error}"));
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(error) if error.is_timeout() => self.refresh()?,
                Err(_) => return Ok(Status::Findings),
            }
        }
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            notifications::DidOpenTextDocument::METHOD => {
                let document = from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.set(document.uri, document.version, document.text);
            }
            notifications::DidChangeTextDocument::METHOD => {
                let mut change = from_value::<lsp_types::DidChangeTextDocumentParams>(params)?;
                let text = change.content_changes.pop().context("it holds no change")?.text;
                self.documents.set(change.text_document.uri, change.text_document.version, text);
            }
            notifications::DidCloseTextDocument::METHOD => {
                let uri = from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.close(&uri);
                self.notify::<notifications::PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None))?;
            }
            notifications::DidSaveTextDocument::METHOD | notifications::DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    fn answer(&mut self, request: Request) -> Result<()> {
        // An edit computed from older text would corrupt the buffer.
        self.refresh()?;
        let response = match request.method.as_str() {
            requests::HoverRequest::METHOD => respond(request, |params| self.hover(params)),
            requests::CodeActionRequest::METHOD => respond(request, |params| self.code_actions(params)),
            method => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("no method {method}")),
        };
        Ok(self.connection.sender.send(response.into())?)
    }

    fn hover(&self, params: HoverParams) -> Option<Hover> {
        let at = params.text_document_position_params;
        let range = lsp_types::Range::new(at.position, at.position);
        self.documents.findings_in(&at.text_document.uri, range).next().map(convert::hover)
    }

    fn code_actions(&self, params: CodeActionParams) -> CodeActionResponse {
        if params.context.only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return Vec::new();
        }
        // Wherever the cursor is on a finding's line, its fixes are on offer.
        let (mut range, uri) = (params.range, params.text_document.uri);
        (range.start.character, range.end.character) = (0, u32::MAX);
        let findings = self.documents.findings_in(&uri, range);
        findings.flat_map(|finding| convert::code_actions(finding, &self.documents)).map(Into::into).collect()
    }

    fn refresh(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let errors = BTreeSet::from_iter(self.documents.lint(&self.options));
        for error in errors.difference(&self.errors) {
            let message = format!("cuda-lint: {error}");
            self.notify::<notifications::ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message })?;
        }
        self.errors = errors;
        for document in self.documents.iter() {
            let diagnostics = document.findings.iter().map(|finding| convert::diagnostic(finding, &self.documents));
            let params =
                PublishDiagnosticsParams::new(document.uri.clone(), diagnostics.collect(), Some(document.version));
            self.notify::<notifications::PublishDiagnostics>(params)?;
        }
        Ok(())
    }

    fn notify<N: notifications::Notification>(&self, params: N::Params) -> Result<()> {
        Ok(self.connection.sender.send(Notification::new(N::METHOD.into(), params).into())?)
    }
}

fn respond<P: DeserializeOwned, R: Serialize>(request: Request, handle: impl FnOnce(P) -> R) -> Response {
    match from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handle(params)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
