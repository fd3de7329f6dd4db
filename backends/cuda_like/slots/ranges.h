/* Named ranges, through a profiler's library that is looked for at the first one. The vendor
 * defines `range_libraries`, RANGE_PUSH and RANGE_POP first. */
#include <pthread.h>

static pthread_once_t ranges_once = PTHREAD_ONCE_INIT;
static struct {
    int (*push)(const char *name);
    int (*pop)(void);
    bool present;
} ranges;

static void load_ranges(void)
{
    const yk_symbol symbols[] = {{RANGE_PUSH, &ranges.push, 0}, {RANGE_POP, &ranges.pop, 0}, {0}};
    yk_library library;
    yoke_failure ignored;
    ranges.present =
        yk_toolkit_open(&gpu_toolkit, NULL, range_libraries, &library, &ignored) == YOKE_OK &&
        yk_symbols_load(&library, symbols, &ignored) == YOKE_OK;
}

static void range_push(const char *name)
{
    pthread_once(&ranges_once, load_ranges);
    if (ranges.present)
        ranges.push(name);
}

static void range_pop(void)
{
    pthread_once(&ranges_once, load_ranges);
    if (ranges.present)
        ranges.pop();
}
