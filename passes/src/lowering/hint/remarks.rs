//! Learns what became of the hints left to LLVM, by comparing its remarks with each request.
//!
//! Its warnings prove nothing, since it gives some after succeeding, and nor does its silence.
//! Only a remark of success with the right numbers makes a hint `applied`.

use std::collections::HashMap;

use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_targets::MAX_TRIPS;

use crate::support::report::{Report, Request, Status};

/// Something that LLVM said about a numbered loop, or about a loop that it made of one.
#[derive(Clone, Debug)]
pub struct Remark {
    pub loop_number: i64,
    pub pass: String,
    pub name: String,
    pub message: String,
    pub arguments: Vec<(String, String)>,
}

/// What LLVM's optimizer did to a module.
#[derive(Clone, Copy, Debug)]
pub enum Optimization<'a> {
    /// It ran no loop pass.
    None,
    Remarks(&'a [Remark]),
}

type Verdict = (Status, String);

/// Replaces each outcome that was left to LLVM by what LLVM did.
pub fn apply_remarks(report: &mut Report<'_>, optimization: Optimization<'_>) {
    let mut by_loop: HashMap<i64, Vec<&Remark>> = HashMap::new();
    if let Optimization::Remarks(remarks) = optimization {
        remarks.iter().for_each(|each| by_loop.entry(each.loop_number).or_default().push(each));
    }
    for outcome in report.outcomes_mut() {
        let Some(request) = outcome.request.take() else { continue };
        let remarks = LoopRemarks(by_loop.get(&request.loop_number).map_or(&[], Vec::as_slice));
        (outcome.status, outcome.detail) = match optimization {
            Optimization::None => refused("-O0 transforms no loop"),
            Optimization::Remarks(_) => remarks.verdict(&request),
        };
        if request.is_implied && outcome.status == Status::Refused {
            (outcome.status, outcome.detail) =
                adjusted(format!("one lane, since {}", outcome.detail));
        }
    }
}

fn adjusted(detail: impl Into<String>) -> Verdict {
    (Status::Adjusted, detail.into())
}

fn refused(detail: impl Into<String>) -> Verdict {
    (Status::Refused, detail.into())
}

fn applied_if(as_asked: bool, detail: String) -> Verdict {
    (if as_asked { Status::Applied } else { Status::Adjusted }, detail)
}

impl Remark {
    fn argument(&self, key: &str) -> &str {
        self.arguments.iter().find(|(name, _)| name == key).map_or("", |(_, value)| value)
    }

    fn count(&self, key: &str) -> u32 {
        self.argument(key).parse().unwrap_or(0)
    }
}

/// The remarks about one loop.
struct LoopRemarks<'a>(&'a [&'a Remark]);

impl LoopRemarks<'_> {
    fn verdict(&self, request: &Request<'_>) -> Verdict {
        let Ok(hint) = Hint::parse(&request.clause) else { return refused("it is not a hint") };
        // Inlining copies a loop, and a remainder has remarks of its own. The best one counts.
        let successes = self.0.iter().filter_map(|remark| success(hint, remark));
        successes.min_by_key(|(status, _)| *status).unwrap_or_else(|| self.failure(hint, request))
    }

    fn has_remark(&self, pass: &str, name: &str) -> bool {
        self.0.iter().any(|remark| remark.pass == pass && remark.name.starts_with(name))
    }

    /// The first reason that `pass` gave for doing nothing.
    fn missed_reason(&self, pass: &str) -> Option<String> {
        let texts = self.0.iter().filter(|remark| remark.pass == pass);
        let reason = texts.filter_map(|remark| remark.message.split_once(": ")).next()?.1;
        let first_sentence = reason.split(['\n', '.']).next()?;
        Some(format!("LLVM says: {}", first_sentence.trim()))
    }

    fn failure(&self, hint: Hint, request: &Request<'_>) -> Verdict {
        if self.has_remark("loop-idiom", "ProcessLoop") {
            return adjusted("LLVM replaced the loop by a call to memset or memcpy");
        }
        let past_limit = self.0.iter().find(|remark| remark.name == "PastLimit");
        let reason = match hint {
            Hint::Unroll(_) if past_limit.is_some() => past_limit.map(|it| it.message.clone()),
            Hint::Pipeline { .. } => Some("LLVM runs no software pipeliner for this target".into()),
            _ if self.has_remark("loop-unroll", "FullyUnrolled") => {
                Some("LLVM unrolled the loop fully".into())
            }
            _ if self.has_remark("loop-delete", "") => {
                Some("LLVM removed the loop, which it could do without".into())
            }
            Hint::Unroll(Factor::Full) => Some(format!(
                "the trip count is not a constant, or is above the limit of {MAX_TRIPS}"
            )),
            Hint::Unroll(_) => None,
            _ => self.missed_reason("loop-vectorize").or_else(|| {
                (!request.is_innermost).then(|| "LLVM vectorizes only innermost loops".into())
            }),
        };
        let fallback = match (self.has_remark("pragmata", "Survived"), hint) {
            (false, _) => "LLVM had removed or merged the loop by then",
            (true, Hint::Unroll(_)) => "LLVM left the loop as it was, and gave no reason",
            (true, _) => "LLVM found no vector code for this loop on this target",
        };
        refused(reason.unwrap_or_else(|| fallback.into()))
    }
}

/// The verdict on `hint`, if `remark` says that it was carried out.
fn success(hint: Hint, remark: &Remark) -> Option<Verdict> {
    let copies = remark.count("UnrollCount");
    Some(match (hint, &remark.pass[..], &remark.name[..]) {
        (Hint::Simd, ..) => return success(Hint::Vectorize(Lanes::default()), remark),
        (Hint::Vectorize(lanes), "loop-vectorize", "Vectorized") => {
            let factor = remark.argument("VectorizationFactor");
            let (is_scalable, width) =
                factor.strip_prefix("vscale x ").map_or((false, factor), |w| (true, w));
            let as_asked = lanes.width.is_none_or(|asked| width.parse() == Ok(asked))
                && (is_scalable || !lanes.scalable);
            let interleaved = remark.count("InterleaveCount");
            let detail = format!("vectorized with {factor} lanes, interleaved by {interleaved}");
            applied_if(as_asked, detail)
        }
        (Hint::Interleave(asked), "loop-vectorize", "Vectorized" | "Interleaved") => {
            let count = remark.count("InterleaveCount");
            applied_if(count == asked, format!("interleaved by {count}"))
        }
        (Hint::Unroll(factor), "loop-unroll", "FullyUnrolled") => {
            let as_asked = !matches!(factor, Factor::Count(asked) if asked != copies);
            applied_if(as_asked, format!("unrolled fully, to {copies} copies"))
        }
        (Hint::Unroll(Factor::Any), "loop-vectorize", "Vectorized" | "Interleaved") => {
            let count = Some(remark.count("InterleaveCount")).filter(|count| *count > 1)?;
            applied_if(true, format!("unrolled by {count}, as part of vectorizing"))
        }
        (Hint::Unroll(Factor::Full), ..) => return None,
        (Hint::Unroll(factor), "loop-unroll", "PartialUnrolled") => applied_if(
            [Factor::Any, Factor::Count(copies)].contains(&factor),
            format!("unrolled by {copies}"),
        ),
        _ => return None,
    })
}
