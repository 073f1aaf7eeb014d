//! Members, inheritance, operators and policies.

use crate::check;

const ALLOCATORS: &str = "struct Allocator { virtual float *get() = 0; virtual void put(float *) = 0; };
struct HostAllocator : Allocator { float *get() override { return new float[64]; } void put(float *p) override { delete[] p; } };
struct DeviceAllocator : Allocator {
    float *get() override { float *p; cudaMalloc(&p, 256); return p; }
    void put(float *p) override { cudaFree(p); }
};
";

#[test]
fn members_are_followed_across_files_without_a_main() {
    check(
        "//- solver.h
        class Solver { float *state, *staging; public: Solver(); ~Solver(); void step(); float first(); };
        //- create.cu
        #include \"solver.h\"
        Solver::Solver() { cudaMalloc(&state, 256); staging = new float[64](); }
        Solver::~Solver() { cudaFree(state); delete[] staging; }
        //- use.cpp
        #include \"solver.h\"
        void Solver::step() { staging[0] = 1; cudaMemcpy(state, staging, 256, cudaMemcpyHostToDevice); }
        float Solver::first() { return state[0]; } //~ host-access-to-device-memory",
    );
}

#[test]
fn a_member_is_freed_by_the_wrong_function_in_another_method() {
    check(
        "struct Stage {
            float *pinned, *device;
            void open() { cudaMallocHost(&pinned, 256); cudaMalloc(&device, 256); }
            void close() {
                cudaFree(device);
                free(pinned); //~ mismatched-free
            }
        };",
    );
}

#[test]
fn a_host_member_is_unknown_in_another_method() {
    check(
        "class Filter {
            float *taps;
        public:
            Filter() : taps(new float[64]()) {}
            void apply() { scale<<<1, 64>>>(taps); } // missed: host-pointer-on-device
        };",
    );
}

#[test]
fn a_member_with_two_possible_spaces_is_unknown() {
    check(
        "struct Storage {
            float *p;
            void on_device() { cudaMalloc(&p, 256); }
            void on_host() { p = (float *)calloc(64, sizeof(float)); }
            float first() { return p[0]; }
            void run() { fill<<<1, 64>>>(p); }
        };
        struct Adopter {
            float *q;
            void make() { cudaMalloc(&q, 256); }
            void adopt(float *other) { q = other; }
            float first() { return q[0]; }
        };",
    );
}

#[test]
fn members_of_one_name_in_two_classes_are_apart() {
    check(
        "struct OnDevice { float *data; OnDevice() { cudaMalloc(&data, 256); } void run() { fill<<<1, 64>>>(data); } };
        struct OnHost { float *data; OnHost() { data = new float[64](); } float first() { return data[0]; } };
        void copy(OnDevice &to, OnHost &from) { from.data[0] = 1; cudaMemcpy(to.data, from.data, 256, cudaMemcpyHostToDevice); }
        void bad(OnDevice &to, OnHost &from) { to.data[0] = from.data[0]; } //~ host-access-to-device-memory",
    );
}

#[test]
fn a_derived_class_uses_what_its_base_allocated() {
    check(
        "struct Named { int id; };
        class Layer { protected: float *w; public: Layer() { cudaMalloc(&w, 256); } virtual ~Layer() { cudaFree(w); } };
        struct Dense : Named, Layer {
            void good() { fill<<<1, 64>>>(w); }
            void bad() { this->w[0] = 1; } //~ host-access-to-device-memory
        };",
    );
}

