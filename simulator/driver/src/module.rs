//! Finds the Rust source of the kernel in a PTX module.

use crate::{
    card::{Card, Quirk},
    failure::{Failure, INVALID_PTX, NO_COMPILER, Result},
};
use simt_model::Entry;

pub struct Module {
    pub entry: &'static Entry,
    pub static_shared: usize,
    /// Dynamic shared memory that a launch may ask for.
    pub dynamic_limit: usize,
}

/// The number in brackets that ends an array's declaration.
fn array_len(line: &str) -> Option<usize> {
    line.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    kernels::ENTRIES.iter().copied().flatten()
}

impl Module {
    /// Only ironwarp's own modules load, each of which has one kernel.
    pub fn load(ptx: &str, card: &Card) -> Result<Self> {
        if card.quirk == Some(Quirk::NoCompiler) {
            return Err(NO_COMPILER);
        }
        let after = |prefix: &str| ptx.lines().find_map(|line| line.strip_prefix(prefix)).ok_or(INVALID_PTX);
        let name = after(".visible .entry ")?.trim_end_matches('(');
        let entry = entries().find(|entry| entry.name == name).ok_or(INVALID_PTX)?;
        if after(".target sm_")?.parse::<u32>().map_err(|_| INVALID_PTX)? > card.sm {
            return Err(INVALID_PTX);
        }
        if ptx.lines().filter(|line| line.starts_with(".param ")).nth(entry.pointers).and_then(array_len)
            != Some(entry.args_size)
        {
            return Err(Failure::Misuse(format!(
                "kernel {name}: the PTX and the source disagree on its arguments"
            )));
        }
        let static_shared = ptx
            .lines()
            .filter(|line| line.starts_with(".shared "))
            .map(|line| array_len(line).unwrap_or(16))
            .sum();
        Ok(Self { entry, static_shared, dynamic_limit: (48 << 10) - static_shared })
    }
}

/// Threads that reach different copies of one barrier hang, and the simulator, which runs the source, cannot see it.
#[test]
fn every_kernel_has_just_the_barriers_of_its_source() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../host-crate/generated");
    let mut checked = 0;
    for file in
        std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).filter(|path| path.is_file())
    {
        let ptx = std::fs::read_to_string(&file).unwrap();
        let entry = Module::load(&ptx, &Card::parse_all("sm_90").unwrap()[0]).unwrap().entry;
        let is_barrier =
            |line: &&str| line.split(' ').any(|word| word == "bar.sync" || word.starts_with("barrier."));
        assert_eq!(ptx.lines().filter(is_barrier).count(), entry.barriers, "{}", entry.name);
        checked += 1;
    }
    assert_eq!(checked, entries().count());
}
