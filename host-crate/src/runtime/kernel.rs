//! The library's kernels as typed constants.
//!
//! Each operation lists its kernels once, in a `kernel_table!` in its `spec` module, which the `kernels` crate
//! compiles too:
//!
//! ```text
//! kernel_table! {
//!     MapCall(a, b, out; MapArgs) {                         // the parameters: any pointers, then one struct
//!         MAP: DType = map, for "sm_75" {                   // a family: its key, body and oldest GPU
//!             map_u8(U8) map_f32(F32)                       // its kernels: a name and a key each
//!         }
//!     }
//! }
//! ```
//!
//! On this side that makes a struct `MapCall`, with a field for each parameter, and a [`Family`] `MAP` whose kernels
//! can be launched only with such a struct. A kernel whose PTX is missing does not compile.

use std::{ffi::c_void, fmt::Debug, marker::PhantomData, ptr};

/// The parameters of a launch.
pub trait Call {
    /// The struct that is the last parameter. The others are addresses.
    type Args: Copy + Debug;

    /// A pointer to each parameter, in order, which is how the driver takes them.
    fn parameters(&self) -> impl AsRef<[*mut c_void]>;
}

/// One of [`Call::parameters`].
pub fn parameter<T>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}

/// A kernel that takes the parameters `C`.
pub struct BuiltinKernel<C> {
    pub name: &'static str,
    /// Its PTX module, compressed by the build script.
    pub deflated_ptx: &'static [u8],
    pub call: PhantomData<fn(C)>,
}

/// The variants of one kernel, told apart by a key.
pub struct Family<K: 'static, C: 'static>(pub &'static [(K, BuiltinKernel<C>)]);

impl<K: PartialEq + Debug, C> Family<K, C> {
    /// The variant for `key`, if there is one.
    pub fn find(&self, key: K) -> Option<&'static BuiltinKernel<C>> {
        self.0.iter().find(|(own, _)| *own == key).map(|(_, kernel)| kernel)
    }

    /// The variant for `key`, in a family that has one for every key that a caller can hold.
    pub fn get(&self, key: K) -> &'static BuiltinKernel<C>
    where
        K: Copy,
    {
        self.find(key).unwrap_or_else(|| panic!("the table has no kernel for {key:?}"))
    }
}

macro_rules! kernel_table {
    ($(
        $(#[$call_doc:meta])*
        $call:ident($($pointer:ident),*; $args:ty) {$(
            $(#[$family_doc:meta])*
            $family:ident: $key_type:ty = $body:ident, for $arch:literal {
                $($name:ident $key:tt)*
            }
        )*}
    )*) => {
        #[allow(unused_imports, reason = "not every table has types in its keys")]
        use $crate::spec::number::DType::{self, *};

        $(
            $(#[$call_doc])*
            pub struct $call {
                $(pub $pointer: u64,)*
                pub args: $args,
            }

            impl $crate::runtime::Call for $call {
                type Args = $args;

                fn parameters(&self) -> impl AsRef<[*mut std::ffi::c_void]> {
                    [$($crate::runtime::parameter(&self.$pointer),)* $crate::runtime::parameter(&self.args)]
                }
            }

            $(
                $(#[$family_doc])*
                #[allow(unused_parens, reason = "a key of one part is written like the others")]
                pub static $family: $crate::runtime::Family<$key_type, $call> = $crate::runtime::Family(&[$((
                    $key,
                    $crate::runtime::BuiltinKernel {
                        name: stringify!($name),
                        #[cfg(feature = "cuda")]
                        deflated_ptx: include_bytes!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".deflated")),
                        #[cfg(not(feature = "cuda"))]
                        deflated_ptx: &[],
                        call: std::marker::PhantomData,
                    },
                )),*]);
            )*
        )*
    };
}
