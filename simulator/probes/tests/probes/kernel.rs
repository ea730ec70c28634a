//! The PTX of a kernel that tries each form of a family.
//!
//! A form reads registers such as `a32`, `bf` and `cp`, which `operands` lists, and sets any of `r16`, `r32`, `r64` and
//! `rp`. It may use `t0` to `t3`, `q`, and eight bytes of its own at `[global]` and `[shared]`.

use crate::{
    forms::Family,
    operands::{NAMES, VIEWS},
};

pub const THREADS: usize = 2048;
pub const BLOCK: usize = 128;

pub fn ptx(family: &Family) -> String {
    let mut code = format!(
        ".version 7.8\n.target sm_90\n.address_size 64
        .visible .entry probe(.param .u64 operands, .param .u64 results) {{
        .shared .align 16 .b8 cells[{}];
        .reg .b64 from, global, own, wide, r64; .reg .b32 thread, shared, r32, t<4>; .reg .b16 r16; .reg .pred rp, q;
        mov.u32 t0, %ctaid.x; mov.u32 t1, %tid.x; mad.lo.u32 thread, t0, {BLOCK}, t1; mul.wide.u32 own, thread, 8;
        mov.u32 shared, cells; mad.lo.u32 shared, t1, 8, shared;
        ld.param.u64 from, [operands]; ld.param.u64 global, [results]; add.u64 from, from, own; add.u64 global, global, own;\n",
        8 * BLOCK
    );
    let registers = NAMES.iter().flat_map(|name| VIEWS.map(|(view, bits)| (format!("{name}{view}"), bits)));
    for (index, (register, bits)) in registers.enumerate() {
        code += &format!(
            ".reg .b{bits} {register}; ld.global.b{bits} {register}, [from+{}];\n",
            8 * THREADS * index
        );
    }
    for name in NAMES {
        code += &format!(".reg .pred {name}p; and.b32 t0, {name}32, 16; setp.ne.b32 {name}p, t0, 0;\n");
    }
    for form in &family.forms {
        code += &format!(
            "mov.b16 r16, 0; mov.b32 r32, 0; mov.b64 r64, 0; mov.pred rp, 0;
            {form};
            cvt.u32.u16 t0, r16; @rp xor.b32 t0, t0, 0x10000; mov.b64 wide, {{r32, t0}}; xor.b64 wide, wide, r64;
            st.global.b64 [global], wide; add.u64 global, global, {};\n",
            8 * THREADS
        );
    }
    code + "}\n"
}
