//! Runs test commands in a shell that finds Pragmata, LLVM 22 and `test/bin` first.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Tools that must come from LLVM 22, and not from some other version further along the path.
const LLVM_TOOLS: [&str; 6] =
    ["FileCheck", "not", "split-file", "mlir-opt", "mlir-translate", "mlir-runner"];

/// The variable that tells OpenCL where its drivers are listed.
const DRIVERS: &str = "OCL_ICD_VENDORS";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}

/// `path` as one word of a shell command.
pub fn quote(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', r"'\''"))
}

/// Runs `command` in `folder` and returns what it printed. Any failure within a pipeline fails
/// it, and so does a missing tool, even where the command expected a failure.
pub fn run(command: &str, folder: &Path) -> Result<String, String> {
    let llvm = Path::new(env!("PRAGMATA_LLVM_PREFIX")).join("bin");
    if let Some(tool) = LLVM_TOOLS.iter().find(|tool| !llvm.join(tool).exists()) {
        return Err(format!("{} has no {tool}; run ./dev setup", llvm.display()));
    }
    let built = Path::new(env!("CARGO_BIN_EXE_pragmata")).parent().expect("a folder").to_owned();
    let inherited: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    // What `./dev` has installed from conda-forge, if anything.
    let conda = repository().join("target/conda");
    let drivers = Some(conda.join("pocl-cpu/etc/OpenCL/vendors"))
        .filter(|folder| folder.exists() && env::var_os(DRIVERS).is_none());
    let path = env::join_paths(
        [built, repository().join("test/bin"), llvm]
            .into_iter()
            .chain(["spirv-tools/bin", "cuda-nvcc-tools/bin"].map(|tools| conda.join(tools)))
            .chain([repository().join("target/python/bin")])
            .chain(inherited),
    );

    let missing = folder.join("missing-tools");
    let script = format!(
        "command_not_found_handle() {{ echo \"$1\" >> {}; return 127; }}\n{command}",
        quote(&missing)
    );
    let output = Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", &script])
        .env("PATH", path.map_err(|error| error.to_string())?)
        .envs(drivers.map(|folder| (DRIVERS, folder)))
        .env_remove("PRAGMATA_LOG")
        .env_remove("ACC_DEVICE_TYPE")
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run bash: {error}"))?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match std::fs::read_to_string(missing) {
        Ok(tools) => Err(format!("$ {command}\nnot installed: {tools}")),
        Err(_) if output.status.success() => Ok(stdout.into_owned()),
        Err(_) => Err(format!("$ {command}\n{}\n{stdout}{stderr}", output.status)),
    }
}
