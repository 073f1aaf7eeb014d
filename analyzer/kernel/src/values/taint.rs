//! What a value, or the fact that a statement runs, rests on.

use cuda_lint_numbers::Inputs;

const FIRST_PRODUCT: u32 = 32;
const FIRST_INPUT: u32 = 40;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Taint: u64 {
        /// The contents of memory, which may be anything.
        const DATA = 1;
        /// Something that the simulation could not follow.
        const OPAQUE = 1 << 1;
        /// An unknown that may differ between threads.
        const VARIES = 1 << 2;
        /// Threads may agree on it though they computed it from different things.
        const MIXED = 1 << 3;
        /// A side of a branch taken for each thread's own data.
        const ASSUMED = 1 << 4;
        /// A value of ours for something unknown that the whole block shares.
        const GUESS = 1 << 5;
        /// An argument for which the host picked a value.
        const PICK = 1 << 6;
        /// A grid size that follows from the host's picks.
        const GRID = 1 << 7;
        /// A block shape of ours.
        const SHAPE = 1 << 8;
        /// The stand-in size of an unknown type.
        const NOMINAL = 1 << 9;
        /// The result of an atomic that can take a lock.
        const LOCK = 1 << 10;
        /// A test of data for equality, which may well hold in one thread alone.
        const MATCH = 1 << 11;
        /// A loop whose end is data that differs within a warp.
        const UNEVEN = 1 << 12;
        /// In some threads, what nothing has written.
        const GARBAGE = 1 << 13;
        /// Data that has few possible values.
        const FEW = 1 << 14;

        /// `blockIdx`, with a bit for each axis.
        const BLOCK = 0b111 << 15;
        /// An index that passes the extent from which the grid is rounded up, likewise.
        const SPARE = 0b111 << 18;

        /// A number that may reach 2¹⁶, so that the product of two may not fit in 32 bits.
        const LARGE = 1 << 21;
        /// An integer from a buffer.
        const LOADED = 1 << 22;
        /// A large number that was cut from 64 bits to 32.
        const NARROWED = 1 << 23;
        /// A 64-bit product of a large number.
        const WIDE = 1 << 24;
        /// A 32-bit product of large numbers.
        const NARROW = 1 << 25;
        /// A 32-bit product of `blockIdx` and a small number, as in the global thread index.
        const THREAD_INDEX = 1 << 26;
        /// A 32-bit product that did not fit.
        const WRAPPED = 1 << 27;
        /// A 32-bit product that was taken on in 64 bits.
        const WIDENED = 1 << 28;
        /// Likewise by a conversion, which a parameter may have asked for.
        const CONVERTED = 1 << 29;
        /// An index that leaves its shared array for the values that were picked, so no race may rest on it.
        const STRAY = 1 << 30;
        /// An index that is the lesser of each thread's own and a limit.
        const CLAMPED = 1 << 31;
        /// Which of the latest 32-bit products.
        const PRODUCTS = 0xff << FIRST_PRODUCT;
        /// Which of the launch's inputs.
        const INPUTS = 0xff_ffff << FIRST_INPUT;

        /// Data of which nothing more is known.
        const ANY_DATA = Self::DATA.bits() | Self::VARIES.bits() | Self::MIXED.bits();
        /// Neither the kernel nor its launch says that it is so.
        const UNFOUNDED = Self::OPAQUE.bits() | Self::ASSUMED.bits() | Self::GUESS.bits();
        /// It holds for values that the launch allows.
        const PICKED = Self::PICK.bits() | Self::GRID.bits();
        /// All that keeps a concrete value from being certain.
        const UNCERTAIN = Self::UNFOUNDED.bits() | Self::PICKED.bits() | Self::SHAPE.bits() | Self::NOMINAL.bits();
        /// What passes from a test or an index to the values that it selects.
        const CARRIED = Self::UNCERTAIN.bits() | Self::INPUTS.bits() | Self::MATCH.bits() | Self::UNEVEN.bits();
        /// What is known of a 32-bit product.
        const OF_PRODUCT = Self::NARROW.bits() | Self::THREAD_INDEX.bits() | Self::WRAPPED.bits()
            | Self::WIDENED.bits() | Self::CONVERTED.bits() | Self::PRODUCTS.bits();
        /// What is lost when a number is bounded by another.
        const MAGNITUDE = Self::OF_PRODUCT.bits() | Self::LARGE.bits() | Self::NARROWED.bits() | Self::WIDE.bits()
            | Self::SPARE.bits();
    }
}

impl Taint {
    pub const PRODUCT_SLOTS: usize = 8;

    pub fn block(axis: usize) -> Taint {
        Taint::from_bits_retain(1 << (15 + axis))
    }

    pub fn spare(axis: usize) -> Taint {
        Taint::from_bits_retain(1 << (18 + axis))
    }

    pub fn product(slot: usize) -> Taint {
        Taint::from_bits_retain(1 << (FIRST_PRODUCT as usize + slot))
    }

    pub fn of_inputs(inputs: Inputs) -> Taint {
        Taint::from_bits_retain(u64::from(inputs) << FIRST_INPUT)
    }

    pub fn inputs(self) -> Inputs {
        (self.bits() >> FIRST_INPUT) as Inputs
    }

    pub fn when(self, holds: bool) -> Taint {
        if holds { self } else { Taint::empty() }
    }
}
