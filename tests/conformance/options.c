/* Finds out which optional slots a backend has, by trying them. */
#include "conformance/suite.h"
#include "support/shortcuts.h"

static void do_nothing(__attribute__((unused)) void *context) {}

static yoke_status try_option(suite_option option, yoke_stream *stream)
{
    yoke_event *event = NULL;
    void *pointer;
    yoke_status status;
    if (option == FILLS) {
        pointer = new_block(1, stream);
        status = yoke_fill(pointer, "", 1, 1, stream);
        assert_ok(yoke_free(pointer));
    } else if (option == HOST_CALLBACKS) {
        status = yoke_stream_call(stream, do_nothing, NULL);
    } else if (option == TIMING_EVENTS) {
        status = yoke_event_create(YOKE_EVENT_TIMING, &event);
    } else {
        event = recorded_event(stream);
        status = yoke_event_native(event, &pointer);
    }
    yoke_event_destroy(event);
    return status;
}

bool suite_backend_is_built_in(void)
{
    return backend_is("cuda") || backend_is("hip") || backend_is("level_zero") || backend_is("cpu");
}

static bool offered[OPTION_COUNT];

void suite_find_options(void)
{
    yoke_stream *stream = suite_backend_is_built_in() ? NULL : new_stream(0);
    for (suite_option option = 0; option < OPTION_COUNT; option++)
        offered[option] = !stream || try_option(option, stream) != YOKE_ERROR_UNSUPPORTED;
    yoke_stream_destroy(stream);
}

bool suite_offers(suite_option option)
{
    return offered[option];
}
