//! Sets of a block's threads, by linear thread id.

use std::ops::{BitAnd, BitOr, Sub};

pub const WARP: usize = 32;
pub const MAX_THREADS: usize = 1024;
const WORDS: usize = MAX_THREADS / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask([u64; WORDS]);

impl Mask {
    pub const NONE: Mask = Mask([0; WORDS]);

    pub fn below(count: usize) -> Mask {
        Mask(std::array::from_fn(|word| match count.saturating_sub(word * 64) {
            64.. => u64::MAX,
            bits => (1 << bits) - 1,
        }))
    }

    pub fn nonzero(values: &[i64]) -> Mask {
        let mut mask = Mask::NONE;
        for (word, values) in mask.0.iter_mut().zip(values.chunks(64)) {
            *word = values.iter().enumerate().fold(0, |bits, (bit, value)| bits | u64::from(*value != 0) << bit);
        }
        mask
    }

    /// Those of these threads that pass a test.
    pub fn filter(&self, mut keeps: impl FnMut(usize) -> bool) -> Mask {
        let mut mask = Mask::NONE;
        self.threads().filter(|thread| keeps(*thread)).for_each(|thread| mask.0[thread / 64] |= 1 << (thread % 64));
        mask
    }

    pub fn has(&self, thread: usize) -> bool {
        self.0[thread / 64] >> (thread % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn first(&self) -> Option<usize> {
        self.threads().next()
    }

    pub fn last(&self) -> Option<usize> {
        let word = self.0.iter().rposition(|word| *word != 0)?;
        Some(word * 64 + self.0[word].ilog2() as usize)
    }

    /// The members of one warp, as the intrinsics spell them.
    pub fn warp(&self, warp: usize) -> u32 {
        (self.0[warp / 2] >> (warp % 2 * WARP)) as u32
    }

    pub fn threads(&self) -> Threads<'_> {
        Threads { mask: self, word: 0, bits: self.0[0] }
    }

    fn zip(self, other: Mask, combine: impl Fn(u64, u64) -> u64) -> Mask {
        Mask(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

pub struct Threads<'m> {
    mask: &'m Mask,
    word: usize,
    bits: u64,
}

impl Iterator for Threads<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.word += 1;
            self.bits = *self.mask.0.get(self.word)?;
        }
        let bit = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(self.word * 64 + bit)
    }
}

impl BitAnd for Mask {
    type Output = Mask;

    fn bitand(self, other: Mask) -> Mask {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for Mask {
    type Output = Mask;

    fn bitor(self, other: Mask) -> Mask {
        self.zip(other, |a, b| a | b)
    }
}

impl Sub for Mask {
    type Output = Mask;

    fn sub(self, other: Mask) -> Mask {
        self.zip(other, |a, b| a & !b)
    }
}
