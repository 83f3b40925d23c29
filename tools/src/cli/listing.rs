//! What `pragmata targets` prints. Each name is the first word of an indented line.

use pragmata_runtime::{Api, Error};
use pragmata_targets::{Target, TargetError, TargetRequest};

/// The targets, and then each device under the name by which `--device` knows it.
pub fn everything() -> String {
    let mut lines = vec!["targets:".to_owned()];
    lines.extend(Target::names().map(|name| format!("  {name}")));
    lines.extend(["devices:".to_owned(), "  cpu".to_owned()]);
    for api in Api::ALL {
        let name = api.to_string().to_lowercase();
        match api.devices() {
            Ok(devices) if devices.is_empty() => lines.push(format!("  {name}: none")),
            Ok(devices) => lines.extend(devices.into_iter().enumerate().map(|(index, device)| {
                let obstacle = device.obstacle.map(|why| format!(" (unusable: it {why})"));
                format!("  {name}:{index}  {}{}", device.name, obstacle.unwrap_or_default())
            })),
            Err(Error::NoDevice { reason, .. }) => {
                lines.push(format!("  {name}: none, since {reason}"))
            }
            Err(error) => lines.push(format!("  {name}: none, since {error}")),
        }
    }
    lines.join("\n") + "\n"
}

fn section(heading: &str, entries: impl IntoIterator<Item = String>) -> String {
    let lines: String =
        entries.into_iter().map(|entry| format!("  {}\n", entry.trim_end())).collect();
    if lines.is_empty() { lines } else { format!("{heading}:\n{lines}") }
}

/// The names that a target knows, or those that one of its processors has.
pub fn target(triple: String, cpu: Option<String>) -> Result<String, TargetError> {
    let request = TargetRequest { triple: Some(triple), ..TargetRequest::default() };
    let baseline = Target::resolve(&request)?;
    let (table, directives) =
        (baseline.architecture().table(), baseline.architecture().tune_directives().directives);
    let feature = |name: &str| {
        let implied = Vec::from_iter(
            table.features[name].closure.iter().copied().filter(|other| *other != name),
        );
        let implied = if implied.is_empty() {
            String::new()
        } else {
            format!(" (implies {})", implied.join(", "))
        };
        format!("{name:24} {}{implied}", table.features[name].summary)
    };
    let spellings = |allowed: &dyn Fn(&str) -> bool| {
        let known = directives
            .iter()
            .filter(|each| table.features.contains_key(each.feature) && allowed(each.feature));
        let lines = known.flat_map(|each| {
            let summary = table.features[each.feature].summary;
            [format!("{:24} {summary}", each.feature), format!("{:24} The opposite", each.negative)]
        });
        section("tune directives", lines)
    };

    let Some(name) = cpu else {
        let runs = |name: &&str| {
            baseline.clone().with_cpu(name).is_ok_and(|target| target.can_run_64_bits())
        };
        let (processors, models): (Vec<_>, Vec<_>) =
            table.processors.keys().copied().partition(runs);
        return Ok(section("processors", processors.into_iter().map(str::to_owned))
            + &section("processors for --tune alone", models.into_iter().map(str::to_owned))
            + &section("features", table.features.keys().map(|name| feature(name)))
            + &spellings(&|_| true));
    };
    let request = TargetRequest { cpu: Some(name.clone()), ..request };
    let target = Target::resolve(&request).or_else(|_| baseline.clone().with_cpu(&name))?;
    let opt_in = target.opted_in(target.cpu());
    let tuning = table.processors.get(target.cpu()).into_iter().flat_map(|model| &model.tuning);
    Ok(section("processor", [target.cpu().to_owned()])
        + &section("features", target.all_features().into_iter().map(feature))
        + &section("tuning", tuning.map(|name| feature(name)))
        + &spellings(&|feature| opt_in.features.contains(&feature)))
}
