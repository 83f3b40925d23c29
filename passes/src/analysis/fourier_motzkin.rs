//! Fourier–Motzkin elimination, where it preserves whether a system has an integer solution.
//!
//! MLIR's solver takes milliseconds on the dozens of unknowns of a dependence problem. Nearly all
//! of those have coefficients of 1, for which elimination is exact.

/// The largest number in a row that is still multiplied.
const LIMIT: i64 = 1 << 31;

/// The most rows that eliminating one variable may make.
const MAX_PAIRS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    /// Columns in rising order, each with a factor that is not 0.
    pub terms: Vec<(usize, i64)>,
    pub constant: i64,
}

/// Rows that are 0, and rows that are not negative.
pub struct Rows {
    pub equalities: Vec<Row>,
    pub inequalities: Vec<Row>,
}

impl Row {
    pub fn new(mut terms: Vec<(usize, i64)>, constant: i64) -> Self {
        terms.sort_unstable();
        terms.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        terms.retain(|(_, factor)| *factor != 0);
        Self { terms, constant }
    }

    pub fn factor(&self, column: usize) -> i64 {
        self.terms.iter().find(|(own, _)| *own == column).map_or(0, |(_, factor)| *factor)
    }

    fn is_small(&self) -> bool {
        self.constant.abs() < LIMIT && self.terms.iter().all(|(_, factor)| factor.abs() < LIMIT)
    }

    fn combine(&self, weight: i64, other: &Self, other_weight: i64) -> Self {
        let parts = [(self, weight), (other, other_weight)];
        let terms = parts.iter().flat_map(|(row, weight)| {
            row.terms.iter().map(move |(column, factor)| (*column, factor * weight))
        });
        Self::new(terms.collect(), self.constant * weight + other.constant * other_weight)
    }

    /// Divides by the common divisor of the factors, rounding down. Returns the remainder.
    fn reduce(&mut self) -> i64 {
        let divisor =
            self.terms.iter().fold(0, |divisor, (_, factor)| gcd(divisor, factor.abs())).max(1);
        self.terms.iter_mut().for_each(|(_, factor)| *factor /= divisor);
        let remainder = self.constant.rem_euclid(divisor);
        self.constant = self.constant.div_euclid(divisor);
        remainder
    }
}

fn gcd(one: i64, other: i64) -> i64 {
    if other == 0 { one } else { gcd(other, one % other) }
}

impl Rows {
    /// `None` if it turns out to have no solution.
    pub fn shrink(mut self, columns: usize) -> Option<Self> {
        loop {
            self.normalize()?;
            let is_small = self.equalities.iter().chain(&self.inequalities).all(Row::is_small);
            if !(is_small && (self.substitute() || self.project(columns))) {
                return Some(self);
            }
        }
    }

    fn normalize(&mut self) -> Option<()> {
        let can_be_zero =
            |row: &mut Row| row.reduce() == 0 && (row.constant == 0 || !row.terms.is_empty());
        self.equalities.iter_mut().all(can_be_zero).then_some(())?;
        self.inequalities.iter_mut().for_each(|row| _ = row.reduce());
        let can_hold = |row: &Row| row.constant >= 0 || !row.terms.is_empty();
        self.inequalities.iter().all(can_hold).then_some(())?;
        self.equalities.retain(|row| !row.terms.is_empty());
        self.inequalities.retain(|row| !row.terms.is_empty());
        // Of rows that differ only in their constants, the smallest is the strongest.
        self.inequalities.sort_unstable();
        self.inequalities.dedup_by(|next, kept| next.terms == kept.terms);
        Some(())
    }

    /// Solves an equality for a variable, if one has the factor 1 or -1.
    fn substitute(&mut self) -> bool {
        let unit = |(index, row): (usize, &Row)| {
            Some((index, *row.terms.iter().find(|(_, factor)| factor.abs() == 1)?))
        };
        let Some((index, (column, sign))) = self.equalities.iter().enumerate().find_map(unit)
        else {
            return false;
        };
        let definition = self.equalities.swap_remove(index);
        let rows = self.equalities.iter_mut().chain(&mut self.inequalities);
        for row in rows.filter(|row| row.factor(column) != 0) {
            *row = row.combine(1, &definition, -sign * row.factor(column));
        }
        true
    }

    /// Eliminates the variables that are bounded on one side only, or else the one that makes fewest rows.
    fn project(&mut self, columns: usize) -> bool {
        // For each column and side: how many rows bound it, and whether any has a larger factor.
        let mut sides = vec![[(0, false); 2]; columns];
        for (column, factor) in self.inequalities.iter().flat_map(|row| &row.terms) {
            let (count, is_scaled) = &mut sides[*column][usize::from(*factor < 0)];
            (*count, *is_scaled) = (*count + 1, *is_scaled || factor.abs() > 1);
        }
        for (column, _) in self.equalities.iter().flat_map(|row| &row.terms) {
            sides[*column] = [(MAX_PAIRS, true); 2];
        }
        let (pairs, before) =
            (|column: &usize| sides[*column][0].0 * sides[*column][1].0, self.inequalities.len());
        self.inequalities.retain(|row| row.terms.iter().all(|(column, _)| pairs(column) > 0));
        if self.inequalities.len() < before {
            return true;
        }
        let is_exact = |column: &usize| {
            (1..=MAX_PAIRS).contains(&pairs(column))
                && !sides[*column].iter().all(|(_, is_scaled)| *is_scaled)
        };
        let Some(column) = (0..columns).filter(is_exact).min_by_key(pairs) else { return false };
        let bounds =
            Vec::from_iter(self.inequalities.extract_if(.., |row| row.factor(column) != 0));
        for lower in bounds.iter().filter(|row| row.factor(column) > 0) {
            let uppers = bounds.iter().filter(|row| row.factor(column) < 0);
            self.inequalities
                .extend(uppers.map(|upper| {
                    lower.combine(-upper.factor(column), upper, lower.factor(column))
                }));
        }
        true
    }
}
