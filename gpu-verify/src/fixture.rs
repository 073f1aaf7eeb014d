//! One fixture: its files, what it declares and the findings that it marks.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use crate::rules::Rule;
use crate::sanitizer::Tool;
use crate::sources::Sources;
use crate::symptom::Symptom;

const MARKER: &str = "//~";

#[derive(Debug)]
pub struct Fixture {
    /// `<rule>/<name>`
    pub name: String,
    pub rule: Rule,
    pub sources: Sources,
    /// The file or folder, under the fixtures folder.
    pub path: String,
    /// Absent from a quiet fixture.
    pub(crate) symptom: Option<Symptom>,
    pub(crate) is_race: bool,
    pub(crate) needs_pytorch: bool,
    pub(crate) needs_two_gpus: bool,
    pub(crate) nvcc_flags: Vec<String>,
    pub(crate) marked: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Faulty,
    /// Also the only build of a quiet fixture.
    Fixed,
}

impl Variant {
    pub fn flags(self) -> [&'static str; 2] {
        match self {
            Self::Faulty => ["-U", "FIXED"],
            Self::Fixed => ["-D", "FIXED"],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: String,
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at {}:{}", self.rule, self.file, self.line)
    }
}

impl Fixture {
    pub(crate) fn parse(rule: &Rule, path: &str, sources: Sources) -> Result<Self> {
        let main = sources.get(path).or_else(|| sources.get(&format!("{path}/main.cu")));
        let main = main.context("a fixture's folder needs a main.cu")?.to_owned();
        let mut fixture = Self {
            name: name_of(path).to_owned(),
            rule: rule.clone(),
            path: path.to_owned(),
            symptom: None,
            is_race: false,
            needs_pytorch: false,
            needs_two_gpus: false,
            nvcc_flags: Vec::new(),
            marked: marked_findings(&sources),
            sources,
        };
        let comments = main.lines().filter(|line| !line.trim().is_empty()).map_while(|line| line.strip_prefix("//"));
        for (key, value) in comments.filter_map(|comment| comment.split_once(':')) {
            fixture.declare(key.trim(), value.trim())?;
        }
        fixture.validate()?;
        Ok(fixture)
    }

    fn declare(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "symptom" => ensure!(self.symptom.replace(value.parse()?).is_none(), "it declares two symptoms"),
            "race" => self.is_race = value.parse().context("`race` is `true` or `false`")?,
            "nvcc" => self.nvcc_flags.extend(value.split_whitespace().map(str::to_owned)),
            "needs" => value.split_whitespace().try_for_each(|need| self.declare_need(need))?,
            _ => {}
        }
        Ok(())
    }

    fn declare_need(&mut self, need: &str) -> Result<()> {
        match need {
            "pytorch" => self.needs_pytorch = true,
            "two-gpus" => self.needs_two_gpus = true,
            _ => bail!("unknown need `{need}`; expected `pytorch` or `two-gpus`"),
        }
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        let has_fix = self.sources.mention("FIXED");
        if self.name.contains("/quiet-") {
            ensure!(
                self.symptom.is_none() && self.marked.is_empty() && !has_fix,
                "a quiet fixture has no symptom, no `{MARKER}` and no FIXED"
            );
            return Ok(());
        }
        match self.symptom {
            None => bail!("it has no `// symptom:` line among its leading comments, and is not named quiet-…"),
            Some(Symptom::None) if self.rule.is_default => bail!("a rule that is on by default needs a symptom"),
            Some(_) => {}
        }
        ensure!(has_fix, "it has no `#ifdef FIXED`");
        let own = &self.rule.name;
        ensure!(self.marked.iter().any(|finding| finding.rule == *own), "no line ends in `{MARKER} {own}`");
        Ok(())
    }

    pub fn is_quiet(&self) -> bool {
        self.symptom.is_none()
    }

    pub fn variants(&self) -> &'static [Variant] {
        if self.is_quiet() { &[Variant::Fixed] } else { &[Variant::Faulty, Variant::Fixed] }
    }

    /// The tools under which a correct build must be clean.
    pub(crate) fn sanitizer_tools(&self) -> BTreeSet<Tool> {
        let mut tools = BTreeSet::from([Tool::Memcheck]);
        if let Some(Symptom::Sanitizer(declared)) = self.symptom {
            tools.insert(declared);
        }
        if self.sources.mention("__shared__") {
            tools.extend([Tool::Racecheck, Tool::Synccheck]);
        }
        tools
    }
}

pub fn name_of(path: &str) -> &str {
    path.strip_suffix(".cu").unwrap_or(path)
}

fn marked_findings(sources: &Sources) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (file, text) in sources.files() {
        for (line, text) in (1..).zip(text.lines()) {
            let rules = text.split(MARKER).skip(1).flat_map(|rules| rules.split([' ', '\t', ',']));
            let finding = |rule: &str| Finding { rule: rule.to_owned(), file: file.to_owned(), line };
            findings.extend(rules.filter(|rule| !rule.is_empty()).map(finding));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: &str = "#ifndef FIXED\n__shared__ int x; //~ leak\n#endif\n";

    fn parse(path: &str, text: &str) -> Result<Fixture> {
        let mut sources = Sources::default();
        sources.insert(path, text);
        Fixture::parse(&Rule { name: "leak".into(), is_default: true, page: Default::default() }, path, sources)
    }

    #[test]
    fn declarations_and_markers_are_read() {
        let header = "// Note: a leak.\n// symptom: sanitizer initcheck\n// race: true\n// nvcc: -O2 -G\n";
        let fixture = parse("leak/a.cu", &format!("{header}{BODY}")).unwrap();
        assert!(fixture.is_race);
        assert_eq!(fixture.nvcc_flags, ["-O2", "-G"]);
        assert_eq!(fixture.marked, [Finding { rule: "leak".into(), file: "leak/a.cu".into(), line: 6 }]);
        let tools = [Tool::Memcheck, Tool::Initcheck, Tool::Racecheck, Tool::Synccheck];
        assert_eq!(fixture.sanitizer_tools(), tools.into());
    }

    #[test]
    fn a_fixture_that_could_prove_nothing_is_refused() {
        let refusal = |path, header: &str, body| parse(path, &format!("{header}\n{body}")).unwrap_err().to_string();
        assert!(refusal("leak/a.cu", "// A leak.", BODY).contains("no `// symptom:`"));
        assert!(refusal("leak/a.cu", "// symptom: none", BODY).contains("needs a symptom"));
        assert!(refusal("leak/a.cu", "// symptom: lost-output", "x; //~ leak").contains("FIXED"));
        assert!(refusal("leak/a.cu", "// symptom: lost-output", "#ifdef FIXED").contains("//~ leak"));
        assert!(refusal("leak/quiet-a.cu", "// Fine.", BODY).contains("quiet"));
    }
}
