//! Reads the comments in which the PTX describes its kernels.
//!
//! ```text
//! // ironwarp crate kernels
//! // ironwarp raw 0 kernels fn clear(out: *mut [f32])
//! // ironwarp map 1 kernels::colour fn grey(pixel: [u8; 3]) -> u8
//! ```
//!
//! After the kind of kernel come the revision of its launch, its module and its signature.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use syn::{Path, Signature};

const NOTE: &str = "// ironwarp ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Raw,
    Map,
    Stencil,
    Reduce,
}

pub struct Kernel {
    pub kind: Kind,
    pub revision: u32,
    pub module: Path,
    pub signature: Signature,
}

pub fn crate_name(ptx: &str) -> Result<&str> {
    ptx.lines()
        .find_map(|line| line.strip_prefix(NOTE)?.strip_prefix("crate "))
        .context("the PTX does not name its crate")
}

/// By name. A safe kernel has a raw one inside it, which is left out.
pub fn read(ptx: &str) -> Result<Vec<Kernel>> {
    let mut kernels: BTreeMap<String, Kernel> = BTreeMap::new();
    for note in ptx.lines().filter_map(|line| line.strip_prefix(NOTE)) {
        let [kind, revision, module, signature] = note.splitn(4, ' ').collect::<Vec<&str>>()[..] else {
            continue;
        };
        let kind = match kind {
            "raw" => Kind::Raw,
            "map" => Kind::Map,
            "stencil" => Kind::Stencil,
            "reduce" => Kind::Reduce,
            _ => continue,
        };
        let unreadable = || format!("cannot read the note `{note}`");
        let (module, signature): (Path, Signature) = syn::parse_str(module)
            .and_then(|module| Ok((module, syn::parse_str(signature)?)))
            .with_context(unreadable)?;
        let name = signature.ident.to_string();
        if kind != Kind::Raw || !kernels.contains_key(&name) {
            kernels.insert(
                name,
                Kernel { kind, revision: revision.parse().with_context(unreadable)?, module, signature },
            );
        }
    }
    Ok(kernels.into_values().collect())
}
