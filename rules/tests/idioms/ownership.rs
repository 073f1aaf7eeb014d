//! RAII, copies, moves and temporaries.

use crate::check;

const BUFFER: &str = "struct Buffer { float *p; Buffer() { cudaMalloc(&p, 256); } ~Buffer() { cudaFree(p); } };
";

#[test]
fn a_destructor_frees_at_the_end_of_the_scope() {
    check(
        &(String::from(BUFFER)
            + "void good() { Buffer b; fill<<<1, 64>>>(b.p); }
        void bad() {
            float *d;
            { Buffer b; d = b.p; }
            fill<<<1, 64>>>(d); //~ use-after-free
        }"),
    );
}

#[test]
fn an_implicit_copy_frees_twice() {
    check(
        &(String::from(BUFFER)
            + "void good() { Buffer a; Buffer &b = a; fill<<<1, 64>>>(b.p); }
        void bad() {
            Buffer a;
            Buffer b = a; //~ double-free
        }"),
    );
}

#[test]
fn passing_an_owner_by_value_frees_it() {
    check(
        &(String::from(BUFFER)
            + "void by_reference(const Buffer &b) { fill<<<1, 64>>>(b.p); }
        void by_value(Buffer b) { fill<<<1, 64>>>(b.p); }
        void good() { Buffer b; by_reference(b); by_reference(b); }
        void bad() {
            Buffer b; by_value(b);
            scale<<<1, 64>>>(b.p); //~ use-after-free
        }"),
    );
}

#[test]
fn a_temporary_lives_to_the_end_of_its_statement() {
    check(
        &(String::from(BUFFER)
            + "void good() { fill<<<1, 64>>>(Buffer().p); const Buffer &kept = Buffer(); fill<<<1, 64>>>(kept.p); }
        void bad() {
            float *d = Buffer().p;
            fill<<<1, 64>>>(d); //~ use-after-free
        }"),
    );
}

#[test]
fn a_returned_owner_is_not_copied() {
    check(
        &(String::from(BUFFER)
            + "Buffer named() { Buffer b; fill<<<1, 64>>>(b.p); return b; }
        Buffer either(bool c) { return c ? named() : Buffer(); }
        void good(bool c) { Buffer a = named(); auto b = either(c); scale<<<1, 64>>>(a.p); fill<<<1, 64>>>(b.p); }"),
    );
}

#[test]
fn a_move_hands_the_memory_over() {
    check(
        "struct Owner {
            float *p = nullptr;
            Owner() { cudaMalloc(&p, 256); }
            Owner(Owner &&o) noexcept : p(std::exchange(o.p, nullptr)) {}
            Owner &operator=(Owner &&o) noexcept { if (this != &o) { cudaFree(p); p = o.p; o.p = nullptr; } return *this; }
            ~Owner() { cudaFree(p); }
        };
        void good() { Owner a; Owner b = std::move(a); a = Owner(); b = std::move(a); b = std::move(b); fill<<<1, 64>>>(b.p); }
        void bad() {
            Owner a; Owner b(std::move(a));
            fill<<<1, 64>>>(a.p); //~ uninitialized-pointer
        }",
    );
}

#[test]
fn a_defaulted_move_is_a_shallow_copy() {
    check(
        "struct Owner { float *p; Owner() { cudaMalloc(&p, 256); } Owner(Owner &&) = default; ~Owner() { cudaFree(p); } };
        void bad() {
            Owner a;
            Owner b = std::move(a); //~ double-free
        }",
    );
}

#[test]
fn a_deep_copy_and_a_swap_are_sound() {
    check(
        "struct Array {
            float *p; size_t n;
            explicit Array(size_t n) : n(n) { cudaMalloc(&p, n * sizeof(float)); cudaMemset(p, 0, n * sizeof(float)); }
            Array(const Array &o) : Array(o.n) { cudaMemcpy(p, o.p, n * sizeof(float), cudaMemcpyDeviceToDevice); }
            friend void swap(Array &a, Array &b) { using std::swap; swap(a.p, b.p); swap(a.n, b.n); }
            Array &operator=(Array o) { swap(*this, o); return *this; }
            ~Array() { cudaFree(p); }
        };
        void good() { Array a(64), b(32); Array c = a; b = a; a = Array(128); scale<<<1, 64>>>(b.p); scale<<<1, 128>>>(a.p); }",
    );
}

#[test]
fn a_counted_reference_frees_once() {
    check(
        "struct Counted {
            float *p; int *count;
            Counted() : count(new int(1)) { cudaMalloc(&p, 256); }
            Counted(const Counted &o) : p(o.p), count(o.count) { ++*count; }
            ~Counted() { if (--*count == 0) { cudaFree(p); delete count; } }
        };
        void use(Counted c) { fill<<<1, 64>>>(c.p); }
        void good() { Counted a; use(a); { Counted b = a; } scale<<<1, 64>>>(a.p); }
        void unknown(Counted &a) { use(a); use(a); }
        void bad() {
            float *d;
            { Counted a; use(a); d = a.p; }
            scale<<<1, 64>>>(d); //~ use-after-free
        }",
    );
}

#[test]
fn a_view_does_not_free() {
    check(
        "struct Tensor {
            float *p; bool owns;
            Tensor() : owns(true) { cudaMalloc(&p, 256); }
            Tensor(const Tensor &o) : p(o.p), owns(false) {}
            explicit Tensor(float *p) : p(p), owns(false) {}
            ~Tensor() { if (owns) cudaFree(p); }
        };
        __global__ void clear(Tensor t) { t.p[threadIdx.x] = 0; }
        void good() { Tensor t; clear<<<1, 64>>>(t); { Tensor view(t.p + 8); } scale<<<1, 64>>>(t.p); }",
    );
}

#[test]
fn release_gives_up_ownership() {
    check(
        "struct Owner {
            float *p;
            Owner() { cudaMalloc(&p, 256); }
            ~Owner() { cudaFree(p); }
            float *release() { float *q = p; p = nullptr; return q; }
            float *get() { return p; }
        };
        float *released() { Owner o; return o.release(); }
        float *borrowed() { Owner o; return o.get(); }
        void good() { float *d = released(); fill<<<1, 64>>>(d); cudaFree(d); }
        void bad() { fill<<<1, 64>>>(borrowed()); } //~ use-after-free",
    );
}

