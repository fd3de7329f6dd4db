#ifndef YK_LEVEL_ZERO_TABLES_H
#define YK_LEVEL_ZERO_TABLES_H

#include <yoke/backend.h>

extern const yoke_guard_table yk_ze_guard_table;
extern const yoke_event_table yk_ze_event_table;
extern yoke_memory_table yk_ze_memory_table;
extern const yoke_launch_table yk_ze_launch_table;
extern const yoke_compiler_table yk_ze_compiler_table;

#endif
