// The peers of the block kernels in sdk/examples/kernels/src/matrix_product.rs and tests/own/kernels/src/blocks.rs. Each
// has the same tiles, and tests the matrix's edges.

extern "C" __global__ void __launch_bounds__(256) tiled_product(const float *a, const float *b, int side, float *out) {
    __shared__ float left[16][16], right[16][16];
    int y = threadIdx.x / 16, x = threadIdx.x % 16, row = 16 * blockIdx.y + y, column = 16 * blockIdx.x + x;
    float sum = 0;
    for (int first = 0; first < side; first += 16) {
        left[y][x] = row < side && first + x < side ? a[row * side + first + x] : 0;
        right[y][x] = first + y < side && column < side ? b[(first + y) * side + column] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum = fmaf(left[y][k], right[k][x], sum);
        __syncthreads();
    }
    if (row < side && column < side) out[row * side + column] = sum;
}

extern "C" __global__ void __launch_bounds__(256, 2)
register_tiled_product(const float *a, const float *b, int side, float *out) {
    __shared__ __align__(16) float left[128][16], right[16][64];
    int y = threadIdx.x / 16, x = threadIdx.x % 16, top = 128 * blockIdx.y, start = 64 * blockIdx.x;
    float sums[8][4] = {};
    for (int first = 0; first < side; first += 16) {
#pragma unroll
        for (int turn = 0; turn < 8; turn++) {
            int i = 16 * turn + y;
            left[i][x] = top + i < side && first + x < side ? a[(top + i) * side + first + x] : 0;
        }
#pragma unroll
        for (int turn = 0; turn < 4; turn++) {
            int k = 4 * turn + threadIdx.x / 64, j = threadIdx.x % 64;
            right[k][j] = first + k < side && start + j < side ? b[(first + k) * side + start + j] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 8; i++)
                for (int j = 0; j < 4; j++) sums[i][j] = fmaf(left[8 * y + i][k], right[k][4 * x + j], sums[i][j]);
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 4; j++) {
            int row = top + 8 * y + i, column = start + 4 * x + j;
            if (row < side && column < side) out[row * side + column] = sums[i][j];
        }
}

extern "C" __global__ void __launch_bounds__(256) transpose(const float *matrix, int side, float *out) {
    __shared__ float tile[32][33];
    int y = threadIdx.x / 32, x = threadIdx.x % 32, top = 32 * blockIdx.x, left = 32 * blockIdx.y;
#pragma unroll
    for (int i = 0; i < 32; i += 8)
        tile[y + i][x] = top + y + i < side && left + x < side ? matrix[(top + y + i) * side + left + x] : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 32; i += 8)
        if (left + y + i < side && top + x < side) out[(left + y + i) * side + top + x] = tile[x][y + i];
}

extern "C" __global__ void __launch_bounds__(256) tiled_pull(const float4 *bodies, int len, float (*pulls)[3]) {
    __shared__ float4 tile[256];
    int i = 256 * blockIdx.x + threadIdx.x;
    float4 none = {0, 0, 0, 0}, me = i < len ? bodies[i] : none;
    float pull[3] = {0, 0, 0};
    for (int first = 0; first < len; first += 256) {
        tile[threadIdx.x] = first + threadIdx.x < len ? bodies[first + threadIdx.x] : none;
        __syncthreads();
        for (int j = 0; j < 256; j++) {
            float4 other = tile[j];
            float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z;
            float inverse = 1.0f / sqrtf(x * x + y * y + z * z + 0.01f);
            float strength = other.w * inverse * inverse * inverse;
            pull[0] += x * strength, pull[1] += y * strength, pull[2] += z * strength;
        }
        __syncthreads();
    }
    if (i < len)
        for (int axis = 0; axis < 3; axis++) pulls[i][axis] = pull[axis];
}
