//! What can see a finding's fault on a GPU, and whether a run showed it.

use std::ops::RangeInclusive;

use super::inlining::Inlining;
use super::report::{Extract, Finding, Storage};
use crate::process::Output;
use crate::sanitizer::{self, Report, Tool};

/// What `cudaLaunchKernel` returns for sizes that the GPU or the kernel does not allow.
const REFUSALS: [&str; 3] = ["cudaErrorInvalidValue", "cudaErrorInvalidConfiguration", "cudaErrorLaunchOutOfResources"];
/// compute-sanitizer has it since CUDA 13.1.
pub const ADDRESS_SPACE: &str = "--initcheck-address-space";
/// An overrun that leaves the padding may land in another allocation, and then is none to memcheck.
const PADDING: RangeInclusive<i64> = 1 << 16..=1 << 28;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Oracle {
    LaunchError,
    Racecheck,
    Memcheck,
    /// Of shared memory.
    Initcheck,
}

/// A line of a file, as a tool names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub file: String,
    pub number: u32,
}

/// What one run showed.
pub enum Sighting {
    Confirms(String),
    /// The tool reports something else.
    Elsewhere(String),
    /// The kernel did not run to its end.
    Failed(String),
    /// It was stopped at a barrier, with nothing to report so far.
    Stopped,
    Clean,
}

/// One of the tool's reports: an invalid access with its callers, or the two sides of a race.
struct Observation {
    words: String,
    accesses: Vec<Vec<Line>>,
    /// The size of the allocation that an invalid access is nearest to.
    beside: Option<i64>,
    /// It lies below all the buffers that have room to spare, where only a negative index leads.
    is_below_room: bool,
}

impl Oracle {
    /// Or why there is none.
    pub fn of(finding: &Finding) -> Result<Self, &'static str> {
        match (finding.rule.as_str(), finding.witness.accesses.len()) {
            ("launch-config" | "unbounded-launch", _) if finding.witness.block_index.is_none() => Ok(Self::LaunchError),
            ("launch-config", _) => Err("no tool sees elements that a grid leaves out"),
            ("global-memory-race", _) => Err("compute-sanitizer sees no race in global memory"),
            ("shared-memory-race" | "implicit-warp-sync" | "divergent-barrier" | "async-copy-race", 2) => {
                Ok(Self::Racecheck)
            }
            ("divergent-barrier" | "uninitialized-shared-read", 1) => Ok(Self::Initcheck),
            ("kernel-out-of-bounds" | "dynamic-shared-memory" | "misaligned-access" | "index-overflow", 1) => {
                Ok(Self::Memcheck)
            }
            ("index-overflow" | "narrow-index", _) => {
                Err("the product overflows only for sizes that the launch does not fix")
            }
            _ => Err("no tool sees this kind of fault"),
        }
    }

    pub fn tool(self) -> Option<Tool> {
        match self {
            Self::LaunchError => None,
            Self::Racecheck => Some(Tool::Racecheck),
            Self::Memcheck => Some(Tool::Memcheck),
            Self::Initcheck => Some(Tool::Initcheck),
        }
    }

    /// compute-sanitizer's.
    pub fn arguments(self, finding: &Finding) -> Vec<String> {
        let Some(tool) = self.tool() else { return Vec::new() };
        let mut arguments =
            Vec::from(["--tool", tool.name(), "--show-backtrace", "device", "--strip-paths", "no"].map(String::from));
        if self == Self::Racecheck {
            // By default each run takes every core.
            arguments.extend(["--racecheck-num-workers", "2"].map(String::from));
        }
        if self == Self::Initcheck {
            arguments.extend([ADDRESS_SPACE, "shared"].map(String::from));
        }
        if let Some(overrun) = finding.witness.overruns(Storage::Buffer) {
            let reach = overrun.offset.map_or(0, |offset| offset.saturating_abs().saturating_mul(2));
            arguments.extend(["--padding".into(), reach.clamp(*PADDING.start(), *PADDING.end()).to_string()]);
        }
        arguments
    }

    /// `inlining` is asked only if the tool names other lines than the finding does.
    pub fn judge<'i>(self, finding: &Finding, output: &Output, inlining: impl FnOnce() -> &'i Inlining) -> Sighting {
        let said = |key: &str| output.lines().find_map(|line| line.strip_prefix(key));
        let failure = ["setup: ", "launch: ", "kernel: "]
            .into_iter()
            .find_map(|key| said(key).filter(|status| *status != "cudaSuccess").map(|status| format!("{key}{status}")));
        let Some(tool) = self.tool() else {
            return match (said("launch: "), failure) {
                (Some(status), _) if REFUSALS.contains(&status) => {
                    Sighting::Confirms(format!("the launch fails with {status}"))
                }
                (Some("cudaSuccess"), _) => Sighting::Clean,
                (_, failure) => Sighting::Failed(failure.unwrap_or_else(|| output.complaint())),
            };
        };
        let observations = self.observations(output);
        let found = |inlining: &Inlining| observations.iter().find(|it| it.shows(finding, inlining));
        let direct = found(&Inlining::default());
        let inlined = || observations.first().and_then(|_| found(inlining()));
        match (direct.or_else(inlined), observations.first(), failure) {
            (Some(it), ..) if finding.rule == "index-overflow" => {
                let place = it.words.split(", beside").next().unwrap_or_default();
                Sighting::Confirms(format!("{}: {place}, far before its buffer", tool.name()))
            }
            (Some(it), ..) => Sighting::Confirms(format!("{}: {}", tool.name(), it.words)),
            _ if said("stopped: ").is_some() => Sighting::Stopped,
            (_, Some(it), failure) if failure.is_none() || self == Self::Memcheck => {
                Sighting::Elsewhere(format!("{} reports only other faults, such as: {}", tool.name(), it.words))
            }
            (.., Some(failure)) => Sighting::Failed(failure),
            _ if said("kernel: ").is_some() && Report::of(tool, output) == Report::Clean => Sighting::Clean,
            _ => Sighting::Failed(output.complaint()),
        }
    }

    fn observations(self, output: &Output) -> Vec<Observation> {
        let lines = sanitizer::own_lines(output);
        let reports = lines.split(|line| line.is_empty());
        match self {
            Self::Racecheck => reports.flat_map(races).collect(),
            _ => {
                let room = output.lines().find_map(|line| address(line.strip_prefix("room: ")?));
                reports.filter_map(|report| invalid_access(report, room)).collect()
            }
        }
    }
}

