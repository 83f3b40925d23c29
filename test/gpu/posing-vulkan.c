// A libvulkan.so.1 that forwards to LOADER, has its first device pose as
// others, and logs what is allocated, copied and submitted. $POSE is one of
// these:
//
//   gpu      one discrete GPU
//   laptop   an integrated GPU, and then a discrete one
//   tablet   a discrete GPU without f64, and then an integrated one
//   small    a GPU that allows 1 MiB in one allocation
//   full     a GPU that has room for no allocation of over 1 MiB
//   lost     a GPU that is lost once it has a kernel to wait for

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#define HOOKS(EACH)                                                            \
  EACH(GetDeviceProcAddr);                                                     \
  EACH(EnumeratePhysicalDevices);                                              \
  EACH(GetPhysicalDeviceProperties);                                           \
  EACH(GetPhysicalDeviceProperties2);                                          \
  EACH(GetPhysicalDeviceFeatures);                                             \
  EACH(AllocateMemory);                                                        \
  EACH(CmdCopyBuffer);                                                         \
  EACH(CmdDispatch);                                                           \
  EACH(QueueSubmit);                                                           \
  EACH(WaitForFences)

#define DECLARE(name) static PFN_vk##name real##name
HOOKS(DECLARE);

enum { MIB = 1 << 20 };

// Both devices have one handle. The runtime examines them in their order.
static int examined = -1;
static int recorded;
static bool hasDispatched;

static bool poses(const char *name) {
  const char *pose = getenv("POSE");
  return pose && strcmp(pose, name) == 0;
}

static VkResult ownEnumeratePhysicalDevices(VkInstance instance,
                                            uint32_t *count,
                                            VkPhysicalDevice *all) {
  *count = poses("laptop") || poses("tablet") ? 2 : 1;
  examined = -1;
  for (uint32_t at = 0, one = 1; all && at < *count; at++)
    realEnumeratePhysicalDevices(instance, &one, &all[at]);
  return VK_SUCCESS;
}

static void ownGetPhysicalDeviceProperties(VkPhysicalDevice device,
                                           VkPhysicalDeviceProperties *own) {
  realGetPhysicalDeviceProperties(device, own);
  bool isDiscrete = ++examined == poses("laptop");
  own->deviceType = isDiscrete ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                               : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  strcpy(own->deviceName, isDiscrete ? "Discrete" : "Integrated");
}

static void ownGetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                            VkPhysicalDeviceProperties2 *own) {
  realGetPhysicalDeviceProperties2(device, own);
  VkPhysicalDeviceVulkan11Properties *more = own->pNext;
  if (poses("small"))
    more->maxMemoryAllocationSize = MIB;
}

static void ownGetPhysicalDeviceFeatures(VkPhysicalDevice device,
                                         VkPhysicalDeviceFeatures *own) {
  realGetPhysicalDeviceFeatures(device, own);
  own->shaderFloat64 &= !poses("tablet") || examined != 0;
}

static VkResult ownAllocateMemory(VkDevice device,
                                  const VkMemoryAllocateInfo *info,
                                  const VkAllocationCallbacks *callbacks,
                                  VkDeviceMemory *memory) {
  if (poses("full") && info->allocationSize > MIB)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  (void)fprintf(stderr, "allocate %lu KiB\n", info->allocationSize / 1024);
  return realAllocateMemory(device, info, callbacks, memory);
}

static void ownCmdCopyBuffer(VkCommandBuffer list, VkBuffer from, VkBuffer into,
                             uint32_t count, const VkBufferCopy *regions) {
  VkDeviceSize bytes = 0;
  for (uint32_t at = 0; at < count; at++)
    bytes += regions[at].size;
  (void)fprintf(stderr, "copy %lu\n", bytes);
  realCmdCopyBuffer(list, from, into, count, regions);
}

static void ownCmdDispatch(VkCommandBuffer list, uint32_t x, uint32_t y,
                           uint32_t z) {
  recorded++;
  hasDispatched = true;
  realCmdDispatch(list, x, y, z);
}

static VkResult ownQueueSubmit(VkQueue queue, uint32_t count,
                               const VkSubmitInfo *all, VkFence fence) {
  if (recorded)
    (void)fprintf(stderr, "submit %d\n", recorded);
  recorded = 0;
  return realQueueSubmit(queue, count, all, fence);
}

static VkResult ownWaitForFences(VkDevice device, uint32_t count,
                                 const VkFence *all, VkBool32 isForAll,
                                 uint64_t timeout) {
  VkResult result = realWaitForFences(device, count, all, isForAll, timeout);
  return poses("lost") && hasDispatched ? VK_ERROR_DEVICE_LOST : result;
}

static PFN_vkVoidFunction ownGetDeviceProcAddr(VkDevice device,
                                               const char *name);

static PFN_vkVoidFunction intercept(const char *wanted,
                                    PFN_vkVoidFunction real) {
#define INTERCEPT(name)                                                        \
  if (real && strcmp(wanted, "vk" #name) == 0) {                               \
    real##name = (PFN_vk##name)real;                                           \
    return (PFN_vkVoidFunction)own##name;                                      \
  }
  HOOKS(INTERCEPT);
  return real;
}

static PFN_vkVoidFunction ownGetDeviceProcAddr(VkDevice device,
                                               const char *name) {
  return intercept(name, realGetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                         const char *name) {
  PFN_vkGetInstanceProcAddr real = (PFN_vkGetInstanceProcAddr)dlsym(
      dlopen(LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
  return intercept(name, real(instance, name));
}
