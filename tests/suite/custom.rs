//! Loading and launching PTX that is not the library's own.

mod atomics;
mod basics;
mod examples;
mod generated;
#[cfg(unix)]
mod maths;
mod output;

use crate::{
    support::{assert_fails, gpus},
    test_ptx,
};
use ironwarp::{Args, Device, ErrorKind, Grid, Module};

/// A module on a GPU.
struct Loaded {
    gpu: Device,
    module: Module,
}

impl Loaded {
    #[track_caller]
    fn launch(&self, name: &str, grid: Grid, args: Args) {
        unsafe { self.gpu.launch(&self.module.kernel(name).unwrap(), grid, args) }.unwrap()
    }
}

/// The examples' PTX, or a module of `tests/kernels`, on each GPU.
fn load(name: &'static str) -> Vec<Loaded> {
    let ptx = || match name {
        "examples" => include_str!("../../host-crate/examples/kernels.ptx").to_owned(),
        _ => test_ptx::get(name),
    };
    gpus().into_iter().map(|gpu| Loaded { module: gpu.load_ptx(&ptx()).unwrap(), gpu }).collect()
}

const STORE: &str = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry store(.param .u64 to, .param .u32 value) {
    .reg .b64 %a; .reg .b32 %v; ld.param.u64 %a, [to]; ld.param.u32 %v, [value]; st.u32 [%a], %v; ret; }";

#[test]
fn a_launch_is_checked_before_it_runs() {
    assert_fails(Device::cpu().load_ptx(STORE), ErrorKind::WrongDevice, "needs a GPU");
    for gpu in gpus() {
        assert_fails(gpu.load_ptx(&STORE.replace("ret;", "nonsense;")), ErrorKind::InvalidPtx, "nonsense");
        let module = gpu.load_ptx(STORE).unwrap();
        assert_fails(module.kernel("load"), ErrorKind::InvalidArgument, "it has: store");
        let (kernel, one, mut out) =
            (module.kernel("store").unwrap(), Grid::covering(1, 1), gpu.zeros::<u32>(1).unwrap());
        let launch = |grid: Grid, args: Args| unsafe { gpu.launch(&kernel, grid, args) };
        assert_fails(
            launch(one, Args::new().pointer_mut(&mut out)),
            ErrorKind::Mismatch,
            "takes 2 arguments",
        );
        assert_fails(launch(one, Args::new().slice(&out)), ErrorKind::Mismatch, "has 4 bytes, not 8");
        assert_fails(
            launch(one, Args::new().pointer_mut(&mut [0_u32]).value(7)),
            ErrorKind::WrongDevice,
            "upload",
        );
        for grid in
            [Grid::new([1; 3], [64, 64, 1]), Grid::new([1, 65536, 1], [1; 3]), one.with_shared_bytes(1 << 20)]
        {
            assert_fails(launch(grid, Args::new().pointer_mut(&mut out).value(7)), ErrorKind::TooLarge, "");
        }
        launch(Grid::covering(1, kernel.block_size(0).unwrap()), Args::new().pointer_mut(&mut out).value(7))
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), [7]);
    }
}
