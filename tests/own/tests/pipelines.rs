//! Safe kernels as steps of a pipeline.
#![forbid(unsafe_code)]

use crate::{assert_fails, assert_same, devices, random};
use ironwarp::{
    Border, DType, Device, ErrorKind, IntoView, Pipeline, Result, Tensor, View, arguments, f16,
    pipeline::{NumberKind, Plan, Value},
};
use own::steps;
use own_kernels::general::Body;

fn plan<const N: usize>(
    inputs: [(&[usize], DType); N],
    build: impl FnOnce(&mut Pipeline, [Value; N]) -> Result<Vec<Value>>,
) -> Plan {
    let mut pipeline = Pipeline::new();
    let inputs = inputs.map(|(shape, dtype)| pipeline.input(shape, dtype).unwrap());
    let outputs = build(&mut pipeline, inputs).unwrap();
    pipeline.finish(&outputs).unwrap()
}

/// The results of a replay of the recorded plan, which on a GPU must be a graph's.
fn replayed(plan: &Plan, device: &Device, inputs: &[View]) -> Vec<Tensor> {
    let plan = plan.recorded();
    plan.run(device, inputs).unwrap();
    let results = plan.run(device, inputs).unwrap();
    assert_eq!(plan.graphs(), usize::from(device.gpu_info().is_some()), "{device}");
    results
}

/// The first output, computed in parts of about `bytes`, and the number of parts.
fn streamed(plan: &Plan, device: &Device, input: View, bytes: usize) -> (Vec<f32>, usize) {
    let mut parts: Vec<Vec<f32>> = Vec::new();
    let write = |outputs: &[View]| {
        parts.push(Device::cpu().tensor(outputs[0])?.to_vec()?);
        Result::Ok(())
    };
    plan.stream(device, bytes, |_, rows, part| Device::cpu().copy_view(input.slice(0, rows)?, part), write)
        .unwrap();
    (parts.concat(), parts.len())
}

#[test]
fn maps_stencils_and_reductions_mix_with_operations_in_one_graph() {
    let plan = plan([(&[9, 40], DType::F32)], |pipeline, [image]| {
        let mut field = pipeline.apply("median", &[image], &arguments!(size = 3))?;
        for _ in 0..4 {
            let change = steps::laplace(pipeline, field, Border::Wrap)?;
            field = steps::add(pipeline, field, change)?;
        }
        steps::scaled_root(pipeline, field, 2.0_f32)?;
        Ok(vec![field, steps::sum(pipeline, field)?])
    });
    // The unused root is left out, and the eight intermediate arrays share three slots.
    assert_eq!(plan.stages(), 10);
    assert!(plan.temporary_bytes() <= 3 * 9 * 40 * 4, "{}", plan.temporary_bytes());
    for device in devices() {
        let image = device.tensor((&random(9 * 40, |rng| rng.f32()), [9, 40])).unwrap();
        let median = self::plan([(&[9, 40], DType::F32)], |pipeline, image| {
            Ok(vec![pipeline.apply("median", &image, &arguments!(size = 3))?])
        });
        let mut field = median.run(&device, &[image.view()]).unwrap().remove(0);
        for _ in 0..4 {
            field = own::add(&device, &field, &own::laplace(&device, &field, Border::Wrap).unwrap()).unwrap();
        }
        let results = replayed(&plan, &device, &[image.view()]);
        assert_same(&results[0].to_vec::<f32>().unwrap(), &field.to_vec().unwrap(), &device);
        assert_eq!(results[1].scalar::<f32>().unwrap(), own::sum(&device, &field).unwrap(), "{device}");
    }
}

#[test]
fn maps_and_stencils_are_cut_into_tiles_with_their_halos() {
    let plan = plan([(&[40, 12], DType::F32)], |pipeline, [image]| {
        let once = steps::laplace(pipeline, image, Border::Reflect101)?;
        let twice = steps::laplace(pipeline, once, Border::Constant(2.0))?;
        Ok(vec![steps::add(pipeline, image, twice)?])
    });
    let splits: Vec<_> = plan.split_axes().iter().map(|split| (split.outputs[0], split.halo)).collect();
    assert_eq!(splits, [(0, 2), (1, 2)]);
    let values = random(40 * 12, |rng| rng.f32());
    let image = (&values, [40, 12]).into_view().unwrap();
    for device in devices() {
        let (tiled, parts) = streamed(&plan, &device, image, 2000);
        assert!(parts > 3, "{parts}");
        assert_same(&tiled, &plan.run(&device, &[image]).unwrap()[0].to_vec().unwrap(), &device);
    }
}

