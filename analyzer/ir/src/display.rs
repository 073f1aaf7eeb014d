//! A body as text, for tests and for whoever works on lowering.

use crate::body::*;
use crate::program::Program;

impl<'p> Program<'_, 'p> {
    pub fn display(&self, body: &Body<'p>) -> String {
        let show = |operand: &Operand| match operand.source {
            Source::Register(register) => format!("%{register}"),
            Source::Local(index) => local(body, index),
            Source::Int(value) => value.to_string(),
            Source::Float(value) => format!("{value:?}"),
            Source::Unknown => "?".into(),
        };
        let binary = |it: &Binary| format!("{} {} {}", show(&it.left), it.op.spelling(), show(&it.right));
        let mut lines = Vec::new();
        for (id, block) in body.blocks.iter().enumerate() {
            lines.push(format!("{id}:"));
            for instr in &block.instrs {
                let (text, has_result) = self.instruction(body, &instr.op, &show, &binary);
                let result = format!("%{}: {} = ", instr.dest, self.unit.spell(instr.ty));
                lines.push(format!(
                    "  {}{text}",
                    if has_result && instr.ty != cuda_lint_sema::Type::VOID { &result } else { "" }
                ));
            }
            lines.push(match &block.exit {
                Exit::Jump(to) => format!("  jump {to}"),
                Exit::Branch { test, then, otherwise, .. } => {
                    format!("  if {} then {then} else {otherwise}", binary(test))
                }
                Exit::Switch { value, .. } => format!("  switch {} {:?}", show(value), block.exit.targets()),
                Exit::MayThrow { next, handler } => format!("  try {next} catch {handler}"),
                Exit::Return(value, _) => format!("  return {}", value.as_ref().map_or(String::new(), show)),
                Exit::Stop(why) => format!("  stop {why:?}"),
            });
        }
        lines.join("\n")
    }

    fn instruction(
        &self,
        body: &Body,
        op: &Op,
        show: &dyn Fn(&Operand) -> String,
        binary: &dyn Fn(&Binary) -> String,
    ) -> (String, bool) {
        let list = |operands: &mut dyn Iterator<Item = &Operand>| Vec::from_iter(operands.map(show)).join(", ");
        let effect = match op {
            Op::Begin(index, _) => format!("begin {}", local(body, *index)),
            Op::Bind(index, place) => format!("bind {} to {}", local(body, *index), show(place)),
            Op::End(index) => format!("end {}", local(body, *index)),

            Op::Delete { pointer, .. } => format!("delete {}", show(pointer)),
            Op::Store { place, value, .. } => format!("store {}, {}", show(place), show(value)),
            Op::Copy { to, from, kind } => format!("copy {}, {} ({kind:?})", show(to), show(from)),
            Op::Zero(place) => format!("zero {}", show(place)),
            Op::Forget(place) => format!("forget {}", show(place)),
            Op::Escape(arg) => format!("escape {}", show(&arg.operand)),
            Op::Asm { code, .. } => code.iter().fold("asm".into(), |text, it| format!("{text} {}", it.opcode[0])),
            Op::Unparsed { places, .. } => format!("unparsed {}", list(&mut places.iter())),
            _ => String::new(),
        };
        let value = match op {
            Op::String(text) => format!("{:?}", text.as_str()),
            Op::SizeOf(ty) => format!("sizeof {}", self.unit.spell(*ty)),
            Op::Derived(value) => format!("derived {value}"),
            Op::Undeclared(name) | Op::Symbolic(name) => format!("undeclared {name}"),
            Op::Builtin(builtin, axis) => format!("{builtin:?} {axis}"),
            Op::Global(global) => format!("global {}", global.variable.name.last().name),
            Op::IsFirstUse(place) => format!("is first use {}", show(place)),
            Op::Function(_) => "function".into(),
            Op::Closure(_, captured) => format!("closure {}", list(&mut captured.iter())),
            Op::New { bytes, .. } => format!("new {}", show(bytes)),
            Op::Part { whole, offset, .. } => format!("part {} + {offset}", show(whole)),
            Op::UnseenMember(whole, name) => format!("member {}.{name}", show(whole)),
            Op::Decay(place) | Op::AddressOf { place, .. } => format!("address {}", show(place)),
            Op::Offset { pointer, count, .. } => format!("offset {}, {}", show(pointer), show(count)),
            Op::Load { place, is_volatile } => {
                format!("load {}{}", if *is_volatile { "volatile " } else { "" }, show(place))
            }
            Op::Binary(it) => binary(it),
            Op::Cast(value) => format!("cast {}", show(value)),
            Op::Launch(launch) => {
                format!("launch {} <<<{}>>>", launch.name, list(&mut launch.grid.iter().chain(&launch.block)))
            }
            Op::Call(call) => {
                let callee = match &call.callee {
                    Callee::Function(id) | Callee::Closure(id, _) => format!("call {}", self.function(*id).name),
                    Callee::Virtual(id) => format!("virtual {}", self.function(*id).name),
                    Callee::Value(value) => format!("indirect {}", show(value)),
                    Callee::Model(modelled) => format!("model {}", modelled.name),
                    Callee::Unseen(unseen) => format!("unseen {}", unseen.name),
                };
                format!("{callee}({})", list(&mut call.this.iter().chain(call.args.iter().map(|arg| &arg.operand))))
            }
            _ => return (effect, false),
        };
        (value, true)
    }
}

fn local(body: &Body, index: LocalIndex) -> String {
    let name = body.locals[index].name;
    if name.is_empty() { format!("_{index}") } else { name.to_string() }
}
