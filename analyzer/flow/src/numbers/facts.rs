//! What a path has assumed, as a list that forks share.

use super::Poly;
use std::rc::Rc;

/// A point where two paths met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Junction(pub(super) u32);

#[derive(Clone, Debug)]
pub enum Fact {
    /// A core (see [`Poly::core`]) lies in an inclusive range.
    Within(Poly, i64, i64),
    Differs(Poly, i64),
    /// The run came through the first, or the second, path of a junction.
    Took(Junction, bool),
    /// Something happened that we cannot describe: a test of a float, or a call that may not return.
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct Facts(Option<Rc<(Fact, Facts, usize)>>);

/// A longer path forgets nothing, but only this many of its latest facts are consulted.
const CONSULTED: usize = 96;

impl Facts {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.2)
    }

    pub fn push(&mut self, fact: Fact) {
        let len = self.len() + 1;
        self.0 = Some(Rc::new((fact, Facts(self.0.take()), len)));
    }

    /// The latest first.
    pub fn iter(&self) -> impl Iterator<Item = &Fact> {
        std::iter::successors(self.0.as_deref(), |node| node.1.0.as_deref()).map(|node| &node.0).take(CONSULTED)
    }

    /// Those added after `earlier`, the latest first.
    pub fn since(&self, earlier: &Facts) -> impl Iterator<Item = &Fact> {
        self.iter().take(self.len().saturating_sub(earlier.len()))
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
            *longer = &node.1;
        }
        a.clone()
    }
}
