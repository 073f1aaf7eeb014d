// What a C++ compiler adds in every standard. `dialect.rs` has the rest.

#define __GNUG__ 13
#define __EXCEPTIONS 1
#define __GXX_RTTI 1
#define __cpp_exceptions 199711L
#define __cpp_rtti 199711L
