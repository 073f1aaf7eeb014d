//! A 32-bit product that nothing bounds, as an offset or a size.

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::kernels::wording::{Context, label};
use crate::{Diagnostic, Report, Rule};
use cuda_lint_host::{Event, Site, Slices};
use cuda_lint_kernel::{Overflow, OverflowKind};
use cuda_lint_preprocess::Span;

/// The host's allocations.
#[derive(Default)]
pub(crate) struct Sizes {
    has_reported: bool,
    wrapped: Vec<Span>,
}

impl Checker for Sizes {
    fn observe(&mut self, event: &Event, context: &cuda_lint_host::Context, _: &mut Slices) -> Vec<Report> {
        if let Event::NarrowCount { launch, cut } = *event
            && !self.has_reported
            && context.entry().body.is_some_and(|body| body.contains(cut))
        {
            self.has_reported = true;
            return of_count(launch, cut).into_iter().collect();
        }
        let Event::NarrowSize { allocation, product, wraps } = *event else { return Vec::new() };
        // A callee's products are judged in its own run, unless the caller's numbers make them wrap.
        let is_own = context.entry().body.is_some_and(|body| body.contains(product));
        let is_new = if wraps { !self.wrapped.contains(&product) } else { is_own && !self.has_reported };
        self.has_reported |= is_new && !wraps;
        self.wrapped.extend(wraps.then_some(product));
        is_new.then(|| of_size(allocation, product, wraps)).flatten().into_iter().collect()
    }
}

fn of_count(launch: &Site, cut: Span) -> Option<Report> {
    let message = "a kernel gets this tensor's count of elements in 32 bits, and nothing bounds it";
    Finding::new(Rule::NarrowIndex, Blame::at(&Site { span: cut, call: None }), message, "cut from 64 bits")
        .related(launch, "launched here")
        .explain(
            "past 2³¹ elements the count wraps, and the kernel leaves elements out or runs past the end",
            "keep the count in an `int64_t`, or refuse such tensors before the launch",
        )
}

/// A size that is known to wrap is an `index-overflow`.
fn of_size(allocation: &Site, product: Span, wraps: bool) -> Option<Report> {
    let (rule, message) = match wraps {
        true => (Rule::IndexOverflow, "this allocation's size comes from a 32-bit product, which wraps"),
        false => {
            (Rule::NarrowIndex, "this allocation's size comes from a 32-bit product of two numbers that nothing bounds")
        }
    };
    let blame = Blame::climb(allocation, |call| {
        call.callee.body.filter(|body| !body.contains(product)).map(|_| call.site.span)
    });
    Finding::new(rule, blame, message, "the size can wrap")
        .related(&Site { span: product, call: None }, "multiplied in 32 bits")
        .explain(
            "past 2³¹ elements the allocation fails, or is too small for what is then written to it",
            "cast the first factor to `size_t`",
        )
}

pub(crate) fn of_counter(context: &Context, test: Span) -> Diagnostic {
    context.diagnostic(
        Rule::NarrowIndex,
        "this loop counts in 32 bits up to a 64-bit bound that nothing limits".into(),
        label(test, "the counter can wrap first"),
        [],
        [
            "past 2³¹ elements, the loop never ends or fails with `cudaErrorIllegalAddress`",
            "give the counter the type of the bound",
        ],
    )
}

pub(crate) fn in_kernel(context: &Context, overflow: &Overflow) -> Diagnostic {
    let message = match overflow.kind {
        OverflowKind::Late => {
            "this offset comes from a thread index that is multiplied in 32 bits, and only then meets 64"
        }
        _ => "this offset comes from a 32-bit product of two numbers that nothing bounds",
    };
    context.diagnostic(
        Rule::NarrowIndex,
        message.into(),
        label(overflow.access, "the offset can wrap"),
        [Some(label(overflow.product, "multiplied in 32 bits"))],
        [
            "past 2³¹ elements, threads use the wrong one or fail with `cudaErrorIllegalAddress`",
            "cast one factor to `size_t` before the multiplication, or refuse such sizes before the launch",
        ],
    )
}
