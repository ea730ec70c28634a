//! `cargo ptx`: what `cargo xtask ptx PATH` and `cargo xtask sim` do, without a checkout.

use clap::{Parser, Subcommand};
use ptx_build::Request;
use ptx_sim::Simulate;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
enum Cargo {
    /// Compile a crate of cuda_std kernels to PTX
    #[command(
        version,
        display_name = "cargo-ptx",
        args_conflicts_with_subcommands = true,
        disable_help_subcommand = true
    )]
    Ptx {
        #[command(subcommand)]
        other: Option<Other>,
        #[command(flatten)]
        request: Option<Request>,
    },
}

#[derive(Subcommand)]
enum Other {
    /// Run a command with a simulated GPU, which checks all that its kernels do
    Sim(Simulate),
}

/// The command line without `sim`, by which a crate in a folder of that name is still compiled.
#[derive(Parser)]
#[command(name = "cargo", disable_help_flag = true)]
enum Compile {
    Ptx(Request),
}

fn main() -> ExitCode {
    ptx_build::play_role();
    let outcome = match Compile::try_parse() {
        Ok(Compile::Ptx(request)) => request.run(),
        Err(_) => match Cargo::parse() {
            Cargo::Ptx { other: Some(Other::Sim(simulate)), .. } => simulate.run(),
            Cargo::Ptx { request, .. } => request.expect("clap requires it").run(),
        },
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
