//! The pointers that an event uses, for the rules that treat all uses alike.

use cuda_lint_host::{Event, Pointer, Site};
use cuda_lint_preprocess::Symbol;
use smallvec::{SmallVec, smallvec};

pub(crate) struct Use<'a> {
    pub pointer: &'a Pointer,
    /// Where the pointer is written.
    pub site: Site,
    /// The function or kernel; none for the host's own access.
    pub by: Option<Symbol>,
    pub on_host: bool,
    pub in_kernel: bool,
}

pub(crate) fn uses<'a>(event: &Event<'a>) -> SmallVec<[Use<'a>; 2]> {
    match *event {
        Event::HostAccess(access) => smallvec![Use {
            pointer: &access.pointer,
            site: access.site.clone(),
            by: access.through,
            on_host: true,
            in_kernel: false,
        }],
        Event::Transfer(transfer) => {
            let each = |buffer: &'a cuda_lint_host::Buffer| {
                let site = transfer.site.at(buffer.argument.span);
                Some(Use {
                    pointer: buffer.pointer()?,
                    site,
                    by: Some(transfer.function),
                    on_host: transfer.on_host,
                    in_kernel: false,
                })
            };
            transfer.buffers().filter_map(each).collect()
        }
        Event::DeviceUse(used) => {
            let site = used.site.at(used.argument.span);
            used.value
                .as_pointer()
                .map(|pointer| Use { pointer, site, by: Some(used.function), on_host: false, in_kernel: true })
                .into_iter()
                .collect()
        }
        _ => SmallVec::new(),
    }
}
