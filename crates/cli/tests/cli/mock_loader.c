/* A Vulkan loader of version 1.MINOR_VERSION, with no layer, no extension and no device. */
#include <stdint.h>
#include <string.h>

static int version(uint32_t *version) { *version = 1 << 22 | MINOR_VERSION << 12; return 0; }
static int no_layers(uint32_t *count, void *items) { *count = 0; return 0; }
static int none_of(void *owner, uint32_t *count, void *items) { *count = 0; return 0; }
static int create(void *info, void *allocator, void **instance) { *instance = instance; return 0; }
static void destroy(void *instance, void *allocator) {}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    if (!strcmp(name, "vkEnumerateInstanceVersion")) return version;
    if (!strcmp(name, "vkEnumerateInstanceLayerProperties")) return no_layers;
    if (!strcmp(name, "vkEnumerateInstanceExtensionProperties")) return none_of;
    if (!strcmp(name, "vkEnumeratePhysicalDevices")) return none_of;
    if (!strcmp(name, "vkCreateInstance")) return create;
    if (!strcmp(name, "vkDestroyInstance")) return destroy;
    return 0;
}
