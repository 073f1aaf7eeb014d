//! Finding the pending work that a host access runs into.

use crate::finding::Blame;
use cuda_lint_host::{Context, HostAccess, Space, Work};

/// Whether the GPU works on the memory itself, and not on a staged copy, while the host does not mean to poll it.
pub(crate) fn is_exposed(access: &HostAccess, context: &Context) -> bool {
    let id = access.pointer.object;
    !access.volatile
        && (matches!(context.object(id).space, Space::Pinned | Space::Managed) || context.usage(id).registered)
}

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
