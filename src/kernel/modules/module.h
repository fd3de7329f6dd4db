/* Modules and their kernels. All need yk_start, take resolved devices and run under no lock. */
#ifndef YK_KERNEL_MODULES_MODULE_H
#define YK_KERNEL_MODULES_MODULE_H

#include "kernel/function.h"
#include "kernel/modules/source.h"

/* Takes the records of `source`. Gets its code for `device`; or, if it has images and none fits
 * there, for the first device that one does. */
yoke_status yk_module_create(yk_source *source, int device, yoke_module **module);

/* A function that is someone else's: loaded on one device, or a symbol of the program. */
typedef struct yk_foreign {
    void *native;
    int device;
    const void *symbol;
    yoke_symbol_resolver *resolve;
} yk_foreign;

yoke_status yk_module_wrap(const yk_foreign *foreign, yoke_module **module, yoke_kernel **kernel);

void yk_module_release(yoke_module *module);

yoke_status yk_module_preload(yoke_module *module, int device);

/* Asks the code for `device` if the module has that already. */
yoke_status yk_module_kernel(yoke_module *module, const char *name, int device,
                             yoke_kernel **kernel);

yoke_status yk_module_variable(yoke_module *module, const char *name, int device, void **pointer,
                               size_t *bytes);

#endif
