//! The tables against the prototypes in NVIDIA's headers.
//!
//! `CUDA_INCLUDE` names the toolkit's `include` folder. `CUDA_LIBRARY_INCLUDE` may name one with the libraries' headers.

use cuda_lint_models::{Effect, Model, Models, Role, Shape};
use std::collections::BTreeMap;
use std::path::Path;

/// The parameters of each function that a header declares, by its name.
fn prototypes(header: &Path) -> BTreeMap<String, Vec<String>> {
    let text = String::from_utf8_lossy(&std::fs::read(header).unwrap()).into_owned();
    let without_blocks = String::from_iter(text.split("/*").map(|part| part.split_once("*/").map_or(part, |it| it.1)));
    let lines = without_blocks.lines().filter(|line| !line.trim_start().starts_with('#'));
    let code = Vec::from_iter(lines.filter_map(|line| line.split("//").next())).join(" ");
    let mut found = BTreeMap::new();
    for declaration in code.split([';', '{', '}']).filter(|it| !it.contains("typedef") && !it.contains("return ")) {
        let declaration = declaration.replace("__dv(", "[");
        let Some((head, list)) = declaration.rsplit_once('(').filter(|it| it.1.trim_end().ends_with(')')) else {
            continue;
        };
        let name = head.trim_end().rsplit([' ', '*']).next().unwrap_or("");
        let parameters = list.trim_end().trim_end_matches(')').split(',').map(|it| it.trim().to_string());
        found.entry(name.to_string()).or_insert_with(|| parameters.filter(|it| it != "void").collect());
    }
    found
}

fn is_pointer(parameter: &str) -> bool {
    parameter.contains('*') || parameter.contains("[]")
}

fn is_one_of(parameter: &str, types: &[&str]) -> bool {
    !is_pointer(parameter) && parameter.split_whitespace().any(|word| types.contains(&word))
}

fn is_stream(parameter: &str) -> bool {
    is_one_of(parameter, &["cudaStream_t", "CUstream"])
}

fn is_number(parameter: &str) -> bool {
    is_one_of(parameter, &["int", "unsigned", "size_t", "int64_t", "long"])
}

fn fits(role: Role, parameter: &str) -> bool {
    let is_address = is_pointer(parameter) || parameter.contains("CUdeviceptr") || parameter.contains("cudaPitchedPtr");
    // `const char **name` is written.
    let is_written = is_address && (!parameter.starts_with("const") || parameter.matches('*').count() > 1);
    match role {
        Role::Stream => is_stream(parameter),
        Role::Event => is_one_of(parameter, &["cudaEvent_t", "CUevent"]),
        Role::Library | Role::Handle | Role::Pool => !is_pointer(parameter) && !is_number(parameter),
        Role::Size | Role::Count | Role::Rows | Role::Offset | Role::Fill => is_number(parameter),
        Role::DestinationPitch | Role::SourcePitch => is_number(parameter) && parameter.contains("pitch"),
        Role::Kind => parameter.contains("cudaMemcpyKind"),
        Role::Flags => !is_pointer(parameter),
        Role::Grid | Role::Block => parameter.contains("dim3"),
        Role::Out | Role::PitchOut | Role::Write | Role::PointerAt | Role::Result | Role::Generated => is_written,
        Role::DeviceWrite | Role::DeviceUpdate => is_written,
        Role::Destination => is_written || parameter.contains("symbol"),
        Role::Read | Role::Either | Role::Source | Role::DeviceRead | Role::DeviceAny | Role::Scalar => is_address,
        Role::Symbol | Role::Kernel | Role::Arguments => is_address,
        _ => true,
    }
}

