//! The grammar. A template is Rust in which `@` is the name of a scalar type `T`, and `$` and a letter is a hole.
//!
//! | Hole | Is filled with |
//! |---|---|
//! | `$T`, `$K` | An expression of `T`; a literal of `T` |
//! | `$B`, `$S`, `$U` | An expression of `bool`; of `u32`; of `usize` |
//! | `$I`, `$F` | An expression of any integer type; of either float type |
//! | `$A`, `$O`, `$E`, `$R` | An array of `T`; an `Option<T>`; a `Shape`; a `Record` |
//! | `$N` | A number from 1 to 4 |
//! | `$x`, `$y`, `$p` | A `T` that may use `x: T`; one that may use `y: T` too; a `bool` that may use `x: T` |
//! | `$V`, `$W` | In a statement, the variable of `T` or the array of `T` that it changes |
//! | `$Z`, `$z` | A nested statement; one that may use `x: T` |

/// For every scalar type.
pub const ANY: &[&str] = &[
    "(if $B { $T } else { $T })",
    "[$T, $T][$B as usize]",
    "choose($B, $T, $T)",
    "(match $I & 7 { 0 => $T, 1 | 5 => $K, 2..=3 => $T, _ => $K })",
    "(match $I as u8 % 6 { 0 => $K, 1 => $K, 2 => $K, 3 => $K, 4 => $K, _ => $K })",
    "({ let a = $A; a[$U % a.len()] })",
    "({ let a = $A; a[a.len() - 1 - $B as usize] })",
    "$A.get($I as usize).copied().unwrap_or($T)",
    "$A.iter().copied().rev().nth($U & 3).unwrap_or($K)",
    "$A.iter().copied().fold($T, |x, y| $y)",
    "$A.iter().copied().step_by($N).map(|x| $x).last().unwrap_or($K)",
    "$A.iter().copied().find(|&x| $p).unwrap_or($K)",
    "$A.iter().copied().chain($O).skip($U % 3).reduce(|x, y| $y).unwrap_or($K)",
    "$A.iter().copied().zip($A).map(|(x, y)| $y).nth($N).unwrap_or($K)",
    "$A.windows(2).map(|w| { let (x, y) = (w[0], w[1]); $y }).next_back().unwrap_or($K)",
    "$A.chunks($N).map(|c| c[c.len() - 1]).fold($K, |x, y| $y)",
    "$O.unwrap_or($T)",
    "$O.map_or($T, |x| $x)",
    "(match $O { Some(x) if $p => $x, Some(x) => x, None => $K })",
];

/// Also for every scalar type: addresses from narrow indices, some of which wrap before they are widened.
pub const LOOKUP: &[&str] = &[
    "TABLE_@[$I as u8 as usize]",
    "TABLE_@[($I as i8 as isize + 128) as usize]",
    "TABLE_@[100 - $B as usize]",
    "TABLE_@[100 + $N * $B as usize]",
    "TABLE_@[($U & 63) + 8 - $B as usize]",
    "TABLE_@[($I as u8 >> 4) as usize * 16 + ($S & 15) as usize]",
    "TABLE_@[($I as u8).wrapping_add(250 + $N) as usize]",
    "TABLE_@[(($I as i8).wrapping_mul($N) as isize + 128) as usize]",
    "TABLE_@[($I as i32).wrapping_add(i32::MAX - $N) as usize % 256]",
    "TABLE_@[128..][($I as i8 >> 1).unsigned_abs() as usize + $B as usize]",
];

pub const NUMBER: &[&str] = &[
    "($I as @)",
    "($I as @)",
    "($I as @)",
    "($F as @)",
    "(match $E { Shape::Empty => $K, Shape::Byte(b) => b as @, Shape::Pair(s, true) => s as @, Shape::Pair(..) => $T, Shape::Real(r) => r as @, Shape::Wide { low, high } => (high >> (low & 63)) as @ })",
    "($R.short as @)",
    "($R.real as @)",
    "($R.bytes[$U % 3] as @)",
    "($A.iter().filter(|&&x| $p).count() as @)",
    "($A.iter().position(|&x| $p).unwrap_or(9) as @)",
    "($A.iter().take_while(|&&x| $p).count() as @)",
];

