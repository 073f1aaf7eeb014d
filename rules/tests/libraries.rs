//! The library models. A line that must be reported ends in `//~ rule-name`, and any other finding fails.

use cuda_lint_preprocess::Sources;
use cuda_lint_rules::{Rule, Settings, analyze};

const PRELUDE: &str = "__global__ void scale(float *p) { p[threadIdx.x] *= 2; }
template <class T> T *on_device() { T *p; cudaMalloc(&p, 64 * sizeof(T)); cudaMemset(p, 0, 64 * sizeof(T)); return p; }
template <class T> T *unwritten() { T *p; cudaMalloc(&p, 64 * sizeof(T)); return p; }
float *in_flight() { float *p; cudaMallocManaged(&p, 256); scale<<<1, 64>>>(p); return p; }";

fn check_file(text: &str) {
    let text = format!("{PRELUDE}\n{text}");
    let sources = Sources::from_memory(&[("/project/main.cu", &text)]);
    let rules = Rule::ALL.iter().copied().filter(|rule| rule.is_default()).collect();
    let settings = Settings { rules, ..Settings::default() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(64 << 20).build().unwrap();
    let analysis = pool.install(|| analyze(&sources, sources.files(), &settings, &|_, _| {}));
    assert!(analysis.crashes.is_empty() && analysis.skipped.is_empty(), "{analysis:?}");
    let line_at = |offset: u32| text.lines().nth(text[..offset as usize].matches('\n').count()).unwrap().trim();
    let found: Vec<_> =
        analysis.diagnostics.iter().map(|found| (line_at(found.primary.span.start), found.rule.name())).collect();
    let marked: Vec<_> = text.lines().filter_map(|line| Some((line.trim(), line.split_once("//~ ")?.1))).collect();
    assert_eq!(found, marked);
    for finding in &analysis.diagnostics {
        assert!(!finding.message.contains("__"), "a model's own name is shown: {}", finding.message);
    }
}

/// Each line is a function of its own, with `h` on the stack, `d` and `out` on the device and only `d` written.
fn check(lines: &str) {
    let function = |(index, line): (usize, &str)| {
        format!(
            "void f{index}(cublasHandle_t handle) {{ static cudaStream_t stream; static float *d, *out;\n\
             float h[64] = {{1}}, one = 1, zero = 0; d = on_device<float>(); out = unwritten<float>();\n{line}\n}}\n"
        )
    };
    check_file(&lines.lines().enumerate().map(function).collect::<String>());
}

#[test]
fn cublas_needs_device_buffers() {
    check(
        "cublasSaxpy(handle, 64, &one, h, 1, d, 1); //~ host-pointer-on-device
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, d, 8, d, 8, &zero, h, 8); //~ host-pointer-on-device
        cublasSnrm2_v2(handle, 64, out, 1, &one); //~ uninitialized-device-read
        cublasSetVector(64, sizeof(float), d, 1, h, 1); //~ host-pointer-on-device
        cudaFree(d); cublasSscal(handle, 64, &one, d, 1); //~ use-after-free",
    );
}

#[test]
fn cublas_takes_scalars_on_either_side_and_legacy_arguments() {
    check(
        "cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, d, 8, d, 8, &zero, out, 8); scale<<<1, 64>>>(out);
        cublasSgemm('n', 'n', 8, 8, 8, 1.f, d, 8, d, 8, 0.f, out, 8); scale<<<1, 64>>>(out);
        cublasScopy(64, d, 1, out, 1); scale<<<1, 64>>>(out);
        cublasSdot(handle, 64, d, 1, d, 1, &one); cublasSdot(handle, 64, d, 1, d, 1, out); scale<<<1, 1>>>(out);
        cublasSetMatrix(8, 8, sizeof(float), h, 8, out, 8); cublasGetMatrix(8, 8, sizeof(float), out, 8, h, 8);",
    );
}

