#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/environment.h"
#include "base/error.h"

atomic_uint yk_log_topics;
static _Atomic(yoke_log_function *) callback;

/* In the order of their bits. */
static const char *const topic_names[] = {"selection", "compile", "launch", "memory"};

void yk_log_write(unsigned topic, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    yoke_log_function *function = callback;
    if (function)
        function(topic, line);
    else
        fprintf(stderr, "yoke %s: %s\n", topic_names[__builtin_ctz(topic)], line);
}

static unsigned topics_named(yk_text name)
{
    for (unsigned i = 0; i < YK_COUNT(topic_names); i++)
        if (yk_text_is(name, yk_text_of(topic_names[i])))
            return 1U << i;
    return yk_text_is(name, yk_text_of("all")) ? YOKE_LOG_ALL : 0;
}

yoke_status yk_log_read_environment(yoke_failure *failure)
{
    bool everything = false;
    unsigned topics = 0;
    if (yk_environment_switch("YOKE_LOG", &everything, failure) != YOKE_OK) {
        yk_text list = yk_environment_text("YOKE_LOG"), name;
        while (yk_text_next_item(&list, &name)) {
            if (!topics_named(name))
                return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                        "YOKE_LOG names \"%.*s\"; it takes 0, 1, all, or a list of "
                                        "selection, compile, launch and memory",
                                        (int)(name.length > 64 ? 64 : name.length), name.start);
            topics |= topics_named(name);
        }
    }
    atomic_fetch_or(&yk_log_topics, everything ? YOKE_LOG_ALL : topics);
    return YOKE_OK;
}

void yoke_log_to(yoke_log_function *function, unsigned topics)
{
    callback = function;
    yk_log_topics = topics & YOKE_LOG_ALL;
}
