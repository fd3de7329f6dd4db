#include "queue/batch.h"

#include <stdlib.h>

#include "base/array.h"
#include "queue/pace.h"

enum { HELD_BYTES = 128 << 10 };

typedef struct opener {
    uint64_t thread;
    uint64_t depth;
    yk_saved_error failure; /* the first of a launch that was held while its batch was open */
} opener;

typedef struct held_commands {
    size_t count, bytes;
    bool on_idle_stream;
    const yk_command *commands[YK_LONGEST_CONVOY];
    _Alignas(yk_command) char space[HELD_BYTES];
} held_commands;

typedef struct yk_batches {
    YK_ARRAY(opener) openers;
    held_commands *held;
    yk_pace pace;
    yk_chain_cache *chains;
    bool wants_convoys;
} yk_batches;

static uint64_t this_thread(void)
{
    /* Unlike an address or a pthread_t, it never passes to a later thread. */
    static YK_THREAD_LOCAL uint64_t mine;
    static _Atomic uint64_t last;
    return YK_LIKELY(mine) ? mine : (mine = ++last);
}

static opener *my_opener(yk_batches *batches)
{
    uint64_t thread = this_thread();
    for (size_t i = 0; batches && i < batches->openers.count; i++)
        if (batches->openers.items[i].thread == thread)
            return &batches->openers.items[i];
    return NULL;
}

/* Held commands keep their modules, with one reference for each run from the same one. */
static bool starts_run(const held_commands *held, size_t index)
{
    return !index ||
           held->commands[index]->function->module != held->commands[index - 1]->function->module;
}

/* The caller's last error is not the place for a failure that belongs to the batch's end. */
static void defer(yoke_stream *stream, const char *kernel, yoke_status status,
                  const yoke_failure *failure)
{
    for (size_t i = 0; i < stream->batches->openers.count; i++)
        yk_describe_failure(yk_stream_device(stream), status, failure, kernel,
                            &stream->batches->openers.items[i].failure);
}

/* A kernel that waits for its predecessor by itself is cheaper to launch as a dependent one. That
 * predecessor must be ours: a foreign one might itself have started early, and never waited. */
static void launch_directly(yoke_stream *stream, const yk_command *command, yk_overlap before)
{
    static const yoke_backend_attributes dependent = {.dependent = true};
    yoke_backend_launch launch;
    void *arguments[YOKE_MAX_ARGUMENTS + 1];
    yoke_failure failure;
    yk_command_unpack(command, &launch, arguments);
    if (yk_may_start_early(before, command->overlap) &&
        yk.devices[yk_stream_device(stream)].features & YOKE_FEATURE_DEPENDENT_LAUNCH)
        launch.attributes = &dependent;
    yoke_status status = yk.launch.launch(stream->timeline.stream, &launch, &failure);
    if (status != YOKE_OK)
        defer(stream, command->function->name, status, &failure);
}

static void submit_bound(yoke_stream *stream)
{
    yk_batches *batches = stream->batches;
    const held_commands *held = batches->held;
    size_t done = 0;
    if (!batches->chains)
        batches->chains = yk_chain_cache_create(yk_stream_device(stream));
    bool captured = yk_timeline_is_captured(&stream->timeline);
    if (batches->chains && !captured)
        done = yk_convoy_submit(batches->chains, stream->timeline.stream, held->commands,
                                held->count, &batches->wants_convoys);
    yk_overlap before =
        done ? held->commands[done - 1]->overlap : (yk_overlap){.waits = held->on_idle_stream};
    for (; done < held->count; before = held->commands[done++]->overlap)
        launch_directly(stream, held->commands[done], captured ? (yk_overlap){0} : before);
}

static void submit(yoke_stream *stream)
{
    held_commands *held = stream->batches->held;
    yoke_binding binding = {0};
    yoke_failure failure;
    yoke_status status = yk_bind_quietly(yk_stream_device(stream), &binding, &failure);
    if (status == YOKE_OK) {
        submit_bound(stream);
        yk_unbind(&binding);
    } else {
        defer(stream, held->commands[0]->function->name, status, &failure);
    }
    while (held->count--)
        if (starts_run(held, held->count))
            yk_release(held->commands[held->count]->function->module);
    held->count = held->bytes = 0;
    atomic_store_explicit(&stream->timeline.holding, false, memory_order_release);
}

static void flush_locked(yoke_stream *stream)
{
    if (atomic_load_explicit(&stream->timeline.holding, memory_order_relaxed))
        submit(stream);
    stream->batches->pace = (yk_pace){0};
}

void yk_batches_submit(yk_timeline *timeline)
{
    flush_locked(YK_CONTAINER(timeline, yoke_stream, timeline));
}

