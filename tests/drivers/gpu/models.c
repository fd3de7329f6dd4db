/* The devices on offer, and the environment variables that pick them. */
#include <stdlib.h>
#include <string.h>

#include "drivers/gpu/internal.h"

#define NVIDIA                                                                                     \
    .vendor = SIM_NVIDIA, .unit_registers = 65536, .min_sub_group = 32, .max_sub_group = 32,       \
    .max_grid = {INT32_MAX, 65535, 65535}, .max_block = {1024, 1024, 64},                          \
    .max_block_threads = 1024, .max_argument_bytes = 32764, .fp64 = true
#define AMD(wave)                                                                                  \
    .vendor = SIM_AMD, .unit_threads = 2048, .unit_blocks = 32, .unit_registers = 131072,          \
    .unit_shared_bytes = 65536, .min_sub_group = (wave), .max_sub_group = (wave),                  \
    .max_grid = {INT32_MAX, 65536, 65536}, .max_block = {1024, 1024, 1024},                        \
    .max_block_threads = 1024, .max_shared_bytes = 65536, .max_argument_bytes = 4096, .fp64 = true
#define INTEL(threads, shared)                                                                     \
    .vendor = SIM_INTEL, .unit_blocks = 64, .unit_shared_bytes = (shared), .max_sub_group = 32,    \
    .max_grid = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, .max_block = {threads, threads, threads},    \
    .max_block_threads = (threads), .max_shared_bytes = (shared), .max_argument_bytes = 2048

static const sim_model models[] = {
    {"h100", "NVIDIA H100 (simulated)", "sm_90", NVIDIA, .major = 9, .pci_id = 0x2330,
     .compute_units = 132, .unit_threads = 2048, .unit_blocks = 32, .unit_shared_bytes = 233472,
     .max_shared_bytes = 232448},
    {"a100", "NVIDIA A100 (simulated)", "sm_80", NVIDIA, .major = 8, .pci_id = 0x20b0,
     .compute_units = 108, .unit_threads = 2048, .unit_blocks = 32, .unit_shared_bytes = 167936,
     .max_shared_bytes = 166912},
    {"orin", "Orin (simulated)", "sm_87", NVIDIA, .major = 8, .minor = 7, .compute_units = 16,
     .unit_threads = 1536, .unit_blocks = 16, .unit_shared_bytes = 167936,
     .max_shared_bytes = 166912, .integrated = true},
    {"mi250", "AMD Instinct MI250X (simulated)", "gfx90a:sramecc+:xnack-", AMD(64), .major = 9,
     .step = 10, .pci_id = 0x740c, .compute_units = 110},
    {"rx7900", "AMD Radeon RX 7900 XTX (simulated)", "gfx1100", AMD(32), .major = 11,
     .pci_id = 0x744c, .compute_units = 48},
    {"phoenix", "AMD Radeon 780M (simulated)", "gfx1103", AMD(32), .major = 11, .step = 3,
     .pci_id = 0x15bf, .compute_units = 6, .integrated = true},
    {"pvc", "Intel Data Center GPU Max 1100 (simulated)", "pvc", INTEL(1024, 131072), .major = 12,
     .minor = 60, .step = 7, .pci_id = 0x0bda, .compute_units = 56, .unit_threads = 2048,
     .min_sub_group = 16, .fp64 = true},
    {"arc", "Intel Arc A770 (simulated)", "dg2", INTEL(1024, 65536), .major = 12, .minor = 55,
     .step = 8, .pci_id = 0x56a0, .compute_units = 32, .unit_threads = 4096, .min_sub_group = 8},
    {"npu", "Intel AI Boost (simulated)", "npu", INTEL(1, 0), .pci_id = 0x7d1d, .compute_units = 2,
     .integrated = true, .npu = true},
    {"iris", "Intel Iris Xe (simulated)", "tgllp", INTEL(512, 65536), .major = 12, .pci_id = 0x9a49,
     .compute_units = 6, .unit_threads = 3584, .min_sub_group = 8, .integrated = true},
};

/* A NULL word is the vendor's first model. */
static void add_device(sim_gpu *gpu, const char *word)
{
    SIM_REQUIRE(gpu->device_count < SIM_MAX_DEVICES, "more than %d devices", SIM_MAX_DEVICES);
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (models[i].vendor == gpu->vendor && (!word || strcmp(word, models[i].word) == 0)) {
            int index = gpu->device_count++;
            gpu->devices[index] = (sim_device){.gpu = gpu, .model = &models[i], .index = index};
            return;
        }
    }
    sim_violation("\"%s\" is no setting, and no model of this vendor's", word ? word : "");
}

static const char *value_of(const char *word, const char *key)
{
    return strncmp(word, key, strlen(key)) == 0 ? word + strlen(key) : NULL;
}

void sim_configure(sim_gpu *gpu, const char **lacking, const char **failing)
{
    static const char *const variables[] = {"YOKE_SIM_NVIDIA", "YOKE_SIM_AMD", "YOKE_SIM_INTEL"};
    static char *settings[SIM_VENDOR_COUNT];
    const char *text = getenv(variables[gpu->vendor]), *value;
    char *rest = settings[gpu->vendor] = sim_duplicate(text, text ? strlen(text) : 0);
    size_t mebibytes = 8192;
    bool none = false;

    gpu->peers_possible = true;
    for (const char *word; (word = strtok_r(rest, " ", &rest));) {
        if (strcmp(word, "none") == 0)
            none = true;
        else if (strcmp(word, "stub") == 0)
            gpu->stub = true;
        else if (strcmp(word, "aliases") == 0)
            gpu->aliases = true;
        else if (strcmp(word, "peers=0") == 0)
            gpu->peers_possible = false;
        else if ((value = value_of(word, "version=")))
            gpu->version = (int)strtol(value, NULL, 10);
        else if ((value = value_of(word, "memory=")))
            mebibytes = strtoul(value, NULL, 10);
        else if ((value = value_of(word, "lack=")))
            *lacking = value;
        else if ((value = value_of(word, "fail=")))
            *failing = value;
        else
            add_device(gpu, word);
    }
    if (!none && gpu->device_count == 0) {
        add_device(gpu, NULL);
        add_device(gpu, NULL);
    }
    for (int i = 0; i < gpu->device_count; i++)
        gpu->devices[i].memory_bytes = mebibytes << 20;
}
