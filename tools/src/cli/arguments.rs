//! The command line of `pragmata`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueEnum};
use pragmata_runtime::Api;
use pragmata_targets::{Family, Target, TargetRequest};

use crate::link::Link;
use crate::options::{Artifact, DeviceRequest, FortranOptions, Options};

/// Compiles loops that carry directives to threaded SIMD code, or to GPU kernels.
#[derive(Parser)]
#[command(name = "pragmata", version = super::messages::VERSION)]
pub enum Command {
    /// Compile a program and run its @main
    Run {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        device: Device,
        #[command(flatten)]
        linking: Linking,
        /// Arguments for a C, C++ or Fortran program
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Compile a program to a file
    Build {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        device: Device,
        /// The file to write, or - for standard output
        #[arg(short, value_name = "OUT", required_unless_present = "only_objects")]
        output: Option<PathBuf>,
        /// Make an object of each source, by default named after it, and do not link
        #[arg(short = 'c', conflicts_with = "emit")]
        only_objects: bool,
        /// What to write [default: what OUT's extension suggests, or else exe or the target's binary]
        #[arg(long, value_enum, value_name = "KIND")]
        emit: Option<Kind>,
        #[command(flatten)]
        linking: Linking,
    },
    /// Say what became of each directive
    Explain {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        device: Device,
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },
    /// List the targets and the devices that are present, or the names that one target knows
    Targets {
        /// List its processors, features and tune directives
        target: Option<String>,
        /// List what this processor has
        cpu: Option<String>,
    },
    /// Print a script by which a shell completes these commands
    Completions { shell: clap_complete::Shell },
    /// Compile directives for the clang or flang that a launcher has started
    #[command(hide = true)]
    Serve,
    /// Stand in for a linker, and compile the constructs that call routines of other files
    #[command(hide = true)]
    Link { linker: OsString, arguments: Vec<OsString> },
}

#[derive(Args)]
pub struct Input {
    /// MLIR text or bytecode, or - for standard input; or C, C++ and Fortran sources, objects and libraries
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// An LLVM triple, spirv-opencl or spirv-vulkan [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// A processor, or native [default: native, but the target's baseline for build]
    #[arg(long)]
    cpu: Option<String>,
    /// Features to add or remove, as in +avx2,-fma
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Option<String>,
    /// The processor to tune for, and directives that adjust its tuning
    #[arg(long, value_name = "CPU[:DIRECTIVE,...]")]
    tune: Option<String>,
    /// Processors or features that get versions of their own, among which the program chooses
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    clones: Vec<String>,
    /// APIs for which the output holds kernels too: vulkan, opencl or cuda
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = api_named)]
    offload: Vec<Api>,
    /// How hard to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 3, overrides_with = "level")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Allow contraction, reordering and approximation of floating point everywhere
    #[arg(long)]
    fast_math: bool,
    /// Schedule and parallelize each nest that has no directive
    #[arg(long)]
    auto: bool,
    /// Make a refused directive an error
    #[arg(long)]
    strict: bool,
    /// Give the code line information
    #[arg(short = 'g', overrides_with = "debug_lines")]
    debug_lines: bool,
    #[command(flatten)]
    fortran: Fortran,
}

#[derive(Args)]
#[command(next_help_heading = "C, C++ and Fortran")]
struct Fortran {
    /// A directory with headers, modules or INCLUDE files
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_folders: Vec<PathBuf>,
    /// A macro for the preprocessor
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
    /// Where .mod files go [default: here for build, and else nowhere]
    #[arg(short = 'J', value_name = "DIRECTORY")]
    module_folder: Option<PathBuf>,
    /// One of clang's or flang's flags, as in -fdefault-real-8
    #[arg(short = 'f', value_name = "FLAG")]
    flags: Vec<String>,
    /// Preprocess whatever the extension; also written -cpp
    #[arg(long)]
    cpp: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Linking")]
pub struct Linking {
    /// A library or an object to link with; 'run' takes only shared libraries with MLIR
    #[arg(long = "link", value_name = "FILE")]
    libraries: Vec<PathBuf>,
    /// A library by its name, as in -lblas
    #[arg(short = 'l', value_name = "NAME")]
    names: Vec<String>,
    /// A directory with libraries
    #[arg(short = 'L', value_name = "DIRECTORY")]
    dirs: Vec<PathBuf>,
}

impl Fortran {
    fn options(&self) -> FortranOptions {
        // Directives are always read, and code is always position-independent.
        let is_needed =
            |flag: &&String| !["openacc", "PIC", "pic", "PIE", "pie"].contains(&flag.as_str());
        let flags = self.flags.iter().filter(is_needed).map(|flag| format!("-f{flag}"));
        FortranOptions {
            include_folders: self.include_folders.clone(),
            definitions: self.definitions.clone(),
            module_folder: self.module_folder.clone(),
            flags: flags.chain(self.cpp.then(|| "-cpp".to_owned())).collect(),
        }
    }
}

impl Linking {
    /// The libraries that it names, and those that its `-l` may find in its directories.
    pub fn possible_files(&self) -> impl Iterator<Item = PathBuf> {
        let names =
            self.names.iter().flat_map(|name| ["so", "a"].map(|end| format!("lib{name}.{end}")));
        let found = names.flat_map(|name| self.dirs.iter().map(move |dir| dir.join(&name)));
        self.libraries.iter().cloned().chain(found)
    }

