/* Seeing what yoke and the program do. */
#ifndef YOKE_TRACE_H
#define YOKE_TRACE_H

#include <yoke/status.h>

YOKE_BEGIN_DECLARATIONS

#define YOKE_LOG_SELECTION 1U
#define YOKE_LOG_COMPILE 2U
#define YOKE_LOG_LAUNCH 4U
#define YOKE_LOG_MEMORY 8U
#define YOKE_LOG_ALL 15U

/* Gets one line without its newline, on any thread. It must not call yoke. */
typedef void yoke_log_function(unsigned topic, const char *line);

/* Traces `topics` to `function`, or to stderr if that is NULL. The variable YOKE_LOG adds its own
 * topics when yoke starts. */
YOKE_API void yoke_log_to(yoke_log_function *function, unsigned topics);

/* A named range on this thread, for Nsight or rocprof. Ranges nest, and do nothing without a
 * profiler. INVALID_ARGUMENT for a pop without a push. */
YOKE_API yoke_status yoke_range_push(const char *name);
YOKE_API yoke_status yoke_range_pop(void);

YOKE_END_DECLARATIONS

#endif
