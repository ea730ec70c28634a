/* The buffers behind gpuArrays. The interpreter holds ids and never pointers, so one that outlives its buffer
 * is an error and no more. */
#include "gateway.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t id;
    ironwarp_buffer *buffer;
    ironwarp_device *device;
    size_t rank;
    mwSize *size;
} entry;

/* In order of id. */
static entry *entries;
static size_t count, capacity;
/* Whether the last entry is scratch. */
static bool unsettled;

/* Ids count on from the time of the first, in nanoseconds, so those from before a `clear` do not come again. */
static uint64_t next_id(void) {
    static uint64_t last;
    if (last == 0) last = nanoseconds();
    return ++last;
}

static int by_id(const void *id, const void *found) {
    uint64_t a = *(const uint64_t *)id, b = ((const entry *)found)->id;
    return (a > b) - (a < b);
}

static entry *find(uint64_t id) {
    return count > 0 ? bsearch(&id, entries, count, sizeof *entries, by_id) : NULL;
}

static void discard(entry *gone) {
    ironwarp_buffer_free(gone->buffer);
    free(gone->size);
    count--;
    memmove(gone, gone + 1, (size_t)(entries + count - gone) * sizeof *entries);
}

array store_new(mxArray **out, ironwarp_device *device, ironwarp_type element, size_t rank, const mwSize *size,
                const ironwarp_slice *source) {
    if (count == capacity) {
        entry *longer = realloc(entries, (2 * capacity + 16) * sizeof *entries);
        if (longer == NULL) fail("outOfMemory", "the host has no memory left");
        entries = longer;
        capacity = 2 * capacity + 16;
    }
    entry *added = &entries[count++];
    *added = (entry){next_id(), NULL, device, rank, malloc(rank * sizeof *size)};
    unsettled = true;
    if (added->size == NULL) fail("outOfMemory", "the host has no memory left");
    size_t len = 1;
    for (size_t i = 0; i < rank; i++) {
        added->size[i] = size[i];
        len = saturating_product(len, (size_t)size[i]);
    }
    check(source != NULL ? ironwarp_buffer_upload(device, *source, &added->buffer)
                         : ironwarp_buffer_zeros(device, element, len, &added->buffer));
    *out = mxCreateNumericMatrix(1, 1, mxUINT64_CLASS, mxREAL);
    *(uint64_t *)mxGetData(*out) = added->id;
    return store_find(added->id);
}

void store_settle(bool keep) {
    if (unsettled && !keep) discard(&entries[count - 1]);
    unsettled = false;
}

array store_find(uint64_t id) {
    const entry *found = find(id);
    if (found == NULL)
        fail("staleArray", "this gpuArray has no data: the MEX file was cleared, or it was loaded from a file");
    return (array){ironwarp_whole(found->buffer), found->rank, found->size, found->device};
}

size_t store_count(const ironwarp_device *device) {
    size_t on_device = 0;
    for (size_t i = 0; i < count; i++) on_device += entries[i].device == device;
    return on_device;
}

void store_clear(void) {
    while (count > 0) discard(&entries[count - 1]);
    free(entries);
    entries = NULL;
    capacity = 0;
}

/* id = upload(x) */
void run_upload(mxArray *out[], const mxArray *in[]) {
    array x = array_argument(in[0]);
    store_new(out, selected_device(), x.data.element, x.rank, x.size, &x.data);
}

/* id = beside(x, id), which uploads to the device of a gpuArray */
void run_beside(mxArray *out[], const mxArray *in[]) {
    array x = array_argument(in[0]);
    store_new(out, store_find(id_argument(in[1])).device, x.data.element, x.rank, x.size, &x.data);
}

/* x = gather(id) */
void run_gather(mxArray *out[], const mxArray *in[]) {
    array x = store_find(id_argument(in[0]));
    check(ironwarp_copy(x.device, x.data, result(out, NULL, x.data.element, x.rank, x.size).data));
}

/* [size, an empty array of its class] = describe(id) */
void run_describe(mxArray *out[], const mxArray *in[]) {
    array x = store_find(id_argument(in[0]));
    out[0] = mxCreateDoubleMatrix(1, (mwSize)x.rank, mxREAL);
    double *size = mxGetData(out[0]);
    for (size_t i = 0; i < x.rank; i++) size[i] = (double)x.size[i];
    out[1] = mxCreateNumericMatrix(0, 0, class_of(x.data.element), mxREAL);
}

/* free(id). Destructors call it, so a stale id is no error. */
void run_free(mxArray *out[], const mxArray *in[]) {
    (void)out;
    entry *found = find(id_argument(in[0]));
    if (found != NULL) discard(found);
}
