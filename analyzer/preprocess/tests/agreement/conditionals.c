// Arithmetic and the choice of branches.
#define LEVEL 3
#define EMPTY
#define AT_LEAST(n) (LEVEL >= (n))
#define HAS_LEVEL defined(LEVEL)
#define HEADER "included.h"
#if 1 + 2 * 3 == 7
holds_0
#endif
#if (1 + 2) * 3 == 7
holds_1
#endif
#if 10 - 4 - 3 == 3
holds_2
#endif
#if -7 / 2 == -3 && -7 % 2 == -1
holds_3
#endif
#if -1 < 0u
holds_4
#endif
#if -1 < 0
holds_5
#endif
#if 0xFFFFFFFFFFFFFFFF > 0
holds_6
#endif
#if ~0u >> 63 == 1
holds_7
#endif
#if -8 >> 1 == -4
holds_8
#endif
#if 1 << 2 + 1 == 8
holds_9
#endif
#if 010 + 0x10 + 0b10 + 10UL == 36
holds_10
#endif
#if (6 & 3 | 8 ^ 1) == 11
holds_11
#endif
#if 0 ? 1 : 0 ? 2 : 0
holds_12
#endif
#if (1 ? -1 : 0u) > 0
holds_13
#endif
#if 1 || 1 / 0
holds_14
#endif
#if 0 && 1 / 0
holds_15
#endif
#if 'a' == 97 && '\n' == 10 && '\x41' == 65 && '\0' == 0 && '\377' < 0
holds_16
#endif
#if UNKNOWN == 0
holds_17
#endif
#if !UNKNOWN + !!LEVEL == 2
holds_18
#endif
#if defined LEVEL && defined(EMPTY) && !defined UNKNOWN
holds_19
#endif
#if !defined(LEVEL)
holds_20
#endif
#if AT_LEAST(2) && !AT_LEAST(4)
holds_21
#endif
#if EMPTY + 0
holds_22
#endif
#if HAS_LEVEL
holds_23
#endif
#if __has_include("included.h") && __has_include(<stdio.h>)
holds_24
#endif
#if __has_include("absent.h")
holds_25
#endif
#if __has_include(HEADER)
holds_26
#endif
#if defined(__has_include) && __has_builtin(__builtin_expect) && !__has_attribute(no_such_thing)
holds_27
#endif

#if LEVEL == 1
one
#elif LEVEL == 3
#  ifndef EMPTY
     wrong
#  else
     three
#  endif
#elif LEVEL > 2
again
#else
other
#endif

#if 0
#  if 1
#    error don't
#  else
     it's dead
#  endif
#  nonsense
#else /* a comment */
alive
#endif

#include HEADER
#include "included.h"
FROM_HEADER
int table[] = {
#define ROW(name, value) value,
#include "rows.inc"
#undef ROW
#define ROW(name, value) sizeof #name,
#include "rows.inc"
};