#[test]
fn a_scope_guard_runs_its_lambda() {
    check(
        "template <class F> struct Guard { F f; bool armed = true; explicit Guard(F f) : f(f) {} ~Guard() { if (armed) f(); } };
        template <class F> Guard<F> on_exit(F f) { return Guard<F>(f); }
        void good() { float *d; cudaMalloc(&d, 256); Guard guard([&] { cudaFree(d); }); fill<<<1, 64>>>(d); }
        void dismissed() { float *d; cudaMalloc(&d, 256); auto guard = on_exit([&] { cudaFree(d); }); guard.armed = false; cudaFree(d); }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            { auto guard = on_exit([&] { cudaFree(d); }); }
            fill<<<1, 64>>>(d); //~ use-after-free
        }",
    );
}

#[test]
fn members_and_heap_objects_are_destroyed() {
    check(
        &(String::from(BUFFER)
            + "struct Model { Buffer layers[2]; Buffer bias; };
        void good() { Model *m = new Model; fill<<<1, 64>>>(m->layers[1].p); delete m; }
        void bad() {
            Model *m = new Model; float *d = m->layers[1].p; delete m;
            fill<<<1, 64>>>(d); //~ use-after-free
        }"),
    );
}

#[test]
fn owners_in_containers_stay_alive() {
    check(&(String::from(BUFFER)
        + "void good(int n) {
            std::vector<std::unique_ptr<Buffer>> all; std::vector<float *> raw;
            for (int i = 0; i < n; i++) { all.push_back(std::make_unique<Buffer>()); float *d; cudaMalloc(&d, 256); raw.push_back(d); }
            for (auto &b : all) fill<<<1, 64>>>(b->p);
            for (float *d : raw) cudaFree(d);
        }"));
}

#[test]
fn a_class_that_is_not_in_the_tree_may_do_anything_with_its_arguments() {
    check(
        "void owns() { float *d; cudaMalloc(&d, 256); Holder h(d); fill<<<1, 64>>>(d); }
        void owns_in_braces() { float *d; cudaMalloc(&d, 256); lib::Holder<float> h{d}; fill<<<1, 64>>>(d); }
        void binds() { float *d; Binder b(d); b.allocate(); fill<<<1, 64>>>(d); cudaFree(d); }
        void defers() { float *d; cudaMalloc(&d, 256); auto guard = Defer{} + [&] { cudaFree(d); }; fill<<<1, 64>>>(d); }
        void defers_by_macro() { float *d; cudaMalloc(&d, 256); SCOPE_EXIT { cudaFree(d); }; fill<<<1, 64>>>(d); }",
    );
}

#[test]
fn an_object_is_rebuilt_in_place() {
    check(&(String::from(BUFFER) + "void good() { Buffer b; b.~Buffer(); new (&b) Buffer; fill<<<1, 64>>>(b.p); }"));
}

#[test]
fn a_buffer_that_is_made_on_first_use_is_still_one_buffer() {
    check(
        "float *kept; int calls;
        void offset(float *h) {
            if (calls == 0) cudaMalloc(&kept, 256);
            cudaMemcpy(kept + 2 * sizeof(float), h, 4, cudaMemcpyHostToDevice); //~ sizeof-scaled-offset
        }
        void freed(float *h) {
            if (calls == 0) cudaMalloc(&kept, 256);
            cudaFree(kept);
            cudaMemcpy(kept, h, 4, cudaMemcpyHostToDevice); //~ use-after-free
        }
        void other_one(bool first) {
            float *a, *b; cudaMalloc(&a, 256); cudaMalloc(&b, 256);
            float *spent = first ? a : b, *left = first ? b : a;
            cudaFree(spent); fill<<<1, 64>>>(left); cudaFree(left);
        }",
    );
}

#[test]
fn a_forwarded_rvalue_is_moved() {
    check(
        "struct Owner {
            float *d;
            Owner() { cudaMalloc(&d, 256); }
            Owner(Owner &&other) : d(std::exchange(other.d, nullptr)) {}
            Owner(const Owner &other) : d(other.d) {}
            ~Owner() { cudaFree(d); }
        };
        template <class T> void keep(T &&given) { Owner kept(std::forward<T>(given)); }
        void run() { Owner first; keep(std::move(first)); }",
    );
}

#[test]
fn a_temporary_allocation_is_lost() {
    check(
        "float *make() { float *d; cudaMalloc(&d, 256); return d; }
        void run() { fill<<<1, 64>>>(make()); } //~ leak",
    );
}

#[test]
fn an_arena_frees_only_what_it_finds_in_its_table() {
    let run = |test: &str, mark: &str| {
        check(&format!(
            "struct Arena {{
                char *block;
                std::unordered_map<void *, size_t> large;
                Arena() {{ cudaMalloc(&block, 4096); }}
                ~Arena() {{ cudaFree(block); }}
                void give_back(void *p) {{ if ({test}) cudaFree(p); }} {mark}
            }};
            void run() {{ Arena arena; arena.give_back(arena.block + 256); }}"
        ))
    };
    run("large.find(p) != large.end()", "");
    run("p", "//~ mismatched-free");
}

