//! What a path has assumed, as a list that forks share.

use super::{Poly, Sym};
use std::rc::Rc;

/// A point where two paths met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Junction(pub(crate) u32);

#[derive(Clone, Debug)]
pub enum Fact {
    /// A core (see [`Poly::core`]) lies in an inclusive range.
    Within(Poly, i64, i64),
    Differs(Poly, i64),
    /// The run came through the first, or the second, path of a junction.
    Took(Junction, bool),
    /// The run came through one of a junction's paths, which between them leave cases out, as after `a || b`.
    Either(Junction),
    /// Code that was not run may have refused some values of this number.
    Checked(Poly),
    /// Something happened that we cannot describe: a test of a float, or a call that may not return.
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct Facts(Option<Rc<Node>>);

#[derive(Debug)]
struct Node {
    fact: Fact,
    earlier: Facts,
    len: usize,
    /// A bit for each core that this fact or an earlier one is about. Most unknowns are in none.
    subjects: u128,
}

/// A longer path forgets nothing, but only this many of its latest facts are used to decide a test.
const CONSULTED: usize = 96;

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.len)
    }

    fn subjects(&self) -> u128 {
        self.0.as_ref().map_or(0, |node| node.subjects)
    }

    pub fn push(&mut self, fact: Fact) {
        let subject = match &fact {
            Fact::Within(core, ..) | Fact::Differs(core, _) => core.syms().last().map_or(0, bit),
            _ => 0,
        };
        let (len, subjects) = (self.len() + 1, self.subjects() | subject);
        self.0 = Some(Rc::new(Node { fact, earlier: Facts(self.0.take()), len, subjects }));
    }

    /// False if no fact is about a core whose last unknown this is.
    pub fn may_concern(&self, sym: Sym) -> bool {
        self.subjects() & bit(sym) != 0
    }

    /// Those that are consulted, the latest first.
    pub fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.all().take(CONSULTED)
    }

    pub fn all(&self) -> impl Iterator<Item = &Fact> {
        std::iter::successors(self.0.as_deref(), |node| node.earlier.0.as_deref()).map(|node| &node.fact)
    }

    /// Those added after `earlier`, the latest first.
    pub fn since(&self, earlier: &Facts) -> impl Iterator<Item = &Fact> {
        self.after(earlier.len())
    }

    /// Those that were added once there were this many.
    pub fn after(&self, count: usize) -> impl Iterator<Item = &Fact> {
        self.iter().take(self.len().saturating_sub(count))
    }

    pub fn is_same(&self, other: &Facts) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// What both had assumed before they forked.
    pub fn common(&self, other: &Facts) -> Facts {
        let (mut a, mut b) = (self, other);
        while !a.is_same(b) {
            let longer = if a.len() >= b.len() { &mut a } else { &mut b };
            let Some(node) = &longer.0 else { break };
            *longer = &node.earlier;
        }
        a.clone()
    }
}

fn bit(sym: Sym) -> u128 {
    1 << (sym.0 % u128::BITS)
}