pub const INTEGER: &[&str] = &[
    "$T.wrapping_add($T)",
    "$T.wrapping_add($K)",
    "$T.wrapping_sub($T)",
    "$T.wrapping_mul($T)",
    "$T.wrapping_mul($K).wrapping_add($T)",
    "$T.wrapping_neg()",
    "$T.wrapping_pow($S & 7)",
    "($T & $T)",
    "($T & $K)",
    "($T | $T)",
    "($T ^ $T)",
    "(!$T)",
    "($T << $N)",
    "($T >> $N)",
    "($T >> (@::BITS - $N))",
    "$T.wrapping_shl($S)",
    "$T.wrapping_shr($S)",
    "$T.unbounded_shl($S & 255)",
    "$T.unbounded_shr($S & 255)",
    "($T.wrapping_shr($S) & ((1 as @) << ($S % 7)) - 1)",
    "($T >> ($S % @::BITS) & 15)",
    "$T.rotate_left($S)",
    "$T.rotate_right($N)",
    "$T.saturating_add($T)",
    "$T.saturating_sub($T)",
    "$T.saturating_mul($T)",
    "$T.checked_div($T).unwrap_or($K)",
    "$T.checked_div($K).unwrap_or($K)",
    "$T.checked_rem($T).unwrap_or($K)",
    "$T.checked_rem_euclid($K).unwrap_or($K)",
    "$T.checked_div_euclid($T).unwrap_or($K)",
    "$T.min($T)",
    "$T.max($T)",
    "$T.clamp(1, 100)",
    "$T.midpoint($T)",
    "$T.swap_bytes()",
    "$T.reverse_bits()",
    "($T.abs_diff($T) as @)",
    "($T.count_ones() as @)",
    "($T.leading_zeros() as @)",
    "($T.trailing_zeros() as @)",
    "($T.checked_ilog2().unwrap_or(3) as @)",
    "(($T as i128).wrapping_mul($T as i128).wrapping_shr(@::BITS) as @)",
    "(($T as i64).wrapping_mul($T as i64).wrapping_shr($S) as @)",
    "($T.cmp(&$T) as @)",
    "($B as @)",
    "(0 as @).wrapping_sub($B as @)",
    "($R.level as @)",
    "(plain_f32($F as f32).to_bits() as @)",
    "(plain_f64($F as f64).to_bits() as @)",
    "(char::from_u32($S >> 11).map_or(0, |c| c.to_ascii_uppercase() as u32 + c.len_utf8() as u32) as @)",
    "($I.to_le_bytes()[0] as @)",
    "({ let b = $I.to_be_bytes(); b[$U % b.len()] as @ })",
    "@::from_le_bytes($T.to_be_bytes().map(|b| b.wrapping_add($I as u8)))",
    "@::from_ne_bytes({ let (a, b) = ($T.to_ne_bytes(), $T.to_ne_bytes()); core::array::from_fn(|i| a[i].max(b[i])) })",
    "@::from_ne_bytes(core::array::from_fn(|i| ($I as i8 >> (i % 8)) as u8))",
    "$A.iter().copied().max().unwrap_or(0)",
    "$A.iter().copied().min_by_key(|&x| $x).unwrap_or(0)",
    "$A.iter().enumerate().fold($K, |s, (i, &x)| s.wrapping_add(x.wrapping_mul(i as @)))",
    "($A.iter().map(|&x| x as i16 as i32).sum::<i32>() as @)",
    "($A[..].cmp(&$A[..]) as @)",
    "({ let mut a = $A; a.sort_unstable(); a.partition_point(|&x| x < $T) as @ })",
    "({ let mut a = $A; let i = $U % a.len(); *a.select_nth_unstable(i).1 })",
    "(0..$I as u8 % 9).fold($T, |x, i| { let y = i as @; $y })",
];

