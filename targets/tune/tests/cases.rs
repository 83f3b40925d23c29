//! Each row of `cases.tsv` is a case of LLVM's own tests, or follows from its parser.

use pragmata_tune::{Error, RISCV};

#[test]
fn every_case_holds() {
    let rows = Vec::from_iter(include_str!("cases.tsv").lines().skip(1));
    assert!(!rows.is_empty());
    for row in rows {
        let [processor, list, outcome, features, named, _] = Vec::from_iter(row.split('\t'))[..]
        else {
            panic!("{row}")
        };
        let opt_in = (processor != "(any)").then(|| RISCV.opted_in(processor, |_| false));
        let result = RISCV.parse(list, opt_in.as_ref());
        let kind = match &result {
            Ok(tuning) if tuning.unknown.is_empty() => "ok",
            Ok(_) => "warning:unknown",
            Err(Error::NotConfigurable { .. }) => "error:no-configurable",
            Err(Error::Duplicate(_)) => "error:duplicate",
            Err(Error::NotAllowed { .. }) => "error:not-allowed",
            Err(Error::Both(_)) => "error:both",
            Err(_) => "error:implied-both",
        };
        assert_eq!(kind, outcome, "{row}");
        let listed =
            |text: &'static str| Vec::from_iter(text.split(' ').filter(|word| *word != "(none)"));
        match result {
            Ok(tuning) => {
                assert_eq!(tuning.features(), listed(features), "{row}");
                assert_eq!(
                    tuning.unknown,
                    Vec::from_iter((named != "(none)").then(|| named.trim_matches('\''))),
                    "{row}"
                );
            }
            Err(error) => assert!(
                listed(named).iter().all(|name| error.to_string().contains(name)),
                "{row}: {error}"
            ),
        }
    }
}

#[test]
fn a_processor_may_change_what_its_model_turns_on() {
    let opt_in = RISCV.opted_in("sifive-u74", |feature| feature == "no-default-unroll");
    assert_eq!(
        RISCV.parse("enable-default-unroll", Some(&opt_in)).unwrap().features(),
        ["-no-default-unroll"]
    );
    assert!(matches!(RISCV.parse("prefer-w-inst", Some(&opt_in)), Err(Error::NotAllowed { .. })));
}
