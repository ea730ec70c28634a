//! A Wine prefix of our own, in which the simulator can be the system's driver.

use crate::files;
use anyhow::{Context, Result};
use ptx_build::process;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Rust's standard library asks this DLL for random numbers. Wine has had it only since 8.15.
const RANDOM: (&str, &str) = (
    "bcryptprimitives.dll",
    "#include <windows.h>\n#include <ntsecapi.h>\n\
     __declspec(dllexport) BOOL ProcessPrng(BYTE *bytes, SIZE_T len) { return RtlGenRandom(bytes, len); }\n",
);

pub struct Wine {
    program: PathBuf,
    prefix: PathBuf,
}

impl Wine {
    /// `compiler` is MinGW's.
    pub fn new(prefix: PathBuf, compiler: &Path) -> Result<Self> {
        let program = ["wine", "wine64"].into_iter().find_map(files::program);
        let wine =
            Self { program: program.context("there is no Wine (Debian has it in wine and wine64)")?, prefix };
        if !wine.system().is_dir() {
            process::capture(&mut wine.command(Path::new("wineboot")))?;
        }
        let random = wine.system().join(RANDOM.0);
        if !random.is_file() {
            fs::write(random.with_extension("c"), RANDOM.1)?;
            process::run(
                Command::new(compiler).args(["-shared", "-o"]).arg(&random).arg(random.with_extension("c")),
            )?;
        }
        Ok(wine)
    }

    fn system(&self) -> PathBuf {
        self.prefix.join("drive_c/windows/system32")
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(&self.program);
        // Without .NET and a browser, a new prefix downloads nothing. It adds nothing to the user's menus either.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=").env("WINEDEBUG", "-all");
        // File names are UTF-8, whatever the caller's locale.
        command.env("WINEPREFIX", &self.prefix).env("LC_ALL", "C.UTF-8").arg(program);
        command
    }

    /// Makes `driver` the system's `nvcuda.dll`, or leaves it with none.
    pub fn install_driver(&self, driver: Option<&Path>) -> Result<()> {
        let place = self.system().join("nvcuda.dll");
        let _ = fs::remove_file(&place);
        driver.map_or(Ok(()), |driver| files::copy(driver, &place))
    }
}
