//! Runs the `ironwarp` binary in a scratch folder.

use crate::support::gpus;
use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

/// The binary beside this one, as in a bundle, or else the one that cargo built.
pub fn binary() -> PathBuf {
    let bundled =
        env::current_exe().unwrap().with_file_name("ironwarp").with_extension(env::consts::EXE_EXTENSION);
    if bundled.is_file() { bundled } else { env!("CARGO_BIN_EXE_ironwarp").into() }
}

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub err: String,
}

impl Ran {
    /// Standard output, of a run that succeeded.
    #[track_caller]
    pub fn out(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.err);
        str::from_utf8(&self.bytes).unwrap_or("(binary)")
    }

    #[track_caller]
    pub fn warns(&self, words: &str) {
        assert!(self.status == Some(0) && self.err.contains(words), "{self:?}");
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert!(
            self.status == Some(status)
                && self.bytes.is_empty()
                && words.iter().all(|word| self.err.contains(word)),
            "{self:?}"
        );
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).and(fs::write(self.path(name), bytes)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The binary in this folder. `args` are split as a Linux shell would, after any `NAME=value` for the environment.
    pub fn command(&self, args: &str) -> Command {
        let (mut command, words) = (Command::new(binary()), shlex::split(args).unwrap());
        let settings: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        command.args(&words[settings.len()..]).envs(settings).current_dir(&self.0);
        command
    }

    /// With no device added, and `input` on its standard input.
    pub fn piped(&self, args: &str, input: &[u8]) -> Ran {
        finish(self.command(args), input)
    }

    /// On Linux, with 2 GB of address space.
    pub fn capped(&self, args: &str) -> Ran {
        if cfg!(unix) {
            self.shell(&format!("ulimit -v 2000000; ironwarp {args}"))
        } else {
            self.piped(args, b"")
        }
    }

    /// Runs a line of Linux's shell, in which `ironwarp` is the binary.
    pub fn shell(&self, line: &str) -> Ran {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("ironwarp() {{ \"$BINARY\" \"$@\"; }}; {line}"));
        command.env("BINARY", binary()).current_dir(&self.0);
        finish(command, b"")
    }

    /// On the GPU, if there is one and `args` names no device. `auto` would leave work this small to the CPU.
    pub fn run(&self, args: &str) -> Ran {
        let device = if gpus().is_empty() || args.contains("--device") { "" } else { "--device gpu" };
        self.piped(&format!("{device} {args}"), b"")
    }

    /// For what does not depend on the device, which a real GPU takes a while to open.
    pub fn cpu(&self, args: &str) -> Ran {
        self.run(&format!("--device cpu {args}"))
    }
}

pub fn finish(mut command: Command, input: &[u8]) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    Ran {
        status: output.status.code(),
        bytes: output.stdout,
        err: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}
