//! Checks that a kernel's types are the same in the program and in its PTX.
//!
//! The kernels' crate is compiled twice, and a feature or `cfg` that is set for one side alone can change a type. The
//! PTX has a comment for each parameter; for a pointer or slice it describes one element:
//!
//! ```text
//! // ironwarp type KERNEL INDEX SIZE ALIGNMENT NAME
//! ```

use crate::error::{Result, ensure};
use std::{any, fmt};

/// The host's type for one of a kernel's parameters.
pub struct HostType {
    index: usize,
    /// What a message calls the parameter.
    label: &'static str,
    record: TypeRecord,
    /// Whether the GPU must have this very type, and not only one of its size.
    is_exact: bool,
}

#[derive(PartialEq, Eq)]
struct TypeRecord {
    size: usize,
    align: usize,
    /// Without modules, since a crate such as `glam` defines one type in a module for each architecture.
    name: String,
}

impl HostType {
    /// For a safe kernel, whose types are those of one function.
    pub fn exactly<T>(index: usize, label: &'static str) -> Self {
        let record = TypeRecord::new(size_of::<T>(), align_of::<T>(), any::type_name::<T>());
        Self { index, label, record, is_exact: true }
    }

    /// For a raw kernel, to which the host passes a stand-in such as `u32` for `AtomicU32`.
    pub fn like<T>(index: usize, label: &'static str) -> Self {
        Self { is_exact: false, ..Self::exactly::<T>(index, label) }
    }

    fn agrees_with(&self, on_gpu: &TypeRecord) -> bool {
        if self.is_exact || self.record.is_number() && on_gpu.is_number() {
            self.record == *on_gpu
        } else {
            self.record.size == on_gpu.size
        }
    }
}

impl TypeRecord {
    fn new(size: usize, align: usize, path: &str) -> Self {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        let (modules, last) = path.rsplit_once("::").unwrap_or(("", path));
        let pieces = modules.split("::").map(|piece| piece.trim_end_matches(is_in_name));
        Self { size, align, name: pieces.chain([last]).collect() }
    }

    /// From the end of a comment: the parameter's index, and its record.
    fn parse(text: &str) -> Option<(usize, Self)> {
        let mut words = text.splitn(4, ' ');
        let mut number = || words.next()?.parse::<usize>().ok();
        let (index, size, align) = (number()?, number()?, number()?);
        Some((index, Self::new(size, align, words.next()?)))
    }

    fn is_number(&self) -> bool {
        self.name.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits.parse::<u8>().is_ok())
    }
}

impl fmt::Display for TypeRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({} bytes, aligned to {})", self.name, self.size, self.align)
    }
}

/// A parameter for which `ptx` has no record passes.
pub(super) fn check(ptx: &str, kernel: &str, types: &[HostType]) -> Result<()> {
    let prefix = format!("// ironwarp type {kernel} ");
    for (index, on_gpu) in ptx.lines().filter_map(|line| TypeRecord::parse(line.strip_prefix(&prefix)?)) {
        let Some(host) = types.iter().find(|host| host.index == index) else { continue };
        ensure!(
            host.agrees_with(&on_gpu),
            Mismatch,
            "{} of `{kernel}` is {} in this program, but {on_gpu} in its PTX; give the kernels' crate the same \
             features in Cargo.toml and in build.rs",
            host.label,
            host.record
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: HostType, record: &str) -> bool {
        check(&format!("// ironwarp type other 0 1 1 u8\n// ironwarp type k {record}\n"), "k", &[host])
            .is_ok()
    }

    #[test]
    fn a_safe_kernel_needs_the_same_name_and_layout_in_any_module() {
        let host = || HostType::exactly::<[Option<half::f16>; 2]>(0, "a");
        assert!(passes(host(), "0 8 2 [a::b::Option<c::f16>; 2]") && passes(host(), "1 1 1 u8"));
        for record in ["0 8 2 [Option<u16>; 2]", "0 8 4 [Option<f16>; 2]", "0 12 2 [Option<f16>; 2]"] {
            assert!(!passes(host(), record), "{record}");
        }
    }

    #[test]
    fn a_raw_kernel_needs_the_same_size_and_no_other_number() {
        let host = || HostType::like::<u32>(0, "a");
        assert!(passes(host(), "0 4 4 core::sync::atomic::AtomicU32") && passes(host(), "0 4 4 u32"));
        assert!(!passes(host(), "0 4 4 f32") && !passes(host(), "0 8 4 k::Pair"));
    }

    #[test]
    fn ptx_without_records_passes() {
        check(".version 7.1\n// ironwarp crate k\n", "k", &[HostType::exactly::<f32>(0, "a")]).unwrap();
    }
}
