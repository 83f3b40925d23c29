//! Boolean formulas over a processor's name and features.

use std::fmt::{self, Display};

use crate::tables::{Architecture, Features};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Has(String),
    Is(String),
}

/// `All` of nothing is true, and `Any` of nothing is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    Fact(Fact),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Fact {
    /// As in `supports.avx2` and `processor_is.haswell`.
    pub fn name(&self) -> String {
        match self {
            Self::Has(feature) => format!("supports.{feature}"),
            Self::Is(processor) => format!("processor_is.{processor}"),
        }
    }
}

impl Formula {
    pub fn constant(value: bool) -> Self {
        if value { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    pub fn has(feature: &str) -> Self {
        Self::Fact(Fact::Has(feature.to_owned()))
    }

    /// Its value, if [`Self::given`] has left it a constant.
    pub fn value(&self) -> Option<bool> {
        [true, false].into_iter().find(|value| *self == Self::constant(*value))
    }

    /// What is left of it once the facts that are `known` are filled in.
    pub fn given(&self, known: &dyn Fn(&Fact) -> Option<bool>) -> Self {
        let (parts, is_all) = match self {
            Self::Fact(fact) => return known(fact).map_or_else(|| self.clone(), Self::constant),
            Self::Not(inner) => {
                let inner = inner.given(known);
                return inner
                    .value()
                    .map_or_else(|| Self::Not(Box::new(inner)), |value| Self::constant(!value));
            }
            Self::All(parts) => (parts, true),
            Self::Any(parts) => (parts, false),
        };
        let mut parts = Vec::from_iter(
            parts.iter().map(|part| part.given(known)).filter(|part| part.value() != Some(is_all)),
        );
        match parts.len() {
            _ if parts.iter().any(|part| part.value().is_some()) => Self::constant(!is_all),
            1 => parts.remove(0),
            _ if is_all => Self::All(parts),
            _ => Self::Any(parts),
        }
    }

    pub fn facts(&self) -> Vec<&Fact> {
        match self {
            Self::Fact(fact) => vec![fact],
            Self::Not(inner) => inner.facts(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::facts).collect(),
        }
    }

    /// Its disjunctive normal form, unless that has more than `limit` terms.
    pub fn alternatives(&self, limit: usize) -> Option<Vec<Self>> {
        let ways = match self {
            Self::Fact(_) | Self::Not(_) => vec![self.clone()],
            Self::Any(parts) => {
                let each = parts.iter().map(|part| part.alternatives(limit));
                each.collect::<Option<Vec<_>>>()?.concat()
            }
            Self::All(parts) => {
                parts.iter().try_fold(vec![Self::constant(true)], |ways, part| {
                    let more = part.alternatives(limit / ways.len().max(1))?;
                    let both = |one: &Self, other: &Self| {
                        Self::All(vec![one.clone(), other.clone()]).given(&|_| None)
                    };
                    let all = ways.iter().flat_map(|one| more.iter().map(|other| both(one, other)));
                    Some(all.collect())
                })?
            }
        };
        (ways.len() <= limit).then_some(ways)
    }

    /// The features that code may use where it holds.
    pub fn grants(&self, architecture: Architecture) -> Features {
        let table = architecture.table();
        let each = |parts: &[Self]| {
            Vec::from_iter(parts.iter().map(|part| part.grants(architecture))).into_iter()
        };
        match self {
            // A minimum vector length implies the vector extension.
            Self::Fact(Fact::Has(feature)) if feature.starts_with("zvl") => {
                table.close([feature, "zve32x"])
            }
            Self::Fact(Fact::Has(feature)) => table.close([feature.as_str()]),
            Self::Fact(Fact::Is(name)) => table.features_of(name),
            Self::Not(_) => Features::new(),
            Self::All(parts) => each(parts).flatten().collect(),
            Self::Any(parts) => each(parts).reduce(|one, other| &one & &other).unwrap_or_default(),
        }
    }

    /// Whether some processor of `architecture` could make it true. In doubt, one could.
    pub fn is_possible(&self, architecture: Architecture) -> bool {
        self.given(&|_| None).search(architecture, &mut Vec::new(), &mut 4096)
    }

    fn search(
        &self,
        architecture: Architecture,
        chosen: &mut Vec<(Fact, bool)>,
        budget: &mut u32,
    ) -> bool {
        let Some(fact) = self.facts().first().map(|fact| (*fact).clone()) else {
            return self.value() != Some(false);
        };
        *budget = budget.saturating_sub(1);
        *budget == 0
            || [true, false].into_iter().any(|value| {
                chosen.push((fact.clone(), value));
                let rest = self.given(&|other| (*other == fact).then_some(value));
                let is_found = are_consistent(architecture, chosen)
                    && rest.search(architecture, chosen, budget);
                chosen.pop();
                is_found
            })
    }
}

fn are_consistent(architecture: Architecture, chosen: &[(Fact, bool)]) -> bool {
    let true_facts =
        Vec::from_iter(chosen.iter().filter(|(_, value)| *value).map(|(fact, _)| fact));
    let granted = Features::from_iter(
        true_facts.iter().flat_map(|fact| Formula::Fact((*fact).clone()).grants(architecture)),
    );
    true_facts.iter().filter(|fact| matches!(fact, Fact::Is(_))).count() <= 1
        && chosen.iter().all(|(fact, value)| {
            *value || !matches!(fact, Fact::Has(feature) if granted.contains(feature.as_str()))
        })
}

/// As in `avxvnni or (avx512vl and avx512vnni)`.
impl Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |part: &Self| {
            if matches!(part, Self::Fact(_)) { part.to_string() } else { format!("({part})") }
        };
        let join = |parts: &[Self], word| Vec::from_iter(parts.iter().map(part)).join(word);
        formatter.write_str(&match self {
            Self::Fact(Fact::Has(name) | Fact::Is(name)) => format!("'{name}'"),
            Self::Not(inner) => format!("not {}", part(inner)),
            Self::All(parts) => join(parts, " and "),
            Self::Any(parts) => join(parts, " or "),
        })
    }
}