#[test]
fn a_return_after_a_streamed_message_may_answer_an_error() {
    for (message, mark) in [("cout << \"failed\";", ""), ("", "//~ leak")] {
        check(&format!(
            "void run(float error) {{
                float *p; cudaMalloc(&p, 256); {mark}
                if (error > 0.5f) {{ {message} return; }}
                cudaFree(p);
            }}"
        ));
    }
}

#[test]
fn an_outgrown_buffer_is_freed() {
    check(
        "struct Scratch {
            float *data = nullptr, *old = nullptr;
            size_t room = 0;
            ~Scratch() { cudaFree(data); cudaFree(old); }
            void grow(size_t n) { if (n > room) { cudaMalloc(&data, n * sizeof(float)); room = n; } } //~ leak
            void or_return(size_t n) { if (n <= room) return; room = 2 * n; cudaMalloc((void **)&data, room); } //~ leak
            void freed(size_t n) { if (n > room) { cudaFree(data); cudaMalloc(&data, n); room = n; } }
            void kept(size_t n) { if (n > room) { old = data; cudaMalloc(&data, n); room = n; } }
            void drop() { cudaFree(data); }
            void by_a_helper(size_t n) { if (n > room) { drop(); cudaMalloc(&data, n); room = n; } }
            void once(size_t n) { if (room == 0) { cudaMalloc(&data, n); room = n; } }
            void anyway(size_t n) { if (n > room) room = n; cudaMalloc(&data, room); }
        };
        void *workspace(size_t n) { static void *p; static size_t room; if (room < n) { cudaMalloc(&p, n); room = n; } return p; } //~ leak",
    );
}

