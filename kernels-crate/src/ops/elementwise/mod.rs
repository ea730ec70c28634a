//! Element-wise arithmetic and conversion.

mod transform;

macro_rules! map {
    ($name:ident; $T:ty) => {
        $crate::ops::elementwise::transform::map::<$T, { 16 / size_of::<$T>() }>
    };
}

macro_rules! convert {
    ($name:ident; $T:ty) => {{
        use $crate::ops::elementwise::transform::{convert, per_vector};
        convert::<
            $T,
            { per_vector::<$T, u8>() },
            { per_vector::<$T, u16>() },
            { per_vector::<$T, u32>() },
            { per_vector::<$T, u64>() },
        >
    }};
}

#[path = "../../../../host-crate/src/ops/elementwise/spec/mod.rs"]
pub mod spec;
