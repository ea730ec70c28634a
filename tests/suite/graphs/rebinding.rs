//! One graph, launched on other operands than it was recorded with.

use super::operations::{Operation, bits, churn, operations, ramp};
use crate::support::{assert_fails, gpus};
use ironwarp::{
    DType, Device, ErrorKind, IntoView, IntoViewMut, Resize, Resizer, Slice, Tensor, View, ViewMut,
};
use std::thread;

#[test]
fn every_operation_rebinds() {
    for gpu in gpus() {
        let other = gpu.stream().unwrap();
        let record = |operation: &Operation| {
            let (x, mut out) = (operation.input(&gpu, 0), operation.output(&gpu));
            let work = |gpu: &Device, x: &[View], out: &mut [ViewMut]| {
                (operation.run)(gpu, x[0], (&mut out[0]).into_view_mut()?)
            };
            let graph = gpu.capture_rebindable(&[x.view()], &[out.view_mut().unwrap()], work);
            graph.unwrap_or_else(|why| panic!("{}: {why}", operation.name))
        };
        let graphs: Vec<_> = operations(&gpu).map(record).collect();
        let _litter = churn(&gpu);
        for (operation, graph) in operations(&gpu).zip(graphs) {
            // Both launches are in flight at once, each with its own addresses.
            let mut runs = [1, 2].map(|seed| (seed, operation.input(&gpu, seed), operation.output(&gpu)));
            for ((_, x, out), stream) in runs.iter_mut().zip([&gpu, &*other]) {
                graph.launch(stream, &[x.view()], &mut [out.view_mut().unwrap()]).unwrap();
            }
            for (seed, _, out) in runs {
                assert!(bits(&out) == operation.eager(&gpu, seed), "{}", operation.name);
            }
        }
    }
}

#[test]
fn a_chain_with_more_plans_than_the_cache_holds_rebinds() {
    let chain = |gpu: &Device, x: View| {
        (0..40).try_fold(gpu.tensor(x)?, |image, step| image.blur(0.4 + f64::from(step) / 100.0))
    };
    for gpu in gpus() {
        let [example, mut out, x] = [0, 0, 1].map(|seed| ramp(&gpu, &[4, 8], DType::F32, seed));
        let work =
            |gpu: &Device, x: &[View], out: &mut [ViewMut]| gpu.copy_view(&chain(gpu, x[0])?, &mut out[0]);
        let graph = gpu.capture_rebindable(&[example.view()], &[out.view_mut().unwrap()], work).unwrap();
        graph.launch(&gpu, &[x.view()], &mut [out.view_mut().unwrap()]).unwrap();
        assert_eq!(bits(&out), bits(&chain(&gpu, x.view()).unwrap()));
    }
}

/// The kernel of an expression is given the distance from each input to the next.
#[test]
fn several_inputs_and_outputs_rebind() {
    for gpu in gpus() {
        let new = |seed: usize| ramp(&gpu, &[5, 40], DType::F32, seed);
        let fixed = new(9);
        let work = |gpu: &Device, x: &[View], out: &mut [ViewMut]| {
            (gpu.expr(x[0]) * gpu.expr(x[1]) + fixed.expr() - gpu.expr(x[2])).eval_into(&mut out[0])?;
            (gpu.expr(x[2]) - gpu.expr(x[0])).eval_into(&mut out[1])
        };
        let (x, [mut a, mut b, mut c, mut d]) = ([1, 2, 3].map(new), [0; 4].map(new));
        let [mut ours, mut eager] =
            [[&mut a, &mut b], [&mut c, &mut d]].map(|out| out.map(|out| out.view_mut().unwrap()));
        let graph = gpu.capture_rebindable(&x.each_ref().map(Tensor::view), &eager, work).unwrap();
        // In another order, and with one input twice.
        let inputs = [2, 2, 0].map(|index| x[index].view());
        graph.launch(&gpu, &inputs, &mut ours).and(work(&gpu, &inputs, &mut eager)).unwrap();
        assert!(bits(&a) == bits(&c) && bits(&b) == bits(&d));
    }
}

