/* What the parts of the MEX file share. It uses only calls that both MATLAB and Octave have.
 *
 * The functions in +ironwarp parse options and apply MATLAB's rules. This side checks again whatever could
 * do harm, so that no call can take the interpreter down. An error leaves the MEX file at once, so anything
 * that a call makes on the way is scratch, which the gateway frees however the call ends. */
#ifndef GATEWAY_H
#define GATEWAY_H

#include "system.h"
#include <ironwarp.h>
#include <mex.h>
#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

BEGIN_PRIVATE

/* An array of the interpreter's, or a gpuArray, which crosses the gateway as its uint64 id. */
typedef struct {
    ironwarp_slice data;
    size_t rank;
    const mwSize *size;
    /* Null for an array of the interpreter's. */
    ironwarp_device *device;
} array;

/* gateway.c */

/* Raises the error ironwarp:<id>. */
RAISES void fail(const char *id, const char *format, ...);
void check(ironwarp_status status);
/* `len` zeros, for the length of this call. */
ironwarp_slice scratch_buffer(const ironwarp_device *device, ironwarp_type element, size_t len);
/* Where to keep this call's filter. */
ironwarp_filter **scratch_filter(void);

/* arguments.c */

mxClassID class_of(ironwarp_type element);
array array_argument(const mxArray *value);
/* The type of the class that `value` names. */
ironwarp_type class_argument(const mxArray *value);
/* Exactly `count` real doubles. */
const double *doubles_argument(const mxArray *value, size_t count);
size_t whole_number(double value);
/* `a * b`, or SIZE_MAX if that is less. */
size_t saturating_product(size_t a, size_t b);
uint64_t id_argument(const mxArray *value);
/* The text, which the interpreter frees. */
const char *text_argument(const mxArray *value);
/* Which of `count` names the text is. */
size_t choice_argument(const mxArray *value, const char *const names[], size_t count);
/* The name of a padding, or a number, which goes to `*constant`. */
ironwarp_border padding_argument(const mxArray *value, double *constant);
/* Makes `*out` an array to fill: on `device`, or the interpreter's if that is null. */
array result(mxArray **out, ironwarp_device *device, ironwarp_type element, size_t rank, const mwSize *size);
/* `x`, which is not empty, as a batch of one-channel images or, with a `rank` of 3, of volumes. */
ironwarp_tensor batch(array x, size_t rank);

/* devices.c */

/* The device of a gpuArray, or else the selected one. */
ironwarp_device *device_for(array x);
ironwarp_device *selected_device(void);
void close_devices(void);

/* store.c */

/* Makes a gpuArray of zeros, or of a copy of `source`, and sets `*out` to its id. It is scratch until kept. */
array store_new(mxArray **out, ironwarp_device *device, ironwarp_type element, size_t rank, const mwSize *size,
                const ironwarp_slice *source);
void store_settle(bool keep);
array store_find(uint64_t id);
size_t store_count(const ironwarp_device *device);
void store_clear(void);

/* The commands. `in` starts after the command's name. */

typedef void command(mxArray *out[], const mxArray *in[]);
command run_select, run_device, run_wait, run_trim;
command run_upload, run_beside, run_gather, run_describe, run_free;
command run_calc, run_cumsum, run_gaussian, run_correlate, run_order, run_resize;

END_PRIVATE

#endif