#[test]
fn stencils_of_volumes_and_reductions_along_axes_are_cut_and_recorded() {
    let plan = plan([(&[40, 9, 4], DType::F32)], |pipeline, [u]| {
        let v = steps::seven_points(pipeline, u, Border::Reflect101)?;
        let (_, v) = steps::react(pipeline, u, v, Border::Constant(2.0))?;
        Ok(vec![steps::sum_along(pipeline, v, 2)?])
    });
    let splits: Vec<_> = plan.split_axes().iter().map(|split| (split.outputs[0], split.halo)).collect();
    assert_eq!(splits, [(0, 2), (1, 2)]);
    let values = random(40 * 9 * 4, |rng| rng.f32());
    let volume = (&values, [40, 9, 4]).into_view().unwrap();
    for device in devices() {
        let (tiled, parts) = streamed(&plan, &device, volume, 4000);
        assert!(parts > 1, "{parts}");
        let whole = replayed(&plan, &device, &[device.tensor(volume).unwrap().view()]);
        assert_same(&tiled, &whole[0].to_vec().unwrap(), &device);
    }
}

#[test]
fn a_kernel_that_sees_an_index_a_whole_array_or_a_table_is_not_cut_there() {
    let cuts = |plan: Plan| plan.split_axes().iter().map(|split| split.inputs.clone()).collect::<Vec<_>>();
    let numbered = plan([(&[8, 8], DType::I16)], |pipeline, [x]| Ok(vec![steps::numbered(pipeline, x)?]));
    assert_eq!(numbered.corresponding_axes(), [[[(0, 0)], [(0, 1)]]]);
    assert!(cuts(numbered).is_empty());
    let bodies = (&[8, 4][..], DType::F32);
    assert!(cuts(plan([bodies], |pipeline, [all]| Ok(vec![steps::pull(pipeline, all, all)?]))).is_empty());
    let pulled = plan([bodies; 2], |pipeline, [some, all]| Ok(vec![steps::pull(pipeline, some, all)?]));
    assert_eq!(cuts(pulled), [[Some(0), None]]);
    let tinted = plan([(&[5, 1], DType::U16), (&[7, 3], DType::F32)], |pipeline, [level, colour]| {
        Ok(vec![steps::tint(pipeline, level, colour)?])
    });
    assert_eq!(cuts(tinted), [[Some(0), None], [None, Some(0)]]);
    let inserted = plan(
        [(&[8], DType::U64), (&[8], DType::U64), (&[8], DType::U32)],
        |pipeline, [keys, slots, lock]| Ok(vec![steps::insert(pipeline, keys, slots, lock)?.0]),
    );
    assert!(cuts(inserted).is_empty());
}

#[test]
fn a_uniform_may_be_a_number_that_each_run_supplies() {
    let mut pipeline = Pipeline::new();
    let step = pipeline.number_of(NumberKind::Integer { least: i64::MIN.into(), greatest: i64::MAX.into() });
    let (varying, fixed) =
        (steps::ramp(&mut pipeline, 3, step).unwrap(), steps::ramp(&mut pipeline, 2, 7).unwrap());
    assert_fails(
        steps::ramp(&mut pipeline, 3, fixed),
        ErrorKind::Mismatch,
        "`step` of `ramp` takes a number, not an array",
    );
    assert_fails(
        steps::numbered(&mut pipeline, step),
        ErrorKind::Mismatch,
        "`value` of `numbered` takes an array",
    );
    let plan = pipeline.finish(&[varying, fixed]).unwrap().recorded();
    for device in devices() {
        let run = |step: i64| plan.run(&device, &[(&[step]).into_view()?]);
        for step in [5, -2, 5] {
            let results: Vec<Vec<i32>> =
                run(step.into()).unwrap().iter().map(|own| own.to_vec().unwrap()).collect();
            assert_eq!(results, [vec![0, step, 2 * step], vec![0, 7]], "{device}");
        }
        assert_fails(
            run(1 << 31),
            ErrorKind::Overflow,
            "`step` of `ramp` is `i32`, which cannot hold 2147483648",
        );
    }
}

#[test]
fn a_table_of_atomics_is_updated_in_a_copy() {
    let plan = plan([(&[3], DType::U8), (&[2, 2], DType::U32)], |pipeline, [bits, bins]| {
        let once = steps::joint_histogram(pipeline, bits, bits, bins)?;
        Ok(vec![steps::joint_histogram(pipeline, bits, bits, once)?])
    });
    for device in devices() {
        let bits = device.tensor(&[1_u8, 0, 1]).unwrap();
        let bins = device.tensor((&[10_u32, 20, 30, 40], [2, 2])).unwrap();
        let counted = replayed(&plan, &device, &[bits.view(), bins.view()]);
        assert_eq!(counted[0].to_vec::<u32>().unwrap(), [12, 20, 30, 44], "{device}");
        assert_eq!(bins.to_vec::<u32>().unwrap(), [10, 20, 30, 40], "{device}");
    }
}

