/* Tensors with strides, their operations, and other libraries' memory and streams. */
#include "check.h"
#include <math.h>
#include <string.h>

static void operations(const ironwarp_device *device) {
    /* Two rows of two pixels. */
    int16_t pixels[] = {1, 20, -300, 4, 50, -600, 7, 80, -900, 2, 10, -100}, planes[12];
    ironwarp_buffer *buffer;
    OK(ironwarp_buffer_upload(device, HOST(pixels, IRONWARP_I16), &buffer));
    ironwarp_tensor x = ironwarp_dense(ironwarp_whole(buffer), SHAPE(2, 2, 3));

    OK(ironwarp_tensor_copy(device, ironwarp_permuted(x, (size_t[]){2, 0, 1}), DENSE(planes, IRONWARP_I16, 3, 2, 2)));
    for (size_t i = 0; i < 12; i++) CHECK(planes[i] == pixels[i % 4 * 3 + i / 4]);

    float gains[] = {2, 0.5f, -1};
    uint8_t levels[12];
    ironwarp_tensor inputs[] = {x, DENSE(gains, IRONWARP_F32, 3)};
    OK(ironwarp_calc(device, "a * b", inputs, 2, DENSE(levels, IRONWARP_U8, 2, 2, 3)));
    CHECK(memcmp(levels, (uint8_t[]){2, 10, 255, 8, 25, 255, 14, 40, 255, 4, 5, 100}, 12) == 0);

    double means[3], median;
    OK(ironwarp_calc(device, "mean(a * b, axis=(0, 1))", inputs, 2, DENSE(means, IRONWARP_F64, 3)));
    CHECK(means[0] == 7 && means[1] == 20 && means[2] == 475);
    int64_t places[3], sums[12];
    OK(ironwarp_reduce(device, IRONWARP_ARGMAX, x, (ptrdiff_t[]){0, -2}, 2, DENSE(places, IRONWARP_I64, 3)));
    CHECK(places[0] == 2 && places[1] == 2 && places[2] == 3);
    OK(ironwarp_reduce(device, IRONWARP_SUM, x, NULL, 0, ironwarp_dense(HOST(sums, IRONWARP_I64), 0, NULL)));
    CHECK(sums[0] == -1726);
    OK(ironwarp_quantile(device, x, 0.5, &median));
    CHECK(median == 3);

    /* The first channel, backwards. */
    ironwarp_tensor red = ironwarp_strided(ironwarp_whole(buffer), SHAPE(4), (ptrdiff_t[]){-3});
    OK(ironwarp_cumsum(device, red, -1, DENSE(sums, IRONWARP_I64, 4)));
    CHECK(sums[0] == 2 && sums[1] == 9 && sums[2] == 13 && sums[3] == 14);
    OK(ironwarp_std(device, ironwarp_host(gains, IRONWARP_F32, 2), ironwarp_host(means, IRONWARP_F64, 1)));
    CHECK(means[0] == 0.75);
    ironwarp_buffer_free(buffer);
}

static void missing_samples(const ironwarp_device *device) {
    int16_t heights[] = {100, 100, -9999, -9999}, smooth[4], small[2];
    ironwarp_tensor x = DENSE(heights, IRONWARP_I16, 1, 4);
    ironwarp_filter *blur;
    OK(ironwarp_filter_gaussian(2, 2, IRONWARP_LIKE_DEFAULT, IRONWARP_I16, &blur));
    OK(ironwarp_filter_valid(device, blur, x, -9999, DENSE(smooth, IRONWARP_I16, 1, 4)));
    CHECK(memcmp(smooth, heights, sizeof heights) == 0);
    FAILS(ironwarp_filter_valid(device, blur, x, NAN, DENSE(smooth, IRONWARP_I16, 1, 4)), INVALID_ARGUMENT, "cannot hold");
    ironwarp_filter_free(blur);
    OK(ironwarp_resize_valid(device, &(ironwarp_resizing){0}, x, NULL, -9999, DENSE(small, IRONWARP_I16, 1, 2)));
    CHECK(small[0] == 100 && small[1] == -9999);
    double mean[1];
    OK(ironwarp_reduce_valid(device, IRONWARP_MEAN, x, NULL, 0, -9999, DENSE(mean, IRONWARP_F64, 1)));
    CHECK(mean[0] == 100);
}

