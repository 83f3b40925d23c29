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

#[derive(Clone)]
pub struct System<V> {
    /// Sums that are zero.
    pub equalities: Vec<Sum<V>>,
    /// Sums that are not negative.
    pub inequalities: Vec<Sum<V>>,
}

impl<V: Copy + Eq + Hash> System<V> {
    pub fn new() -> Self {
        Self { equalities: Vec::new(), inequalities: Vec::new() }
    }

    pub fn has_solution(&self) -> bool {
        let sums = Vec::from_iter(self.equalities.iter().chain(&self.inequalities));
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
