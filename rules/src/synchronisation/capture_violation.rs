//! `capture-violation`

use crate::finding::{Blame, Finding, memory};
use crate::{Report, Rule};
use cuda_lint_host::{CaptureFault, Context, Event, Refusal};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Capture(anchor, fault) = *event else { return None };
    match fault {
        CaptureFault::Refused { site, function, why } => {
            let (does, symptom, help) = describe(why);
            let message = format!("`{function}` {does}");
            Finding::new(Rule::CaptureViolation, Blame::at(site), message, "this cannot be part of the graph")
                .related(anchor, "the capture begins here")
                .explain(symptom, help)
        }
        CaptureFault::Unjoined { work, ended } => Finding::new(
            Rule::CaptureViolation,
            Blame::at(ended),
            format!("the capture ends before the stream of `{}` has joined it again", work.name),
            "this stream has not waited for the other",
        )
        .related(anchor, "the capture begins here")
        .work(work, "is on a stream that was forked from it")
        .explain(
            "the call fails with `cudaErrorStreamCaptureUnjoined`, and gives no graph",
            "record an event after that work, and make the first stream wait for it",
        ),
        CaptureFault::Gone { work, object: id } => {
            let object = context.object(id);
            let message = format!("the graph keeps a pointer to {} that is gone by its launch", memory(object.space));
            let label = format!("each launch runs this `{}` again, with the same pointer", work.name);
            let finding = Finding::new(Rule::CaptureViolation, Blame::at(&work.site), message, label).origin(object);
            match context.freed(id) {
                Some(freed) => finding.related(&freed.site, "it is freed here"),
                None => finding,
            }
            .related(anchor, "it is gone by here")
            .explain(
                "the graph uses whatever lies there now, or fails with `cudaErrorIllegalAddress`",
                "keep the memory for as long as the graph is launched",
            )
        }
    }
}

/// What the call does, the symptom and the help.
fn describe(why: Refusal) -> (&'static str, &'static str, &'static str) {
    const UNSUPPORTED: &str = "the call fails with `cudaErrorStreamCaptureUnsupported`, and the capture is lost";
    match why {
        Refusal::Allocates => (
            "is not allowed while a stream is being captured",
            UNSUPPORTED,
            "call it outside the capture, or use `cudaMallocAsync` and `cudaFreeAsync`",
        ),
        Refusal::Waits => (
            "waits for the GPU while a stream is being captured",
            UNSUPPORTED,
            "wait after the graph is launched instead",
        ),
        Refusal::UsesLegacyStream => (
            "uses the default stream while a blocking stream is being captured",
            "the call fails with `cudaErrorStreamCaptureImplicit`, and the capture is lost",
            "give it the captured stream, in its `Async` form if it has one",
        ),
        Refusal::Escapes => (
            "shares a buffer with captured work, but is on a stream outside the capture",
            "it runs once, at once, and launches of the graph leave it out, with no error",
            "give it the captured stream, or fork its stream from that with an event",
        ),
    }
}
