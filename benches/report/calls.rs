//! The host time of small calls and of graph launches, beside the driver's own cost of a launch.

use crate::{
    median,
    table::{Table, micros, verdict},
    wall_time,
};
use anyhow::{Result, ensure};
use ironwarp::{DType, Device, Filter, Image, ImageMut, Layout, Tensor, View, ViewMut};
use std::{ffi::c_void, ptr};

const EMPTY_KERNEL: &std::ffi::CStr =
    c".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }";

/// The host time of `call`. Each round starts on an idle GPU, and is too short to fill the driver's queue.
fn host_time(gpu: &Device, calls: usize, mut call: impl FnMut() -> ironwarp::Result<()>) -> Result<f64> {
    let round = |_| gpu.synchronize().map_err(Into::into).and_then(|()| wall_time(calls, || Ok(call()?)));
    Ok(median((0..15).map(round).collect::<Result<_>>()?))
}

/// `cuLaunchKernel` alone, of a kernel that has no parameters and does nothing.
fn bare_launch(gpu: &Device, stream: *mut c_void) -> Result<f64> {
    type Handle = *mut c_void;
    type Launch =
        unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, usize, usize) -> u32;
    let (driver, mut module, mut kernel) =
        (ironwarp::system::driver::open()?, ptr::null_mut(), ptr::null_mut());
    // SAFETY: these are the driver's signatures, and the GPU's context is current on this thread.
    unsafe {
        let load = driver.get::<unsafe extern "C" fn(&mut Handle, *const u8) -> u32>("cuModuleLoadData")?;
        let find = driver
            .get::<unsafe extern "C" fn(&mut Handle, Handle, *const u8) -> u32>("cuModuleGetFunction")?;
        ensure!(load(&mut module, EMPTY_KERNEL.as_ptr().cast()) == 0, "the empty kernel does not compile");
        ensure!(find(&mut kernel, module, c"empty".as_ptr().cast()) == 0, "the empty kernel is missing");
        let (launch, mut failures) = (*driver.get::<Launch>("cuLaunchKernel")?, 0);
        let time = host_time(gpu, 200, || {
            failures |= launch(kernel, 1, 1, 1, 256, 1, 1, 0, stream, 0, 0);
            Ok(())
        });
        ensure!(failures == 0, "the empty kernel does not launch");
        time
    }
}

/// Ten launches: a scaling, and then blurs and sums in turn.
fn chain(gpu: &Device, blur: &Filter, x: View, out: &mut ViewMut) -> ironwarp::Result<()> {
    let mut image = (gpu.expr(x) * 0.5).eval::<f32>()?;
    for _ in 0..4 {
        let blurred = image.filter(blur)?;
        image = blurred.add(&blurred)?;
    }
    image.filter_into(blur, out)
}

pub fn table(gpu: &Device) -> Result<Table> {
    let mut table = Table::on_gpu(gpu, "Microseconds of host time for one call", "Case | ironwarp | Goal");
    let mut row = |case: &str, time: f64, goal: Option<f64>| {
        let time = verdict(micros(time), goal.is_none_or(|goal| time <= goal));
        table.row(&[&case, &time, &goal.map_or(String::new(), |goal| goal.to_string())]);
    };
    let (blur, other) = (Filter::gaussian(2.0)?, gpu.stream()?);
    let handle = other.raw_stream().unwrap_or_default();
    row("The driver's `cuLaunchKernel` alone, of an empty kernel", bare_launch(&other, handle)?, None);

    let (x, mut out, layout) = (gpu.zeros::<u8>(4096)?, gpu.zeros::<u8>(4096)?, Layout::new(32, 32, 4));
    row("A small add of buffers", host_time(gpu, 200, || gpu.add(&x, &x, &mut out))?, Some(3.0));
    let filter = || gpu.filter(Image::new(&x, layout)?, ImageMut::new(&mut out, layout)?, &blur);
    row("A small blur of a buffer", host_time(gpu, 200, filter)?, Some(3.0));
    // SAFETY: `other` outlives both.
    let (foreign, for_calls) = unsafe { (gpu.stream_from_raw(handle)?, gpu.stream_for_calls(handle)?) };
    for (case, device) in [
        ("A small add of tensors, with a new result", gpu),
        ("The same on another library's stream", &foreign),
        ("The same with `stream_for_calls`", &for_calls),
    ] {
        let x = Tensor::zeros(device, [64, 64], DType::F32)?;
        row(case, host_time(device, 200, || x.add(&x).map(drop))?, None);
    }

    let image = || Tensor::zeros(gpu, [512, 512], DType::F32);
    let (inputs, mut outputs) = ([image()?, image()?], [image()?, image()?]);
    let eager = || chain(gpu, &blur, inputs[0].view(), &mut outputs[0].view_mut()?);
    row("Ten operations on 512x512 f32, one by one", host_time(gpu, 50, eager)?, None);
    let record = |gpu: &Device, x: &[View], out: &mut [ViewMut]| chain(gpu, &blur, x[0], &mut out[0]);
    let graph = gpu.capture_rebindable(&[inputs[0].view()], &[outputs[0].view_mut()?], record)?;
    for (case, input_count, output_count) in [
        ("The same as a graph", 1, 1),
        ("The graph, with another output each time", 1, 2),
        ("The graph, with another input and output each time", 2, 2),
    ] {
        let mut turn = 0;
        let launch = || {
            turn += 1;
            graph.launch(
                gpu,
                &[inputs[turn % input_count].view()],
                &mut [outputs[turn % output_count].view_mut()?],
            )
        };
        row(case, host_time(gpu, 50, launch)?, Some(7.0));
    }
    Ok(table)
}
