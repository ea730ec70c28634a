//! Lowers `+`, `-`, `*` and `abs` of whole numbers whose result is cast back to their own type, as in `a += b`.
//!
//! The general lowering widens the operands, computes exactly and converts, which takes up to nine steps. One saturating
//! function gives the same values.

use super::{
    super::{
        bounds::Bounds,
        graph::{ExprNode, NodeOperation},
        operator::Operator,
        program::StepId,
    },
    builder::ProgramBuilder,
    term::Term,
};
use crate::spec::{function::Function, number::DType};

impl ProgramBuilder {
    /// The value of `node` as the nearest `dtype`, if a saturating function gives it. `terms` has the node's arguments.
    pub fn saturating(&mut self, node: &ExprNode, terms: &[Term], dtype: DType) -> Option<StepId> {
        let NodeOperation::Apply(operator) = node.operation else { return None };
        let function = match operator {
            Operator::Add => Function::SaturatingAdd,
            Operator::Subtract | Operator::Abs => Function::SaturatingSubtract,
            Operator::Multiply => Function::SaturatingMultiply,
            _ => return None,
        };
        let ids = node.arguments();
        let operands = [ids[0], ids[ids.len() - 1]].map(|id| terms[usize::from(id)]);
        let bounds = [operands[0].bounds?, operands[1].bounds?];
        let exact = Bounds::after(operator, &bounds[..ids.len()])?;
        // A node with other bounds wraps, or computes in floats.
        let is_exact = node.term.bounds == Some(exact);
        let suits = function.exists_for(dtype) && bounds.iter().all(|each| each.fit(dtype));
        (is_exact && suits && !exact.fit(dtype)).then(|| {
            let [a, b] = operands.map(|operand| self.converted(operand, dtype));
            if operator != Operator::Abs {
                return self.apply(function, &[a, b]);
            }
            let zero = self.constant_like(a, 0.0);
            let negated = self.apply(function, &[zero, a]);
            self.apply(Function::Max, &[negated, a])
        })
    }
}
