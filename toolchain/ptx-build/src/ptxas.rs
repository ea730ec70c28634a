//! Rewrites the PTX from `llc` that ptxas, and so the driver, compiles wrongly.
//!
//! The simulator runs all of these patterns as they are meant. Only generated functions on a real GPU show the faults.

use crate::regex;
use regex::Captures;

/// The tuned kernels keep `abs`, which is one instruction, and never give it the least integer.
pub(crate) fn avoid_faults(ptx: &str, is_tuned: bool) -> String {
    let ptx = copy_addressed_parameters(&narrow_before_stores(&widen_negations(ptx)));
    if is_tuned { ptx } else { expand_absolute_values(&ptx) }
}

/// `instructions` in a scope of their own.
fn scoped(instructions: &[String]) -> String {
    format!("\t{{\n\t{}\n\t}}", instructions.join("\n\t"))
}

/// Does each 16-bit negation, absolute value and subtraction in 32 bits.
///
/// ptxas negates in a 32-bit register and takes the result to be sign-extended, so that `-i16::MIN` then compares and
/// widens as 32768. A subtraction becomes such a negation once ptxas finds that its first operand is 0.
fn widen_negations(ptx: &str) -> String {
    let widen = |found: &Captures| {
        let (_, [guard, operation, result, operands]) = found.extract();
        let (mut lines, mut wide) = (vec![".reg .b32 %wide<2>;".to_owned()], Vec::new());
        for (index, operand) in operands.split(", ").enumerate() {
            let is_register = operand.starts_with('%');
            lines.extend(is_register.then(|| format!("cvt.s32.s16 %wide{index}, {operand};")));
            wide.push(if is_register { format!("%wide{index}") } else { operand.to_owned() });
        }
        lines.push(format!("{operation}.s32 %wide0, {};", wide.join(", ")));
        lines.push(format!("{guard}cvt.u16.u32 {result}, %wide0;"));
        scoped(&lines)
    };
    regex(r"(?m)^\t((?:@\S+ )?)(neg|abs|sub)\.s16\s+(%\w+), ([^;]+);$").replace_all(ptx, widen).into_owned()
}

/// Computes an absolute value from the sign's mask. ptxas assumes that the result of `abs` is not negative, but that of
/// the least integer is.
fn expand_absolute_values(ptx: &str) -> String {
    let expand = |found: &Captures| {
        let (_, [guard, bits, result, operand]) = found.extract();
        scoped(&[
            format!(".reg .b{bits} %sign, %flipped;"),
            format!("shr.s{bits} %sign, {operand}, {};", if bits == "32" { 31 } else { 63 }),
            format!("xor.b{bits} %flipped, {operand}, %sign;"),
            format!("{guard}sub.s{bits} {result}, %flipped, %sign;"),
        ])
    };
    regex(r"(?m)^\t((?:@\S+ )?)abs\.s(32|64)\s+(%\w+), ([^;]+);$").replace_all(ptx, expand).into_owned()
}

/// Truncates a register of 32 or 64 bits by a `cvt` before a narrower store.
///
/// If the register holds a float, ptxas would store its value as an integer and not its low bits, as
/// `x.to_bits() as u8` needs. A 16-bit register holds a float only by inline PTX, and is left alone.
fn narrow_before_stores(ptx: &str) -> String {
    let register = regex(r"%r(d?)\d+");
    let narrow = |found: &Captures| {
        let (store, [start, stored_bits, values]) = found.extract();
        let bits = if stored_bits == "32" { 32 } else { 16 };
        let mut conversions: Vec<String> = Vec::new();
        let values = register.replace_all(values, |value: &Captures| {
            let own_bits = if value[1].is_empty() { 32 } else { 64 };
            if own_bits == bits {
                return value[0].to_owned();
            }
            let name = format!("%narrow{}", conversions.len());
            conversions.push(format!("cvt.u{bits}.u{own_bits} {name}, {};", &value[0]));
            name
        });
        if conversions.is_empty() {
            return store.to_owned();
        }
        let declaration = format!(".reg .b{bits} %narrow<{}>;", conversions.len());
        scoped(&[vec![declaration], conversions, vec![format!("{start}{values};")]].concat())
    };
    let store = regex(r"(?m)^\t((?:@\S+ )?st\.\S*[bus](8|16|32)\s+\[[^\]]+\], )([^;]+);$");
    store.replace_all(ptx, narrow).into_owned()
}

