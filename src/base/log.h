/* The trace that YOKE_LOG or a callback asks for. */
#ifndef YK_BASE_LOG_H
#define YK_BASE_LOG_H

#include <stdatomic.h>

#include <yoke/backend.h>
#include <yoke/trace.h>

#include "base/thread_local.h"

extern YK_HIDDEN atomic_uint yk_log_topics;

#define YK_LOG(topic, ...)                                                                         \
    do {                                                                                           \
        if (__builtin_expect(atomic_load_explicit(&yk_log_topics, memory_order_relaxed) & (topic), \
                             0))                                                                   \
            yk_log_write(topic, __VA_ARGS__);                                                      \
    } while (0)

__attribute__((cold, format(printf, 2, 3))) void yk_log_write(unsigned topic, const char *format,
                                                              ...);

yoke_status yk_log_read_environment(yoke_failure *failure);

#endif
