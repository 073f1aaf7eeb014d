// Stringifying.
#define TEXT(...) #__VA_ARGS__
#define VALUE(...) TEXT(__VA_ARGS__)
#define N 4
#define NOTHING
#define SUM(a, b) a+b
#define WIDE(a, b) [ a  b ]
TEXT(N) VALUE(N) TEXT() TEXT(  a   +  b  ) TEXT(a/**/b) TEXT("q\"\n" '\\' '"') TEXT(a,b , c) TEXT(one
two)
VALUE(SUM( 1 , 2 )) VALUE(x N-N) VALUE(a NOTHING+b) VALUE(WIDE(,z)) VALUE(TEXT("s")) VALUE((SUM(,)))

// Pasting.
#define JOIN(a, b) a ## b
#define JOINED(a, b) JOIN(a, b)
#define THREE(a, b, c) a##b##c
#define FIXED top ## _ ## 1
#define N1 found
JOIN(N, N) JOINED(N, N) JOIN(N, 1) JOIN(, N) JOIN(N, ) JOIN(, ) JOIN(a b, c d) FIXED
JOIN(<, <) JOIN(-, >) JOIN(1, e5) JOIN(1., f) JOIN(L, "wide") JOIN(JO, IN)(x, y)
THREE(a, b, c) THREE(, b, c) THREE(a, , c) THREE(a, b, ) THREE(, , c) THREE(, , ) THREE(p q, , r s)
#define AFTER(a, b) keep a ## b
#define WIDEN(x) L ## #x
AFTER(, z) AFTER(, ) WIDEN(text)

// Variadic macros.
#define LOG(format, ...) printf(format, ##__VA_ARGS__)
#define NAMED(format, rest...) printf(format, ## rest)
#define ONLY(...) f(0, ##__VA_ARGS__)
LOG("a") LOG("a", ) LOG("a", N, 2) NAMED("a") NAMED("a", 1) ONLY() ONLY(1, 2)
#define FOURTH(a, b, c, d, ...) d
#define COUNT(...) FOURTH(__VA_ARGS__, 3, 2, 1)
COUNT(a) COUNT(a, b) COUNT(a, (b, c), d)
#define MAYBE(a, ...) g(a __VA_OPT__(, (__VA_ARGS__)))
#define TAGGED(a, ...) a ## __VA_OPT__(_many) __VA_OPT__(a ## a) ## end
#define SHOWN(...) #__VA_OPT__(has __VA_ARGS__)
MAYBE(1) MAYBE(1, ) MAYBE(1, NOTHING) MAYBE(1, 2, 3) TAGGED(t) TAGGED(t, 1) SHOWN() SHOWN(N)
