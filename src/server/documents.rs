//! The editor's open buffers, and their findings.

use super::convert;
use crate::args::Options;
use crate::disk::Overlay;
use crate::finding::{Finding, NoticeKind};
use crate::project::Workspace;
use crate::{lint, paths};
use lsp_types::Range;
use percent_encoding::percent_decode_str;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Document {
    /// As the editor spells it, which may go through a link.
    pub uri: String,
    pub version: i32,
    pub findings: Vec<Finding>,
    text: String,
}

#[derive(Default)]
pub struct Documents(BTreeMap<PathBuf, Document>);

impl Documents {
    /// A buffer that is no file belongs to no project, and is left alone.
    pub fn set(&mut self, uri: String, version: i32, text: String) {
        if let Some(path) = path_of(&uri) {
            self.0.insert(path, Document { uri, version, findings: Vec::new(), text });
        }
    }

    pub fn close(&mut self, uri: &str) {
        let path = path_of(uri);
        self.0.retain(|own, document| document.uri != uri && Some(own) != path.as_ref());
    }

    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.values()
    }

    pub fn uri(&self, path: &Path) -> String {
        self.0.get(path).map_or_else(|| paths::file_uri(path), |document| document.uri.clone())
    }

    /// Whether the editor sent the buffer with a byte order mark.
    pub fn has_mark(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|document| document.text.starts_with('\u{feff}'))
    }

    pub fn findings_in(&self, uri: &str, range: Range) -> impl Iterator<Item = &Finding> {
        let findings = path_of(uri).and_then(|path| self.0.get(&path)).into_iter().flat_map(|found| &found.findings);
        findings.filter(move |finding| {
            let found = convert::range(finding.place());
            found.start <= range.end && range.start <= found.end
        })
    }

    /// Analyses all buffers, since a change in one can mend another. The project is opened afresh, so that new files
    /// and a changed config count at once. Returns what went wrong.
    pub fn lint(&mut self, options: &Options) -> Vec<String> {
        let overlay: Overlay =
            self.0.iter().map(|(path, document)| (path.clone(), document.text.clone().into())).collect();
        self.0.values_mut().for_each(|document| document.findings.clear());
        let workspace = match Workspace::open(&Vec::from_iter(overlay.keys().cloned()), &overlay, options) {
            Ok(workspace) => workspace,
            Err(error) => return vec![format!("{error:#}")],
        };
        let outcome = lint::lint(&workspace, &overlay, lint::Pass::default(), &|_, _| {});
        for finding in outcome.findings {
            if let Some(document) = self.0.get_mut(finding.place().path()) {
                document.findings.push(finding);
            }
        }
        outcome.notices.iter().filter(|notice| notice.kind == NoticeKind::Error).map(|notice| notice.shown()).collect()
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
