//! The edits to textual LLVM IR that stand for what Rust cannot say.

use crate::{blame::Blame, regex};
use anyhow::Result;
use regex::{Captures, Regex};
use std::{collections::HashMap, sync::LazyLock};

/// The name that `cuda_std` gives to the dynamic shared array.
pub(crate) const DYNAMIC_SHARED: &str = "@_Zcuda_std_dyn_shared";

/// The functions that the driver itself defines.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// A global's name, or a string, which may hold text that looks like one.
pub(crate) static NAME_OR_STRING: LazyLock<Regex> = LazyLock::new(|| regex(r#"@"[^"]*"|@[-\w$.]+|"[^"]*""#));

/// A global's name as its author wrote it.
pub(crate) fn source_name(global: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(global.trim_start_matches('@').trim_matches('"')))
}

/// The names of the globals in `text`, each with its `@`.
pub(crate) fn globals(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| line.contains('@'));
    let tokens = lines.flat_map(|line| NAME_OR_STRING.find_iter(line));
    tokens.map(|token| token.as_str()).filter(|token| token.starts_with('@'))
}

/// The text of each function and static, by its name with the `@`.
pub(crate) fn definitions(ir: &str) -> HashMap<&str, &str> {
    let (mut texts, mut function, mut start): (Vec<&str>, Option<usize>, usize) = Default::default();
    for line in ir.split('\n') {
        if line.starts_with('@') {
            texts.push(line);
        } else if line.starts_with("define ") {
            function = Some(start);
        } else if line == "}" {
            texts.extend(function.take().map(|first| &ir[first..=start]));
        }
        start += line.len() + 1;
    }
    texts.into_iter().filter_map(|text| Some((globals(text).next()?, text))).collect()
}

/// Moves the statics that `#[address_space]` put in a section, and the dynamic shared array, to their address
/// spaces. Each use becomes a cast to a generic pointer, which LLVM then folds into loads and stores of that space.
pub(crate) fn place_statics(ir: &str) -> Result<String> {
    let placed = regex(
        r#"^(@"[^"]*"|@[-\w$.]+) = ([\w ]*?)(global|constant) (.+), section "\.(shared|global|const)", align (\d+)"#,
    );
    let mut uses: HashMap<&str, String> = HashMap::new();
    let mut lines: Vec<String> = Vec::new();
    for line in ir.lines() {
        let (old, new, space, declaration) =
            if line.strip_prefix(DYNAMIC_SHARED).is_some_and(|rest| rest.starts_with(" = ")) {
                let declaration = "external addrspace(3) global [0 x i8], align 16".to_owned();
                (DYNAMIC_SHARED, "@dynamic_shared".to_owned(), 3, declaration)
            } else if let Some(found) = placed.captures(line) {
                let (_, [name, linkage, kind, value, section, align]) = found.extract();
                if section == "shared" {
                    let ty = value.strip_suffix(" undef").filter(|_| kind == "global").ok_or_else(|| {
                    let remedy =
                        "must be mutable and have no initial value: make it a `static mut` of `MaybeUninit`";
                    Blame::on(name, format!("the shared static `{}` {remedy}", source_name(name)))
                })?;
                    let align = align.parse::<u32>()?.max(16);
                    let declaration = format!("internal addrspace(3) global {ty} undef, align {align}");
                    (name, format!("@shared_{}", uses.len()), 3, declaration)
                } else {
                    let space = if section == "const" { 4 } else { 1 };
                    (
                        name,
                        name.to_owned(),
                        space,
                        format!("{linkage}addrspace({space}) {kind} {value}, align {align}"),
                    )
                }
            } else {
                lines.push(line.to_owned());
                continue;
            };
        lines.push(format!("{new} = {declaration}"));
        uses.insert(old, format!("addrspacecast (ptr addrspace({space}) {new} to ptr)"));
    }
    // A name that starts its line is being defined.
    let rename = |token: &Captures| {
        uses.get(&token[0])
            .filter(|_| token.get_match().start() > 0)
            .map_or(&token[0], String::as_str)
            .to_owned()
    };
    Ok(lines.iter().map(|line| NAME_OR_STRING.replace_all(line, rename) + "\n").collect())
}

/// Marks every function, and all assembly with side effects, as `convergent`. LLVM may otherwise
/// copy a barrier, shuffle or `mma` into the arms of a branch on which the threads disagree.
pub(crate) fn mark_convergent(ir: &str) -> String {
    let function = regex(r"^(define .*\)(?: (?:local_)?unnamed_addr)?)(.*\{)$");
    let assembly = regex(r"^(.* asm sideeffect .*\))((?: #\d+)?(?:, !.*)?)$");
    let mark = |line: &str| {
        let pattern = if line.starts_with("define ") { &function } else { &assembly };
        pattern.replace(line, "$1 convergent$2").into_owned() + "\n"
    };
    ir.lines().map(mark).collect()
}

