//! The atomics of `cuda_std` and `core` in a user's kernels.

use super::load;
use ironwarp::{Args, Grid};

/// The bits of `value` as the type called `ty`.
fn bits(ty: &str, value: i64) -> u64 {
    match ty {
        "f32" => (value as f32).to_bits().into(),
        "f64" => (value as f64).to_bits(),
        "u32" | "i32" => (value as u32).into(),
        _ => value as u64,
    }
}

/// What `op` leaves in a cell that holds 12.
fn after(op: &str, ty: &str) -> u64 {
    let operand = if ty.starts_with('u') || op == "cas" { 10 } else { -10 };
    match op {
        "add" => bits(ty, 12 + operand),
        "sub" => bits(ty, 12 - operand),
        "and" => bits(ty, 12) & bits(ty, operand),
        "or" => bits(ty, 12) | bits(ty, operand),
        "xor" => bits(ty, 12) ^ bits(ty, operand),
        "max" => bits(ty, 12),
        "inc" => 13,
        "dec" => 11,
        _ => bits(ty, operand),
    }
}

#[test]
fn every_atomic_instruction_changes_its_cell_and_returns_the_old_value() {
    let mut expected: Vec<(&str, &str)> = Vec::new();
    // Each has five orderings, and each of those three scopes.
    for (ops, types) in [
        ("add sub and or xor exch", "u32 u64"),
        ("add sub and or xor exch", "i32 i64 f32 f64"),
        ("min max", "u32 u64"),
        ("min max", "i32 i64"),
        ("inc dec", "u32 u64 i32 i64"),
        ("cas", "u32 u64 i32 i64 f32 f64"),
    ] {
        expected.extend(ops.split(' ').flat_map(|op| types.split(' ').flat_map(move |ty| [(op, ty); 15])));
    }
    expected.extend([("store", "u64"); 18]);
    for on in load("basics") {
        let mut rows = on.gpu.zeros::<[u64; 2]>(2 * expected.len()).unwrap();
        on.launch("every_atomic", Grid::covering(1, 1), Args::new().pointer_mut(&mut rows));
        let rows = rows.to_vec().unwrap();
        assert_eq!(rows[expected.len()], [expected.len() as u64; 2]);
        for (i, (row, (op, ty))) in rows.iter().zip(&expected).enumerate() {
            assert_eq!(*row, [after(op, ty), bits(ty, 12)], "row {i}: {op} on {ty}");
        }
    }
}

#[test]
fn no_update_is_lost_under_contention() {
    for on in load("basics") {
        let (mut counters, mut per_block) =
            (on.gpu.zeros::<u64>(5).unwrap(), on.gpu.zeros::<[f64; 2]>(10).unwrap());
        let args = Args::new().pointer_mut(&mut counters).pointer_mut(&mut per_block);
        on.launch("contention", Grid::covering(1000, 100), args);
        let expected = [
            bits("f64", 999 * 500),
            bits("f64", -500),
            bits("i64", -999),
            bits("f32", 2000) << 32 | bits("f32", 1000),
            (1000 % 256) << 56 | 1000 << 32 | 3000,
        ];
        assert_eq!(counters.to_vec().unwrap(), expected);
        assert_eq!(per_block.to_vec().unwrap(), [[100.0, -100.0]; 10]);
    }
}
