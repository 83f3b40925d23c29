//! Translates the loop pragmas of clang, flang, GCC and OpenMP into hints.

use pragmata_passes::Status;

use crate::raise::{Clause, Directive, Rows, Source, Term};

/// The order in which other compilers transform a loop, however its pragmas are written.
const ORDER: [&str; 8] =
    ["ivdep", "reassociate", "distribute", "vectorize", "interleave", "jam", "unroll", "pipeline"];

/// The pragmas of one loop, with the clauses that [`crate::raise`] takes.
pub fn translate(
    written: Vec<Directive>,
    rows: &mut Rows,
) -> Result<Vec<Directive>, (Source, String)> {
    let (mut whole, mut single) = (Vec::new(), Vec::<Directive>::new());
    for directive in written {
        let fail = |message| (directive.source.clone(), message);
        let with = |clauses| Directive { clauses, ..directive.clone() };
        let clauses = match &directive.name[..] {
            "pragmata loop" => Ok(directive.clauses.clone()),
            "omp tile" => tile(&directive),
            "omp interchange" => interchange(&directive),
            _ => {
                for clause in clauses_of(&directive).map_err(fail)? {
                    join(&mut single, with(vec![clause]), rows);
                }
                continue;
            }
        };
        whole.push(with(clauses.map_err(fail)?));
    }
    single.sort_by_key(|each| ORDER.iter().position(|name| *name == each.clauses[0].name));
    Ok([whole, single].concat())
}

/// Adds a directive with one clause to `all`, unless another has a clause of that name.
fn join(all: &mut Vec<Directive>, new: Directive, rows: &mut Rows) {
    let clause = &new.clauses[0];
    let Some(old) = all.iter_mut().find(|old| old.clauses[0].name == clause.name) else {
        return all.push(new);
    };
    let known = &mut old.clauses[0];
    let is_off = |it: &Clause| it.terms() == [&word("off")];
    let has_width = |it: &Clause| it.arguments.iter().any(|each| each.tag.is_some());
    let adds_up = !is_off(known)
        && !is_off(clause)
        && (known.arguments.is_empty()
            || clause.arguments.is_empty()
            || clause.name == "vectorize" && !(has_width(known) && has_width(clause)));
    if known != clause && !adds_up {
        let detail = format!("{}: it conflicts with '{}'", clause.name, old.source.text);
        return rows.refuse(&new.source, detail);
    }
    let more =
        Vec::from_iter(clause.arguments.iter().filter(|it| !known.arguments.contains(it)).cloned());
    known.arguments.extend(more);
    if new.source != old.source {
        let detail = format!("{}: it is joined to '{}'", clause.name, old.source.text);
        rows.note(&new.source, Status::Applied, detail);
    }
}

fn word(text: &str) -> Term {
    Term::Word(text.to_owned())
}

fn hint(name: &str, term: Term) -> Clause {
    Clause::new(name).with(None, term)
}

fn width(lanes: i64) -> Clause {
    Clause::new("vectorize").with(Some("width"), Term::Integer(lanes))
}

fn clauses_of(directive: &Directive) -> Result<Vec<Clause>, String> {
    match &directive.name[..] {
        "omp simd" => return simd(directive),
        "omp unroll" if directive.clauses.is_empty() => return Ok(vec![Clause::new("unroll")]),
        "vector" => {
            return Ok(vec![directive.clauses.iter().fold(Clause::new("vectorize"), vector)]);
        }
        _ if directive.clauses.is_empty() => return Err("this pragma needs a clause".to_owned()),
        _ => {}
    }
    let translated = directive.clauses.iter().map(|clause| {
        let clauses = match &directive.name[..] {
            "clang loop" => clang_loop(clause),
            _ => counted(clause).map(|it| vec![it]),
        };
        clauses
            .ok_or_else(|| format!("'{}' is unknown here, or has the wrong arguments", clause.name))
    });
    Ok(translated.collect::<Result<Vec<_>, _>>()?.concat())
}

/// A pragma or a clause that takes at most a count.
fn counted(clause: &Clause) -> Option<Clause> {
    Some(match (&clause.name[..], &clause.terms()[..]) {
        ("unroll" | "partial", []) => Clause::new("unroll"),
        ("unroll" | "partial", [count @ Term::Integer(_)]) => hint("unroll", (*count).clone()),
        ("full", []) => hint("unroll", word("full")),
        ("nounroll", []) => hint("unroll", word("off")),
        ("unroll_and_jam", []) => Clause::new("jam"),
        ("unroll_and_jam", [count @ Term::Integer(_)]) => hint("jam", (*count).clone()),
        ("nounroll_and_jam", []) => hint("jam", word("off")),
        ("ivdep", []) => Clause::new("ivdep"),
        ("novector", []) => hint("vectorize", word("off")),
        _ => return None,
    })
}

/// Adds to `vectorize` what a word of Fortran's `vector` directive asks for.
fn vector(vectorize: Clause, clause: &Clause) -> Clause {
    let add = |vectorize: Clause, term: &Term| match term {
        Term::Integer(_) => vectorize.with(Some("width"), term.clone()),
        _ if *term == word("fixed") => vectorize,
        _ => vectorize.with(None, term.clone()),
    };
    match &clause.name[..] {
        "vectorlength" => clause.terms().into_iter().fold(vectorize, add),
        // The others speak of costs and alignment, and Intel's compiler has many.
        _ => vectorize,
    }
}

