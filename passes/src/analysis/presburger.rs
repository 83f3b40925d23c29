//! Systems of linear constraints over the integers.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::hash::Hash;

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
const PATIENCE: u32 = 200;

#[derive(Clone)]
pub struct System<V> {
    /// Sums that are zero.
    pub equalities: Vec<Sum<V>>,
    pub inequalities: Case<V>,
    /// Of each list, one case holds.
    pub choices: Vec<Vec<Case<V>>>,
}

/// `factor * sum + constant`.
pub fn scaled<V: Copy>((terms, own): &Sum<V>, factor: i64, constant: i64) -> Sum<V> {
    (terms.iter().map(|(variable, own)| (*variable, own * factor)).collect(), own * factor + constant)
}

pub fn difference<V: Copy>(one: &Sum<V>, other: &Sum<V>) -> Sum<V> {
    let (terms, constant) = scaled(other, -1, one.1);
    ([&one.0[..], &terms].concat(), constant)
}

/// The case that `sum` is `value`.
pub fn equal_to<V: Copy>(sum: &Sum<V>, value: i64) -> Case<V> {
    vec![scaled(sum, 1, -value), scaled(sum, -1, value)]
}

impl<V: Copy + Eq + Hash> System<V> {
    pub fn new() -> Self {
        Self { equalities: Vec::new(), inequalities: Vec::new(), choices: Vec::new() }
    }

    /// Whether it has a solution in which `case` holds. In doubt, it has.
    pub fn allows(&self, case: &[Sum<V>]) -> bool {
        self.search(&[&self.inequalities, case].concat(), &self.choices, &mut { PATIENCE })
    }

    fn search(&self, held: &[Sum<V>], open: &[Vec<Case<V>>], patience: &mut u32) -> bool {
        *patience = patience.saturating_sub(1);
        *patience == 0
            || self.solve(held)
                && open.split_first().is_none_or(|(cases, rest)| cases.iter().any(|case| self.search(&[held, case].concat(), rest, patience)))
    }

    fn solve(&self, inequalities: &[Sum<V>]) -> bool {
        let sums = Vec::from_iter(self.equalities.iter().chain(inequalities));
        let mut columns = HashMap::new();
        for (variable, _) in sums.iter().flat_map(|(terms, _)| terms) {
            let next = columns.len();
            columns.entry(*variable).or_insert(next);
        }
        let width = columns.len() + 1;
        let mut rows = vec![0; sums.len() * width];
        for (row, (terms, constant)) in rows.chunks_mut(width).zip(&sums) {
            terms.iter().for_each(|(variable, factor)| row[columns[variable]] += factor);
            row[width - 1] = *constant;
        }
        // SAFETY: `rows` has the shape that the other arguments give it.
        unsafe {
            pragmataHasIntegerSolution(
                rows.as_ptr(),
                sums.len(),
                self.equalities.len(),
                columns.len() as u32,
            )
        }
    }
}
