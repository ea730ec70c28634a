/* Between the interpreter's values and the library's. No array is copied. */
#include "gateway.h"
#include <string.h>

static const struct {
    const char *name;
    mxClassID id;
    ironwarp_type element;
} classes[] = {
    {"uint8", mxUINT8_CLASS, IRONWARP_U8},
    {"uint16", mxUINT16_CLASS, IRONWARP_U16},
    {"single", mxSINGLE_CLASS, IRONWARP_F32},
    {"double", mxDOUBLE_CLASS, IRONWARP_F64},
};

mxClassID class_of(ironwarp_type element) {
    for (size_t i = 0; i < COUNT(classes); i++)
        if (classes[i].element == element) return classes[i].id;
    return mxUINT64_CLASS;
}

static bool is_plain(const mxArray *value, mxClassID id) {
    return mxGetClassID(value) == id && !mxIsComplex(value) && !mxIsSparse(value);
}

array array_argument(const mxArray *value) {
    if (is_plain(value, mxUINT64_CLASS)) return store_find(id_argument(value));
    for (size_t i = 0; i < COUNT(classes); i++) {
        if (!is_plain(value, classes[i].id)) continue;
        /* Octave may convert the value here, which would move its dimensions. */
        const void *data = mxGetData(value);
        return (array){ironwarp_host_const(data, classes[i].element, mxGetNumberOfElements(value)),
                       (size_t)mxGetNumberOfDimensions(value), mxGetDimensions(value), NULL};
    }
    fail("invalidType", "an array must be real, full, and uint8, uint16, single or double");
}

ironwarp_type class_argument(const mxArray *value) {
    const char *name = text_argument(value);
    for (size_t i = 0; i < COUNT(classes); i++)
        if (strcmp(name, classes[i].name) == 0) return classes[i].element;
    fail("invalidType", "the class must be uint8, uint16, single or double, not %s", name);
}

const double *doubles_argument(const mxArray *value, size_t count) {
    if (!is_plain(value, mxDOUBLE_CLASS) || (size_t)mxGetNumberOfElements(value) != count)
        fail("invalidArgument", "expected %zu real doubles", count);
    return mxGetData(value);
}

size_t whole_number(double value) {
    if (value > 0x1p53) fail("tooLarge", "a size of %g is past every limit", value);
    if (!(value >= 0) || value != (double)(size_t)value) fail("invalidArgument", "%g is no size", value);
    return (size_t)value;
}

size_t saturating_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

uint64_t id_argument(const mxArray *value) {
    if (!is_plain(value, mxUINT64_CLASS) || mxGetNumberOfElements(value) != 1)
        fail("invalidArgument", "expected the id of a gpuArray");
    return *(const uint64_t *)mxGetData(value);
}

const char *text_argument(const mxArray *value) {
    size_t room = mxIsChar(value) && mxGetM(value) <= 1 ? 4 * (size_t)mxGetNumberOfElements(value) + 1 : 0;
    char *text = room > 0 ? mxCalloc(room, 1) : NULL;
    if (text == NULL || mxGetString(value, text, (mwSize)room) != 0) fail("invalidArgument", "expected text");
    return text;
}

size_t choice_argument(const mxArray *value, const char *const names[], size_t count) {
    const char *name = text_argument(value);
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return i;
    fail("invalidArgument", "`%s` is not offered here", name);
}

ironwarp_border padding_argument(const mxArray *value, double *constant) {
    static const char *const names[] = {"replicate", "symmetric", "circular"};
    static const ironwarp_border borders[] = {IRONWARP_BORDER_REPLICATE, IRONWARP_BORDER_SYMMETRIC, IRONWARP_BORDER_WRAP};
    *constant = mxIsChar(value) ? 0 : *doubles_argument(value, 1);
    return mxIsChar(value) ? borders[choice_argument(value, names, COUNT(names))] : IRONWARP_BORDER_CONSTANT;
}

array result(mxArray **out, ironwarp_device *device, ironwarp_type element, size_t rank, const mwSize *size) {
    if (device != NULL) return store_new(out, device, element, rank, size, NULL);
    *out = mxCreateUninitNumericArray((mwSize)rank, (mwSize *)size, class_of(element), mxREAL);
    size_t len = mxGetNumberOfElements(*out);
    ask_for_huge_pages(mxGetData(*out), len * mxGetElementSize(*out));
    return (array){ironwarp_host(mxGetData(*out), element, len), rank, size, NULL};
}

ironwarp_tensor batch(array x, size_t rank) {
    size_t shape[5] = {x.data.len, 1, 1, 1, 1};
    for (size_t i = 0; i < rank && i < x.rank; i++) shape[0] /= shape[rank - i] = (size_t)x.size[i];
    return ironwarp_dense(x.data, rank + 2, shape);
}
