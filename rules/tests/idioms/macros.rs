//! Macros that copy their argument.

use crate::check_rules;
use cuda_lint_rules::Rule;

const MACROS: &str = "
#define BY_SWITCH(n, ...) switch (n) { case 64: { __VA_ARGS__; break; } case 128: { __VA_ARGS__; break; } default: throw 1; }
#define BY_IF(flag, ...) if (flag) { __VA_ARGS__; } else if (!flag) { __VA_ARGS__; }
#define BY_TESTS(n, ...) if (n == 1) { __VA_ARGS__; } if (n == 2) { __VA_ARGS__; }
#define BY_TYPE(...) if constexpr (sizeof(long) == 8) { __VA_ARGS__; } else { __VA_ARGS__; }
#define BY_CHOICE(flag, call) ((flag) ? (call) : (call))
#define BY_RETURN(flag, ...) do { if (flag) { __VA_ARGS__; return; } __VA_ARGS__; } while (0)
#define BY_LAMBDA(n, ...) [&] { switch (n) { case 1: return __VA_ARGS__(); default: return __VA_ARGS__(); } }()
#define STORED(call) do { decltype(call) status = (call); if (status) puts(#call); } while (0)
#define PRINTED(call) if ((call) != cudaSuccess) puts(cudaGetErrorString(call))
#define RETURNED(call) if ((call) != cudaSuccess) return (call)
#define PASSED(call) check((call), cudaGetErrorString(call))
#define CHOSEN(call) ((call) == cudaSuccess ? 0 : report(call))
#define JOINED(call) ((call) != cudaSuccess && report(call))";

#[track_caller]
fn check(body: &str) {
    check_rules(vec![Rule::CheckMacroRepeatsCall], &format!("{MACROS}\nauto run(float *d, int n) {{\n{body}\n}}"));
}

#[test]
fn the_arms_of_a_dispatch_repeat_no_call() {
    check(
        "BY_SWITCH(n, cudaMemset(d, 0, 4));
        BY_IF(n, cudaMemset(d, 0, 4));
        BY_TESTS(n, cudaMemset(d, 0, 4));
        BY_TYPE(cudaMemset(d, 0, 4));
        BY_CHOICE(n, cudaMemset(d, 0, 4));
        BY_RETURN(n, cudaMemset(d, 0, 4));
        BY_LAMBDA(n, [&] { return cudaMemset(d, 0, 4); });
        BY_SWITCH(n, BY_IF(n, STORED(cudaMemset(d, 0, 4))));",
    );
}

#[test]
fn a_check_that_names_its_argument_again_repeats_the_call() {
    check(
        "PRINTED(cudaMemset(d, 0, 4)); //~ check-macro-repeats-call
        RETURNED(cudaMemset(d, 0, 4)); //~ check-macro-repeats-call
        PASSED(cudaMemset(d, 0, 4)); //~ check-macro-repeats-call
        CHOSEN(cudaMemset(d, 0, 4)); //~ check-macro-repeats-call
        JOINED(cudaMemset(d, 0, 4)); //~ check-macro-repeats-call
        BY_SWITCH(n, PRINTED(cudaMemset(d, 0, 4))); //~ check-macro-repeats-call",
    );
}

#[test]
fn an_undeclared_name_may_be_the_address_of_any_handle() {
    let run = |out: &str, mark: &str| {
        super::check(&format!(
            "cudaStream_t other;
            void run(float *p) {{
                cudaStream_t stream;
                cudaStreamCreate({out});
                cudaStreamSynchronize(stream); {mark}
            }}"
        ))
    };
    run("WHERE", "");
    run("&other", "//~ invalid-handle");
}
