// The peers of tests/kernels/src/pairs.rs, line for line. A slice there is a pointer and a length here.

constexpr int TILE = 16;

extern "C" __global__ void matrix_product(const float *a, size_t, const float *b, size_t, float *c, size_t n) {
    __shared__ float tile_a[TILE * TILE], tile_b[TILE * TILE];
    size_t x = threadIdx.x, y = threadIdx.y;
    size_t column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (size_t tile = 0; tile < (n + TILE - 1) / TILE; tile++) {
        size_t start = tile * TILE;
        tile_a[y * TILE + x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        tile_b[y * TILE + x] = start + y < n && column < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[y * TILE + k] * tile_b[k * TILE + x];
        __syncthreads();
    }
    if (row < n && column < n) c[row * n + column] = sum;
}

extern "C" __global__ void transpose(const float *a, size_t, float *out, size_t n) {
    __shared__ float tile[32 * 33];
    size_t x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int step = 0; step < 4; step++) {
        size_t y = threadIdx.y + 8 * step;
        if (left + x < n && top + y < n) tile[y * 33 + x] = a[(top + y) * n + left + x];
    }
    __syncthreads();
    for (int step = 0; step < 4; step++) {
        size_t y = threadIdx.y + 8 * step;
        if (top + x < n && left + y < n) out[(left + y) * n + top + x] = tile[x * 33 + y];
    }
}

extern "C" __global__ void histogram(const unsigned char *bytes, size_t len, unsigned *counts, size_t) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

extern "C" __global__ void n_body(const float (*bodies)[4], size_t len, float (*pulls)[3]) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= len) return;
    const float *own = bodies[i];
    float pull[3] = {0, 0, 0};
    for (size_t j = 0; j < len; j++) {
        const float *other = bodies[j];
        float x = other[0] - own[0], y = other[1] - own[1], z = other[2] - own[2];
        float inverse = 1.0f / sqrtf(x * x + y * y + z * z + 0.01f);
        float strength = other[3] * inverse * inverse * inverse;
        pull[0] += x * strength, pull[1] += y * strength, pull[2] += z * strength;
    }
    for (int axis = 0; axis < 3; axis++) pulls[i][axis] = pull[axis];
}

extern "C" __global__ void mandelbrot(float *steps, size_t n) {
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= n || row >= n) return;
    float real = 3.0f * column / n - 2.0f, imaginary = 3.0f * row / n - 1.5f;
    float x = 0, y = 0;
    int count = 0;
    while (count < 256 && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + real;
        y = 2.0f * x * y + imaginary, x = next;
        count++;
    }
    steps[row * n + column] = count;
}
