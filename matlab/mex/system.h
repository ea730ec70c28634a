/* All that differs between Linux and Windows, and between GCC and MSVC. It is included before any other header. */
#ifndef SYSTEM_H
#define SYSTEM_H

/* MinGW's own printf, since the oldest of Windows' C libraries lacks %zu. */
#define __USE_MINGW_ANSI_STDIO 1

#include <stddef.h>
#include <stdint.h>

/* RAISES marks a function that does not return, and whose second parameter is a format. Between BEGIN_PRIVATE and
 * END_PRIVATE, names cannot meet those of the interpreter's process. On Windows they never do. */
#if defined(_MSC_VER)
#define RAISES __declspec(noreturn)
#elif defined(__MINGW32__) && !defined(__clang__)
#define RAISES __attribute__((noreturn, format(gnu_printf, 2, 3)))
#else
#define RAISES __attribute__((noreturn, format(printf, 2, 3)))
#endif

#ifdef _WIN32
#define BEGIN_PRIVATE
#define END_PRIVATE
#else
#define BEGIN_PRIVATE _Pragma("GCC visibility push(hidden)")
#define END_PRIVATE _Pragma("GCC visibility pop")
#endif

BEGIN_PRIVATE

/* Since the start of 1970. */
uint64_t nanoseconds(void);
/* Touching fresh memory in small pages takes longer than filtering it. The system may ignore the advice. */
void ask_for_huge_pages(void *data, size_t bytes);

END_PRIVATE

#endif
