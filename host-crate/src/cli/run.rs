//! The list of commands, and the exit status.

use super::{
    chooser::Chooser,
    commands::{
        add::AddCommand,
        calc::{self, CalcCommand},
        devices, on_images,
        reduce::ReduceCommand,
    },
    operations,
    options::{GlobalOptions, InputOptions},
    stderr::tell,
    usage::Usage,
    wildcards,
};
use crate::formats::{self, io};
use anyhow::Result;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use ironwarp::system::command as system;
use std::{mem::ManuallyDrop, process::ExitCode};

const EXAMPLES: &str = "\
Examples:
  ironwarp blur photo.jpg -o out.png --sigma 4
  ironwarp blur photos/ -o blurred/ --sigma 8,2 --border wrap
  ironwarp convolve scan.tif --kernel \"1 2 1; 2 4 2; 1 2 1\" --normalize
  ironwarp convolve cells.tif --kernel sobel-x --type f32
  ironwarp resize photos/ -o small/ --fit 1024,1024 --then sharpen
  ironwarp median stack.tif --size 5,5,3
  ironwarp add a.npy b.npy -o sum.npy
  ironwarp calc \"sqrt(a*a + b*b)\" dx.tif dy.tif -o edges.tif
  ironwarp reduce stack.tif --op max --axis 0 -o projection.png
  ironwarp blur                  time each device on a 4K test picture

Exit status: 0 done, 1 the work failed, 2 the command line is wrong.";

fn command() -> Command {
    let command = Command::new("ironwarp").subcommands(operations::on_images().map(on_images::command));
    GlobalOptions::augment_args(OtherCommand::augment_subcommands(command))
        .about("Filters, resizing and array maths on the GPU, or on the CPU where there is none")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

// The commands that are no operation on images.
#[derive(Subcommand)]
enum OtherCommand {
    /// Add two arrays of one shape
    #[command(after_help = "Example:\n  ironwarp add a.csv b.csv -o sum.npy")]
    Add(AddCommand),
    /// Work out a formula on arrays or images, in one pass
    #[command(after_help = calc::HELP)]
    Calc(CalcCommand),
    /// Reduce an array, image or stack to one number, or along axes
    #[command(after_help = "Examples:\n  ironwarp reduce data.npy --op median\n  \
        ironwarp reduce photo.png --op mean --axis 0,1        by channel\n  \
        ironwarp reduce stack.tif --op max --axis 0 -o projection.png")]
    Reduce(ReduceCommand),
    /// List the CPU and the GPUs, or say why there is no GPU
    Devices,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn dispatch(matches: &ArgMatches, devices: &Chooser, reading: &InputOptions) -> Result<()> {
    for declaration in operations::on_images() {
        if let Some(own) = matches.subcommand_matches(declaration.name) {
            return on_images::run(declaration, own, devices, reading);
        }
    }
    // Wildcards are expanded only in the inputs: a formula's `*` is a product.
    match OtherCommand::from_arg_matches(matches)? {
        OtherCommand::Add(mut add) => {
            wildcards::expand(&mut add.inputs).and_then(|()| add.run(devices, reading))
        }
        OtherCommand::Calc(mut calc) => {
            wildcards::expand(&mut calc.inputs).and_then(|()| calc.run(devices, reading))
        }
        OtherCommand::Reduce(mut reduce) => {
            reduce.input.iter_mut().try_for_each(wildcards::expand_to_one)?;
            reduce.run(devices, reading)
        }
        OtherCommand::Devices => devices::run(devices),
        OtherCommand::Completions { shell } => {
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(shell, &mut command(), "ironwarp", &mut script);
            io::print(&script)
        }
    }
}

pub fn run() -> ExitCode {
    system::start();
    system::on_interrupt(formats::remove_unfinished);
    let matches = command().get_matches();
    let options = GlobalOptions::from_arg_matches(&matches).unwrap_or_else(|why| why.exit());
    // Dropping a device makes its threads end. Wine can hang if the process exits at that moment.
    let devices = ManuallyDrop::new(Chooser::new(options.device, options.threads));
    let status: u8 = match dispatch(&matches, &devices, &options.reading) {
        Ok(()) => 0,
        Err(error) => {
            tell(format_args!("error: {error:#}"));
            error.downcast_ref::<Usage>().into_iter().flat_map(|usage| &usage.excerpt).for_each(tell);
            if error.is::<Usage>() { 2 } else { 1 }
        }
    };
    if devices.is_waking() {
        // All output has been flushed. This neither waits for a GPU that is no longer wanted, nor runs the driver's exit
        // handlers under the thread that is starting it.
        system::exit_now(status)
    }
    ExitCode::from(status)
}