#[test]
fn a_selection_gives_the_values_that_fit_and_counts_them_all() {
    for (capacity, kept) in [(6, &[0_u64, 3, 6, 9][..]), (2, &[0, 3])] {
        let plan = plan([], |pipeline, []| {
            let (values, count) = steps::multiples(pipeline, 10, 3, capacity)?;
            assert_fails(pipeline.calc("a + 1", &[values]), ErrorKind::Unsupported, "can only be an output");
            Ok(vec![values, count])
        });
        for device in devices() {
            let results = replayed(&plan, &device, &[]);
            assert_eq!(
                (&*results[0].to_vec::<u64>().unwrap(), results[1].scalar::<i64>().unwrap()),
                (kept, 4)
            );
        }
    }
}

#[test]
fn structs_keep_the_element_type_of_their_input() {
    let shift = Body { position: [0.0; 3], id: 0 };
    let plan = plan([(&[3, 4], DType::F32)], |pipeline, [bodies]| {
        let (bodies, _) = steps::nearest(pipeline, bodies, bodies, shift)?;
        Ok(vec![bodies])
    });
    let bodies = [(0.0, 0), (5.0, 1), (7.0, 2)].map(|(x, id)| Body { position: [x, 0.0, 0.0], id });
    for device in devices() {
        let input = device.tensor((bytemuck::cast_slice::<Body, f32>(&bodies), [3, 4])).unwrap();
        let moved = replayed(&plan, &device, &[input.view()])[0].to_vec::<f32>().unwrap();
        let expected = own::nearest(&device, &bodies, &bodies, shift).unwrap().0.to_vec().unwrap();
        assert_eq!(bytemuck::pod_read_unaligned::<[Body; 3]>(bytemuck::cast_slice(&moved))[..], expected);
    }
}

#[test]
fn a_wrong_type_or_shape_is_an_error_of_the_call_that_adds_the_step() {
    let mut pipeline = Pipeline::new();
    let [bytes, floats] = [DType::U8, DType::F32].map(|dtype| pipeline.input([4], dtype).unwrap());
    assert_fails(
        steps::add(&mut pipeline, floats, bytes),
        ErrorKind::Mismatch,
        "`b` of `add` must be f32, not u8",
    );
    assert_fails(steps::scaled_root(&mut pipeline, bytes, 1.0_f32), ErrorKind::Mismatch, "none takes u8");
    assert_fails(steps::joint_histogram(&mut pipeline, bytes, bytes, floats), ErrorKind::Mismatch, "`bins`");
    assert_fails(
        steps::add(&mut Pipeline::new(), floats, floats),
        ErrorKind::InvalidArgument,
        "another pipeline",
    );
}

#[test]
fn block_kernels_are_steps() {
    let plan = plan([(&[33, 5], DType::F16)], |pipeline, [rows]| {
        let (sums, totals) = steps::running_sums(pipeline, rows)?;
        Ok(vec![steps::transpose(pipeline, sums)?, totals])
    });
    assert!(plan.split_axes().is_empty());
    let values: Vec<f16> = (0..33 * 5).map(|i| f16::from_f32((i / 5) as f32)).collect();
    let expected: Vec<f32> = (0..5 * 33).map(|i| ((i / 33 + 1) * (i % 33)) as f32).collect();
    for device in devices() {
        let results = replayed(&plan, &device, &[device.tensor((&values, [33, 5])).unwrap().view()]);
        assert_same(&results[0].to_vec::<f32>().unwrap(), &expected, &device);
        assert_same(&results[1].to_vec::<f32>().unwrap(), &expected[4 * 33..], &device);
    }
}

#[test]
fn stencils_of_several_fields_and_reductions_along_axes_are_recorded_and_tiled() {
    let shape = [24, 5, 6];
    let plan = plan([(&shape, DType::F32)], |pipeline, [u]| {
        let v = steps::seven_points(pipeline, u, Border::Symmetric)?;
        let (_, v) = steps::react(pipeline, u, v, Border::Replicate)?;
        Ok(vec![steps::greatest_along(pipeline, v, 1)?])
    });
    let splits: Vec<_> = plan.split_axes().iter().map(|split| (split.inputs[0], split.halo)).collect();
    assert_eq!(splits, [(Some(0), 2), (Some(2), 2)]);
    let values = random(24 * 5 * 6, |rng| rng.f32());
    for device in devices() {
        let u = device.tensor((&values, shape)).unwrap();
        let v = own::seven_points(&device, &u, Border::Symmetric).unwrap();
        let (_, v) = own::react(&device, &u, &v, Border::Replicate).unwrap();
        let expected = v.max(1).unwrap().to_vec::<f32>().unwrap();
        assert_same(&replayed(&plan, &device, &[u.view()])[0].to_vec().unwrap(), &expected, &device);
        let (tiled, parts) = streamed(&plan, &device, (&values, shape).into_view().unwrap(), 4000);
        assert!(parts > 3, "{parts}");
        assert_same(&tiled, &expected, &device);
    }
}
