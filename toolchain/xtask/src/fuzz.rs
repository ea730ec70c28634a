//! Differential testing of the kernel compiler, on the functions that `kernel-fuzz` generates.
//!
//! A batch is one PTX file. It has a kernel for each function, and comments with the inputs and with what the function
//! returns on the CPU, compiled without optimisation. The suite's test `generated` launches and compares them.

use crate::{
    cargo, files,
    ptx::quietly,
    sim,
    workspace::{root, target},
};
use anyhow::{Context, Result};
use kernel_fuzz::INPUT_WORDS;
use ptx_build::{Builder, process};
use std::{fs, ops::Range, path::PathBuf, process::Command};

/// The seeds of the batch that every run of the suite has.
pub const QUICK: Range<u64> = 0..60;
/// The functions in a batch.
const BATCH: u64 = 200;
/// The calls of each function: two warps.
const THREADS: usize = 64;

/// All but the package's name.
const MANIFEST: &str = r#"edition = "2024"
[dependencies]
cuda_std = "0.2.2"
[workspace]
"#;

#[derive(clap::Args)]
pub struct Options {
    /// How many functions to generate
    #[arg(long, default_value_t = 1000)]
    functions: u64,
    /// The seed of the first; function `fN` has the seed N
    #[arg(long, default_value_t = QUICK.end)]
    seed: u64,
}

fn folder() -> PathBuf {
    target().join("fuzz")
}

pub fn run(Options { functions, seed }: Options) -> Result<()> {
    let (builder, batches) = (Builder::new(&target().join("ptx"))?, folder().join("batches"));
    // The batches are one package to cargo, which builds it again only for sources that are newer than the last build.
    let _ = fs::remove_dir_all(folder());
    fs::create_dir_all(&batches)?;
    let end = seed.checked_add(functions).context("the last seed is too large")?;
    for first in (seed..end).step_by(BATCH as usize) {
        let seeds = first..end.min(first + BATCH);
        eprintln!("compiling functions {seeds:?}");
        fs::write(batches.join(format!("{first}.ptx")), batch(&builder, seeds)?)?;
    }
    let built = cargo::build(&[&sim::TESTS[..], &["--quiet", "--no-run", "--test=suite"]].concat())?;
    let mut suite = Command::new(cargo::find(&built, "test", "suite")?);
    process::run(sim::with_gpu(
        suite.arg("custom::generated").env("IRONWARP_TEST_BATCHES", batches),
        "sm_75",
    )?)
}

/// The PTX of the functions with these seeds. Their source stays in `target/fuzz/FIRST-END`.
pub fn batch(builder: &Builder, seeds: Range<u64>) -> Result<String> {
    let place = folder().join(format!("{}-{}", seeds.start, seeds.end));
    let package = if seeds == QUICK { "quick" } else { "batch" };
    let inputs = kernel_fuzz::inputs(THREADS, 1);
    let kernel = |seed: u64| {
        format!(
            "#[cuda_std::kernel]\npub unsafe fn f{seed}(inputs: &[[u64; {INPUT_WORDS}]], out: *mut u64) {{\n    \
             let own = cuda_std::thread::index_1d() as usize;\n    *out.add(own) = functions::f{seed}(inputs[own]);\n}}\n"
        )
    };
    let call = |seed: u64| {
        format!(
            "    println!(\"// expected f{seed} {{}}\", INPUTS.map(|input| functions::f{seed}(input).to_string()).join(\" \"));\n"
        )
    };
    let header = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\nmod functions;\n";
    let kernels = header.to_owned() + &seeds.clone().map(kernel).collect::<String>();
    let oracle = format!(
        "{header}const INPUTS: [[u64; {INPUT_WORDS}]; {THREADS}] = {inputs:?};\nfn main() {{\n{}}}\n",
        seeds.clone().map(call).collect::<String>()
    );
    fs::create_dir_all(place.join("src"))?;
    files::copy(&root().join("tests/kernels/Cargo.lock"), &place.join("Cargo.lock"))?;
    for (file, text) in [
        ("Cargo.toml", format!("[package]\nname = \"{package}\"\n{MANIFEST}")),
        ("src/functions.rs", kernel_fuzz::module(seeds)),
        ("src/lib.rs", kernels),
        ("src/oracle.rs", oracle),
    ] {
        let path = place.join(file);
        // Cargo would compile a file again that had only been written again.
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }

    let program = place.join("oracle");
    process::capture(
        Command::new("rustc").arg("--edition=2024").arg(place.join("src/oracle.rs")).arg("-o").arg(&program),
    )?;
    let expected = process::read(&mut Command::new(&program))?;
    fs::remove_file(program)?;
    let words: Vec<String> = inputs.as_flattened().iter().map(u64::to_string).collect();
    Ok(format!("{}// inputs {}\n{expected}\n", builder.build(&place, &quietly(&[]))?, words.join(" ")))
}
