//! The language server, over its real pipes.

use crate::programs::*;
use crate::sandbox::Sandbox;
use cuda_lint_rules::Rule;
use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

struct Editor {
    sandbox: Sandbox,
    server: Child,
    messages: Receiver<Message>,
}

impl Editor {
    fn start(sandbox: Sandbox) -> Self {
        let mut server = sandbox.command("server").stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|m| sender.send(m))
        });
        let mut editor = Self { sandbox, server, messages };
        assert_eq!(editor.ask("initialize", json!({ "capabilities": {} })).unwrap()["serverInfo"]["name"], "cuda-lint");
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let path = self.sandbox.path(name).to_str().unwrap().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/'))
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    fn receive<T>(&self, pick: impl FnMut(Message) -> Option<T>) -> T {
        let mut messages = std::iter::from_fn(|| self.messages.recv_timeout(Duration::from_secs(60)).ok());
        messages.find_map(pick).expect("the server fell silent")
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.into(), params));
        self.receive(|message| if let Message::Response(found) = message { Some(found.response_result) } else { None })
    }

    fn hear(&self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.receive(|message| match message {
            Message::Notification(found) if found.method == method && wanted(&found.params) => Some(found.params),
            _ => None,
        })
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "cuda", "version": 1, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    fn change(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "version": 2 });
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }] }));
    }

    fn diagnostics(&self, name: &str) -> Value {
        self.hear("textDocument/publishDiagnostics", |params| params["uri"] == self.uri(name))["diagnostics"].take()
    }

    fn actions(&mut self, name: &str, line: u32) -> Value {
        let at = json!({ "line": line, "character": 0 });
        let (document, range) = (json!({ "uri": self.uri(name) }), json!({ "start": at, "end": at }));
        let params = json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
        self.ask("textDocument/codeAction", params).unwrap()
    }

    /// `text` after the one edit of `action`, which lies within a line.
    fn applied(&self, name: &str, text: &str, action: &Value) -> String {
        let edit = &action["edit"]["changes"][self.uri(name)][0];
        let number = |end: &str, key: &str| edit["range"][end][key].as_u64().unwrap() as usize;
        let mut lines = Vec::from_iter(text.split_inclusive('\n').map(|line| Vec::from_iter(line.encode_utf16())));
        let columns = number("start", "character")..number("end", "character");
        lines[number("start", "line")].splice(columns, edit["newText"].as_str().unwrap().encode_utf16());
        String::from_utf16(&lines.concat()).unwrap()
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null).unwrap();
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn an_unsaved_buffer_is_diagnosed_explained_and_fixed() {
    let [faulty, fixed] = [BAD_COPY, GOOD_COPY].map(|copy| program(&format!("/* 😀 */ {copy}")));
    let mut editor = Editor::start(Sandbox::repository().with("a b.cu", ""));
    editor.open("a b.cu", &faulty);
    let diagnostic = editor.diagnostics("a b.cu")[0].take();
    assert_eq!([&diagnostic["code"], &diagnostic["source"]], [ADDRESS, "cuda-lint"]);
    assert_eq!(diagnostic["relatedInformation"][0]["location"]["range"]["start"]["line"], 2);

    let document = json!({ "uri": editor.uri("a b.cu") });
    let mut hover = |at: &Value| editor.ask("textDocument/hover", json!({ "textDocument": document, "position": at }));
    assert_eq!(hover(&diagnostic["range"]["start"]).unwrap()["contents"]["value"], Rule::PointerAddressAsBuffer.page());
    assert_eq!(hover(&json!({ "line": 0, "character": 0 })).unwrap(), Value::Null);

    let actions = editor.actions("a b.cu", 3);
    assert_eq!(editor.applied("a b.cu", &faulty, &actions[0]), fixed);
    for action in actions.as_array().unwrap() {
        editor.change("a b.cu", &editor.applied("a b.cu", &faulty, action));
        assert_eq!(editor.diagnostics("a b.cu"), json!([]), "{action}");
    }
    assert_eq!(editor.sandbox.read("a b.cu"), "");
    editor.quit();
}

#[test]
fn a_change_in_one_buffer_reaches_another() {
    let mut editor = Editor::start(Sandbox::repository().with("make.cu", ALLOCATOR));
    editor.open("use.cu", CALLER);
    assert_eq!(editor.diagnostics("use.cu")[0]["code"], HOST_ACCESS);
    editor.open("make.cu", &ALLOCATOR.replace("cudaMalloc", "cudaMallocManaged"));
    assert_eq!(editor.diagnostics("use.cu"), json!([]));
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("make.cu") } }));
    assert_eq!(editor.diagnostics("use.cu")[0]["code"], HOST_ACCESS);
    editor.quit();
}

#[test]
fn fixes_are_never_those_of_older_text() {
    let mut editor = Editor::start(Sandbox::repository());
    editor.open("a.cu", &program(BAD_COPY));
    assert_ne!(editor.actions("a.cu", 3), json!([]));
    editor.change("a.cu", &program(GOOD_COPY));
    assert_eq!(editor.actions("a.cu", 3), json!([]));
    editor.quit();
}

#[test]
fn the_server_outlives_a_bad_config_and_bad_messages() {
    let mut editor = Editor::start(Sandbox::repository().with("cuda-lint.toml", "selct = []"));
    editor.open("a.cu", &program(TOUCH));
    assert!(editor.hear("window/showMessage", |_| true)["message"].as_str().unwrap().contains("unknown key `selct`"));
    editor.tell("textDocument/didOpen", json!({}));
    assert_eq!(editor.ask("textDocument/hover", json!({})).unwrap_err().code, -32602);
    assert_eq!(editor.ask("textDocument/rename", json!({})).unwrap_err().code, -32601);
    editor.sandbox.write("cuda-lint.toml", "");
    editor.tell("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri("a.cu") } }));
    assert_eq!(editor.diagnostics("a.cu")[0]["code"], HOST_ACCESS);
    editor.quit();
}
