struct Set { int *target; Set(int *given) : target(given) {} };
struct Unset { int *target; Unset(int *) {} };
template <bool WANTED, typename Part = typename std::conditional<WANTED, Set, Unset>::type>
struct Job : Part { int rounds; Job(int *given) : Part(given), rounds(1) {} };
template <class Part> struct Aliased : Part { using Base = Part; Aliased(int *given) : Base(given) {} };
__global__ void bump(int *target) { *target += 1; }
template <bool WANTED> void start(int *cell) { Job<WANTED> job(cell); int *target = job.target; bump<<<job.rounds, 1>>>(target); }
void set(int *cell) { start<true>(cell); }
void aliased(int *cell) { Aliased<Set> job(cell); bump<<<1, 1>>>(job.target); }
void unset(int *cell) { Job<false> job(cell); bump<<<1, 1>>>(job.target); } //~ uninitialized-pointer
