//! The directives that one thread has open.

use std::rc::Rc;
use std::sync::Arc;

use pragmata_interface::Kind;

use super::directive::{Argument, Directive};
use super::host_memory;
use super::implicit::Scopes;
use super::port::Port;
use crate::api::Result;
use crate::device::{Compiled, Lane};
use crate::drivers::Address;
use crate::lock::Lock;

#[derive(Default)]
pub struct Stack(pub Vec<Directive>);

impl Stack {
    pub fn innermost(&mut self) -> &mut Directive {
        self.0.last_mut().expect("a directive is open")
    }

    /// The compute construct that is running, if it has opened a directive.
    pub fn construct(&self) -> Option<&Directive> {
        self.0.last().filter(|each| each.computes())
    }

    /// Does `work` for the innermost directive, unless that runs on the host.
    fn on_device<T: Default>(
        &mut self,
        work: impl FnOnce(&Port, Scopes<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(Directive { port: Some(port), site, .. }) = self.0.last() else {
            return Ok(T::default());
        };
        let (port, site) = (port.clone(), *site);
        let mut shared = port.device.table.locked();
        work(&port, Scopes { open: &mut self.0, shared: &mut shared })
            .map_err(|error| error.at(site))
    }

    pub fn begin(&mut self) -> Result<()> {
        let directive = self.innermost();
        let Some(port) = directive.port.clone() else { return Ok(()) };
        for variable in std::mem::take(&mut directive.variables) {
            variable.expand(&mut directive.variables);
        }
        if directive.words.kind() == "launch" {
            return self.on_device(|port, mut scopes| scopes.map_arguments(port));
        }
        if directive.words.has("wait_all") {
            port.device.queues.wait(None, port.queue)?;
        }
        let table = &mut port.device.table.locked();
        let outcome = match directive.words.kind() {
            "exit" => directive.exit(&port, table),
            "update" => directive.update(&port, table),
            _ => directive.enter(&port, table),
        };
        outcome.and_then(|()| port.settle()).map_err(|error| error.at(directive.site))
    }

    /// Ends all but the outermost `depth`.
    pub fn close(&mut self, depth: usize) -> Result<()> {
        while self.0.len() > depth {
            let mut directive = self.0.pop().expect("a directive is open");
            let Some(port) = directive.port.take() else { continue };
            let mut end = || {
                directive.end_implicit(&port)?;
                if matches!(directive.words.kind(), "data" | "parallel" | "kernels") {
                    // Other threads need not wait for its kernels.
                    if directive.has_data() {
                        port.settle()?;
                    }
                    directive.exit(&port, &mut port.device.table.locked())?;
                }
                if Rc::strong_count(&port) == 1 { port.settle() } else { Ok(()) }
            };
            end().map_err(|error| error.at(directive.site))?;
        }
        Ok(())
    }

    /// The device's address for a variable of the innermost `host_data`.
    pub fn use_device(&mut self, base: usize) -> Result<Address> {
        let found = self.on_device(|_, scopes| {
            let directive = scopes.open.last().expect("a directive is open");
            let Some(variable) = directive.variables.iter().find(|it| it.base == base && base != 0)
            else {
                return Ok(None);
            };
            let within = || scopes.shared.first_in(&variable.span()?);
            match scopes.shared.target_of(base, None).or_else(within) {
                None if !directive.words.has("if_present") => Err(directive.absent(variable)),
                entry => Ok(entry.map(|entry| entry.block.expose(base))),
            }
        })?;
        Ok(found.unwrap_or(base as Address))
    }

    /// The bytes of a scalar on the construct's device, unless the host's are as good.
    fn read_on_device(&mut self, address: usize, bytes: usize) -> Result<Option<Vec<u8>>> {
        let Some(site) = self.construct().map(|it| it.site) else { return Ok(None) };
        self.on_device(|port, scopes| match scopes.is_on_device(port, address) {
            true => {
                let mut value = vec![0; bytes];
                port.now(|lane| lane.read_at(address as Address, &mut value)).map(|()| Some(value))
            }
            false => scopes.read(port, site, address, bytes),
        })
    }

    pub fn read(&mut self, variable: usize, copy: usize, bytes: usize) -> Result<()> {
        let value = self.read_on_device(variable, bytes)?;
        host_memory::store(
            copy,
            value.as_deref().unwrap_or(host_memory::bytes(variable..variable + bytes)),
        );
        Ok(())
    }

    pub fn write(&mut self, variable: usize, copy: usize, bytes: usize) -> Result<()> {
        let new = host_memory::bytes(copy..copy + bytes);
        match self.construct().filter(|it| it.port.is_some()).map(|it| it.site) {
            Some(site) => {
                self.on_device(|port, mut scopes| scopes.write(port, site, variable, new))
            }
            None => {
                host_memory::store(variable, new);
                Ok(())
            }
        }
    }

    pub fn peek(&mut self, address: usize, bytes: usize, is_pointer: bool) -> Result<u64> {
        let (mut on_host, mut on_device) = ([0; 8], [0; 8]);
        let value = if address == 0 { None } else { self.read_on_device(address, bytes)? };
        host_memory::read_what_exists(address, &mut on_host[..bytes]);
        on_device[..bytes].copy_from_slice(value.as_deref().unwrap_or(&on_host[..bytes]));
        let [on_host, on_device] = [on_host, on_device].map(u64::from_le_bytes);
        // A pointer that was never attached means what the host's does.
        let is_stray = is_pointer
            && on_host != on_device
            && self.on_device(|port, scopes| {
                Ok(scopes.tables().all(|it| !it.attachments.contains_key(&address))
                    && !port.device.heap.contains(on_device))
            })?;
        Ok(if is_stray { on_host } else { on_device })
    }

    /// Starts a kernel within the innermost directive, which has found its arguments.
    pub fn launch(&mut self, kernel: Arc<Compiled>, gangs: usize, words: &[u64]) -> Result<()> {
        let Directive { port: Some(port), arguments, site, .. } = self.innermost() else {
            return Ok(());
        };
        let (description, mut last) = (&kernel.description, Argument { base: 0, block: None });
        let words =
            Vec::from_iter(description.arguments.iter().zip(words).map(|(argument, &word)| {
                match argument.kind {
                    Kind::Input | Kind::Buffer => {
                        let found = arguments.iter().find(|it| it.base == word as usize).cloned();
                        last = found.unwrap_or(Argument { base: 0, block: None });
                        let own = || port.device.heap.contains(word).then_some(word);
                        last.block.as_ref().map(|block| block.address).or_else(own).unwrap_or(0)
                    }
                    Kind::Start => last.translate(word as usize),
                    _ => word,
                }
            }));
        let (size, name) = (description.workgroup_size, &description.name);
        tracing::info!("{}: {gangs} gangs of {size} run {name}", description.source);
        let blocks = Arc::new(Vec::from_iter(arguments.iter().filter_map(|it| it.block.clone())));
        let task = move |lane: &mut Lane| {
            lane.launch(&kernel, gangs, &words).map(|()| lane.retain(blocks))
        };
        port.submit(site, false, task).map_err(|error| error.at(site))
    }
}
