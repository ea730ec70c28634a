//! The command line of `cargo ptx` and `cargo xtask ptx PATH`.

use crate::{Arch, Builder, Settings, diagnostics::Failure, package::Package};
use anyhow::{Context, Result, ensure};
use std::{fs, path::PathBuf};

/// The revision of what this compiler and the crates of `sdk` expect of each other: the hidden options, the notes in
/// the PTX, and the link step's checks of safe kernels. `ironwarp-build` states the same number.
const INTERFACE: u32 = 1;

/// A user's request to compile one crate.
#[derive(clap::Args)]
pub struct Request {
    /// The folder of a library crate that depends on cuda_std 0.2.2, or its Cargo.toml
    #[arg(index = 1, required = true)]
    path: PathBuf,
    /// The PTX file to write
    #[arg(short, long, value_name = "FILE", required = true)]
    output: PathBuf,
    /// The oldest GPU that must run it
    #[arg(long, value_enum, default_value_t)]
    arch: Arch,
    /// Record source lines, for compute-sanitizer and ncu
    #[arg(long)]
    line_info: bool,
    /// Make a panic print its message and place, at a cost in speed
    #[arg(long)]
    panic_messages: bool,
    /// Let `a * b + c` be one instruction that rounds once, as CUDA C does
    #[arg(long)]
    fma: bool,
    /// Also write a list of the files that it was built from, for a build system
    #[arg(long, value_name = "FILE")]
    sources: Option<PathBuf>,
    /// Give each thread this much stack, for deep recursion
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..=512 << 10))]
    stack: Option<u32>,
    /// Features of the crate to enable, separated by commas
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Do not enable the crate's default features
    #[arg(long)]
    no_default_features: bool,
    /// Stop before optimisation. The output may then hold only the comments that describe the kernels
    #[arg(long, hide = true)]
    check_only: bool,
    /// Write the errors in rustc's JSON format, one on each line
    #[arg(long, value_name = "FILE")]
    diagnostics: Option<PathBuf>,
    /// Fail unless this is the compiler's `INTERFACE`
    #[arg(long, hide = true)]
    interface: Option<u32>,
    /// Further arguments for cargo, such as --locked or --quiet
    #[arg(index = 2, last = true, value_name = "CARGO_ARGS")]
    cargo_args: Vec<String>,
}

impl Request {
    /// Builds the crate in `ptx` under its own target folder, and writes the output if it differs.
    pub fn run(self) -> Result<()> {
        ensure!(
            self.interface.is_none_or(|interface| interface == INTERFACE),
            "this cargo-ptx does not match ironwarp-build; install the commit that Cargo.lock names: \
             cargo install --locked --git URL --rev COMMIT cargo-ptx"
        );
        let output = self.output.display();
        ensure!(!self.output.is_dir(), "the output {output} is a folder; name a file in it");
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(
            folder.is_none_or(|folder| folder.is_dir()),
            "the folder of the output {output} does not exist"
        );
        let package = Package::find(&self.path)?;

        let mut cargo_args = self.cargo_args;
        cargo_args.extend(self.features.iter().map(|features| format!("--features={features}")));
        cargo_args.extend(self.no_default_features.then(|| "--no-default-features".to_owned()));
        let Self { arch, line_info, panic_messages, fma, stack, check_only: check, .. } = self;
        let settings =
            Settings { arch, line_info, panic_messages, fma, stack, check, cargo_args, tuned: false };
        let builder = Builder::new(&package.target.join("ptx"))?;
        let _turn = builder
            .claim(&package, &settings)
            .with_context(|| format!("cannot write in {}", package.target.display()))?;
        let outcome = builder.build(&package.folder, &settings);
        if let Some(file) = &self.diagnostics {
            let failure = outcome.as_ref().err().and_then(|error| error.downcast_ref::<Failure>());
            let errors = failure.iter().flat_map(|failure| &failure.diagnostics);
            let text: String = errors.map(|error| format!("{error}\n")).collect();
            fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
        }
        let ptx = outcome?;
        if let Some(list) = &self.sources {
            let files = builder.sources(&package.library, &settings)?.into_iter().chain(package.manifests);
            let text: String = files.map(|file| format!("{}\n", file.display())).collect();
            fs::write(list, text).with_context(|| format!("cannot write {}", list.display()))?;
        }

        // A program that embeds the file is not compiled again for nothing.
        if !self.output.is_file() || fs::read(&self.output).ok().as_deref() != Some(ptx.as_bytes()) {
            fs::write(&self.output, &ptx).with_context(|| format!("cannot write {output}"))?;
        }
        eprintln!("{output}: {}", crate::ptx::kernels(&ptx).collect::<Vec<&str>>().join(", "));
        Ok(())
    }
}