#[test]
fn a_virtual_allocator_of_known_class_is_followed() {
    check(
        &(String::from(ALLOCATORS)
            + "void good() { HostAllocator host; Allocator &a = host; float *p = a.get(); p[0] = 1; a.put(p); }
        void bad() {
            DeviceAllocator device; Allocator &a = device; float *p = a.get();
            p[0] = 1; //~ host-access-to-device-memory
            a.put(p);
        }"),
    );
}

#[test]
fn a_virtual_allocator_of_unknown_class_is_unknown() {
    check(
        &(String::from(ALLOCATORS)
            + "void reads(Allocator &a) { float *p = a.get(); p[0] = 1; a.put(p); }
        void launches(Allocator *a) { float *p = a->get(); fill<<<1, 64>>>(p); a->put(p); }"),
    );
}

#[test]
fn a_virtual_destructor_frees_the_derived_part() {
    check(
        "struct Base { virtual ~Base() {} };
        struct Derived : Base { float *p; Derived() { cudaMalloc(&p, 256); } ~Derived() override { cudaFree(p); } };
        void good() { for (int i = 0; i < 3; i++) { Base *b = new Derived; delete b; } }
        void bad() {
            Derived *d = new Derived; float *p = d->p; Base *b = d; delete b;
            fill<<<1, 64>>>(p); //~ use-after-free
        }",
    );
}

#[test]
fn operators_give_the_pointer_away() {
    check(
        "template <class T> struct Array {
            T *p;
            explicit Array(int n) { cudaMalloc(&p, n * sizeof(T)); }
            ~Array() { cudaFree(p); }
            T &operator[](int i) { return p[i]; }
            T *operator+(int i) { return p + i; }
            operator T *() { return p; }
        };
        void good() { Array<float> a(64); fill<<<1, 64>>>(a); scale<<<1, 32>>>(a + 32); scale<<<1, 1>>>(&a[3]); }
        void bad() {
            Array<float> a(64);
            a[0] = 1; //~ host-access-to-device-memory
        }",
    );
}

#[test]
fn a_proxy_copies_instead_of_touching() {
    check(
        "struct Reference {
            float *p;
            void operator=(float v) { cudaMemcpy(p, &v, sizeof v, cudaMemcpyHostToDevice); }
            operator float() const { float v; cudaMemcpy(&v, p, sizeof v, cudaMemcpyDeviceToHost); return v; }
        };
        struct Array { float *p; Reference operator[](int i) { return {p + i}; } };
        float good() { Array a; cudaMalloc(&a.p, 256); a[1] = 2; float v = a[1]; cudaFree(a.p); return v; }",
    );
}

#[test]
fn operator_new_decides_where_an_object_lives() {
    check(
        "struct Managed {
            void *operator new(size_t n) { void *p; cudaMallocManaged(&p, n); return p; }
            void operator delete(void *p) { cudaFree(p); }
        };
        struct Shared : Managed { int n; };
        struct Plain { int n; };
        template <class T> __global__ void bump(T *t) { t->n++; }
        void good() { Shared *s = new Shared; s->n = 0; bump<<<1, 1>>>(s); cudaDeviceSynchronize(); delete s; }
        void bad() { bump<<<1, 1>>>(new Plain()); } //~ host-pointer-on-device",
    );
}

#[test]
fn a_policy_decides_the_space() {
    check(
        "struct Host { static void *get(size_t n) { return malloc(n); } static void put(void *p) { free(p); } };
        struct Device { static void *get(size_t n) { void *p; cudaMalloc(&p, n); return p; } static void put(void *p) { cudaFree(p); } };
        template <class T, class Policy = Device> struct Vector {
            T *p;
            explicit Vector(size_t n) : p((T *)Policy::get(n * sizeof(T))) {}
            ~Vector() { Policy::put(p); }
        };
        template <class T> using HostVector = Vector<T, Host>;
        void good() { HostVector<float> h(64); Vector<float> d(64); h.p[0] = 1; fill<<<1, 64>>>(d.p); }
        void bad() {
            HostVector<float> h(64); Vector<float> d(64);
            d.p[0] = 1; //~ host-access-to-device-memory
            fill<<<1, 64>>>(h.p); //~ host-pointer-on-device
        }",
    );
}

#[test]
fn a_specialisation_decides_the_space() {
    check(
        "enum class Space { Host, Device };
        template <class T, Space S> struct Memory { static T *get(int n) { return new T[n](); } };
        template <class T> struct Memory<T, Space::Device> { static T *get(int n) { T *p; cudaMalloc(&p, n * sizeof(T)); return p; } };
        template <Space S> float *make() { return Memory<float, S>::get(64); }
        float *kept;
        void good() { make<Space::Host>()[0] = 1; fill<<<1, 64>>>(kept = make<Space::Device>()); }
        float *bad() { float *p = make<Space::Device>(); p[0] = 1; return p; } //~ host-access-to-device-memory",
    );
}

