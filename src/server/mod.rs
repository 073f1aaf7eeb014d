//! `cuda-lint server`: the language server protocol on standard input and output.

mod convert;
mod documents;
mod files;
mod offsets;
mod params;
mod schedule;
mod session;
mod transport;
mod watch;

use crate::Status;
use crate::args::Options;
use anyhow::{Context, Result};
use documents::Documents;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{
    CodeActionKind, CodeActionOptions, Hover, MessageType, ServerCapabilities, ShowMessageParams, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use schedule::Schedule;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use session::{Job, Report};
use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use transport::Malformed;

/// None at the end of standard input.
type Input = Option<Result<Message, Malformed>>;

pub enum Event {
    Input(Input),
    Disk(Vec<PathBuf>),
    Done(Job, Report),
}

pub fn run(options: Options) -> Result<Status> {
    let (sender, events) = mpsc::channel();
    transport::listen(sender.clone());
    let (jobs, (documents, schedule, errors)) = (session::start(options, sender)?, Default::default());
    Server { stage: Stage::Starting, documents, schedule, jobs, errors }.serve(&events)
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
    documents: Documents,
    schedule: Schedule,
    jobs: Sender<Job>,
    /// Those of the last analysis, so that each is shown once and not at every keystroke.
    errors: BTreeSet<String>,
}

impl Server {
    /// The protocol asks for exit code 1 if the client leaves without a shutdown.
    fn serve(mut self, events: &Receiver<Event>) -> Result<Status> {
        // Messages keep their order, also behind a request that waits for findings.
        let mut inbox = VecDeque::new();
        loop {
            let first = events.recv_timeout(self.schedule.idle_time().unwrap_or(Duration::MAX)).ok();
            for event in first.into_iter().chain(events.try_iter()) {
                match event {
                    Event::Input(input) => inbox.push_back(input),
                    Event::Disk(paths) => self.schedule.touched(paths),
                    Event::Done(job, report) => self.publish(&job, report)?,
                }
            }
            while let Some(input) = inbox.pop_front() {
                match input {
                    Some(Ok(Message::Request(request))) => match self.answer(&request) {
                        Some(response) => transport::send(response)?,
                        None => {
                            // All the callers of a header would keep it, and the edits behind it, waiting for long.
                            if self.documents.hurry(request.params["textDocument"]["uri"].as_str().unwrap_or("")) {
                                self.schedule.look_again();
                            }
                            inbox.push_front(Some(Ok(request.into())));
                            break;
                        }
                    },
                    Some(Ok(Message::Notification(note))) if note.method != notifications::Exit::METHOD => {
                        if self.stage == Stage::Serving
                            && let Err(error) = self.take_note(note)
                        {
                            crate::output::warning(&format!("ignored a malformed notification: {error}"));
                        }
                    }
                    Some(Ok(Message::Response(_))) => {}
                    Some(Err(malformed)) => malformed.answer()?,
                    _ => return Ok(if self.stage == Stage::ShutDown { Status::Clean } else { Status::Findings }),
                }
            }
            if let Some(job) = self.schedule.next(&mut self.documents) {
                self.jobs.send(job).ok().context("the analysis has stopped")?;
            }
        }
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            notifications::DidOpenTextDocument::METHOD => {
                let document = from_value::<params::Open>(params)?.text_document;
                self.documents.open(document.uri, document.version, document.text);
            }
            notifications::DidChangeTextDocument::METHOD => {
                let mut change = from_value::<params::Change>(params)?;
                let text = change.content_changes.pop().context("it holds no change")?.text;
                self.documents.edit(change.text_document.uri, change.text_document.version, text);
                self.schedule.edited();
                return Ok(());
            }
            notifications::DidCloseTextDocument::METHOD => {
                let uri = from_value::<params::Close>(params)?.text_document.uri;
                self.documents.close(&uri);
                notify::<notifications::PublishDiagnostics>(json!({ "uri": uri, "diagnostics": [] }))?;
            }
            notifications::DidSaveTextDocument::METHOD | notifications::DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.documents.forget_published();
        self.schedule.look_again();
        Ok(())
    }

    /// None while the findings that it needs are still to come.
    fn answer(&mut self, request: &Request) -> Option<Response> {
        let refuse = |code: ErrorCode, why: &str| Response::new_err(request.id.clone(), code as i32, why.into());
        Some(match (self.stage, request.method.as_str()) {
            (Stage::Starting, requests::Initialize::METHOD) => {
                self.stage = Stage::Serving;
                let info = json!({ "name": "cuda-lint", "version": env!("CARGO_PKG_VERSION") });
                Response::new_ok(request.id.clone(), json!({ "capabilities": capabilities(), "serverInfo": info }))
            }
            (Stage::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "the server is not initialized"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, requests::Initialize::METHOD) => refuse(ErrorCode::InvalidRequest, "the server is initialized already"),
            (_, requests::Shutdown::METHOD) => {
                (self.stage, self.documents) = (Stage::ShutDown, Documents::default());
                self.schedule.cancel();
                Response::new_ok(request.id.clone(), ())
            }
            (_, requests::HoverRequest::METHOD) => respond(request, |params| self.hover(params))?,
            (_, requests::CodeActionRequest::METHOD) => respond(request, |params| self.code_actions(params))?,
            (_, method) => refuse(ErrorCode::MethodNotFound, &format!("no method {method}")),
        })
    }

    /// Away from the edits, the last findings will do.
    fn hover(&self, at: params::Hover) -> Option<Option<Hover>> {
        let Some(document) = self.documents.get(&at.text_document.uri) else { return Some(None) };
        let finding = document.finding_at(document.analysed_offset(at.position)?);
        Some(finding.map(|finding| convert::hover(finding, document.is_analysed())))
    }

    /// Near an edit it waits for the pass that is under way, since a fix for older text would corrupt the buffer.
    fn code_actions(&self, params: params::CodeAction) -> Option<Vec<Value>> {
        let wants_fixes = params.context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
        let Some(document) = self.documents.get(&params.text_document.uri).filter(|_| wants_fixes) else {
            return Some(Vec::new());
        };
        // Wherever the cursor is on a finding's line, its fixes are on offer.
        let findings = document.findings_on(params.range)?;
        Some(findings.into_iter().flat_map(|finding| convert::code_actions(finding, &self.documents)).collect())
    }

    fn publish(&mut self, job: &Job, Report { findings, errors }: Report) -> Result<()> {
        if !self.schedule.finish(job) || self.stage != Stage::Serving {
            return Ok(());
        }
        for error in errors.difference(&self.errors) {
            let message = format!("cuda-lint: {error}");
            notify::<notifications::ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message })?;
        }
        self.errors.retain(|_| job.edited.is_some());
        self.errors.extend(errors);
        self.documents.take_findings(job, findings);
        self.documents.take_news(job).into_iter().try_for_each(notify::<notifications::PublishDiagnostics>)
    }
}

fn notify<N: notifications::Notification>(params: impl Serialize) -> Result<()> {
    transport::send(Notification::new(N::METHOD.into(), params))
}

fn respond<P: DeserializeOwned, R: Serialize>(
    request: &Request,
    handle: impl FnOnce(P) -> Option<R>,
) -> Option<Response> {
    Some(match P::deserialize(&request.params) {
        Ok(params) => Response::new_ok(request.id.clone(), handle(params)?),
        Err(error) => Response::new_err(request.id.clone(), ErrorCode::InvalidParams as i32, error.to_string()),
    })
}
