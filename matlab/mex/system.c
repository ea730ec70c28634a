/* The calls of the operating system. */
#ifdef _WIN32

/* Windows 8 brought the precise clock. */
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602
#include "system.h"
#include <windows.h>

uint64_t nanoseconds(void) {
    /* A tick is 100 ns, and the first was in 1601. */
    const uint64_t ticks_before_1970 = UINT64_C(116444736000000000);
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - ticks_before_1970) * 100;
}

/* Large pages need a privilege here. */
void ask_for_huge_pages(void *data, size_t bytes) {
    (void)data, (void)bytes;
}

#else

#define _DEFAULT_SOURCE 1
#include "system.h"
#include <sys/mman.h>
#include <sys/time.h>

uint64_t nanoseconds(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return ((uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec) * 1000;
}

void ask_for_huge_pages(void *data, size_t bytes) {
    const uintptr_t page = 2 << 20;
    uintptr_t first = ((uintptr_t)data + page - 1) / page * page, end = ((uintptr_t)data + bytes) / page * page;
    if (first < end) madvise((void *)first, end - first, MADV_HUGEPAGE);
}

#endif