#[test]
fn fft_sparse_and_collective_calls_need_device_buffers() {
    check(
        "cufftExecR2C(plan, h, (cufftComplex *)out); //~ host-pointer-on-device
        cufftExecC2C(plan, (cufftComplex *)out, (cufftComplex *)out, CUFFT_FORWARD); //~ uninitialized-device-read
        cusparseDnVecDescr_t x; cusparseCreateDnVec(&x, 64, h, CUDA_R_32F); cusparseDestroyDnVec(x); //~ host-pointer-on-device
        int rows[9] = {0}; cusparseXcsr2coo(sparse, rows, 8, 8, (int *)out, base); //~ host-pointer-on-device
        ncclAllReduce(h, out, 64, ncclFloat, ncclSum, comm, stream); //~ host-pointer-on-device
        curandGenerateUniform(generator, out, 64); one = out[0]; //~ host-access-to-device-memory",
    );
}

#[test]
fn fft_random_sparse_and_collective_calls_write_their_outputs() {
    check(
        "cufftExecR2C(plan, d, (cufftComplex *)out); scale<<<1, 64>>>(out);
        curandGenerateUniform(generator, out, 64); scale<<<1, 64>>>(out);
        curandGenerateNormal(host_generator, h, 64, 0, 1);
        cusparseDnVecDescr_t y; cusparseCreateDnVec(&y, 64, out, CUDA_R_32F); multiply(y); scale<<<1, 64>>>(out);
        cusparseCreateDnVec(&kept, 64, unwritten<float>(), CUDA_R_32F); scale<<<1, 64>>>(d);
        ncclBroadcast(out, out, 64, ncclFloat, 0, comm, stream); scale<<<1, 64>>>(out);",
    );
}

#[test]
fn cub_needs_device_ranges() {
    check(
        "size_t bytes = 256; cub::DeviceReduce::Sum(out, bytes, d, &one, 64); //~ host-pointer-on-device
        size_t bytes = 256; cub::DeviceRadixSort::SortKeys(out, bytes, h, d, 64); //~ host-pointer-on-device",
    );
}

#[test]
fn cub_may_ask_for_a_size_or_work_in_place() {
    check(
        "size_t bytes = 0; cub::DeviceReduce::Sum(nullptr, bytes, out, out, 64);
        size_t bytes = 256; cub::DeviceScan::ExclusiveSum(out, bytes, d, 64, stream);
        cub::DeviceReduce::Sum(d, out, 64); scale<<<1, 1>>>(out);",
    );
}

#[test]
fn thrust_runs_where_its_policy_or_iterators_say() {
    check(
        "thrust::sort(d, d + 64); //~ host-access-to-device-memory
        one = thrust::reduce(thrust::host, d, d + 64, 0.f); //~ host-access-to-device-memory
        thrust::copy(d, d + 64, h); //~ host-access-to-device-memory
        thrust::transform(d, d + 64, d, twice()); //~ host-access-to-device-memory
        one = *thrust::max_element(thrust::device, d, d + 64); //~ host-access-to-device-memory
        thrust::fill(thrust::device, h, h + 64, 0.f); //~ host-pointer-on-device
        thrust::sort(thrust::cuda::par.on(stream), h, h + 64); //~ host-pointer-on-device
        thrust::device_ptr<float> p(h); thrust::sort(p, p + 64); //~ host-pointer-on-device
        one = thrust::reduce(thrust::device, out, out + 64); //~ uninitialized-device-read",
    );
}

#[test]
fn thrust_algorithms_write_and_wait() {
    check(
        "thrust::sort(h, h + 64); thrust::sort(thrust::device, d, d + 64); thrust::sort(other_policy(), d, d + 64);
        thrust::device_ptr<float> p(d); thrust::copy(h, h + 64, p); one = *thrust::max_element(p, p + 64);
        thrust::sequence(thrust::device_pointer_cast(out), thrust::device_pointer_cast(out + 64)); scale<<<1, 64>>>(out);
        thrust::inclusive_scan(thrust::device, d, d + 64, out); scale<<<1, 64>>>(out);
        float *to = out; thrust::for_each(thrust::device, d, d + 64, [=] __device__(float x) { *to = x; }); scale<<<1, 1>>>(out);
        float *to = out; thrust::for_each(thrust::make_counting_iterator(0), last, Store{to}); scale<<<1, 1>>>(out);
        float *m = in_flight(); thrust::sort(thrust::device, m, m + 64); one = m[0]; cudaFree(m);",
    );
}

