//! Pairs findings with the entries that stand for them.

use super::{Baseline, Code, Entry};
use crate::comments::Comments;
use crate::finding::Finding;
use crate::fingerprint::{self, Fingerprint};
use crate::paths;
use crate::place::SourceFile;
use crate::statements::Statements;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// A finding, as entries may know it.
pub struct Candidate<'a> {
    finding: &'a Finding,
    statements: &'a Statements<'a>,
    /// The entry that it would be written as.
    pub entry: Entry,
    /// Version 1 gave a nested project's paths from that project's own base.
    own_path: String,
    scope: OnceCell<String>,
    layouts: OnceCell<HashSet<u64>>,
    is_garbled: OnceCell<bool>,
}

/// The statements of each text that has a finding.
pub struct Scanned<'a>(HashMap<*const SourceFile, Statements<'a>>);

impl<'a> Scanned<'a> {
    pub fn new(findings: &'a [Finding]) -> Self {
        let mut files = HashMap::new();
        for file in findings.iter().map(|finding| &finding.code().file) {
            files.entry(Arc::as_ptr(file)).or_insert_with(|| Statements::scan(file.text()));
        }
        Self(files)
    }
}

impl<'a> Candidate<'a> {
    pub fn new(finding: &'a Finding, scanned: &'a Scanned, baseline: &Baseline, project_base: &Path) -> Self {
        let statements = &scanned.0[&Arc::as_ptr(&finding.code().file)];
        let Fingerprint { code, context } = Fingerprint::of_statement(statements, finding.code().range.start);
        let [path, own_path] =
            [baseline.base(project_base), project_base].map(|base| paths::relative(finding.place().path(), base));
        let entry =
            Entry { path, rule: finding.check.name().into(), code: Code::Statement(code), context, scope: None };
        Self {
            finding,
            statements,
            entry,
            own_path,
            scope: OnceCell::new(),
            layouts: OnceCell::new(),
            is_garbled: OnceCell::new(),
        }
    }

    /// Its hashes of code and context, in the manner of `entry`.
    fn hashes(&self, entry: &Entry) -> [&str; 2] {
        match entry.code {
            Code::Statement(_) => self.entry.hashes(),
            Code::Lines(_) => [&self.finding.fingerprint.code, &self.finding.fingerprint.context],
        }
    }

    fn is_in_context(&self, entry: &Entry) -> bool {
        self.hashes(entry) == entry.hashes()
    }

    pub fn scope(&self) -> &str {
        self.scope.get_or_init(|| fingerprint::of_scope(self.statements, self.finding.code().range.start))
    }

    fn is_in_scope(&self, entry: &Entry) -> bool {
        self.has_code(entry) && entry.scope.as_ref().is_some_and(|scope| scope == self.scope())
    }

    fn is_in_scope_and_context(&self, entry: &Entry) -> bool {
        self.is_in_context(entry) && self.is_in_scope(entry)
    }

    fn has_code(&self, entry: &Entry) -> bool {
        self.hashes(entry)[0] == entry.hashes()[0]
    }

    /// Version 1 hashed whole lines, which a formatter may since have broken elsewhere.
    fn had_lines(&self, entry: &Entry) -> bool {
        let Code::Lines(code) = &entry.code else { return false };
        let layouts = self.layouts.get_or_init(|| fingerprint::of_layouts(self.statements, &self.finding.code().range));
        u64::from_str_radix(code, 16).is_ok_and(|code| layouts.contains(&code))
    }

    /// Version 1 hashed a literal that is not UTF-8 in a guessed encoding, so only the file and rule can be compared.
    fn had_guessed_text(&self, entry: &Entry) -> bool {
        let place = self.finding.code();
        let is_garbled = || {
            place.file.text().contains(char::REPLACEMENT_CHARACTER) && {
                let comments = Comments::scan(place.file.text());
                place.lines().any(|line| !comments.code(line).is_ascii())
            }
        };
        matches!(entry.code, Code::Lines(_)) && *self.is_garbled.get_or_init(is_garbled)
    }
}

/// Which entry stands for which finding. Each stands for one at most.
pub struct Pairing<'a> {
    entries: &'a [Entry],
    candidates: &'a [Candidate<'a>],
    /// For each candidate.
    pub is_known: Vec<bool>,
    /// For each entry.
    pub is_used: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// `is_gone` tells whether no file has an entry's path.
    pub fn new(entries: &'a [Entry], candidates: &'a [Candidate<'a>], is_gone: impl Fn(&str) -> bool) -> Self {
        let (is_known, is_used) = (vec![false; candidates.len()], vec![false; entries.len()]);
        let mut pairing = Self { entries, candidates, is_known, is_used };
        let mut by_path: HashMap<[&str; 2], Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            by_path.entry([&entry.path, &entry.rule]).or_default().push(index);
        }
        let under = |path: &str, candidate: &Candidate| {
            by_path.get(&[path, &candidate.entry.rule]).cloned().unwrap_or_default()
        };

        pairing.claim(|candidate| {
            let mut old = under(&candidate.own_path, candidate);
            old.retain(|index| matches!(entries[*index].code, Code::Lines(_)));
            [under(&candidate.entry.path, candidate), old].concat()
        });
        if pairing.is_known.contains(&false) {
            let former = pairing.former_paths(is_gone);
            pairing.claim(|candidate| {
                let paths = former.get(candidate.entry.path.as_str()).into_iter().flatten();
                paths.flat_map(|path| under(path, candidate)).collect()
            });
        }
        pairing
    }

    /// Of equal findings, the best match has the first claim.
    fn claim(&mut self, entries_for: impl Fn(&Candidate) -> Vec<usize>) {
        for matches in [
            Candidate::is_in_scope_and_context,
            Candidate::is_in_scope,
            Candidate::is_in_context,
            Candidate::has_code,
            Candidate::had_lines,
            Candidate::had_guessed_text,
        ] {
            for (candidate, is_known) in self.candidates.iter().zip(&mut self.is_known).filter(|(_, known)| !**known) {
                let mut free = entries_for(candidate).into_iter().filter(|index| !self.is_used[*index]);
                if let Some(index) = free.find(|index| matches(candidate, &self.entries[*index])) {
                    (*is_known, self.is_used[index]) = (true, true);
                }
            }
        }
    }

    /// The paths that each file may have had before a move: those that are gone, and that end in its name or have
    /// one of its findings in the same context. Equal code alone is too common to tell.
    fn former_paths(&self, is_gone: impl Fn(&str) -> bool) -> HashMap<&'a str, BTreeSet<&'a str>> {
        let name = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
        let mut gone = HashMap::new();
        let mut by_name: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        let mut by_hashes: HashMap<_, BTreeSet<&str>> = HashMap::new();
        for (entry, _) in self.entries.iter().zip(&self.is_used).filter(|(_, is_used)| !**is_used) {
            if *gone.entry(&entry.path).or_insert_with(|| is_gone(&entry.path)) {
                by_name.entry(name(&entry.path)).or_default().insert(&entry.path);
                by_hashes.entry((&entry.rule, entry.hashes())).or_default().insert(&entry.path);
            }
        }
        let mut former: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (Candidate { entry, finding, .. }, _) in self.candidates.iter().zip(&self.is_known).filter(|(_, k)| !**k) {
            let hashes = [entry.hashes(), [&finding.fingerprint.code, &finding.fingerprint.context]];
            let alike = hashes.into_iter().filter_map(|hashes| by_hashes.get(&(&entry.rule, hashes)));
            former
                .entry(entry.path.as_str())
                .or_default()
                .extend(alike.chain(by_name.get(name(&entry.path))).flatten());
        }
        former
    }
}
