//! Findings against verdicts, as Markdown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use crate::printable;
use crate::tables::{Place, Project, Verdict};

pub struct Report<'a> {
    pub projects: &'a [Project],
    /// Each finding's message.
    pub findings: &'a BTreeMap<Place, String>,
    pub verdicts: &'a BTreeMap<Place, Verdict>,
}

type Entry<'a> = (&'a Place, &'a String);

impl Report<'_> {
    pub fn passes(&self) -> bool {
        self.unjudged().is_empty() && self.lost().is_empty()
    }

    fn unjudged(&self) -> Vec<Entry<'_>> {
        self.findings.iter().filter(|(place, _)| !self.verdicts.contains_key(place)).collect()
    }

    fn lost(&self) -> Vec<Entry<'_>> {
        self.judged(|verdict, reported| verdict.is_true && !verdict.is_missed && !reported)
    }

    fn judged(&self, wanted: impl Fn(&Verdict, bool) -> bool) -> Vec<Entry<'_>> {
        let chosen = self.verdicts.iter().filter(|(place, verdict)| wanted(verdict, self.findings.contains_key(place)));
        chosen.map(|(place, verdict)| (place, &verdict.reason)).collect()
    }

    fn table<'n>(
        &self,
        out: &mut Formatter,
        title: &str,
        names: impl IntoIterator<Item = &'n str>,
        name_of: impl Fn(&Place) -> &str,
    ) -> fmt::Result {
        writeln!(out, "## Precision by {title}\n")?;
        writeln!(out, "| {title} | true | false | unjudged | precision |\n|---|--:|--:|--:|--:|")?;
        for name in names {
            self.row(out, name, |place| name_of(place) == name)?;
        }
        self.row(out, "all", |_| true)
    }

    fn row(&self, out: &mut Formatter, name: &str, counts: impl Fn(&Place) -> bool) -> fmt::Result {
        let [right, wrong, unjudged] = [Some(true), Some(false), None].map(|wanted| {
            let verdicts = self.findings.keys().filter(|place| counts(place)).map(|place| self.verdicts.get(place));
            verdicts.filter(|verdict| verdict.map(|verdict| verdict.is_true) == wanted).count()
        });
        let precision = match right + wrong {
            0 => "-".to_owned(),
            judged => format!("{:.1}%", 100.0 * right as f64 / judged as f64),
        };
        writeln!(out, "| {name} | {right} | {wrong} | {unjudged} | {precision} |")
    }
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        list(out, "Findings with no verdict", self.unjudged())?;
        list(out, "True findings that are lost", self.lost())?;
        list(out, "Known misses", self.judged(|verdict, reported| verdict.is_missed && !reported))?;
        list(out, "Misses that are now found", self.judged(|verdict, reported| verdict.is_missed && reported))?;
        list(out, "False findings still reported", self.judged(|verdict, reported| !verdict.is_true && reported))?;
        list(out, "False findings that are gone", self.judged(|verdict, reported| !verdict.is_true && !reported))?;

        let rules: BTreeSet<_> = self.findings.keys().map(|place| place.rule.as_str()).collect();
        self.table(out, "rule", rules, |place| &place.rule)?;
        writeln!(out)?;
        self.table(out, "project", self.projects.iter().map(|project| project.name.as_str()), |place| &place.project)
    }
}

fn list(out: &mut Formatter, title: &str, entries: Vec<Entry>) -> fmt::Result {
    if entries.is_empty() {
        return Ok(());
    }
    writeln!(out, "## {title}\n")?;
    for (place, text) in entries {
        writeln!(out, "- {}", printable(&format!("{place}: {text}")))?;
    }
    writeln!(out)
}
