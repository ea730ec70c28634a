/* Tests the C interface on the CPU and on the first GPU. IRONWARP_REQUIRE_GPU=1 makes a missing GPU a failure. */
#include "check.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
        exit(1);
    }
}

void check_status(ironwarp_status got, ironwarp_status expected, const char *words, const char *text,
                  const char *file, int line) {
    if (got != expected || !strstr(ironwarp_last_error(), words)) {
        fprintf(stderr, "%s:%d: %s\n  expected status %d \"%s\"\n  got status %d \"%s\"\n", file, line, text,
                expected, words, got, ironwarp_last_error());
        exit(1);
    }
}

unsigned noise(void) {
    static uint64_t state = 9;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 48);
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes, 1);
    CHECK(memory != NULL);
    return memory;
}

static const ironwarp_device_info *describe(const ironwarp_device *device) {
    const ironwarp_device_info *info;
    OK(ironwarp_device_describe(device, &info));
    return info;
}

static void test_on(const ironwarp_device *device) {
    test_arrays(device);
    test_filters(device);
    test_memory(device);
    test_refusals(device);
    test_tensors(device);
    test_linear(device);
    test_images(device);
    test_jpeg(device);
    test_pipelines(device);
    printf("ok: the C interface on %s (%s)\n", describe(device)->name, describe(device)->product);
}

static void test_without_gpu(const ironwarp_device *automatic) {
    const char *required = getenv("IRONWARP_REQUIRE_GPU"), *why = describe(automatic)->fallback_reason;
    printf("skipped: the C interface on a GPU, because %s\n", why);
    CHECK(required == NULL || strcmp(required, "0") == 0);
    ironwarp_device *gpu;
    CHECK(*why != 0 && ironwarp_device_open("gpu", &gpu) != IRONWARP_OK && gpu == NULL);
    CHECK(strcmp(ironwarp_last_error(), why) == 0);
}

/* Frees `gpu`. */
static void test_with_gpu(ironwarp_device *gpu, const ironwarp_device *cpu) {
    const ironwarp_device_info *info = describe(gpu);
    size_t count, available;
    OK(ironwarp_gpu_count(&count));
    OK(ironwarp_device_available_memory(gpu, &available));
    CHECK((size_t)info->gpu_index < count && info->compute_capability >= 75 && *info->fallback_reason == 0);
    CHECK(0 < available && available <= info->memory);
    test_on(gpu);

    /* A buffer outlives its device, and serves another opening of its GPU but not the CPU. */
    float x[] = {1, 2, 3};
    double sum;
    ironwarp_buffer *buffer;
    ironwarp_device *again;
    OK(ironwarp_buffer_upload(gpu, HOST(x, IRONWARP_F32), &buffer));
    ironwarp_device_free(gpu);
    OK(ironwarp_device_open("gpu", &again));
    OK(ironwarp_sum(again, ironwarp_whole(buffer), ironwarp_host(&sum, IRONWARP_F64, 1)));
    CHECK(sum == 6);
    FAILS(ironwarp_copy(cpu, ironwarp_whole(buffer), HOST(x, IRONWARP_F32)), WRONG_DEVICE, "cpu");
    ironwarp_device_free(again);
    ironwarp_buffer_free(buffer);
}

int main(void) {
    CHECK(*ironwarp_last_error() == 0 && strchr(ironwarp_version(), '.') != NULL);
    ironwarp_device *cpu, *automatic;
    OK(ironwarp_device_open("cpu", &cpu));
    CHECK(strcmp(describe(cpu)->name, "cpu") == 0 && describe(cpu)->gpu_index == -1);
    FAILS(ironwarp_device_set_threads(cpu, 0), INVALID_ARGUMENT, "threads");
    OK(ironwarp_device_set_threads(cpu, 3));
    test_on(cpu);

    OK(ironwarp_device_open("auto", &automatic));
    if (describe(automatic)->gpu_index < 0) {
        test_without_gpu(automatic);
        ironwarp_device_free(automatic);
    } else {
        test_with_gpu(automatic, cpu);
    }
    ironwarp_device_free(cpu);
    return 0;
}
