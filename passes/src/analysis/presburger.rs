//! Systems of linear constraints over the integers.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::fourier_motzkin::{Row, Rows};

unsafe extern "C" {
    fn pragmataHasIntegerSolution(
        rows: *const i64,
        count: usize,
        equalities: usize,
        variables: u32,
    ) -> bool;
}

/// A sum of multiples of variables, and a constant.
pub type Sum<V> = (Vec<(V, i64)>, i64);

/// Sums of which none is negative.
pub type Case<V> = Vec<Sum<V>>;

/// How many cases are tried before a system is taken to have a solution.
const SEARCH_BUDGET: u32 = 40;

#[derive(Clone)]
pub struct System<V> {
    /// Sums that are zero.
    pub equalities: Vec<Sum<V>>,
    pub inequalities: Case<V>,
    /// Of each list, one case holds.
    pub choices: Vec<Vec<Case<V>>>,
    /// How many constraints the solver has been given so far.
    pub effort: Cell<usize>,
}

/// `factor * sum + constant`.
pub fn scaled<V: Copy>((terms, own): &Sum<V>, factor: i64, constant: i64) -> Sum<V> {
    let terms = terms.iter().map(|(variable, own)| (*variable, own * factor));
    (terms.collect(), own * factor + constant)
}

pub fn difference<V: Copy>(one: &Sum<V>, other: &Sum<V>) -> Sum<V> {
    let (terms, constant) = scaled(other, -1, one.1);
    ([&one.0[..], &terms].concat(), constant)
}

/// The case that `sum` is `value`.
pub fn equal_to<V: Copy>(sum: &Sum<V>, value: i64) -> Case<V> {
    vec![scaled(sum, 1, -value), scaled(sum, -1, value)]
}

impl<V> Default for System<V> {
    fn default() -> Self {
        let (equalities, inequalities, choices, effort) = Default::default();
        Self { equalities, inequalities, choices, effort }
    }
}

impl<V: Copy + Eq + Hash> System<V> {
    /// Whether it has a solution in which `case` holds, or the search runs out of budget.
    pub fn allows(&self, case: &[Sum<V>]) -> bool {
        // The equalities alone often refute it, and at far less cost.
        self.solve(case)
            && self
                .search(&[&self.inequalities, case].concat(), &self.choices, &mut { SEARCH_BUDGET })
    }

    fn search(&self, held: &[Sum<V>], open: &[Vec<Case<V>>], budget: &mut u32) -> bool {
        *budget = budget.saturating_sub(1);
        *budget == 0
            || self.solve(held)
                && open.split_first().is_none_or(|(cases, rest)| {
                    cases.iter().any(|case| self.search(&[held, case].concat(), rest, budget))
                })
    }

    fn solve(&self, inequalities: &[Sum<V>]) -> bool {
        self.effort.set(self.effort.get() + self.equalities.len() + inequalities.len());
        let mut columns = HashMap::new();
        let mut row = |(terms, constant): &Sum<V>| {
            let mut column = |variable| {
                let next = columns.len();
                *columns.entry(variable).or_insert(next)
            };
            let terms = terms.iter().map(|(variable, factor)| (column(*variable), *factor));
            Row::new(terms.collect(), *constant)
        };
        let equalities = self.equalities.iter().map(&mut row).collect();
        let inequalities = inequalities.iter().map(&mut row).collect();
        let rows = Rows { equalities, inequalities }.shrink(columns.len());
        let Some(Rows { equalities, inequalities }) = rows else { return false };

        let all = Vec::from_iter(equalities.iter().chain(&inequalities));
        let left = BTreeSet::from_iter(all.iter().flat_map(|row| &row.terms).map(|term| term.0));
        let mut dense = Vec::new();
        for row in &all {
            dense.extend(left.iter().map(|column| row.factor(*column)).chain([row.constant]));
        }
        let (count, variables) = (all.len(), left.len() as u32);
        // SAFETY: `dense` has the shape that the other arguments give it.
        count == 0
            || unsafe {
                pragmataHasIntegerSolution(dense.as_ptr(), count, equalities.len(), variables)
            }
    }
}