#[test]
fn a_function_that_empties_a_struct_releases_every_field() {
    check(
        "//- plan.h
        struct Plan { float *input, *output, *scratch, *lent, *optional; cudaStream_t stream; };
        struct Kept { float *first, *second; };
        //- create.cu
        #include \"plan.h\"
        float *floats(int n) { float *p; cudaMalloc(&p, n * sizeof(float)); return p; }
        void create(Plan *plan, int n) {
            cudaMalloc(&plan->input, n * sizeof(float));
            plan->output = floats(n);
            plan->scratch = floats(n); //~ leak
            cudaMalloc(&plan->lent, n * sizeof(float));
            cudaMalloc(&plan->optional, n * sizeof(float));
            cudaStreamCreate(&plan->stream); //~ leak
        }
        void for_good(Kept &kept) { cudaMalloc(&kept.first, 8); cudaMalloc(&kept.second, 8); }
        //- destroy.cu
        #include \"plan.h\"
        void drop(float *p) { cudaFree(p); }
        float *take(Plan *plan) { return plan->lent; }
        void destroy(Plan plan) {
            cudaFree(plan.input);
            float *output = plan.output;
            drop(output);
        #ifdef _WIN32
            cudaFree(plan.optional);
        #endif
        }",
    );
}

#[test]
fn a_move_assignment_releases_what_it_replaces() {
    for (body, mark) in [
        ("data = other.data; other.data = nullptr;", "//~ leak"),
        ("if (this != &other) { data = std::exchange(other.data, nullptr); }", "//~ leak"),
        ("cudaFree(data); data = other.data; other.data = nullptr;", ""),
        ("drop(); data = other.data; other.data = nullptr;", ""),
        ("this->~Buffer(); data = other.data; other.data = nullptr;", ""),
        ("Buffer old(std::move(*this)); data = other.data; other.data = nullptr;", ""),
        ("unseen(this); data = other.data; other.data = nullptr;", ""),
        ("assert(!data); data = other.data; other.data = nullptr;", ""),
        ("std::swap(data, other.data);", ""),
        ("T *old = data; data = other.data; other.data = old;", ""),
        ("view = other.view;", ""),
    ] {
        check(&format!(
            "template <typename T> struct Buffer {{
                T *data = nullptr, *view = nullptr;
                Buffer(Buffer &&other) {{ data = other.data; other.data = nullptr; }}
                void drop() {{ cudaFree(data); }}
                ~Buffer() {{ drop(); }}
                Buffer &operator=(Buffer &&other) {{ {body} return *this; }} {mark}
            }};"
        ));
    }
}

#[test]
fn a_jump_that_answers_an_error_is_excused_like_a_return() {
    for (exit, mark) in [
        ("if (solve(d) != 0) { printf(\"skipped\"); continue; }", ""),
        ("if (solve(d) != 0) break;", ""),
        ("if (n > 100) continue;", "//~ leak"),
        ("if (round == 1) continue;", "//~ leak"),
    ] {
        check(&format!(
            "int solve(float *d) {{ return cudaMemset(d, 0, 4) != cudaSuccess || rand(); }}
            void sweep(int n) {{
                for (int round = 0; round < 3; round++) {{
                    float *d;
                    cudaMalloc(&d, 400); {mark}
                    {exit}
                    cudaFree(d);
                }}
            }}"
        ));
    }
}

