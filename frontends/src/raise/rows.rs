//! One row for each directive of a source, however many operations it has become.

use std::collections::BTreeMap;

use pragmata_passes::directives::oacc::automatic::AUTO_FLAG;
use pragmata_passes::support::report::join_details;
use pragmata_passes::{Row, Status};
use serde::Deserialize;

use super::directive::Source;
use super::spelling::Counters;

/// A directive as the front end lists it, with its outcome if the front end has decided that.
#[derive(Deserialize)]
pub struct Listed {
    #[serde(flatten)]
    source: Source,
    outcome: Option<(Status, String)>,
}

#[derive(Default)]
pub struct Rows {
    outcomes: Vec<(Source, Status, String)>,
    pub(super) counters: Counters,
}

impl Rows {
    pub fn note(&mut self, source: &Source, status: Status, detail: impl ToString) {
        // Nobody has asked for that very nest.
        let status = if source.text == AUTO_FLAG { status.min(Status::Adjusted) } else { status };
        self.outcomes.push((source.clone(), status, detail.to_string()));
    }

    pub fn refuse(&mut self, source: &Source, why: impl ToString) {
        self.note(source, Status::Refused, why);
    }

    /// Puts the rows of the operations ahead of its own outcomes. The source's hints begin with `sentinel`.
    pub fn add_lowered(&mut self, rows: Vec<Row>, sentinel: &str) {
        let outcome = |Row { file, line, column, directive, status, detail }| {
            let detail = self.counters.spell(&detail, sentinel, &file);
            (Source { file, line, column, text: directive }, status, detail)
        };
        self.outcomes.splice(..0, Vec::from_iter(rows.into_iter().map(outcome)));
    }

    /// One row for each directive that it knows of, or that is `listed`.
    pub fn merge(self, listed: Vec<Listed>) -> Vec<Row> {
        let mut all = BTreeMap::<Source, Vec<(Status, String)>>::new();
        for Listed { source, outcome } in listed {
            all.entry(source).or_default().extend(outcome);
        }
        for (source, status, detail) in self.outcomes {
            if !source.text.is_empty() {
                all.entry(source).or_default().push((status, detail));
            }
        }
        all.into_iter().map(|(source, outcomes)| row(source, outcomes)).collect()
    }
}

impl FromIterator<Self> for Rows {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        Self { outcomes: all.into_iter().flat_map(|it| it.outcomes).collect(), ..Self::default() }
    }
}

fn row(Source { file, line, column, text }: Source, mut outcomes: Vec<(Status, String)>) -> Row {
    if outcomes.is_empty() {
        outcomes.push((Status::Adjusted, "the program never uses its code".to_owned()));
    }
    let status = outcomes.iter().map(|(status, _)| *status).max().unwrap_or(Status::Applied);
    // A schedule takes several lines, and so comes last.
    outcomes.sort_by_key(|(_, detail)| detail.contains('\n'));
    let mut details = Vec::new();
    for (_, detail) in outcomes {
        if !details.contains(&detail) {
            details.push(detail);
        }
    }
    Row { file, line, column, directive: text, status, detail: join_details(details) }
}
