//! OpenACC's present table: which host memory is on the device, and the copies in and out.
//!
//! Presence is tracked by byte, so views that overlap or interleave each move only their own
//! elements. A *block* mirrors a range of addresses, gaps included, so that aliasing is the same on
//! the host and the device.
#![allow(unsafe_code)]

use std::ops::Range;

use pragmata_interface::calls::Motion;

use crate::api::{Error, Result};
use crate::driver::{Buffer, Driver};
use crate::ranges::{Ranges, View};
use crate::rows::Rows;

/// A buffer begins and ends on multiples of this, so every element keeps its alignment.
const ALIGNMENT: usize = 64;

/// The most bytes that pass through the host in one piece.
const PIECE: usize = 4 << 20;

struct Block {
    span: Range<usize>,
    buffer: Buffer,
}

impl Block {
    /// The address that the first byte of its buffer stands for.
    fn origin(&self) -> usize {
        self.span.start / ALIGNMENT * ALIGNMENT
    }

    fn parts(&self, ranges: &[Range<usize>]) -> Vec<Rows> {
        Rows::group(ranges.iter().map(|it| it.start - self.origin()..it.end - self.origin()))
    }
}

/// A data region that has begun and not yet ended.
struct Region {
    site: String,
    /// What it has brought to the device.
    own: Ranges,
    copies_out: Ranges,
}

#[derive(Default)]
pub struct Present {
    blocks: Vec<Block>,
    regions: Vec<Region>,
}

impl Present {
    /// The buffer that mirrors `address`, and the address at which it begins.
    pub fn find(&self, address: usize) -> Option<(Buffer, usize)> {
        let block = self.blocks.iter().find(|block| block.span.contains(&address))?;
        Some((block.buffer, block.origin()))
    }

    /// # Safety
    ///
    /// The elements of `variables` stay valid until the region ends.
    pub unsafe fn enter(
        &mut self,
        driver: &mut dyn Driver,
        site: &str,
        variables: &[(Motion, View)],
    ) -> Result<()> {
        let [mut own, mut copies_in, mut copies_out, mut zeroes] = <[Ranges; 4]>::default();
        for (motion, view) in variables {
            let Some(span) = view.span() else { continue };
            if self.regions.iter().any(|region| region.own.covers(&span)) {
                // It may join parts that were brought one by one.
                self.mirror(driver, span)?;
                continue;
            }
            let absent =
                self.regions.iter().fold(view.bytes(), |rest, region| rest.without(&region.own));
            if motion.is_present && !absent.is_empty() {
                let message = format!(
                    "{} bytes of a variable that must be present are not on the device; name it in \
                     'copy', 'copyin' or 'create' on an oacc.data around this",
                    absent.bytes()
                );
                return Err(Error::Program { site: site.to_owned(), message });
            }
            self.mirror(driver, span)?;
            let flags = [true, motion.copies_in, motion.copies_out, motion.zeroes];
            let sets = [&mut own, &mut copies_in, &mut copies_out, &mut zeroes];
            sets.into_iter()
                .zip(flags)
                .filter(|(_, flag)| *flag)
                .for_each(|(set, _)| set.add(&absent));
        }
        self.upload(driver, &zeroes, |_, piece| piece.fill(0))?;
        trace(site, "to the device", &copies_in);
        self.upload(driver, &copies_in, |at, piece| {
            piece.copy_from_slice(unsafe {
                std::slice::from_raw_parts(at as *const u8, piece.len())
            })
        })?;
        self.regions.push(Region { site: site.to_owned(), own, copies_out });
        Ok(())
    }

    pub fn exit(&mut self, driver: &mut dyn Driver) -> Result<()> {
        let Some(Region { site, copies_out, .. }) = self.regions.pop() else { return Ok(()) };
        trace(&site, "to the host", &copies_out);
        for (block, ranges) in self.pieces(&copies_out) {
            let mut piece = vec![0; ranges.iter().map(Range::len).sum()];
            driver.read(block.buffer, &block.parts(&ranges), &mut piece)?;
            let mut rest = &piece[..];
            for range in ranges {
                let new;
                (new, rest) = rest.split_at(range.len());
                // SAFETY: `enter` was promised these bytes. They may be constants, which no kernel
                // has changed and nobody may write.
                unsafe {
                    if std::slice::from_raw_parts(range.start as *const u8, new.len()) != new {
                        new.as_ptr().copy_to_nonoverlapping(range.start as *mut u8, new.len());
                    }
                }
            }
        }
        let is_in_use = |block: &Block| {
            self.regions.iter().any(|region| region.own.within(&block.span).next().is_some())
        };
        let mut unused = self.blocks.extract_if(.., |block| !is_in_use(block));
        unused.try_for_each(|block| driver.free(block.buffer))
    }

    /// Makes one block cover `span`. It takes over the blocks that it overlaps.
    fn mirror(&mut self, driver: &mut dyn Driver, mut span: Range<usize>) -> Result<()> {
        let covers = |block: &Block| block.span.start <= span.start && span.end <= block.span.end;
        if self.blocks.iter().any(covers) {
            return Ok(());
        }
        let overlaps =
            |block: &mut Block| block.span.start < span.end && span.start < block.span.end;
        let old = Vec::from_iter(self.blocks.extract_if(.., overlaps));
        for block in &old {
            span = span.start.min(block.span.start)..span.end.max(block.span.end);
        }
        let origin = span.start / ALIGNMENT * ALIGNMENT;
        let buffer = driver.allocate(span.end.next_multiple_of(ALIGNMENT) - origin)?;
        for block in old {
            let own = block.span.start - block.origin()..block.span.end - block.origin();
            driver.copy(block.buffer, own, buffer, block.span.start - origin)?;
            driver.free(block.buffer)?;
        }
        self.blocks.push(Block { span, buffer });
        Ok(())
    }

    /// Sets the `bytes` on the device to what `fill` gives for each address.
    fn upload(
        &self,
        driver: &mut dyn Driver,
        bytes: &Ranges,
        fill: impl Fn(usize, &mut [u8]),
    ) -> Result<()> {
        for (block, ranges) in self.pieces(bytes) {
            let mut piece = vec![0; ranges.iter().map(Range::len).sum()];
            let mut rest = &mut piece[..];
            for range in &ranges {
                let own;
                (own, rest) = rest.split_at_mut(range.len());
                fill(range.start, own);
            }
            driver.write(block.buffer, &block.parts(&ranges), &piece)?;
        }
        Ok(())
    }

    /// Cuts `bytes` into pieces, each with its block.
    fn pieces<'a>(
        &'a self,
        bytes: &'a Ranges,
    ) -> impl Iterator<Item = (&'a Block, Vec<Range<usize>>)> {
        self.blocks.iter().flat_map(move |block| {
            block.span.clone().step_by(PIECE).filter_map(move |start| {
                let ranges =
                    Vec::from_iter(bytes.within(&(start..block.span.end.min(start + PIECE))));
                (!ranges.is_empty()).then_some((block, ranges))
            })
        })
    }
}

/// Logs each array that is copied, or one line for the scattered elements of views.
fn trace(site: &str, direction: &str, bytes: &Ranges) {
    match bytes.as_slice() {
        few @ [_, ..] if few.len() <= 8 => {
            few.iter().for_each(|range| {
                tracing::info!("{site}: {} bytes at {:#x} {direction}", range.len(), range.start)
            });
        }
        [first, ..] => {
            tracing::info!("{site}: {} bytes from {:#x} on {direction}", bytes.bytes(), first.start)
        }
        [] => {}
    }
}
