//! The phrases and labels that the kernel rules share.

use crate::{Diagnostic, Label, Rule};
use cuda_lint_ir::{Function, Program};
use cuda_lint_kernel::{Action, Assumed, Coordinates, Launch, Pick, Race, Use};
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Unit;
use std::rc::Rc;

pub(crate) struct Context<'a, 'p> {
    pub program: &'a Program<'a, 'p>,
    pub unit: &'a Unit<'p>,
    pub launch: &'a Launch,
    pub kernel: Rc<Function<'p>>,
}

pub(crate) fn label(span: Span, text: impl Into<String>) -> Label {
    Label { span, text: text.into() }
}

/// `7`, or `(7, 2)` where there is a second dimension.
pub(crate) fn spell(at: Coordinates) -> String {
    match at {
        [x, 0, 0] => x.to_string(),
        [x, y, 0] => format!("({x}, {y})"),
        [x, y, z] => format!("({x}, {y}, {z})"),
    }
}

/// `32 x 4`
fn dimensions(sizes: &[i64]) -> String {
    let used = sizes.iter().rposition(|size| *size != 1).unwrap_or(0);
    sizes[..=used].iter().map(i64::to_string).collect::<Vec<_>>().join(" x ")
}

/// "a, b and c"
fn listed(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn verb(action: Action) -> &'static str {
    match action {
        Action::Read => "reads",
        Action::Write => "writes",
        Action::Atomic => "atomically updates",
    }
}

/// "thread 1 reads `tile[0]`"
pub(crate) fn deed(by: &Use, element: &str) -> String {
    format!("thread {} {} `{element}`", spell(by.thread), verb(by.action))
}

/// "thread 1 reads `tile[0]`, which thread 0 writes"
pub(crate) fn witness(race: &Race) -> String {
    let also = if race.earlier.action == race.later.action { "also " } else { "" };
    let proviso = if race.by_data { "for some data, " } else { "" };
    let (thread, verb) = (spell(race.earlier.thread), verb(race.earlier.action));
    format!("{proviso}{}, which thread {thread} {also}{verb}", deed(&race.later, &race.element))
}

/// A pointer from a struct or from memory has no name.
pub(crate) fn named(name: Symbol) -> String {
    if name.is_empty() { "a buffer".into() } else { format!("`{name}`") }
}

/// ", when `m` and `n` are 1009", or nothing if no value was chosen.
pub(crate) fn when(picks: Vec<Pick>, block: Option<Coordinates>) -> String {
    let mut groups: Vec<(i64, Vec<String>)> = Vec::new();
    for pick in picks {
        let name = if pick.name.is_empty() { "a size".into() } else { format!("`{}`", pick.name) };
        match groups.iter_mut().find(|(value, _)| *value == pick.value) {
            Some((_, names)) if names.contains(&name) => {}
            Some((_, names)) => names.push(name),
            None => groups.push((pick.value, vec![name])),
        }
    }
    let values = groups
        .iter()
        .map(|(value, names)| format!("{} {} {value}", listed(names), if names.len() == 1 { "is" } else { "are" }));
    let block = block.map(|shape| format!("a block has {} threads", dimensions(&shape)));
    let clauses: Vec<_> = values.chain(block).collect();
    if clauses.is_empty() { String::new() } else { format!(", when {}", listed(&clauses)) }
}

impl<'a, 'p> Context<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, launch: &'a Launch) -> Self {
        Context { program, unit: program.unit, launch, kernel: program.function(launch.kernel) }
    }

    /// The launch is the first of its related places.
    pub fn diagnostic<const N: usize>(
        &self,
        rule: Rule,
        message: String,
        primary: Label,
        related: [Option<Label>; N],
        [symptom, help]: [&str; 2],
    ) -> Diagnostic {
        let mut related = Vec::from_iter(self.launch_label().into_iter().chain(related.into_iter().flatten()));
        related.dedup_by_key(|label| label.span);
        let (symptom, help) = (symptom.into(), help.into());
        Diagnostic {
            rule,
            message,
            primary,
            related,
            symptom,
            help,
            fix: None,
            consequences: Vec::new(),
            witness: None,
        }
    }

    /// An access, and the call that leads to it. A helper in another file serves other kernels too, so then the call
    /// comes first.
    pub fn places(&self, by: &Use, text: &str) -> (Label, Option<Label>) {
        match by.call.filter(|call| call.file != by.span.file) {
            Some(call) => (label(call, format!("{text}, in this call")), Some(label(by.span, text))),
            None => (label(by.span, text), self.call_label(by)),
        }
    }

    /// The call in the kernel's own body that leads to an access.
    pub fn call_label(&self, by: &Use) -> Option<Label> {
        Some(label(by.call.filter(|call| *call != by.span)?, "in this call"))
    }

    /// See [`when`].
    pub fn proviso(&self, assumed: &Assumed) -> String {
        let mut picks = self.launch.picks(assumed.inputs);
        picks.extend(&assumed.arguments);
        when(picks, assumed.block)
    }

    /// The same for a fault that rests on the host's picks alone.
    pub fn picks(&self, inputs: Inputs) -> String {
        when(self.launch.picks(inputs), None)
    }

    pub fn text(&self, span: Span) -> &str {
        let text = self.unit.project().sources().text(span.file).map_or("", |text| text.as_str());
        text.get(span.start as usize..span.end as usize).unwrap_or("")
    }

    pub fn launch_label(&self) -> Option<Label> {
        let sizes = |sizes: [Option<cuda_lint_kernel::Number>; 3]| {
            let known: Vec<_> =
                sizes.iter().map(|size| size.filter(|it| !it.guessed).map(|it| it.value)).collect::<Option<_>>()?;
            Some(dimensions(&known))
        };
        let text = match (sizes(self.launch.grid), sizes(self.launch.block)) {
            (Some(grid), Some(block)) => format!("launched here with a grid of {grid} and blocks of {block}"),
            (None, Some(block)) => format!("launched here with blocks of {block}"),
            _ => "launched here".into(),
        };
        Some(label(self.launch.span?, text))
    }

    /// The later access of a race. A helper in another file serves other kernels too, so there it is the call.
    pub fn race_place(&self, race: &Race) -> Label {
        let deed = deed(&race.later, &race.element);
        match race.later.call.filter(|call| call.file != race.later.span.file) {
            Some(call) => label(call, format!("{deed} in this call")),
            None => label(race.later.span, format!("{deed} here")),
        }
    }

    /// The launch and the earlier access of a race, and the calls that lead to both accesses.
    pub fn race_labels(&self, race: &Race, earlier: String) -> Vec<Label> {
        let call = |by: &Use| self.call_label(by);
        let later_call = match race.later.call {
            Some(call) if call.file != race.later.span.file => {
                Some(label(race.later.span, format!("{} here", deed(&race.later, &race.element))))
            }
            _ => call(&race.later).filter(|_| race.later.call != race.earlier.call),
        };
        let labels = [
            self.launch_label(),
            call(&race.earlier).filter(|call| call.span != self.race_place(race).span),
            Some(label(race.earlier.span, earlier)),
            later_call,
        ];
        let mut labels = Vec::from_iter(labels.into_iter().flatten());
        for span in race.accessors.into_iter().flatten() {
            if span != self.race_place(race).span && labels.iter().all(|other| other.span != span) {
                labels.push(label(span, "through this call"));
            }
        }
        labels
    }
}
