//! Each kernel hides one race behind a feature of the language.

use crate::*;

#[test]
fn conversion_operator_hands_out_dynamic_memory() {
    let text = "template <class T> struct SharedMemory {
        __device__ operator T*() { extern __shared__ int raw[]; return (T*)raw; }
    };
    template <> struct SharedMemory<double> {
        __device__ operator double*() { extern __shared__ double wide[]; return wide; }
    };
    template <class T> __global__ void k(T* g) {
        T* s = SharedMemory<T>();
        s[threadIdx.x] = g[threadIdx.x];
        g[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn view_with_constructor_and_subscript() {
    let text = "struct View {
        float* base; int pitch;
        __device__ View(float* base, int pitch) : base(base), pitch(pitch) {}
        __device__ float& operator()(int row, int column) { return base[row * pitch + column]; }
    };
    __global__ void k(float* g) {
        __shared__ float s[64];
        View view(s, 32);
        view(threadIdx.x / 32, threadIdx.x % 32) = 1;
        g[0] = view(0, 0); //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn fields_of_a_shared_struct_are_apart() {
    let text = "struct Both { float a[64], b[64]; };
    __global__ void k(float* g) {
        __shared__ Both s;
        auto fill = [&](float* to) { to[threadIdx.x] = 1; };
        fill(s.a);
        g[0] = s.b[0];
        g[0] = s.a[0]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn wide_store_covers_several_elements() {
    let text = "__global__ void k(float4* g) {
        __shared__ float s[256];
        reinterpret_cast<float4*>(s)[threadIdx.x] = g[threadIdx.x];
        g[0].x = s[4 * threadIdx.x + 3];
        g[0].x = s[3]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn tiles_give_ranks() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[4];
        cg::thread_block block = cg::this_thread_block();
        cg::thread_block_tile<32> tile = cg::tiled_partition<32>(block);
        float sum = cg::reduce(tile, g[block.thread_rank()], cg::plus<float>());
        if (tile.thread_rank() == 0) s[tile.meta_group_rank()] = sum;
        tile.sync();
        g[0] = s[0]; //~ race
    }";
    check(block_of(128), text);
}

#[test]
fn switch_and_continue_split_the_threads() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[2];
        for (int i = 0; i < 2; ++i) {
            if (i == 0) continue;
            switch (threadIdx.x) {
                case 0: s[i] = 1; break;
                case 40: g[0] = s[1]; break; //~ race
                default: g[0] = s[0];
            }
        }
    }";
    check(block_of(64), text);
}

#[test]
fn each_instance_has_its_own_shared_variables() {
    let text = "__device__ float low(float), high(float);
    template <float (*F)(float)> __device__ float first(float x) {
        __shared__ float s;
        if (threadIdx.x == 0) s = x; //~ race
        __syncthreads();
        return s;
    }
    __global__ void k(float* g) { g[0] = first<low>(g[0]); g[1] = first<low>(g[1]); }";
    check(block_of(64), text);
    check(block_of(64), &text.replace("<low>(g[1])", "<high>(g[1])").replace("//~ race", ""));
}

#[test]
fn tensor_core_calls_wait_for_their_warp_only() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[2][256];
        wmma::fragment<wmma::accumulator, 16, 16, 16, float> tile;
        wmma::store_matrix_sync(s[threadIdx.x / 32], tile, 16, wmma::mem_row_major);
        g[0] = s[threadIdx.x / 32][0];
        wmma::load_matrix_sync(tile, s[0], 16, wmma::mem_row_major); //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn loop_may_count_in_floats() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[64];
        s[threadIdx.x] = 1;
        for (float x = -1; x <= ceilf(0.5f); x++) g[0] += s[int(x) + 1]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn own_pipeline_waits_for_no_other_thread() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[64];
        cuda::pipeline<cuda::thread_scope_thread> pipe = cuda::make_pipeline();
        cuda::memcpy_async(&s[threadIdx.x], &g[threadIdx.x], 4, pipe);
        pipe.consumer_wait();
        g[0] = s[0]; //~ race
    }";
    check(block_of(64), text);
    let of_block = text.replace("pipeline()", "pipeline(block, &state)").replace("scope_thread", "scope_block");
    check(block_of(64), &of_block.replace("//~ race", ""));
}

#[test]
fn unknown_sizes_get_past_an_early_return() {
    let text = "__global__ void k(float* g, int limit, int depth) {
        __shared__ float s[64];
        if (depth >= limit) return;
        s[threadIdx.x] = 1;
        g[0] = s[0]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn private_table_is_indexed_by_each_thread() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[64];
        float* rows[2] = {s, s + 32};
        rows[threadIdx.x / 32][threadIdx.x % 32] = 1;
        g[0] = s[threadIdx.x];
        g[0] = s[0]; //~ race
    }";
    check(block_of(64), text);
}

#[test]
fn endless_recursion_and_loops_end() {
    let text = "struct B; struct A { __device__ A(B b); }; struct B { __device__ B(A a) {} };
    __device__ A::A(B b) {}
    __device__ int down(int n) { return down(n + 1) + down(n + 2); }
    __global__ void k(float* g) {
        __shared__ float s[64];
        A a(g);
        down(0);
        for (;;) s[threadIdx.x] = 1;
    }";
    check(block_of(64), text);
}
