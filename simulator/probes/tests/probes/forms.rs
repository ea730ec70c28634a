//! The forms of instruction that are compared.
//!
//! In a pattern, `<x|y>` stands for each choice in turn. Those with one label, as in `<1:x|y>`, go in step.

#[derive(Clone, Copy, PartialEq)]
pub enum Tolerance {
    Exact,
    /// The results are `f64`, and the PTX ISA leaves open which NaN.
    AnyNan,
    /// The results are `f32`, whose last bits the PTX ISA leaves open. They are this close, if they are near 1.
    Within(f32),
}

impl Tolerance {
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Within(_))
    }

    pub fn allows(self, (real, simulated): (u64, u64)) -> bool {
        let Self::Within(error) = self else { return real == simulated };
        let [real, simulated] = [real, simulated].map(|bits| f32::from_bits(bits as u32));
        (real - simulated).abs() <= error * real.abs().max(1.0)
    }
}

pub struct Family {
    pub name: &'static str,
    pub tolerance: Tolerance,
    pub forms: Vec<String>,
}

impl Family {
    /// `results`, with one NaN for all where any will do.
    pub fn settled(&self, mut results: Vec<u64>) -> Vec<u64> {
        let is_open =
            |bits: &&mut u64| self.tolerance == Tolerance::AnyNan && f64::from_bits(**bits).is_nan();
        results.iter_mut().filter(is_open).for_each(|bits| *bits = f64::NAN.to_bits());
        results
    }
}

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('<') else { return vec![pattern.to_owned()] };
    let (choices, after) = rest.split_once('>').unwrap();
    let label = choices.get(..2).filter(|label| label.ends_with(':')).unwrap_or_default();
    let with = |(index, choice): (usize, &str)| {
        let mut after = after.to_owned();
        while let Some(start) = after.find(&format!("<{label}")).filter(|_| !label.is_empty()) {
            let end = start + after[start..].find('>').unwrap();
            let own = after[start + 3..end].split('|').nth(index).unwrap().to_owned();
            after.replace_range(start..=end, &own);
        }
        expand(&format!("{before}{choice}{after}"))
    };
    choices[label.len()..].split('|').enumerate().flat_map(with).collect()
}

