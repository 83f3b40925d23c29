//! Compiles a module's compute constructs for devices, and embeds the kernels in its host code.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use melior::ir::Module;
use pragmata_backend::{Format, LlvmModule};
use pragmata_dialects::ir::Op;
use pragmata_interface::{Image, Limits, Variant};
use pragmata_passes::directives::feature::predicate::question;
use pragmata_passes::{Lowering, Offloading, Report, description, embed};
use pragmata_runtime::{Api, Listing};
use pragmata_targets::{Question, Target, TargetRequest, nvptx};

use crate::error::Error;
use crate::frontend::Frontend;
use crate::remarks::record_remarks;

/// Names a directory that gets a copy of each module's kernels.
const KEEP_KERNELS: &str = "PRAGMATA_KEEP_KERNELS";

/// What one variant of the kernels is compiled for.
pub struct Device {
    api: Api,
    generation: u32,
    /// The one device that will run them, if that is known.
    listing: Option<Listing>,
}

impl Device {
    pub fn listed(api: Api, listing: &Listing) -> Self {
        let known = nvptx::generations().filter(|it| *it <= listing.generation).max();
        Self { api, generation: known.unwrap_or(0), listing: Some(listing.clone()) }
    }

    /// Those that stand for all devices of `api`. PTX has no way to leave a predicate to the driver.
    fn all_of(api: Api, root: Op<'_>) -> Vec<Self> {
        let mut generations = BTreeSet::from([0]);
        if api == Api::Cuda {
            let asked = root.visit().filter_map(question).flat_map(Question::turning_points);
            generations =
                asked.chain([nvptx::BASELINE]).filter(|it| *it >= nvptx::BASELINE).collect();
        }
        generations.into_iter().map(|generation| Self { api, generation, listing: None }).collect()
    }

    fn request(&self) -> TargetRequest {
        let mut request = TargetRequest {
            triple: Some(self.api.triple().to_owned()),
            ..TargetRequest::default()
        };
        if self.api == Api::Cuda {
            request.cpu = Some(format!("sm_{}", self.generation));
        } else if let Some(listing) = &self.listing {
            // A module may not even name a type that the device lacks, so these are resolved now.
            request.features =
                Some(Vec::from_iter(listing.lacks().map(|it| format!("-{it}"))).join(","));
        }
        request
    }

    fn limits(&self) -> Limits {
        match (&self.listing, self.api) {
            (Some(listing), _) => listing.limits,
            (None, Api::Cuda) => Limits { has_subgroups: true, ..Limits::default() },
            (None, api) => Limits {
                workgroup_size: 256,
                has_subgroups: api == Api::Vulkan,
                ..Limits::default()
            },
        }
    }
}

fn copy_of<'c>(module: &Module<'c>) -> Module<'c> {
    Module::from_operation((*module.as_operation()).clone())
        .expect("a copy of a module is a module")
}

fn keep(variant: &Variant, extension: &str, bytes: &[u8]) -> Result<(), Error> {
    let (Some(directory), Some(first)) =
        (env::var_os(KEEP_KERNELS), variant.description.kernels.first())
    else {
        return Ok(());
    };
    let mut hasher = DefaultHasher::new();
    variant.code.hash(&mut hasher);
    let name = format!(
        "{:.64}.{:x}.{}.{extension}",
        first.name,
        hasher.finish(),
        variant.description.target
    );
    let path = Path::new(&directory).join(name);
    fs::write(&path, bytes)
        .map_err(|error| Error::Backend(format!("cannot write '{}': {error}", path.display())))
}