static void refusals(const ironwarp_device *device) {
    float a[6] = {0}, b[6] = {9};
    double q;
    ironwarp_tensor x = DENSE(a, IRONWARP_F32, 2, 3), out = DENSE(b, IRONWARP_F32, 2, 3);
    ironwarp_tensor both[] = {x, DENSE(a, IRONWARP_F32, 2)};
    FAILS(ironwarp_calc(device, "a + b", both, 2, out), MISMATCH, "[2, 3] and [2] do not broadcast");
    FAILS(ironwarp_calc(device, "a + b", both, 1, out), MISMATCH, "inputs");
    FAILS(ironwarp_calc(device, "a + * b", both, 2, out), INVALID_ARGUMENT, "at character 5");
    FAILS(ironwarp_calc(device, NULL, both, 2, out), INVALID_ARGUMENT, "`formula` is null");
    FAILS(ironwarp_calc(device, "a", NULL, 1, out), INVALID_ARGUMENT, "`inputs` is null");
    FAILS(ironwarp_calc(device, "a + 1", &out, 1, out), INVALID_ARGUMENT, "`out` overlaps `a`");
    FAILS(ironwarp_reduce(device, 0, x, NULL, 0, out), INVALID_ARGUMENT, "unknown value 0");
    FAILS(ironwarp_reduce(device, IRONWARP_MAX, x, (ptrdiff_t[]){-3}, 1, out), INVALID_ARGUMENT, "no axis -3");
    FAILS(ironwarp_cumsum(device, x, 2, out), INVALID_ARGUMENT, "no axis 2");
    FAILS(ironwarp_tensor_copy(device, DENSE(a, IRONWARP_F32, 3, 3), out), MISMATCH, "need 9 elements");
    FAILS(ironwarp_tensor_copy(device, ironwarp_permuted(x, (size_t[]){1, 1}), out), INVALID_ARGUMENT, "permutation");
    FAILS(ironwarp_tensor_copy(device, ironwarp_dense(x.data, 9, x.shape), out), INVALID_ARGUMENT, "8 axes");
    FAILS(ironwarp_tensor_copy(device, x, ironwarp_strided(out.data, SHAPE(2, 3), (ptrdiff_t[]){0, 1})),
          INVALID_ARGUMENT, "overlap");
    FAILS(ironwarp_quantile(device, x, 50, &q), INVALID_ARGUMENT, "from 0 to 1");
    CHECK(b[0] == 9 && isnan(q));
}

/* A buffer's address and a device's stream go out, and come back in as another library's would. */
static void sharing(const ironwarp_device *device, bool is_gpu) {
    float values[] = {1, 2, 3, 4}, doubled[4];
    ironwarp_buffer *own, *wrapped;
    ironwarp_device *follower;
    uint64_t address;
    void *stream;
    OK(ironwarp_buffer_upload(device, HOST(values, IRONWARP_F32), &own));
    if (!is_gpu) {
        FAILS(ironwarp_buffer_address(device, own, &address), WRONG_DEVICE, "needs a GPU");
        FAILS(ironwarp_buffer_wrap(device, 256, IRONWARP_F32, 4, &wrapped), WRONG_DEVICE, "needs a GPU");
        FAILS(ironwarp_device_stream(device, &stream), WRONG_DEVICE, "CPU");
        FAILS(ironwarp_device_on_stream(device, NULL, &follower), WRONG_DEVICE, "needs a GPU");
        ironwarp_buffer_free(own);
        return;
    }
    OK(ironwarp_buffer_address(device, own, &address));
    OK(ironwarp_device_stream(device, &stream));
    OK(ironwarp_device_on_stream(device, stream, &follower));
    FAILS(ironwarp_buffer_wrap(follower, address + 1, IRONWARP_F32, 2, &wrapped), INVALID_ARGUMENT, "");
    OK(ironwarp_buffer_wrap(follower, address + sizeof(float), IRONWARP_F32, 2, &wrapped));
    ironwarp_tensor middle = ironwarp_dense(ironwarp_whole(wrapped), SHAPE(2));
    ironwarp_tensor first_two = ironwarp_dense(ironwarp_whole(own), SHAPE(2));
    FAILS(ironwarp_calc(follower, "a * 2", &first_two, 1, middle), INVALID_ARGUMENT, "overlaps");
    ironwarp_tensor host = DENSE(values, IRONWARP_F32, 2);
    OK(ironwarp_calc(follower, "a * 10", &host, 1, middle));
    OK(ironwarp_scale(follower, 2, ironwarp_whole(wrapped), ironwarp_whole(wrapped)));
    ironwarp_buffer_free(wrapped);
    OK(ironwarp_copy(device, ironwarp_whole(own), HOST(doubled, IRONWARP_F32)));
    CHECK(doubled[0] == 1 && doubled[1] == 20 && doubled[2] == 40 && doubled[3] == 4);
    ironwarp_device_free(follower);
    ironwarp_buffer_free(own);
}

void test_tensors(const ironwarp_device *device) {
    const ironwarp_device_info *info;
    OK(ironwarp_device_describe(device, &info));
    operations(device);
    missing_samples(device);
    refusals(device);
    sharing(device, info->gpu_index >= 0);
}
