//! The language server, over its real pipes.

use crate::programs::*;
use crate::sandbox::Sandbox;
use cuda_lint_rules::Rule;
use lsp_server::{Message, Notification, Request, Response, ResponseError};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

struct Editor {
    sandbox: Sandbox,
    server: Child,
    messages: Receiver<Value>,
}

/// lsp-server cannot read an error whose id is null.
fn read(output: &mut impl BufRead) -> Option<Value> {
    let header = Vec::from_iter(output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = header.first()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(output.take(length)).ok()
}

impl Editor {
    fn start(sandbox: Sandbox) -> Self {
        let mut server = sandbox.command("server").stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|m| sender.send(m)));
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

    fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    fn receive(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages = std::iter::from_fn(|| self.messages.recv_timeout(Duration::from_secs(60)).ok());
        messages.find(wanted).expect("the server fell silent")
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.into(), params));
        serde_json::from_value::<Response>(self.receive(|message| message["id"] == 1)).unwrap().response_result
    }

    fn hear(&self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.receive(|message| message["method"] == method && wanted(&message["params"]))["params"].take()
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

    /// Waits until the findings of a buffer start on these lines, from 0.
    fn settles_on(&self, name: &str, lines: &[u64]) {
        let starts = |params: &Value| {
            Vec::from_iter(
                params["diagnostics"].as_array().unwrap().iter().flat_map(|it| it["range"]["start"]["line"].as_u64()),
            )
        };
        self.hear("textDocument/publishDiagnostics", |params| {
            params["uri"] == self.uri(name) && starts(params) == lines
        });
    }

    fn actions(&mut self, name: &str, line: u32) -> Value {
        let at = json!({ "line": line, "character": 0 });
        let (document, range) = (json!({ "uri": self.uri(name) }), json!({ "start": at, "end": at }));
        let params = json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
        self.ask("textDocument/codeAction", params).unwrap()
    }

    /// `text` after the one edit of `action`.
    fn applied(&self, name: &str, text: &str, action: &Value) -> String {
        let edit = &action["edit"]["changes"][self.uri(name)][0];
        let offset = |end: &str| {
            let number = |key: &str| edit["range"][end][key].as_u64().unwrap() as usize;
            text.split_inclusive('\n').take(number("line")).flat_map(str::encode_utf16).count() + number("character")
        };
        let mut units = Vec::from_iter(text.encode_utf16());
        units.splice(offset("start")..offset("end"), edit["newText"].as_str().unwrap().encode_utf16());
        String::from_utf16(&units).unwrap()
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
    for (above, below) in [("", ""), ("", "// below"), ("// above\n", "// below"), ("", "")] {
        let [faulty, fixed] = [BAD_COPY, GOOD_COPY].map(|copy| format!("{above}{}{below}", program(copy)));
        editor.change("a.cu", &faulty);
        let actions = editor.actions("a.cu", 3 + above.lines().count() as u32);
        assert_eq!(editor.applied("a.cu", &faulty, &actions[0]), fixed);
    }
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

#[test]
fn a_malformed_message_is_answered_and_outlived() {
    let mut editor = Editor::start(Sandbox::repository());
    for (body, id, code) in [
        (&b"{\"id\": 5,"[..], Value::Null, -32700),
        (b"\xff", Value::Null, -32700),
        (b"", Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"id": 5, "method": 6}"#, json!(5), -32600),
        (br#"{"id": 5000000000, "method": "shutdown"}"#, json!(5_000_000_000_u64), -32600),
    ] {
        editor.send_body(body);
        let answer = editor.receive(|_| true);
        assert_eq!((answer.get("id"), &answer["error"]["code"]), (Some(&id), &json!(code)), "{answer}");
    }
    for broken in [
        "Content-Length: x\r\n\r\n{}",
        "no header\r\n\r\n",
        "Content-Length: 1\r\n\r\n{}",
        "Content-Length: 99999999999999\r\n\r\n{}",
        &"x".repeat(8190),
    ] {
        editor.send_bytes(broken.as_bytes());
        editor.open("a.cu", &program(TOUCH));
        assert_eq!(editor.diagnostics("a.cu")[0]["code"], HOST_ACCESS);
    }
    editor.quit();
}

#[test]
fn a_lone_surrogate_is_one_column() {
    let mut editor = Editor::start(Sandbox::repository());
    let document = json!({ "uri": editor.uri("a.cu"), "version": 1, "text": program(&format!("/* ~ */ {TOUCH}")) });
    let message = json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }).to_string();
    editor.send_body(message.replace("/* ~", r"/* \ud83d").as_bytes());
    assert_eq!(editor.diagnostics("a.cu")[0]["range"]["start"], json!({ "line": 3, "character": 12 }));
    editor.quit();
}

#[test]
fn requests_after_a_shutdown_are_invalid() {
    let mut editor = Editor::start(Sandbox::repository());
    editor.ask("shutdown", Value::Null).unwrap();
    editor.open("a.cu", &program(TOUCH));
    for method in ["textDocument/hover", "shutdown"] {
        assert_eq!(editor.ask(method, json!({})).unwrap_err().code, -32600);
    }
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::start(Sandbox::repository());
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_uri_is_taken_and_given_back_as_the_editor_spells_it() {
    let mut editor = Editor::start(Sandbox::repository().with("größe/[old]/n.h", "#define LEVEL 2"));
    for name in ["größe/[old]/a.cu", "gr%C3%B6%C3%9Fe/%5Bold%5D/b.cu", "größe/[old]/c#{1}%.cu"] {
        let source = |copy| format!("#include \"n.h\"\n#if LEVEL == 2\n{}#endif\n", program(copy));
        editor.open(name, &source(BAD_COPY));
        assert_eq!(editor.diagnostics(name)[0]["relatedInformation"][0]["location"]["uri"], editor.uri(name));
        let actions = editor.actions(name, 5);
        assert_eq!(editor.applied(name, &source(BAD_COPY), &actions[0]), source(GOOD_COPY));
    }
    editor.quit();
}

#[test]
fn a_byte_order_mark_is_no_column_and_misplaces_no_edit() {
    let mut editor = Editor::start(Sandbox::repository());
    for end in ["", "\n// more\n", "\r\n// more"] {
        let [faulty, fixed] =
            [BAD_COPY, GOOD_COPY].map(|copy| format!("\u{feff}{}{end}", program(copy).replace('\n', "")));
        editor.open("a.cu", &faulty);
        let column = faulty.trim_start_matches('\u{feff}').find("&d, h").unwrap();
        assert_eq!(editor.diagnostics("a.cu")[0]["range"]["start"], json!({ "line": 0, "character": column }));
        let actions = editor.actions("a.cu", 0);
        assert_eq!(editor.applied("a.cu", &faulty, &actions[0]), fixed);
        assert!(editor.applied("a.cu", &faulty, &actions[1]).starts_with("\u{feff}// cuda-lint: ignore["));
    }
    editor.quit();
}

#[test]
fn a_change_on_the_disk_counts_without_a_word_from_the_editor() {
    let sandbox = Sandbox::repository().with("inc/n.h", "#define LEVEL 1").with("empty/.keep", "");
    let mut editor = Editor::start(sandbox);
    editor.open("a.cu", &format!("#include \"n.h\"\n{}", faulty_at_level_two()));
    editor.settles_on("a.cu", &[]);
    editor.sandbox.write("inc/n.h", "#define LEVEL 2");
    editor.settles_on("a.cu", &[5]);
    editor.sandbox.write("cuda-lint.toml", "ignore = ['all']");
    editor.settles_on("a.cu", &[]);
    editor.sandbox.write("cuda-lint.toml", "");
    editor.settles_on("a.cu", &[5]);
    editor.sandbox.write("n.h", "#define LEVEL 1");
    editor.settles_on("a.cu", &[]);

    editor.open("b.cu", "#include \"make.h\"\nvoid use() { float* d = make_buffer(); d[0] = 1; cudaFree(d); }");
    editor.settles_on("b.cu", &[]);
    editor.sandbox.write("empty/make.h", ALLOCATOR);
    editor.settles_on("b.cu", &[1]);
    std::fs::remove_dir_all(editor.sandbox.path("empty")).unwrap();
    editor.settles_on("b.cu", &[]);
    editor.quit();
}

#[test]
fn what_is_kept_between_edits_gives_the_findings_of_a_fresh_run() {
    let header =
        |level: u32, above: &str| format!("{above}#define LEVEL {level}\n#define MAKE(d) cudaMalloc(&d, 40)\n");
    let user = "#include \"n.h\"\nvoid f() { float* d; MAKE(d);\n#if LEVEL == 2\nd[0] = 1;\n#endif\ncudaFree(d); }\n";
    let mut editor =
        Editor::start(Sandbox::repository().with("n.h", header(1, "")).with("make.cu", "").with("a.cu", user));
    ["n.h", "make.cu", "a.cu"].into_iter().for_each(|name| editor.open(name, &editor.sandbox.read(name)));
    editor.settles_on("a.cu", &[]);
    for (name, text, lines) in [
        ("n.h", header(2, ""), &[3][..]),
        ("a.cu", format!("{user}{CALLER}"), &[3]),
        ("make.cu", ALLOCATOR.into(), &[3, 9]),
        ("n.h", header(2, "\n\n// moved\n") + "float* unrelated;", &[3, 9]),
        ("a.cu", format!("\n{user}{CALLER}"), &[4, 10]),
        ("make.cu", ALLOCATOR.replace("make_buffer", "other"), &[4]),
        ("n.h", header(1, ""), &[]),
    ] {
        editor.change(name, &text);
        editor.sandbox.write(name, text);
        editor.tell("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri(name) } }));
        editor.settles_on("a.cu", lines);
        let fresh = Vec::from_iter(lines.iter().map(|line| format!("a.cu:{}", line + 1)));
        assert_eq!(editor.sandbox.places("a.cu"), fresh);
    }
    editor.quit();
}

#[test]
fn a_finding_that_a_caller_causes_stays_while_typing_and_comes_after_a_pause() {
    let kernel = |end: &str| format!("__global__ void k(float* x) {{\n    x[threadIdx.x{end}] = 0;\n}}\n");
    let caller = format!("#include \"k.cuh\"\n{}", program("k<<<1, 10>>>(d);"));
    let mut editor = Editor::start(Sandbox::repository().with("k.cuh", kernel("")).with("a.cu", caller));
    editor.open("k.cuh", &kernel(""));
    assert_eq!(editor.diagnostics("k.cuh"), json!([]));
    editor.change("k.cuh", &kernel(" + 1"));
    editor.settles_on("k.cuh", &[1]);
    editor.change("k.cuh", &format!("\n{}", kernel(" + 1")));
    assert_eq!(editor.diagnostics("k.cuh")[0]["range"]["start"]["line"], 2);
    editor.quit();
}

#[test]
fn a_hover_while_typing_is_answered_from_the_last_findings() {
    let mut editor = Editor::start(Sandbox::repository());
    editor.open("a.cu", &program(TOUCH));
    editor.settles_on("a.cu", &[3]);
    let long = String::from_iter((0..500).map(|index| function(&format!("f{index}"), GOOD_COPY)));
    // In one write, so that the server has the hover before it can have analysed the edit.
    let document = json!({ "uri": editor.uri("a.cu"), "version": 2 });
    let edit = json!({ "textDocument": document, "contentChanges": [{ "text": format!("{long}{}", program(TOUCH)) }] });
    let hover = json!({ "textDocument": document, "position": { "line": 3003, "character": 5 } });
    let mut bytes = Vec::new();
    Message::from(Notification::new("textDocument/didChange".into(), edit)).write(&mut bytes).unwrap();
    Message::from(Request::new(7.into(), "textDocument/hover".into(), hover)).write(&mut bytes).unwrap();
    editor.send_bytes(&bytes);
    let first = editor.receive(|_| true);
    assert_eq!(first["result"]["contents"]["value"], Rule::HostAccessToDeviceMemory.page(), "{first}");
    editor.settles_on("a.cu", &[3003]);
    editor.quit();
}

#[test]
fn a_python_buffer_is_diagnosed_and_fixed() {
    let [faulty, fixed] = [BAD_COPY, GOOD_COPY].map(|copy| format!("SourceModule(\"\"\"{}\"\"\")", program(copy)));
    let mut editor = Editor::start(Sandbox::repository());
    editor.open("a.py", &faulty);
    editor.settles_on("a.py", &[3]);
    let actions = editor.actions("a.py", 3);
    assert_eq!(editor.applied("a.py", &faulty, &actions[0]), fixed);
    editor.quit();
}

#[test]
fn a_request_on_opening_does_not_wait_for_the_callers() {
    let kernel = "__global__ void k(float* x) {\n    x[threadIdx.x + 1] = 0;\n}\n";
    let callers = String::from_iter((0..200).map(|index| function(&format!("f{index}"), "k<<<1, 10>>>(d);")));
    let sandbox = Sandbox::repository().with("k.cuh", kernel).with("a.cu", format!("#include \"k.cuh\"\n{callers}"));
    let mut editor = Editor::start(sandbox);
    editor.open("k.cuh", kernel);
    assert_eq!(editor.actions("k.cuh", 1), json!([]));
    editor.settles_on("k.cuh", &[1]);
    assert_ne!(editor.actions("k.cuh", 1), json!([]));
    editor.quit();
}
