//! Builds for x86-64 Windows with MinGW, and runs the tests under Wine: on the CPU, and on the simulator as `nvcuda.dll`.

use crate::{
    c,
    cargo::{self, Artifact},
    files, mex, test_ptx,
    wine::Wine,
    workspace::target,
};
use anyhow::{Context, Result, ensure};
use ptx_build::{process, tools};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const TARGET: &str = "x86_64-pc-windows-gnu";
const MINGW: &str = "x86_64-w64-mingw32";

/// The tests that meet the system, and are quick without optimisation.
const OF_THE_SYSTEM: [&str; 6] =
    ["system::", "commands::", "files::originals::", "files::places::", "interop::", "--skip=work_that_pays"];

#[derive(clap::Args)]
pub struct Options {
    /// Do not optimise, and run only the C test and the tests that meet the system
    #[arg(long)]
    quick: bool,
    /// Build the standard library from its source, as happens anyway where rustup cannot fetch it
    #[arg(long)]
    build_std: bool,
}

fn folder() -> PathBuf {
    target().join("windows")
}

fn mingw(tool: &str) -> Result<PathBuf> {
    files::program(format!("{MINGW}-{tool}"))
        .context("there is no MinGW (Debian has it in gcc-mingw-w64-x86-64)")
}

pub fn run(options: Options) -> Result<()> {
    let (compiler, programs) = (mingw("gcc")?, folder().join("programs"));
    fs::create_dir_all(&programs)?;
    mex::check_for_windows(&compiler)?;
    let wine = Wine::new(folder().join("wine"), &compiler)?;
    let built = build(&options)?;
    c::place_library(cargo::find(&built, "cdylib", "ironwarp")?, &programs)?;
    check_symbols(&built)?;
    let c_test = c::program(&compiler, "tests/c", &programs, "c-test.exe")?;
    let [command, suite] = [("bin", "ironwarp"), ("test", "suite")].map(|(kind, name)| {
        let copy = programs.join(name).with_extension("exe");
        files::copy(cargo::find(&built, kind, name)?, &copy).map(|()| copy)
    });
    let (suite, simulator) = (command.and(suite)?, cargo::find(&built, "cdylib", "simulator")?);
    if !options.quick {
        test_ptx::write_all(&programs.join("ptx"))?;
    }

    let test = |program: &Path, cards: Option<&str>, args: &[&str]| {
        let place = cards.map_or("the CPU".to_owned(), |cards| format!("the simulator as {cards}"));
        eprintln!("== {} under Wine, on {place}", program.file_name().unwrap_or_default().display());
        wine.install_driver(cards.and(Some(simulator)))?;
        let mut command = wine.command(program);
        command.args(args).env("IRONWARP_TEST_DRIVER", simulator).env_remove("IRONWARP_PEERS_PYTHON");
        process::run(
            command.envs(
                cards
                    .into_iter()
                    .flat_map(|cards| [("IRONWARP_SIM_CARDS", cards), ("IRONWARP_REQUIRE_GPU", "1")]),
            ),
        )
    };
    for cards in [None, Some("sm_90")] {
        test(&c_test, cards, &[])?;
        test(
            &suite,
            cards,
            &[&["--quiet"][..], if options.quick { &OF_THE_SYSTEM[..] } else { &[] }].concat(),
        )?;
    }
    if options.quick {
        return Ok(());
    }
    for unit_tests in built.iter().filter(|built| built.is_harness && built.name == "ironwarp") {
        test(&unit_tests.path, Some("sm_90,sm_90:8"), &["--quiet", "--include-ignored"])?;
    }
    // The count of launched kernels needs the run as sm_75 too, and is the same on every system.
    test(
        cargo::find(&built, "test", "faults")?,
        Some("sm_90,sm_90:8,sm_61"),
        &["--quiet", "--include-ignored", "--test-threads=1", "--skip=has_launched_every_kernel"],
    )
}

/// One build serves every package, so that `host` is compiled once. Clippy is its compiler, and sees what only Windows has.
fn build(options: &Options) -> Result<Vec<Artifact>> {
    let mut cargo =
        cargo::command(&["build", "--locked", "--target", TARGET, "--lib", "--bins", "--test=suite"]);
    cargo.args(
        ["host", "ironwarp-c", "ironwarp-python", "simulator", "xtask"]
            .map(|package| format!("--package={package}")),
    );
    cargo.arg("--target-dir").arg(folder()).args(if options.quick {
        ["--profile=tool"]
    } else {
        ["--tests"]
    });
    if options.build_std || process::capture(Command::new("rustup").args(["target", "add", TARGET])).is_err()
    {
        build_std(&mut cargo)?;
    } else {
        cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver").env("CLIPPY_ARGS", "-Dwarnings");
    }
    cargo::artifacts(&mut cargo)
}

/// Cargo builds all of the standard library but the two objects with which every program starts and ends.
fn build_std(cargo: &mut Command) -> Result<()> {
    let (sysroot, objects) = (tools::rust_sysroot()?, folder().join("start"));
    let rustc = sysroot.join("bin/rustc");
    for name in ["rsbegin", "rsend"] {
        let mut compile = Command::new(&rustc);
        compile.arg(sysroot.join(format!("lib/rustlib/src/rust/library/rtstartup/{name}.rs")));
        compile.args(["--emit=obj", "--target", TARGET, "--out-dir"]).arg(&objects);
        process::capture(compile.env("RUSTC_BOOTSTRAP", "1"))?;
    }
    cargo.arg("-Zbuild-std").env("RUSTC", rustc).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("-L{}", objects.display()));
    Ok(())
}

/// Each DLL exports its own interface alone, and nothing needs the driver in order to start.
fn check_symbols(built: &[Artifact]) -> Result<()> {
    let headers = |kind: &str, name: &str| {
        let text =
            process::read(Command::new(mingw("objdump")?).arg("-p").arg(cargo::find(built, kind, name)?))?;
        ensure!(!text.contains("DLL Name: nvcuda"), "{name} imports the driver");
        Ok(text)
    };
    fn exports(headers: &str) -> Vec<&str> {
        let table = headers.lines().skip_while(|line| !line.contains("[Ordinal/Name Pointer] Table")).skip(1);
        table.map_while(|line| line.split_whitespace().next_back()).collect()
    }
    headers("bin", "ironwarp")?;
    let extension = headers("cdylib", "_native")?;
    ensure!(exports(&extension) == ["PyInit__native"], "the extension exports {:?}", exports(&extension));
    c::check_exports(exports(&headers("cdylib", "ironwarp")?))
}