#[test]
fn a_curiously_recurring_base_calls_its_derived_class() {
    check(
        "template <class D> struct Base { float *p; void init() { p = static_cast<D *>(this)->get(); } };
        struct Gpu : Base<Gpu> { float *get() { float *q; cudaMalloc(&q, 256); return q; } };
        struct Cpu : Base<Cpu> { float *get() { return new float[64]; } };
        void good() { Cpu c; c.init(); c.p[0] = 1; }
        void bad() { Gpu g; g.init(); g.p[0] = 1; cudaFree(g.p); } //~ host-access-to-device-memory",
    );
}

#[test]
fn a_mirrored_class_has_a_side_for_each() {
    check(
        "template <class T> class Mirror {
            T *h, *d; size_t n;
        public:
            explicit Mirror(size_t n) : h(new T[n]()), n(n) { cudaMalloc(&d, bytes()); }
            ~Mirror() { delete[] h; cudaFree(d); }
            size_t bytes() const { return n * sizeof(T); }
            T *data(bool on_device) { return on_device ? d : h; }
            void upload() { cudaMemcpy(d, h, bytes(), cudaMemcpyHostToDevice); }
        };
        void good() { Mirror<float> m(64); m.data(false)[0] = 1; m.upload(); scale<<<1, 64>>>(m.data(true)); }
        void forgets_to_upload() {
            Mirror<float> m(64); m.data(false)[0] = 1;
            scale<<<1, 64>>>(m.data(true)); //~ uninitialized-device-read
        }
        void takes_the_wrong_side() {
            Mirror<float> m(64);
            scale<<<1, 64>>>(m.data(false)); //~ host-pointer-on-device
        }",
    );
}

#[test]
fn a_struct_is_copied_to_the_device_with_its_pointers() {
    check(
        "struct Mesh { float *x; };
        __global__ void move(Mesh *m) { m->x[threadIdx.x] = 1; }
        void good() {
            float x[64]; Mesh host = {x}, staged = host, *d; cudaMalloc(&d, sizeof *d); cudaMalloc(&staged.x, sizeof x);
            cudaMemcpy(d, &staged, sizeof staged, cudaMemcpyHostToDevice); move<<<1, 64>>>(d); cudaFree(staged.x); cudaFree(d);
        }
        void bad() {
            float x[64]; Mesh host = {x}, *d; cudaMalloc(&d, sizeof *d);
            cudaMemcpy(d, &host, sizeof host, cudaMemcpyHostToDevice);
            move<<<1, 64>>>(d); //~ host-pointer-on-device
            cudaFree(d);
        }",
    );
}

#[test]
fn a_base_is_copied_not_moved_from_a_named_object() {
    check(
        "struct View {
            float *p;
            View(float *q) : p(q) {}
            View(View &&other) : p(other.p) { other.p = nullptr; }
            View(const View &other) : p(other.p) {}
        };
        struct Row : View { Row(float *q) : View(q) {} };
        void good() { float *d; cudaMalloc(&d, 256); Row row(d); View view(row); fill<<<1, 64>>>(row.p); cudaFree(d); }",
    );
}

#[test]
fn a_member_that_holds_bytes_is_no_count_though_an_allocation_multiplies_it() {
    let program = "struct Mirror {
            float *host, *device; size_t extent;
            void resize(int count) { extent = count * sizeof(float); }
            void attach() {
                cudaMalloc(&device, extent * sizeof(float));
                cudaMemcpy(device, host, extent, cudaMemcpyHostToDevice); // MARK
            }
        };";
    check(program);
    check(&program.replace("count * sizeof(float)", "count").replace("// MARK", "//~ size-in-elements"));
}