#[test]
fn a_destructor_may_give_its_members_back_to_a_pool() {
    for (give, mark) in
        [("spare.push_back(p);", ""), ("by_size[n].push_back(p);", ""), ("sizes.push_back(n);", "//~ leak")]
    {
        check(&format!(
            "std::vector<void *> spare;
            std::map<size_t, std::vector<void *>> by_size;
            std::vector<size_t> sizes;
            void give_back(void *p, size_t n) {{ {give} }}
            struct Pair {{
                void *a, *b;
                Pair() {{
                    cudaMalloc(&a, 4); {mark}
                    cudaMalloc(&b, 4);
                }}
                ~Pair() {{ give_back(a, 4); cudaFree(b); }}
            }};"
        ));
    }
    check(
        "std::vector<std::vector<float *>> spare;
        void give_back(std::vector<float *> &blocks) { spare.push_back(blocks); }
        struct Shards {
            std::vector<float *> parts;
            void fill() { float *p; cudaMalloc(&p, 256); parts.push_back(p); }
            ~Shards() { give_back(parts); }
        };",
    );
}

#[test]
fn a_list_of_pointers_need_not_own_them() {
    check(
        "struct Op {
            std::vector<void *> args;
            void bind(void *p) { args.push_back(p); }
            void run() { void *p; cudaMalloc(&p, 256); bind(p); cudaFree(p); }
            ~Op() {}
        };",
    );
}

#[test]
fn a_smart_pointer_from_a_helper_frees_itself() {
    check(
        "struct Free { void operator()(void *p) const { cudaFree(p); } };
        using Owner = std::unique_ptr<float[], Free>;
        float *allocate(int n) { float *p; cudaMalloc(&p, n * sizeof(float)); return p; }
        Owner own(float *p) { return Owner(p, Free()); }
        struct Table { Owner keys, values; Table(int n) { keys = own(allocate(n)); values = Owner(allocate(n)); } ~Table() {} };",
    );
}

#[test]
fn an_outgrown_buffer_may_be_kept_or_freed_through_a_helper() {
    for (before, after, mark) in [
        ("float *old = std::exchange(p, nullptr);", "cudaFree(old);", ""),
        ("float *old = get();", "cudaFree(old);", ""),
        ("", "blocks.push_back(p);", ""),
        ("", "latest = p;", "//~ leak"),
    ] {
        check(&format!(
            "struct Arena {{
                float *p = nullptr, *latest;
                size_t room = 0;
                std::vector<float *> blocks;
                float *get() {{ return p; }}
                void reserve(size_t n) {{
                    if (n <= room) return;
                    {before}
                    cudaMalloc(&p, n); {mark}
                    {after}
                    room = n;
                }}
            }};"
        ));
    }
}

#[test]
fn a_shared_pointers_deleter_may_free_what_it_captures() {
    check(
        "void run() {
            float *a, *b;
            cudaMalloc(&a, 4);
            cudaMalloc(&b, 4);
            std::shared_ptr<float> guard(a, [&](float *) { cudaFree(a); cudaFree(b); });
        }",
    );
}

#[test]
fn a_class_owns_what_it_lists_and_hands_out_unless_it_takes_that_back() {
    for (put, mark) in [("void put(void *p) { cudaFree(p); }", ""), ("", "//~ leak")] {
        check(&format!(
            "struct Buffers {{
                std::vector<void *> live;
                void *get() {{ void *p; cudaMalloc(&p, 256); live.push_back(p); return p; }} {mark}
                {put}
                ~Buffers() {{}}
            }};"
        ));
    }
}

#[test]
fn a_cleanup_function_may_release_its_variable() {
    check(
        "void release(float **p) { cudaFree(*p); }
        void before() { __attribute__((cleanup(release))) float *p = 0; cudaMalloc(&p, 256); }
        void after(int n) { float *p __attribute__((cleanup(release))); cudaMalloc(&p, 256); if (n) return; fill<<<1, 64>>>(p); }
        void plain() { __attribute__((unused)) float *p = 0; cudaMalloc(&p, 256); } //~ leak",
    );
}