impl Observation {
    fn shows(&self, finding: &Finding, inlining: &Inlining) -> bool {
        let (witness, Extract::Code { access_files, .. }) = (&finding.witness, &finding.extract) else { return false };
        let is_at = |seen: &Vec<Line>, reported: usize| {
            let (Some(place), Some(file)) = (witness.accesses.get(reported), access_files.get(reported)) else {
                return false;
            };
            let mut lines = seen.iter().flat_map(|line| inlining.with_callers(line));
            lines.any(|line| line.is_in(file) && (place.start.line..=place.end.line).contains(&line.number))
        };
        // Another buffer may be used on the same line.
        let is_its_buffer = witness.overruns(Storage::Buffer).is_none_or(|it| self.beside == Some(it.size.max(1)));
        let is_its_kind = (finding.rule == "misaligned-access") == self.words.ends_with("misaligned")
            && (finding.rule != "index-overflow" || self.is_below_room);
        match &self.accesses[..] {
            [only] => is_at(only, 0) && is_its_buffer && is_its_kind,
            [a, b] => (is_at(a, 0) && is_at(b, 1)) || (is_at(a, 1) && is_at(b, 0)),
            _ => false,
        }
    }
}

impl Line {
    /// From `… at kernel(int*)+0x70 in path/a.cu:12 [128 hazards]`.
    fn of(text: &str) -> Option<Self> {
        let (file, rest) = text.rsplit_once(" in ")?.1.rsplit_once(':')?;
        Some(Self { file: file.to_owned(), number: rest.split(' ').next()?.parse().ok()? })
    }

    /// The compiler puts its working folder before a relative name.
    pub fn is_in(&self, file: &str) -> bool {
        self.file.strip_suffix(file.trim_start_matches("./")).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.rsplit('/').next().unwrap_or_default(), self.number)
    }
}

/// One report names an access, and then each that it races with.
fn races(report: &[&str]) -> Vec<Observation> {
    let side =
        |text: &str| Some((text.split_once(" access at ")?.0.rsplit(' ').next()?.to_lowercase(), Line::of(text)?));
    let Some(first) = report.iter().position(|line| line.contains("Race reported between")) else { return Vec::new() };
    let Some((verb, line)) = side(report[first]) else { return Vec::new() };
    let race = |(other_verb, other): (String, Line)| Observation {
        words: format!("a {verb} at {line} races with a {other_verb} at {other}"),
        accesses: vec![vec![line.clone()], vec![other]],
        beside: None,
        is_below_room: false,
    };
    report[first + 1..].iter().filter(|line| line.starts_with("and ")).filter_map(|line| side(line)).map(race).collect()
}

/// The first that is written in the text.
fn address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.split_once("0x")?.1.split(' ').next()?, 16).ok()
}

fn invalid_access(report: &[&str], room: Option<u64>) -> Option<Observation> {
    let head = report
        .iter()
        .find(|line| ["Invalid ", "Misaligned ", "Uninitialized "].iter().any(|it| line.starts_with(it)))?;
    let frames = report.iter().filter(|line| line.starts_with("at ") || line.starts_with("Device Frame"));
    let lines = Vec::from_iter(frames.filter_map(|line| Line::of(line)));
    let size = report.iter().find_map(|line| line.split_once("nearest allocation")?.1.split_once(" of size "));
    let beside = size.and_then(|(_, size)| String::from_iter(size.chars().filter(char::is_ascii_digit)).parse().ok());
    let is_misaligned = report.iter().any(|line| line.to_lowercase().contains("misaligned"));
    let at = report.iter().find(|line| line.ends_with("is out of bounds")).and_then(|line| address(line));
    let is_below_room = head.contains("__global__") && at.zip(room).is_some_and(|(at, room)| at < room);
    let mut words = format!("{} at {}", head.to_lowercase(), lines.first()?);
    words += &match beside {
        _ if is_misaligned => ", which is misaligned".into(),
        Some(size) => format!(", beside an allocation of {size} bytes"),
        None => String::new(),
    };
    Some(Observation { words, accesses: vec![lines], beside, is_below_room })
}
