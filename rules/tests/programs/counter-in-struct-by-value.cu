struct Census { int *tally, *marks; };
struct Outer { int round; Census census; };
__global__ void count(Census census) { atomicAdd(census.tally, 1); }
__global__ void count_nested(Outer outer) { atomicAdd(outer.census.tally, 1); }
__global__ void mark(int *marks) { marks[blockIdx.x] = 1; }
#define SURVEY(census, work) \
  cudaMemset(census.tally, 0, sizeof(int)); work; int found = 0; cudaMemcpy(&found, census.tally, sizeof(int), cudaMemcpyDeviceToHost)
void counted(Census &census) { SURVEY(census, (count<<<1, 64>>>(census))); mark<<<found, 1>>>(census.marks); }
void nested(Outer &outer) { SURVEY(outer.census, (count_nested<<<1, 64>>>(outer))); mark<<<found, 1>>>(outer.census.marks); }
void by_pointer(Census *census) { SURVEY((*census), (count<<<1, 64>>>(*census))); mark<<<found, 1>>>(census->marks); }
void never_counted(Census &census) { SURVEY(census, ); mark<<<found, 1>>>(census.marks); } //~ launch-config
