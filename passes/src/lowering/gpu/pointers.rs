//! Flattens the LLVM dialect's pointers and aggregates. A pointer is an address in the device's memory.

use pragmata_dialects::prelude::*;

use super::flattener::{Flattener, Outcome, scalar_types, unsupported};
use super::machine::{Slot, Space};
use crate::rewrite::builder::Builder;
use crate::support::layout::byte_size;
use crate::support::members::{members_of, offset_of, offset_terms};

/// The offset of each scalar of a `ty` in memory.
fn offsets<'c>(op: Op<'c>, ty: Type<'c>) -> Outcome<'c, Vec<i64>> {
    let error = || unsupported(op, format!("keep a {ty} in memory"));
    let Some(members) = members_of(ty) else {
        let scalars = scalar_types(op, ty)?;
        let size = byte_size(scalars[0]).ok_or_else(error)?;
        return Ok((0..scalars.len() as i64).map(|at| at * size).collect());
    };
    let mut all = Vec::new();
    for (position, member) in members.into_iter().enumerate() {
        let start = offset_of(ty, position).ok_or_else(error)?;
        all.extend(offsets(op, member)?.into_iter().map(|it| start + it));
    }
    Ok(all)
}

/// Which scalars of a `ty` are the member that `op` names.
fn member_range<'c>(op: Op<'c>, mut ty: Type<'c>) -> Outcome<'c, std::ops::Range<usize>> {
    let mut start = 0;
    for position in op.attribute("position").and_then(|it| it.as_integers()).unwrap_or_default() {
        let members = members_of(ty).expect("a verified position");
        for earlier in &members[..position as usize] {
            start += scalar_types(op, *earlier)?.len();
        }
        ty = members[position as usize];
    }
    Ok(start..start + scalar_types(op, ty)?.len())
}

fn bits_of(ty: Type<'_>) -> u32 {
    ty.integer_width().unwrap_or_else(|| ty.float_width())
}

/// The bits of `parts` as scalars of `types`. Within each list, all have one type.
fn regroup<'c>(b: Builder<'c>, parts: &[Value<'c>], types: &[Type<'c>]) -> Vec<Value<'c>> {
    let [from, into] = [parts[0].ty(), types[0]].map(|ty| b.context().int_type(bits_of(ty)));
    let (step, parts) =
        (bits_of(from).min(bits_of(into)), parts.iter().map(|it| b.bitcast(*it, from)));
    let parts = Vec::from_iter(parts);
    let shift = |opcode, value: Value<'c>, at: usize| match at {
        0 => value,
        _ => b.binary(opcode, value, b.integer(value.ty(), at as i64 * i64::from(step))),
    };
    let each = |at: usize| match (parts.len() / types.len(), types.len() / parts.len()) {
        (0, count) => b.resize(shift(arith::ShRUIOp, parts[at / count], at % count), into, false),
        (count, _) => {
            let own = (0..count).map(|part| {
                shift(arith::ShLIOp, b.resize(parts[at * count + part], into, false), part)
            });
            own.reduce(|one, other| b.binary(arith::OrIOp, one, other)).expect("it has a part")
        }
    };
    (0..types.len()).map(|at| b.bitcast(each(at), types[at])).collect()
}

