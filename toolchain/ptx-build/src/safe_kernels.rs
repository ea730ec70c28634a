//! Refuses a safe kernel that uses thread intrinsics, in its own body or in anything that it calls.
//!
//! ironwarp chooses which thread computes which elements, and how often a thread calls the function. An index would be
//! meaningless there, and a barrier could hang the GPU.
//!
//! A `#[block]` kernel reaches barriers through `ironwarp-kernel`, so its body must take the same path in every thread.
//! Types keep a thread's values out of that body. This file refuses what types cannot see: atomics and the heap.

use crate::{
    blame::{Blame, Blames},
    ir::{DYNAMIC_SHARED, definitions, globals, source_name},
    records::SAFE,
    regex,
};
use anyhow::{Result, ensure};
use regex::Regex;
use std::collections::HashSet;

/// How the name of a static starts that points to a safe kernel's functions. The kernel's name follows.
pub(crate) const BODY: &str = "// ironwarp body ";

/// Which rules apply to a function. It follows from the calls that lead there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    /// Every kind of kernel but `#[block]`.
    Elementwise,
    /// A block kernel's own body, which must compute the same values in every thread.
    Uniform,
    /// A block kernel's closure that sees a thread.
    PerThread,
    /// `ironwarp-kernel`'s own use of the GPU's instructions.
    Privileged,
}

/// The functions that change the scope within a block kernel, by how their names start. A panic ends the whole launch,
/// so its handler may allocate and print.
const SCOPES: [(&str, Scope); 4] = [
    ("ironwarp_kernel::blocks::scope::privileged", Scope::Privileged),
    ("ironwarp_kernel::blocks::scope::uniform", Scope::Uniform),
    ("ironwarp_kernel::blocks::scope::per_thread", Scope::PerThread),
    ("__rustc::rust_begin_unwind", Scope::PerThread),
];

impl Scope {
    /// The scope of the function `name`, when it is called from this scope.
    fn entering(self, name: &str) -> Self {
        if self == Self::Elementwise {
            return self;
        }
        let name = source_name(name);
        SCOPES.iter().find(|(start, _)| name.starts_with(start)).map_or(self, |&(_, scope)| scope)
    }
}

/// Something that is refused.
struct Rule {
    what: &'static str,
    /// Finds it in unoptimised IR: as an intrinsic, as an instruction or as inline PTX.
    pattern: Regex,
    scopes: &'static [Scope],
    remedy: &'static str,
}

