//! CUDA in the cells of notebooks.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox};
use serde_json::{Value, json};

/// As Jupyter saves it, with a Markdown cell first.
pub fn notebook(cells: &[&str]) -> String {
    let cell =
        |kind: &str, text: &str| json!({ "cell_type": kind, "source": Vec::from_iter(text.split_inclusive('\n')) });
    let prose = cell("markdown", &format!("%%cuda\n{}", program(TOUCH)));
    let cells = Vec::from_iter([prose].into_iter().chain(cells.iter().map(|text| cell("code", text))));
    serde_json::to_string_pretty(&json!({ "cells": cells, "metadata": {}, "nbformat": 4 })).unwrap()
}

fn with_cells(cells: &[&str]) -> Sandbox {
    Sandbox::repository().with("a.ipynb", notebook(cells))
}

#[track_caller]
fn places(sandbox: &Sandbox) -> Vec<String> {
    let run = sandbox.run("--format concise");
    run.stdout.lines().map(|line| line.split_once(": ").unwrap().0.replace("a.ipynb:", "")).collect()
}

#[test]
fn each_magic_holds_code() {
    for magic in [
        "%%cuda",
        "%%cu",
        "%%cuda -c \"-O2\"",
        "%%writefile x.cu",
        "%%file '/a b/x.cu'",
        "%%cuda_group_save -n x.cu -g a",
    ] {
        let sandbox = with_cells(&["!nvidia-smi", &format!("{magic}\n{}", program(TOUCH))]);
        assert_eq!(places(&sandbox), ["cell 3:5:5"], "{magic}");
    }
    for magic in ["%%bash", "%%writefile x.txt", "%%cupy"] {
        assert_eq!(places(&with_cells(&[&format!("{magic}\n{}", program(TOUCH))])), NOTHING, "{magic}");
    }
}

#[test]
fn people_get_the_cell_and_tools_the_line_of_the_file() {
    let sandbox = with_cells(&[&format!("%%cuda\n{}", program(&format!("puts(\"é\\n\"); {TOUCH}")))]);
    sandbox.run("").exits(1).prints("a.ipynb:cell 2:5:18").prints(&format!("5 |     puts(\"é\\n\"); {TOUCH}"));
    let found = sandbox.run("--format json").json()[0].take();
    assert_eq!([&found["cell"], &found["start"]["line"], &found["related"][0]["cell"]], [2, 5, 2]);

    let sarif = sandbox.run("--format sarif").json();
    let region = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"];
    let [line, column] = ["startLine", "startColumn"].map(|key| region[key].as_u64().unwrap() as usize);
    let text = sandbox.read("a.ipynb");
    assert!(String::from_iter(text.lines().nth(line - 1).unwrap().chars().skip(column - 1)).starts_with(TOUCH));
    sandbox.run("--format github").prints(&format!("file=a.ipynb,line={line},"));
    assert_eq!(sandbox.run("--format gitlab").json()[0]["location"]["lines"]["begin"], line);
}

#[test]
fn a_source_may_be_one_string_with_any_escapes() {
    let source = json!(format!("%%cuda\r\n{}", program(&format!("/* 😀 */ {TOUCH}")))).to_string();
    let text = format!(r#"{{"cells":[{{"source":{},"cell_type":"code"}}]}}"#, source.replace('😀', r"\ud83d\ude00"));
    assert_eq!(places(&Sandbox::repository().with("a.ipynb", format!("\u{feff}{text}"))), ["cell 1:5:13"]);
}

#[test]
fn written_files_include_each_other_as_they_were_then() {
    let (main, header) =
        (format!("%%writefile m.cu\n#include \"n.h\"\n{}", faulty_at_level_two()), "%%writefile n.h\n#define LEVEL");
    let sandbox =
        with_cells(&[&format!("{header} 2"), &main, &format!("{header} 1"), &main, &format!("{header} 2"), &main]);
    assert_eq!(places(&sandbox), ["cell 3:7:5", "cell 7:7:5"]);

    let (start, end) = (
        "%%writefile m.cu\nvoid f() { float* d; cudaMalloc(&d, 4); // more",
        "%%writefile -a m.cu\nd[0] = 1; cudaFree(d); }",
    );
    assert_eq!(places(&with_cells(&[start, end])), ["cell 3:2:1"]);
}

#[test]
fn python_cells_share_their_names() {
    let define = |body: &str| format!("%load_ext wurlitzer\nsrc = '''{}'''", program(body));
    let wrapper = "def load(src):\n    !pip install ninja\n    return load_inline('m', '', [src])";
    let sandbox = with_cells(&[wrapper, &define(GOOD_COPY), "load(src)", &define(TOUCH), "%time m = load(src)"]);
    assert_eq!(places(&sandbox), ["cell 5:5:5"]);
}

#[test]
fn a_fix_changes_only_its_own_characters() {
    let cell = |body: &str| format!("%%cuda\n{}", program(body));
    let sandbox = with_cells(&[&cell(BAD_COPY), &cell(TOUCH), &cell(BAD_COPY)]);
    sandbox.run("--fix").exits(1).says("Fixed 2 findings");
    assert_eq!(sandbox.read("a.ipynb"), notebook(&[&cell(GOOD_COPY), &cell(TOUCH), &cell(GOOD_COPY)]));
    sandbox.run("--add-ignores").exits(0).says("1 suppressed");
    let saved: Value = serde_json::from_str(&sandbox.read("a.ipynb")).unwrap();
    let source = String::from_iter(saved["cells"][2]["source"].as_array().unwrap().iter().flat_map(Value::as_str));
    assert_eq!(source, cell(&format!("// cuda-lint: ignore[{HOST_ACCESS}]\n    {TOUCH}")));
}

#[test]
fn a_baseline_outlives_new_cells() {
    let faulty = format!("%%cuda\n{}", program(TOUCH));
    let sandbox = with_cells(&[&faulty]);
    sandbox.run("--write-baseline known.json").exits(0);
    sandbox.write("a.ipynb", notebook(&["x = 1", &faulty]));
    sandbox.write(".ipynb_checkpoints/a-checkpoint.ipynb", notebook(&[&faulty]));
    sandbox.run("--baseline known.json --affected a.ipynb").exits(0).says("1 in the baseline");
    sandbox.run("--baseline known.json").exits(0);
}

#[test]
fn a_broken_notebook_is_skipped_with_a_warning() {
    let sandbox = Sandbox::repository().with("a.ipynb", "<<<<<<< ours\n%%cuda").with("b.cu", program(TOUCH));
    sandbox.run("").exits(1).says("a.ipynb: skipped this file: it is no notebook");
}
