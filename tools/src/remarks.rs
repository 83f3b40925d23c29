//! Enters what LLVM says of each hinted loop in the report.

use pragmata_backend as backend;
use pragmata_passes::{Optimization, Remark, Report, apply_remarks};

pub fn record_remarks(report: &mut Report<'_>, remarks: Vec<backend::Remark>, level: u8) {
    let remarks = Vec::from_iter(remarks.into_iter().map(|remark| {
        let backend::Remark { loop_number, pass, name, message, arguments, .. } = remark;
        Remark { loop_number, pass, name, message, arguments }
    }));
    let outcome = if level == 0 { Optimization::None } else { Optimization::Remarks(&remarks) };
    apply_remarks(report, outcome);
}
