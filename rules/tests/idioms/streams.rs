//! Work that misses the stream which its data belongs to.

use crate::{check, default_rules, lint};

#[test]
fn a_function_with_a_stream_uses_it_for_all_its_work() {
    check(
        "void launch(float *p, cudaStream_t stream) { fill<<<1, 64>>>(p); } //~ wrong-stream
        void clear(float *p, cudaStream_t stream) { cudaMemsetAsync(p, 0, 256); } //~ wrong-stream
        void fetched(float *p, Context &c) { cudaStream_t stream = c.stream(); fill<<<1, 64>>>(p); } //~ wrong-stream
        void inside(float *p, cudaStream_t stream) { [&] { fill<<<1, 64>>>(p); }(); } //~ wrong-stream
        void sorted(float *p, cudaStream_t stream) { thrust::sort(thrust::device, p, p + 64); } //~ wrong-stream
        void sorted_well(float *p, cudaStream_t stream) { thrust::sort(thrust::cuda::par.on(stream), p, p + 64); }
        void on_purpose(float *p, cudaStream_t stream) { fill<<<1, 64, 0, cudaStreamLegacy>>>(p); }
        void none(float *p) { fill<<<1, 64>>>(p); }",
    );
}

#[test]
fn ordered_work_and_a_second_mode_are_no_mistake() {
    check(
        "void waited(float *p, cudaStream_t stream) { cudaStreamSynchronize(stream); fill<<<1, 64>>>(p); cudaDeviceSynchronize(); }
        void tested(float *p, cudaStream_t stream) { if (stream) fill<<<1, 64, 0, stream>>>(p); else fill<<<1, 64>>>(p); }
        void flagged(float *p, bool async, cudaStream_t stream) { if (async) fill<<<1, 64, 0, stream>>>(p); else fill<<<1, 64>>>(p); }
        void set_up(float *p, float *h, cudaStream_t stream) { cudaMemcpy(p, h, 256, cudaMemcpyHostToDevice); scale<<<1, 64, 0, stream>>>(p); }
        void blocking(float *p) { cudaStream_t own; cudaStreamCreate(&own); fill<<<1, 64>>>(p); scale<<<1, 64, 0, own>>>(p); cudaStreamDestroy(own); }",
    );
}

#[test]
fn a_member_stream_owns_the_buffers_that_it_works_on() {
    check(
        "struct Solver {
            cudaStream_t stream; float *a, *b;
            void after() { fill<<<1, 64, 0, stream>>>(a);
                scale<<<1, 64>>>(a); } //~ wrong-stream
            void before() { cudaMemset(a, 0, 256); //~ wrong-stream
                scale<<<1, 64, 0, stream>>>(a); }
            void apart() { fill<<<1, 64, 0, stream>>>(a); scale<<<1, 64>>>(b); }
        };",
    );
}

#[test]
fn a_member_that_only_holds_blocking_streams_is_ordered_with_the_default_one() {
    let run = |flags: &str, mark: &str| {
        check(&format!(
            "cudaStream_t streams[4];
            void start() {{ for (int i = 0; i < 4; i++) cudaStreamCreateWithFlags(&streams[i], {flags}); }}
            void step(float *p, int i) {{ fill<<<1, 64, 0, streams[i]>>>(p);
                scale<<<1, 64>>>(p); }} {mark}"
        ))
    };
    check("cudaStream_t never; void step(float *p) { fill<<<1, 64, 0, never>>>(p); scale<<<1, 64>>>(p); }");
    check("cudaStream_t all[2]; void step(float *p) { fill<<<1, 64, 0, all[0]>>>(p); cudaStreamCreate(&all[1]); }");
    run("cudaStreamDefault", "");
    run("cudaStreamNonBlocking", "//~ wrong-stream");
}

