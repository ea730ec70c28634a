//! Checks each kernel's PTX against the limits for which the driver would refuse it, and notes the stack that it needs.

use crate::{blame::Blame, ir, regex};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};

const SHARED: usize = 48 << 10;
const CONSTANT: usize = 64 << 10;
const PARAMETERS: usize = 4 << 10;

/// A comment, followed by a kernel's name and bytes of stack, that the library reads when it loads the PTX.
/// The driver works out a kernel's stack unless it recurses or calls through pointers, as formatting does.
const STACK: &str = "// ironwarp stack ";
/// What such a kernel gets beyond one frame of each function that it can reach: room for saved registers and some recursion.
const STACK_MARGIN: usize = 2 << 10;

/// A kernel, function or variable.
#[derive(Default)]
struct Item {
    /// Such as `entry`, `func` or `shared`.
    kind: String,
    text: String,
}

type Items = BTreeMap<String, Item>;

/// `ptx` with its notes on stacks. `stack` overrides the estimate, for every kernel.
pub(crate) fn apply(ptx: &str, stack: Option<u32>) -> Result<String> {
    let items = items(ptx);
    let word = regex(r"[\w$]+");
    let uses: BTreeMap<&str, BTreeSet<&str>> = items
        .iter()
        .map(|(name, item)| {
            let body = item.text.split_once('{').map_or("", |(_, body)| body);
            let words = word.find_iter(body).map(|word| word.as_str());
            // A kernel may be named like an instruction, and nothing calls one.
            (
                name.as_str(),
                words.filter(|word| items.get(*word).is_some_and(|item| item.kind != "entry")).collect(),
            )
        })
        .collect();
    let reach = |start: &str| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(&uses[start]));
        while let Some(&name) = next.pop() {
            if seen.insert(name) {
                next.extend(&uses[name]);
            }
        }
        seen
    };

    let constant: usize = items.values().map(|item| bytes(&item.text, "const")).sum();
    if constant > CONSTANT {
        let largest =
            items.iter().max_by_key(|(_, item)| bytes(&item.text, "const")).map_or("", |(name, _)| name);
        let message =
            format!("the statics in constant memory take {constant} bytes, and {CONSTANT} is the limit");
        return Err(Blame::on(&format!("@{largest}"), message).into());
    }
    let mut out = ptx.to_owned();
    for (name, kernel) in items.iter().filter(|(_, item)| item.kind == "entry") {
        let reached = reach(name);
        let texts = || reached.iter().map(|name| &items[*name].text).chain([&kernel.text]);
        let total = |space: &str| texts().map(|text| bytes(text, space)).sum::<usize>();
        let shared = total("shared");
        let blame = |message: String| Blame::on(&format!("@{name}"), message);
        ensure!(
            shared <= SHARED,
            blame(format!(
                "`{name}` has {shared} bytes of static shared memory, and {SHARED} is the limit; `dynamic_shared_mem` can give more"
            ))
        );
        let parameters = bytes(kernel.text.split('{').next().unwrap_or_default(), "param");
        ensure!(
            parameters <= PARAMETERS,
            blame(format!(
                "the parameters of `{name}` take {parameters} bytes, and {PARAMETERS} is the limit; pass a slice"
            ))
        );
        let is_unbounded = texts().any(|text| text.contains(".callprototype"))
            || reached.iter().any(|name| items[*name].kind == "func" && reach(name).contains(name));
        let estimate = || is_unbounded.then(|| (total("local") + STACK_MARGIN).next_multiple_of(1024));
        if let Some(bytes) = stack.map(|bytes| bytes as usize).or_else(estimate) {
            out += &format!("{STACK}{name} {bytes}\n");
        }
    }
    Ok(out)
}

/// Whether [`apply`] might refuse the PTX of this unoptimised IR. Optimisation only removes statics, so this errs towards yes.
pub(crate) fn may_refuse(ir: &str) -> bool {
    let (definitions, array) = (ir::definitions(ir), regex(r"\[(\d+) x (?:i(\d+))?"));
    // Each field or parameter counts as a 128-bit number with its padding, in addition to the elements of arrays.
    let size = |declaration: &str| {
        let bytes = |found: regex::Captures| {
            let bits = found.get(2).and_then(|bits| bits.as_str().parse().ok()).unwrap_or(64_usize);
            found[1].parse::<usize>().unwrap_or(0) * bits.div_ceil(8)
        };
        array.captures_iter(declaration).map(bytes).sum::<usize>() + 32 * declaration.split(',').count()
    };
    let total = |texts: &mut dyn Iterator<Item = &str>, section: &str| -> usize {
        let section = format!("section \".{section}\"");
        texts.filter(|text| text.starts_with('@') && text.contains(&section)).map(size).sum()
    };
    let reached_from = |kernel: &str| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(ir::globals(definitions[kernel])));
        while let Some(name) = next.pop() {
            next.extend(
                definitions
                    .get(name)
                    .filter(|_| seen.insert(name))
                    .into_iter()
                    .flat_map(|text| ir::globals(text)),
            );
        }
        seen.into_iter().map(|name| definitions[name])
    };
    let all_shared = total(&mut definitions.values().copied(), "shared");
    let is_too_large = |(name, text): (&&str, &&str)| {
        let Some(signature) = text.lines().next().filter(|line| line.contains(" ptx_kernel ")) else {
            return false;
        };
        size(signature) > PARAMETERS
            || all_shared > SHARED && total(&mut reached_from(name), "shared") > SHARED
    };
    total(&mut definitions.values().copied(), "const") > CONSTANT || definitions.iter().any(is_too_large)
}

