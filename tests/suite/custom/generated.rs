//! Generated functions return on a GPU what they do on the CPU. `cargo xtask fuzz` makes the batches.

use crate::{support::gpus, test_ptx};
use ironwarp::{Args, Device, Grid};
use std::{env, fs};

const INPUT_WORDS: usize = 8;

fn numbers(text: &str) -> Vec<u64> {
    text.split(' ').map(|word| word.parse().unwrap()).collect()
}

/// A line for each function of `batch` that returns something else on `gpu`.
fn differences(gpu: &Device, batch: &str) -> Vec<String> {
    let words = numbers(batch.lines().find_map(|line| line.strip_prefix("// inputs ")).unwrap());
    let (module, inputs) = (gpu.load_ptx(batch).unwrap(), words.as_chunks::<INPUT_WORDS>().0);
    let (uploaded, mut out) = (gpu.upload(inputs).unwrap(), gpu.zeros::<u64>(inputs.len()).unwrap());
    let cases: Vec<_> =
        batch.lines().filter_map(|line| line.strip_prefix("// expected ")?.split_once(' ')).collect();
    assert_eq!(cases.len(), module.kernels().count());
    let compare = |(name, expected): (&str, &str)| {
        let (kernel, args) =
            (module.kernel(name).unwrap(), Args::new().slice(&uploaded).pointer_mut(&mut out));
        unsafe { gpu.launch(&kernel, Grid::covering(inputs.len(), 32), args) }.unwrap();
        let got = out.to_vec().unwrap_or_else(|error| panic!("{name} fails: {error}"));
        let thread = got.iter().zip(numbers(expected)).position(|(&got, expected)| got != expected)?;
        Some(format!("{name}({:?})", inputs[thread]))
    };
    cases.into_iter().filter_map(compare).collect()
}

#[test]
fn generated_functions_return_what_they_do_on_the_cpu() {
    for gpu in gpus() {
        let wrong: Vec<String> = match env::var_os("IRONWARP_TEST_BATCHES") {
            None => differences(&gpu, &test_ptx::get("generated")),
            Some(folder) => {
                let batches =
                    fs::read_dir(folder).unwrap().map(|file| fs::read_to_string(file.unwrap().path()));
                batches.flat_map(|batch| differences(&gpu, &batch.unwrap())).collect()
            }
        };
        assert!(wrong.is_empty(), "these calls differ from the CPU's:\n{}", wrong.join("\n"));
    }
}