#[test]
fn a_librarys_stream_may_be_a_default_argument() {
    check(
        "void own(float *p, cudaStream_t stream = 0) { fill<<<1, 64, 0, stream>>>(p); }
        void a(float *p, cudaStream_t stream) { own(p); } //~ wrong-stream
        void b(void *space, size_t n, float *p, float *q, cudaStream_t stream) {
            cub::DeviceScan::InclusiveSum(nullptr, n, p, q, 64);
            cub::DeviceScan::InclusiveSum(space, n, p, q, 64); //~ wrong-stream
            cub::DeviceScan::InclusiveSum(space, n, p, q, 64, stream);
        }
        void c(cudaStream_t stream) {
            using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;
            Gemm gemm;
            gemm.run(stream);
            Gemm::Arguments args{64};
            gemm.run(args, nullptr, stream);
            gemm.run(args); //~ wrong-stream
            gemm(); //~ wrong-stream
        }
        using Gemm = cutlass::gemm::device::Gemm<float>;
        void d(cudaStream_t stream) { Gemm gemm; gemm.run(); } //~ wrong-stream",
    );
}

#[test]
fn tensors_belong_to_the_current_stream() {
    check(
        "void launch(float *p) { fill<<<1, 64>>>(p); } //~ wrong-stream
        void forward(at::Tensor x) { launch(x.data_ptr<float>()); }
        void zero(at::Tensor x) { fill<<<1, 64, 0, 0>>>(x.data_ptr<float>()); } //~ wrong-stream
        void cached(at::Tensor x) { static auto stream = at::cuda::getCurrentCUDAStream(); } //~ wrong-stream
        void guarded(at::Tensor x) { at::cuda::CUDAStreamGuard guard(at::cuda::getDefaultCUDAStream()); fill<<<1, 64>>>(x.data_ptr<float>()); }",
    );
}

#[test]
fn events_time_only_their_own_stream() {
    let run = |stream: &str, mark: &str| {
        check(&format!(
            "float timed(float *p, cudaStream_t stream) {{
                static cudaEvent_t start, stop; cudaEventCreate(&start); cudaEventCreate(&stop); float ms;
                cudaEventRecord(start{stream}); fill<<<1, 64, 0, stream>>>(p);
                cudaEventRecord(stop{stream}); {mark}
                cudaEventSynchronize(stop); cudaEventElapsedTime(&ms, start, stop); return ms;
            }}"
        ))
    };
    run("", "//~ wrong-stream");
    run(", stream", "");
}

#[test]
fn the_fix_passes_the_only_stream_in_scope() {
    let added = |program: &str| {
        let (_, mut analysis) = lint(default_rules(), program);
        analysis.diagnostics.pop().unwrap().fix.map(|fix| fix.edits[0].replacement.clone())
    };
    assert_eq!(added("void f(float *p, cudaStream_t s) { fill<<<1, 64>>>(p); }").unwrap(), ", 0, s");
    assert_eq!(added("void f(float *p, cudaStream_t s) { cudaMemsetAsync(p, 0, 4); }").unwrap(), ", s");
    assert_eq!(
        added("void f(float *p, size_t n, cudaStream_t s) { cub::DeviceReduce::Sum(p, n, p, p, 9); }").unwrap(),
        ", s"
    );
    assert_eq!(
        added("void f(float *p, size_t n, cudaStream_t s) { cub::DeviceRadixSort::SortKeys(p, n, p, p, 9); }"),
        None
    );
    assert_eq!(added("void f(float *p, cudaStream_t s, cudaStream_t t) { fill<<<1, 64>>>(p); }"), None);
    assert_eq!(added("void f(float *p, cudaStream_t s) { cudaMemset(p, 0, 4); }"), None);
}

#[test]
fn a_stream_from_the_functions_own_table_may_be_blocking() {
    check(
        "void run(float *d, int n) {
            cudaStream_t streams[64];
            for (int i = 0; i < 64; i++) cudaStreamCreate(&streams[i]);
            cudaMemset(d, 0, 4096);
            fill<<<1, 32, 0, streams[n]>>>(d);
            for (int i = 0; i < 64; i++) cudaStreamDestroy(streams[i]);
        }",
    );
}

