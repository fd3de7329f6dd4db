/* Modules and their functions. What a function is like comes from the real image; what it does,
 * from the source that the compiler's front kept. */
#include <stdio.h>
#include <unistd.h>

#include "drivers/cuda_like/image.h"
#include "drivers/cuda_like/runtime.h"

#define ATTRIBUTE(name) EITHER(CU_FUNC_ATTRIBUTE_##name, HIP_FUNC_ATTRIBUTE_##name)

module *module_of(module_handle handle)
{
    return sim_handle_object(GPU, SIM_MODULE, handle);
}

function *function_of(function_handle handle)
{
    return sim_handle_object(GPU, SIM_FUNCTION, handle);
}

function *module_add_function(module *owner, const char *symbol, size_t length)
{
    owner->functions = sim_grow(owner->functions, (owner->function_count + 1) * sizeof(function));
    function *added = &owner->functions[owner->function_count++];
    *added = (function){.module = owner, .symbol = sim_duplicate(symbol, length)};
    return added;
}

void function_set_parameter(function *owner, uint32_t index, parameter value)
{
    if (index >= owner->parameter_count) {
        owner->parameter_count = index + 1;
        owner->parameters = sim_grow(owner->parameters, owner->parameter_count * sizeof value);
    }
    owner->parameters[index] = value;
}

static void read_variables(module *owner, const void *elf)
{
    size_t count;
    const Elf64_Sym *symbols = elf_symbols(elf, &count);
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        const Elf64_Shdr *section = elf_symbol_section(elf, symbol);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || !section || !symbol->st_size)
            continue;
        const char *name = elf_symbol_name(elf, symbol);
        variable added = {sim_duplicate(name, strlen(name)), sim_new(symbol->st_size),
                          symbol->st_size, NULL};
        if (section->sh_type != SHT_NOBITS)
            memcpy(added.initial, elf_contents(elf, section) + symbol->st_value - section->sh_addr,
                   added.bytes);
        owner->variables = sim_grow(owner->variables, (owner->variable_count + 1) * sizeof added);
        owner->variables[owner->variable_count++] = added;
    }
}

void module_read_elf(module *owner, const void *elf)
{
    char *folder = elf_source_folder(elf), *text;
    int length = asprintf(&text, "#include \"%s/" SOURCE_FILE "\"\n", folder);
    SIM_REQUIRE(length > 0, "no memory");
    owner->runnable = access(folder, F_OK) == 0;
    owner->code = sim_module_load(SIM_OPENCL_C, text, (size_t)length);
    free(text);
    free(folder);
    read_variables(owner, elf);
}

result module_load(module_handle *handle, const void *image)
{
    module *loaded = sim_new(sizeof *loaded);
    loaded->context = face_context();
    result code = face_read_image(loaded, image);
    if (code != SUCCESS) {
        free(loaded);
        return code;
    }
    for (size_t i = 0; i < loaded->function_count; i++)
        loaded->functions[i].handle = sim_handle_open(GPU, SIM_FUNCTION, &loaded->functions[i]);
    *handle = sim_handle_open(GPU, SIM_MODULE, loaded);
    return SUCCESS;
}

CALL(cuModuleLoadData, hipModuleLoadData)(module_handle *handle, const void *image)
{
    ENTER(CONTEXT | UNSAFE);
    return module_load(handle, image);
}

CALL(cuModuleUnload, hipModuleUnload)(module_handle handle)
{
    ENTER(CONTEXT | UNSAFE);
    module *unloaded = sim_handle_close(GPU, SIM_MODULE, handle);
    SIM_REQUIRE(unloaded->context == face_context(), "the module's context is not current");
    sim_module_unload(unloaded->code);
    for (size_t i = 0; i < unloaded->function_count; i++) {
        sim_handle_close(GPU, SIM_FUNCTION, unloaded->functions[i].handle);
        free(unloaded->functions[i].symbol);
        free(unloaded->functions[i].parameters);
    }
    for (size_t i = 0; i < unloaded->variable_count; i++) {
        if (unloaded->variables[i].memory)
            sim_release(unloaded->variables[i].memory);
        free(unloaded->variables[i].symbol);
        free(unloaded->variables[i].initial);
    }
    free(unloaded->functions);
    free(unloaded->variables);
    free(unloaded);
    return SUCCESS;
}

static result find_current_module(module_handle handle, module **found)
{
    *found = module_of(handle);
    bool current = (*found)->context == face_context();
    SIM_REQUIRE(current || IS_CUDA, "HIP aborts unless the module's device is current");
    return current ? SUCCESS : fail(INVALID_HANDLE);
}

CALL(cuModuleGetFunction, hipModuleGetFunction)
(function_handle *found, module_handle handle, const char *symbol)
{
    ENTER(CONTEXT);
    module *owner;
    TRY(find_current_module(handle, &owner));
    for (size_t i = 0; i < owner->function_count; i++) {
        if (strcmp(owner->functions[i].symbol, symbol) == 0) {
            *found = owner->functions[i].handle;
            return SUCCESS;
        }
    }
    return fail(ERROR(NOT_FOUND, NotFound));
}

CALL(cuModuleGetGlobal, hipModuleGetGlobal)
(address *found, size_t *bytes, module_handle handle, const char *symbol)
{
    ENTER(CONTEXT);
    module *owner;
    TRY(find_current_module(handle, &owner));
    for (variable *each = owner->variables; each < owner->variables + owner->variable_count;
         each++) {
        if (strcmp(each->symbol, symbol) != 0)
            continue;
        if (!each->memory) {
            each->memory = sim_allocate(owner->context->device, SIM_DEVICE, each->bytes);
            if (!each->memory)
                return fail(OUT_OF_MEMORY);
            each->memory->owner = owner->context;
            memcpy(each->memory->base, each->initial, each->bytes);
        }
        *found = (address)each->memory->base;
        *bytes = each->bytes;
        return SUCCESS;
    }
    return fail(ERROR(NOT_FOUND, NotFound));
}

CALL(cuFuncGetAttribute, hipFuncGetAttribute)
(int *value, EITHER(CUfunction_attribute, hipFunction_attribute) attribute, function_handle handle)
{
    ENTER(STARTED);
    const function *asked = function_of(handle);
    if (attribute == ATTRIBUTE(MAX_THREADS_PER_BLOCK))
        *value = (int)asked->max_threads;
    else if (attribute == ATTRIBUTE(SHARED_SIZE_BYTES))
        *value = (int)asked->shared_bytes;
    else if (attribute == ATTRIBUTE(LOCAL_SIZE_BYTES))
        *value = (int)asked->stack_bytes;
    else if (attribute == ATTRIBUTE(NUM_REGS))
        *value = (int)asked->registers;
    else if (attribute == ATTRIBUTE(MAX_DYNAMIC_SHARED_SIZE_BYTES))
        *value = (int)asked->max_dynamic_shared_bytes;
    else
        return face_function_attribute(asked, (int)attribute, value);
    return SUCCESS;
}

CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor,
     hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)
(int *blocks, function_handle handle, int threads, size_t dynamic_bytes)
{
    ENTER(CONTEXT);
    REFUSE_IF(threads <= 0, INVALID_VALUE);
    *blocks = (int)function_occupancy(function_of(handle), (uint32_t)threads, dynamic_bytes);
    return SUCCESS;
}
