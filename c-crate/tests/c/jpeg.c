/* JPEG, singly and in batches. */
#include "check.h"
#include <stdlib.h>
#include <string.h>

void test_jpeg(const ironwarp_device *device) {
    uint8_t ramp[10 * 20 * 3], decoded[COUNT(ramp)], again[COUNT(ramp)];
    for (size_t i = 0; i < COUNT(ramp); i++) ramp[i] = (uint8_t)(i / 3 % 20 * 8 + i % 3 * 40);
    ironwarp_tensor picture = DENSE(ramp, IRONWARP_U8, 10, 20, 3), out = DENSE(decoded, IRONWARP_U8, 10, 20, 3);
    ironwarp_file file;
    ironwarp_jpeg_info info;
    OK(ironwarp_jpeg_encode(device, picture, 100, IRONWARP_YUV_444, &file));
    OK(ironwarp_jpeg_describe(file, &info));
    CHECK(info.rank == 3 && info.shape[0] == 10 && info.shape[1] == 20 && info.shape[2] == 3);
    CHECK(info.orientation == 1 && info.suits_gpu);
    OK(ironwarp_jpeg_decode(device, file, out));
    for (size_t i = 0; i < COUNT(ramp); i++) CHECK(abs(ramp[i] - decoded[i]) <= 3);

    ironwarp_file cut = {file.bytes, file.len - 20}, files[3] = {cut, file, {ramp, 9}};
    ironwarp_buffer *buffers[3];
    ironwarp_status statuses[3];
    FAILS(ironwarp_jpeg_decode(device, cut, out), INVALID_DATA, "ends before its last row");
    FAILS(ironwarp_jpeg_decode(device, file, DENSE(decoded, IRONWARP_U8, 20, 10, 3)), MISMATCH, "shape");
    FAILS(ironwarp_jpeg_decode_batch(device, files, 3, buffers, statuses), INVALID_DATA, "picture 0 of the batch");
    CHECK(buffers[0] == NULL && statuses[1] == IRONWARP_OK && statuses[2] == IRONWARP_ERROR_INVALID_DATA);
    OK(ironwarp_copy(device, ironwarp_whole(buffers[1]), HOST(again, IRONWARP_U8)));
    CHECK(memcmp(again, decoded, sizeof again) == 0);
    ironwarp_buffer_free(buffers[1]);

    ironwarp_tensor pictures[] = {picture, DENSE(ramp, IRONWARP_U8, 10, 30, 2)};
    FAILS(ironwarp_jpeg_encode_batch(device, pictures, 2, 100, IRONWARP_YUV_444, files, NULL), INVALID_ARGUMENT, "picture 1");
    CHECK(files[0].len == file.len && memcmp(files[0].bytes, file.bytes, file.len) == 0 && files[1].bytes == NULL);
    ironwarp_file_free(files[0]);
    ironwarp_file_free(files[1]);
    ironwarp_file_free(file);
    FAILS(ironwarp_jpeg_encode(device, picture, 356, IRONWARP_YUV_420, &file), INVALID_ARGUMENT, "not 356");
    FAILS(ironwarp_jpeg_encode_batch(device, pictures, 1, 90, 7, files, statuses), INVALID_ARGUMENT, "IRONWARP_YUV_");
    CHECK(file.bytes == NULL && files[0].bytes == NULL && statuses[0] == IRONWARP_ERROR_INVALID_ARGUMENT);
}
