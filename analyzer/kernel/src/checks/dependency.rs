//! Global memory that a kernel uses before it waits for the grid that it depends on.

use super::Access;
use crate::fault::EarlyAccess;
use crate::state::State;
use crate::values::{Mask, Space};
use cuda_lint_preprocess::Span;

#[derive(Default)]
pub struct Dependency {
    pub found: Option<EarlyAccess>,
    /// The first access, and the threads that made it.
    first: Option<(EarlyAccess, Mask)>,
    has_waited: bool,
}

impl Dependency {
    /// Of global memory.
    #[inline]
    pub fn access(&mut self, state: &State, access: &Access) {
        if self.first.is_none()
            && !self.has_waited
            && access.object.space != Space::Static
            && let Some(thread) = state.paths.active().first()
        {
            let (name, span) = (state.memory[access.object].name, state.callers.blame(access.span));
            let early = EarlyAccess { name, by: state.use_by(thread, access.action, span), wait: span };
            self.first = Some((early, *state.paths.active()));
        }
    }

    /// `griddepcontrol.wait`. Threads that take no part in it may be held back in other ways.
    pub fn wait(&mut self, state: &State, span: Span) {
        self.has_waited = true;
        if let Some((early, threads)) = self.first.take()
            && !(threads & *state.paths.active()).is_empty()
        {
            self.found = Some(EarlyAccess { wait: state.callers.outermost.unwrap_or(span), ..early });
        }
    }
}