#[test]
fn memory_and_handles_belong_to_the_device_that_made_them() {
    let program = "void memory() { float *p; cudaSetDevice(0); cudaMalloc(&p, 256); cudaSetDevice(1);
            fill<<<1, 64>>>(p); //~ wrong-device
        }
        void stream(float *p, int device) { cudaStream_t s; cudaSetDevice(device); cudaStreamCreate(&s); cudaSetDevice(device + 1);
            fill<<<1, 64, 0, s>>>(p); //~ wrong-device
        }
        void event() { cudaEvent_t e; cudaSetDevice(0); cudaEventCreate(&e); cudaSetDevice(1);
            cudaEventRecord(e); //~ wrong-device
        }
        struct Shared { float *table; Shared() { cudaMalloc(&table, 256); }
            void run(int devices) { for (int at = 0; at < devices; at++) { cudaSetDevice(at);
                fill<<<1, 64>>>(table); //~ wrong-device
            } }
        };
        void callers_device() { float *p; cudaMalloc(&p, 256); cudaSetDevice(1); fill<<<1, 64>>>(p); }
        void pinned() { float *p; cudaSetDevice(0); cudaMallocHost(&p, 256); cudaSetDevice(1); fill<<<1, 64>>>(p); }
        void waits() { cudaEvent_t e; cudaSetDevice(0); cudaEventCreate(&e); cudaEventRecord(e); cudaSetDevice(1); cudaStreamWaitEvent(0, e); }";
    crate::check_rules(vec![cuda_lint_rules::Rule::WrongDevice], program);
}

#[test]
fn streams_in_a_members_array_of_structs_are_known_to_be_blocking() {
    let program = "struct Part { float *data; cudaStream_t stream; };
        struct Solver {
            int count; Part parts[16];
            Solver(int n) : count(n) { for (int i = 0; i < n; i++) CREATE; }
            ~Solver() { for (int i = 0; i < count; i++) cudaStreamDestroy(parts[i].stream); }
            void step(float *d, int i) {
                fill<<<1, 32>>>(d); MARK
                scale<<<1, 32, 0, parts[i].stream>>>(d);
            }
        };";
    let run = |create, mark| check(&program.replace("CREATE", create).replace("MARK", mark));
    run("cudaStreamCreate(&parts[i].stream)", "");
    run("cudaStreamCreateWithFlags(&parts[i].stream, cudaStreamNonBlocking)", "//~ wrong-stream");
}

#[test]
fn a_call_under_a_test_for_no_storage_only_asks_for_its_size() {
    check(
        "void sum(void *storage, size_t &bytes, float *in, float *out, int n, cudaStream_t stream) {
            if (bytes == 0 || !storage) cub::DeviceReduce::Sum(storage, bytes, in, out, n);
            else cub::DeviceReduce::Sum(storage, bytes, in, out, n); //~ wrong-stream
            scale<<<1, 32, 0, stream>>>(out);
        }",
    );
}

#[test]
fn a_context_that_is_never_used_was_given_for_its_stream() {
    let run = |members: &str, body: &str, other_file: &str| {
        check(&format!(
            "#include \"context.h\"
            void run(const Context &context, float *p) {{
                {body}
            }}
            //- context.h
            struct Context {{ int device; {members} }};
            //- stream.h
            #include \"context.h\"
            {other_file}"
        ))
    };
    let omits = "fill<<<1, 64>>>(p); //~ wrong-stream";
    run("cudaStream_t queue;", omits, "");
    run("cudaStream_t queue() const;", omits, "");
    run("", omits, "cudaStream_t queue_of(const Context &context);");
    run("", "fill<<<1, 64>>>(p);", "cudaStream_t queue_of(int device);");
    run("cudaStream_t queue;", "fill<<<1, 64, 0, context.queue>>>(p);", "");
    run("cudaStream_t queue;", "cudaSetDevice(context.device); fill<<<1, 64>>>(p);", "");
}

