//! The axes along which a plan can be split, and plans that run in parts.

use super::{contents, levels};
use crate::support::{assert_fails, devices};
use ironwarp::{
    DType, ErrorKind, Pipeline, Result, Tensor, arguments,
    pipeline::{Plan, Value},
};

const SHAPE: [usize; 3] = [20, 6, 6];

fn plan_of(build: impl FnOnce(&mut Pipeline, Value) -> Result<Value>) -> Plan {
    let mut pipeline = Pipeline::new();
    let stack = pipeline.input(SHAPE, DType::U16).unwrap();
    let result = build(&mut pipeline, stack).unwrap();
    pipeline.finish(&[result]).unwrap()
}

/// For each split axis: the input's, the output's, the halo, and whether that wraps.
fn splits(plan: &Plan) -> Vec<(usize, usize, usize, bool)> {
    plan.split_axes()
        .iter()
        .map(|axis| (axis.inputs[0].unwrap(), axis.outputs[0], axis.halo, axis.wraps))
        .collect()
}

fn difference_of_windows() -> Plan {
    plan_of(|pipeline, stack| {
        let clean = pipeline.apply("median", &[stack], &arguments!(size = [3, 1, 3]))?;
        let opened = pipeline.apply("open", &[clean], &arguments!(size = [3, 5, 1]))?;
        pipeline.calc("a - b", &[clean, opened])
    })
}

#[test]
fn halos_add_up_along_a_chain_and_follow_their_axes() {
    assert_eq!(splits(&difference_of_windows()), [(0, 0, 3, false), (1, 1, 4, false), (2, 2, 1, false)]);
    let projected = plan_of(|pipeline, stack| {
        let wrapped =
            pipeline.apply("rank", &[stack], &arguments!(rank = 0, size = 5, axes = 2, border = "wrap"))?;
        let turned = pipeline.apply("view", &[wrapped], &arguments!(axes = [2, 0, 1]))?;
        pipeline.apply("reduce", &[turned], &arguments!(axes = 1))
    });
    assert_eq!(splits(&projected), [(2, 0, 2, true), (1, 1, 0, false)]);
    assert_eq!(projected.corresponding_axes(), [[[(0, 2)], [(0, 1)]]]);
}

#[test]
fn an_axis_of_which_some_call_needs_all_stays_whole() {
    let with = |name: &str, arguments| {
        splits(&plan_of(|pipeline, stack| {
            let other = pipeline.apply(name, &[stack], &arguments)?;
            pipeline.calc("a + b", &[stack, other])
        }))
    };
    let points = |axes: &[usize]| axes.iter().map(|&axis| (axis, axis, 0, false)).collect::<Vec<_>>();
    assert_eq!(with("view", arguments!(axes = [0, 2, 1])), points(&[0]));
    assert_eq!(with("view", arguments!(start = [19, 0, 0], step = [-1, 1, 1])), points(&[1, 2]));
    assert_eq!(with("reduce", arguments!(axes = 1, keep_axes = true)), points(&[0, 2]));
    assert_eq!(with("cumsum", arguments!(axis = 2)), points(&[0, 1]));
    assert_eq!(with("resize", arguments!(size = 6, axes = [1, 2])), points(&[0]));
    assert_eq!(with("quantile", arguments!()), []);
    let mixed = plan_of(|pipeline, stack| {
        let wrapped =
            pipeline.apply("rank", &[stack], &arguments!(rank = 0, size = 3, axes = 0, border = "wrap"))?;
        pipeline.apply("rank", &[wrapped], &arguments!(rank = 0, size = 3, axes = 0))
    });
    assert_eq!(splits(&mixed), points(&[1, 2]));
    assert_fails(
        mixed.for_part(&[vec![0..10, 0..6, 0..6]]),
        ErrorKind::InvalidArgument,
        "axis 0 of input 0 cannot be split",
    );
}

#[test]
fn a_streamed_plan_gives_the_whole_ones_result() -> Result<()> {
    let sigmas: Vec<f64> = (0..20).map(|index| f64::from(index % 4) / 2.0).collect();
    let each = plan_of(|pipeline, stack| {
        let blurred = pipeline.apply(
            "blur_each",
            &[stack],
            &arguments!(sigma = &sigmas[..], axes = [1, 2], type = "f64"),
        )?;
        pipeline.apply("rank", &[blurred], &arguments!(rank = -1, size = 3, axes = 0))
    });
    let summed = plan_of(|pipeline, stack| pipeline.apply("cumsum", &[stack], &arguments!(axis = 0)));
    for device in devices() {
        let stack = levels(&device, &SHAPE, DType::U16, 1);
        for (plan, is_split) in [(&difference_of_windows(), true), (&each, true), (&summed, false)] {
            let expected = plan.run(&device, &[stack.view()])?.remove(0);
            let (mut got, mut parts) = (Tensor::zeros(&device, SHAPE, expected.dtype())?, vec![0]);
            plan.stream(
                &device,
                2000,
                |_, range, out| stack.slice(0, range)?.copy_into(out),
                |results| {
                    let start = parts[parts.len() - 1];
                    parts.push(start + results[0].shape()[0]);
                    device.copy_view(
                        results[0],
                        got.view_mut()?.slice(0, start..start + results[0].shape()[0])?,
                    )
                },
            )?;
            assert_eq!(parts.len() > 3, is_split, "{parts:?}");
            let rounded = |tensor: &Tensor| contents(&(tensor * 1e3).eval::<i64>().unwrap());
            assert_eq!(rounded(&got), rounded(&expected), "{plan:?} on {device}");
        }
    }
    Ok(())
}