#[test]
fn thrust_and_rmm_containers_own_their_memory() {
    check(
        "auto p = thrust::device_malloc<float>(64); p.get()[0] = 1; thrust::device_free(p); //~ host-access-to-device-memory
        auto p = thrust::device_malloc<float>(64); thrust::device_free(p); scale<<<1, 64>>>(p.get()); //~ use-after-free
        thrust::device_vector<float> v(64); thrust::host_vector<float> c = v; scale<<<1, 64>>>(c.data()); //~ host-pointer-on-device
        thrust::device_vector<float> v(64); thrust::raw_pointer_cast(v.data())[0] = 1; //~ host-access-to-device-memory
        rmm::device_uvector<float> v(64, stream); v.data()[0] = 1; //~ host-access-to-device-memory
        rmm::device_scalar<float> v(stream); one = *v.data(); //~ host-access-to-device-memory
        void *p; { rmm::device_buffer b(256, stream); p = b.data(); } cudaMemset(p, 0, 256); //~ use-after-free",
    );
}

#[test]
fn thrust_and_rmm_containers_copy_move_and_take_allocators() {
    check(
        "float *m = in_flight(); thrust::device_vector<float> v(64); thrust::host_vector<float> c; c = v; one = c[0] + m[0]; cudaFree(m);
        thrust::host_vector<float> c(64, 1.f); thrust::device_vector<float> v = c; thrust::sort(v.begin(), v.end()); one = v[0];
        thrust::device_vector<float> v; float *p; { thrust::device_vector<float> w(64); p = w.data().get(); v = std::move(w); } scale<<<1, 64>>>(p);
        thrust::device_vector<float, managed_allocator<float>> v(64); thrust::raw_pointer_cast(v.data())[0] = 1;
        thrust::host_vector<float> c{1, 2}; thrust::device_vector<float> v{1, 2}; cudaMemcpy(v.data().get(), c.data(), 8, cudaMemcpyHostToDevice);
        rmm::device_uvector<float> v(64, stream, pinned_resource); v.data()[0] = 1;
        rmm::device_uvector<float> v(64, stream); thrust::fill(rmm::exec_policy(stream), v.begin(), v.end(), 0); auto w = std::move(v); scale<<<1, 64>>>(w.data());
        rmm::device_uvector<float> v(1, stream); v.set_element(0, one, stream); scale<<<1, 1>>>(v.data());
        rmm::device_buffer b(h, sizeof h, stream); scale<<<1, 64>>>((float *)b.data());",
    );
}

#[test]
fn the_standard_library_runs_on_the_host() {
    check(
        "one = *std::max_element(d, d + 64); //~ host-access-to-device-memory
        std::transform(h, h + 64, d, [](float x) { return x; }); //~ host-access-to-device-memory
        std::generate(d, d + 64, rand); //~ host-access-to-device-memory
        std::string text = \"abcd\"; scale<<<1, 1>>>((float *)text.c_str()); //~ host-pointer-on-device
        float *m = in_flight(); std::map<int, float> seen; seen.insert({1, 2}); one = m[0]; cudaFree(m); //~ missing-sync-before-read
        std::function<void(float *)> clear = [](float *p) { p[0] = 0; }; clear(d); //~ host-access-to-device-memory",
    );
}

#[test]
fn the_standard_library_keeps_what_it_is_given() {
    check(
        "std::reverse(h, h + 64); one = *std::min_element(h, h + 64);
        std::string text(\"ab\"); text += \"cd\"; cudaMemcpy(out, text.data(), text.size(), cudaMemcpyHostToDevice);
        static std::unordered_map<int, float *> pool; pool[0] = unwritten<float>(); pool.emplace(1, unwritten<float>()); scale<<<1, 64>>>(d);
        std::map<int, float *> pool = {{0, unwritten<float>()}}; for (auto &entry : pool) cudaFree(entry.second); scale<<<1, 64>>>(d);
        float *m = in_flight(); std::function<void()> wait = [] { cudaDeviceSynchronize(); }; wait(); one = m[0]; cudaFree(m);
        float *m = in_flight(); std::function<void()> wait = Waiter(); wait(); one = m[0]; cudaFree(m);
        float *p = unwritten<float>(); std::function<void()> release; release = [p] { cudaFree(p); }; release(); scale<<<1, 64>>>(d);",
    );
}
