//! The simulator names each kind of fault, with its thread and its line of Rust.

use ironwarp::Grid;
use ptx_machine::{Launch, Memory, Program};
use std::{env, process::Command};

const SOURCE: &str = include_str!("../kernels/src/broken.rs");

#[test]
fn each_fault_is_found_at_its_line() {
    let mut memory = Memory::default();
    let program = Program::load(own::PTX, 75, &mut memory).unwrap();
    let cases = [
        ("reads_too_far", "thread 63", "out of bounds: it is at offset 256 of an allocation of 256 bytes"),
        ("writes_too_soon", "thread 0", "out of bounds"),
        ("misaligns", "thread 1", "misaligned"),
        ("reads_unwritten", "thread 0", "never written"),
        ("overruns_shared", "thread 63", "out of bounds: it is at offset 256 of an array of 256 bytes"),
        ("reads_unwritten_shared", "thread 55", "never written"),
        ("writes_together", "thread 1", "this write and a write by thread 0 have no barrier"),
        ("waits_for_its_warp_alone", "thread 32", "this read and a write by thread 0 have no barrier"),
        ("overwrites_what_others_read", "thread 0", "this write and a read by thread 1 have no barrier"),
        ("counts_together", "thread 0", "device-memory race: this write and a read by other threads"),
        ("shifts_in_place", "thread 32", "device-memory race: this read and a write by thread 0"),
        ("mixes_atomic_and_plain", "thread 0", "device-memory race: this read and a write by other threads"),
        ("recurses_too_deep", "thread 0", "stack of 1024 bytes overflows"),
        ("has_no_fence", "block [1, 0, 0]", "no fence"),
        ("skips_a_barrier", "thread 32", "it has returned, but thread 0 waits at the barrier"),
        ("skips_a_shuffle", "thread 0", "it reads lane 5 in a shuffle"),
        ("waits_for_ever", "block [0, 0, 0]", "waits for ever"),
    ];
    assert_eq!(cases.len(), SOURCE.matches("#[kernel]").count());
    for (name, who, what) in cases {
        let [written, fresh] = [(); 2].map(|()| memory.allocate(256, false));
        memory.write(written, &[0; 256]).unwrap();
        let launch = Launch {
            grid: [2, 1, 1],
            block: [64, 1, 1],
            dynamic_shared: 0,
            arguments: [written, fresh].map(|address| address.to_le_bytes().to_vec()).into(),
            shared_limit: 48 << 10,
            stack_limit: 1024,
            ..Launch::default()
        };
        let fault =
            ptx_machine::run(&program, program.find_kernel(name).unwrap(), &launch, &mut memory).unwrap_err();
        let line = 1 + SOURCE.lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap();
        let words = [&format!("kernel {name},"), who, &format!("broken.rs:{line}:"), what];
        assert!(words.iter().all(|word| fault.message.contains(word)), "{fault}");
    }
}

/// The simulator ends the process, so each case runs this test again in a child.
#[test]
fn a_buffer_ends_at_its_length_though_the_pool_lends_more() {
    const CASE: &str = "IRONWARP_TEST_OVERRUN";
    if env::var_os("IRONWARP_SIM_CARDS").is_none() {
        return crate::skip("the test of exact lengths, which needs the simulator");
    }
    if let Ok(case) = env::var(CASE) {
        let (gpu, len) = (crate::gpu().unwrap(), case.parse::<usize>().unwrap());
        // This buffer's memory is used again, and its launch has yet to run.
        let mut earlier = gpu.zeros::<f32>(len + 1).unwrap();
        unsafe { own::set(&gpu, Grid::covering(1, 1), &mut earlier, len) }.unwrap();
        drop(earlier);
        let mut buffer = gpu.zeros::<f32>(len).unwrap();
        unsafe { own::set(&gpu, Grid::covering(1, 1), &mut buffer, len - 1) }.unwrap();
        assert_eq!(buffer.to_vec().unwrap()[len - 1], 1.0);
        eprintln!("the last element is set");
        unsafe { own::set(&gpu, Grid::covering(1, 1), &mut buffer, len) }.unwrap();
        return gpu.synchronize().unwrap();
    }
    for len in [10, 100, 1000] {
        let mut child = Command::new(env::current_exe().unwrap());
        let output =
            child.args(["a_buffer_ends_at_its_length", "--nocapture"]).env(CASE, len.to_string()).output();
        let errors = String::from_utf8(output.unwrap().stderr).unwrap();
        let overrun = format!("at offset {0} of a buffer of {0} bytes", 4 * len);
        assert!(errors.contains("the last element is set") && errors.contains(&overrun), "{errors}");
    }
}
