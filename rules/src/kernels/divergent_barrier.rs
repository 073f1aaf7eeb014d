//! A barrier that some threads skip while others depend on them.

use super::wording::{Context, deed, label, spell, witness};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Coordinates, Input, Race};
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::visit_functions;

pub(super) fn skipped_barrier(context: &Context, race: &Race, barrier: Span, absent: Coordinates) -> Diagnostic {
    let message = format!("thread {} skips this barrier, so nothing orders it when {}", spell(absent), witness(race));
    let earlier = format!("{} here", deed(&race.earlier, &race.element));
    let symptom = "the result is wrong on some runs with no error, or the kernel hangs";
    report(context, race, (barrier, absent), [message, earlier], symptom)
}

pub(super) fn skipped_write(context: &Context, race: &Race, barrier: Span) -> Diagnostic {
    let (absent, element) = (spell(race.earlier.thread), &race.element);
    let reader = spell(race.later.thread);
    let message =
        format!("thread {absent} skips this barrier and its store to `{element}`, which thread {reader} then reads");
    let earlier = format!("thread {absent} would write `{element}` here");
    let symptom = "the other threads read what happens to be in shared memory, with no error";
    report(context, race, (barrier, race.earlier.thread), [message, earlier], symptom)
}

fn report(
    context: &Context,
    race: &Race,
    (barrier, absent): (Span, Coordinates),
    [message, earlier]: [String; 2],
    symptom: &str,
) -> Diagnostic {
    let mut related = context.race_labels(race, earlier);
    related.push(context.race_place(race));
    Diagnostic {
        rule: Rule::DivergentBarrier,
        message,
        primary: label(barrier, format!("thread {} does not get here", spell(absent))),
        related,
        symptom: symptom.into(),
        help: "let every thread do its share and reach the barrier, and guard only the accesses that need it".into(),
        fix: None,
    }
}

/// Whether the launch has picked sizes, and the function that makes it is first called further down its file.
/// Functions run in source order, so that function runs on its own first, with sizes that no caller need pass.
pub(super) fn awaits_caller(context: &Context) -> bool {
    let has_picks = context.launch.args.iter().any(|arg| matches!(arg, Input::Int(number) if number.guessed));
    let Some(span) = context.launch.span.filter(|_| has_picks) else { return false };
    let Ok(parsed) = context.unit.project().parsed(span.file, View::Host) else { return false };
    let (mut launcher, mut is_called) = (None, false);
    visit_functions(&parsed.outline.items, &mut |function| match (&function.body, launcher) {
        (Some(body), None) if body.span().contains(span) => launcher = Some(function.name.last().name),
        (Some(body), Some(name)) => is_called |= body.identifiers().contains(&name),
        _ => {}
    });
    is_called
}

#[cfg(test)]
mod tests {
    use crate::kernels::KernelChecker;
    use cuda_lint_kernel::{Input, Launch, Number};
    use cuda_lint_preprocess::Sources;
    use cuda_lint_sema::{Project, Unit};

    /// The number of findings for each of two launches from `run`, with a size that was picked.
    fn findings(rest: &str) -> [usize; 2] {
        let text = "__global__ void k(float* g, int n) {
            __shared__ float s[128];
            if (threadIdx.x >= n) return;
            s[threadIdx.x] = g[threadIdx.x];
            __syncthreads();
            g[threadIdx.x] = s[127 - threadIdx.x];
        }
        void run(float* g, int n) { k<<<1, 128>>>(g, n); }"
            .to_string()
            + rest;
        let sources = Sources::from_memory(&[("/test.cu", &text)]);
        let (project, file) = (Project::new(&sources, &[]), sources.files()[0]);
        let unit = Unit::new(&project, file);
        let functions = unit.functions_of(file, &mut |_| true);
        let flat = |x| [x, 1, 1].map(|value| Some(Number { value, guessed: false }));
        let launch = Launch {
            kernel: functions[0].clone(),
            span: functions[1].function.body.as_ref().map(|body| body.span()),
            grid: flat(1),
            block: flat(128),
            shared_bytes: None,
            args: vec![Input::Unknown, Input::Int(Number { value: 101, guessed: true })],
        };
        let mut checker = KernelChecker::default();
        [(); 2].map(|()| checker.check(&unit, &launch).len())
    }

    #[test]
    fn picked_size_counts_only_once_a_caller_has_passed_it() {
        assert_eq!(findings(""), [1, 0]);
        assert_eq!(findings("void outer(float* g, int n) { run(g, n); }"), [0, 1]);
    }
}