impl<'c> Flattener<'_, 'c> {
    /// For each scalar of what `op` accesses: its first piece, and the types of as many as its alignment needs.
    fn pieces(&self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c, Vec<(Slot<'c>, Vec<Type<'c>>)>> {
        let access = LoadOrStoreOp::unmasked(op).expect("a load or a store");
        let (base, ty) = (self.scalar(access.memory()), access.value().ty());
        let alignment = op.attribute("alignment").and_then(|it| it.as_integer()).unwrap_or(8);
        let each = |(ty, offset): (Type<'c>, i64)| {
            let (size, pointer) = (
                byte_size(ty).unwrap_or(1),
                self.machine.pointer_to(b, b.add(base, b.i64(offset))),
            );
            let aligned = size.min(1 << (alignment | offset).trailing_zeros());
            let is_whole = aligned == size && ty.integer_width() != Some(1);
            let ty = if is_whole { ty } else { b.context().int_type(8 * aligned as u32) };
            (
                Slot { pointer, space: Space::Global, ty, index: b.i64(0) },
                vec![ty; (size / aligned) as usize],
            )
        };
        Ok(scalar_types(op, ty)?.into_iter().zip(offsets(op, ty)?).map(each).collect())
    }

    pub fn llvm(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let (operands, is_bit) = (op.operands(), |ty: Type| ty.integer_width() == Some(1));
        let lane = |value: Value<'c>| {
            let known = self.scalar(value).constant().map(|it| it as usize);
            known.ok_or_else(|| unsupported(op, "choose a lane at run time"))
        };
        Ok(match (op.opcode(), &operands[..]) {
            (llvm::ZeroOp | llvm::UndefOp | llvm::PoisonOp, _) => {
                types.iter().map(|ty| b.zero(*ty)).collect()
            }
            (llvm::PtrToIntOp | llvm::IntToPtrOp, [x]) => {
                vec![b.resize(self.scalar(*x), types[0], false)]
            }
            (llvm::BitcastOp, [x]) => regroup(b, self.scalars(*x), types),
            (llvm::GEPOp, [base, ..]) => {
                let (bytes, terms) = offset_terms(op.cast())
                    .ok_or_else(|| unsupported(op, "compute this address"))?;
                let term = |(index, stride)| {
                    b.multiply(b.resize(self.scalar(index), types[0], true), b.i64(stride))
                };
                vec![
                    terms
                        .into_iter()
                        .map(term)
                        .fold(b.add(self.scalar(*base), b.i64(bytes)), |sum, it| b.add(sum, it)),
                ]
            }
            (llvm::ICmpOp, [x, y]) if types.len() == 1 => {
                let predicate = CmpI::of(op, "predicate").expect("the dialects number them alike");
                vec![b.compare(self.scalar(*x), predicate, self.scalar(*y))]
            }
            (llvm::SelectOp, [flag, yes, no]) if !flag.ty().is_vector() => {
                let pairs = self.scalars(*yes).iter().zip(self.scalars(*no));
                pairs.map(|(yes, no)| b.select(self.scalar(*flag), *yes, *no)).collect()
            }
            (llvm::ExtractValueOp, [whole]) => {
                self.scalars(*whole)[member_range(op, whole.ty())?].to_vec()
            }
            (llvm::InsertValueOp, [whole, member]) => {
                let mut all = self.scalars(*whole).to_vec();
                all[member_range(op, whole.ty())?].copy_from_slice(self.scalars(*member));
                all
            }
            (llvm::ExtractElementOp, [whole, at]) => vec![self.scalars(*whole)[lane(*at)?]],
            (llvm::InsertElementOp, [whole, element, at]) => {
                let mut all = self.scalars(*whole).to_vec();
                all[lane(*at)?] = self.scalar(*element);
                all
            }
            (llvm::LoadOp, _) => {
                let each =
                    self.pieces(op, b)?.into_iter().zip(types).map(|((first, pieces), ty)| {
                        let pieces = self.load(b, first, &pieces);
                        if is_bit(*ty) {
                            b.resize(pieces[0], *ty, false)
                        } else {
                            regroup(b, &pieces, &[*ty])[0]
                        }
                    });
                each.collect()
            }
            (llvm::StoreOp, [value, _]) => {
                for ((first, pieces), value) in
                    self.pieces(op, b)?.into_iter().zip(self.scalars(*value).to_vec())
                {
                    self.store(
                        b,
                        first,
                        &if is_bit(value.ty()) {
                            vec![value]
                        } else {
                            regroup(b, &[value], &pieces)
                        },
                    );
                }
                Vec::new()
            }
            // That of a `hint.view`, whose descriptor has its address twice.
            (builtin::UnrealizedConversionCastOp, [descriptor])
                if self.scalars(*descriptor).len() == types.len() + 1 =>
            {
                self.scalars(*descriptor)[1..].to_vec()
            }
            (opcode, _) => return Err(unsupported(op, format!("run {opcode}"))),
        })
    }
}
