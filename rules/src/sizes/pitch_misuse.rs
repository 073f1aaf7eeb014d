//! `pitch-misuse`

use crate::finding::{Blame, Finding, quote};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Buffer, Context, DeviceUse, Event, Int, Measure, ObjectId, Poly, Reach, Site, Slices, Transfer};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Role;

/// `cudaMallocPitch` pads each row to a multiple of this.
const ALIGNMENT: i64 = 512;
const SKEWED: &str = "every row but the first is found at the wrong place, with no error";

/// A pitch that is smaller than the rows.
pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    match *event {
        Event::Transfer(transfer) if !has_one_row(transfer, context) => transfer.buffers().find_map(|buffer| {
            let (pitch, width) = (buffer.pitch.as_ref()?, transfer.bytes().filter(|it| it.is_exact())?);
            let given = pitch.value.as_int().filter(|it| it.is_exact())?;
            let is_in_elements = width.poly.divided_exactly(&given.poly).and_then(|it| it.as_constant()) > Some(1);
            (is_in_elements || context.holds(&given.poly, BinaryOp::Lt, &width.poly)).then_some(())?;
            let name = quote(context, pitch.span, "this");
            Finding::new(
                Rule::PitchMisuse,
                Blame::at(&transfer.site.at(pitch.span)),
                format!("`{}` is given a pitch, {name}, that is smaller than its width", transfer.function),
                "rows cannot be this close",
            )
            .explain("the call fails with `cudaErrorInvalidPitchValue`", "give the pitch in bytes, as the width is")
        }),
        Event::Reach(Reach { site, function, columns: Some((leading, rows)), .. }) => {
            context.holds(&leading.value.as_int()?.poly, BinaryOp::Lt, rows).then_some(())?;
            let name = quote(context, leading.span, "this");
            Finding::new(
                Rule::PitchMisuse,
                Blame::at(&site.at(leading.span)),
                format!("`{function}` is given a leading dimension, {name}, that is smaller than its matrix's rows"),
                "columns cannot be this close",
            )
            .explain(
                "the call fails with an invalid value, and computes nothing",
                "give the number of rows as they are stored, in column-major order and before any transposition",
            )
        }
        _ => None,
    }
}

fn has_one_row(transfer: &Transfer, context: &Context) -> bool {
    transfer.rows.as_ref().is_some_and(|rows| context.holds(rows, BinaryOp::Le, &1.into()))
}

/// Pitched buffers that are used both by their pitch and by their width. One that is only ever dense is correct.
#[derive(Default)]
pub(crate) struct Layouts {
    pitched: Vec<Pitched>,
    dense: Vec<Dense>,
}

struct Pitched {
    object: ObjectId,
    /// Of a row, in bytes.
    width: Poly,
    site: Site,
}

struct Dense {
    object: ObjectId,
    site: Site,
    user: String,
    /// The distances that it steps by, any of which may be that between rows.
    strides: Vec<Poly>,
    /// The bytes that it runs through in one piece.
    run: Option<Poly>,
}

fn has_pitch(id: ObjectId, context: &Context) -> bool {
    let object = context.object(id);
    object.pitch.is_some() || context.models().get(object.name).is_some_and(|it| it.position(Role::PitchOut).is_some())
}

impl Checker for Layouts {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Transfer(transfer) if !transfer.on_host && !has_one_row(transfer, context) => {
                transfer.buffers().for_each(|buffer| _ = self.note_transfer(transfer, buffer, context));
                return Vec::from_iter(
                    swapped(transfer, context)
                        .or_else(|| narrow(transfer, context))
                        .or_else(|| in_elements(transfer, context)),
                );
            }
            Event::DeviceUse(used) => _ = self.note_kernel(used, context),
            Event::RunEnds => return self.dense.iter().filter_map(|dense| self.judge(dense, context)).collect(),
            _ => {}
        }
        Vec::new()
    }
}

impl Layouts {
    fn note_transfer(&mut self, transfer: &Transfer, buffer: &Buffer, context: &Context) -> Option<()> {
        let (object, width) = (buffer.pointer()?.object, &transfer.bytes()?.poly);
        has_pitch(object, context).then_some(())?;
        let (site, user) = (transfer.site.at(buffer.argument.span), format!("`{}`", transfer.function));
        let own = context.object(object);
        let row = own.row.as_ref().map_or(width, |row| &row.poly);
        match buffer.pitch.as_ref().map(|pitch| pitch.value.as_int().map(|it| &it.poly)) {
            // A memset treats every byte alike, and the padding too if it is told to.
            None if !transfer.has_rows && transfer.fill.is_none() => {
                self.dense.push(Dense { object, site, user, strides: Vec::new(), run: Some(width.clone()) })
            }
            Some(Some(pitch)) if pitch == row => {
                self.dense.push(Dense { object, site, user, strides: vec![pitch.clone()], run: None })
            }
            Some(Some(pitch)) if own.pitch.as_ref().map_or(pitch.as_sym().is_some(), |own| own == pitch) => {
                let may_be_dense =
                    context.holds(pitch, BinaryOp::Eq, row) || row.stride().max(row.constant_part()) % ALIGNMENT == 0;
                self.pitched.extend((!may_be_dense).then(|| Pitched { object, width: row.clone(), site }))
            }
            _ => {}
        }
        Some(())
    }

