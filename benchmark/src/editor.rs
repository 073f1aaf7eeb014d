//! The time from an edit in the language server to its findings.

use std::fs;
use std::io::BufReader;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::table::{Table, number};
use crate::tools::Tools;
use crate::usage::Usage;

const EDITS: usize = 5;

/// Each figure is the median over the files, of the median over their edits.
pub fn measure(tools: &Tools, checkouts: &[Checkout], count: NonZeroUsize) -> Result<Table> {
    let mut table = Table::with_heads(&["median file of", "opening s", "edit s", "slowest edit s", "edit ÷ parse"]);
    for checkout in checkouts {
        eprintln!("Measuring {}", checkout.name.escape_debug());
        let [parse] = tools.measure([tools.bare_parse(&checkout.folder, &["."])])?;
        let mut editor = Editor::start(tools, &checkout.folder)?;
        let sample = checkout.sample_of(count, |_| true)?;
        let times = sample.iter().map(|file| editor.work_on(&checkout.folder.join(file)));
        let (openings, edits): (Vec<_>, Vec<_>) = times.collect::<Result<_>>()?;
        let (edit, slowest) = (Usage::median(&edits).wall, edits.iter().map(|edit| edit.wall).fold(0.0, f64::max));
        table.add(&checkout.name, [Usage::median(&openings).wall, edit, slowest, edit / parse.wall].map(number));
    }
    Ok(table)
}

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
}

impl Editor {
    fn start(tools: &Tools, folder: &Path) -> Result<Self> {
        let mut server = tools.server(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut editor = Self { output: BufReader::new(server.stdout.take().context("no pipe")?), server };
        editor.send(Request::new(0.into(), "initialize".into(), json!({ "capabilities": {} })).into())?;
        Ok(editor)
    }

    /// Opens the file, types a declaration at its top, which moves all the rest, and closes it.
    fn work_on(&mut self, file: &Path) -> Result<(Usage, Usage)> {
        let text = String::from_utf8_lossy(&fs::read(file)?).trim_start_matches('\u{feff}').to_owned();
        let uri = format!("file://{}", file.display()).replace('%', "%25");
        let opening = self.time("didOpen", json!({ "textDocument": { "uri": uri, "version": 0, "text": text } }))?;
        let edits = (1..=EDITS).map(|version| {
            let change = json!({ "text": format!("int {};\n{text}", "q".repeat(version)) });
            self.time(
                "didChange",
                json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }),
            )
        });
        let edits = edits.collect::<Result<Vec<_>>>()?;
        self.time("didClose", json!({ "textDocument": { "uri": uri } }))?;
        Ok((opening, Usage::median(&edits)))
    }

    /// Until the findings for that version arrive.
    fn time(&mut self, method: &str, params: Value) -> Result<Usage> {
        let (document, started) = (params["textDocument"].clone(), Instant::now());
        self.send(Notification::new(format!("textDocument/{method}"), params).into())?;
        loop {
            let message = Message::read(&mut self.output)?.context("the server has stopped")?;
            if let Message::Notification(note) = message
                && ["uri", "version"].iter().all(|key| note.params[key] == document[key])
            {
                return Ok(Usage { wall: started.elapsed().as_secs_f64(), ..Usage::default() });
            }
        }
    }

    fn send(&mut self, message: Message) -> Result<()> {
        message.write(self.server.stdin.as_mut().context("no pipe")?).context("the server has stopped")
    }
}

impl Drop for Editor {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
