//! Which calls the config's models describe.

use crate::programs::HOST_ACCESS;
use crate::sandbox::{NOTHING, Sandbox};

const UNMATCHED: &str = "matches no call";

/// A project whose function `model` returns device memory, and whose host writes to what `call` returns.
fn project(model: &str, declarations: &str, call: &str) -> Sandbox {
    let source = format!("{declarations}\nvoid run() {{\n    {call};\n    d[0] = 1;\n    cudaFree(0);\n}}\n");
    let config = format!("[[models.allocate]]\nname = '{model}'\nspace = 'device'\nsize = 0\n");
    Sandbox::repository().with("a.cu", source).with("cuda-lint.toml", config)
}

#[track_caller]
fn assert_matches(model: &str, declarations: &str, call: &str) {
    let run = project(model, declarations, call).run("");
    assert!(run.stdout.contains(HOST_ACCESS) && !run.stderr.contains(UNMATCHED), "{model}: {declarations} {call}");
}

#[track_caller]
fn assert_matches_nothing(model: &str, declarations: &str, call: &str) {
    let warning = format!("cuda-lint.toml: the model of `{model}` {UNMATCHED}");
    project(model, declarations, call).run("").exits(0).says(&warning);
}

const POOL: &str = "namespace gpu { struct Pool { void* take(size_t); static void* once(size_t); }; }";
const FUNCTION: &str = "namespace gpu { namespace memory { void* take(size_t); } }";

#[test]
fn a_model_matches_a_method() {
    for model in ["gpu::Pool::take", "Pool::take", "take"] {
        assert_matches(model, POOL, "gpu::Pool pool; auto d = (float*)pool.take(40)");
    }
    assert_matches("gpu::Pool::take", POOL, "auto pool = new gpu::Pool; auto d = (float*)pool->take(40)");
    assert_matches("gpu::Pool::once", POOL, "auto d = (float*)gpu::Pool::once(40)");
    let derived = format!("{POOL} struct Mine : gpu::Pool {{}};");
    assert_matches("gpu::Pool::take", &derived, "Mine pool; auto d = (float*)pool.take(40)");
}

#[test]
fn a_model_matches_a_method_of_a_class_that_is_out_of_sight() {
    assert_matches("gpu::Pool::take", "", "gpu::Pool pool; auto d = (float*)pool.take(40)");
    assert_matches("gpu::Pool::take", "using namespace gpu;", "Pool pool; auto d = (float*)pool.take(40)");
    assert_matches("gpu::Pool::take", "struct Mine : gpu::Pool {};", "Mine pool; auto d = (float*)pool.take(40)");
}

#[test]
fn a_model_matches_a_name_however_it_is_reached() {
    for declared in [FUNCTION, ""] {
        for (using, name) in [
            ("", "gpu::memory::take"),
            ("using namespace gpu::memory;", "take"),
            ("using namespace gpu;", "memory::take"),
            ("using gpu::memory::take;", "take"),
            ("namespace gm = gpu::memory;", "gm::take"),
        ] {
            let call = format!("auto d = (float*){name}(40)");
            assert_matches("gpu::memory::take", &format!("{declared} {using}"), &call);
            assert_matches("gpu::memory::take", declared, &format!("{using} {call}"));
        }
    }
}

#[test]
fn a_namesake_does_not_match_and_the_model_gets_a_warning() {
    assert_matches_nothing("gpu::Arena::take", POOL, "gpu::Pool pool; auto d = (float*)pool.take(40)");
    assert_matches_nothing("cpu::memory::take", FUNCTION, "auto d = (float*)gpu::memory::take(40)");
    assert_matches_nothing("gpu::take", "void* take(size_t);", "auto d = (float*)take(40)");
    assert_matches_nothing("gpu::memory::tkae", FUNCTION, "auto d = (float*)gpu::memory::take(40)");
}

#[test]
fn a_run_on_some_files_warns_only_of_a_name_that_the_project_lacks() {
    let other = "void other() { cudaFree(0); }\n";
    let sandbox = project("take", "", "auto d = (float*)take(40)").with("b.cu", other);
    assert!(!sandbox.run("b.cu").exits(0).stderr.contains(UNMATCHED));
    let sandbox = project("tkae", "", "auto d = (float*)take(40)").with("b.cu", other);
    assert_eq!(sandbox.rules("b.cu"), NOTHING);
    assert!(sandbox.run("b.cu --format sarif").notifications().contains("`tkae` matches no call"));
}