fn rules() -> Vec<Rule> {
    let instruction = |names: &str| format!(r#"@llvm\.nvvm\.(?:{names})| asm [^"]*"[^"]*\b(?:{names})"#);
    let intrinsics = [
        ("a thread's or block's index, or another special register", r#"@llvm\.nvvm\.read\.ptx\.sreg| asm [^"]*"[^"]*%(?:n?tid|n?ctaid|lane|n?warpid|n?smid|clock|globaltimer|\w+_smem_size)"#.to_owned()),
        ("a barrier", instruction(r"bar\.|barrier")),
        ("a warp-wide instruction", instruction(r"shfl\.|vote\.|match\.|redux\.|activemask|w?mma\.|ldmatrix|cp\.async")),
        ("shared memory", format!(r#"section "\.shared"|{DYNAMIC_SHARED}"#)),
        ("a GPU's fence, sleep or debugging instruction", r#"@__nvvm_\w+_fence| asm [^"]*"(?:nanosleep|pmevent|brkpt)"#.to_owned()),
    ];
    let intrinsics = intrinsics.into_iter().map(|(what, pattern)| Rule {
        what,
        pattern: regex(&pattern),
        scopes: &[Scope::Elementwise, Scope::Uniform, Scope::PerThread],
        remedy: "A safe kernel sees only its parameters, and runs on the CPU too; thread intrinsics need a raw #[kernel]",
    });
    let in_ptx = instruction(r"atom(?:ic)?\.|red\.|(?:ld|st)\.(?:volatile|relaxed|acquire|release)");
    let atomics = Rule {
        what: "an atomic or volatile access",
        pattern: regex(&format!(
            r"= (?:atomicrmw|cmpxchg) |(?:= load|  store) (?:atomic|volatile) |{in_ptx}"
        )),
        scopes: &[Scope::Uniform, Scope::PerThread],
        remedy: "The threads of a block could then disagree about a barrier; take a parameter such as `Atomics<u32, 1>`",
    };
    let heap = Rule {
        what: "the heap or printing outside a thread's closure",
        pattern: regex(r"@(?:malloc|vprintf)\b"),
        scopes: &[Scope::Uniform],
        remedy: "Each thread would get another address or print again; move this into a closure such as `block.each`'s",
    };
    intrinsics.chain([atomics, heap]).collect()
}

/// The error has a line for each kernel that breaks a rule.
pub(crate) fn check(ir: &str) -> Result<()> {
    if !ir.contains(BODY) {
        return Ok(());
    }
    let (definitions, rules, bytes) = (definitions(ir), rules(), regex(r#" c"[^"]*""#));
    let block_description = regex(r#" c"\S+ \d+ block "#);
    let kernel_of =
        |name: &'_ str| Some(name.strip_prefix("@\"")?.strip_prefix(BODY)?.trim_end_matches('"').to_owned());
    let mut roots: Vec<(String, &str)> =
        definitions.keys().filter_map(|&name| Some((kernel_of(name)?, name))).collect();
    roots.sort_unstable();
    let (mut seen, mut refusals) = (HashSet::new(), Vec::new());
    for (kernel, root) in roots {
        let description = definitions.get(format!("@\"{SAFE}{kernel}\"").as_str());
        let is_block = description.is_some_and(|text| block_description.is_match(text));
        let mut paths = vec![(vec![root], if is_block { Scope::Uniform } else { Scope::Elementwise })];
        while let Some((path, scope)) = paths.pop() {
            let text = definitions[path[path.len() - 1]];
            // A static's bytes are data, whatever they spell.
            let code = if text.starts_with('@') { bytes.replace_all(text, "") } else { text.into() };
            let broken =
                rules.iter().find(|rule| rule.scopes.contains(&scope) && rule.pattern.is_match(&code));
            if let Some(Rule { what, remedy, pattern, .. }) = broken {
                let calls =
                    path[1..].iter().map(|name| source_name(name)).collect::<Vec<String>>().join(" -> ");
                let message = format!("the safe kernel `{kernel}` uses {what}, through {calls}. {remedy}");
                let path = path.into_iter().map(str::to_owned).collect();
                refusals.push(Blame { message, path, instruction: Some(pattern.clone()) });
                // The next kernel may reach the same function.
                seen.clear();
                break;
            }
            let callees = globals(text)
                .skip(1)
                .filter(|name| definitions.contains_key(name) && seen.insert((*name, scope)));
            paths.extend(callees.map(|name| ([&path[..], &[name]].concat(), scope.entering(name))));
        }
    }
    ensure!(refusals.is_empty(), Blames(refusals));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A safe kernel `f`, whose helper has `instruction`, beside a raw kernel with a barrier.
    fn module(instruction: &str) -> String {
        format!(
            "@\"{BODY}f\" = constant ptr @_ZN1k1fE\n@table = constant ptr @_ZN1k6helperE\n\
             @tile = global [4 x i8] undef, section \".shared\"\n@text = constant [17 x i8] c\"@llvm.nvvm.barrier\"\n\
             define void @_ZN1k1fE() {{\n  call void @use(ptr @table, ptr @text)\n}}\n\
             define void @_ZN1k6helperE() {{\nstart:\n  {instruction}\n}}\n\
             define void @raw() {{\n  call void @llvm.nvvm.barrier0()\n}}\n"
        )
    }

    #[test]
    fn each_kind_of_intrinsic_is_named_with_the_way_to_it() {
        for (instruction, words) in [
            ("%a = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()", "index"),
            ("%a = call i32 asm sideeffect \"mov.u32 $0, %laneid;\", \"=r\"()", "special register"),
            ("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", "a barrier"),
            ("call void asm sideeffect \"bar.warp.sync -1;\", \"\"()", "a barrier"),
            ("%a = call i32 asm \"shfl.sync.idx.b32 $0, 1, 2, 31, -1;\", \"=r\"()", "warp-wide"),
            ("store i8 1, ptr @tile", "shared memory"),
        ] {
            let error = check(&module(instruction)).unwrap_err().to_string();
            assert!(error.contains(words) && error.contains("k::f -> table -> k::helper"), "{error}");
        }
    }

    #[test]
    fn arithmetic_and_other_kernels_are_left_alone() {
        check(&module("%lane = call float asm \"ex2.approx.f32 $0, $1;\", \"=r,r\"(float %tid)")).unwrap();
    }
}
