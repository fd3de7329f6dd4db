/* Which backend this process uses. The first call that needs a device chooses, once and for all. */
#ifndef YOKE_ACCELERATOR_H
#define YOKE_ACCELERATOR_H

#include <yoke/status.h>

YOKE_BEGIN_DECLARATIONS

/* "cuda", "hip", "level_zero", "cpu" or a registered name. NO_ACCELERATOR says why each backend was
 * passed over; INVALID_ARGUMENT, that YOKE_BACKEND holds an unknown name. */
YOKE_API yoke_status yoke_accelerator(const char **name);

/* What to choose when YOKE_BACKEND is unset, in that variable's syntax: "auto,cpu" runs on the CPU
 * where there is no GPU. The text is copied. INVALID_ARGUMENT once the choice has been made. */
YOKE_API yoke_status yoke_accelerator_prefer(const char *backends);

/* Has a backend work inside the host's own context, so that the two share memory. For "level_zero"
 * these are a ze_driver_handle_t and a ze_context_handle_t, which must outlive all use of yoke.
 * UNSUPPORTED where yoke shares the vendor's one context anyway; INVALID_ARGUMENT once the choice
 * has been made. */
YOKE_API yoke_status yoke_backend_use_context(const char *backend, void *native_driver,
                                              void *native_context);

/* Whether `auto` may choose this backend. Loads nothing. INVALID_ARGUMENT for an unknown name. */
YOKE_API yoke_status yoke_backend_is_accelerator(const char *backend, bool *is_accelerator);

typedef struct yoke_backend_report {
    const char *name;
    const char *reason; /* why it was chosen or passed over */
    int device_count;   /* 0 if it was not tried */
    bool is_accelerator;
    bool chosen;
    bool reserved[2];
} yoke_backend_report;

/* The backends built in or registered, and what became of each. Both make the choice if it is still
 * open, and succeed even where that failed. The strings last as long as the process. */
YOKE_API yoke_status yoke_backend_count(int *count);
YOKE_API yoke_status yoke_backend_describe_sized(int index, yoke_backend_report *report,
                                                 size_t report_size);
static inline yoke_status yoke_backend_describe(int index, yoke_backend_report *report)
{
    return yoke_backend_describe_sized(index, report, sizeof *report);
}

/* The path of each vendor library that yoke has opened so far, and NULL past the last. */
YOKE_API const char *yoke_library_path(int index);

/* A large copy of ordinary memory shares its work with a few threads, and a batch of thousands of
 * launches in an order not seen before with one. They start when first needed, work only during the
 * call, keep to the caller's CPU affinity and sleep when idle. This sets how many take part at
 * most, the caller among them, in place of YOKE_THREADS (default 8); with 0 or 1 yoke starts no
 * thread. */
#define YOKE_MAX_THREADS 32
YOKE_API yoke_status yoke_limit_threads(unsigned threads);

YOKE_END_DECLARATIONS

#endif
