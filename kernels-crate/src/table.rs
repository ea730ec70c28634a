//! Turns an operation's table of kernels into the kernels themselves.
//!
//! The host reads the same table with a macro of the same name, in `runtime/kernel.rs`, which describes its form.
//! Here a family's `body` is a macro of the operation's `mod.rs`. Given a kernel's name and key, it yields the
//! function that the kernel runs, which takes a `Global<u8>` for each pointer and a reference to the arguments.

/// The types that a key can name.
pub mod types {
    pub type U8 = u8;
    pub type U16 = u16;
    pub type I16 = i16;
    pub type I32 = i32;
    pub type U32 = u32;
    pub type I64 = i64;
    pub type F16 = crate::float16::f16;
    pub type F32 = f32;
    pub type F64 = f64;
}

macro_rules! kernel_table {
    ($(
        $(#[$call_doc:meta])*
        $call:ident $parameters:tt {$(
            $(#[$family_doc:meta])*
            $family:ident: $key_type:ty = $body:ident, for $arch:literal {
                $($name:ident($($key:tt)*))*
            }
        )*}
    )*) => {
        #[allow(unused_imports, reason = "not every table has types in its keys")]
        use $crate::table::types::*;

        $($($(
            #[cfg(feature = $arch)]
            kernel_table!(@kernel $name $parameters $body!($name; $($key)*));
        )*)*)*
    };
    (@kernel $name:ident($($pointer:ident),*; $args:ty) $body:expr) => {
        #[cuda_std::kernel]
        pub unsafe fn $name($($pointer: *mut u8,)* args: $args) {
            ($body)($($crate::simt::Global::new($pointer),)* &args)
        }
    };
}