/// In each of these, `#` is a width of 16, 32 and then 64 bits, and `!` with a space on each side is PTX's `|`.
#[rustfmt::skip]
const FAMILIES: &[(&str, Tolerance, &[&str])] = &[
    ("integer arithmetic", Tolerance::Exact, &[
        "<add|sub|min|max|mul.lo|mul.hi>.<s|u># r#, a#, b#",
        "<mad.lo|mad.hi|sad>.<s|u># r#, a#, b#, c#",
        "<neg|abs>.s# r#, a#",
        "<add|sub>.sat.s32 r32, a32, b32",
        "mul.wide.<s|u><1:16|32> <1:r32|r64>, <1:a16|a32>, <1:b16|b32>",
        "mad.wide.<s|u><1:16|32> <1:r32|r64>, <1:a16|a32>, <1:b16|b32>, <1:c32|c64>",
        "mul24.<lo|hi>.<s|u>32 r32, a32, b32",
        "mad24.<lo|hi>.<s|u>32 r32, a32, b32, c32",
        "<dp4a|dp2a.lo|dp2a.hi>.<s|u>32.<s|u>32 r32, a32, b32, c32",
        "vabsdiff4.u32.u32.u32.add r32, a32, b32, c32",
    ]),
    ("integer division", Tolerance::Exact, &["setp.ne.b# q, b#, 0; @q <div|rem>.<s|u># r#, a#, b#"]),
    ("carries", Tolerance::Exact, &[
        "<1:add|sub>.cc.u32 t0, a32, b32; <1:addc|subc>.cc.u32 t1, b32, c32; <1:addc|subc>.u32 t2, c32, 0; mov.b64 r64, {t0, t1}; cvt.u16.u32 r16, t2",
        "<1:add|sub>.cc.s64 wide, a64, b64; <1:addc|subc>.s64 r64, b64, c64",
        "mad.lo.cc.u32 t0, a32, b32, c32; madc.hi.u32 t1, a32, b32, 0; mov.b64 r64, {t0, t1}",
    ]),
    ("logic", Tolerance::Exact, &[
        "<and|or|xor>.b# r#, a#, b#",
        "<not|cnot>.b# r#, a#",
        "<and|or|xor>.pred rp, ap, bp",
        "not.pred rp, ap",
        "lop3.b32 r32, a32, b32, c32, <0x1e|0xca|0x96>",
        "<shl.b|shr.u|shr.s># r#, a#, bn",
        "shf.<l|r>.<wrap|clamp>.b32 r32, a32, b32, cn",
        "selp.b# r#, a#, b#, cp",
    ]),
    ("bits", Tolerance::Exact, &[
        "<popc.b|clz.b|bfind.u|bfind.s|bfind.shiftamt.u|bfind.shiftamt.s><1:32|64> r32, a<1:32|64>",
        "brev.b<1:32|64> r<1:32|64>, a<1:32|64>",
        "and.b32 t0, bn, 255; and.b32 t1, cn, 255; bfe.<s|u><1:32|64> r<1:32|64>, a<1:32|64>, t0, t1",
        "and.b32 t0, bn, 255; and.b32 t1, cn, 255; bfi.b<1:32|64> r<1:32|64>, a<1:32|64>, b<1:32|64>, t0, t1",
        "prmt.b32 r32, a32, b32, c32",
        "mov.b64 r64, {a16, b16, c16, ah}",
        "mov.b32 {_, r16}, a32",
    ]),
    ("comparisons", Tolerance::Exact, &[
        "setp.<eq|ne|lt|le|gt|ge>.<s|u># rp, a#, b#",
        "setp.<lo|ls|hi|hs>.u32 rp, a32, b32",
        "setp.<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>.<1:f16|f32|ftz.f32|f64> rp, a<1:h|f|f|d>, b<1:h|f|f|d>",
        "setp.lt.<and|or|xor>.s32 q ! rp, a32, b32, <cp|!cp>; selp.b32 r32, 5, 6, q",
        "set.le.<u32|f32>.<1:s64|f32> r32, a<1:64|f>, b<1:64|f>",
        "testp.<finite|infinite|number|notanumber|normal|subnormal>.<1:f32|f64> rp, a<1:f|d>",
    ]),
    ("f32", Tolerance::Exact, &[
        "<add|sub|mul>.<rn|rz|rm|rp><|.ftz|.sat>.f32 r32, af, bf",
        "div.<rn|rz|rm|rp><|.ftz>.f32 r32, af, bf",
        "fma.<rn|rz|rm|rp><|.ftz|.sat>.f32 r32, af, bf, cf",
        "<sqrt|rcp>.<rn|rz|rm|rp><|.ftz>.f32 r32, af",
        "<min|max><|.ftz|.NaN>.f32 r32, af, bf",
        "testp.number.f32 q, af; @q <abs|neg><|.ftz>.f32 r32, af",
        "copysign.f32 r32, af, bf",
    ]),
    ("f64", Tolerance::AnyNan, &[
        "<add|sub|mul|div>.<rn|rz|rm|rp>.f64 r64, ad, bd",
        "fma.<rn|rz|rm|rp>.f64 r64, ad, bd, cd",
        "<sqrt|rcp>.<rn|rz|rm|rp>.f64 r64, ad",
        "<min|max|copysign>.f64 r64, ad, bd",
        "<abs|neg>.f64 r64, ad",
        "cvt.<rni|rzi|rmi|rpi|sat>.f64.f64 r64, ad",
        "cvt.f64.<1:f32|f16> r64, a<1:f|h>",
    ]),
    ("f16 and bf16", Tolerance::Exact, &[
        "<add.rn|sub.rn|mul.rn|min|max|min.NaN|max.NaN>.<|b>f16<1:|x2> r<1:16|32>, a<1:h|hh>, b<1:h|hh>",
        "fma.rn.<|b|ftz.|sat.>f16<1:|x2> r<1:16|32>, a<1:h|hh>, b<1:h|hh>, c<1:h|hh>",
        "<abs|neg>.f16<1:|x2> r<1:16|32>, a<1:h|hh>",
    ]),
    ("conversions of integers", Tolerance::Exact, &[
        "cvt.<s|u><1:8|16|32|64>.<s|u><2:8|16|32|64> r<1:16|16|32|64>, a<2:16|16|32|64>",
        "cvt.<s|u><8|16>.s32 r32, a32",
        "cvt.sat.<s|u><1:8|16|32>.<s|u>64 r<1:16|16|32>, a64",
        "cvt.pack.sat.<s|u>16.s32 r32, a32, b32",
        "cvt.pack.sat.<s|u>8.s32.b32 r32, a32, b32, c32",
        "cvt.<rn|rz|rm|rp>.<1:f16|f32|f64>.<s|u># r<1:16|32|64>, a#",
    ]),
    ("conversions of floats", Tolerance::Exact, &[
        "cvt.<rni|rzi|rmi|rpi>.<s|u>#.<1:f16|f32|f64> r#, a<1:h|f|d>",
        "cvt.<rni|rzi|rmi|rpi|sat|ftz.sat>.f32.f32 r32, af",
        "testp.number.f64 q, ad; @q cvt.<rn|rz|rm|rp>.<1:f16|f32|ftz.f32>.f64 r<1:16|32|32>, ad",
        "cvt.<rn|rz|rm|rp>.f16.f32 r16, af",
        "cvt.<rn|rz>.bf16.f32 r16, af",
        "cvt.<rn|rz>.<|b>f16x2.f32 r32, af, bf",
        "cvt.f32.f16 r32, ah",
        "setp.num.bf16 q, ah, ah; @q cvt.f32.bf16 r32, ah",
        "testp.number.f32 q, af; @q cvt.rna.tf32.f32 r32, af",
    ]),
    ("memory", Tolerance::Exact, &[
        "st.<1:global|shared>.b64 [<1:global|shared>], a64; ld.<1:global|shared>.<s|u><8|16|32> r<32|64>, [<1:global|shared>+4]",
        "st.shared.v4.b16 [shared], {a16, b16, c16, ah}; st.shared.b8 [shared+1], c64; ld.shared.v2.b32 {t0, r32}, [shared]; cvt.u16.u32 r16, t0",
        "st.global.b64 [global], a64; cp.async.ca.shared.global [shared], [global], 8; cp.async.wait_all; ld.shared.b64 r64, [shared]",
    ]),
    ("atomics", Tolerance::Exact, &[
        "st.<1:global|shared>.b32 [<1:global|shared>], a32; atom.<1:global|shared>.<add.u|min.s|min.u|max.s|max.u|inc.u|dec.u|and.b|or.b|xor.b|exch.b>32 t0, [<1:global|shared>], b32; ld.<1:global|shared>.b32 t1, [<1:global|shared>]; mov.b64 r64, {t0, t1}",
        "st.b64 [global], a64; red.<add.u|min.s|max.u|xor.b>64 [global], b64; ld.b64 r64, [global]",
        "st.b# [global], a#; atom.cas.b# r#, [global], b#, c#; ld.b# r#, [global]",
        "st.<1:global|shared>.b32 [<1:global|shared>], af; red.<1:global|shared>.add.f32 [<1:global|shared>], bf; ld.<1:global|shared>.b32 r32, [<1:global|shared>]",
        "st.b32 [global], ahh; red.add.noftz.f16x2 [global], bhh; ld.b32 r32, [global]",
    ]),
    ("warps and blocks", Tolerance::Exact, &[
        "shfl.sync.<idx|down|bfly>.b32 r32 ! rp, a32, bn, <31|0x101f|0x1c1f|20>, -1",
        "shfl.sync.up.b32 r32 ! rp, a32, bn, <0|0x1000|0x1c00>, -1",
        "vote.sync.ballot.b32 r32, <ap|!ap>, -1",
        "setp.<lt|ge>.u32 q, an, 200; vote.sync.<all|any|uni>.pred rp, q, -1",
        "vote.sync.ballot.b32 t0, ap, -1; @ap redux.sync.<add.s|min.s|max.u|and.b|or.b|xor.b>32 r32, b32, t0",
        "match.any.sync.b32 r32, an, -1",
        "shr.u32 t0, thread, <4|5>; match.all.sync.b32 r32 ! rp, t0, -1",
        "mov.u32 r32, <%laneid|%lanemask_eq|%lanemask_lt|%lanemask_le|%lanemask_gt|%lanemask_ge|%ntid.x|%nctaid.x|%tid.y>",
        "bar.red.popc.u32 r32, 0, ap",
        "setp.<lt|ge>.u32 q, an, 295; bar.red.<and|or>.pred rp, 0, q",
    ]),
    ("products of bytes", Tolerance::Exact, &[
        "mma.sync.aligned.m16n8k32.row.col.s32.<s|u>8.<s|u>8.s32 {t0, t1, t2, t3}, {a32, b32, c32, af}, {bf, cf}, {a32, an, bn, cn}; mov.b64 r64, <{t0, t1}|{t2, t3}>",
    ]),
    // A warp's own 256 bytes of `cells` are 16 rows.
    ("loads of matrices", Tolerance::Exact, &[
        "st.shared.b64 [shared], a64; bar.sync 0; and.b32 t0, thread, 96; and.b32 t1, b32, 15; mad.lo.u32 t0, t1, 2, t0; mov.u32 t1, cells; mad.lo.u32 t0, t0, 8, t1; \
        ldmatrix.sync.aligned.m8n8.<1:x1|x2|x4|x4><|.trans>.shared.b16 <1:{t1}|{t0, t1}|{t0, t1, t2, t3}|{t2, t3, t0, t1}>, [t0]; mov.b64 r64, {t0, t1}; <1:shr.b64 r64, r64, 32;|||> bar.sync 0",
    ]),
    // A tensor core aligns its terms to the greatest before it adds them.
    ("products of floats", Tolerance::Within(32.0 * f32::EPSILON), &[
        "mma.sync.aligned.m16n8k<1:16|16|8>.row.col.f32.<1:f16.f16|bf16.bf16|tf32.tf32>.f32 {t0, t1, t2, t3}, <1:{ahh, bhh, chh, ahh}|{a32, b32, c32, b32}|{af, bf, cf, af}>, <1:{bhh, chh}|{c32, a32}|{cf, bf}>, {af, bf, cf, af}; mov.b32 r32, t<0|1|2|3>",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {t0, t1, t2, t3}, {ahh, bhh}, {chh}, {af, bf, cf, af}; mov.b32 r32, t<0|1|2|3>",
        "mov.b32 t0, 0; mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {t0, t1, t2, t3}, {ahh, bhh, chh, ahh}, {an, bn}, {t0, t0, t0, t0}; mul.f32 r32, t1, 0f47800000",
    ]),
    ("approximations", Tolerance::Within(4.0 * f32::EPSILON), &[
        "<rcp|sqrt|rsqrt|ex2|lg2|sin|cos>.approx<|.ftz>.f32 r32, af",
        "div.<approx|full>.f32 r32, af, bf",
    ]),
    ("coarse approximations", Tolerance::Within(1e-3), &[
        "tanh.approx.f32 r32, af",
        "<rcp.approx.ftz|rsqrt.approx>.f64 wide, ad; cvt.rn.f32.f64 r32, wide",
    ]),
];

pub fn all() -> Vec<Family> {
    let family = |&(name, tolerance, patterns): &(&'static str, Tolerance, &[&str])| {
        let forms = patterns.iter().flat_map(|pattern| expand(&pattern.replace('#', "<w:16|32|64>")));
        Family { name, tolerance, forms: forms.map(|form| form.replace(" ! ", "|")).collect() }
    };
    FAMILIES.iter().map(family).collect()
}