pub const SIGNED: &[&str] = &[
    "$T.wrapping_abs()",
    "$T.saturating_abs()",
    "$T.saturating_neg()",
    "$T.signum()",
    "($T.unsigned_abs() as @)",
    "$T.checked_isqrt().unwrap_or(-1)",
];

pub const UNSIGNED: &[&str] = &[
    "$T.isqrt()",
    "$T.div_ceil($T | 1)",
    "$T.checked_next_power_of_two().unwrap_or(0)",
    "$T.checked_next_multiple_of($T).unwrap_or(0)",
    "$T.carrying_mul($T, $T).1",
    "$T.carrying_add($T, $B).0",
];

/// Only what IEEE 754 defines exactly. Adding 0.0 removes the sign of a zero where Rust leaves that open.
pub const FLOAT: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $T)",
    "($T * $T + $T)",
    "($T / $T)",
    "($T / $K)",
    "($T % $T)",
    "(-$T)",
    "$T.abs()",
    "$T.sqrt()",
    "$T.recip()",
    "$T.floor()",
    "$T.ceil()",
    "$T.trunc()",
    "$T.round()",
    "$T.fract()",
    "$T.signum()",
    "$T.mul_add($T, $T)",
    "$T.rem_euclid($T)",
    "$T.div_euclid($T)",
    "$T.copysign(plain_@($T))",
    "($T.min($T) + 0.0)",
    "($T.max($T) + 0.0)",
    "$T.clamp(-2.5, 100.0)",
    "$T.next_up()",
    "quiet_@(@::from_bits($I as _))",
    "($I as i16 as @ / 8.0)",
    "$A.iter().sum::<@>()",
    "$A.into_iter().map(plain_@).max_by(@::total_cmp).unwrap_or(0.0)",
];

/// Here `T` is the type of the operands, and the result is a `bool`.
pub const TEST_OF_ANY: &[&str] = &[
    "($T == $T)",
    "($T != $K)",
    "($T < $T)",
    "($T <= $T)",
    "($T > $K)",
    "($T >= $T)",
    "($B & $B)",
    "($B | $B)",
    "($B ^ $B)",
    "($B && $B)",
    "($B || $B)",
    "(!$B)",
    "(!$B)",
    "($K..$T).contains(&$T)",
    "$T.partial_cmp(&$T).is_some_and(|order| order.is_le())",
    "$A.contains(&$T)",
    "$A.is_sorted()",
    "$A.starts_with(&[$T])",
    "($A[..2] == $A[..2])",
    "$A.iter().any(|&x| $p)",
    "$A.iter().all(|&x| $p)",
    "($O < $O)",
    "($E == $E)",
    "($E < $E)",
    "($R <= $R)",
    "$R.flag",
];

pub const TEST_OF_INTEGER: &[&str] = &[
    "($T & $K == 0)",
    "($T & 1 != 0)",
    "$T.overflowing_add($T).1",
    "$T.overflowing_sub($T).1",
    "$T.overflowing_mul($T).1",
    "matches!($T, 0 | 3 | 4 | 9 | 20..=33)",
];

pub const TEST_OF_FLOAT: &[&str] = &[
    "$T.is_nan()",
    "$T.is_finite()",
    "$T.is_normal()",
    "$T.is_subnormal()",
    "plain_@($T).is_sign_negative()",
];

pub const ARRAY: &[&str] = &[
    "[$T, $T]",
    "[$T, $K, $T]",
    "[$T, $T, $T, $T]",
    "[$T; 5]",
    "core::array::from_fn::<@, 7, _>(|i| TABLE_@[i * $N + ($U & 127)])",
    "core::array::from_fn::<@, 8, _>(|i| TABLE_@[i + ($U & 31) * 4])",
    "core::array::from_fn::<@, 25, _>(|i| TABLE_@[($U & 63) + i])",
    "$A.map(|x| $x)",
    "({ let a = $A; choose($B, a, a.map(|x| $x)) })",
];

