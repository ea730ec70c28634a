//! Arithmetic on partial sums, and the carries between launches, for both kinds of kernel.

use super::spec::{Carries, PrefixSum};
use crate::simt::Global;

/// `sum + other` if `counts`, and otherwise `sum`. A partial sum may wrap; only an overflow of a result is reported.
#[inline(always)]
pub fn plus_if<S: PrefixSum>(counts: bool, sum: S, other: S) -> S {
    if counts { sum.plus(other).0 } else { sum }
}

/// `a + b`, for partial sums, whose wrapping does not matter.
#[inline(always)]
pub fn wrapping_sum<S: PrefixSum>(a: S, b: S) -> S {
    a.plus(b).0
}

/// # Safety
///
/// Each address that is not 0 points to what its field describes, and `line` is one of the launch's lines.
impl Carries {
    #[inline(always)]
    pub unsafe fn before<S: PrefixSum>(&self, line: u32) -> S {
        if self.before == 0 { S::ZERO } else { Global::new(self.before as *const S).at(line as usize).read() }
    }

    #[inline(always)]
    pub unsafe fn set_after<S: PrefixSum>(&self, line: u32, sum: S) {
        if self.after != 0 {
            Global::new(self.after as *const S).at(line as usize).write(sum)
        }
    }

    #[inline(always)]
    pub unsafe fn flag_overflow(&self, has_wrapped: bool) {
        if has_wrapped & (self.overflow != 0) {
            Global::new(self.overflow as *const u32).write(1)
        }
    }
}
