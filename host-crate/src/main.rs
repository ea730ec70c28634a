//! The `ironwarp` command. It uses the library as any other program would.

mod cli;
mod formats;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