#[test]
fn a_large_function_waits_for_ends_of_its_own() {
    for (calls, mark) in [(1, ""), (120, "//~ wrong-stream")] {
        check(&format!(
            "void note(int step);
            void step(int n) {{ for (int i = 0; i < n; i++) printf(\"%d\", i); tidy(); }}
            void tidy() {{ note(0); }}
            int tune(int n) {{ if (n) cudaDeviceSynchronize(); {} return 64; }}
            void run(float *p, int n, cudaStream_t stream) {{
                tune(n);
                fill<<<1, 64>>>(p); {mark}
            }}",
            "step(n);".repeat(calls)
        ));
    }
}

#[test]
fn streams_that_a_loop_has_made_are_not_the_callers() {
    check(
        "void run(float *p, int count) {
            cudaStream_t *streams = new cudaStream_t[count];
            memset(streams, 0, count * sizeof(cudaStream_t));
            for (int i = 0; i < count; i++) cudaStreamCreate(&streams[i]);
            cudaMemset(p, 0, 256);
            for (int i = 0; i < count; i++) scale<<<1, 64, 0, streams[i]>>>(p + 64 * i);
            keep(streams);
        }",
    );
}

#[test]
fn recording_an_event_gives_a_stream_nothing_to_race_with() {
    for (work, mark) in [("cudaEventRecord(mark, stream);", ""), ("fill<<<1, 64, 0, stream>>>(p);", "//~ wrong-stream")]
    {
        check(&format!(
            "void run(float *p, cudaEvent_t mark, cudaStream_t stream) {{
                cudaDeviceSynchronize();
                {work}
                scale<<<1, 64>>>(p); {mark}
                cudaDeviceSynchronize();
            }}"
        ));
    }
}

#[test]
fn two_streams_that_a_function_is_given_are_different() {
    check(
        "void unordered(float *p, cudaStream_t a, cudaStream_t b) {
            fill<<<1, 64, 0, a>>>(p);
            scale<<<1, 64, 0, b>>>(p); //~ stream-race
        }
        void ordered(float *p, cudaStream_t a, cudaStream_t b, cudaEvent_t done) {
            fill<<<1, 64, 0, a>>>(p);
            cudaEventRecord(done, a);
            cudaStreamWaitEvent(b, done);
            scale<<<1, 64, 0, b>>>(p);
        }
        void apart(float *p, float *q, cudaStream_t a, cudaStream_t b) { fill<<<1, 64, 0, a>>>(p); scale<<<1, 64, 0, b>>>(q); }
        void on_the_side(float *p, float *h, cudaStream_t given) {
            cudaStream_t own;
            cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
            cudaMemsetAsync(p, 0, 256, given);
            cudaMemcpyAsync(h, p, 256, cudaMemcpyDeviceToHost, own); //~ stream-race
            cudaStreamSynchronize(own);
            cudaStreamDestroy(own);
        }",
    );
}

#[test]
fn two_streams_of_one_object_are_different() {
    check(
        "struct Pipeline {
            cudaStream_t copy, compute;
            float *staging, *data;
            void set_up() { cudaMallocHost(&staging, 256); cudaMalloc(&data, 256); }
            void step() {
                cudaMemcpyAsync(data, staging, 256, cudaMemcpyHostToDevice, copy);
                scale<<<1, 64, 0, compute>>>(data); //~ stream-race
            }
            float fetch() {
                cudaMemcpyAsync(staging, data, 256, cudaMemcpyDeviceToHost, copy);
                cudaStreamSynchronize(compute);
                return staging[0]; //~ missing-sync-before-read
            }
            void maybe_the_same(cudaStream_t given) { fill<<<1, 64, 0, given>>>(data); scale<<<1, 64, 0, compute>>>(data); }
            void after_unseen_code() { fill<<<1, 64, 0, copy>>>(data); rotate(this); scale<<<1, 64, 0, compute>>>(data); }
        };",
    );
}

#[test]
fn a_new_library_handle_needs_the_functions_stream() {
    check(
        "void unbound(float *p, int n, cudaStream_t stream) {
            cublasHandle_t handle;
            float two = 2;
            cublasCreate(&handle);
            cublasSscal(handle, n, &two, p, 1); //~ wrong-stream
            cublasDestroy(handle);
        }
        void bound(float *p, int n, cudaStream_t stream) {
            cublasHandle_t handle;
            float two = 2;
            cublasCreate(&handle);
            cublasSetStream(handle, stream);
            cublasSscal(handle, n, &two, p, 1);
            cublasDestroy(handle);
        }
        void given(cublasHandle_t handle, float *p, int n, cudaStream_t stream) { float two = 2; cublasSscal(handle, n, &two, p, 1); }",
    );
}

