//! The list of commands, and the exit status.

use super::{
    batch,
    chain::Chain,
    chooser::Chooser,
    commands::{
        add::Add,
        bilateral::Smooth,
        blur::BlurOrRace,
        calc::{self, Calc},
        convolve::Convolve,
        devices,
        rank::{Pick, Rank},
        reduce::Reduce,
        resize::Resizing,
        sharpen::Sharpen,
    },
    options::{Files, OnImages, Options},
    stderr::tell,
    step::Step,
    then,
    usage::Usage,
    wildcards,
};
use crate::formats::{self, io};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use ironwarp::system::command as system;
use std::{iter, mem::ManuallyDrop, path::PathBuf, process::ExitCode};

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

/// Filters, resizing and array maths on the GPU, or on the CPU where there is none
#[derive(Parser)]
#[command(name = "ironwarp", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Gaussian blur of images or arrays
    #[command(after_help = "Examples:\n  ironwarp blur photo.jpg --sigma 4        writes photo.blur.jpg\n  \
        ironwarp blur photos/ -o blurred/\n  ironwarp blur - --like opencv < in.png > out.png")]
    Blur(BlurOrRace),
    /// Convolve images or arrays with any kernel
    #[command(
        after_help = "Example:\n  ironwarp convolve photo.png --kernel \"0 -1 0; -1 5 -1; 0 -1 0\" -o sharp.png"
    )]
    Convolve(OnImages<Convolve>),
    /// Sharpen images or arrays with an unsharp mask
    #[command(after_help = "Example:\n  ironwarp sharpen photo.jpg --sigma 2 --amount 0.5")]
    Sharpen(OnImages<Sharpen>),
    /// Resize images or arrays, as Pillow does
    #[command(
        after_help = "Examples:\n  ironwarp resize photo.jpg --fit 800,600        writes photo.resize.jpg\n  \
        ironwarp resize mask.png --scale 4 --method nearest -o large.png"
    )]
    Resize(OnImages<Resizing>),
    /// Take the median of each window, which removes specks and keeps edges
    #[command(
        after_help = "Examples:\n  ironwarp median scan.png --size 5\n  ironwarp median stack.tif --size 5,5,3"
    )]
    Median(OnImages<Rank>),
    /// Take the maximum of each window, so that bright things grow
    Dilate(OnImages<Rank>),
    /// Take the minimum of each window, so that bright things shrink
    Erode(OnImages<Rank>),
    /// Erode and then dilate, which removes small bright things
    #[command(after_help = "Example:\n  ironwarp open cells.tif --size 31 --shape disk -o background.tif")]
    Open(OnImages<Rank>),
    /// Dilate and then erode, which fills small dark things
    Close(OnImages<Rank>),
    /// Blur, but not across edges, as OpenCV's bilateralFilter does
    #[command(after_help = "Example:\n  ironwarp bilateral photo.jpg --radius 4 --sigma 2 --range 30")]
    Bilateral(OnImages<Smooth>),
    /// Add two arrays of one shape
    #[command(after_help = "Example:\n  ironwarp add a.csv b.csv -o sum.npy")]
    Add(Add),
    /// Work out a formula on arrays or images, in one pass
    #[command(after_help = calc::HELP)]
    Calc(Calc),
    /// Reduce an array, image or stack to one number, or along axes
    #[command(after_help = "Examples:\n  ironwarp reduce data.npy --op median\n  \
        ironwarp reduce photo.png --op mean --axis 0,1        by channel\n  \
        ironwarp reduce stack.tif --op max --axis 0 -o projection.png")]
    Reduce(Reduce),
    /// List the CPU and the GPUs, or say why there is no GPU
    Devices,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Only in the inputs: a formula's `*` is a product.
fn expand_wildcards(command: &mut Command) -> Result<()> {
    wildcards::expand(match command {
        Command::Blur(it) => &mut it.inputs,
        Command::Convolve(it) => &mut it.inputs,
        Command::Sharpen(it) => &mut it.inputs,
        Command::Resize(it) => &mut it.inputs,
        Command::Median(it)
        | Command::Dilate(it)
        | Command::Erode(it)
        | Command::Open(it)
        | Command::Close(it) => &mut it.inputs,
        Command::Bilateral(it) => &mut it.inputs,
        Command::Add(it) => &mut it.inputs,
        Command::Calc(it) => &mut it.inputs,
        Command::Reduce(it) => return it.input.iter_mut().try_for_each(wildcards::expand_to_one),
        Command::Devices | Command::Completions { .. } => return Ok(()),
    })
}

fn dispatch(cli: &Cli, devices: &Chooser) -> Result<()> {
    let reading = &cli.options.reading;
    let filter = |tag: &str, inputs: &[PathBuf], files: &Files, first: Result<Box<dyn Step>>| {
        let first = first.map(|step| files.result.impose(step));
        let steps = iter::once(first).chain(files.then.iter().map(|text| then::step(text, reading)));
        let chain = Chain {
            steps: steps.collect::<Result<_>>()?,
            max_pixels: reading.max_pixels,
            samples: reading.samples,
        };
        batch::run(devices, inputs, reading, files, tag, &chain)
    };
    let rank = |tag: &str, it: &OnImages<Rank>, pick: Pick| {
        filter(tag, &it.inputs, &it.files, it.settings.step(pick))
    };
    match &cli.command {
        Command::Blur(it) if it.inputs.is_empty() => it.time_devices(devices),
        Command::Blur(it) => filter("blur", &it.inputs, &it.files, it.settings.step()),
        Command::Convolve(it) => filter("convolve", &it.inputs, &it.files, it.settings.step(reading)),
        Command::Sharpen(it) => filter("sharpen", &it.inputs, &it.files, it.settings.step()),
        Command::Resize(it) => filter("resize", &it.inputs, &it.files, it.settings.step()),
        Command::Median(it) => rank("median", it, Pick::Median),
        Command::Dilate(it) => rank("dilate", it, Pick::Dilate),
        Command::Erode(it) => rank("erode", it, Pick::Erode),
        Command::Open(it) => rank("open", it, Pick::Open),
        Command::Close(it) => rank("close", it, Pick::Close),
        Command::Bilateral(it) => filter("bilateral", &it.inputs, &it.files, it.settings.step()),
        Command::Add(add) => add.run(devices, reading),
        Command::Calc(calc) => calc.run(devices, reading),
        Command::Reduce(reduce) => reduce.run(devices, reading),
        Command::Devices => devices::run(devices),
        Command::Completions { shell } => {
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "ironwarp", &mut script);
            io::print(&script)
        }
    }
}

pub fn run() -> ExitCode {
    system::start();
    system::on_interrupt(formats::remove_unfinished);
    let mut cli = Cli::parse();
    // Dropping a device makes its threads end. Wine can hang if the process exits at that moment.
    let devices = ManuallyDrop::new(Chooser::new(cli.options.device, cli.options.threads));
    let status: u8 = match expand_wildcards(&mut cli.command).and_then(|()| dispatch(&cli, &devices)) {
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
