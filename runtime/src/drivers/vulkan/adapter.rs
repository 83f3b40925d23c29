//! Finding devices, and opening one with the features that kernels may use.

use std::sync::LazyLock;

use ash::vk;
use pragmata_interface::Limits;

use crate::api::{Api, Result, failed_to};
use crate::drivers::listing::{Listing, traits};
use crate::drivers::spirv::Capability;

/// The most hardware queues that the streams share.
const MAX_QUEUES: u32 = 4;

pub struct Instance {
    raw: ash::Instance,
}

/// A physical device.
pub struct Adapter {
    raw: vk::PhysicalDevice,
    pub listing: Listing,
    pub queue_family: u32,
    pub queue_count: u32,
    pub max_workgroups: usize,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// Those of its features that we switch on, by the version that brought them.
    features: vk::PhysicalDeviceFeatures,
    features_1_1: vk::PhysicalDeviceVulkan11Features<'static>,
    features_1_2: vk::PhysicalDeviceVulkan12Features<'static>,
}

impl Instance {
    pub fn new() -> Result<Self> {
        static LIBRARY: LazyLock<Option<ash::Entry>> =
            LazyLock::new(|| unsafe { ash::Entry::load() }.ok());
        let entry =
            LIBRARY.as_ref().ok_or_else(|| Api::Vulkan.no_device("libvulkan cannot be loaded"))?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"pragmata")
            .api_version(vk::API_VERSION_1_2);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let raw = unsafe { entry.create_instance(&info, None) };
        let raw = raw
            .map_err(|cause| Api::Vulkan.no_device(format!("no driver would start ({cause:?})")))?;
        Ok(Self { raw })
    }

    pub fn adapters(&self) -> Vec<Adapter> {
        let all = unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default();
        all.into_iter().map(|raw| self.examine(raw)).collect()
    }

    fn examine(&self, raw: vk::PhysicalDevice) -> Adapter {
        let properties = unsafe { self.raw.get_physical_device_properties(raw) };
        let families = unsafe { self.raw.get_physical_device_queue_family_properties(raw) };
        let queue_family =
            families.iter().position(|each| each.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let has = unsafe { self.raw.get_physical_device_features(raw) };
        let mut has_1_1 = vk::PhysicalDeviceVulkan11Features::default();
        let mut has_1_2 = vk::PhysicalDeviceVulkan12Features::default();
        let mut more = vk::PhysicalDeviceVulkan11Properties::default();
        if properties.api_version >= vk::API_VERSION_1_2 {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut more);
            unsafe { self.raw.get_physical_device_properties2(raw, &mut all) };
            let mut all = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut has_1_1)
                .push_next(&mut has_1_2);
            unsafe { self.raw.get_physical_device_features2(raw, &mut all) };
        }
        let needs = [
            (properties.api_version >= vk::API_VERSION_1_2, "has no Vulkan 1.2"),
            (queue_family.is_some(), "has no queue for kernels"),
            (has.shader_int64 != 0, "has no 64-bit integers"),
            (has_1_2.buffer_device_address != 0, "has no buffer addresses"),
            (has_1_2.vulkan_memory_model != 0, "lacks Vulkan's memory model"),
        ];
        let limits = &properties.limits;
        let name = properties.device_name_as_c_str().unwrap_or_default();
        let memory = unsafe { self.raw.get_physical_device_memory_properties(raw) };
        let mut heaps = memory.memory_heaps_as_slice().to_vec();
        heaps.retain(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let listing = Listing {
            name: name.to_string_lossy().into_owned(),
            vendor: vendor(properties.vendor_id),
            generation: 0,
            memory: heaps.iter().map(|heap| heap.size).max().unwrap_or(0),
            limits: Limits {
                workgroup_size: limits
                    .max_compute_work_group_invocations
                    .min(limits.max_compute_work_group_size[0]),
                shared_bytes: limits.max_compute_shared_memory_size,
                has_subgroups: more
                    .subgroup_supported_operations
                    .contains(vk::SubgroupFeatureFlags::ARITHMETIC),
                is_emulated: properties.device_type == vk::PhysicalDeviceType::CPU,
            },
            traits: Vec::new(),
            is_discrete: properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU,
            max_allocation: more.max_memory_allocation_size,
            obstacle: needs.into_iter().find(|(is_met, _)| !is_met).map(|(_, obstacle)| obstacle),
        };
        let mut adapter = Adapter {
            raw,
            listing,
            queue_family: queue_family.unwrap_or(0) as u32,
            max_workgroups: limits.max_compute_work_group_count[0] as usize,
            queue_count: queue_family.map_or(0, |at| families[at].queue_count.min(MAX_QUEUES)),
            memory,
            features: vk::PhysicalDeviceFeatures {
                shader_float64: has.shader_float64,
                shader_int64: has.shader_int64,
                shader_int16: has.shader_int16,
                ..Default::default()
            },
            features_1_1: vk::PhysicalDeviceVulkan11Features {
                storage_buffer16_bit_access: has_1_1.storage_buffer16_bit_access,
                ..Default::default()
            },
            features_1_2: vk::PhysicalDeviceVulkan12Features {
                buffer_device_address: has_1_2.buffer_device_address,
                vulkan_memory_model: has_1_2.vulkan_memory_model,
                shader_buffer_int64_atomics: has_1_2.shader_buffer_int64_atomics,
                shader_float16: has_1_2.shader_float16,
                shader_int8: has_1_2.shader_int8,
                storage_buffer8_bit_access: has_1_2.storage_buffer8_bit_access,
                ..Default::default()
            },
        };
        let extensions =
            unsafe { self.raw.enumerate_device_extension_properties(raw) }.unwrap_or_default();
        let extensions = extensions.iter().filter_map(|each| {
            Some(each.extension_name_as_c_str().ok()?.to_string_lossy().into_owned())
        });
        let Listing { name, limits, .. } = &adapter.listing;
        adapter.listing.traits =
            traits(Api::Vulkan, *limits, name, |capability| adapter.has(capability), extensions);
        adapter
    }

    pub fn open(&self, adapter: &Adapter) -> Result<ash::Device> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0; MAX_QUEUES as usize][..adapter.queue_count as usize])];
        let (mut features_1_1, mut features_1_2) = (adapter.features_1_1, adapter.features_1_2);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&adapter.features);
        let info = info.push_next(&mut features_1_1).push_next(&mut features_1_2);
        unsafe { self.raw.create_device(adapter.raw, &info, None) }
            .map_err(failed_to("open the device"))
    }
}

fn vendor(id: u32) -> String {
    let known = [(0x1002, "AMD"), (0x10de, "NVIDIA"), (0x8086, "Intel"), (0x10005, "Mesa")];
    let name = known.into_iter().find(|(own, _)| *own == id);
    name.map_or(format!("{id:#x}"), |(_, name)| name.to_owned())
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe { self.raw.destroy_instance(None) }
    }
}

impl Adapter {
    fn has(&self, capability: Capability) -> bool {
        let (newer, stores_16_bits) =
            (&self.features_1_2, self.features_1_1.storage_buffer16_bit_access);
        0 != match capability {
            Capability::Float16 => newer.shader_float16 & stores_16_bits,
            Capability::Float64 => self.features.shader_float64,
            Capability::Int64Atomics => newer.shader_buffer_int64_atomics,
            Capability::Int16 => self.features.shader_int16 & stores_16_bits,
            Capability::Int8 => newer.shader_int8 & newer.storage_buffer8_bit_access,
        }
    }
}
