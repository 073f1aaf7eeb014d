//! An integer for each thread of a block.

use super::{Mask, identity};
use std::rc::Rc;

/// Threads that do not run get one too: what they would have computed.
#[derive(Clone, Debug)]
pub enum Lanes {
    /// Made of nothing that depends on the thread.
    Same(i64),
    Line(Line),
    Each(Rc<[i64]>),
}

/// `start + step * thread`, as most indices are. No thread's value overflows.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    start: i64,
    step: i32,
    threads: u32,
}

impl Line {
    #[inline]
    fn at(self, thread: usize) -> i64 {
        self.start + i64::from(self.step) * thread as i64
    }
}

impl PartialEq for Lanes {
    fn eq(&self, other: &Lanes) -> bool {
        match (self, other) {
            (Lanes::Same(a), Lanes::Same(b)) => a == b,
            _ => self.threads() == other.threads() && (0..self.threads()).all(|t| self.at(t) == other.at(t)),
        }
    }
}

impl Lanes {
    pub fn from_fn(count: usize, value: impl FnMut(usize) -> i64) -> Lanes {
        Lanes::Each((0..count).map(value).collect())
    }

    /// Each thread's own number.
    pub fn counting(threads: usize) -> Lanes {
        Lanes::Line(Line { start: 0, step: 1, threads: threads as u32 })
    }

    #[inline]
    pub fn at(&self, thread: usize) -> i64 {
        match self {
            Lanes::Same(value) => *value,
            Lanes::Line(line) => line.at(thread),
            Lanes::Each(values) => values[thread],
        }
    }

    /// 0 for `Same`, which fits any number.
    pub fn threads(&self) -> usize {
        match self {
            Lanes::Same(_) => 0,
            Lanes::Line(line) => line.threads as usize,
            Lanes::Each(values) => values.len(),
        }
    }

    pub fn is_each(&self) -> bool {
        !matches!(self, Lanes::Same(_))
    }

    pub fn is_linear(&self) -> bool {
        !matches!(self, Lanes::Each(_))
    }

    /// The steps that it took to work out a value for each thread.
    pub fn cost(&self) -> u64 {
        if let Lanes::Each(values) = self { values.len() as u64 / 128 } else { 0 }
    }

    /// Equal for equal values.
    pub fn fingerprint(&self) -> u64 {
        match self {
            Lanes::Same(value) => *value as u64,
            Lanes::Line(line) => identity((line.start, line.step)),
            Lanes::Each(values) => identity(values),
        }
    }

    /// The value on which these threads agree.
    #[inline]
    pub fn common(&self, mask: &Mask) -> Option<i64> {
        match self {
            Lanes::Same(value) => Some(*value),
            _ => self.agreed(mask),
        }
    }

    fn agreed(&self, mask: &Mask) -> Option<i64> {
        let first = self.at(mask.first()?);
        (self.level().is_some() || mask.threads().all(|thread| self.at(thread) == first)).then_some(first)
    }

    /// The value of all threads, where the form shows that they agree.
    #[inline]
    fn level(&self) -> Option<i64> {
        match *self {
            Lanes::Same(value) | Lanes::Line(Line { start: value, step: 0, .. }) => Some(value),
            _ => None,
        }
    }

    /// The least and greatest values of all threads.
    pub fn hull(&self) -> (i64, i64) {
        match self {
            Lanes::Same(value) => (*value, *value),
            Lanes::Line(line) => {
                let last = line.at(line.threads as usize - 1);
                (line.start.min(last), line.start.max(last))
            }
            Lanes::Each(values) => values.iter().fold((i64::MAX, i64::MIN), |(lo, hi), v| (lo.min(*v), hi.max(*v))),
        }
    }

    pub fn hull_of(&self, mask: &Mask) -> Option<(i64, i64)> {
        let first = self.at(mask.first()?);
        let others = mask.threads().take(if self.level().is_some() { 0 } else { usize::MAX });
        Some(others.map(|thread| self.at(thread)).fold((first, first), |(lo, hi), v| (lo.min(v), hi.max(v))))
    }

    /// Those of the threads whose value is not zero.
    pub fn nonzero(&self, among: Mask) -> Mask {
        match (self.level(), self) {
            (Some(0), _) => Mask::NONE,
            (Some(_), _) => among,
            (_, Lanes::Each(values)) => among & Mask::nonzero(values),
            _ => self.map(|value| value).nonzero(among),
        }
    }

    #[inline]
    pub fn map(&self, f: impl Fn(i64) -> i64) -> Lanes {
        match self {
            Lanes::Same(value) => Lanes::Same(f(*value)),
            Lanes::Line(line) if line.step == 0 => Lanes::Line(Line { start: f(line.start), ..*line }),
            Lanes::Line(line) => Lanes::from_fn(line.threads as usize, |thread| f(line.at(thread))),
            Lanes::Each(values) => Lanes::Each(values.iter().map(|value| f(*value)).collect()),
        }
    }

