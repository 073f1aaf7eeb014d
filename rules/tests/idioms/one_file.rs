//! A run on one file runs the other files that can lead to its code, and no more.

use crate::{assert_marked, default_rules, lint};
use cuda_lint_rules::{Settings, analyze};
use std::sync::atomic::{AtomicUsize, Ordering};

const LIBRARY: &str = "//- start.h
    void start(int threads);
    //- start.cu
    #include \"start.h\"
    __global__ void work() {}
    void start(int threads) { work<<<1, threads>>>(); } //~ launch-config";

/// Checks that `start.cu` alone has its finding, and returns how many files were run for it.
#[track_caller]
fn files_run(others: &str) -> usize {
    let (sources, whole) = lint(default_rules(), &format!("{LIBRARY}\n{others}"));
    assert_marked(&sources, &whole);
    let (target, count) = (sources.id("/project/start.cu".as_ref()).unwrap(), AtomicUsize::new(0));
    let settings = Settings { rules: default_rules(), ..Settings::default() };
    assert_marked(&sources, &analyze(&sources, &[target], &settings, &|_, all| count.store(all, Ordering::Relaxed)));
    count.into_inner()
}

#[test]
fn a_caller_is_found_however_it_calls() {
    for (header, call) in [
        ("#define GO(n) AGAIN(n)\n#define AGAIN(n) start(n)", "GO(4096);"),
        ("struct Job { int n; ~Job() { start(n); } }; inline Job make(int n) { return Job{n}; }", "make(4096);"),
        ("struct Size { int n; }; inline void operator+(Size a, int n) { start(a.n + n); }", "Size{1} + 4096;"),
        ("struct Job { void go(int n) { start(n); } }; typedef Job Task;", "Task().go(4096);"),
        ("struct Job { void go(int n) { start(n); } }; struct Pool { Job job; };", "Pool pool; pool.job.go(4096);"),
    ] {
        files_run(&format!(
            "//- job.h\n#include \"start.h\"\n{header}\n//- user.cu\n#include \"job.h\"\nvoid f() {{ {call} }}"
        ));
    }
}

#[test]
fn a_caller_may_know_only_the_base_class() {
    files_run(
        "//- base.h
        struct Base { virtual void go(int n) = 0; };
        //- job.cu
        #include \"base.h\"
        #include \"start.h\"
        struct Job : Base { void go(int n) override { start(n); } };
        //- user.cu
        #include \"base.h\"
        void f(Base *job) { job->go(4096); }",
    );
}

#[test]
fn the_users_of_a_callers_other_functions_are_not_run() {
    let caller = "//- caller.h
        void other();
        //- caller.cu
        #include \"start.h\"
        void call() { start(4096); }
        void other() {}";
    assert_eq!(
        files_run(&format!("{caller}\n//- user.cu\n#include \"caller.h\"\nvoid f() {{ other(); }}")),
        files_run(caller)
    );
}

#[test]
fn a_helpers_fault_shows_in_the_kernels_of_other_files() {
    for user in [
        "__global__ void named() { put(); } void run() { named<<<1, 64>>>(); }",
        "#include \"apply.h\"\nvoid run() { apply<Put><<<1, 64>>>(); }",
    ] {
        let (sources, whole) = lint(
            default_rules(),
            &format!(
                "//- put.h
                __device__ void put() {{
                    __shared__ int slots[32];
                    slots[threadIdx.x] = 1; //~ kernel-out-of-bounds
                    __syncthreads();
                }}
                struct Put {{ __device__ void operator()() {{ put(); }} }};
                //- apply.h
                template <class F> __global__ void apply() {{ F()(); }}
                //- user.cu
                #include \"put.h\"
                {user}"
            ),
        );
        assert_marked(&sources, &whole);
        let (target, settings) = (
            sources.id("/project/put.h".as_ref()).unwrap(),
            Settings { rules: default_rules(), ..Settings::default() },
        );
        assert_marked(&sources, &analyze(&sources, &[target], &settings, &|_, _| {}));
    }
}