/// What the module defines, by name.
fn items(ptx: &str) -> Items {
    let start = regex(
        r"^(?:\.(?:visible|weak|extern|common) )?\.(entry|func|global|const|shared)\b(?:\s*\([^)]*\)|\s+\.\w+|\s+\d+)*\s*([\w$]+)",
    );
    let (mut items, mut current) = (Items::new(), String::new());
    for line in ptx.lines().map(|line| line.split("//").next().unwrap_or(line)) {
        if let Some(found) = start.captures(line) {
            current = found[2].to_owned();
            // A definition replaces the declaration before it.
            items.insert(current.clone(), Item { kind: found[1].to_owned(), text: String::new() });
        }
        if let Some(item) = items.get_mut(&current) {
            item.text.extend([line, "\n"]);
        }
    }
    items
}

/// The bytes that `text` declares in the state space `space`.
fn bytes(text: &str, space: &str) -> usize {
    let size = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| [".visible", ".weak"].contains(word));
        words.next()?.strip_prefix('.').filter(|found| *found == space)?;
        let bits: usize = words
            .find_map(|word| word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok())?;
        let count = line.split_once('[').map_or(Some(1), |(_, rest)| rest.split(']').next()?.parse().ok())?;
        Some(bits / 8 * count)
    };
    text.lines().filter_map(size).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(name: &str, parameter: usize, body: &str) -> String {
        format!(
            ".visible .entry {name}(\n\t.param .align 4 .b8 {name}_param_0[{parameter}]\n)\n{{\n{body}\n}}\n"
        )
    }

    #[test]
    fn only_what_a_kernel_reaches_counts_against_it() {
        let module = |own: usize| {
            ".shared .align 16 .b8 tile[40000];\n.shared .align 16 .b8 other[40000];\n".to_owned()
                + ".func  (.param .b32 func_retval0) helper(\n)\n{\n\tmov.b64 %rd1, tile;\n}\n"
                + &kernel("a", 4, &format!("\t.shared .align 16 .b8 own[{own}];\n\tcall.uni helper;"))
                + &kernel("b", 4, "\tmov.b64 %rd1, other;")
        };
        assert_eq!(apply(&module(9152), None).unwrap(), module(9152));
        assert!(apply(&module(9153), None).unwrap_err().to_string().starts_with("`a` has 49153 bytes"));
    }

    #[test]
    fn the_ir_shows_whether_a_limit_is_near() {
        let statics = |bytes: usize, section: &str| {
            ["a", "b"]
                .map(|name| format!("@{name} = global [{bytes} x i8] undef, section \".{section}\"\n"))
                .concat()
        };
        let module = |parameter: &str, body: &str| {
            format!(
                "define ptx_kernel void @k({parameter}) {{\n{body}\n}}\ndefine void @f() {{\n  use @b\n}}\n"
            )
        };
        assert!(!may_refuse(&(statics(30_000, "shared") + &module("[400 x i64] %0", "use @a"))));
        assert!(may_refuse(&(statics(30_000, "shared") + &module("", "use @a, @f"))));
        assert!(may_refuse(&module("[513 x i64] %0", "")));
        assert!(may_refuse(&statics(33_000, "const")) && !may_refuse(&statics(32_000, "const")));
    }

    #[test]
    fn parameters_and_constants_have_limits() {
        assert!(apply(&kernel("k", 4096, ""), None).is_ok());
        assert!(apply(&kernel("k", 4100, ""), None).unwrap_err().to_string().contains("`k` take 4100"));
        let table = ".const .align 4 .u32 table[16385] = {1, 2};\n";
        assert!(apply(table, None).unwrap_err().to_string().contains("65540 bytes"));
    }

    #[test]
    fn recursion_and_indirect_calls_get_a_note_on_their_stack() {
        let ptx = ".func deep\n(\n)\n;\n.func deep(\n)\n{\n\t.local .align 8 .b8 __local_depot0[1500];\n\tcall.uni deep;\n}\n"
            .to_owned()
            + &kernel("a", 4, "\tcall.uni deep;")
            + &kernel("add", 4, "\tadd.s32 %r1, %r1, 1;")
            + &kernel("c", 4, "\tprototype_0 : .callprototype ()_ ();");
        let notes = |stack| apply(&ptx, stack).unwrap()[ptx.len()..].replace(STACK, "");
        assert_eq!(notes(None), "a 4096\nc 2048\n");
        assert_eq!(notes(Some(9)), "a 9\nadd 9\nc 9\n");
    }
}