#[test]
fn a_given_event_stands_for_the_work_that_the_function_records() {
    check(
        "struct Timer {
            cudaEvent_t start, stop;
            float early(cudaStream_t s) { float ms; cudaEventRecord(stop, s); cudaEventElapsedTime(&ms, start, stop); return ms; } //~ unsynced-timing
            float waited(cudaStream_t s) { float ms; cudaEventRecord(stop, s); cudaEventSynchronize(stop); cudaEventElapsedTime(&ms, start, stop); return ms; }
            float recorded_elsewhere() { float ms; cudaEventElapsedTime(&ms, start, stop); return ms; }
        };
        void on_the_wrong_stream(float *p, cudaStream_t a, cudaStream_t b, cudaEvent_t done) {
            fill<<<1, 64, 0, a>>>(p);
            cudaEventRecord(done, b);
            cudaStreamWaitEvent(b, done);
            scale<<<1, 64, 0, b>>>(p); //~ stream-race
        }",
    );
}

#[test]
fn a_method_works_on_its_classs_stream() {
    check(
        "struct Layer {
            cudaStream_t queue;
            float *data;
            void forward() { fill<<<1, 64, 0, queue>>>(data); }
            void backward() { scale<<<1, 64>>>(data); } //~ wrong-stream
            void aside() { cudaStreamSynchronize(queue); scale<<<1, 64>>>(data); cudaDeviceSynchronize(); }
        };
        //- blocking.cu
        __global__ void clear(float *p) { p[threadIdx.x] = 0; }
        struct Solver {
            cudaStream_t own;
            float *data;
            Solver() { cudaStreamCreate(&own); }
            void reset() { clear<<<1, 64>>>(data); }
        };",
    );
}

#[test]
fn a_side_streams_wait_does_not_hold_the_default_stream_back() {
    for (waiter, mark) in [("0", ""), ("side", "//~ wrong-stream")] {
        check(&format!(
            "extern cudaStream_t side;
            void run(float *p, cudaEvent_t ready, cudaStream_t stream) {{
                cudaEventRecord(ready, stream);
                cudaStreamWaitEvent({waiter}, ready, 0);
                scale<<<1, 64>>>(p); {mark}
                cudaDeviceSynchronize();
            }}"
        ));
    }
}

#[test]
fn callers_show_whether_two_given_streams_differ() {
    for (second, mark) in [("a", ""), ("b", "//~ stream-race")] {
        let two = format!(
            "void two(float *p, cudaStream_t x, cudaStream_t y) {{
                fill<<<1, 64, 0, x>>>(p);
                scale<<<1, 64, 0, y>>>(p); {mark}
            }}"
        );
        check(&format!("{two}\nvoid outer(float *p, cudaStream_t a, cudaStream_t b) {{ two(p, a, {second}); }}"));
        check(&format!(
            "{two}
            //- caller.cu
            void two(float *p, cudaStream_t x, cudaStream_t y);
            void outer(float *p) {{
                cudaStream_t a, b;
                cudaStreamCreate(&a);
                cudaStreamCreate(&b);
                two(p, a, {second});
                cudaStreamDestroy(a);
                cudaStreamDestroy(b);
            }}"
        ));
    }
}

#[test]
fn a_caller_that_shows_no_order_leaves_the_race() {
    check(
        "void two(float *p, cudaStream_t x, cudaStream_t y) {
            fill<<<1, 64, 0, x>>>(p);
            scale<<<1, 64, 0, y>>>(p); //~ stream-race
        }
        struct Owner { cudaStream_t own; void run(float *p, cudaStream_t given) { two(p, own, given); } };",
    );
}

