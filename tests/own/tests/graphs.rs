//! Safe kernels in CUDA graphs.
#![forbid(unsafe_code)]

use crate::{assert_fails, assert_same, gpu, random};
use ironwarp::{Border, DType, Device, ErrorKind, Tensor, View, ViewMut};

#[test]
fn maps_and_stencils_are_recorded_and_rebound() {
    let Some(gpu) = gpu() else { return };
    let shape = [9, 40];
    let work = |gpu: &Device, x: &[View], out: &mut [ViewMut]| {
        let sum = own::add(gpu, x[0], x[1])?;
        own::laplace_into(gpu, &sum, Border::Wrap, &mut out[0])
    };
    let values = gpu.tensor((&random(2 * 9 * 40, |rng| rng.f32()), [2, 9, 40])).unwrap();
    let inputs = [0, 1].map(|index| gpu.tensor(&values.select(0, index).unwrap()).unwrap());
    let [example, mut replayed, mut eager] =
        [(); 3].map(|()| Tensor::zeros(&gpu, shape, DType::F32).unwrap());
    let graph = gpu.capture_rebindable(&[example.view(); 2], &[eager.view_mut().unwrap()], work).unwrap();
    let inputs = inputs.each_ref().map(Tensor::view);
    graph.launch(&gpu, &inputs, &mut [replayed.view_mut().unwrap()]).unwrap();
    work(&gpu, &inputs, &mut [eager.view_mut().unwrap()]).unwrap();
    assert_same(&replayed.to_vec::<f32>().unwrap(), &eager.to_vec().unwrap(), &gpu);

    // A reduction returns its result to the host.
    assert_fails(gpu.capture(|gpu| own::sum(gpu, &example)), ErrorKind::Unsupported, "cannot be captured");
}