    #[inline]
    pub fn zip(&self, other: &Lanes, f: impl Fn(i64, i64) -> i64) -> Lanes {
        match (self, other) {
            (_, Lanes::Same(b)) => self.map(|a| f(a, *b)),
            (Lanes::Each(a), Lanes::Each(b)) => Lanes::Each(a.iter().zip(b.iter()).map(|(a, b)| f(*a, *b)).collect()),
            _ => match (self.level(), other.level()) {
                (Some(a), _) => other.map(|b| f(a, b)),
                (_, Some(b)) => self.map(|a| f(a, b)),
                _ => Lanes::from_fn(self.threads(), |thread| f(self.at(thread), other.at(thread))),
            },
        }
    }

    /// These values in the threads of `mask`, and the other's in the rest.
    pub fn blend(&self, other: &Lanes, mask: &Mask, threads: usize) -> Lanes {
        if self == other {
            return other.clone();
        }
        Lanes::from_fn(threads, |thread| if mask.has(thread) { self.at(thread) } else { other.at(thread) })
    }

    /// The values of `exact` at the first and the last thread, if all others lie evenly between them.
    /// That takes a function that is linear in what varies.
    #[inline]
    fn ends(&self, other: &Lanes, exact: impl Fn(i128, i128) -> i128) -> Option<(i64, i64, u32)> {
        let threads = match (self, other) {
            (Lanes::Line(line), Lanes::Line(_) | Lanes::Same(_)) | (Lanes::Same(_), Lanes::Line(line)) => line.threads,
            _ => return None,
        };
        let at = |thread: usize| i64::try_from(exact(self.at(thread).into(), other.at(thread).into())).ok();
        Some((at(0)?, at(threads as usize - 1)?, threads))
    }

    /// `zip` for `fit(a + factor * b)`, where `fit` leaves one range of numbers as they are.
    #[inline]
    pub fn plus_times(&self, other: &Lanes, factor: i64, fit: impl Fn(i64) -> i64) -> Lanes {
        let ends = self.ends(other, |a, b| a + i128::from(factor) * b);
        let line = ends.filter(|&(first, last, _)| fit(first) == first && fit(last) == last).and_then(
            |(start, last, threads)| {
                let step = last.checked_sub(start)? / i64::from(threads - 1).max(1);
                Some(Lanes::Line(Line { start, step: step.try_into().ok()?, threads }))
            },
        );
        line.unwrap_or_else(|| self.zip(other, |a, b| fit(a.wrapping_add(b.wrapping_mul(factor)))))
    }

    pub fn plus(&self, amount: i64) -> Lanes {
        self.plus_times(&Lanes::Same(amount), 1, |sum| sum)
    }

    pub fn minus(&self, other: &Lanes) -> Lanes {
        self.plus_times(other, -1, |gap| gap)
    }

    /// `zip` for a comparison, which `holds` makes as `i64` does for the range of numbers that `fits`.
    #[inline]
    pub fn ordered(&self, other: &Lanes, fits: impl Fn(i64) -> bool, holds: impl Fn(i64, i64) -> bool) -> Lanes {
        let test = |a, b| i64::from(holds(a, b));
        let all_fit = |lanes: &Lanes| fits(lanes.hull().0) && fits(lanes.hull().1);
        match self.ends(other, |a, b| (a - b).signum()) {
            Some((first, last, threads)) if first == last && all_fit(self) && all_fit(other) => {
                Lanes::Line(Line { start: test(self.at(0), other.at(0)), step: 0, threads })
            }
            _ => self.zip(other, test),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NUMBERS: [i64; 9] = [0, 1, -1, 7, -64, 1 << 31, (1 << 31) - 20, i64::MAX - 20, i64::MIN];

    fn spelled_out(lanes: &Lanes) -> Lanes {
        Lanes::from_fn(40, |thread| lanes.at(thread))
    }

    fn samples() -> Vec<Lanes> {
        let line = |start, step| Lanes::Same(start).plus_times(&Lanes::counting(40), step, |sum| sum);
        let lines = NUMBERS.into_iter().flat_map(|start| [0, 1, -3, 1 << 28].map(|step| line(start, step)));
        lines.chain(NUMBERS.map(Lanes::Same)).collect()
    }

    #[test]
    fn lines_give_what_each_thread_would_compute() {
        let narrow = |value: i64| i64::from(value as i32);
        for (a, b) in samples().iter().flat_map(|a| samples().into_iter().map(move |b| (a, b))) {
            let (x, y) = (spelled_out(a), spelled_out(&b));
            for factor in NUMBERS {
                assert_eq!(spelled_out(&a.plus_times(&b, factor, narrow)), x.plus_times(&y, factor, narrow));
                assert_eq!(spelled_out(&a.plus_times(&b, factor, |sum| sum)), x.plus_times(&y, factor, |sum| sum));
            }
            let below = |a: &Lanes, b: &Lanes| a.ordered(b, |value| value >= 0, |a, b| (a as u64) < b as u64);
            assert_eq!(spelled_out(&below(a, &b)), below(&x, &y), "{a:?} {b:?}");
            assert_eq!((a.hull(), a.nonzero(Mask::below(30))), (x.hull(), x.nonzero(Mask::below(30))));
        }
    }
}