#[test]
fn a_classs_stream_is_blocking_by_how_it_is_made() {
    for (flags, mark) in [("0", ""), ("cudaStreamDefault", ""), ("cudaStreamNonBlocking", "//~ wrong-stream")] {
        for make in [
            format!("cudaStreamCreateWithFlags(&own, {flags})"),
            format!("cudaStreamCreateWithPriority(&own, {flags}, 0)"),
            "own = make_stream()".into(),
            format!("[&] {{ cudaStreamCreateWithFlags(&own, {flags}); }}()"),
        ] {
            check(&format!(
                "#include \"make.h\"
                struct Solver {{
                    cudaStream_t own;
                    float *data;
                    Solver() {{ {make}; }}
                    void reset() {{ fill<<<1, 64>>>(data); }} {mark}
                }};
                //- make.h
                inline cudaStream_t make_stream() {{ cudaStream_t s; cudaStreamCreateWithFlags(&s, {flags}); return s; }}"
            ));
        }
    }
}

#[test]
fn a_class_may_be_given_a_blocking_stream() {
    for (flags, mark) in [("cudaStreamDefault", ""), ("cudaStreamNonBlocking", "//~ wrong-stream")] {
        check(&format!(
            "struct Layer {{
                cudaStream_t queue;
                float *data;
                Layer(cudaStream_t given) : queue(given) {{}}
                void forward(float *host) {{
                    fill<<<1, 64, 0, queue>>>(data);
                    cudaMemcpy(host, data, 4, cudaMemcpyDeviceToHost); {mark}
                }}
            }};
            Layer *make() {{ cudaStream_t s; cudaStreamCreateWithFlags(&s, {flags}); return new Layer(s); }}"
        ));
    }
}

#[test]
fn two_streams_may_read_one_buffer() {
    for (qualifier, mark) in [("const", ""), ("", "//~ wrong-stream")] {
        check(&format!(
            "__global__ void look_up({qualifier} int *__restrict__ table, int *out) {{ out[threadIdx.x] = table[threadIdx.x]; }}
            struct Options {{ cudaStream_t stream; }};
            void run(int *table, int *a, int *b, const Options &options) {{
                look_up<<<1, 32, 0, options.stream>>>(table, a);
                look_up<<<1, 32>>>(table, b); {mark}
            }}"
        ));
    }
}

#[test]
fn a_table_may_hold_blocking_streams() {
    for (flags, mark) in [("cudaStreamDefault", ""), ("cudaStreamNonBlocking", "//~ wrong-stream")] {
        check(&format!(
            "struct Lanes {{ cudaStream_t *streams; }};
            void open(Lanes *lanes) {{ for (int i = 0; i < 4; i++) cudaStreamCreateWithFlags(&lanes->streams[i], {flags}); }}
            void probe(Lanes *lanes, int i, float *p, float *host) {{
                fill<<<1, 64, 0, lanes->streams[i]>>>(p);
                cudaMemcpy(host, p, 4, cudaMemcpyDeviceToHost); {mark}
            }}"
        ));
    }
}

#[test]
fn a_programs_current_stream_is_the_default_one() {
    check(
        "int main() {
            float *p, host;
            cudaMalloc(&p, 256);
            fill<<<1, 64, 0, c10::cuda::getCurrentCUDAStream()>>>(p);
            cudaMemcpy(&host, p, 4, cudaMemcpyDeviceToHost);
            cudaFree(p);
        }",
    );
}

#[test]
fn a_program_that_makes_its_own_streams_may_make_them_all_blocking() {
    let program = |start: &str, flags: &str, mark: &str| {
        check(&format!(
            "void drive();
            {start}
            //- drive.cu
            void sum(float *p, float *host, cudaStream_t stream);
            struct Job {{ cudaStream_t stream; float *p, host; }} job;
            void work(Job *job) {{ sum(job->p, &job->host, look_up(job)); }}
            void drive() {{ cudaStreamCreateWithFlags(&job.stream, {flags}); start_thread(work, &job); }}
            //- sum.cu
            __global__ void add(float *p) {{ atomicAdd(p, 1.f); }}
            void sum(float *p, float *host, cudaStream_t stream) {{
                add<<<1, 32, 0, stream>>>(p);
                cudaMemcpyAsync(host, p, 4, cudaMemcpyDeviceToHost); {mark}
            }}"
        ))
    };
    program("int main() { drive(); }", "cudaStreamDefault", "");
    program("int main() { drive(); }", "cudaStreamNonBlocking", "//~ wrong-stream");
    program("TEST(Sum, Works) { drive(); }", "cudaStreamDefault", "//~ wrong-stream");
}

