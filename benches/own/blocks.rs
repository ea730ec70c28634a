//! Block kernels in safe Rust, beside the same in CUDA C, which must give the same bits, and beside torch's softmax.

use crate::{
    report::{measure::noise, nvcc::nvcc, peers::Peers, table::Table},
    row, time,
};
use anyhow::{Result, ensure};
use ironwarp::{Args, Buffer, DType, Device, Grid, Module, Tensor};
use own_kernels::softmax::SHORT_ROW;

const GOAL: Option<f64> = Some(1.05);
const THREADS: [usize; 3] = [256, 1, 1];
const PRODUCT_SIDE: usize = 4096;
const TRANSPOSE_SIDE: usize = 8192;
const BODIES: usize = 1 << 16;
const SOFTMAX_ROWS: usize = 1 << 16;

pub fn rows(gpu: &Device, table: &mut Table) -> Result<()> {
    let peers = gpu.load_ptx(&nvcc(include_str!("blocks.cu"), false)?)?;
    let mut pairs = Pairs { gpu, peers, table };
    pairs.products()?;
    pairs.transpose()?;
    pairs.n_body()?;
    softmax(gpu, table)
}

struct Pairs<'a> {
    gpu: &'a Device,
    peers: Module,
    table: &'a mut Table,
}

impl Pairs<'_> {
    /// The peer `name` takes `inputs` and then an output of `len` floats.
    fn compare<'i>(
        &mut self,
        (case, name, len): (&str, &str, usize),
        own: impl Fn(&mut Buffer<f32>) -> ironwarp::Result<()>,
        ([across, down], inputs): ([usize; 2], impl Fn() -> Args<'i>),
    ) -> Result<()> {
        let (gpu, peer, grid) = (self.gpu, self.peers.kernel(name)?, Grid::new([across, down, 1], THREADS));
        let [mut ours, mut theirs] = [gpu.zeros::<f32>(len)?, gpu.zeros(len)?];
        let own = time(gpu, |_| own(&mut ours))?;
        // SAFETY: these are the peer's arguments.
        let cuda = time(gpu, |_| unsafe { gpu.launch(&peer, grid, inputs().pointer_mut(&mut theirs)) })?;
        ensure!(ours.to_vec()? == theirs.to_vec()?, "the two forms of {name} differ");
        row(self.table, case, own, ("CUDA C", cuda), GOAL);
        Ok(())
    }

    fn products(&mut self) -> Result<()> {
        let (gpu, side, shape, len) =
            (self.gpu, PRODUCT_SIDE, [PRODUCT_SIDE; 2], PRODUCT_SIDE * PRODUCT_SIDE);
        let numbers = noise::<f32>(2 * len)?;
        let (a, b) = (gpu.upload(&numbers[..len])?, gpu.upload(&numbers[len..])?);
        let inputs = || Args::new().pointer(&a).pointer(&b).value(side as i32);
        self.compare(
            ("Tiled matrix product, 4096x4096 f32", "tiled_product", len),
            |out| own::tiled_product_into(gpu, (&a, shape), (&b, shape), (out, shape)),
            ([side / 16; 2], inputs),
        )?;
        self.compare(
            ("The same, with 8x4 sums in each thread", "register_tiled_product", len),
            |out| own::register_tiled_product_into(gpu, (&a, shape), (&b, shape), (out, shape)),
            ([side / 64, side / 128], inputs),
        )
    }

    fn transpose(&mut self) -> Result<()> {
        let (gpu, side, shape) = (self.gpu, TRANSPOSE_SIDE, [TRANSPOSE_SIDE; 2]);
        let matrix = gpu.upload(&noise::<f32>(side * side)?)?;
        self.compare(
            ("Transpose, 8192x8192 f32", "transpose", side * side),
            |out| own::transpose_into(gpu, (&matrix, shape), (out, shape)),
            ([side / 32; 2], || Args::new().pointer(&matrix).value(side as i32)),
        )
    }

    fn n_body(&mut self) -> Result<()> {
        let gpu = self.gpu;
        let bodies = gpu.upload(&noise::<f32>(4 * BODIES)?)?;
        self.compare(
            ("n-body with shared tiles, 65,536 bodies", "tiled_pull", 3 * BODIES),
            |out| own::tiled_pull_into(gpu, (&bodies, [BODIES, 4]), (out, [BODIES, 3])),
            ([BODIES / THREADS[0], 1], || Args::new().pointer(&bodies).value(BODIES as i32)),
        )
    }
}

/// Even the smallest input is larger than the L2 cache.
fn softmax(gpu: &Device, table: &mut Table) -> Result<()> {
    let torch = Peers::measure(&["softmax"])?;
    for columns in [1000, 4096] {
        let shape = [SOFTMAX_ROWS, columns];
        let levels = gpu.tensor((&noise::<u8>(SOFTMAX_ROWS * columns)?, shape))?;
        for dtype in [DType::F16, DType::F32] {
            let (scores, mut out) = (levels.convert(dtype)?, Tensor::zeros(gpu, shape, dtype)?);
            let own = time(gpu, |_| match columns {
                ..=SHORT_ROW => own::warp_softmax_into(gpu, &scores, &mut out),
                _ => own::block_softmax_into(gpu, &scores, &mut out),
            })?;
            let total: f64 = out.convert(DType::F32)?.sum(..)?.scalar()?;
            ensure!(
                (total / SOFTMAX_ROWS as f64 - 1.0).abs() < 1e-3,
                "the rows of a softmax do not sum to 1"
            );
            let theirs = torch.time(&format!("softmax {columns} {dtype}"))?;
            row(
                table,
                &format!("Softmax, 2^16 rows of {columns} {dtype}"),
                own,
                ("torch", theirs),
                Some(1.0),
            );
        }
    }
    Ok(())
}
