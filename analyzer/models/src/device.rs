//! The words of the tables that say what a function does among a kernel's threads.

use crate::vocabulary::vocabulary;

vocabulary!(DeviceEffect {
    /// Waits for all threads of the block.
    Barrier = "barrier",
    /// May wait for any of the block's threads.
    PossibleBarrier = "possible-barrier",
    /// Waits for the lanes of its warp.
    WarpBarrier = "warp-barrier",
    /// Keeps the compiler from moving or dropping accesses across it.
    Fence = "fence",
    /// One of CUB's: waits for the block, but may still use its first argument, the storage, when other warps return.
    Collective = "collective",

    /// The shuffles take a value, a lane or a distance, and perhaps a width.
    Shuffle = "shuffle",
    ShuffleUp = "shuffle-up",
    ShuffleDown = "shuffle-down",
    ShuffleXor = "shuffle-xor",
    Ballot = "ballot",
    VoteAny = "vote-any",
    VoteAll = "vote-all",
    /// Waits for the lanes of its warp, and computes its result from their first arguments.
    Exchange = "exchange",
    ActiveMask = "active-mask",
    /// The thread's number in its block.
    ThreadRank = "thread-rank",

    /// An atomic that can take a lock.
    Lock = "lock",
    /// Stores its second argument where its first points.
    Store = "store",
    /// Starts one thread's copy to where its first argument points.
    CopyAsync = "copy-async",
    /// Closes a group of the thread's copies.
    CommitCopies = "commit-copies",
    /// Waits until no more of the thread's groups are incomplete than its argument says; with none, for all copies.
    WaitForCopies = "wait-for-copies",
    /// Its result is the address of its argument in another form.
    Address = "address",
    /// A warp reads a tile: a fragment, a pointer and a pitch.
    LoadMatrix = "load-matrix",
    /// A warp writes a tile: a pointer, a fragment and a pitch.
    StoreMatrix = "store-matrix",
    /// Its result comes from memory or from the hardware, and may differ between threads.
    Fetch = "fetch",
    /// One axis of a view is indexed: its data, the index and the axis's length.
    Subscript = "subscript",

    Multiply = "multiply",
    Absolute = "absolute",
    /// The lesser or the greater of two floating-point numbers.
    Extreme = "extreme",
    CountBits = "count-bits",
    FirstBit = "first-bit",
    LeadingZeros = "leading-zeros",
    ReverseBits = "reverse-bits",
});

impl DeviceEffect {
    /// How many arguments it uses, after any mask.
    pub fn arity(self) -> usize {
        use DeviceEffect::*;
        match self {
            Barrier | PossibleBarrier | WarpBarrier | Fence | ActiveMask | ThreadRank | Fetch => 0,
            CommitCopies | WaitForCopies => 0,
            Address => 1,
            Collective | Ballot | VoteAny | VoteAll | Exchange | Lock | CopyAsync => 1,
            Absolute | CountBits | FirstBit | LeadingZeros | ReverseBits => 1,
            Shuffle | ShuffleUp | ShuffleDown | ShuffleXor | Store | Multiply | Extreme => 2,
            LoadMatrix | StoreMatrix | Subscript => 3,
        }
    }

    pub fn is_shuffle(self) -> bool {
        use DeviceEffect::*;
        matches!(self, Shuffle | ShuffleUp | ShuffleDown | ShuffleXor)
    }

    /// Whether the lanes of a warp pass values to each other in it.
    pub fn is_exchange(self) -> bool {
        use DeviceEffect::*;
        self.is_shuffle() || matches!(self, Ballot | VoteAny | VoteAll | Exchange)
    }
}

/// Checks the device's words of a line against its roles.
pub(crate) fn check(effect: Option<DeviceEffect>, is_masked: bool, roles: usize) -> Result<(), String> {
    let needed = effect.map_or(0, DeviceEffect::arity) + usize::from(is_masked);
    match effect {
        _ if is_masked && !effect.is_some_and(DeviceEffect::is_exchange) => Err("only an exchange is `masked`".into()),
        Some(effect) if roles < needed => Err(format!("{effect:?} needs {needed} arguments")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use crate::{DeviceEffect, Effect, Models};

    #[test]
    fn a_line_has_an_effect_for_each_side() {
        let models = Models::default();
        let swap = models.get("atomicCAS_block".into()).unwrap();
        assert_eq!((swap.effect, swap.device), (Effect::Atomic, Some(DeviceEffect::Lock)));
    }

    #[test]
    fn words_that_do_not_fit_are_refused() {
        let error = |line| Models::default().describe(line).unwrap_err();
        assert!(error("f(_, _) plain shuffle masked").contains("needs 3 arguments"));
        assert!(error("f(_) plain barrier masked").contains("only an exchange"));
        assert!(error("f() plain barrier fence").contains("`fence`"));
    }
}
