//! `wrong-device`

use crate::finding::{Blame, Finding, quote};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, ObjectId, Poly, Site, Slices, Space};
use cuda_lint_ir::BinaryOp;
use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Devices {
    /// Where each buffer from outside was first used under a device that the run chose.
    first_uses: FxHashMap<ObjectId, (Poly, Site)>,
    has_reported: bool,
}

impl Checker for Devices {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        let found = if self.has_reported { None } else { self.check(event, context) };
        self.has_reported |= found.is_some();
        Vec::from_iter(found)
    }
}

/// Whether the program that this code belongs to may let one device reach another's memory.
fn may_have_peers(context: &Context) -> bool {
    let (project, root) = (context.unit().project(), context.unit().root());
    let names =
        ["cudaDeviceEnablePeerAccess", "cuCtxEnablePeerAccess", "hipDeviceEnablePeerAccess", "cudaMemPoolSetAccess"];
    let mut files = names.iter().flat_map(|name| project.sources().files_mentioning((*name).into()));
    files.any(|file| *file == root || !project.defines_main(*file))
}

impl Devices {
    fn check(&mut self, event: &Event, context: &Context) -> Option<Report> {
        let differs = |a: &Poly, b: &Poly| context.holds(a, BinaryOp::Ne, b);
        match *event {
            Event::HandleUse(used) => {
                let object = context.object(used.argument.value.as_pointer()?.object);
                differs(object.placed_on()?, used.device.as_ref()?).then_some(())?;
                let noun = object.handle_kind()?.noun();
                finding(&used.site.at(used.argument.span), used.function, noun, context).origin(object).explain(
                    "the call fails with `cudaErrorInvalidResourceHandle`",
                    format!("call `cudaSetDevice` with the {noun}'s device first, or make one for each device"),
                )
            }
            Event::DeviceUse(used) if used.access.is_some() => {
                let (id, current) = (used.value.as_pointer()?.object, context.device()?);
                let (object, site) = (context.object(id), used.site.at(used.argument.span));
                (object.space == Space::Device && object.tensor.is_none()).then_some(())?;
                let (home, first) = match object.placed_on() {
                    Some(home) => (home.clone(), None),
                    None if object.distinct => return None,
                    None => {
                        let (home, first) = self.first_uses.entry(id).or_insert((current.clone(), site.clone()));
                        (home.clone(), Some(first.clone()))
                    }
                };
                (differs(&home, &current) && !may_have_peers(context)).then_some(())?;
                let finding = finding(&site, used.function, "memory", context).origin(object);
                match first {
                    Some(first) => finding.related(&first, "it is used here under another device"),
                    None => finding,
                }
                .explain(
                    "with no peer access, the kernel fails with `cudaErrorIllegalAddress`",
                    "give each device its own copy, or call `cudaDeviceEnablePeerAccess`",
                )
            }
            _ => None,
        }
    }
}

fn finding(site: &Site, function: Symbol, noun: &str, context: &Context) -> Finding {
    let blame = Blame::at(site);
    let name = quote(context, blame.span, "its argument");
    let message = format!("`{function}` uses {name} on another device than the one that its {noun} belongs to");
    Finding::new(Rule::WrongDevice, blame, message, "another device is current")
}
