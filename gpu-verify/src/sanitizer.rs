//! The tools of compute-sanitizer, and what they print.

use crate::process::Output;

const PREFIX: &str = "=========";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Memcheck,
    /// memcheck with its leak check on.
    Leakcheck,
    Initcheck,
    Racecheck,
    Synccheck,
}

impl Tool {
    pub fn from_name(name: &str) -> Option<Self> {
        let all = [Self::Memcheck, Self::Leakcheck, Self::Initcheck, Self::Racecheck, Self::Synccheck];
        all.into_iter().find(|tool| tool.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Memcheck => "memcheck",
            Self::Leakcheck => "leakcheck",
            Self::Initcheck => "initcheck",
            Self::Racecheck => "racecheck",
            Self::Synccheck => "synccheck",
        }
    }

    pub fn arguments(self) -> Vec<&'static str> {
        let mut arguments = vec!["--show-backtrace", "no", "--tool"];
        match self {
            Self::Leakcheck => arguments.extend(["memcheck", "--leak-check", "full"]),
            _ => arguments.push(self.name()),
        }
        arguments
    }
}

/// What a tool said of one run. Its exit status is the program's, so it tells nothing.
#[derive(Debug, PartialEq, Eq)]
pub enum Report {
    Clean,
    /// racecheck only warns of hazards within a warp.
    Warning(String),
    Error(String),
    /// The tool did not see the program through, or found something that it was not asked for.
    Inconclusive(String),
}

impl Report {
    pub fn of(tool: Tool, output: &Output) -> Self {
        let lines = own_lines(output);
        let summary = lines.iter().find(|line| line.starts_with("ERROR SUMMARY") || line.starts_with("RACECHECK SUMM"));
        let Some(summary) = summary else { return Self::Inconclusive(output.complaint()) };
        let (errors, warnings) = (count(summary, "error"), count(summary, "warning"));
        if errors + warnings == 0 {
            return Self::Clean;
        }
        match lines.iter().find(|line| is_finding(tool, line)).map(|line| without_location(line)) {
            Some(finding) if errors > 0 => Self::Error(finding),
            Some(finding) => Self::Warning(finding),
            None => Self::Inconclusive(output.complaint()),
        }
    }
}

/// What the tool printed, without what the program did. An empty line ends each report.
pub fn own_lines(output: &Output) -> Vec<&str> {
    output.lines().filter_map(|line| Some(line.split_once(PREFIX)?.1.trim())).collect()
}

fn count(summary: &str, noun: &str) -> usize {
    let words: Vec<&str> = summary.split([' ', '(']).collect();
    words.windows(2).filter(|pair| pair[1].starts_with(noun)).find_map(|pair| pair[0].parse().ok()).unwrap_or(0)
}

fn is_finding(tool: Tool, line: &str) -> bool {
    let signs: &[&str] = match tool {
        Tool::Memcheck => &["Invalid ", "Program hit ", "Out-of-range", "Misaligned", "Use-after-free", "Malloc/Free"],
        Tool::Leakcheck => &["Leaked "],
        Tool::Initcheck => &["Uninitialized ", "Host API memory access error", "Host API uninitialized"],
        Tool::Racecheck => &["Race reported", "hazard detected"],
        Tool::Synccheck => &["Barrier error"],
    };
    signs.iter().any(|sign| line.contains(sign))
}

/// Addresses change from run to run, and the evidence should not.
fn without_location(line: &str) -> String {
    let line = line.trim_start_matches("Error: ").trim_start_matches("Warning: ");
    let end = [" at ", " between ", " due to "].iter().filter_map(|word| line.find(word)).min();
    line[..end.unwrap_or(line.len())].trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(tool: Tool, lines: &[&str]) -> Report {
        let stdout = lines.iter().map(|line| format!("{PREFIX} {line}\n")).collect();
        Report::of(tool, &Output { status: Default::default(), stdout, stderr: String::new() })
    }

    #[test]
    fn only_a_summary_of_nothing_is_clean() {
        assert_eq!(report(Tool::Memcheck, &["COMPUTE-SANITIZER", "ERROR SUMMARY: 0 errors"]), Report::Clean);
        assert!(matches!(report(Tool::Memcheck, &["COMPUTE-SANITIZER"]), Report::Inconclusive(_)));
        let refused = report(Tool::Memcheck, &["Error: Device not supported", "ERROR SUMMARY: 1 error"]);
        assert!(matches!(refused, Report::Inconclusive(_)));
    }

    #[test]
    fn findings_lose_their_addresses() {
        let leak = report(Tool::Leakcheck, &["Leaked 64 bytes at 0x7f00", "ERROR SUMMARY: 10 errors"]);
        assert_eq!(leak, Report::Error("Leaked 64 bytes".into()));
        let lines = [
            "Warning: Race reported between Write access at k()+0x70",
            "RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)",
        ];
        assert_eq!(report(Tool::Racecheck, &lines), Report::Warning("Race reported".into()));
    }

    #[test]
    fn another_error_is_no_leak() {
        let lines = ["Invalid __global__ write of size 4 bytes", "ERROR SUMMARY: 1 error"];
        assert!(matches!(report(Tool::Leakcheck, &lines), Report::Inconclusive(_)));
    }
}
