// Object-like and function-like macros, and rescanning.
#define WIDTH 32
#define AREA (WIDTH * HEIGHT)
#define HEIGHT 8
#define NOTHING
#define SQUARE(x) ((x) * (x))
#define CALL(f, ...) f(__VA_ARGS__)
#define ALIAS SQUARE
#define SPACED (x) x
#define NULLARY() none
AREA SQUARE(SQUARE(WIDTH)) SQUARE + 1 ALIAS(2) SPACED NULLARY() NULLARY ( ) NULLARY
CALL(SQUARE, (1, 2)) SQUARE() SQUARE NOTHING (3) SQUARE
  (
  4
  )
-NOTHING-1 "WIDTH" 'W'
#undef WIDTH
AREA

// Recursion stops at the name being expanded, and stays stopped.
#define self self + 1
#define ping pong
#define pong ping
#define same(x) x
#define grow(x) grow(x + 1)
self ping pong same(self) same(same)(1) same(same(grow(0))) grow(grow(1))
#define left(a) a + right
#define right(a) left(a)
left(1)(2)(3)
#define opens same(opens
opens) end

// Deferred expansion, as preprocessor metaprograms use it.
#define DEFER(m) m NOTHING
#define AGAIN(...) __VA_ARGS__
#define LOOP_NAME() LOOP
#define LOOP(n) n DEFER(LOOP_NAME)()(n + 1)
LOOP(0) AGAIN(LOOP(0)) AGAIN(AGAIN(LOOP(0)))
#define OPEN (
#define COMMA ,
#define PAIR(a, b) [a | b]
AGAIN(PAIR OPEN 1 COMMA 2)) CALL(PAIR, 1 COMMA 2)

// Directives among arguments.
PAIR(first,
#ifdef HEIGHT
     second
#else
     third
#endif
)

// Saved definitions.
#pragma push_macro("HEIGHT")
#undef HEIGHT
#define HEIGHT 9
HEIGHT
#pragma pop_macro("HEIGHT")
HEIGHT
#pragma push_macro("LATER")
#define LATER 1
#pragma pop_macro("LATER")
LATER

#define HERE __LINE__
__LINE__ HERE same(HERE) __COUNTER__ SQUARE(__COUNTER__) __COUNTER__
#define UNROLL _Pragma("unroll 4")
UNROLL for (;;) {}
