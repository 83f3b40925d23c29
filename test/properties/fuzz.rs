//! Whatever Pragmata is given, it succeeds or says where the input is wrong.

use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{fs, panic};

use fastrand::Rng;
use pragmata::melior::ir::Module;
use pragmata::melior::{Context, pass::PassManager};
use pragmata::{Error, LoweredModule, Options, Severity, Source, TargetRequest, pass};
use pragmata_targets::Target;

use crate::mutate::Mutator;
use crate::{campaign, shell};

/// Checks what `make` gives for each seed, in this process. Should that end, the input is left in a file.
fn in_process(usual: u64, make: impl Fn(&mut Rng) -> String, check: impl Fn(&str)) {
    let kept =
        tempfile::Builder::new().prefix("pragmata-fuzz-").tempfile().expect("a temporary file");
    campaign::run(usual, |seed| {
        let input = make(&mut Rng::with_seed(seed));
        let file = kept.as_file();
        file.write_all_at(input.as_bytes(), 0).and(file.set_len(input.len() as u64)).expect("room");
        panic::catch_unwind(panic::AssertUnwindSafe(|| check(&input))).map_err(|_| input)
    });
}

/// The tests and examples with that ending, cut into their parts, without comments.
fn samples(ending: &str) -> Vec<String> {
    let list = format!("find test examples bench -name '*.{ending}' -size -12k | LC_ALL=C sort");
    let list = shell::run(&list, shell::repository()).expect("a list of files");
    let texts =
        list.lines().map(|path| fs::read_to_string(shell::repository().join(path)).expect(path));
    let is_comment =
        |line: &str| line.trim_start().starts_with("//") || line.trim_start().starts_with("! ");
    let mut all = vec![String::new()];
    for text in texts {
        for line in text.split_inclusive('\n') {
            if ["// -----", "//--- ", "!--- "].iter().any(|mark| line.starts_with(mark)) {
                all.push(String::new());
            } else if !is_comment(line) {
                all.last_mut().into_iter().for_each(|part| *part += line);
            }
        }
        all.push(String::new());
    }
    all.retain(|part| part.trim().len() > 40);
    all
}

fn has_directive(text: &str) -> bool {
    ["hint.", "oacc.", "cache.", "feature.", "!$acc"].iter().any(|prefix| text.contains(prefix))
}

fn quiet_context() -> Context {
    let context = Context::new_with_threading(false);
    pragmata::register(&context);
    context.attach_diagnostic_handler(|_| true);
    context
}

fn reads_back_written_and_sealed(text: &str) {
    let context = quiet_context();
    let parse = |text: &str| Module::parse(&context, &text.replace('\0', " "));
    let reads_back = |module: &Module<'_>| {
        let printed = module.as_operation().to_string();
        assert_eq!(parse(&printed).map(|again| again.as_operation().to_string()), Some(printed));
    };
    let (mut module, manager) = (parse(text).expect("it has compiled"), PassManager::new(&context));
    reads_back(&module);
    pass::add_sealing(&manager).expect("the passes exist");
    pass::run(&context, &manager, &mut module).expect("it has compiled");
    reads_back(&module);
}

/// A file with a changed directive is refused at a place, or else is lowered and can be printed and read back.
pub fn clauses() {
    let mut files = samples("mlir");
    files.retain(|text| has_directive(text) && text.len() < 3000);
    let lines = files.iter().flat_map(|text| text.lines()).filter(|line| has_directive(line));
    let lists = Vec::from_iter(lines.filter_map(|line| Some(line.rsplit_once(" [")?.1.to_owned())));
    let mutator = Mutator::new(&lists);
    let make = |random: &mut Rng| {
        let text = &files[random.usize(..files.len())];
        mutator.mutate_lines(random, text, has_directive)
    };
    in_process(150, make, |text| {
        match LoweredModule::compile(&Source::new("case.mlir", text), &Options::default()) {
            Ok(_) => reads_back_written_and_sealed(text),
            Err(Error::Input(said)) => {
                assert!(
                    said.iter().any(|it| it.severity == Severity::Error && it.position.line > 0)
                );
            }
            Err(other) => panic!("{other}"),
        }
    });
}

/// What is accepted never both adds and removes a feature.
pub fn tune_strings() {
    let catalogues = [pragmata_tune::X86, pragmata_tune::AARCH64, pragmata_tune::RISCV];
    let triples =
        ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "amdgcn-amd-amdhsa"];
    let processors =
        ["native", "generic", "znver4", "skylake", "neoverse-v2", "sifive-x280", "gfx942"];
    let spellings =
        catalogues.iter().flat_map(|it| it.directives).map(|it| [it.feature, it.negative]);
    let strings = spellings.flatten().zip(processors.iter().cycle());
    let strings = Vec::from_iter(strings.map(|(word, cpu)| format!("{cpu}:{word},")));
    let mutator = Mutator::new(&strings);
    let make = |random: &mut Rng| {
        let directives = catalogues[random.usize(..3)].directives;
        let mut text = format!("{}:", processors[random.usize(..processors.len())]);
        for _ in 0..random.usize(..5) {
            let directive = directives[random.usize(..directives.len())];
            text +=
                &format!("{},", if random.bool() { directive.feature } else { directive.negative });
        }
        text.pop();
        if random.bool() { mutator.mutate(random, &text, &text) } else { text }
    };
    in_process(300, make, |text| {
        for catalogue in catalogues {
            if let Ok(tuning) = catalogue.parse(pragmata_tune::split(text).1, None) {
                assert!(tuning.added.is_disjoint(&tuning.removed));
            }
        }
        for triple in triples {
            let (triple, tune) = (Some(triple.to_owned()), Some(text.to_owned()));
            if let Err(error) =
                Target::resolve(&TargetRequest { triple, tune, ..Default::default() })
            {
                assert!(!error.to_string().is_empty());
            }
        }
    });
}

/// Gives mutants of the samples with that ending to `build`, with one of `all_flags`.
fn through_build(usual: u64, ending: &str, all_flags: &[&str]) {
    let samples = samples(ending);
    let mutator = Mutator::new(&samples);
    campaign::run(usual, |seed| {
        let (random, folder) = (&mut Rng::with_seed(seed), tempfile::tempdir().expect("a folder"));
        let (sample, flags) = (mutator.sample(random), all_flags[random.usize(..all_flags.len())]);
        let is_any = random.bool();
        let text = mutator.mutate_lines(random, sample, |line| is_any || has_directive(line));
        let input = Path::new("case").with_extension(ending);
        fs::write(folder.path().join(&input), text).expect("room for a file");
        let command = format!("builds-or-says-where {} {flags}", input.display());
        let outcome = shell::run(&command, folder.path()).map(drop);
        outcome.map_err(|failure| format!("see {}\n{failure}", folder.keep().join(input).display()))
    });
}

pub fn mlir_files() {
    let flags = [
        "--emit asm",
        "--emit asm -O0",
        "--emit asm -O1 --cpu x86-64-v4 --fast-math -g",
        "--emit asm -O1 --target aarch64-linux-gnu --features +sve",
        "--emit asm -O1 --target riscv64-linux-gnu --features +v",
        "--emit asm -O1 --target amdgcn-amd-amdhsa --cpu gfx942",
        "--emit asm -O1 --target nvptx64-nvidia-cuda",
        "--emit spirv --target spirv64",
        "--emit spirv --target spirv-opencl",
        "--emit spirv --target spirv-vulkan",
    ];
    through_build(100, "mlir", &flags);
}

pub fn fortran_files() {
    through_build(8, "f90", &["--emit obj -O0", "--emit obj -O1"]);
}