    fn note_kernel(&mut self, used: &DeviceUse, context: &Context) -> Option<()> {
        let object = used.value.as_pointer().map(|it| it.object).filter(|id| has_pitch(*id, context))?;
        let strides = used.offsets.iter().filter_map(|offset| context.thread_strides(offset)).flatten().collect();
        let (site, user) = (used.site.at(used.argument.span), format!("`{}`", used.function));
        self.dense.push(Dense { object, site, user, strides, run: None });
        Some(())
    }

    fn judge(&self, dense: &Dense, context: &Context) -> Option<Report> {
        let pitched = self.pitched.iter().find(|it| it.object == dense.object)?;
        let rows = dense.run.as_ref().and_then(|run| run.divided_exactly(&pitched.width));
        let own = context.object(dense.object);
        // A run that is made from the pitch covers whole padded rows.
        let is_plain =
            |rows: &Poly| own.pitch.as_ref().is_some_and(|it| !it.is_made_of(rows)) && rows.as_constant() != Some(1);
        (dense.strides.contains(&pitched.width) || rows.as_ref().is_some_and(is_plain)).then_some(())?;
        let blame = Blame::at(&dense.site);
        let name = quote(context, blame.span, "a pitched buffer");
        let message = format!("{} steps through the rows of {name} by their width, not by their pitch", dense.user);
        Finding::new(Rule::PitchMisuse, blame, message, "its rows are padded")
            .origin(own)
            .related(&pitched.site, "here its rows are a pitch apart")
            .explain(SKEWED, "step from row to row by the pitch that the allocation returned")
    }
}

/// The pitch of one side's allocation is given to the other side, and that side gets its own width.
fn swapped(transfer: &Transfer, context: &Context) -> Option<Report> {
    let pitch = |buffer: &Buffer| Some(buffer.pitch.as_ref()?.value.as_int()?.poly.clone());
    let sides = [&transfer.destination, transfer.source.as_ref()?];
    let (own, _) = [(sides[0], sides[1]), (sides[1], sides[0])].into_iter().find(|(own, other)| {
        let Some(object) = own.pointer().map(|it| context.object(it.object)) else { return false };
        let is_other_pitched = other.pointer().is_some_and(|it| has_pitch(it.object, context));
        object.pitch.is_some()
            && pitch(other) == object.pitch
            && !is_other_pitched
            && pitch(own).as_ref() == transfer.bytes().map(|width| &width.poly)
    })?;
    Finding::new(
        Rule::PitchMisuse,
        Blame::at(&transfer.site.at(own.pitch.as_ref()?.span)),
        format!("the two pitches of `{}` are swapped", transfer.function),
        "this buffer's own pitch is given to the other side",
    )
    .origin(context.object(own.pointer()?.object))
    .explain(SKEWED, "put each pitch after its own buffer")
}

/// The width is the very count from which the call's own pitch is made.
fn in_elements(transfer: &Transfer, context: &Context) -> Option<Report> {
    let is_count = |it: &&Int| matches!(it.measure, Measure::Plain) && it.poly.as_constant().is_none();
    let width = transfer.bytes().filter(is_count)?;
    let (pitch, element) = transfer.buffers().find_map(|buffer| {
        let pitch = buffer.pitch.as_ref()?;
        let Int { poly, measure: Measure::SizeOf(of) } = pitch.value.as_int()? else { return None };
        let each = context.unit().size_of(of.ty).filter(|size| *size > 1)? as i64;
        (width.poly.times(&each.into())? == *poly).then_some((pitch, of.ty))
    })?;
    Finding::new(
        Rule::PitchMisuse,
        Blame::at(&transfer.site.at(transfer.size.span)),
        format!("`{}` is given a width in elements, but takes bytes", transfer.function),
        "this counts elements",
    )
    .related(&transfer.site.at(pitch.span), "a row has this many bytes")
    .explain(
        "only the first part of each row is copied, with no error",
        format!("multiply the width by `sizeof({})`", context.unit().spell(element)),
    )
}

/// The rows were allocated by their number of elements, and are copied by their bytes.
fn narrow(transfer: &Transfer, context: &Context) -> Option<Report> {
    let width = transfer.bytes().filter(|it| it.measure.is_bytes())?;
    transfer.buffers().filter(|buffer| buffer.pitch.is_some()).find_map(|buffer| {
        let (pointer, unit) = (buffer.pointer()?, context.unit());
        let object = context.object(pointer.object);
        let row = object.row.as_ref().filter(|row| !row.measure.is_bytes())?;
        let each = unit.size_of(pointer.pointee).filter(|size| *size > 1)? as i64;
        (row.poly.times(&each.into())? == width.poly).then_some(())?;
        let origin = object.origin.as_ref()?;
        Finding::new(
            Rule::PitchMisuse,
            Blame::at(&origin.at(object.size_span.unwrap_or(origin.span))),
            format!("`{}` is given a width in elements, but takes bytes", object.name),
            "each row is too short",
        )
        .about(object)
        .related(&transfer.site, "this copies the rows' bytes")
        .explain(
            "the copy fails with `cudaErrorInvalidPitchValue`, unless the padding hides it",
            "multiply the width by `sizeof` of an element",
        )
    })
}