    /// With `objects` ahead of its own files.
    pub fn after(&self, objects: impl IntoIterator<Item = PathBuf>) -> Link {
        let dirs = self.dirs.iter().map(|dir| std::path::absolute(dir).unwrap_or_default());
        let dirs = dirs.flat_map(|dir| {
            let rpath = ["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from);
            [&["-L".into(), dir.clone().into()], &rpath[..], &[dir.into()]].concat()
        });
        Link {
            files: objects.into_iter().chain(self.libraries.clone()).collect(),
            flags: dirs.chain(self.names.iter().map(|name| format!("-l{name}").into())).collect(),
        }
    }
}

impl Command {
    pub fn from_arguments() -> Result<Self, clap::Error> {
        Self::try_parse_from(
            std::env::args_os().map(|word| if word == "-cpp" { "--cpp".into() } else { word }),
        )
    }
}

#[derive(Args)]
pub struct Device {
    /// Where compute constructs run: cpu, vulkan, opencl or cuda, or one of several as in vulkan:1
    #[arg(long = "device", value_name = "DEVICE", default_value = "cpu", value_parser = Device::parse)]
    pub request: std::option::Option<DeviceRequest>,
}

fn api_named(name: &str) -> Result<Api, &'static str> {
    Api::named(name).ok_or("list some of vulkan, opencl and cuda")
}

impl Device {
    fn parse(text: &str) -> Result<Option<DeviceRequest>, &'static str> {
        const FORMS: &str = "write cpu, vulkan, opencl or cuda, or a name from 'pragmata targets'";
        let (name, index) =
            text.split_once(':').map_or((text, None), |(name, index)| (name, Some(index)));
        let index = index.map(str::parse).transpose().map_err(|_| FORMS)?;
        match Api::named(name) {
            Some(api) => Ok(Some(DeviceRequest { api, index })),
            None => (text == "cpu").then_some(None).ok_or(FORMS),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    LlvmDialect,
    LlvmIr,
    Asm,
    Obj,
    Shared,
    Exe,
    SpirvDialect,
    Spirv,
    Header,
}

impl Input {
    /// The options, for this very processor if `is_native` and no other is named.
    pub fn options(&self, is_native: bool) -> Options {
        let mut target = TargetRequest {
            triple: self.target.clone(),
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            tune: self.tune.clone(),
        };
        let is_exact = is_native && target.cpu.is_none() && target.is_host();
        if is_exact {
            target.cpu = Some("native".to_owned());
        }
        let Self { level, fast_math, auto, strict, debug_lines, .. } = *self;
        Options {
            target,
            device: None,
            offload: self.offload.clone(),
            is_exact,
            clones: self.clones.clone(),
            optimization: level,
            fast_math,
            auto,
            strict,
            debug_lines,
            fortran: self.fortran.options(),
            is_raised: false,
        }
    }
}

impl Kind {
    pub fn suggested_by(output: &Path, target: &TargetRequest) -> Self {
        let family = Target::resolve(target).map_or(Family::Cpu, |target| target.family());
        let name = output.file_name().unwrap_or_default().to_string_lossy();
        match output.extension().and_then(|extension| extension.to_str()) {
            Some("mlir") if family.is_spirv_dialect() => Self::SpirvDialect,
            Some("mlir") => Self::LlvmDialect,
            Some("ll") => Self::LlvmIr,
            Some("s" | "S" | "asm" | "ptx") => Self::Asm,
            Some("spv") => Self::Spirv,
            Some("h") => Self::Header,
            Some("o") => Self::Obj,
            Some("so") => Self::Shared,
            _ if name.contains(".so.") => Self::Shared,
            _ => match family {
                Family::Cpu => Self::Exe,
                Family::Amdgpu => Self::Obj,
                Family::Nvptx => Self::Asm,
                _ => Self::Spirv,
            },
        }
    }

    /// The artifact of an optimized program that it is. The dialects and a header come before those.
    pub fn artifact(self) -> Option<Artifact> {
        match self {
            Self::LlvmDialect | Self::SpirvDialect | Self::Header => None,
            Self::Spirv => Some(Artifact::Spirv),
            Self::LlvmIr => Some(Artifact::LlvmIr),
            Self::Asm => Some(Artifact::Assembly),
            Self::Obj => Some(Artifact::Object),
            Self::Shared => Some(Artifact::SharedLibrary),
            Self::Exe => Some(Artifact::Executable),
        }
    }
}
