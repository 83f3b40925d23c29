//! The Fortran front end. Flang reads the source and lowers the language, and
//! [`pragmata_frontends::fortran`] sees to the directives on the way.

mod edits;
mod fallback;
mod flang;
mod listing;
mod messages;
mod omissions;
mod rows;
mod text;

use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use pragmata_frontends::fortran as passes;
use pragmata_targets::Family;

use self::fallback::Compiled;
use self::flang::Flang;
pub use self::flang::runtime;
pub use self::rows::Directives;
use crate::error::Error;
use crate::frontend::Frontend;
use crate::source::Source;

/// Those in which `prepare` and `complete` write.
const DIALECTS: [&str; 10] =
    ["acc", "arith", "cf", "func", "hint", "llvm", "memref", "oacc", "scf", "ub"];

/// The source of `frontend` in the `llvm` and `oacc` dialects.
pub fn translate<'c>(frontend: &'c Frontend<'_>) -> Result<(Module<'c>, Directives), Error> {
    if frontend.options.device.is_some() || frontend.target.family() != Family::Cpu {
        return Err(Error::FortranOnGpu);
    }
    let (source, context) = (frontend.source, &frontend.context);
    let flang = Flang::find(&frontend.target, frontend.options)?;
    let read = |text: Vec<u8>| {
        Source::new(source.name(), text).parse_unchecked(context).ok_or_else(|| failure(frontend))
    };

    // An operation that is made before its dialect is loaded would pass for one of flang's.
    DIALECTS.iter().for_each(|name| _ = context.get_or_load_dialect(name));
    context.set_allow_unregistered_dialects(true);
    let library = flang.compile_library()?;
    let Compiled { fir, warnings, listing, refused } = fallback::compile(frontend, &flang, read)?;
    frontend.diagnostics.extend(warnings);
    let directives = Directives::new(&listing, source);
    let root = frontend.root(&fir);
    if passes::uses_library(root) {
        passes::link_library(root, frontend.root(&read(library)?));
    }
    omissions::restore_gang_routines(root, source);
    omissions::restore_declarations(root, &flang.folders(source));
    directives.locate_updates(root);
    let mut report = passes::prepare(root).map_err(frontend.refusal())?;
    for (index, reason) in refused {
        directives.refuse(context, &mut report, &listing.statements[index], &reason);
    }

    let flags =
        OperationPrintingFlags::new().print_generic_operation_form().enable_debug_info(true, false);
    let text = fir.as_operation().to_string_with_flags(flags);
    let mut module =
        read(flang.lower(&text.map_err(|error| Error::Backend(error.to_string()))?, source)?)?;
    context.set_allow_unregistered_dialects(false);
    frontend.run(&mut module, "reconcile-unrealized-casts")?;
    passes::complete(frontend.root(&module), &report).map_err(frontend.refusal())?;
    Ok((module, directives))
}

fn failure(frontend: &Frontend<'_>) -> Error {
    let causes = frontend.diagnostics.take().into_iter().map(|each| each.message);
    Error::Flang(format!("its output cannot be read: {}", Vec::from_iter(causes).join("; ")))
}
