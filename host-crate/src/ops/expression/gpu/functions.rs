//! Joins the code that applies a function to several elements, by its shortcut if it has one.
//!
//! ```text
//! if no element's arguments are rare { the common form, unrolled } else { the full function, in a rolled loop }
//! ```

use super::joiner::{Joiner, Value, has_snippet};
use crate::spec::{function::Function, number::DType};

/// The function's value for each element's `arguments`, the last of which has the type `dtype`.
pub fn apply(joiner: &mut Joiner, function: Function, dtype: DType, arguments: &[Vec<Value>]) -> Vec<Value> {
    let name = format!("{function:?}_{dtype:?}");
    let [is_rare, common] = ["is_rare", "common"].map(|part| format!("{name}_{part}"));
    let last = function.arity() - 1;
    let is_shared = |place: usize| arguments.iter().all(|own| own[place] == arguments[0][place]);
    let is_worthwhile = match function {
        // The full function finds a shared exponent's special cases once. A shared base that is rare would always be so.
        Function::Pow => !is_shared(0) && !is_shared(1),
        _ => !(0..=last).all(is_shared) && (dtype.is_float() || is_shared(last)),
    };
    if !has_snippet(&common) || !is_worthwhile {
        return arguments.iter().map(|own| joiner.value(&name, own)).collect();
    }

    let reciprocal_of = |joiner: &mut Joiner, own: &[Value]| match function.is_floor_division() {
        true => joiner.value(&format!("reciprocal_{dtype:?}"), &own[last..]),
        false => own[last],
    };
    if is_shared(last) {
        // Outside the branch, so that the thread's later groups of elements share the reciprocal too.
        reciprocal_of(joiner, &arguments[0]);
    }
    let any_is_rare =
        arguments.iter().fold(Value::ZERO, |any, own| joiner.value(&is_rare, &[own[0], own[last], any]));
    joiner.either(any_is_rare, |joiner, any_is_rare| {
        if !any_is_rare {
            let by_shortcut = |own: &Vec<Value>| {
                let reciprocal = reciprocal_of(joiner, own);
                joiner.value(&common, &[own[0], own[last], reciprocal])
            };
            return arguments.iter().map(by_shortcut).collect();
        }
        joiner.repeat(arguments.len(), |joiner, turn| {
            // Registers cannot be indexed, so a chain of selects picks this turn's element.
            let mut picked = arguments[0].clone();
            for (number, own) in arguments.iter().enumerate().skip(1) {
                let is_turn = joiner.value("Equal_I32", &[turn, Value::of(number)]);
                for place in (0..=last).filter(|&place| !is_shared(place)) {
                    picked[place] =
                        joiner.value(&format!("Select_{dtype:?}"), &[is_turn, own[place], picked[place]]);
                }
            }
            joiner.call(&name, &picked)
        })
    })
}