/// Puts a `bitcast` that does nothing after each sign extension to 64 bits, in optimised IR.
///
/// `llc`'s straight-line strength reduction derives `p + sext(b)` from `p + sext(a)` by adding `sext(b - a)`, which is
/// wrong where that difference wraps. It does not look through the cast, so it subtracts in 64 bits. A later pass of
/// `llc` removes the cast.
///
/// A 32-bit offset into shared memory stays as it is, so that its constant part can still move into the instruction.
/// Such an address has only 32 bits, which a wrapped difference leaves right.
pub(crate) fn hide_sign_extensions(ir: &str) -> String {
    let extension = regex(r"^  (%.+?) = (sext (\S+) .+ to i64\b.*)$");
    let shared_address = regex(r"^(.* = getelementptr .*\bptr addrspace\(3\) .*, i64 )(%.+)$");
    // The current function's extensions of 32 bits: the name of the cast, and of the value before the cast.
    let mut uncast: HashMap<&str, String> = HashMap::new();
    let mut out = String::with_capacity(ir.len());
    for (number, line) in ir.lines().enumerate() {
        if line.starts_with("define ") {
            uncast.clear();
        }
        if let Some((_, [result, instruction, from])) = extension.captures(line).map(|found| found.extract())
        {
            let wide = format!("%extended.{number}");
            out += &format!("  {wide} = {instruction}\n  {result} = bitcast i64 {wide} to i64\n");
            uncast.extend((from == "i32").then_some((result, wide)));
        } else if let Some((_, [start, offset])) = shared_address.captures(line).map(|found| found.extract())
            && let Some(wide) = uncast.get(offset)
        {
            out.extend([start, wide, "\n"]);
        } else {
            out.extend([line, "\n"]);
        }
    }
    out
}

/// Masks the count of each 64-bit shift whose function compares that count with the width, in optimised IR.
///
/// `llc` turns `if count < 64 { x << count } else { 0 }` into PTX's shift, which clamps its count. But that count has 32
/// bits, so 2^32 + 1 would shift by 1. The mask hides the pattern, and changes no shift that is defined.
pub(crate) fn mask_shift_counts(ir: &str) -> String {
    let comparison = regex(r"icmp (?:samesign )?u(?:lt|gt) i64 (%[^,\n]+), 6[34]\b");
    let shift = regex(r"(?m)^(  %.+? = (?:shl|lshr) (?:\w+ )*i64 [^,\n]+, )(%[^,\n]+)");
    let mut masks = 0;
    let mask_in = |function: &str| {
        let compared: Vec<&str> =
            comparison.captures_iter(function).map(|found| found.extract::<1>().1[0]).collect();
        let mask = |found: &Captures| {
            let (whole, [start, count]) = found.extract();
            if !compared.contains(&count) {
                return whole.to_owned();
            }
            masks += 1;
            format!("  %masked.{masks} = and i64 {count}, 63\n{start}%masked.{masks}")
        };
        shift.replace_all(function, mask).into_owned()
    };
    ir.split_inclusive("\ndefine ").map(mask_in).collect()
}

/// Puts a `freeze` between a constant pointer, such as an empty slice's, and an offset from it, in optimised IR.
/// `llc`'s inference of address spaces crashes on a choice between such an address and one on the stack.
pub(crate) fn hide_constant_pointers(ir: &str) -> String {
    let address = regex(
        r"(?m)^(  %.+? = getelementptr [^(\n]*, ptr )(null|poison|undef|inttoptr \(i64 -?\d+ to ptr\)),",
    );
    let hide = |found: &Captures| {
        let (_, [start, constant]) = found.extract();
        let base = format!("%constant.{}", found.get_match().start());
        format!("  {base} = freeze ptr {constant}\n{start}{base},")
    };
    address.replace_all(ir, hide).into_owned()
}

