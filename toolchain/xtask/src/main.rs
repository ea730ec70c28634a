//! The project's development commands: `cargo xtask --help`.

mod arm;
mod assemble;
mod bundle;
mod c;
mod cargo;
mod files;
mod fuzz;
mod mex;
mod ptx;
mod python;
mod sim;
mod stamps;
mod test_ptx;
mod windows;
mod wine;
mod workspace;

use clap::{Parser, ValueEnum};
use std::{path::PathBuf, process::ExitCode};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "ironwarp's development commands")]
enum Task {
    /// Compile the kernels to the PTX that the library embeds
    Ptx(ptx::Options),
    /// Build and print PTX that the tests load
    TestPtx { module: test_ptx::Module },
    /// Have ptxas assemble all PTX, and fail if a tuned kernel spills registers
    Ptxas,
    /// Compile generated functions, and compare the simulator's results with the CPU's
    Fuzz(fuzz::Options),
    /// Run a command with the simulator as its CUDA driver
    Sim(ptx_sim::Simulate),
    /// Run all tests: on this machine's devices, and on the simulator as sm_75, sm_86 and sm_90
    Test {
        /// Run this part alone
        part: Option<Part>,
    },
    /// Check that the library compiles for 64-bit Arm
    Arm,
    /// Build for x86-64 Windows, and run the tests under Wine
    Windows(windows::Options),
    /// Generate the C header
    Header,
    /// Build the functions for MATLAB or Octave into target/mex
    Mex {
        /// Whom to build for [default: each that is installed]
        interpreter: Option<mex::Interpreter>,
    },
    /// Gather the command, tests, examples and benchmarks for a GPU machine that has no cargo
    Bundle {
        /// The folder to fill [default: target/bundle]
        folder: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Rust,
    C,
    Octave,
    Python,
}

fn test(only: Option<Part>) -> anyhow::Result<()> {
    only.as_ref().map_or(Part::value_variants(), std::slice::from_ref).iter().try_for_each(
        |part| match part {
            Part::Rust => sim::test(),
            Part::C => c::test(),
            Part::Octave => mex::test(),
            Part::Python => python::test(),
        },
    )
}

fn main() -> ExitCode {
    ptx_build::play_role();
    let outcome = match Task::parse() {
        Task::Ptx(options) => ptx::run(options),
        Task::TestPtx { module } => module.build().map(|ptx| print!("{ptx}")),
        Task::Ptxas => assemble::run(),
        Task::Fuzz(options) => fuzz::run(options),
        Task::Sim(simulate) => simulate.run(),
        Task::Test { part } => test(part),
        Task::Arm => arm::check(),
        Task::Windows(options) => windows::run(options),
        Task::Header => c::write_header(),
        Task::Mex { interpreter } => mex::build(interpreter),
        Task::Bundle { folder } => bundle::run(&folder.unwrap_or_else(|| workspace::target().join("bundle"))),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
