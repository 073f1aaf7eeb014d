//! A finding's witness as data: a whole launch that shows its fault.

mod names;
mod values;
mod waits;

pub use cuda_lint_kernel::Storage;

use cuda_lint_ir::Program;
use cuda_lint_kernel::{Fault, Found, Input, Launch, Number, OverflowKind, RaceKind, Root};
use cuda_lint_preprocess::{FileId, Span};
use values::Describer;

#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// With its namespaces.
    pub kernel: String,
    /// None if the kernel is not in sight.
    pub home: Option<Home>,
    pub template_arguments: Vec<TemplateArgument>,
    pub grid: [i64; 3],
    pub block: [i64; 3],
    /// None if the fault shows with any size that is enough.
    pub shared_bytes: Option<i64>,
    /// The block in which the fault shows. None if no thread had to run.
    pub block_index: Option<[i64; 3]>,
    pub arguments: Vec<Named>,
    /// The device and constant variables whose contents the path needs.
    pub variables: Vec<Named>,
    /// What an index leaves, if that is the fault.
    pub overrun: Option<Overrun>,
    /// The two accesses of a race, or the one that is at fault.
    pub accesses: Vec<Span>,
    /// The kernel may spin or deadlock.
    pub may_hang: bool,
}

#[derive(Clone, Debug)]
pub struct Overrun {
    pub storage: Storage,
    pub name: String,
    /// In bytes. The offset is None if any is too far.
    pub size: i64,
    pub offset: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Home {
    /// The kernel's name in its definition.
    pub kernel: Span,
    /// The file whose analysis made the launch, and whose includes it saw.
    pub unit: FileId,
}

#[derive(Clone, Debug)]
pub struct TemplateArgument {
    pub name: String,
    /// Of a value; None for a type.
    pub ty: Option<String>,
    /// As C++. None if the fault shows with any.
    pub value: Option<String>,
}

/// An argument or a variable.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub ty: String,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// The fault does not depend on it.
    Any,
    Integer {
        value: i64,
        /// The code allows others too.
        is_chosen: bool,
    },
    Null,
    Pointer {
        /// Equal for pointers into one allocation.
        buffer: usize,
        /// In bytes. The size is None if the fault shows with any that is enough.
        offset: i64,
        size: Option<i64>,
        contents: Vec<Part>,
    },
    /// A class or an array.
    Parts(Vec<Part>),
    /// By its name; None for a lambda.
    Function(Option<String>),
}

/// A scalar within a class or an array, or behind a pointer.
#[derive(Clone, Debug)]
pub struct Part {
    /// Such as `.sizes[2]`. None if the kernel reads the bytes as another type than they are declared with.
    pub path: Option<String>,
    pub offset: i64,
    pub bytes: u64,
    pub value: Value,
}

/// `found` is None for a launch that is refused.
pub(crate) fn of_launch(program: &Program, launch: &Launch, found: Option<&Found>) -> Box<Witness> {
    let (unit, kernel, choices) = (program.unit, program.function(launch.kernel), found.map(|it| &*it.choices));
    let mut describer = Describer::new(program, choices);
    let written = kernel.instance().map_or(&[][..], |it| &it.function.params);
    let argument = |(index, ty): (usize, &_)| Named {
        name: written.get(index).filter(|it| !it.pack).map_or(String::new(), |it| it.name.to_string()),
        ty: names::of_type(unit, *ty).unwrap_or_else(|| unit.spell(*ty)),
        value: describer.root(Root::Argument(index), *ty, launch.args.get(index).unwrap_or(&Input::Unknown)),
    };
    let arguments = kernel.params.iter().enumerate().map(argument).collect();
    let mut roots = Vec::from_iter(choices.iter().flat_map(|it| &it.values).map(|it| it.location.root));
    roots.dedup();
    let variable = |root| {
        let Root::Variable { namespace, name, ty } = root else { return None };
        let value = describer.root(root, ty, &Input::Unknown);
        Some(Named { name: names::qualified(namespace, name), ty: unit.spell(ty), value })
    };
    let variables = roots.into_iter().filter_map(variable).collect();
    let stated = |sizes: [Option<Number>; 3]| sizes.map(|size| size.map_or(1, |size| size.value));
    let fault = found.map(|it| &it.fault);
    Box::new(Witness {
        kernel: kernel.instance().map_or(kernel.name.to_string(), |it| names::of_function(unit, it)),
        home: Some(Home { kernel: kernel.span, unit: unit.root() }),
        template_arguments: kernel.instance().map_or(Vec::new(), |it| names::template_arguments(unit, it)),
        grid: choices.map_or(stated(launch.grid), |it| it.grid),
        block: choices.map_or(stated(launch.block), |it| it.block),
        shared_bytes: describer.known(launch.shared_bytes),
        block_index: choices.map(|it| it.block_index),
        arguments,
        variables,
        overrun: fault.and_then(overrun),
        accesses: fault.map_or(Vec::new(), accesses),
        may_hang: may_hang(program, launch, fault),
    })
}

fn overrun(fault: &Fault) -> Option<Overrun> {
    let Fault::Overrun(it) = fault else { return None };
    Some(Overrun { storage: it.storage, name: it.name.to_string(), size: it.size, offset: it.offset })
}

fn accesses(fault: &Fault) -> Vec<Span> {
    match fault {
        Fault::Race(race) if matches!(race.kind, RaceKind::SkippedWrite { .. }) => vec![race.later.span],
        Fault::Race(race) => vec![race.earlier.span, race.later.span],
        Fault::GlobalRace(race) => vec![race.earlier.span, race.later.span],
        Fault::CopyRace(race) => vec![race.copy.span, race.other.span],
        Fault::Overrun(_) | Fault::UnsetRead(_) | Fault::Misaligned(_) => vec![fault.span()],
        Fault::Overflow(it) if matches!(it.kind, OverflowKind::Wraps(_)) => vec![it.access],
        _ => Vec::new(),
    }
}

fn may_hang(program: &Program, launch: &Launch, fault: Option<&Fault>) -> bool {
    let waits = waits::of_kernel(program, launch.kernel);
    match fault {
        Some(Fault::Race(race))
            if matches!(race.kind, RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. }) =>
        {
            waits.for_ever || waits.for_warp
        }
        Some(Fault::WarpMask { .. }) => true,
        _ => waits.for_ever,
    }
}

/// For a launch that fails whichever kernel it names.
pub(crate) fn of_sizes(kernel: &str, sizes: [[Option<i64>; 3]; 2]) -> Box<Witness> {
    let [grid, block] = sizes.map(|sizes| sizes.map(|size| size.unwrap_or(1)));
    Box::new(Witness { kernel: kernel.into(), grid, block, ..Witness::default() })
}
