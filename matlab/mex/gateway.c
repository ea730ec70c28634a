/* The entry point: finds the command, raises errors, and frees scratch. */
#include "gateway.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    command *run;
    int inputs, outputs;
} commands[] = {
    {"select", run_select, 1, 0},
    {"device", run_device, 0, 1},
    {"wait", run_wait, 0, 0},
    {"trim", run_trim, 0, 0},
    {"upload", run_upload, 1, 1},
    {"beside", run_beside, 2, 1},
    {"gather", run_gather, 1, 1},
    {"describe", run_describe, 1, 2},
    {"free", run_free, 1, 0},
    {"calc", run_calc, 6, 1},
    {"cumsum", run_cumsum, 3, 1},
    {"gaussian", run_gaussian, 4, 1},
    {"correlate", run_correlate, 4, 1},
    {"order", run_order, 5, 1},
    {"resize", run_resize, 4, 1},
};

static ironwarp_buffer *buffers[8];
static size_t buffer_count;
static ironwarp_filter *filter;

static void free_scratch(void) {
    while (buffer_count > 0) ironwarp_buffer_free(buffers[--buffer_count]);
    ironwarp_filter_free(filter);
    filter = NULL;
    store_settle(false);
}

ironwarp_slice scratch_buffer(const ironwarp_device *device, ironwarp_type element, size_t len) {
    if (buffer_count == COUNT(buffers)) fail("internal", "a bug in ironwarp: too many scratch buffers");
    check(ironwarp_buffer_zeros(device, element, len, &buffers[buffer_count]));
    return ironwarp_whole(buffers[buffer_count++]);
}

ironwarp_filter **scratch_filter(void) {
    return &filter;
}

void fail(const char *id, const char *format, ...) {
    char identifier[64], message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    snprintf(identifier, sizeof identifier, "ironwarp:%s", id);
    free_scratch();
    mexErrMsgIdAndTxt(identifier, "%s", message);
    /* That does not return, though not every mex.h says so. */
    abort();
}

static const char *error_id(ironwarp_status status) {
    switch (status) {
    case IRONWARP_ERROR_INVALID_ARGUMENT:
    case IRONWARP_ERROR_EMPTY: return "invalidArgument";
    case IRONWARP_ERROR_MISMATCH: return "mismatch";
    case IRONWARP_ERROR_TOO_LARGE:
    case IRONWARP_ERROR_OVERFLOW: return "tooLarge";
    case IRONWARP_ERROR_WRONG_DEVICE: return "wrongDevice";
    case IRONWARP_ERROR_NO_GPU: return "noGpu";
    case IRONWARP_ERROR_UNSUPPORTED: return "unsupported";
    case IRONWARP_ERROR_OUT_OF_MEMORY: return "outOfMemory";
    case IRONWARP_ERROR_KERNEL_FAULT:
    case IRONWARP_ERROR_DRIVER: return "driver";
    default: return "internal";
    }
}

void check(ironwarp_status status) {
    if (status != IRONWARP_OK) fail(error_id(status), "%s", ironwarp_last_error());
}

/* Runs when the MEX file is cleared, and at exit. The library stays loaded, with its idle threads. */
static void unload(void) {
    free_scratch();
    store_clear();
    close_devices();
}

void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {
    mexAtExit(unload);
    /* The interpreter itself may have ended the last call, for lack of memory. */
    free_scratch();
    const char *name = nrhs > 0 ? text_argument(prhs[0]) : "";
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) != 0) continue;
        if (nrhs - 1 != commands[i].inputs || nlhs != commands[i].outputs)
            fail("invalidArgument", "`%s` has %d inputs and %d outputs", name, commands[i].inputs,
                 commands[i].outputs);
        commands[i].run(plhs, prhs + 1);
        store_settle(true);
        free_scratch();
        return;
    }
    fail("invalidArgument", "`%s` is no command; call the functions of the ironwarp package", name);
}
