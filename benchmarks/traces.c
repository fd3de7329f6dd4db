/* Replays the allocation traces of record_traces.py, from ./traces. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c10_peer.h"
#include "measure.h"

enum { MOST_LIVE = 1 << 16, MIB = 1 << 20 };

static yoke_stream *stream;

static void *yoke_allocate(size_t bytes)
{
    void *pointer;
    MUST(yoke_alloc(bytes, stream, &pointer));
    return pointer;
}

static void yoke_release(void *pointer)
{
    MUST(yoke_free(pointer));
}

/* Each line is a place and the bytes that go there, or 0 to free it. */
static void replay(const char *path, void *(*allocate)(size_t), void (*release)(void *))
{
    static void *places[MOST_LIVE];
    FILE *file = fopen(path, "r");
    MUST(!file);
    for (size_t place, bytes; fscanf(file, "%zu %zu", &place, &bytes) == 2;) {
        MUST(place >= MOST_LIVE);
        release(places[place]);
        places[place] = bytes ? allocate(bytes) : NULL;
    }
    fclose(file);
    for (size_t place = 0; place < MOST_LIVE; place++) {
        release(places[place]);
        places[place] = NULL;
    }
}

static void compare_peaks(const char *path)
{
    yoke_memory_stats before, after;
    MUST(yoke_stream_create(0, 0, &stream));
    MUST(yoke_device_synchronize(0));
    MUST(yoke_memory_trim(0));
    MUST(yoke_memory_reset_peaks(0));
    MUST(yoke_memory_describe(0, &before));
    replay(path, yoke_allocate, yoke_release);
    MUST(yoke_memory_describe(0, &after));
    yoke_stream_destroy(stream);
    MUST(yoke_memory_trim(0));

    c10_trim();
    replay(path, c10_allocate, c10_free);
    char work[64];
    snprintf(work, sizeof work, "peak reserved, %s", strrchr(path, '/') + 1);
    report(work, "c10", (double)(after.peak_reserved_bytes - before.reserved_bytes) / MIB,
           (double)c10_trim() / MIB, "MiB", 1);
}

void measure_traces(void)
{
    glob_t found;
    if (!c10_start || glob("traces/*.trace", 0, NULL, &found) != 0) {
        printf("left out: they need PyTorch\n");
        return;
    }
    c10_start();
    for (size_t i = 0; i < found.gl_pathc; i++)
        compare_peaks(found.gl_pathv[i]);
    globfree(&found);
}
