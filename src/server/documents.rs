//! The editor's open buffers, and their findings.

use super::files::Buffers;
use super::session::Job;
use super::{convert, offsets};
use crate::finding::{Check, Finding};
use crate::paths;
use crate::place::Place;
use lsp_types::{Position, Range};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Document {
    /// As the editor spells it, which may go through a link.
    uri: String,
    version: i32,
    text: Arc<str>,
    /// No pass has been started since its last edit.
    is_edited: bool,
    is_hurried: bool,
    /// The text that the findings are in.
    analysed: Option<Arc<str>>,
    findings: Vec<Finding>,
    are_findings_quick: bool,
    /// Findings of quick passes that other files have overruled. They would flicker at each edit.
    overruled: BTreeSet<(Check, String)>,
    published: Option<Value>,
}

#[derive(Default)]
pub struct Documents(BTreeMap<PathBuf, Document>);

impl Document {
    pub fn is_analysed(&self) -> bool {
        self.analysed.as_ref().is_some_and(|text| Arc::ptr_eq(text, &self.text))
    }

    /// The findings on some lines. None if an edit since the analysis has touched those lines, or moved a finding or
    /// the text of its fix.
    pub fn findings_on(&self, lines: Range) -> Option<Vec<&Finding>> {
        let [before, now] = self.texts()?;
        let start = offsets::of(now, Position::new(lines.start.line, 0));
        let end = offsets::of(now, Position::new(lines.end.line, u32::MAX)).max(start);
        let old_start = offsets::before_edit(before, now, start)?;
        let old_end = offsets::before_edit(before, now, end).filter(|old| *old == old_start + (end - start))?;
        let is_there = |place: Place| place.range.start <= old_end && old_start <= place.range.end;
        let found = Vec::from_iter(self.findings.iter().filter(|finding| is_there(finding.place().in_file())));
        let stands = |offset: usize| before == now || now.get(..=offset).is_some_and(|head| before.starts_with(head));
        let is_valid = |finding: &&Finding| {
            let edits = finding.fix.iter().flat_map(|fix| &fix.edits).map(|edit| edit.place.range.end);
            edits.chain([finding.place().in_file().range.end, old_end]).all(stands)
        };
        (before.get(old_start..old_end) == now.get(start..end) && found.iter().all(is_valid)).then_some(found)
    }

    /// As it was analysed and as it is now, without a byte order mark.
    fn texts(&self) -> Option<[&str; 2]> {
        Some([self.analysed.as_ref()?, &self.text].map(|text| text.strip_prefix('\u{feff}').unwrap_or(text)))
    }

    /// Where a position was when the buffer was analysed. None if it lies in text that has been edited since.
    pub fn analysed_offset(&self, position: Position) -> Option<usize> {
        let [before, now] = self.texts()?;
        offsets::before_edit(before, now, offsets::of(now, position))
    }

    pub fn finding_at(&self, offset: usize) -> Option<&Finding> {
        self.findings.iter().find(|finding| {
            let range = finding.place().in_file().range;
            (range.start..=range.end).contains(&offset)
        })
    }

    fn take(&mut self, text: &Arc<str>, mut findings: Vec<Finding>, is_quick: bool) {
        let key = |finding: &Finding| (finding.check, finding.fingerprint.code.clone());
        if is_quick {
            findings.retain(|finding| !self.overruled.contains(&key(finding)));
        } else {
            if self.are_findings_quick {
                self.overruled.extend(self.findings.iter().map(key));
            }
            findings.iter().for_each(|finding| _ = self.overruled.remove(&key(finding)));
        }
        (self.analysed, self.findings, self.are_findings_quick) = (Some(text.clone()), findings, is_quick);
    }
}

impl Documents {
    /// A buffer that is no file belongs to no project, and is left alone.
    pub fn open(&mut self, uri: String, version: i32, text: String) {
        if let Some(path) = path_of(&uri) {
            self.0.insert(path, Document { uri, version, text: text.into(), ..Document::default() });
        }
    }

    pub fn edit(&mut self, uri: String, version: i32, text: String) {
        if let Some(document) = path_of(&uri).map(|path| self.0.entry(path).or_default()) {
            (document.uri, document.version, document.text) = (uri, version, text.into());
            (document.is_edited, document.published) = (true, None);
        }
    }

    /// Gives a buffer that has only been opened a quick pass, once. Returns whether it did.
    pub fn hurry(&mut self, uri: &str) -> bool {
        let document = path_of(uri).and_then(|path| self.0.get_mut(&path));
        let new = document.filter(|document| document.analysed.is_none() && !document.is_hurried);
        new.map(|document| (document.is_edited, document.is_hurried) = (true, true)).is_some()
    }

    pub fn close(&mut self, uri: &str) {
        let path = path_of(uri);
        self.0.retain(|own, document| document.uri != uri && Some(own) != path.as_ref());
    }

    pub fn get(&self, uri: &str) -> Option<&Document> {
        self.0.get(&path_of(uri)?)
    }

    pub fn uri(&self, path: &Path) -> String {
        self.0.get(path).map_or_else(|| paths::file_uri(path), |document| document.uri.clone())
    }

    /// Whether the editor sent the buffer with a byte order mark.
    pub fn has_mark(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|document| document.text.starts_with('\u{feff}'))
    }

    pub fn buffers(&self) -> Buffers {
        self.0.iter().map(|(path, document)| (path.clone(), document.text.clone())).collect()
    }

    /// Those that were edited since this was last asked.
    pub fn take_edited(&mut self) -> BTreeSet<PathBuf> {
        self.0
            .iter_mut()
            .filter_map(|(path, document)| std::mem::take(&mut document.is_edited).then(|| path.clone()))
            .collect()
    }

    pub fn take_findings(&mut self, job: &Job, mut findings: Vec<Finding>) {
        for (path, text) in
            job.buffers.iter().filter(|(path, _)| job.edited.as_ref().is_none_or(|it| it.contains(*path)))
        {
            if let Some(document) = self.0.get_mut(path) {
                let own = findings.extract_if(.., |finding| finding.place().path() == path).collect();
                document.take(text, own, job.edited.is_some());
            }
        }
    }

    /// The next diagnostics of each are sent even if they are the same.
    pub fn forget_published(&mut self) {
        self.0.values_mut().for_each(|document| document.published = None);
    }

    /// The diagnostics that the editor does not have yet, for the buffers that `job` analysed as they are now.
    pub fn take_news(&mut self, job: &Job) -> Vec<Value> {
        let mut news = Vec::new();
        for path in job.buffers.keys().filter(|path| job.edited.as_ref().is_none_or(|edited| edited.contains(*path))) {
            let Some(document) = self.0.get(path).filter(|document| document.is_analysed()) else { continue };
            let diagnostics = Value::from_iter(document.findings.iter().map(|it| convert::diagnostic(it, self)));
            if document.published.as_ref() != Some(&diagnostics) {
                news.push(
                    serde_json::json!({ "uri": document.uri, "version": document.version, "diagnostics": diagnostics }),
                );
                self.0.entry(path.clone()).or_default().published = Some(diagnostics);
            }
        }
        news
    }
}

/// Editors differ in what they escape, so any character may stand for itself.
fn path_of(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = rest.strip_prefix("//").map_or(Some(rest), |host| Some(&host[host.find('/')?..]))?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    // On Windows the drive follows the first slash.
    let path = if cfg!(windows) { path.trim_start_matches('/') } else { &path };
    paths::resolve(Path::new(path)).ok()
}