#[test]
fn threads_share_a_graph() {
    for gpu in gpus() {
        let (x, mut out) = (gpu.tensor(&[0_i32; 64]).unwrap(), gpu.tensor(&[0_i32; 64]).unwrap());
        let work = |gpu: &Device, x: &[View], out: &mut [ViewMut]| {
            let between = (gpu.expr(x[0]) + 1).eval::<i32>()?;
            between.add_into(&between, &mut out[0])
        };
        let graph = gpu.capture_rebindable(&[x.view()], &[out.view_mut().unwrap()], work).unwrap();
        let run = |value: i32| {
            let stream = gpu.stream().unwrap();
            for _ in 0..10 {
                let (x, mut out) = (stream.tensor(&[value; 64]).unwrap(), stream.tensor(&[0; 64]).unwrap());
                graph.launch(&stream, &[x.view()], &mut [out.view_mut().unwrap()]).unwrap();
                assert_eq!(out.to_vec::<i32>().unwrap(), [2 * value + 2; 64]);
            }
        };
        thread::scope(|scope| (0..4).for_each(|value| drop(scope.spawn(move || run(value)))));
    }
}

#[test]
fn operands_that_do_not_fit_are_refused() {
    for gpu in gpus() {
        let [mut fixed, x, mut out] = [(); 3].map(|()| gpu.upload(&[1_u8; 512]).unwrap());
        let address = gpu.device_ptr(&mut out).unwrap();
        let alias = unsafe { Slice::<u8>::from_device_ptr(&gpu, address, 16) }.unwrap().into_view().unwrap();
        let part = |start: usize, len: usize| x.slice(start..start + len).unwrap().into_view().unwrap();
        let mut outputs = [out.slice_mut(..16).unwrap().into_view_mut().unwrap()];
        let work = |gpu: &Device, x: &[View], out: &mut [ViewMut]| {
            (gpu.expr(x[0]) + gpu.expr(fixed.slice(..16)?)).eval_into(&mut out[0])
        };
        let graph = gpu.capture_rebindable(&[part(0, 16)], &outputs, work).unwrap();
        let floats = Tensor::zeros(&gpu, [16], DType::F32).unwrap();
        for (inputs, words) in [
            (vec![], "number"),
            (vec![part(0, 17)], "shape"),
            (vec![part(0, 16).flip(0).unwrap()], "strides"),
            (vec![floats.view()], "type"),
            (vec![part(4, 16)], "alignment"),
            (vec![(&[0_u8; 16]).into_view().unwrap()], "memory of the graph's GPU"),
            (vec![alias], "overlaps"),
        ] {
            assert!(!graph.fits(&inputs, &outputs));
            assert_fails(graph.launch(&gpu, &inputs, &mut outputs), ErrorKind::Mismatch, words);
        }
        assert!(!graph.fits(&[part(0, 16)], &[fixed.slice_mut(..16).unwrap().into_view_mut().unwrap()]));
        graph.launch(&gpu, &[part(256, 16)], &mut outputs).unwrap();
        assert_eq!(out.to_vec().unwrap()[15..17], [2, 1]);
    }
}

#[test]
fn work_that_cannot_be_rebound_is_refused() {
    for gpu in gpus() {
        let [x, mut out] = [[8, 8].as_slice(), &[2, 4, 4]].map(|shape| ramp(&gpu, shape, DType::U8, 0));
        let (inputs, outputs) = ([x.view()], [out.view_mut().unwrap()]);
        // The sources' addresses are in a table among the plan's constants.
        let resizer = Resizer::new([4, 4], Resize::Bilinear).unwrap();
        let batch = gpu.capture_rebindable(&inputs, &outputs, |gpu, x, out| {
            gpu.resize_batch_into(&[(x[0], None); 2], &resizer, &mut out[0])
        });
        assert_fails(batch, ErrorKind::Unsupported, "cannot be rebound");

        let mut factor = 1.5;
        let fickle = gpu.capture_rebindable(&inputs, &outputs, |gpu, x, _| {
            factor += 1.0;
            (gpu.expr(x[0]) * factor).eval::<f32>().map(drop)
        });
        assert_fails(fickle, ErrorKind::Unsupported, "cannot be rebound");

        let escaped = gpu.capture_rebindable(&inputs, &outputs, |gpu, x, _| {
            thread::scope(|scope| scope.spawn(|| gpu.tensor(x[0]).map(drop)).join().unwrap())
        });
        assert_fails(escaped, ErrorKind::InvalidArgument, "stand-in");

        let on_host = gpu.capture_rebindable(&[(&[0_u8; 4]).into_view().unwrap()], &[], |_, _, _| Ok(()));
        assert_fails(on_host, ErrorKind::Unsupported, "host memory");
    }
}
