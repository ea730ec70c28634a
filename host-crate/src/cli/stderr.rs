//! Warnings and errors.

use std::{
    fmt::Display,
    io::{self, Write},
};

/// One line on standard error. There is nowhere to report that this failed.
///
/// Names and cells may hold anything, so characters that would steer the terminal or reorder the line are spelled out.
pub fn tell(line: impl Display) {
    let mut safe = String::new();
    for c in line.to_string().chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    }
    let _ = io::stderr().write_all((safe + "\n").as_bytes());
}
