//! A fix that may be wrong is not offered, and the others use the file's own API.

use crate::sandbox::Sandbox;

/// The file has one finding, of `rule`, and no flag changes it.
#[track_caller]
fn assert_has_no_fix(rule: &str, source: &str) {
    let sandbox = Sandbox::repository().with("a.cu", source);
    assert_eq!(sandbox.rules(""), [rule]);
    // A fix that only the trial turns down would still be offered to editors.
    assert!(!sandbox.run("").stderr.contains("Fixable"));
    sandbox.run("--unsafe-fixes").exits(1);
    assert_eq!(sandbox.read("a.cu"), source);
}

/// The source after all fixes, and the exit status.
fn fixed(name: &str, source: &str) -> (String, i32) {
    let sandbox = Sandbox::repository().with(name, source);
    let code = sandbox.run("--unsafe-fixes").code;
    (sandbox.read(name), code)
}

#[test]
fn the_address_of_a_by_value_parameter_is_not_taken() {
    let source = "void obtain(float *out, int n) { cudaMalloc((void **)out, n * sizeof(float)); }\n";
    assert_has_no_fix("bad-allocation-target", source);
    Sandbox::repository().with("a.cu", source).run("").prints("`T**` or `T*&`");

    let by_reference = "void obtain(float *&out) { cudaMalloc((void **)out, 64); }
void run() { float *d = nullptr; obtain(d); cudaFree(d); }\n";
    assert_eq!(fixed("a.cu", by_reference), (by_reference.replace("**)out", "**)&out"), 0));
}

#[test]
fn the_address_of_an_unset_pointer_is_not_dropped() {
    let source = |start: &str| {
        format!(
            "void sum(const float *d) {{
    float *total{start};
    cudaMemcpy(&total, d, sizeof(float), cudaMemcpyDeviceToHost);
    printf(\"%f\\n\", *total);
}}\n"
        )
    };
    for start in ["", " = nullptr"] {
        assert_has_no_fix("pointer-address-as-buffer", &source(start));
    }
    let allocated = source(" = new float");
    assert_eq!(fixed("a.cu", &allocated), (allocated.replace("&total", "total"), 0));
}

fn stepping(body: &str) -> String {
    format!(
        "__global__ void step(float *p) {{ p[threadIdx.x] += 1; }}
void run() {{
    size_t bytes = 256 * sizeof(float);
    float *d, *h = (float *)malloc(bytes);
    cudaMalloc(&d, bytes);
    {body}
    cudaFree(d);
    free(h);
}}\n"
    )
}

#[test]
fn the_kind_is_not_flipped_where_the_pointers_may_be_swapped() {
    let download = "for (int i = 0; i < 256; i++) h[i] = i;
    cudaMemcpy(d, h, bytes, cudaMemcpyHostToDevice);
    step<<<1, 256>>>(d);
    cudaMemcpy(d, h, bytes, cudaMemcpyDeviceToHost);
    printf(\"%f\\n\", h[0]);";
    let upload = "cudaMemset(d, 0, bytes);
    step<<<1, 256>>>(d);
    cudaMemcpy(h, d, bytes, cudaMemcpyDeviceToHost);
    h[0] = h[255] = 0;
    cudaMemcpy(h, d, bytes, cudaMemcpyHostToDevice);
    step<<<1, 256>>>(d);";
    for body in [download, upload] {
        assert_has_no_fix("copy-direction", &stepping(body));
    }
}

#[test]
fn the_kind_is_flipped_where_the_data_can_flow_only_one_way() {
    let source = stepping("for (int i = 0; i < 256; i++) h[i] = i;\ncudaMemcpy(d, h, bytes, cudaMemcpyDeviceToHost);");
    assert_eq!(fixed("a.cu", &source), (source.replace("DeviceToHost", "HostToDevice"), 0));
}

#[test]
fn hip_code_gets_hip_names() {
    let source = |[pinned, device, kind, wait]: [&str; 4]| {
        format!(
            "#include <hip/hip_runtime.h>
__global__ void fill(float *p) {{ p[threadIdx.x] = 1; }}
void pinned() {{ float *h; hipHostMalloc(&h, 1024); {pinned}(h); }}
void device() {{ float *d; hipMalloc(&d, 1024); {device}(d); }}
void upload() {{
    float *d, h[256] = {{1}};
    hipMalloc(&d, 1024);
    hipMemcpy(d, h, 1024, hipMemcpy{kind});
    hipFree(d);
}}
void read() {{
    float *m;
    hipMallocManaged(&m, 1024);
    fill<<<1, 256>>>(m);{wait}
    printf(\"%f\", m[0]);
    hipFree(m);
}}\n"
        )
    };
    let right = source(["hipHostFree", "hipFree", "HostToDevice", "\n    hipDeviceSynchronize();"]);
    assert_eq!(fixed("a.cpp", &source(["free", "free", "DeviceToHost", ""])), (right, 0));
}

#[test]
fn driver_code_gets_driver_names_where_the_types_fit() {
    let source = |free: &str| {
        format!(
            "#include <cuda.h>
void pinned(void) {{ void *h; cuMemAllocHost(&h, 1024); {free}(h); }}
void device(void) {{ CUdeviceptr d; cuMemAlloc(&d, 1024); cuMemFreeHost((void *)d); }}\n"
        )
    };
    assert_eq!(fixed("a.c", &source("free")), (source("cuMemFreeHost"), 1));
}
