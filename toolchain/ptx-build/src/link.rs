//! The linker: turns the bitcode of a crate and its dependencies into one PTX module.
//!
//! rustc puts the folder of `llvm-tools` on its linker's `PATH`.

use crate::{
    blame::{Blame, Blames},
    diagnostics::{self, Record},
    inlining, ir, limits, lines, lower, process, ptx, ptxas, records, safe_kernels, value_of, values_of,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::{env, fs, process::Command, slice};

pub(crate) const NAME: &str = "linker";

/// The argument that asks for [`OPTIMISE_TUNED`].
pub(crate) const TUNED: &str = "--tuned";

/// The argument that lets a product and a sum be fused.
pub(crate) const FMA: &str = "--fma";

/// The argument that asks only for errors and for the notes on the kernels.
pub(crate) const CHECK: &str = "--check";

/// The argument that comes before each thread's bytes of stack.
pub(crate) const STACK: &str = "--stack";

/// The second `internalize` lets go of the helpers that nothing has come to call.
const OPTIMISE: &[&str] = &[
    "--passes=internalize,default<O3>",
    // nvcc unrolls short loops of unknown length, and ptxas does not unroll one over a slice. The report's `n_body`
    // takes 12% longer without these.
    "--unroll-runtime",
    "--unroll-partial-threshold=150",
    "--scev-cheap-expansion-budget=32",
];

const GENERATE: &[&str] = &[
    // The first version in which a static can hold a pointer at any offset.
    "-mattr=+ptx71",
    // For the unchecked conversions to 128-bit integers, which `lower` leaves.
    "--expand-fp-convert-bits=64",
    // Strength reduction keeps a 64-bit counter for each index and each bounds check, whose registers cost the report's
    // `matrix_product` 14%. ptxas does its own.
    "--disable-lsr",
    // Straight-line strength reduction miscompiles: see `ir::hide_sign_extensions`, by which the tuned kernels keep its
    // gains. Other kernels gain nothing from it. It has no switch, but this counter skips its every rewrite.
    "--debug-counter=slsr-counter=999999999",
];

/// A call or an array indexed at run time costs a trip through local memory, so every function is
/// inlined and every loop of up to 32 known turns is unrolled. Other loops stay as written.
const OPTIMISE_TUNED: &[&str] = &[
    "--passes=default<O3>,default<O3>",
    "--inline-threshold=100000",
    "--inlinehint-threshold=100000",
    "--unroll-threshold=50000",
    "--unroll-full-max-count=32",
    "--unroll-max-upperbound=0",
    "--unroll-allow-partial=false",
    "--unroll-runtime=false",
    "--unroll-allow-peeling=false",
    "--enable-nontrivial-unswitch=false",
    "--unswitch-threshold=0",
    "--vectorize-slp=false",
];

pub(crate) fn run(args: &[String]) -> Result<()> {
    // Errors are traced to their source in the IR from before any edit.
    let mut original = String::new();
    link(args, &mut original).or_else(|error| {
        let several = error.downcast_ref::<Blames>().map(|blames| &blames.0[..]);
        let errors = match several.or_else(|| error.downcast_ref::<Blame>().map(slice::from_ref)) {
            Some(blames) => blames.iter().map(|blame| (blame.to_string(), blame.place(&original))).collect(),
            None => vec![(format!("{error:#}"), None)],
        };
        for (message, place) in errors {
            Record::Linker(diagnostics::error(&message, place.as_ref())).save()?;
        }
        Err(error)
    })
}

fn link(args: &[String], original: &mut String) -> Result<()> {
    let output = value_of(args, "-o").context("rustc passed no output to the linker")?;
    let cpu = format!(
        "-mcpu={}",
        value_of(args, "--target-cpu").context("rustc passed no --target-cpu to the linker")?
    );
    let [linked, pruned, optimised] =
        ["linked.bc", "pruned.ll", "optimised.ll"].map(|step| format!("{output}.{step}"));

    let mut inputs: Vec<&str> =
        args.iter().map(String::as_str).filter(|arg| arg.ends_with(".o") || arg.ends_with(".rlib")).collect();
    inputs.extend(["--ignore-non-bitcode", "-o", &linked]);
    tool("llvm-link", &inputs)?;

    // Exported symbols are the kernels, notes on them, the crate's other `no_mangle` items, and the shim's functions.
    let exported = values_of(args, "--export-symbol").filter(|name| !name.starts_with("__nv"));
    let (notes, own): (Vec<&str>, Vec<&str>) = exported.partition(|name| name.starts_with(ptx::NOTE));
    // A note is its symbol's name, but these kinds have a value too.
    let (valued, notes): (Vec<&str>, Vec<&str>) = notes.into_iter().partition(|name| {
        [records::TYPE, records::SAFE, safe_kernels::BODY].iter().any(|kind| name.starts_with(kind))
    });
    let mut notes: Vec<String> = notes.into_iter().map(str::to_owned).collect();
    let keep = |names: &[&str]| format!("--internalize-public-api-list={}", names.join(","));
    let is_tuned = args.iter().any(|arg| arg == TUNED);
    let needed = if is_tuned { own.clone() } else { [&own[..], &valued, &lower::HELPERS].concat() };
    tool("opt", &["--passes=internalize,globaldce", &keep(&needed), "-S", &linked, "-o", &pruned])?;

    *original = read(&pruned)?;
    ensure!(original.contains(" ptx_kernel "), "the crate has no #[kernel] function");
    safe_kernels::check(original)?;
    notes.extend(records::read(original)?);
    notes.sort_unstable();
    let name = env::var("CARGO_CRATE_NAME").unwrap_or_default();
    let notes =
        if is_tuned { String::new() } else { format!("{}crate {name}\n{}\n", ptx::NOTE, notes.join("\n")) };
    if args.iter().any(|arg| arg == CHECK) && !may_fail(original) {
        return write(output, &notes);
    }

    let text = ir::mark_convergent(&ir::place_statics(original)?);
    write(&pruned, &if is_tuned { text } else { lower::all(&inlining::inline_fragment_users(&text)) })?;
    let (optimise, generate) = if is_tuned { (OPTIMISE_TUNED, &[][..]) } else { (OPTIMISE, GENERATE) };
    tool("opt", &[optimise, &[&cpu, &keep(&own), "-S", &pruned, "-o", &optimised]].concat())?;
    edit(&optimised, |text| {
        ir::check_defined(text)?;
        let text = &ir::mask_shift_counts(text);
        Ok(if is_tuned {
            ir::hide_sign_extensions(text)
        } else {
            lines::keep_own(&ir::hide_constant_pointers(text))
        })
    })?;
    let fusing = if args.iter().any(|arg| arg == FMA) { &["--nvptx-fma-level=1"][..] } else { &[] };
    tool(
        "llc",
        &[generate, fusing, &["-O3", &cpu, "--asm-verbose=false", &optimised, "-o", output]].concat(),
    )?;
    let stack = value_of(args, STACK).map(str::parse).transpose()?;
    edit(output, |text| {
        limits::apply(&(ptx::apply_launch_bounds(&ptxas::avoid_faults(text, is_tuned))? + &notes), stack)
    })
}

/// Whether a later step might refuse this unoptimised IR. A check then takes those steps too, since the optimiser may
/// yet remove the cause.
fn may_fail(ir: &str) -> bool {
    let statics: String =
        ir.split_inclusive('\n').filter(|line| line.starts_with('@') && line.contains(" section ")).collect();
    ir::place_statics(&statics).is_err() || ir::check_defined(ir).is_err() || limits::may_refuse(ir)
}

/// Runs one of LLVM's programs. They crash on what they cannot compile: the reason and the function are worth showing.
fn tool(name: &str, args: &[&str]) -> Result<()> {
    let is_noise = |line: &str| {
        ["#", "PLEASE submit", "Stack dump", "0.\t"].iter().any(|start| line.trim_start().starts_with(start))
    };
    process::capture(Command::new(name).args(args)).map(drop).map_err(|error| {
        anyhow!(format!("{error:#}").lines().filter(|line| !is_noise(line)).collect::<Vec<&str>>().join("\n"))
    })
}

fn edit(path: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    write(path, &change(&read(path)?)?)
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path}"))
}

fn write(path: &str, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {path}"))
}
