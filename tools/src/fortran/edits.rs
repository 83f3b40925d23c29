//! Changes to a [`Listing`] that keep its meaning, and steer clear of faults in flang's lowering.

use std::ops::{Range, RangeInclusive};

use pragmata_frontends::fortran::Marker;

use super::listing::{Control, Kind, Listing, outermost, split};

/// Statements begin in column 7, which suits both source forms.
const MARGIN: &str = "      ";

/// Each outermost pair of brackets in `text`.
fn brackets(text: &str) -> Vec<Range<usize>> {
    let ends = Vec::from_iter(outermost(text).filter(|(_, each)| matches!(each, '(' | ')')));
    ends.chunks_exact(2).map(|pair| pair[0].0..pair[1].0 + 1).collect()
}

/// Takes from the directive `text` each clause with arguments for which `removes` holds. That gets
/// the clause's name and its arguments.
fn without_clauses(text: &str, mut removes: impl FnMut(&str, &str) -> bool) -> String {
    let (mut kept, mut start) = (String::new(), 0);
    for pair in brackets(text) {
        let head = text[start..pair.start].trim_end();
        let before = head.trim_end_matches(|each: char| each.is_alphabetic() || each == '_');
        let name = head[before.len()..].to_ascii_lowercase();
        match removes(&name, &text[pair.start + 1..pair.end - 1]) {
            true => kept += before.trim_end_matches([',', ' ']),
            false => kept += &text[start..pair.end],
        }
        kept.push(' ');
        start = pair.end;
    }
    kept + &text[start..]
}

impl Listing {
    /// Rewrites what flang would silently get wrong under a loop directive. Says whether there was any.
    pub fn repair(&mut self) -> bool {
        let mut is_changed = false;
        for index in 0..self.statements.len() {
            if !self.statements[index].governs_loop() {
                continue;
            }
            match self.loop_after(index) {
                Some((head, Control::Concurrent)) => is_changed |= self.move_mask(head).is_some(),
                _ => is_changed |= self.remove_hints_between_loops(index),
            }
        }
        is_changed
    }

    /// Flang ignores the mask of a DO CONCURRENT, so the body tests it.
    fn move_mask(&mut self, head: usize) -> Option<()> {
        let text = &mut self.statements[head].text;
        let header = brackets(text).into_iter().next()?;
        let mask = split(&text[header.start + 1..header.end - 1], ',').pop()?.to_owned();
        // Only the range of an index has a colon.
        (split(&mask, ':').len() == 1).then(|| {
            text.replace_range(header.end - mask.len() - 2..header.end - 1, "");
            *text += &format!("; if (.not. ({mask})) cycle");
        })
    }

    /// Flang would take a hint for the next loop to join, and so lose the body.
    fn remove_hints_between_loops(&mut self, directive: usize) -> bool {
        let mut joins = false;
        without_clauses(&self.statements[directive].text, |name, _| {
            joins |= matches!(name, "collapse" | "tile");
            false
        });
        let Some(end) = self.end_of_construct(directive).filter(|_| joins) else { return false };
        let hints =
            self.statements[directive..end].iter_mut().filter(|each| each.kind == Kind::Hint);
        hints.map(|hint| hint.text.clear()).count() > 0
    }

    pub fn remove_directives(&mut self, construct: RangeInclusive<usize>) {
        let directives = self.statements[construct].iter_mut();
        directives.filter(|each| each.kind == Kind::Directive).for_each(|each| each.text.clear());
    }

    /// Makes `construct` run in order, with [markers](Marker) in place of the clauses that flang may
    /// fail on. If it is to be `bare`, only its levels are left.
    pub fn serialize(&mut self, construct: RangeInclusive<usize>, bare: bool) {
        let is_orphaned = self.statements[*construct.start()].opens().is_none();
        let mut inner_markers = String::new();
        for index in construct.clone().rev() {
            let statement = &self.statements[index];
            // Several threads may be in an orphaned loop, even though each keeps its order.
            let is_atomic = statement.is("atomic") || statement.is("endatomic");
            if statement.is("cache") || is_atomic && bare && !is_orphaned {
                self.statements[index].text.clear();
            } else if bare
                && (statement.is("loop") || statement.is("endloop"))
                && self.is_in_concurrent(index, &construct)
            {
                // Flang fails on any directive there. Its markers stay, and go to the construct.
                self.replace_clauses(index, bare);
                let text = std::mem::take(&mut self.statements[index].text);
                inner_markers += &text[..text.rfind('\n').map_or(0, |end| end + 1)];
            } else if self.statements[index].governs_loop()
                || self.statements[index].opens().is_some()
            {
                self.replace_clauses(index, bare);
                self.give_counter(index);
            }
        }
        let first = &mut self.statements[*construct.start()].text;
        let marker = if bare { Marker::InOrderAndShared } else { Marker::InOrder };
        first.insert_str(0, &(mark(marker, "0") + &inner_markers));
    }

    /// Whether a DO CONCURRENT of `construct` holds the statement `index`.
    fn is_in_concurrent(&self, index: usize, construct: &RangeInclusive<usize>) -> bool {
        (*construct.start()..index).any(|head| {
            matches!(self.statements[head].kind, Kind::Do { control: Control::Concurrent, .. })
                && self.end_of_loop(head) >= Some(index)
        })
    }

    fn replace_clauses(&mut self, directive: usize, bare: bool) {
        let (statement, mut markers, mut blocks) =
            (&mut self.statements[directive], String::new(), String::new());
        let kept = without_clauses(&statement.text, |name, arguments| {
            let variables = match name {
                "private" | "firstprivate" => arguments,
                "reduction" => arguments.split_once(':').map_or("", |(_, variables)| variables),
                "collapse" | "tile" | "default" => return true,
                _ => return bare && !matches!(name, "gang" | "worker" | "vector" | "device_type"),
            };
            for variable in split(variables, ',').into_iter().map(str::trim) {
                match (name, variable.chars().last()) {
                    ("reduction", _) => markers += &mark(Marker::Shared, variable),
                    (_, Some('/')) => blocks += &format!(" {name}({variable})"),
                    (_, Some(')')) => markers += &mark(Marker::PrivatePart, variable),
                    _ => markers += &mark(Marker::Private, variable),
                }
            }
            true
        });
        statement.text = markers + &kept + &blocks;
    }

    /// Flang lowers only an ordinary DO under every directive. Any other gets one of one trip around it.
    fn give_counter(&mut self, directive: usize) -> Option<()> {
        let is_on_loop = self.statements[directive].governs_loop();
        let (head, control) = self.loop_after(directive).filter(|_| is_on_loop)?;
        let (end, last) = (self.end_of_loop(head)?, self.end_of_construct(directive)?);
        (control != Control::Counted).then(|| {
            let text = &mut self.statements[directive].text;
            *text = format!("{MARGIN}block; integer acc$once\n{text}\n{MARGIN}do acc$once = 1, 1");
            self.statements[end].text += "; end do";
            self.statements[last].text += &format!("\n{MARGIN}end block");
        })
    }
}

fn mark(marker: Marker, variable: &str) -> String {
    format!("{MARGIN}associate ({} => {variable}); end associate\n", marker.name())
}
