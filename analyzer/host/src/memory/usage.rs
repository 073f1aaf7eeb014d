//! What a path may have done with an object.

use crate::site::Site;
use cuda_lint_preprocess::Span;
use std::rc::Rc;

/// Only this many of an object's latest transfers are kept.
const MAX_TRANSFERS: usize = 8;

/// Each flag is set if it holds on any of the paths that were joined.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Code that we do not see may hold a pointer to it.
    pub escaped: bool,
    /// It may have been given one. Otherwise the pointer has only been put where such code could come to read it.
    pub(crate) handed_on: bool,
    pub written: bool,
    /// Something other than a memset has written it.
    pub filled: bool,
    /// Nothing that a kernel wrote in it is still unread.
    pub consumed: bool,
    /// `cudaHostRegister` has pinned it.
    pub registered: bool,
    /// A CUDA call has used it.
    pub transferred: bool,
    history: Option<Rc<History>>,
}

#[derive(Clone, Debug, Default)]
struct History {
    transfers: Vec<Span>,
    shallow_copy: Option<Site>,
}

impl Usage {
    /// The latest copies and memsets that have named it, the current one last.
    pub fn transfers(&self) -> &[Span] {
        self.history.as_ref().map_or(&[], |history| &history.transfers)
    }

    /// Where an object that owns it was copied member by member.
    pub fn shallow_copy(&self) -> Option<&Site> {
        self.history.as_ref()?.shallow_copy.as_ref()
    }

    pub(crate) fn note_transfer(&mut self, span: Span) {
        let transfers = &mut Rc::make_mut(self.history.get_or_insert_default()).transfers;
        transfers.drain(..transfers.len().saturating_sub(MAX_TRANSFERS - 1));
        transfers.push(span);
    }

    pub(crate) fn note_shallow_copy(&mut self, site: Site) {
        Rc::make_mut(self.history.get_or_insert_default()).shallow_copy = Some(site);
    }

    pub(crate) fn write(&mut self) {
        (self.written, self.filled) = (true, true);
    }

    pub(crate) fn escape(&mut self) {
        self.write();
        (self.escaped, self.handed_on, self.consumed) = (true, true, true);
    }

    fn flags(&self) -> [bool; 7] {
        [self.escaped, self.handed_on, self.written, self.filled, self.consumed, self.registered, self.transferred]
    }

    pub(crate) fn is_same(&self, other: &Usage) -> bool {
        self.flags() == other.flags() && self.history.as_ref().map(Rc::as_ptr) == other.history.as_ref().map(Rc::as_ptr)
    }

    pub(crate) fn join(&mut self, other: &Usage) {
        let (own, others) = (self.flags(), other.flags());
        [self.escaped, self.handed_on, self.written, self.filled, self.consumed, self.registered, self.transferred] =
            std::array::from_fn(|at| own[at] || others[at]);
        let says = |usage: &Usage| (usage.shallow_copy().is_some(), usage.transfers().len());
        if says(other) > says(self) {
            self.history = other.history.clone();
        }
    }
}
