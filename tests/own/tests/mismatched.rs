//! A type that differs between the program and its PTX is an error, before anything runs.

use crate::{assert_fails, gpu};
use ironwarp::{Border, ErrorKind, Grid};
use own_kernels::mismatched::{Gain, Real};

#[test]
fn the_error_names_the_parameter_and_both_types() {
    let Some(gpu) = gpu() else { return };
    let (reals, bytes, gain): ([Real; 2], _, Gain) = ([1.0; 2], [1_u8; 2], bytemuck::Zeroable::zeroed());
    let mut buffer = gpu.upload(&reals).unwrap();
    let wider =
        "is `f32` (4 bytes, aligned to 4) in this program, but `f64` (8 bytes, aligned to 8) in its PTX";
    let raw = unsafe { own::wider_buffer(&gpu, Grid::covering(1, 1), &mut buffer) };
    for (result, words) in [
        (own::wider_operand(&gpu, &reals).map(drop), format!("the parameter `a` of `wider_operand` {wider}")),
        (own::wider_result(&gpu, &bytes).map(drop), format!("the result of `wider_result` {wider}")),
        (own::wider_input(&gpu, &reals).map(drop), format!("the input of `wider_input` {wider}")),
        (raw, format!("the parameter `values` of `wider_buffer` {wider}")),
        (
            own::other_operand(&gpu, &bytes, &[1_i32; 2]).map(drop),
            "`word` of `other_operand` is `i32`".into(),
        ),
        (own::other_uniform(&gpu, gain, &bytes).map(drop), "but `Gain` (8 bytes, aligned to 8)".into()),
        (own::wider_window(&gpu, (&bytes, [1, 2]), Border::Wrap).map(drop), "but `[[u8; 5]; 1]`".into()),
    ] {
        assert_fails(result, ErrorKind::Mismatch, &words);
    }
}