/// Gives a device function a copy in local memory of each parameter whose address it takes.
///
/// LLVM turns `if c { a } else { b }` of two parameters into one load from a chosen address. ptxas then mixes up its own
/// copies of those parameters with the caller's local arrays. A kernel's parameters have true addresses, and stay.
fn copy_addressed_parameters(ptx: &str) -> String {
    let parameter = regex(r"\.param (?:\.align (\d+) )?\.[a-z](\d+) ([\w$]+_param_\d+)(?:\[(\d+)\])?");
    let load_by_address = regex(r"\bld\.param(\S+\s+[^\[\n]+\[%)");
    let copy = |function: &Captures| {
        let (text, [header, body]) = function.extract();
        let (mut prologue, mut body) = (String::new(), body.to_owned());
        for found in parameter.captures_iter(header) {
            let number = |group: usize| found.get(group).and_then(|text| text.as_str().parse::<usize>().ok());
            let (name, element) = (&found[3], number(2).unwrap_or(8) / 8);
            if !body.contains(&format!(", {name};")) {
                continue;
            }
            body = body.replace(&format!(", {name};"), &format!(", {name}_copy;"));
            let (align, bytes) = (number(1).unwrap_or(element), element * number(4).unwrap_or(1));
            let unit = 1 << (align | bytes | 8).trailing_zeros();
            let moves = (0..bytes).step_by(unit).flat_map(|offset| {
                let (ty, at) = (format!("b{}", 8 * unit), format!("+{offset}"));
                [
                    format!("ld.param.{ty} %word, [{name}{at}];"),
                    format!("st.local.{ty} [{name}_copy{at}], %word;"),
                ]
            });
            let lines: Vec<String> =
                [format!(".reg .b{} %word;", 8 * unit.max(2))].into_iter().chain(moves).collect();
            prologue += &format!("\t.local .align {align} .b8 {name}_copy[{bytes}];\n{}\n", scoped(&lines));
        }
        if prologue.is_empty() {
            return text.to_owned();
        }
        format!("{header}{prologue}{}", load_by_address.replace_all(&body, "ld.local$1"))
    };
    regex(r"(?m)^((?:\.\w+ )?\.func[^;{]*\{\n)((?:.*\n)*?\}$)").replace_all(ptx, copy).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What becomes of `ptx`, on one line.
    fn rewritten(ptx: &str) -> String {
        avoid_faults(ptx, false).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_negation_has_16_bits() {
        assert_eq!(
            rewritten("\tneg.s16 \t%rs2, %rs1;\n"),
            "{ .reg .b32 %wide<2>; cvt.s32.s16 %wide0, %rs1; neg.s32 %wide0, %wide0; cvt.u16.u32 %rs2, %wide0; }"
        );
        assert!(
            rewritten("\tsub.s16 \t%rs2, 0, %rs1;\n").contains("%wide1, %rs1; sub.s32 %wide0, 0, %wide1;")
        );
    }

    #[test]
    fn an_absolute_value_is_made_from_the_sign() {
        assert_eq!(
            rewritten("\tabs.s64 \t%rd2, %rd1;\n"),
            "{ .reg .b64 %sign, %flipped; shr.s64 %sign, %rd1, 63; xor.b64 %flipped, %rd1, %sign; sub.s64 %rd2, %flipped, %sign; }"
        );
    }

    #[test]
    fn only_a_store_that_truncates_gets_a_conversion() {
        assert_eq!(
            rewritten("\tst.local.b8 \t[%rd3+1], %rd24;\n"),
            "{ .reg .b16 %narrow<1>; cvt.u16.u64 %narrow0, %rd24; st.local.b8 [%rd3+1], %narrow0; }"
        );
        assert!(rewritten("\tst.v2.b16 \t[%rd3], {%r1, %r2};\n").contains("[%rd3], {%narrow0, %narrow1};"));
        let whole = "\tst.b32 \t[%rd3], %r1;\n\tst.b8 \t[%rd3], %rs1;\n\tst.b64 \t[%rd3], %rd1;\n";
        assert_eq!(avoid_faults(whole, false), whole);
    }

    #[test]
    fn a_function_reads_a_copy_of_a_parameter_whose_address_it_takes() {
        let function = |kind: &str| {
            format!(
                "{kind} f(\n\t.param .b32 f_param_0,\n\t.param .b32 f_param_1\n)\n{{\n\tmov.b64 %rd1, f_param_1;\n\
                 \tld.param.b16 %rs1, [%rd1];\n\tld.param.b32 %r1, [f_param_0];\n}}\n"
            )
        };
        assert!(rewritten(&function(".func")).ends_with(
            "{ .local .align 4 .b8 f_param_1_copy[4]; { .reg .b32 %word; ld.param.b32 %word, [f_param_1+0]; \
             st.local.b32 [f_param_1_copy+0], %word; } mov.b64 %rd1, f_param_1_copy; ld.local.b16 %rs1, [%rd1]; \
             ld.param.b32 %r1, [f_param_0]; }"
        ));
        assert_eq!(avoid_faults(&function(".visible .entry"), false), function(".visible .entry"));
    }
}