#[test]
fn work_that_is_waited_for_lies_between_the_events() {
    for (wait, mark) in [("cudaStreamSynchronize(stream);", ""), ("", "//~ wrong-stream")] {
        check(&format!(
            "void time(float *p, cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream, float *ms) {{
                cudaEventRecord(start);
                fill<<<1, 64, 0, stream>>>(p);
                {wait}
                cudaEventRecord(stop); {mark}
                cudaEventSynchronize(stop);
                cudaEventElapsedTime(ms, start, stop);
            }}"
        ));
    }
}

#[test]
fn a_class_may_keep_blocking_streams_in_a_private_struct() {
    for (flags, mark) in [("cudaStreamDefault", ""), ("cudaStreamNonBlocking", "//~ wrong-stream")] {
        check(&format!(
            "#include \"pass.h\"
            void time(Pass<float> &pass, float *p, cudaEvent_t start, cudaEvent_t stop, float *ms) {{
                cudaEventRecord(start);
                pass.run(p);
                cudaEventRecord(stop); {mark}
                cudaEventSynchronize(stop);
                cudaEventElapsedTime(ms, start, stop);
            }}
            //- pass.h
            template <class T> class Pass {{ struct State; State *state; public: Pass(); void run(T *p); }};
            //- pass.cu
            #include \"pass.h\"
            __global__ void twice(float *p) {{ p[threadIdx.x] *= 2; }}
            template <class T> struct Pass<T>::State {{ cudaStream_t lanes[2]; }};
            template <class T> Pass<T>::Pass() : state(new State) {{ cudaStreamCreateWithFlags(&state->lanes[0], {flags}); }}
            template <class T> void Pass<T>::run(T *p) {{ const cudaStream_t lane = state->lanes[0]; twice<<<1, 32, 0, lane>>>(p); }}"
        ));
    }
}

#[test]
fn a_handle_that_is_given_a_null_stream_is_given_one() {
    check(
        "struct Vector {
            cublasHandle_t blas;
            float *data;
            Vector(float *given) : data(given) { cublasCreate(&blas); }
            ~Vector() { cublasDestroy(blas); }
            float length(cudaStream_t stream = NULL) {
                float result;
                cublasSetStream(blas, stream);
                cublasSnrm2(blas, 64, data, 1, &result);
                return result;
            }
        };
        float measure(float *data) { Vector v(data); return v.length(); }",
    );
}

#[test]
fn a_written_zero_is_the_default_stream_for_a_shared_buffer() {
    check(
        "void run(float *p, float *other, cudaStream_t stream) {
            fill<<<1, 64, 0, stream>>>(p);
            fill<<<1, 64, 0, 0>>>(other);
            scale<<<1, 64, 0, 0>>>(p); //~ wrong-stream
        }",
    );
}

#[test]
fn kernels_on_two_streams_of_a_class_may_race() {
    for (wait, mark) in
        [("cudaEventRecord(done, first); cudaStreamWaitEvent(second, done);", ""), ("", "//~ stream-race")]
    {
        check(&format!(
            "struct Pipeline {{
                cudaStream_t first, second;
                cudaEvent_t done;
                void run(float *p) {{
                    fill<<<1, 64, 0, first>>>(p);
                    {wait}
                    scale<<<1, 64, 0, second>>>(p); {mark}
                }}
            }};"
        ));
    }
}

#[test]
fn cubs_calls_by_key_and_by_segment_take_a_stream() {
    check(
        "void run(void *room, size_t bytes, int *keys, int *out, int *starts, int n, cudaStream_t stream) {
            cub::DeviceSegmentedSort::SortKeys(room, bytes, keys, out, n, 4, starts, starts + 1, stream);
            cub::DeviceReduce::ReduceByKey(room, bytes, out, keys, out, keys, starts, cub::Sum(), n); //~ wrong-stream
        }",
    );
}
