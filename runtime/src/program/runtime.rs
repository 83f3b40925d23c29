//! What the threads of a program share: its kernels, its declared data and its open devices.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock};

use pragmata_interface::{Image, Variant};

use crate::api::{Api, Error, Result};
use crate::data::{Device, Directive, Port, Stack, Variable};
use crate::device::Kernels;
use crate::drivers::Listing;
use crate::lock::Lock;

/// With one device under several, the first is the fastest.
const PREFERENCE: [Api; 3] = [Api::Cuda, Api::Vulkan, Api::OpenCl];

/// A device by its number, or None for the host.
pub type Choice = Option<(Api, usize)>;

/// A variable in a `declare` directive outside all functions.
pub struct Global {
    pub site: &'static str,
    pub variable: Variable,
    /// Its value when the program started.
    pub initial: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Runtime {
    images: Mutex<BTreeMap<usize, Arc<Image>>>,
    pub globals: Mutex<Vec<Global>>,
    listings: [OnceLock<Result<Vec<Listing>>>; Api::ALL.len()],
    pub devices: Mutex<HashMap<(Api, usize), Arc<Device>>>,
    /// That of the threads which have made none.
    pub default: Mutex<Option<Choice>>,
}

fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_lowercase()).filter(|text| !text.is_empty())
}

impl Runtime {
    pub fn register(&self, address: usize, image: Image) {
        self.images.locked().insert(address, Arc::new(image));
    }

    pub fn is_registered(&self, address: usize) -> bool {
        self.images.locked().contains_key(&address)
    }

    /// Whether every module has kernels for `api`.
    fn is_built_for(&self, api: Api) -> bool {
        self.images.locked().values().all(|image| variants(image, api).next().is_some())
    }

    pub fn listings(&self, api: Api) -> Result<&[Listing]> {
        if !self.is_built_for(api) {
            return Err(not_built(api));
        }
        self.listings[api as usize].get_or_init(|| api.devices()).as_deref().map_err(Error::clone)
    }

    fn can_run(&self, api: Api, device: &Listing) -> bool {
        self.images.locked().values().all(|image| variant_for(image, api, device).is_ok())
    }

    /// The device of `api` at `index`, or else the best one that can run the kernels.
    pub fn device_of(&self, api: Api, index: Option<usize>) -> Result<(Api, usize)> {
        let all = self.listings(api)?;
        let best = || Listing::ranking(all).into_iter().find(|at| self.can_run(api, &all[*at]));
        Ok((api, api.choose(all, index.or_else(best))?))
    }

    /// The best real GPU that can run the kernels.
    fn best_gpu(&self) -> Choice {
        let mut integrated = None;
        for api in PREFERENCE {
            let Ok((_, index)) = self.device_of(api, None) else { continue };
            let device = &self.listings(api).ok()?[index];
            match (device.limits.is_emulated || !self.can_run(api, device), device.is_discrete) {
                (true, _) => {}
                (false, true) => return Some((api, index)),
                (false, false) => integrated = integrated.or(Some((api, index))),
            }
        }
        integrated
    }

    /// The API that `acc_device_not_host` stands for.
    pub fn accelerator(&self) -> Option<Api> {
        let asked = variable("ACC_DEVICE_TYPE").and_then(|name| api_named(&name));
        asked.or_else(|| Some(self.best_gpu()?.0))
    }

    /// What the environment asks for.
    pub fn initial_choice(&self) -> Result<Choice> {
        let request = |message: String| Error::Request(message);
        let number = variable("ACC_DEVICE_NUM").map(|text| {
            text.parse().map_err(|_| {
                request(format!("ACC_DEVICE_NUM is '{text}', which is no number of a device"))
            })
        });
        let number = number.transpose()?;
        let api = match variable("ACC_DEVICE_TYPE").as_deref() {
            Some("host" | "multicore") => None,
            None | Some("default") => self.accelerator(),
            Some("not_host") => Some(self.accelerator().ok_or_else(no_gpu)?),
            Some(name) => Some(api_named(name).ok_or_else(|| {
                request(format!(
                    "ACC_DEVICE_TYPE is '{name}'; write host, vulkan, opencl, cuda or nvidia"
                ))
            })?),
        };
        match (api, number) {
            (Some(api), _) => self.device_of(api, number).map(Some),
            (None, None | Some(0)) => Ok(None),
            (None, Some(number)) => {
                Err(request(format!("ACC_DEVICE_NUM is {number}, and the host is the only device")))
            }
        }
    }

    pub fn default_choice(&self) -> Result<Choice> {
        let mut default = self.default.locked();
        let choice = default.map_or_else(|| self.initial_choice(), Ok)?;
        Ok(*default.insert(choice))
    }

    /// Opens it if need be, and gives it the declared variables.
    pub fn device(&self, (api, index): (Api, usize)) -> Result<Arc<Device>> {
        let mut all = self.devices.locked();
        let device = match all.get(&(api, index)) {
            Some(device) => device.clone(),
            None => Arc::new(Device::open(api, index, self.listings(api)?[index].clone())?),
        };
        all.insert((api, index), device.clone());
        let (globals, mut done) = (self.globals.locked(), device.declared.locked());
        for Global { site, variable, initial } in &globals[*done..] {
            let port = Rc::new(Port::new(device.clone(), None));
            let mut stack = Stack(vec![Directive::new(site, "data", Some(port.clone()))]);
            stack.innermost().variables.push(variable.clone());
            stack.begin()?;
            let holder = device.table.locked().holder(variable.base).map(|it| it.block.clone());
            if let Some((block, value)) = holder.zip(initial.clone()) {
                port.patch(site, &block, vec![(variable.base, value)])?;
            }
            port.settle()?;
        }
        *done = globals.len();
        Ok(device.clone())
    }

    /// Those of a registered image.
    pub fn kernels(&self, device: &Device, image: usize) -> Result<Arc<Kernels>> {
        let mut all = device.kernels.locked();
        if let Some(known) = all.get(&image) {
            return Ok(known.clone());
        }
        let own = self.images.locked()[&image].clone();
        let (number, variant) = variant_for(&own, device.api, &device.listing)?;
        let kernels = Arc::new(Kernels::new(number, variant.clone(), device.listing.clone()));
        Ok(all.entry(image).or_insert(kernels).clone())
    }

    /// Waits for all queues.
    pub fn drain(&self) -> Result<()> {
        let all = Vec::from_iter(self.devices.locked().values().cloned());
        all.iter().try_for_each(|device| device.queues.wait(None, None))
    }
}

fn api_named(name: &str) -> Option<Api> {
    Api::named(name).or((name == "nvidia").then_some(Api::Cuda))
}

pub fn no_gpu() -> Error {
    let message =
        "there is no GPU that can run the program's kernels [acc_error_device_type_unavailable]";
    Error::Request(message.to_owned())
}

fn not_built(api: Api) -> Error {
    Error::Request(format!(
        "the program has no kernels for {api}; build all of it with --offload={}",
        api.name()
    ))
}

fn variants(image: &Image, api: Api) -> impl Iterator<Item = (usize, &Variant)> {
    image.variants.iter().enumerate().filter(move |(_, it)| it.description.target == api.triple())
}

/// The one for the latest generation that `device` can run.
fn variant_for<'a>(image: &'a Image, api: Api, device: &Listing) -> Result<(usize, &'a Variant)> {
    let rank = |(_, it): &(usize, &Variant)| (it.generation <= device.generation, it.generation);
    let (number, variant) = variants(image, api).max_by_key(rank).ok_or_else(|| not_built(api))?;
    device.check(variant).map(|()| (number, variant))
}
