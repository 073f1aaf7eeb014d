//! Finding the pending work that a host access runs into.

use crate::finding::Blame;
use cuda_lint_flow::{Context, HostAccess, Work};

/// The latest of these that writes, or else reads, the bytes of the access.
pub(crate) fn conflict<'a>(
    access: &HostAccess,
    works: impl Iterator<Item = &'a Work>,
    writes: bool,
    context: &Context,
) -> Option<&'a Work> {
    let object = access.pointer.object;
    let extent = context.extent_of(access);
    works
        .filter(|work| {
            work.touches.iter().any(|touch| {
                touch.object == object
                    && touch.write == writes
                    && (writes || !touch.atomic)
                    && context.overlap(object, &touch.extent, &extent)
            })
        })
        .last()
}

pub(crate) fn blame(access: &HostAccess, work: &Work) -> Blame {
    Blame::of_object(&access.site, Some(&work.site), access.pointer.object)
}
