//! Loops that are guaranteed to be unrolled.

/// Repeats `$body` with the constant `$index` from 0 up to the constant `$end`. LLVM might leave an ordinary loop
/// rolled, and the arrays that it indexes would then be in local memory.
macro_rules! unrolled {
    ($index:ident < $end:expr, of 8, $body:expr) => {
        unrolled!(@ $index, 0, $end, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident < $end:expr, of 160, $body:expr) => {
        unrolled!(@ EIGHT, 0, $end.div_ceil(8), unrolled!(@ $index, 8 * EIGHT, $end, $body, 0 1 2 3 4 5 6 7),
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    };
    (@ $index:ident, $base:expr, $end:expr, $body:expr, $($step:literal)*) => {{$({
        const $index: usize = $base + $step;
        if const { $index < $end } {
            $body;
        }
    })*}};
}
pub(crate) use unrolled;
