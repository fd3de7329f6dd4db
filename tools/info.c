/* yoke info: one report, printed as JSON or for reading. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "saved_limits.h"

static const char help[] =
    "Usage: yoke info [--json]\n"
    "Shows each backend and why it was or was not chosen, the libraries loaded, and each device.\n"
    "YOKE_BACKEND steers the choice. Finding no accelerator is no failure.\n\n"
    "  --json   print JSON, which `yoke check` reads as saved limits\n";

/* These give nonzero on failure, as jansson does. */

static int add_backends(json_t *list)
{
    int count;
    int failed = yoke_backend_count(&count) != YOKE_OK;
    for (int i = 0; i < count; i++) {
        yoke_backend_report backend;
        failed |= yoke_backend_describe(i, &backend) != YOKE_OK ||
                  json_array_append_new(list, json_pack("{s:s, s:b, s:b, s:i, s:o}", "name",
                                                        backend.name, "chosen", backend.chosen,
                                                        "is_accelerator", backend.is_accelerator,
                                                        "device_count", backend.device_count,
                                                        "reason", limits_text(backend.reason)));
    }
    return failed;
}

static int add_libraries(json_t *list)
{
    int failed = 0;
    for (int i = 0; yoke_library_path(i); i++)
        failed |= json_array_append_new(list, limits_text(yoke_library_path(i)));
    return failed;
}

static int add_devices(json_t *list)
{
    int count;
    int failed = yoke_device_count(&count) != YOKE_OK;
    for (int i = 0; i < count; i++) {
        yoke_device_properties device;
        failed |= yoke_device_describe(i, &device) != YOKE_OK ||
                  json_array_append_new(list, limits_of_device(&device));
    }
    return failed;
}

/* `accelerator` is NULL if none was chosen. */
static json_t *make_report(const char *accelerator)
{
    json_t *report = limits_document();
    if (json_object_update_new(report, json_pack("{s:s, s:s?, s:[], s:[], s:[]}", "yoke",
                                                 yoke_version_string(), "accelerator", accelerator,
                                                 "backends", "libraries", "devices")) ||
        add_backends(json_object_get(report, "backends")) ||
        add_libraries(json_object_get(report, "libraries")) ||
        (accelerator && add_devices(json_object_get(report, "devices")))) {
        json_decref(report);
        return NULL;
    }
    return report;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_scalar(const json_t *value)
{
    if (json_is_string(value))
        fputs(json_string_value(value), stdout);
    else
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
}

static void print_device(size_t index, json_t *device)
{
    printf("\nDevice %zu: %s\n", index, text_at(device, "name"));
    const char *key;
    json_t *value;
    json_object_foreach(device, key, value)
    {
        if (strcmp(key, "name") == 0 || (json_is_string(value) && !json_string_length(value)))
            continue;
        printf("  %-23s", key);
        if (!json_is_array(value))
            print_scalar(value);
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "", stdout);
            print_scalar(json_array_get(value, i));
        }
        putchar('\n');
    }
}

static void print_report(const json_t *report)
{
    const json_t *backends = json_object_get(report, "backends");
    const json_t *libraries = json_object_get(report, "libraries");
    const json_t *devices = json_object_get(report, "devices");
    const char *accelerator = text_at(report, "accelerator");
    printf("yoke %s\nAccelerator: %s\n\nBackends:\n", text_at(report, "yoke"),
           accelerator ? accelerator : "none");
    for (size_t i = 0; i < json_array_size(backends); i++) {
        const json_t *backend = json_array_get(backends, i);
        printf("%c %-11s %s\n", json_is_true(json_object_get(backend, "chosen")) ? '*' : ' ',
               text_at(backend, "name"), text_at(backend, "reason"));
    }
    printf("\nLibraries loaded:%s\n", json_array_size(libraries) ? "" : " none");
    for (size_t i = 0; i < json_array_size(libraries); i++)
        printf("  %s\n", json_string_value(json_array_get(libraries, i)));
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(i, json_array_get(devices, i));
}

int command_info(int argc, char **argv)
{
    bool as_json = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(argv[i], "--json") != 0)
            return complain("info does not take \"%s\"; see `yoke info --help`", argv[i]);
        as_json = true;
    }

    const char *accelerator;
    yoke_status choice = yoke_accelerator(&accelerator);
    bool failed = choice != YOKE_OK && choice != YOKE_ERROR_NO_ACCELERATOR;
    if (failed)
        complain("%s", yoke_last_error()->message);
    json_t *report = make_report(accelerator);
    if (!report) {
        complain("out of memory");
        return EXIT_FAILURE;
    }
    if (as_json)
        failed |= json_dumpf(report, stdout, JSON_INDENT(2)) != 0 || putchar('\n') == EOF;
    else
        print_report(report);
    json_decref(report);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