fn clang_loop(clause: &Clause) -> Option<Vec<Clause>> {
    let (name, terms) = (&clause.name[..], clause.terms());
    let count =
        terms.first().and_then(|it| if let Term::Integer(it) = it { Some(*it) } else { None });
    let state = match terms[usize::from(count.is_some())..] {
        [] => "",
        [Term::Word(state)] => state,
        _ => return None,
    };
    let vectorize = Clause::new("vectorize");
    Some(vec![match (name, count, state) {
        ("vectorize" | "unroll" | "distribute", None, "enable") => Clause::new(name),
        ("vectorize" | "unroll" | "distribute" | "pipeline" | "licm", None, "disable") => {
            hint(name, word("off"))
        }
        ("vectorize" | "interleave", None, "assume_safety") => {
            return Some(vec![vectorize, Clause::new("ivdep")]);
        }
        // LLVM takes both for a request to vectorize, with the numbers of its choice.
        ("interleave", None, "enable") | ("vectorize_width", None, "fixed") => vectorize,
        ("interleave", None, "disable") => hint(name, Term::Integer(1)),
        ("unroll", None, "full") => hint(name, word("full")),
        ("vectorize_width", Some(lanes), "" | "fixed") => width(lanes),
        ("vectorize_width", Some(lanes), "scalable") => width(lanes).with(None, word(state)),
        ("vectorize_width", None, "scalable") => vectorize.with(None, word(state)),
        ("vectorize_predicate", None, "enable") => vectorize.with(None, word("predicate")),
        ("vectorize_predicate", None, "disable") => return Some(Vec::new()),
        ("interleave_count", Some(count), "") => hint("interleave", Term::Integer(count)),
        ("unroll_count", Some(count), "") => hint("unroll", Term::Integer(count)),
        ("pipeline_initiation_interval", Some(cycles), "") => {
            Clause::new("pipeline").with(Some("interval"), Term::Integer(cycles))
        }
        _ => return None,
    }])
}

/// The loop runs as written, which is one of the orders that `simd` allows. So no clause that makes
/// copies changes its results.
fn simd(directive: &Directive) -> Result<Vec<Clause>, String> {
    let (mut lanes, mut clauses) = (None, Vec::new());
    for clause in &directive.clauses {
        match (&clause.name[..], &clause.terms()[..]) {
            ("simdlen", [Term::Integer(count)]) => lanes = Some(*count),
            ("safelen", [Term::Integer(_)]) => {}
            ("reduction", _) => clauses = vec![Clause::new("reassociate")],
            ("private" | "lastprivate" | "linear" | "aligned" | "nontemporal", _) => {}
            ("collapse" | "order" | "if" | "ordered", _) => {}
            (name, _) => {
                return Err(format!("'{name}' is unknown here, or has the wrong arguments"));
            }
        }
    }
    let is_promised = !directive.shares_storage
        && !["safelen", "if", "ordered"].into_iter().any(|it| directive.has(it));
    clauses.extend(is_promised.then(|| Clause::new("ivdep")));
    clauses.push(lanes.map_or(Clause::new("vectorize"), width));
    Ok(clauses)
}

fn counts(directive: &Directive, name: &str) -> Result<Vec<i64>, String> {
    let malformed = || format!("this pragma takes one clause, '{name}', with positive constants");
    let count = |term: &Term| match term {
        Term::Integer(count @ 1..) => Ok(*count),
        _ => Err(malformed()),
    };
    match &directive.clauses[..] {
        [only] if only.name == name && !only.arguments.is_empty() => {
            only.terms().into_iter().map(count).collect()
        }
        _ => Err(malformed()),
    }
}

fn order(loops: impl IntoIterator<Item = Term>) -> Clause {
    loops.into_iter().fold(Clause::new("order"), |clause, each| clause.with(None, each))
}

fn tile(directive: &Directive) -> Result<Vec<Clause>, String> {
    let sizes = counts(directive, "sizes")?;
    let part = |kind: &str, depth| word(&format!("{kind} {} {depth}", directive.source.line));
    let mut clauses = Vec::new();
    for (depth, size) in (0..).zip(&sizes) {
        let split = hint("split", Term::Integer(*size));
        clauses.push(hint("on", Term::Integer(depth)));
        clauses.push(split.with(None, part("floor", depth)).with(None, part("tile", depth)));
    }
    let parts = |kind| (0..sizes.len() as i64).map(move |depth| part(kind, depth));
    clauses.extend((sizes.len() > 1).then(|| order(parts("floor").chain(parts("tile")))));
    Ok(clauses)
}

fn interchange(directive: &Directive) -> Result<Vec<Clause>, String> {
    let places = match directive.clauses[..] {
        [] => vec![2, 1],
        _ => counts(directive, "permutation")?,
    };
    Ok(vec![order(places.into_iter().map(|place| Term::Integer(place - 1)))])
}