pub const OPTION: &[&str] = &[
    "$B.then_some($T)",
    "$O.filter(|&x| $p)",
    "$O.xor($O)",
    "$O.zip($O).map(|(x, y)| $y)",
    "choose($B, $O, None)",
];

pub const OPTION_OF_INTEGER: &[&str] = &[
    "$T.checked_add($T)",
    "$T.checked_sub($T)",
    "$T.checked_mul($T)",
    "$T.checked_shl($S)",
    "@::try_from($I).ok()",
];

pub const SHAPE: &[&str] = &[
    "Shape::Empty",
    "Shape::Byte($I as u8)",
    "Shape::Pair($I as i16, $B)",
    "Shape::Real($F as f32)",
    "(Shape::Wide { low: $I as u8, high: $I as i64 })",
    "(if $B { $E } else { $E })",
    "[$E, $E, $E][$U % 3]",
    "choose($B, $E, $E)",
];

pub const RECORD: &[&str] = &[
    "(Record { flag: $B, bytes: [$I as u8, 7, $I as u8], short: $I as i16, level: [Level::Low, Level::Middle, Level::High][$U % 3], real: $F as f64 })",
    "(Record { short: $I as i16, ..$R })",
    "choose($B, $R, $R)",
];

pub const ASSIGNMENT: &[&str] = &[
    "$V = $T;",
    "if $B { $V = $T; }",
    "if $B { $Z $Z } else { $Z }",
    "match $I as u8 % 5 { 0 => { $Z } 1 | 3 => { $Z } 2 => { $Z } _ => {} }",
    "if let Some(x) = $O { $V = $x; }",
    "for x in $A { if $p { continue; } $z }",
    "for x in $A { $z if $p { break; } }",
    "for _ in 0..$I as u8 % 7 { $Z $V = $T; }",
    "{ let mut turns = 0; while turns < 6 && $B { turns += 1; $Z } }",
];

pub const ARRAY_CHANGE: &[&str] = &[
    "{ let i = $U % $W.len(); $W[i] = $T; }",
    "{ let (i, j) = ($U % $W.len(), $U % $W.len()); $W.swap(i, j); }",
    "{ let i = $U % $W.len(); $W[i..].reverse(); }",
    "{ let i = $U % $W.len(); $W.rotate_left(i); }",
    "{ let (i, x) = ($U % $W.len(), $T); $W[..i].fill(x); }",
    "{ let (n, i) = ($W.len(), $U % $W.len()); $W.copy_within(i.., 0); $W.copy_within(..n - 1, 1); }",
    "{ let (i, a) = ($U % $W.len(), $A); let n = a.len().min($W.len() - i); $W[i..][..n].copy_from_slice(&a[..n]); }",
    "{ let n = $W.len() / 2; let (a, b) = $W.split_at_mut(n); a.swap_with_slice(&mut b[..n]); }",
    "for i in 1..$W.len() { let (x, y) = ($W[i - 1], $W[i]); $W[i] = $y; }",
    "for i in (0..$W.len()).rev().step_by($N) { let x = $W[i]; $W[i / 2] = $x; }",
    "for i in 1..$W.len() { let mut j = i; while j > 0 && $W[j] < $W[j - 1] { $W.swap(j, j - 1); j -= 1; } }",
];

pub const INTEGER_ARRAY_CHANGE: &[&str] = &["$W.sort_unstable();"];

/// How a variable `x` changes between two copies of an expression.
pub const INTEGER_STEP: &[&str] =
    &["!x", "x.wrapping_add(1)", "x.wrapping_sub($K)", "x.wrapping_mul($N)", "x ^ 1"];
