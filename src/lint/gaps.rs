//! Gives the analysis's account of itself its places.

use super::resolve::Resolver;
use crate::coverage::{Coverage, Function, Gap, Kernel};
use cuda_lint_preprocess::Span;
use cuda_lint_rules::Skipped;
use cuda_lint_rules::coverage::{self as found, Reason};

pub fn resolve(found: found::Coverage, resolver: &mut Resolver, coverage: &mut Coverage) {
    for (span, kernel) in found.kernels {
        let Some(function) = function(&kernel.name, span, resolver) else { continue };
        coverage.gaps.extend(kernel.gaps.iter().flat_map(|(at, reason)| gap(*at, *reason, Some(&function), resolver)));
        let mut launches = Vec::from_iter(kernel.launches.iter().filter_map(|at| Some(resolver.span(*at)?.visible())));
        launches.sort_by(|a, b| a.order().cmp(&b.order()));
        launches.dedup_by(|a, b| a.order() == b.order());
        coverage.kernels.push(Kernel { function, basis: kernel.basis, launches });
    }
    for found::Gap { function: within, span, reason } in found.gaps {
        let within = within.and_then(|(name, span)| function(&name, span, resolver));
        coverage.gaps.extend(gap(span, reason, within.as_ref(), resolver));
    }
}

pub fn of_skipped(skipped: &Skipped, resolver: &mut Resolver) -> Gap {
    let Some(function) = skipped.function.as_ref().and_then(|(name, span)| function(name, *span, resolver)) else {
        return Gap::of_file(resolver.home(skipped.file), skipped.reason.clone());
    };
    let help = match skipped.reason.contains("limit") {
        true => "split the function",
        false => "if it uses a macro from a missing header, give that with -I or -D",
    };
    let gap = Gap::at(&function.place, ["function", "", help]);
    Gap { reason: skipped.reason.clone(), within: Some(function), ..gap }
}

fn function(name: &str, span: Span, resolver: &mut Resolver) -> Option<Function> {
    Some(Function { name: name.into(), place: resolver.span(span)?.visible() })
}

/// One within our own models is put at its function.
fn gap(span: Span, reason: Reason, within: Option<&Function>, resolver: &mut Resolver) -> Option<Gap> {
    let place = resolver.span(span).or_else(|| Some(within?.place.clone()))?;
    let name = reason.name().map(|name| name.to_string());
    Some(Gap { name, within: within.cloned(), ..Gap::at(&place, reason.words()) })
}
