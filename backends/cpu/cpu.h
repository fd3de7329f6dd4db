/* What the files of the cpu backend give its descriptor. */
#ifndef YK_CPU_CPU_H
#define YK_CPU_CPU_H

#include "pocl.h"

/* The same for every device but for the UUID. Valid once the backend is open. */
extern yoke_device_properties yk_cpu_device;

extern const yoke_event_table yk_cpu_events;
extern const yoke_memory_table yk_cpu_memory;
extern const yoke_launch_table yk_cpu_launches;
extern const yoke_compiler_table yk_cpu_compiler;

#endif