#[test]
fn constraints_choose_among_destructors() {
    check(
        "template <bool OnDevice> struct Buffer {
            float *p;
            Buffer() { if constexpr (OnDevice) cudaMalloc(&p, 4); else p = (float *)malloc(4); }
            ~Buffer() requires OnDevice { cudaFree(p); }
            ~Buffer() requires (!OnDevice) { free(p); }
        };
        void run() { Buffer<true> a; Buffer<false> b; }",
    );
}

#[test]
fn a_program_may_specialise_the_default_deleter() {
    check(
        "struct Image { float x; };
        namespace std { template <> struct default_delete<Image> { void operator()(Image *p) const { cudaFree(p); } }; }
        void own() { Image *p; cudaMallocManaged(&p, sizeof(Image)); std::unique_ptr<Image> owner(p); }
        //- other.cu
        struct Other { float x; };
        void other() { Other *p; cudaMallocManaged(&p, sizeof(Other)); std::unique_ptr<Other> owner(p); } //~ mismatched-free",
    );
}

#[test]
fn a_member_that_is_allocated_twice_loses_the_first() {
    check(
        "struct Plan { int *bins, *old; void remake(); void empty(); };
        void twice(Plan *p) {
            cudaMalloc(&p->bins, 64); //~ leak
            cudaMalloc(&p->bins, 128);
        }
        void Plan::remake() {
            cudaMalloc(&bins, 64); //~ leak
            cudaMemset(bins, 0, 64);
            bins = nullptr;
        }
        void freed(Plan *p) { cudaMalloc(&p->bins, 64); cudaFree(p->bins); cudaMalloc(&p->bins, 128); }
        void kept(Plan *p) { cudaMalloc(&p->bins, 64); p->old = p->bins; cudaMalloc(&p->bins, 128); }
        void given(Plan *p) { cudaMalloc(&p->bins, 64); adopt(p->bins); cudaMalloc(&p->bins, 128); }
        void emptied(Plan *p) { cudaMalloc(&p->bins, 64); p->empty(); cudaMalloc(&p->bins, 128); }
        void listed(Plan *p, std::vector<int *> &all) { for (int i = 0; i < 3; i++) { cudaMalloc(&p->bins, 64); all.push_back(p->bins); } }",
    );
}

#[test]
fn what_one_branch_allocates_is_lost_if_all_go_on_to_drop_it() {
    check(
        "void falls_through(int method) {
            int *bins = nullptr;
            switch (method) {
                case 1: cudaMalloc(&bins, 64); //~ leak
                case 2: cudaMalloc(&bins, 128);
            }
            cudaFree(bins);
        }
        void never_freed(int method) {
            float *p = nullptr;
            if (method == 1) cudaMalloc(&p, 256); //~ leak
            cudaDeviceSynchronize();
        }
        void either(int method) {
            int *bins = nullptr;
            if (is_first(method)) cudaMalloc(&bins, 64);
            if (is_second(method)) cudaMalloc(&bins, 128);
            cudaFree(bins);
        }
        void freed_if_set(int method) {
            int *bins = nullptr;
            if (method == 1) cudaMalloc(&bins, 64);
            if (bins) cudaFree(bins);
        }",
    );
}

#[test]
fn a_path_that_failed_to_grow_a_buffer_has_lost_none() {
    check(
        "struct Sink { char *start, *at, *end; int may_grow, bits; };
        static int expand(Sink *z, char *at, int n) {
            z->at = at;
            if (!z->may_grow) return 0;
            long used = z->at - z->start;
            char *q;
            cudaMallocHost(&q, used + n);
            cudaFreeHost(z->start);
            z->start = q; z->at = q + used; z->end = q + used + n;
            return 1;
        }
        int parse(Sink *a) {
            char *at = a->at;
            for (;;) {
                int z = a->bits++;
                if (z < 256) {
                    if (at >= a->end) { if (!expand(a, at, 1)) return 0; at = a->at; }
                    *at++ = z;
                } else {
                    if (z == 256) { a->at = at; return 1; }
                    if (z > a->end - at) { if (!expand(a, at, z)) return 0; at = a->at; }
                }
            }
        }",
    );
}

