/* Rank filters, the bilateral blur and resizes. */
#include "check.h"
#include <math.h>
#include <string.h>

#define HOLDS(array, ...) CHECK(memcmp(array, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})) == 0)

static void windows(const ironwarp_device *device) {
    uint8_t row[] = {1, 9, 1, 5, 5, 5, 1}, out[7];
    ironwarp_tensor x = DENSE(row, IRONWARP_U8, 1, 7), y = DENSE(out, IRONWARP_U8, 1, 7);
    ironwarp_window three = {.rank = 2, .size = {1, 3}};
    OK(ironwarp_pick_filter(device, IRONWARP_PICK_MEDIAN, &three, x, y));
    HOLDS(out, 1, 1, 5, 5, 5, 5, 1);
    OK(ironwarp_pick_filter(device, IRONWARP_PICK_OPENING, &three, x, y));
    HOLDS(out, 1, 1, 1, 5, 5, 5, 1);
    OK(ironwarp_pick_filter(device, IRONWARP_PICK_CLOSING, &three, x, y));
    HOLDS(out, 9, 9, 5, 5, 5, 5, 5);

    /* The one place lies two before the output. */
    ironwarp_window left = {2, {1, 3}, {0, 1}, IRONWARP_SHAPE_PLACES, (uint8_t[]){1, 0, 0}, IRONWARP_BORDER_CONSTANT, INFINITY};
    OK(ironwarp_pick_filter(device, IRONWARP_PICK_MAXIMUM, &left, x, y));
    HOLDS(out, 255, 255, 1, 9, 1, 5, 5);
    OK(ironwarp_pick_filter(device, IRONWARP_PICK_DILATION, &left, x, y));
    HOLDS(out, 1, 5, 5, 5, 1, 255, 255);
    ironwarp_window ball = {.rank = 3, .size = {3, 3, 3}, .shape = IRONWARP_SHAPE_DISK};
    OK(ironwarp_rank_filter(device, 6, &ball, DENSE(row, IRONWARP_U8, 7, 1, 1), DENSE(out, IRONWARP_U8, 7, 1, 1)));
    HOLDS(out, 9, 9, 9, 5, 5, 5, 5);

    FAILS(ironwarp_rank_filter(device, 3, &three, x, y), INVALID_ARGUMENT, "0 to 2");
    FAILS(ironwarp_pick_filter(device, 0, &three, x, y), INVALID_ARGUMENT, "IRONWARP_PICK_");
    FAILS(ironwarp_pick_filter(device, IRONWARP_PICK_MINIMUM, NULL, x, y), INVALID_ARGUMENT, "window");
    ironwarp_window wrong[] = {{.rank = 9}, {.rank = 2, .size = {3, 0}}, {.rank = 2, .size = {3, 3}, .origin = {0, -2}},
                               {.rank = 2, .size = {1, 1}, .shape = IRONWARP_SHAPE_PLACES}};
    const char *words[] = {"not 9", "cannot be 0", "origin", "places"};
    for (size_t i = 0; i < COUNT(wrong); i++) FAILS(ironwarp_rank_filter(device, 0, &wrong[i], x, y), INVALID_ARGUMENT, words[i]);
    HOLDS(out, 9, 9, 9, 5, 5, 5, 5);

    uint8_t step[] = {10, 14, 10, 200, 204, 200, 204};
    OK(ironwarp_bilateral(device, 1, 100, 20, IRONWARP_BORDER_REPLICATE, 0, DENSE(step, IRONWARP_U8, 1, 7), y));
    HOLDS(out, 11, 12, 11, 201, 202, 202, 203);
    FAILS(ironwarp_bilateral(device, 51, 1, 1, 0, 0, x, y), TOO_LARGE, "50");
}

static void resizes(const ironwarp_device *device) {
    uint8_t ramp[] = {0, 10, 20, 30, 40, 50}, out[4];
    ironwarp_buffer *buffer, *batch;
    OK(ironwarp_buffer_upload(device, HOST(ramp, IRONWARP_U8), &buffer));
    OK(ironwarp_buffer_zeros(device, IRONWARP_U8, 4, &batch));
    ironwarp_tensor images[] = {ironwarp_dense(ironwarp_whole(buffer), SHAPE(1, 6)), ironwarp_dense(ironwarp_whole(buffer), SHAPE(3, 2))};
    const ironwarp_resizing means = {.method = IRONWARP_RESIZE_BOX};
    const ironwarp_crop crops[] = {{1, 0, 4, 1}, {0, 1, 2, 2}};

    OK(ironwarp_resize(device, &means, images[0], NULL, DENSE(out, IRONWARP_U8, 1, 3)));
    HOLDS(out, 5, 25, 45);
    OK(ironwarp_resize(device, &means, images[0], crops, DENSE(out, IRONWARP_U8, 1, 2)));
    HOLDS(out, 15, 35);
    OK(ironwarp_resize_batch(device, &means, images, crops, 2, ironwarp_dense(ironwarp_whole(batch), SHAPE(2, 1, 2))));
    OK(ironwarp_copy(device, ironwarp_whole(batch), HOST(out, IRONWARP_U8)));
    HOLDS(out, 15, 35, 30, 40);
    OK(ironwarp_resize_batch(device, &means, images, NULL, 2, DENSE(out, IRONWARP_U8, 2, 1, 2)));
    HOLDS(out, 10, 40, 20, 30);

    FAILS(ironwarp_resize(device, &means, images[1], crops, DENSE(out, IRONWARP_U8, 1, 2)), INVALID_ARGUMENT, "not within");
    FAILS(ironwarp_resize(device, &means, images[0], NULL, DENSE(out, IRONWARP_U8, 0, 2)), INVALID_ARGUMENT, "2x0");
    FAILS(ironwarp_resize(device, &(ironwarp_resizing){.edges = 7}, images[0], NULL, DENSE(out, IRONWARP_U8, 1, 2)),
          INVALID_ARGUMENT, "IRONWARP_EDGES_");
    FAILS(ironwarp_resize_batch(device, &means, images, NULL, 2, DENSE(out, IRONWARP_U8, 1, 2, 2)), MISMATCH, "[2, 2, 2]");
    HOLDS(out, 10, 40, 20, 30);
    ironwarp_buffer_free(buffer);
    ironwarp_buffer_free(batch);
}

void test_images(const ironwarp_device *device) {
    windows(device);
    resizes(device);
}
