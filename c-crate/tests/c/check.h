/* What the C tests share. A failed check ends the program. */
#ifndef CHECK_H
#define CHECK_H

#include <ironwarp.h>
#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define HOST(array, element) ironwarp_host(array, element, COUNT(array))
#define SHAPE(...) COUNT(((size_t[]){__VA_ARGS__})), (size_t[]){__VA_ARGS__}
#define DENSE(array, element, ...) ironwarp_dense(HOST(array, element), SHAPE(__VA_ARGS__))

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, IRONWARP_OK, "", #call, __FILE__, __LINE__)
/* The call returns IRONWARP_ERROR_<code>, and the message holds `words`. */
#define FAILS(call, code, words) check_status(call, IRONWARP_ERROR_##code, words, #call, __FILE__, __LINE__)

void check(bool holds, const char *text, const char *file, int line);
void check_status(ironwarp_status got, ironwarp_status expected, const char *words, const char *text,
                  const char *file, int line);

/* The next of a fixed sequence of 16-bit numbers. */
unsigned noise(void);
void *allocate(size_t bytes);

void test_arrays(const ironwarp_device *device);
void test_filters(const ironwarp_device *device);
void test_images(const ironwarp_device *device);
void test_jpeg(const ironwarp_device *device);
void test_linear(const ironwarp_device *device);
void test_memory(const ironwarp_device *device);
void test_pipelines(const ironwarp_device *device);
void test_refusals(const ironwarp_device *device);
void test_tensors(const ironwarp_device *device);

#endif