#[test]
fn a_guard_of_an_unseen_class_may_wait_as_it_ends() {
    let run = |guard: &str, mark: &str| {
        check(&format!(
            "float run() {{
                float *p; cudaMallocManaged(&p, 256);
                {{ {guard} fill<<<1, 64>>>(p); }}
                float first = p[0]; {mark}
                cudaFree(p);
                return first;
            }}"
        ))
    };
    run("Scope scope;", "");
    run("timing::Scope<int> scope(\"fill\");", "");
    for other in ["std::scoped_lock lock(mutex);", "real unused = 1;", "Index used; printf(\"%d\", used);"] {
        run(other, "//~ missing-sync-before-read");
    }
}

#[test]
fn const_tells_template_arguments_apart() {
    let run = |test: &str, mark: &str| {
        check(&format!(
            "template <class T> struct Kind {{ static constexpr int value = 0; }};
            template <class T> struct Kind<const T> {{ static constexpr int value = 1; }};
            template <class T> struct Kind<const T *> {{ static constexpr int value = 2; }};
            template <class T> struct Kind<T *> {{ static constexpr int value = 3; }};
            void run(float *p) {{ fill<<<1, ({test}) ? 2048 : 64>>>(p); }} {mark}"
        ))
    };
    for holds in [
        "std::is_same<const float, const float>::value",
        "!std::is_same<const float, float>::value",
        "!std::is_same<float *, const float *>::value",
        "Kind<float>::value == 0",
        "Kind<const float>::value == 1",
        "Kind<const float *>::value == 2",
        "Kind<float *>::value == 3",
    ] {
        run(holds, "//~ launch-config");
        run(&format!("!({holds})"), "");
    }
}

#[test]
fn sibling_classes_do_not_share_their_members() {
    check(
        "struct Stage { virtual void run(float *out) = 0; };
        struct Cached : Stage { std::vector<float> sizes; void run(float *out) override { cudaMemset(out, 0, sizes[0]); } };
        struct Plain : Stage { float *table; void run(float *out) override { scale<<<1, 32>>>(table); } };
        void step(Stage *stage, float *out) { stage->run(out); }",
    );
}

#[test]
fn braces_round_two_iterators_copy_their_range() {
    for range in ["v.begin(), v.end()", "v.begin() + 0, v.begin() + 100", "v.data(), v.data() + 100"] {
        check(&format!(
            "void upload(float *d) {{
                std::vector<float> v(100), w{{{range}}}, two{{1.f, 2.f}};
                cudaMemcpy(d, w.data(), 400, cudaMemcpyHostToDevice);
                cudaMemcpy(d, two.data(), 400, cudaMemcpyHostToDevice); //~ out-of-bounds-copy
            }}"
        ));
    }
    check(
        "void run() {
            std::vector<float *> parts(1);
            cudaMalloc(&parts[0], 256);
            std::vector<void *> all{parts.begin(), parts.end()};
            for (void *p : all) cudaFree(p);
        }",
    );
}

#[test]
fn braces_hold_a_count_if_it_can_be_no_element() {
    for (ty, init, mark) in [
        ("float *", "{8, nullptr}", ""),
        ("cudaStream_t", "{8}", ""),
        ("float2", "{8}", ""),
        ("double", "{{1, 2, 3, 4, 5, 6, 7, 8}}", ""),
        ("double", "{8, 0}", "//~ out-of-bounds-copy"),
    ] {
        check(&format!(
            "void upload(void *d) {{
                std::vector<{ty}> v{init};
                cudaMemcpy(d, v.data(), 64, cudaMemcpyHostToDevice); {mark}
            }}"
        ));
    }
}

#[test]
fn a_pragma_may_pack_a_struct() {
    for (pragma, mark) in [
        ("#pragma pack(push, 1)", ""),
        ("#pragma pack(push)\n#pragma pack(1)", ""),
        ("#pragma pack(1)\n#pragma pack(push, 2)\n#pragma pack(pop)", ""),
        ("#pragma pack(push, 1)\n#pragma pack(pop)", "//~ out-of-bounds-copy"),
        ("#pragma pack(1)\n#pragma pack()", "//~ out-of-bounds-copy"),
    ] {
        check(&format!(
            "{pragma}
            struct Row {{ unsigned char tag; int value; }};
            void upload() {{
                Row rows[32] = {{}};
                char *d;
                cudaMalloc(&d, 160);
                cudaMemcpy(d, rows, sizeof rows, cudaMemcpyHostToDevice); {mark}
                cudaFree(d);
            }}"
        ));
    }
}

