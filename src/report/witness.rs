//! A finding's witness as JSON, for the `json` and `sarif` formats.

use crate::finding::Witness;
use crate::paths;
use crate::place::Place;
use cuda_lint_rules::witness::{Named, Overrun, Part, Storage, Value};
use serde_json::{Value as Json, json};
use std::path::Path;

pub fn render(Witness { launch, home, accesses }: &Witness, base: &Path) -> Json {
    let place = |place: &Place| {
        let mut entry = json!({ "path": paths::relative(place.path(), base), "start": place.start, "end": place.end });
        place.file.cell.into_iter().for_each(|cell| entry["cell"] = cell.into());
        entry
    };
    let template =
        launch.template_arguments.iter().map(|it| json!({ "name": it.name, "type": it.ty, "value": it.value }));
    json!({
        "kernel": launch.kernel,
        "definition": home.as_ref().map(|(kernel, _)| place(kernel)),
        "launcher": home.as_ref().map(|(_, launcher)| paths::relative(launcher, base)),
        "template_arguments": Json::from_iter(template),
        "grid": launch.grid,
        "block": launch.block,
        "shared_bytes": launch.shared_bytes,
        "block_index": launch.block_index,
        "arguments": Json::from_iter(launch.arguments.iter().map(named)),
        "variables": Json::from_iter(launch.variables.iter().map(named)),
        "accesses": Json::from_iter(accesses.iter().map(place)),
        "overrun": launch.overrun.as_ref().map(overrun),
        "may_hang": launch.may_hang,
    })
}

fn named(Named { name, ty, value }: &Named) -> Json {
    let mut entry = of_value(value);
    (entry["name"], entry["type"]) = (name.as_str().into(), ty.as_str().into());
    entry
}

fn part(Part { path, offset, bytes, value }: &Part) -> Json {
    let mut entry = of_value(value);
    (entry["member"], entry["at"], entry["bytes"]) = (path.as_deref().into(), (*offset).into(), (*bytes).into());
    entry
}

fn of_value(value: &Value) -> Json {
    let parts = |parts: &[Part]| Json::from_iter(parts.iter().map(part));
    match value {
        Value::Any => json!({ "kind": "any" }),
        Value::Integer { value, is_chosen } => json!({ "kind": "integer", "value": value, "chosen": is_chosen }),
        Value::Null => json!({ "kind": "null" }),
        Value::Pointer { buffer, offset, size, contents } => {
            json!({ "kind": "pointer", "buffer": buffer, "offset": offset, "size": size, "contents": parts(contents) })
        }
        Value::Parts(contents) => json!({ "kind": "aggregate", "contents": parts(contents) }),
        Value::Function(name) => json!({ "kind": "function", "function": name }),
    }
}

fn overrun(Overrun { storage, name, size, offset }: &Overrun) -> Json {
    let storage = match storage {
        Storage::Buffer => "buffer",
        Storage::Array => "array",
        Storage::DynamicShared => "dynamic-shared",
    };
    json!({ "storage": storage, "name": name, "size": size, "offset": offset })
}
