//! The simulator names each kind of fault, with its thread and its line of Rust.

use ptx_machine::{Launch, Memory, Program};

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
            flushes_subnormals: false,
        };
        let fault =
            ptx_machine::run(&program, program.find_kernel(name).unwrap(), &launch, &mut memory).unwrap_err();
        let line = 1 + SOURCE.lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap();
        let words = [&format!("kernel {name},"), who, &format!("broken.rs:{line}:"), what];
        assert!(words.iter().all(|word| fault.message.contains(word)), "{fault}");
    }
}
