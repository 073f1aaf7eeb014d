//! Coverage for scripts.

use super::{Function, Gap, Kernel, words};
use crate::lint::Outcome;
use crate::paths;
use crate::place::Place;
use serde_json::{Value, json};

pub fn render(outcome: &Outcome) -> Value {
    let (coverage, shortfall) = (&outcome.coverage, outcome.coverage.shortfall());
    json!({
        "summary": {
            "files": outcome.total(|stats| stats.files),
            "kernels": coverage.kernels.len(),
            "incomplete_kernels": shortfall.kernels,
            "incomplete_functions": shortfall.functions,
        },
        "kernels": Value::from_iter(coverage.verdicts().map(kernel)),
        "gaps": Value::from_iter(coverage.gaps.iter().map(gap)),
    })
}

fn kernel((kernel, is_whole): (&Kernel, bool)) -> Value {
    let mut entry = function(&kernel.function);
    entry["checked"] = words(kernel.basis)[0].into();
    entry["complete"] = is_whole.into();
    entry["launches"] = kernel.launches.iter().map(place).collect();
    entry
}

fn gap(gap: &Gap) -> Value {
    let mut entry = gap.place.as_ref().map_or_else(|| json!({ "path": paths::shown(&gap.path), "start": null }), place);
    entry["kind"] = gap.kind.into();
    entry["name"] = gap.name.as_deref().into();
    entry["within"] = gap.within.as_ref().map(function).into();
    entry["reason"] = gap.reason.as_str().into();
    entry["help"] = gap.help.into();
    entry
}

fn function(function: &Function) -> Value {
    let mut entry = place(&function.place);
    entry["name"] = function.name.as_str().into();
    entry
}

fn place(place: &Place) -> Value {
    let mut entry = json!({ "path": paths::shown(place.path()), "start": place.start });
    if let Some(cell) = place.file.cell {
        entry["cell"] = cell.into();
    }
    entry
}