/// Fails if the module needs a function or static that nothing defines: the driver would refuse its PTX.
pub(crate) fn check_defined(ir: &str) -> Result<()> {
    let is_external = |line: &str| {
        line.starts_with('@') && line.contains(" = external ") && !line.starts_with(DYNAMIC_SHARED)
    };
    let declared = ir
        .lines()
        .filter(|line| line.starts_with("declare ") || is_external(line) && !line.contains("addrspace(3)"))
        .filter_map(|line| globals(line).next());
    let missing: Vec<&str> =
        declared.filter(|name| !name.starts_with("@llvm.") && !SYSTEM_CALLS.contains(&&name[1..])).collect();
    let Some(first) = missing.first() else { return Ok(()) };
    let names: Vec<String> = missing.iter().map(|name| source_name(name)).collect();
    Err(Blame::on(first, format!("the kernels use what nothing defines on a GPU: {}", names.join(", ")))
        .into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_that_is_compared_with_the_width_is_masked() {
        let compared = "define void @a() {\n  %2 = icmp ult i64 %1, 64\n";
        let other = "  %4 = lshr i64 %0, %10\n}\ndefine void @b() {\n  %3 = shl i64 %0, %1\n}\n";
        assert_eq!(
            mask_shift_counts(&format!("{compared}  %3 = shl nuw i64 %0, %1\n{other}")),
            format!("{compared}  %masked.1 = and i64 %1, 63\n  %3 = shl nuw i64 %0, %masked.1\n{other}")
        );
    }

    #[test]
    fn shared_statics_move_and_similar_names_stay() {
        let ir = concat!(
            "@tile = internal global <{ [64 x i8] }> undef, section \".shared\", align 4\n",
            "@\"a b\" = internal unnamed_addr global [8 x i8] undef, section \".shared\", align 64\n",
            "@text = constant [5 x i8] c\"@tile\"\n",
            "  call void @f(ptr @tile, ptr @tile.1, ptr @\"a b\")\n",
        );
        let expected = concat!(
            "@shared_0 = internal addrspace(3) global <{ [64 x i8] }> undef, align 16\n",
            "@shared_1 = internal addrspace(3) global [8 x i8] undef, align 64\n",
            "@text = constant [5 x i8] c\"@tile\"\n",
            "  call void @f(ptr addrspacecast (ptr addrspace(3) @shared_0 to ptr), ptr @tile.1, ",
            "ptr addrspacecast (ptr addrspace(3) @shared_1 to ptr))\n",
        );
        assert_eq!(place_statics(ir).unwrap(), expected);
    }

    #[test]
    fn the_dynamic_array_becomes_an_unsized_external() {
        let out = place_statics(
            "@_Zcuda_std_dyn_shared = external global i128\n  ret ptr @_Zcuda_std_dyn_shared\n",
        )
        .unwrap();
        assert!(out.starts_with("@dynamic_shared = external addrspace(3) global [0 x i8], align 16\n"));
        assert!(out.ends_with("ret ptr addrspacecast (ptr addrspace(3) @dynamic_shared to ptr)\n"));
    }

    #[test]
    fn an_initialised_shared_static_is_refused() {
        let error = place_statics("@x = global i32 7, section \".shared\", align 4").unwrap_err().to_string();
        assert!(error.contains("no initial value") && error.contains("`x`"));
    }

    #[test]
    fn other_statics_keep_their_names_and_values() {
        let ir = "@t = internal constant [1 x i8] c\"a\", section \".const\", align 1\n@p = global ptr @t, section \".global\", align 8\n";
        let expected = concat!(
            "@t = internal addrspace(4) constant [1 x i8] c\"a\", align 1\n",
            "@p = addrspace(1) global ptr addrspacecast (ptr addrspace(4) @t to ptr), align 8\n"
        );
        assert_eq!(place_statics(ir).unwrap(), expected);
    }

    #[test]
    fn pure_assembly_stays_free_to_move() {
        let ir = concat!(
            "define void @f(ptr align(4) %a) unnamed_addr #1 {\n",
            "  call void asm sideeffect \"bar\", \"r\"(i32 1) #2, !srcloc !3\n",
            "  %b = call i32 asm \"prmt\", \"=r\"() #4\n",
        );
        assert_eq!(mark_convergent(ir), ir.replace(" #1", " convergent #1").replace(" #2", " convergent #2"));
    }

    #[test]
    fn only_a_32_bit_offset_into_shared_memory_keeps_its_sign_extension() {
        for (from, pointer, offset) in [
            ("i1", "ptr %p", "%7"),
            ("i32", "ptr %p", "%7"),
            ("i8", "ptr addrspace(3) @s", "%7"),
            ("i32", "ptr addrspacecast (ptr addrspace(3) @s to ptr)", "%extended.0"),
        ] {
            let address = |offset: &str| format!("  %q = getelementptr i8, {pointer}, i64 {offset}\n");
            let hidden =
                format!("  %extended.0 = sext {from} %c to i64\n  %7 = bitcast i64 %extended.0 to i64\n");
            let ir = format!("  %7 = sext {from} %c to i64\n{}", address("%7"));
            assert_eq!(hide_sign_extensions(&ir), hidden + &address(offset));
        }
    }

    #[test]
    fn no_offset_is_from_a_constant_pointer() {
        let address = |base: &str| format!("  %q = getelementptr inbounds i8, ptr {base}, i64 %i\n");
        for constant in ["null", "inttoptr (i64 -1 to ptr)"] {
            let hidden = format!("  %constant.0 = freeze ptr {constant}\n{}", address("%constant.0"));
            assert_eq!(hide_constant_pointers(&address(constant)), hidden);
        }
        assert_eq!(hide_constant_pointers(&address("@table")), address("@table"));
    }

    #[test]
    fn missing_functions_are_named() {
        assert!(check_defined("declare i32 @llvm.smin.i32(i32, i32)\ndeclare void @free(ptr)\n").is_ok());
        let error =
            check_defined("@errno = external global i32\ndeclare float @_ZN1k4openE(float)\n").unwrap_err();
        assert!(error.to_string().ends_with(": errno, k::open"), "{error}");
    }
}
