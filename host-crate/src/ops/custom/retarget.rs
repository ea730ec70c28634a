//! Lets PTX for sm_75 use the instructions of sm_80 on a GPU that has them.
//!
//! Such PTX holds each newer instruction as a comment, in a branch that is never taken, since the instruction that would
//! enable the branch is a comment too:
//!
//! ```text
//! mov.b32 %r1, 0;
//! // ironwarp sm_80 mov.b32 %r1, 1;
//! setp.eq.b32 %p1, %r1, 0;
//! @%p1 bra OLDER;
//! // ironwarp sm_80 cp.async.cg.shared.global [%r2], [%rd1], 16;
//! ```
//!
//! The driver's compiler removes the other branch in either case.

use std::borrow::Cow;

const NOTE: &str = "// ironwarp sm_80 ";

/// `ptx` for a GPU whose compute capability starts with `major`.
pub fn retarget(ptx: &str, major: u32) -> Cow<'_, str> {
    if major < 8 || !ptx.contains(NOTE) {
        return ptx.into();
    }
    ptx.replacen("\n.target sm_75", "\n.target sm_80", 1).replace(NOTE, "").into()
}

#[test]
fn only_newer_gpus_get_the_newer_instructions() {
    let plain = ".version 7.1\n.target sm_75\n";
    let ptx = format!("{plain}\t{NOTE}cp.async.commit_group;\n");
    assert_eq!(retarget(&ptx, 7), ptx);
    assert_eq!(retarget(&ptx, 9), ".version 7.1\n.target sm_80\n\tcp.async.commit_group;\n");
    assert_eq!(retarget(plain, 9), plain);
}
