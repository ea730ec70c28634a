fn main() {
    // One build serves the tests and the benchmarks.
    ironwarp_build::CudaBuilder::new("kernels")
        .features(["for-the-gpu-alone"])
        .generate_line_info(true)
        .panic_messages(false)
        .build()
        .unwrap();
}
