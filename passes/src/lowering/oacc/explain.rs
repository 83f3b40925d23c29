//! Tells the report what the scheduler has decided.

use melior::ir::Location;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Compute, Directive, Mode, OaccClause, Settings, Size};
use pragmata_targets::Family;

use super::auto::Proof;
use super::device_types::device_types;
use super::schedule::{Schedule, Sharing};
use crate::directives::oacc::marks::UNCOUNTED;
use crate::support::report::Status::{Adjusted, Applied};
use crate::support::report::{Report, line_of};

/// How a CPU runs the gangs of `launch`. `single` is why there must be but one, and `fills` says
/// whether its loops have work for many.
pub fn threads<'c>(
    report: &mut Report<'c>,
    launch: &Directive<'c>,
    single: Option<&str>,
    fills: bool,
) {
    let sizes = launch.settings(device_types(Family::Cpu));
    let mut say =
        |subject: &str, status, detail: &str| report.record(launch.op, subject, status, detail);
    match (launch.compute(), &sizes.num_gangs[..]) {
        _ if let Some(why) = single => say("", Adjusted, &format!("one gang, since {why}")),
        (Some(Compute::Serial), _) => say("", Applied, "runs in order on the calling thread"),
        (Some(Compute::Kernels), _) => say("", Applied, "each loop that gangs share is a launch"),
        (_, []) if fills => say("", Applied, "a gang for each thread shares its gang loops"),
        (_, []) => say("", Applied, "one gang, since more would only repeat its work"),
        (_, counts) => {
            let count = |size: &Size| size.constant().map_or("N".to_owned(), |n| n.to_string());
            say(
                "",
                Applied,
                &format!("gangs: {}", Vec::from_iter(counts.iter().map(count)).join(" x ")),
            );
        }
    }
    if sizes.on_host.is_some() {
        say("self", Applied, "the CPU is the local device");
    }
    if sizes.condition.is_some() {
        say("if", Applied, "when false, one gang on the calling thread");
    }
}

/// `plain` is where the loops are that it could share out unasked, and why it does not.
pub fn launch<'c>(
    report: &mut Report<'c>,
    launch: &Directive<'c>,
    plain: &[(Location<'c>, Option<String>)],
) {
    let mut say =
        |subject: &str, status, detail: &str| report.record(launch.op, subject, status, detail);
    for (place, obstacle) in plain {
        let detail = obstacle.as_ref().map(|why| format!("runs in order, since {why}"));
        let detail = detail.as_deref().unwrap_or("it is independent, so gangs share it");
        say(&format!("the loop{}", line_of(*place)), Applied, detail);
    }
    for (clause, _) in launch.clauses.iter().filter(|(_, meaning)| *meaning == OaccClause::Queue) {
        say(clause.name, Adjusted, "every construct runs synchronously");
    }
}

pub fn nest<'c>(
    report: &mut Report<'c>,
    nest: Op<'c>,
    settings: &Settings<'c>,
    schedule: Schedule,
    compute: Option<Compute>,
    proof: Option<Proof<'c>>,
) {
    let mut say =
        |subject: &str, status, detail: &str| report.record(nest, subject, status, detail);
    match &proof {
        Some(Ok(checks)) if checks.is_empty() => {
            say("auto", Applied, "the iterations are independent")
        }
        Some(Ok(_)) => {
            say("auto", Applied, "independent unless arrays overlap, which is tested at run time")
        }
        Some(Err(obstacle)) => say(
            if schedule.mode == Mode::Auto { "auto" } else { "loop" },
            Adjusted,
            &format!("runs in order, since {obstacle}"),
        ),
        None => {}
    }
    match (schedule.sharing, schedule.mode, settings.gang) {
        _ if nest.has_attribute(UNCOUNTED) && schedule.mode != Mode::Seq => {
            say("loop", Adjusted, "runs in order, since it has no counter to share out");
        }
        _ if matches!(proof, Some(Err(_))) => {}
        (Sharing::Gangs(_), _, None) => {
            say("gang", Applied, "implied; the gangs share the iterations")
        }
        (Sharing::Gangs(_), ..) => say("gang", Applied, "the gangs share the iterations"),
        (Sharing::Workers, ..) => {}
        (.., Some(_)) if compute.is_none() => {
            say("gang", Applied, "the gangs of its caller share the iterations")
        }
        (_, Mode::Seq, _) if !settings.levels().is_empty() => {
            say("loop", Adjusted, "runs in order, since 'serial' has one gang, worker and lane");
        }
        (_, Mode::Seq, _) => say("loop", Applied, "runs in order"),
        _ if schedule.lanes.is_none() => say("loop", Applied, "runs within one gang"),
        _ => {}
    }
}

/// On a CPU. What becomes of `vector` is known only later, and is told with the hints.
pub fn workers_and_lanes<'c>(
    report: &mut Report<'c>,
    nest: Op<'c>,
    settings: &Settings<'c>,
    schedule: Schedule,
) {
    let mut say =
        |subject: &str, status, detail: &str| report.record(nest, subject, status, detail);
    if schedule.sharing == Sharing::Workers {
        say("worker", Applied, "the workers share the iterations, on threads");
    } else if settings.worker.is_some() && schedule.mode != Mode::Seq {
        say(
            "worker",
            Adjusted,
            "one worker; there are more only where they are counted and one gang runs",
        );
    }
    match schedule.lanes.filter(|lanes| !lanes.is_as_asked).map(|lanes| lanes.count) {
        Some(Some(count)) => {
            say("vector length", Adjusted, &format!("{count}, the nearest below that LLVM has"))
        }
        Some(None) => say("vector length", Adjusted, "the target's own, since it is no constant"),
        None => {}
    }
}

/// What becomes of `collapse` and `tile`.
pub fn shape<'c>(
    report: &mut Report<'c>,
    nest: &Directive<'c>,
    settings: &Settings<'c>,
    schedule: Schedule,
) {
    let mut say =
        |subject: &str, status, detail: &str| report.record(nest.op, subject, status, detail);
    let (depth, owned) = (settings.depth(), nest.counters().len());
    let subject = if settings.tile.is_empty() { "collapse" } else { "tile" };
    if !settings.tile.is_empty() && !schedule.may_reorder {
        say(subject, Adjusted, "not tiled, since the iterations may have to keep their order");
    } else if owned < depth {
        say(
            subject,
            Adjusted,
            &format!("covers {owned} of {depth} loops, since code between them must run once"),
        );
    } else if depth > 1 || !settings.tile.is_empty() {
        say(subject, Applied, &format!("covers {depth} loops"));
    }
}
