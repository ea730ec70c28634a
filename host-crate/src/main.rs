//! The `ironwarp` command. It uses the library as any other program would.

mod cli;

use ironwarp::formats::internal as formats;
use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
