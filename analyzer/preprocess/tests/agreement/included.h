#pragma once
#ifdef FROM_HEADER
#undef FROM_HEADER
#else
#define FROM_HEADER read_once
#endif
