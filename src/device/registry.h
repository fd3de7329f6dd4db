/* The backends that this process knows: those registered, in order, then those built in. */
#ifndef YK_DEVICE_REGISTRY_H
#define YK_DEVICE_REGISTRY_H

#include <yoke/backend.h>

#include "base/environment.h"

enum { YK_MAX_BACKENDS = 16, YK_MAX_BACKEND_NAME = 31 };

/* Ends in NULL. Defined in backends/. */
extern const yoke_backend *const yk_built_in_backends[];

/* NULL past the last. Neither needs the accelerator to have been chosen. */
const yoke_backend *yk_registry_at(int index);
int yk_registry_registered_count(void);

/* By its name or an alias. INVALID_ARGUMENT lists the known names; `asker` is the message's
 * subject. */
yoke_status yk_registry_find(const char *asker, yk_text name, const yoke_backend **backend);

/* One at a time, which the caller sees to. */
yoke_status yk_registry_add(const yoke_backend *backend);
yoke_status yk_registry_load(yk_text absolute_path, const yoke_backend **backend);

#endif