void yk_batches_flush_slowly(yoke_stream *stream)
{
    yk_spin_lock(&stream->timeline.lock);
    flush_locked(stream);
    yk_spin_unlock(&stream->timeline.lock);
}

static bool hold(yoke_stream *stream, const yk_call *call)
{
    yk_batches *batches = stream->batches;
    size_t bytes = yk_command_room(call);
    if (!my_opener(batches) || bytes > HELD_BYTES)
        return false;
    held_commands *held = batches->held;
    if (YK_UNLIKELY(!held) && !(held = batches->held = calloc(1, sizeof *held)))
        return false;
    if (YK_UNLIKELY(held->bytes + bytes > HELD_BYTES))
        submit(stream);

    yk_command *command = (yk_command *)(held->space + held->bytes);
    yk_command_pack(command, call);
    if (!held->count)
        held->on_idle_stream = yk_timeline_is_idle_locked(&stream->timeline);
    held->bytes += command->bytes;
    held->commands[held->count] = command;
    if (starts_run(held, held->count++))
        yk_retain(call->function->module);
    atomic_store_explicit(&stream->timeline.holding, true, memory_order_relaxed);
    if (!yk_timeline_is_marked(&stream->timeline))
        yk_timeline_mark_locked(&stream->timeline);

    if (yk_pace_is_due(&batches->pace, held->count)) {
        yk_pace_pause(&batches->pace, held->count);
        submit(stream);
        yk_pace_resume(&batches->pace, batches->wants_convoys);
    }
    return true;
}

bool yk_batch_hold(yoke_stream *stream, const yk_call *call)
{
    yk_spin_lock(&stream->timeline.lock);
    bool held = hold(stream, call);
    yk_spin_unlock(&stream->timeline.lock);
    return held;
}

static yoke_status open_batch(yoke_stream *stream)
{
    if (!stream->batches && !(stream->batches = calloc(1, sizeof *stream->batches)))
        return YK_NO_HOST_MEMORY();
    yk_batches *batches = stream->batches;
    opener *mine = my_opener(batches);
    if (mine) {
        mine->depth++;
        return YOKE_OK;
    }
    if (!YK_ARRAY_RESERVE(batches->openers, 1))
        return YK_NO_HOST_MEMORY();
    mine = &batches->openers.items[batches->openers.count++];
    mine->thread = this_thread();
    mine->depth = 1;
    mine->failure.details.status = YOKE_OK;
    atomic_store_explicit(&stream->open_batches, (int)batches->openers.count, memory_order_relaxed);
    return YOKE_OK;
}

static yoke_status close_batch(yoke_stream *stream)
{
    yk_batches *batches = stream->batches;
    opener *mine = my_opener(batches);
    if (!mine)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "this thread has no batch open on the stream");
    if (--mine->depth)
        return yk_error_raise(&mine->failure);
    flush_locked(stream);
    yoke_status status = yk_error_raise(&mine->failure);
    const opener *last = &batches->openers.items[--batches->openers.count];
    if (mine != last)
        *mine = *last;
    atomic_store_explicit(&stream->open_batches, (int)batches->openers.count, memory_order_relaxed);
    return status;
}

static yoke_status raise_failure(yoke_stream *stream)
{
    const opener *mine = my_opener(stream->batches);
    return mine ? yk_error_raise(&mine->failure) : YOKE_OK;
}

static yoke_status close_all(yoke_stream *stream)
{
    if (stream->batches) {
        stream->batches->openers.count = 0;
        stream->batches->pace = (yk_pace){0};
        stream->open_batches = 0;
    }
    return YOKE_OK;
}

static yoke_status drop_chains(yoke_stream *stream)
{
    if (stream->batches) {
        yk_chain_cache_destroy(stream->batches->chains);
        stream->batches->chains = NULL;
    }
    return YOKE_OK;
}

static yoke_status locked(yoke_status (*action)(yoke_stream *), yoke_stream *stream)
{
    yk_spin_lock(&stream->timeline.lock);
    yoke_status status = action(stream);
    yk_spin_unlock(&stream->timeline.lock);
    return status;
}

yoke_status yk_batch_begin(yoke_stream *stream)
{
    return locked(open_batch, stream);
}

yoke_status yk_batch_end(yoke_stream *stream)
{
    return locked(close_batch, stream);
}

yoke_status yk_batches_failure(yoke_stream *stream)
{
    return stream->open_batches ? locked(raise_failure, stream) : YOKE_OK;
}

void yk_batches_close_all(yoke_stream *stream)
{
    locked(close_all, stream);
}

void yk_batches_drop_chains(yoke_stream *stream)
{
    locked(drop_chains, stream);
}
