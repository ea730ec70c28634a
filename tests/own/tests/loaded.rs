//! Safe kernels that are run from their PTX alone, as another language runs them.

use crate::{assert_fails, devices, gpu};
use ironwarp::{
    DType, Device, ErrorKind, IntoView, IntoViewMut,
    generated::{NewTensor, Role, SafeKernel, Settings, Uniform},
};

fn load(name: &str) -> &'static SafeKernel {
    unsafe { SafeKernel::load(own::PTX) }.unwrap().iter().find(|kernel| kernel.name() == name).unwrap()
}

#[test]
fn the_ptx_tells_the_names_the_types_and_the_results() {
    let kernel = load("nearest");
    let parameters = kernel.instances()[0].parameters().iter();
    let described: Vec<_> =
        parameters.map(|own| (own.entry.role, &*own.entry.name, &*own.entry.ty.name)).collect();
    let expected = [
        (Role::Operand, "me", "Body"),
        (Role::Array, "all", "Body"),
        (Role::Uniform, "shift", "Body"),
        (Role::Result, "out_1", "Body"),
        (Role::Result, "out_2", "f32"),
    ];
    assert_eq!(described, expected);
    let (inputs, settings) = ([(&[0.0_f32; 12], [3, 4]).into_view().unwrap(); 2], Settings::default());
    let results = kernel.call(&inputs, &settings).unwrap().result_shapes(&inputs).unwrap();
    assert_eq!(results, [(DType::U64, vec![3, 2]), (DType::F32, vec![3])]);
}

#[test]
fn a_generic_kernel_runs_on_a_gpu_and_its_arguments_are_checked() {
    let inputs = [(&[4.0_f64, 9.0]).into_view().unwrap()];
    let run = |device: &Device, uniforms: Vec<Uniform>| {
        let (settings, mut result) = (Settings { uniforms, ..Settings::default() }, NewTensor::default());
        load("scaled_root").call(&inputs, &settings)?.produce(
            device,
            &inputs,
            &mut [],
            &mut [&mut result],
        )?;
        result.finish().to_vec::<f64>()
    };
    assert_fails(run(&Device::cpu(), vec![Uniform::new(2.0_f64)]), ErrorKind::WrongDevice, "needs a GPU");
    let Some(gpu) = gpu() else { return };
    assert_eq!(run(&gpu, vec![Uniform::new(2.0_f64)]).unwrap(), [4.0, 6.0]);
    assert_fails(run(&gpu, vec![Uniform::new(2.0_f32)]), ErrorKind::Mismatch, "its value has 4 bytes");
    assert_fails(run(&gpu, Vec::new()), ErrorKind::Mismatch, "takes 1 uniform values, not 0");
}

#[test]
fn a_selection_with_a_capacity_counts_the_values_that_it_drops() {
    for (device, capacity) in devices().iter().flat_map(|device| [0, 2, 6].map(|capacity| (device, capacity)))
    {
        let (uniforms, shape) = (vec![Uniform::new(3_u64)], Some(vec![10]));
        let settings = Settings { uniforms, shape, capacity: Some(capacity), ..Settings::default() };
        let (mut values, mut count) = ([99_u64; 6], [0_i64]);
        let outputs = [(&mut values[..capacity]).into_view_mut(), (&mut count, [0; 0]).into_view_mut()];
        let call = own::__multiples().unwrap().call(&[], &settings).unwrap();
        call.run(device, &[], &mut [], &mut outputs.map(Result::unwrap)).unwrap();
        let expected: Vec<u64> =
            (0..6).map(|i| if i < capacity.min(4) { 3 * i as u64 } else { 99 }).collect();
        assert_eq!((&values[..], count), (&expected[..], [4]), "{device}");
    }
}

#[test]
fn ptx_that_is_foreign_damaged_or_of_another_revision_is_refused() {
    let refuses = |ptx: &str, words| {
        assert_fails(unsafe { SafeKernel::load(ptx) }.map(drop), ErrorKind::InvalidPtx, words)
    };
    let (code, revision) =
        (".version 7.1\n.entry f() {}\n", load("add").instances()[0].description().revision);
    let described = |line: &str| format!("{code}// ironwarp crate k\n// ironwarp safe {line}\n");
    refuses(&described("f 1 map k f"), "this version");
    refuses(&described(&format!("f {revision} warp k f")), "#[warp]");
    refuses(&described("f"), "cannot read");
    refuses(&described(&format!("g {revision} map k g")), "describes the kernel `g`, but lacks its code");
    refuses("fn main() {}", "not PTX");
    refuses(code, "not written by `cargo ptx`");
    refuses(&format!("{code}// ironwarp crate k\n"), "no safe kernels");
    refuses(&own::PTX[..own::PTX.len() - 9], "middle of a line");
}

#[test]
fn a_reduction_merges_the_pieces_of_a_large_host_input_on_the_gpu() {
    let Some(gpu) = gpu() else { return };
    let (bytes, settings, mut result) = (vec![3_u8; 5 << 20], Settings::default(), NewTensor::default());
    let inputs = [(&bytes).into_view().unwrap()];
    load("total")
        .call(&inputs, &settings)
        .unwrap()
        .produce(&gpu, &inputs, &mut [], &mut [&mut result])
        .unwrap();
    assert_eq!(result.finish().to_vec::<u64>().unwrap(), [15 << 20]);
}
