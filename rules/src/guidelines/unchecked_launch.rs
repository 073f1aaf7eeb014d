//! `unchecked-launch`

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Site, Slice, Slices};

/// No more are kept until one is checked.
const MAX_UNCHECKED: usize = 32;

pub(crate) struct Launches;

/// The launches whose error nothing has asked for.
#[derive(Clone, Default)]
struct Unchecked(Vec<Site>);

impl Slice for Unchecked {
    /// A check on either path counts.
    fn join(&mut self, other: &Self) {
        self.0.retain(|site| other.0.iter().any(|other| other.span == site.span));
    }
}

impl Checker for Launches {
    fn observe(&mut self, event: &Event, _: &Context, slices: &mut Slices) -> Vec<Report> {
        let unchecked = slices.get().map_or(&[][..], |it: &Unchecked| &it.0);
        match *event {
            Event::SilentLaunch(site) if unchecked.len() < MAX_UNCHECKED => {
                slices.update(|it: &mut Unchecked| it.0.push(site.clone()))
            }
            Event::ErrorAsked if !unchecked.is_empty() => slices.update(|it: &mut Unchecked| it.0.clear()),
            Event::Exit { .. } => return unchecked.iter().filter_map(report).collect(),
            _ => {}
        }
        Vec::new()
    }
}

fn report(launch: &Site) -> Option<Report> {
    Finding::new(
        Rule::UncheckedLaunch,
        Blame::at(launch),
        "nothing asks whether this launch succeeded",
        "a launch returns no status",
    )
    .explain("a launch that is refused does nothing, and says nothing", "check `cudaGetLastError()` after it")
}