#[test]
fn a_new_local_is_not_the_callers_object() {
    check(
        "struct Text { float *data = nullptr; };
        void shrink(const Text &from, Text &to, float *scratch) {
            if (&from == &to) cudaMemcpy(scratch, to.data, 64, cudaMemcpyDeviceToDevice);
        }
        Text shrunk(const Text &from, float *scratch) { Text result; shrink(from, result, scratch); return result; }",
    );
}

#[test]
fn a_member_that_we_cannot_see_may_be_an_array_that_is_filled() {
    check(
        "struct Block { float cells[64]; };
        void run(const float *host) {
            Block *block;
            cudaMalloc(&block, sizeof(Block));
            cudaMemcpy(((typename Traits<Block>::Element *)block)->cells, host, 256, cudaMemcpyHostToDevice);
            scale<<<1, 64>>>(block->cells);
            cudaFree(block);
        }",
    );
}

#[test]
fn a_reference_that_unseen_code_returns_is_no_temporary() {
    check(
        "struct Matrix {
            cudaTextureObject_t texture;
            int rows;
            Matrix(const Matrix &);
            void resize(int n) { rows = n; if (texture != 0) cudaDestroyTextureObject(texture); texture = 0; }
        };
        struct Layer { Table views; Matrix &output(int device) { return views.at(device)->get(); } };
        void run(Layer *layer) { fill<<<1, 1>>>(unseen()); layer->output(1).resize(4); }",
    );
}

#[test]
fn assigning_a_struct_stores_to_its_members() {
    for (make, mark) in [("tiles[i].near = List(false);", ""), ("", "//~ host-access-to-device-memory")] {
        check(&format!(
            "struct List {{
                int *items;
                List() = default;
                explicit List(bool on_gpu) {{ if (on_gpu) cudaMalloc(&items, 64); else items = (int *)calloc(16, 4); }}
            }};
            struct Tile {{ List near; }};
            struct Mesh {{
                Tile *tiles, *on_gpu;
                int *pool;
                void make(int n) {{ for (int i = 0; i < n; i++) {{ {make} }} }}
                void upload() {{
                    Tile staged;
                    cudaMalloc(&pool, 64);
                    staged.near.items = pool;
                    cudaMemcpy(on_gpu, &staged, sizeof staged, cudaMemcpyHostToDevice);
                }}
                int first(int i) {{ return tiles[i].near.items[0]; }} {mark}
            }};"
        ));
    }
}

#[test]
fn a_caller_may_be_left_with_freed_memory() {
    check(
        "struct Buffer { float *p = nullptr; Buffer() {} Buffer(int n) { cudaMalloc(&p, n * 4); } ~Buffer() { cudaFree(p); } };
        struct Layer { Buffer weights; void init(int n); };
        void Layer::init(int n) { weights = Buffer(n); } //~ use-after-free
        void by_value(Layer &layer) { Buffer copy = layer.weights; fill<<<1, 1>>>(copy.p); } //~ use-after-free
        void by_reference(Layer &layer) { Buffer &same = layer.weights; fill<<<1, 1>>>(same.p); }
        void taken(Layer &layer) { Buffer copy = layer.weights; layer.weights.p = nullptr; }
        float *raw(int n) { thrust::device_vector<float> v(n); return thrust::raw_pointer_cast(v.data()); } //~ use-after-free
        float *released(float *p) { cudaFree(p); return p; }",
    );
}

#[test]
fn a_buffer_that_is_made_on_first_use_is_one_buffer() {
    for (wait, mark) in [("cudaStreamSynchronize(stream);", ""), ("", "//~ missing-sync-before-read")] {
        check(&format!(
            "struct Reader {{
                float *host = nullptr;
                ~Reader() {{ cudaFreeHost(host); }}
                float get(float *device, cudaStream_t stream) {{
                    if (!host) cudaMallocHost(&host, 4);
                    cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream);
                    {wait}
                    return *host; {mark}
                }}
            }};"
        ));
    }
}
