//! Inlines every function that works on the tensor cores' fragments.
//!
//! A fragment is up to 192 registers of each thread. LLVM leaves a long function with two callers as a call, and its
//! fragments are then in local memory, which makes a product many times slower.

use crate::{
    ir::{definitions, globals, source_name},
    regex,
};
use std::collections::{HashMap, HashSet};

const FRAGMENTS: &str = "ironwarp_kernel::blocks::mma::";

/// Adds `alwaysinline` to the functions that lead to [`FRAGMENTS`], except those that are `#[inline(never)]`. Every
/// function has been marked as convergent.
pub(crate) fn inline_fragment_users(ir: &str) -> String {
    let definitions = definitions(ir);
    let mut callers: HashMap<&str, Vec<&str>> = HashMap::new();
    for (name, text) in definitions.iter().filter(|(_, text)| text.starts_with("define ")) {
        globals(text).for_each(|callee| callers.entry(callee).or_default().push(name));
    }
    let is_seed = |name: &&str| name.contains("mma") && source_name(name).contains(FRAGMENTS);
    let (mut users, mut next) = (HashSet::new(), Vec::from_iter(definitions.keys().copied().filter(is_seed)));
    while let Some(name) = next.pop() {
        if users.insert(name) {
            next.extend(callers.get(name).into_iter().flatten());
        }
    }
    let never = regex(r"(?m)^attributes (#\d+) = .* noinline ");
    let never: HashSet<&str> = never.captures_iter(ir).map(|found| found.extract::<1>().1[0]).collect();
    let mark = |line: &str| {
        let is_user = line.starts_with("define ")
            && globals(line).next().is_some_and(|name| users.contains(name))
            && !line.split(' ').any(|word| word == "ptx_kernel" || never.contains(word));
        if is_user {
            line.replacen(" convergent", " convergent alwaysinline", 1) + "\n"
        } else {
            format!("{line}\n")
        }
    };
    ir.lines().map(mark).collect()
}

#[test]
fn only_the_callers_of_fragment_code_are_inlined() {
    let function = |name: &str, group: u32, callee: &str| {
        format!("define void @{name}() convergent #{group} {{\n  call void @{callee}()\n}}\n")
    };
    let load = "_ZN15ironwarp_kernel6blocks3mma4loadE";
    let ir = function("outer", 0, "inner")
        + &function("inner", 0, load)
        + &function("apart", 1, load)
        + &function("other", 0, "gamma")
        + &function(load, 0, "llvm.trap")
        + "attributes #0 = { nounwind }\nattributes #1 = { noinline nounwind }\n";
    let marked = inline_fragment_users(&ir);
    let inlined = marked.lines().filter(|line| line.contains("alwaysinline")).flat_map(globals);
    assert_eq!(Vec::from_iter(inlined), ["@outer", "@inner", &format!("@{load}")]);
}