impl Frontend<'_> {
    /// Lowers `module` for the CPU, with kernels for every API that the options name.
    pub fn offload_to_any(&self, module: &mut Module<'_>, host: &Lowering) -> Result<(), Error> {
        self.run(module, &host.before_devices(None))?;
        let apis = Api::ALL.into_iter().filter(|api| self.options.offload.contains(api));
        let devices = Vec::from_iter(apis.flat_map(|api| Device::all_of(api, self.root(module))));
        let (earlier, mut image, mut reports) =
            (Report::of_module(module), Image::default(), Vec::new());
        for (position, device) in devices.iter().enumerate() {
            let (variant, report) = self.compile_kernels(module, device, Some(position))?;
            image.variants.push(variant);
            reports.push((device.api.name(), report));
            earlier.store(self.root(module));
        }
        self.finish_host(module, host, &image)?;
        let mut report = Report::of(self.root(module));
        report.add_devices(&earlier, &reports);
        report.store(self.root(module));
        Ok(())
    }

    /// Lowers the host code of `module`, whose constructs run on `device` alone. Returns their kernels.
    pub fn offload_to(&self, module: &mut Module<'_>, device: &Device) -> Result<Variant, Error> {
        let host = self.options.lowering(true);
        self.run(module, &host.before_devices(Some(&device.request())))?;
        let (variant, report) = self.compile_kernels(module, device, None)?;
        report.store(self.root(module));
        self.finish_host(module, &host, &Image { variants: vec![variant.clone()] })?;
        Ok(variant)
    }

    /// The best device of `api` that has the types which the kernels of `module` need, if one has.
    pub fn best_device(&self, module: &Module<'_>, api: Api, all: &[Listing]) -> Option<usize> {
        let (ranking, earlier) = (Listing::ranking(all), self.diagnostics.take());
        // Feature predicates make the kernels differ from one device to the next.
        let suits = |at: &usize| {
            let trial = || self.offload_to(&mut copy_of(module), &Device::listed(api, &all[*at]));
            ranking.len() == 1
                || all[*at].lacks().next().is_none()
                || trial().is_ok_and(|kernels| all[*at].check(&kernels).is_ok())
        };
        let best = ranking.iter().copied().find(suits);
        self.diagnostics.take();
        self.diagnostics.extend(earlier);
        best
    }

    /// Leaves in `module` the calls that launch them.
    fn compile_kernels<'c>(
        &self,
        module: &mut Module<'c>,
        device: &Device,
        position: Option<usize>,
    ) -> Result<(Variant, Report<'c>), Error> {
        let offloading =
            Offloading { device: device.request(), limits: device.limits(), variant: position };
        self.run(module, &offloading.outline())?;
        let mut kernels = copy_of(module);
        self.run(module, "oacc-keep-host")?;
        self.run(&mut kernels, &offloading.kernels())?;

        let (root, generation) = (self.root(&kernels), device.generation);
        let mut report = Report::of_module(&kernels);
        let mut variant =
            Variant { description: description(root), generation, ..Variant::default() };
        let constants = variant.description.predicates.iter();
        variant.constants =
            constants.filter_map(|it| Some((it.id, Question::named(&it.name)?.traits()))).collect();
        if device.api == Api::Cuda {
            let mut llvm = self.translate(&kernels, &Target::resolve(&offloading.device)?, 3)?;
            record_remarks(&mut report, llvm.optimize()?, 3);
            report.outcomes_mut().for_each(|it| it.request = None);
            let bitcode = llvm.to_bitcode();
            variant.code = LlvmModule::emit(llvm, Format::Assembly)?;
            keep(&variant, "bc", &bitcode)?;
            keep(&variant, "ptx", &variant.code)?;
        } else {
            variant.code =
                self.serialize(&kernels)?.into_iter().flat_map(u32::to_le_bytes).collect();
            keep(&variant, "spv", &variant.code)?;
        }
        Ok((variant, report))
    }

    fn finish_host(
        &self,
        module: &mut Module<'_>,
        host: &Lowering,
        image: &Image,
    ) -> Result<(), Error> {
        embed(self.root(module), image);
        self.run(module, &self.options.with_lines(host.after_devices(), &self.target))
    }
}
