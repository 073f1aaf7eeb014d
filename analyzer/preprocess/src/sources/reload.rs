//! Reads an edited file again, and keeps what the edit cannot have changed.

use std::path::Path;
use std::sync::Arc;

use super::{Shared, Sources};
use crate::outline::Kind;
use crate::{FileId, SourceText};

/// Whose tokens an edit may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stale {
    None,
    OwnTokens,
    /// Its macros have moved, and so have the places of tokens in the files that [read it](Sources::reads).
    Readers,
    All,
}

impl Sources {
    /// The file at `path`, if one has been found there.
    pub fn known(&self, path: &Path) -> Option<FileId> {
        self.shared.store.known(path)
    }

    /// The file must still exist, and no [`Self::without_guesses`] of these sources be alive.
    pub fn reload(&mut self, file: FileId) -> Stale {
        let text = |sources: &Self| sources.text(file).ok().map(|text| text.as_str().to_owned());
        let (old_text, directives, macros) = (text(self), self.directives(file), self.macro_starts(file));
        let old_names = self.identifiers(file).to_vec();
        self.shared_mut().store.forget(file);
        if text(self) == old_text {
            return Stale::None;
        }

        let (new_names, is_indexed) = (self.identifiers(file).to_vec(), self.is_in_project(file));
        if let Some(index) = self.shared_mut().index.get_mut().filter(|_| is_indexed) {
            old_names.iter().for_each(|name| index.entry(*name).or_default().retain(|other| *other != file));
            for name in new_names {
                let files = index.entry(name).or_default();
                files.insert(files.partition_point(|other| *other < file), file);
            }
        }
        if directives == self.directives(file) {
            self.plans.get_mut(file.0 as usize).and_then(|plan| plan.take());
            return if macros == self.macro_starts(file) { Stale::OwnTokens } else { Stale::Readers };
        }
        self.plans.iter_mut().for_each(|plan| drop(plan.take()));
        let shared = self.shared_mut();
        shared.graph.take();
        shared.build.forget_headers();
        shared.store.forget_plans();
        Stale::All
    }

    /// Whether the macros of `other` may be in force in `file`.
    pub fn reads(&self, file: FileId, other: FileId) -> bool {
        [file, self.context(file)].into_iter().any(|reader| reader == other || self.included(reader).contains(&other))
    }

    /// All that the file adds to the choice of switches, and to the preprocessing of others.
    fn directives(&self, file: FileId) -> (bool, Vec<(String, i32)>) {
        let (outline, text) = (self.outline(file), self.text(file).map_or("", SourceText::as_str));
        let directives = outline.directives.iter().enumerate().map(|(index, directive)| {
            let weight =
                if let Kind::Branch(branch) = &directive.kind { outline.cuda_weight(index, branch.next) } else { 0 };
            (text[directive.range.clone()].to_owned(), weight)
        });
        (outline.needs_nvcc, directives.collect())
    }

    fn macro_starts(&self, file: FileId) -> Vec<usize> {
        let definitions = self.outline(file).directives.iter().filter(|it| matches!(it.kind, Kind::Define(_)));
        definitions.map(|directive| directive.range.start).collect()
    }

    fn shared_mut(&mut self) -> &mut Shared {
        Arc::get_mut(&mut self.shared).expect("nothing else shares the sources")
    }
}
