//! Turns the codecs' errors and notes, which are worded for the command, into the library's.

use crate::error::{Error, ErrorKind};
use std::{borrow::Cow, io, path::Path};

/// The command's flags as messages mention them, and the options that stand for them here. Longer forms come first.
const OPTIONS: [(&str, &str); 22] = [
    ("--axes zyx", "axes=zyx"),
    ("--axes", "`axes`"),
    ("--background", "the background"),
    ("--compression", "`compression`"),
    ("--decimal comma", "decimal=comma"),
    ("--decimal point", "decimal=point"),
    ("--header yes", "header=true"),
    ("--header no", "header=false"),
    ("--max-pixels", "`max_pixels`"),
    ("--missing ", "missing="),
    ("--quality", "`quality`"),
    ("--totals yes", "totals=true"),
    ("--totals no", "totals=false"),
    ("--type ", ""),
    ("--white V", "`white`"),
    ("--white,", "`white`,"),
    ("--white ", "white="),
    ("give -o another name", "choose another name"),
    ("; add ", "; set "),
    (", or add ", ", or set "),
    ("the input has", "the array has"),
    ("pixels a file;", "pixels;"),
];

/// `message` with the library's options in place of the command's flags.
pub fn reworded(message: &str) -> String {
    OPTIONS.iter().fold(message.to_owned(), |message, (flag, option)| message.replace(flag, option))
}

/// For a failure to read. Unless it says otherwise, the file is at fault.
pub fn of_reading(why: anyhow::Error, path: Option<&Path>) -> Error {
    converted(why, ErrorKind::InvalidData, path)
}

/// For a failure to write. Unless it says otherwise, the format cannot hold what it was given.
pub fn of_writing(why: anyhow::Error, path: Option<&Path>) -> Error {
    converted(why, ErrorKind::InvalidArgument, path)
}

/// The kind is that of the first cause that has one, or else `usual`. The message names the file once.
fn converted(why: anyhow::Error, usual: ErrorKind, path: Option<&Path>) -> Error {
    let message = match (format!("{why:#}"), path.map(|path| path.display().to_string())) {
        (text, None) => reworded(&text),
        (text, Some(name)) => match text.strip_prefix(&format!("cannot write {name}")) {
            Some(rest) => format!("cannot write {name}{}", reworded(rest)),
            None => format!("{name}: {}", reworded(&text)),
        },
    };
    let own = why.chain().find_map(|cause| cause.downcast_ref::<Error>());
    // Decompressors report damage as `io::Error` too, but without a code of the operating system's.
    let of_system = why
        .chain()
        .find_map(|cause| cause.downcast_ref::<io::Error>().filter(|it| it.raw_os_error().is_some()));
    match own.and_then(Error::io_kind).or(of_system.map(io::Error::kind)) {
        Some(io_kind) => Error::io(io_kind, message),
        None => Error::new(own.map_or(usual, Error::kind), message),
    }
}

/// `path` as the name of a file. To the codecs `-` is a standard stream, which only the command offers.
pub fn as_file(path: &Path) -> Cow<'_, Path> {
    if path.as_os_str() == "-" { Path::new(".").join(path).into() } else { path.into() }
}
