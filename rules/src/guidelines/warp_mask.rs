//! A shuffle or vote with a bad width, or a mask that does not match the threads that reach it.

use crate::kernels::wording::{Context, label, spell};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::MaskFault;
use cuda_lint_preprocess::Span;

pub(crate) fn report(context: &Context, call: Span, name: &str, fault: &MaskFault) -> Diagnostic {
    let from_vote = "take the mask from `__ballot_sync` before the branch, or let the whole warp make the call";
    let (message, help) = match *fault {
        MaskFault::Width(width) => {
            (format!("the width of `{name}` is {width}, which is not a power of two up to 32"), "use 2, 4, 8, 16 or 32")
        }
        MaskFault::LeftOut { thread, mask } => {
            (format!("thread {} calls `{name}`, but the mask {mask:#x} leaves it out", spell(thread)), from_vote)
        }
        MaskFault::Absent { thread, mask } => (
            format!("the mask {mask:#x} names thread {}, which does not reach this `{name}`", spell(thread)),
            from_vote,
        ),
        MaskFault::Missing { thread, threads } => (
            format!(
                "`{name}` gives thread {} the value of a lane that a block of {threads} threads does not have{}",
                spell(thread),
                context.picks(context.launch.inputs_of(context.launch.block))
            ),
            "round the block up to whole warps, or discard what comes from beyond its end",
        ),
        MaskFault::Exited { thread, inputs } => (
            format!(
                "`{name}` gives thread {} the value of a lane that has returned{}",
                spell(thread),
                context.picks(inputs)
            ),
            "let the spare threads take part with a neutral value, and guard only their accesses",
        ),
        MaskFault::Uneven([first, second]) => (
            format!(
                "the mask of `{name}` names the whole warp, but for some data thread {} leaves this loop before thread {}",
                spell(first),
                spell(second)
            ),
            "let the warp loop until all its lanes are done, as with `__any_sync`, or name only the lanes that loop together",
        ),
    };
    Diagnostic {
        rule: Rule::WarpMask,
        message,
        primary: label(call, "the result is undefined"),
        related: context.launch_label().into_iter().collect(),
        symptom: "the call may give a right value, give a wrong one, or hang the warp".into(),
        help: help.into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
