//! Tests that are written in Rust: seeded random programs, and the harness itself.

#[path = "../harness/devices.rs"]
mod devices;
#[path = "../harness/tests.rs"]
mod harness;
#[path = "../harness/script.rs"]
mod script;
#[path = "../harness/shell.rs"]
mod shell;

mod arithmetic;
mod c;
mod c_library;
mod campaign;
mod choices;
mod compare;
mod editor;
mod fortran;
mod fuzz;
mod hints;
mod lessons;
mod library;
mod mixed;
mod motion;
mod mutate;
mod nests;
mod operations;
mod program;
mod reference;
mod regions;
mod rows;
mod rules;
mod schedules;
mod sources;
mod sweeps;
mod teams;
mod tutorial;

use libtest_mimic::{Arguments, Trial};

/// Each function with its name.
macro_rules! named {
    ($($function:path),* $(,)?) => { [$((stringify!($function), $function as _)),*] };
}

fn main() {
    let anywhere: [(_, fn()); _] = named![
        arithmetic::vector_functions_are_within_their_bounds,
        c::programs_print_what_they_print_under_clang,
        fortran::programs_print_what_they_print_under_flang,
        c_library::math_agrees_with_it,
        harness::a_file_needs_a_run_line,
        harness::a_missing_tool_fails_even_where_failure_is_expected,
        harness::any_failure_fails,
        harness::substitutions_are_single_words,
        harness::a_device_runs_only_its_own_lines,
        editor::broken_rules_show_as_the_user_types,
        library::builders_make_what_the_parser_makes,
        library::each_thread_compiles_in_a_context_of_its_own,
        library::errors_are_typed_and_located,
        reference::is_not_stale,
        compare::a_failure_shrinks_to_its_cause,
        mixed::every_dialect_has_its_effect,
        fuzz::clauses,
        fuzz::tune_strings,
        fuzz::mlir_files,
        fuzz::fortran_files,
        operations::each_of_linalg_agrees,
        operations::each_of_linalg_agrees_at_dynamic_sizes,
        operations::each_of_tosa_agrees,
        operations::shape_arithmetic_is_refused_as_by_stock_tools,
        operations::the_tables_leave_none_out,
        hints::no_hint_changes_a_result,
        regions::schedules_keep_every_bit,
        regions::threads_keep_every_bit,
        regions::stencils_keep_every_bit,
        regions::triangles_keep_every_bit,
        regions::fusion_and_skewing_keep_every_bit,
        lessons::each_hint_does_what_its_plain_loops_do,
        rows::each_directive_has_one_row,
        nests::grids_and_sized_levels_run_each_iteration_once,
        nests::nests_print_what_their_serial_selves_print,
        schedules::schedules_change_no_result,
        sweeps::long_rows_get_their_plain_values,
        rules::each_documented_rule_is_broken_and_repaired_by_its_example,
        tutorial::commands_print_what_the_page_shows,
    ];
    let on_devices: [(_, fn(&str)); _] = named![
        arithmetic::exact_operations_give_the_same_bits,
        arithmetic::functions_are_within_their_bounds,
        c::loops_agree_on_a_device,
        fortran::loops_agree_on_a_device,
        mixed::programs_agree_on_a_device,
        motion::c_programs_agree_with_the_cpu,
        motion::fortran_programs_agree_with_the_cpu,
        nests::nests_print_the_same_on_a_device,
        schedules::schedules_change_no_result_on_a_device,
        teams::code_between_levels_runs_once_and_in_order,
        tutorial::commands_print_what_the_page_shows_on_a_device,
    ];
    let passing = |test: Box<dyn FnOnce() + Send>| {
        || {
            test();
            Ok(())
        }
    };
    let mut trials =
        Vec::from(anywhere.map(|(name, test)| Trial::test(name, passing(Box::new(test)))));
    trials.extend(mixed::WAYS.map(|way| {
        let test = passing(Box::new(move || mixed::programs_agree(way)));
        Trial::test(format!("mixed::programs_agree under {way}"), test)
    }));
    trials.extend(mixed::TARGETS.map(|target| {
        let test = passing(Box::new(move || mixed::programs_build(target)));
        Trial::test(format!("mixed::programs_build for {target}"), test)
    }));
    for (name, test) in on_devices {
        trials.extend(
            devices::ALL.map(|device| {
                devices::trial(name, device, passing(Box::new(move || test(device))))
            }),
        );
    }
    // The last are the longest, and no core should wait for one at the end.
    trials.reverse();
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