#[test]
fn an_allocation_may_have_failed_if_unseen_code_judges_its_status() {
    check(
        "struct Pool { float *p; void retry(size_t n); void give_up(size_t n); void twice(size_t n); };
        void Pool::retry(size_t n) { if (failed(cudaMallocHost(&p, n))) p = (float *)malloc(n); }
        void Pool::give_up(size_t n) { cudaError_t e = C10_CUDA_ERROR_HANDLED(cudaMalloc(&p, n)); if (C10_UNLIKELY(e != cudaSuccess)) p = nullptr; }
        void local(size_t n) { float *p; if (CubDebug(cudaMalloc(&p, n))) cudaMallocManaged(&p, n); cudaFree(p); }
        void Pool::twice(size_t n) {
            if (!is_ready()) return;
            cudaMalloc(&p, n); //~ leak
            cudaMalloc(&p, n);
        }",
    );
}

#[test]
fn a_member_may_be_kept_by_a_kernel_or_freed_by_another_route() {
    check(
        "__global__ void enter(float **table, int i, float *p) { table[i] = p; }
        struct Pool { float *p, **table; std::function<void()> flush; void kept(); void flushed(); void aliased(Pool *same); void used(); };
        void Pool::kept() { for (int i = 0; i < 3; i++) { cudaMalloc(&p, 64); enter<<<1, 1>>>(table, i, p); } }
        void Pool::flushed() { cudaMalloc(&p, 64); flush(); cudaMalloc(&p, 64); }
        void Pool::aliased(Pool *same) { cudaMalloc(&p, 64); cudaFree(same->p); cudaMalloc(&p, 64); }
        void Pool::used() {
            cudaMalloc(&p, 256); //~ leak
            fill<<<1, 64>>>(p);
            cudaMalloc(&p, 256);
        }
        void guarded(int n) { float *p = nullptr; SCOPE_EXIT { cudaFree(p); }; if (n) cudaMalloc(&p, n * 4); }",
    );
}

#[test]
fn a_method_may_replace_what_every_constructor_makes() {
    let class = |constructor: &str, more: &str, mark: &str| {
        check(&format!(
            "struct Buffer {{
                float *p;
                int n;
                Buffer(int m) {{ {constructor} }}
                ~Buffer() {{ cudaFree(p); }}
                void resize(int m) {{ cudaMalloc(&p, m * sizeof(float)); n = m; }} {mark}
                {more}
            }};"
        ))
    };
    class("cudaMalloc(&p, m * sizeof(float));", "", "//~ leak");
    class("p = nullptr; if (m) cudaMalloc(&p, m * sizeof(float));", "", "");
    class("resize(m);", "", "");
    class("cudaMalloc(&p, m * sizeof(float));", "Buffer() : p(nullptr) {}", "");
    let make = "cudaMalloc(&p, m * sizeof(float));";
    class(make, "void clear() { cudaFree(p); p = nullptr; }", "");
    class(make, "Buffer() = default;", "");
    class(make, "float *release() { float *old = p; p = nullptr; return old; }", "");
    class(make, "}; struct Grower : Buffer { void grow(int m) { cudaFree(p); resize(m); }", "");
    check(
        "struct Lazy {
            float *p;
            size_t have, want;
            void fit() { if (have != want) { cudaMalloc(&p, want); have = want; } }
            void move(int to) { if (to != have) { cudaDeviceReset(); cudaMalloc(&p, 64); have = to; } }
        };",
    );
    check(
        "struct Cache {
            float *p;
            int n;
            void fit(int m) { if (m != n) { cudaMalloc(&p, m * sizeof(float)); n = m; } } //~ leak
        };",
    );
}

#[test]
fn a_member_of_a_class_that_is_out_of_sight_keeps_what_it_is_given() {
    check("template <typename T> Image<T>::Image(int width) { cudaMalloc(&view.pixels, width * sizeof(T)); }");
}

#[test]
fn a_free_through_a_copy_may_be_meant() {
    check(
        "struct View { float *p; ~View() {} void release() { cudaFree(p); } };
        void drop(View copy) { copy.release(); }
        void finish(View &view) { drop(view); }",
    );
}
