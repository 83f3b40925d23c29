//! A variable that a directive names.

use std::ops::Range;

use super::host_memory;
use super::ranges::View;

const POINTER_BYTES: usize = size_of::<usize>();

/// A kind and its modifiers, as in `copyout zero`.
#[derive(Clone, Copy, Debug)]
pub struct Words(pub &'static str);

impl Words {
    pub fn kind(self) -> &'static str {
        self.0.split(' ').next().unwrap_or("")
    }

    pub fn has(self, word: &str) -> bool {
        self.0.split(' ').any(|own| own == word)
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub words: Words,
    pub name: &'static str,
    /// The address that its subscripts count from, which may be outside a section.
    pub base: usize,
    pub view: View,
    /// The pointer or the descriptor that holds `base`.
    pub pointer: Option<Range<usize>>,
    /// The arrays of pointers by which its rows are reached, outermost first. All views but the first
    /// then count from 0.
    tables: Vec<View>,
    /// Whether it is such an array.
    pub is_table: bool,
}

impl Variable {
    pub fn new(words: &'static str, name: &'static str, base: usize, element_bytes: usize) -> Self {
        let view = View { first: base, element_bytes, dimensions: Vec::new() };
        Self {
            words: Words(words),
            name,
            base,
            view,
            pointer: None,
            tables: Vec::new(),
            is_table: false,
        }
    }

    pub fn add_axis(&mut self, first: isize, count: isize, stride: isize) {
        self.view.first = self.view.first.wrapping_add_signed(first.wrapping_mul(stride));
        self.view.dimensions.push((count.max(0) as usize, stride));
    }

    pub fn add_rows(&mut self) {
        let rows =
            View { first: 0, element_bytes: self.view.element_bytes, dimensions: Vec::new() };
        let table = std::mem::replace(&mut self.view, rows);
        self.tables.push(View { element_bytes: POINTER_BYTES, ..table });
    }

    /// Appends to `all` each array of pointers and each row that it consists of.
    pub fn expand(mut self, all: &mut Vec<Self>) {
        if self.tables.is_empty() {
            return all.push(self);
        }
        let table = self.tables.remove(0);
        for pointer in
            table.bytes().as_slice().iter().flat_map(|run| run.clone().step_by(POINTER_BYTES))
        {
            let base = host_memory::pointer_at(pointer);
            let mut row =
                Self { base, pointer: Some(pointer..pointer + POINTER_BYTES), ..self.clone() };
            let outermost = row.tables.first_mut().unwrap_or(&mut row.view);
            outermost.first = outermost.first.wrapping_add(base);
            row.expand(all);
        }
        all.push(Self { view: table, tables: Vec::new(), is_table: true, ..self });
    }

    /// A null pointer, an absent argument and an array that is not allocated have no elements.
    pub fn span(&self) -> Option<Range<usize>> {
        self.view.span().filter(|_| self.base != 0)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.span().is_some_and(|span| span.contains(&address))
    }

    /// As messages name it.
    pub fn quoted(&self) -> String {
        match self.name {
            "" => "a variable".to_owned(),
            name if name.starts_with("the ") => name.to_owned(),
            name => format!("'{name}'"),
        }
    }
}

pub fn of_kind<'a>(all: &'a [Variable], kind: &str) -> impl Iterator<Item = &'a Variable> {
    all.iter().filter(move |it| it.words.kind() == kind)
}