/// What is wrong with a model. One may have roles for the longer lists of its other names.
fn faults(name: &str, model: &Model, parameters: &[String]) -> Vec<String> {
    let mut faults = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let role = model.role(index);
        // The last role of a list of outputs covers the numbers among them too.
        let is_spare = index >= model.arity() && role == Role::Write;
        // The pool of `cudaMallocAsync` is optional.
        let is_optional = role == Role::Pool && is_stream(parameter);
        let orders_work = !matches!(model.effect, Effect::Plain | Effect::MayWait | Effect::Free);
        let loses_stream = is_stream(parameter) && role != Role::Stream && orders_work && !is_optional;
        let writes = parameter.contains("**") && !parameter.starts_with("const") && model.effect == Effect::Plain;
        let loses_output = writes && role == Role::Ignored && !name.contains("BatchAsync");
        if !(is_spare || fits(role, parameter)) || loses_stream || loses_output {
            faults.push(format!("{name}: {role:?} for `{parameter}`"));
        }
    }
    for shape in &model.shapes {
        let numbers = match *shape {
            Shape::Vector { count, step, .. } => vec![count, step.unwrap_or(count)],
            Shape::Matrix { leading, rows, columns, .. } => vec![leading, rows, columns],
        };
        let has = |at: usize, test: fn(&str) -> bool| parameters.get(at).is_some_and(|it| test(it));
        let is_laid_out = match *shape {
            Shape::Matrix { leading, operation, .. } => {
                has(leading, |it| it.contains(" ld"))
                    && operation.is_none_or(|at| has(at, |it| it.contains("Operation")))
            }
            Shape::Vector { step, .. } => step.is_none_or(|at| has(at, |it| it.contains(" inc"))),
        };
        if !has(shape.buffer(), is_pointer) || !numbers.iter().all(|at| has(*at, is_number)) || !is_laid_out {
            faults.push(format!("{name}: {shape:?}"));
        }
    }
    faults
}

/// Returns how many of a header's functions have a model of their own.
fn check(header: &Path, models: &Models, problems: &mut Vec<String>) -> usize {
    let all = prototypes(header);
    let modelled = Vec::from_iter(all.iter().filter_map(|(name, it)| Some((name, models.get(name.into())?, it))));
    let checked = modelled.iter().filter(|(_, model, _)| !model.on_host);
    problems.extend(checked.flat_map(|(name, model, parameters)| faults(name, model, parameters)));
    modelled.len()
}

#[test]
#[ignore = "needs the toolkit's headers"]
fn the_tables_agree_with_the_headers() {
    let (models, mut problems) = (Models::default(), Vec::new());
    let include = std::env::var("CUDA_INCLUDE").expect("CUDA_INCLUDE names the toolkit's include folder");
    let runtime = Path::new(&include).join("cuda_runtime_api.h");
    let names = Vec::from_iter(prototypes(&runtime).into_keys().filter(|name| name.starts_with("cuda")));
    problems.extend(names.iter().filter(|it| models.get((*it).into()).is_none()).map(|it| format!("{it}: no model")));
    assert!(check(&runtime, &models, &mut problems) > 300, "only {} prototypes were read", names.len());
    assert!(check(&Path::new(&include).join("cuda.h"), &models, &mut problems) > 80);
    let libraries = std::env::var("CUDA_LIBRARY_INCLUDE").into_iter().flat_map(|it| std::fs::read_dir(it).unwrap());
    // `cublas.h` has the legacy API, with the same names.
    for header in libraries.map(|it| it.unwrap().path()).filter(|it| it.is_file() && !it.ends_with("cublas.h")) {
        let count = check(&header, &models, &mut problems);
        (count > 0).then(|| println!("{}: {count}", header.display()));
    }
    println!("cuda_runtime_api.h: {}", names.len());
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_model_that_disagrees_with_its_prototype_is_found() {
    let models = Models::default();
    let with = |parameters: &[&str]| {
        let parameters = Vec::from_iter(parameters.iter().map(|it| it.to_string()));
        faults("f", models.get("cudaMemsetAsync".into()).unwrap(), &parameters).len()
    };
    assert_eq!(with(&["void *p", "int value", "size_t count", "cudaStream_t stream"]), 0);
    assert_eq!(with(&["const void *p", "int value", "size_t count", "cudaStream_t stream"]), 1);
    assert_eq!(with(&["void *p", "int value", "cudaStream_t stream", "size_t count"]), 2);
}
