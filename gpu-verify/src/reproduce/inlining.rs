//! Where each line's code was inlined, from the line table of a program's PTX.
//!
//! racecheck names only the innermost line. For an atomic or one of CUB's collectives, that lies in the toolkit.

use std::collections::{HashMap, HashSet};

use super::oracle::Line;

/// A file's number, a line and a column.
type Location = [u32; 3];

#[derive(Default)]
pub struct Inlining {
    files: HashMap<u32, String>,
    callers: HashMap<Location, HashSet<Location>>,
}

impl Inlining {
    /// Reads `.file 1 "a.cu"` and `.loc 2 107 3, function_name $L__info_string0, inlined_at 1 12 5`.
    pub fn of(ptx: &str) -> Self {
        let location = |text: &str| {
            let mut numbers =
                text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(|word| word.parse().ok());
            Some([numbers.next()??, numbers.next()??, numbers.next()??])
        };
        let mut inlining = Self::default();
        for line in ptx.lines().map(str::trim) {
            if let Some((number, rest)) = line.strip_prefix(".file").and_then(|rest| rest.split_once('"')) {
                inlining.files.extend(number.trim().parse().ok().zip(rest.split('"').next().map(String::from)));
            } else if let Some((own, caller)) = line.strip_prefix(".loc").and_then(|rest| rest.split_once("inlined_at"))
                && let Some((own, caller)) = location(own).zip(location(caller))
            {
                inlining.callers.entry(own).or_default().insert(caller);
            }
        }
        inlining
    }

    /// The line itself, and all at which it was inlined, directly or not.
    pub fn with_callers(&self, line: &Line) -> Vec<Line> {
        let name = |path: &str| path.rsplit('/').next().map(String::from);
        let is_it = |[file, number, _]: &&Location| {
            *number == line.number && self.files.get(file).is_some_and(|file| name(file) == name(&line.file))
        };
        let (mut pending, mut reached) = (Vec::from_iter(self.callers.keys().filter(is_it)), HashSet::new());
        while let Some(location) = pending.pop() {
            pending.extend(self.callers.get(location).into_iter().flatten().filter(|caller| reached.insert(*caller)));
        }
        let callers = reached
            .into_iter()
            .filter_map(|[file, number, _]| Some(Line { file: self.files.get(file)?.clone(), number: *number }));
        callers.chain([line.clone()]).collect()
    }
}
