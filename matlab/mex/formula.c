/* Arithmetic and reductions, which the functions in +ironwarp write as formulas, and running sums.
 *
 * Each array comes with a shape to view it in, so that neighbouring dimensions can be taken as one. The library counts
 * axes from the outermost, which is the interpreter's last dimension. */
#include "gateway.h"

static ironwarp_tensor viewed(ironwarp_slice data, const mxArray *shape) {
    size_t rank = mxGetNumberOfElements(shape), lengths[IRONWARP_MAX_AXES], len = 1;
    const double *given = doubles_argument(shape, rank);
    if (rank > IRONWARP_MAX_AXES)
        fail("tooLarge", "the dimensions that are expanded or reduced alternate with the others more than 7 times");
    for (size_t i = 0; i < rank; i++) {
        lengths[rank - 1 - i] = whole_number(given[i]);
        len = saturating_product(len, lengths[rank - 1 - i]);
    }
    if (len != data.len) fail("mismatch", "%zu elements cannot be viewed as %zu", data.len, len);
    return ironwarp_dense(data, rank, lengths);
}

static const mxArray *entry(const mxArray *cells, size_t count, size_t index) {
    const mxArray *found = mxIsCell(cells) && (size_t)mxGetNumberOfElements(cells) == count ? mxGetCell(cells, (mwIndex)index) : NULL;
    if (found == NULL) fail("invalidArgument", "expected %zu cells", count);
    return found;
}

/* y = calc(formula, {arrays}, {their shapes}, the class of y, its size, its shape) */
void run_calc(mxArray *out[], const mxArray *in[]) {
    ironwarp_tensor inputs[8];
    size_t count = mxGetNumberOfElements(in[1]), rank = mxGetNumberOfElements(in[4]);
    if (count == 0 || count > COUNT(inputs) || rank < 2) fail("invalidArgument", "expected 1 to 8 arrays, and a size");
    array lead = {0};
    for (size_t i = 0; i < count; i++) {
        array x = array_argument(entry(in[1], count, i));
        inputs[i] = viewed(x.data, entry(in[2], count, i));
        if (lead.device == NULL) lead = x;
    }
    const double *lengths = doubles_argument(in[4], rank);
    mwSize *size = mxCalloc(rank, sizeof *size);
    double len = 1, viewed_len = 1;
    for (size_t i = 0; i < rank; i++) len *= (double)(size[i] = (mwSize)whole_number(lengths[i]));
    size_t viewed_rank = mxGetNumberOfElements(in[5]);
    for (size_t i = 0; i < viewed_rank; i++) viewed_len *= doubles_argument(in[5], viewed_rank)[i];
    if (len != viewed_len) fail("mismatch", "a result of %g elements cannot be viewed as %g", len, viewed_len);
    ironwarp_slice y = result(out, lead.device, class_argument(in[3]), rank, size).data;
    check(ironwarp_calc(device_for(lead), text_argument(in[0]), inputs, count, viewed(y, in[5])));
}

/* Its middle axis reversed. */
static ironwarp_tensor backwards(ironwarp_tensor tensor) {
    tensor.strides[1] = -tensor.strides[1];
    return tensor;
}

/* y = cumsum(x, [inner length outer], 1 to start from the end or else 0) */
void run_cumsum(mxArray *out[], const mxArray *in[]) {
    array x = array_argument(in[0]);
    const ironwarp_device *device = device_for(x);
    doubles_argument(in[1], 3);
    ironwarp_tensor from = viewed(x.data, in[1]);
    bool reverses = *doubles_argument(in[2], 1) != 0;
    ironwarp_slice y = result(out, x.device, x.data.element, x.rank, x.size).data;

    /* Sums of unsigned integers only rise, so saturating the exact ones is as saturating each step. */
    bool is_integer = y.element == IRONWARP_U8 || y.element == IRONWARP_U16;
    ironwarp_tensor sums = viewed(is_integer ? scratch_buffer(device, IRONWARP_I64, y.len) : y, in[1]);
    check(ironwarp_cumsum(device, reverses ? backwards(from) : from, 1, reverses ? backwards(sums) : sums));
    if (is_integer) check(ironwarp_saturating_convert(device, sums.data, y));
}
