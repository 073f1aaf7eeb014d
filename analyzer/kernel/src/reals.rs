//! Floating-point numbers that the whole block knows, which loops count with and sizes are rounded through.

use crate::lanes::Lanes;
use crate::machine::Machine;
use crate::value::{Form, Taint, Value};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::BinaryOp;

impl Machine<'_, '_> {
    pub fn real(&mut self, number: f64, ty: Type, taint: Taint) -> Value {
        let number =
            if self.unit.kind(ty) == (TypeKind::Float { bytes: 4 }) { f64::from(number as f32) } else { number };
        let value = Value::float(number, ty).tainted(taint);
        self.reals.insert(value.id, number);
        value
    }

    pub fn as_real(&self, value: &Value) -> Option<f64> {
        match (&value.form, &value.lanes) {
            (Form::Exact, Lanes::Same(number)) if value.target.is_none() => Some(*number as f64),
            (Form::Unknown, _) if !value.taint.contains(Taint::DATA) => self.reals.get(&value.id).copied(),
            _ => None,
        }
    }

    pub fn real_binary(&mut self, op: BinaryOp, a: &Value, b: &Value, ty: Type) -> Option<Value> {
        let (x, y, taint) = (self.as_real(a)?, self.as_real(b)?, a.taint | b.taint);
        let truth = |holds: bool| Some(Value::int(holds.into(), Type::BOOL).tainted(taint));
        let number = match op {
            BinaryOp::Add => x + y,
            BinaryOp::Sub => x - y,
            BinaryOp::Mul => x * y,
            BinaryOp::Div => x / y,
            BinaryOp::Lt => return truth(x < y),
            BinaryOp::Le => return truth(x <= y),
            BinaryOp::Gt => return truth(x > y),
            BinaryOp::Ge => return truth(x >= y),
            _ => return None,
        };
        Some(self.real(number, ty, taint))
    }

    /// Only the functions whose results are the same on every device.
    pub fn real_function(&mut self, name: &str, argument: &Value) -> Option<Value> {
        let number = self.as_real(argument)?;
        let result = match name {
            "ceil" | "ceilf" => number.ceil(),
            "floor" | "floorf" => number.floor(),
            _ => return None,
        };
        Some(self.real(
            result,
            if name.ends_with('f') { self.unit.intern(TypeKind::Float { bytes: 4 }) } else { Type::DOUBLE },
            argument.taint,
        ))
    }
}
