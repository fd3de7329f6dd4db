/* yoke check: a launch shape against saved and shipped limits. */
#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cards.json.h"
#include "commands.h"
#include "saved_limits.h"

#define SHIPPED "the shipped limits"

static const char help[] =
    "Usage: yoke check --grid X[,Y[,Z]] --block X[,Y[,Z]] [OPTION]... [LIMITS]...\n"
    "Holds a launch against the rules of yoke_launch, and needs no GPU. Each LIMITS is a shipped\n"
    "card's name, a file from `yoke info --json`, or - for standard input; the default is every\n"
    "shipped card.\n\n"
    "  --grid X[,Y[,Z]]       in blocks; 64x64 works too\n"
    "  --block X[,Y[,Z]]      in threads\n"
    "  --cluster X[,Y[,Z]]    in blocks\n"
    "  --shared BYTES         dynamic shared memory; 96K is 96 times 1024\n"
    "  --static-shared BYTES  the kernel's own shared memory\n"
    "  --arguments BYTES      all arguments together\n"
    "  --cooperative          all blocks must be resident at once\n"
    "  --dependent            may start before the previous kernel ends\n"
    "  --allow-empty          a grid axis may be 0\n"
    "  --list                 show the shipped cards, and where their figures come from\n\n"
    "Exits with 0 if every device takes the launch, 1 if one refuses, and 2 for bad input.\n\n"
    "Example: yoke check --grid 4096,70000 --block 256 --shared 96K h100 mi300x cluster.json\n";

enum {
    GRID = 256,
    BLOCK,
    CLUSTER,
    SHARED,
    STATIC_SHARED,
    ARGUMENTS,
    COOPERATIVE,
    DEPENDENT,
    ALLOW_EMPTY,
    LIST
};

static const struct option options[] = {
    {"grid", required_argument, NULL, GRID},
    {"block", required_argument, NULL, BLOCK},
    {"cluster", required_argument, NULL, CLUSTER},
    {"shared", required_argument, NULL, SHARED},
    {"static-shared", required_argument, NULL, STATIC_SHARED},
    {"arguments", required_argument, NULL, ARGUMENTS},
    {"cooperative", no_argument, NULL, COOPERATIVE},
    {"dependent", no_argument, NULL, DEPENDENT},
    {"allow-empty", no_argument, NULL, ALLOW_EMPTY},
    {"list", no_argument, NULL, LIST},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct request {
    yoke_launch_config config;
    yoke_kernel_properties kernel;
    bool has_grid, has_block, wants_list, wants_help;
} request;

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static int parse_dim(const char *option, const char *text, yoke_dim *dim)
{
    uint64_t values[3] = {1, 1, 1};
    const char *at = text;
    for (int axis = 0; axis < 3; axis++) {
        at = skip_spaces(at);
        if (axis && at[0] == '0' && isdigit((unsigned char)at[1]))
            return complain("--%s is \"%s\"; a comma separates axes, so leave it out of a number",
                            option, text);
        at = read_decimal(at, &values[axis]);
        if (!at)
            break;
        at = skip_spaces(at);
        if (!*at) {
            *dim = (yoke_dim){values[0], values[1], values[2]};
            return 0;
        }
        if (!strchr(",xX", *at++))
            break;
    }
    return complain("--%s is \"%s\", and must be one to three whole numbers below 2^64, such as "
                    "256 or 16,16",
                    option, text);
}

static int parse_bytes(const char *option, const char *text, uint64_t *bytes)
{
    static const struct {
        const char *name;
        uint64_t bytes;
    } units[] = {{"", 1}, {"B", 1}, {"K", 1024}, {"KB", 1024}, {"KiB", 1024}};
    const char *end = read_decimal(skip_spaces(text), bytes);
    for (size_t i = 0; end && i < sizeof units / sizeof *units; i++) {
        const char *unit = skip_spaces(end);
        size_t length = strlen(units[i].name);
        if (strncasecmp(unit, units[i].name, length) == 0 && !*skip_spaces(unit + length) &&
            *bytes <= UINT64_MAX / units[i].bytes) {
            *bytes *= units[i].bytes;
            return 0;
        }
    }
    return complain("--%s is \"%s\", and must be a whole number of bytes, such as 49152 or 48K",
                    option, text);
}

static int parse_option(int option, const char *name, request *r)
{
    switch (option) {
    case GRID:
        r->has_grid = true;
        return parse_dim(name, optarg, &r->config.grid);
    case BLOCK:
        r->has_block = true;
        return parse_dim(name, optarg, &r->config.block);
    case CLUSTER:
        return parse_dim(name, optarg, &r->config.cluster);
    case SHARED:
        return parse_bytes(name, optarg, &r->config.shared_bytes);
    case STATIC_SHARED:
        return parse_bytes(name, optarg, &r->kernel.shared_bytes);
    case ARGUMENTS:
        return parse_bytes(name, optarg, &r->kernel.argument_bytes);
    case COOPERATIVE:
        r->config.flags |= YOKE_LAUNCH_COOPERATIVE;
        return 0;
    case DEPENDENT:
        r->config.flags |= YOKE_LAUNCH_DEPENDENT;
        return 0;
    case ALLOW_EMPTY:
        r->config.flags |= YOKE_LAUNCH_ALLOW_EMPTY;
        return 0;
    case LIST:
        r->wants_list = true;
        return 0;
    case 'h':
        r->wants_help = true;
        return 0;
    default:
        return complain("see `yoke check --help`");
    }
}

static int worse(int status, int other)
{
    return status > other ? status : other;
}

static const char *card_text(const json_t *cards, size_t index, const char *key)
{
    return json_string_value(json_object_get(json_array_get(cards, index), key));
}

static void list_cards(const json_t *cards)
{
    for (size_t i = 0; i < json_array_size(cards); i++) {
        printf("%s: %s\n", card_text(cards, i, "id"), card_text(cards, i, "name"));
        const json_t *sources = json_object_get(json_array_get(cards, i), "sources");
        for (size_t line = 0; line < json_array_size(sources); line++)
            printf("  %s\n", json_string_value(json_array_get(sources, line)));
    }
}

static int check_device(const request *r, const char *origin, const json_t *devices, size_t index)
{
    yoke_device_properties device;
    if (!limits_read_device(origin, devices, index, &device))
        return EXIT_USAGE;
    if (yoke_launch_check(&device, &r->kernel, &r->config) == YOKE_OK) {
        printf("ok       %s\n", device.name);
        return EXIT_SUCCESS;
    }
    printf("REFUSED  %s\n         %s (%s)\n", device.name, yoke_last_error()->message,
           yoke_rule_name(yoke_last_error()->rule));
    return EXIT_FAILURE;
}

static int check_devices(const request *r, const char *origin, const json_t *devices)
{
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < json_array_size(devices) && status != EXIT_USAGE; i++)
        status = worse(status, check_device(r, origin, devices, i));
    return status;
}

static int check_named(const request *r, const char *name, const json_t *cards)
{
    for (size_t i = 0; i < json_array_size(cards); i++)
        if (strcasecmp(name, card_text(cards, i, "id")) == 0)
            return check_device(r, SHIPPED, cards, i);
    json_t *devices = limits_load(name);
    int status = devices ? check_devices(r, name, devices) : EXIT_USAGE;
    json_decref(devices);
    return status;
}

static void print_dim(const char *before, const yoke_dim *dim, const char *after)
{
    printf("%s%" PRIu64 " x %" PRIu64 " x %" PRIu64 "%s", before, dim->x, dim->y, dim->z, after);
}

static int check_all(const request *r, int count, char **names, const json_t *cards)
{
    if (!r->has_grid || !r->has_block)
        return complain("check needs --%s; see `yoke check --help`",
                        r->has_grid ? "block" : "grid");
    print_dim("A grid of ", &r->config.grid, " blocks, ");
    print_dim("each of ", &r->config.block, " threads:\n");
    int status = count ? EXIT_SUCCESS : check_devices(r, SHIPPED, cards);
    for (int i = 0; i < count; i++)
        status = worse(status, check_named(r, names[i], cards));
    return status;
}

int command_check(int argc, char **argv)
{
    request r = {0};
    for (int option, index = 0; (option = getopt_long(argc, argv, "h", options, &index)) != -1;)
        if (parse_option(option, options[index].name, &r) != 0)
            return EXIT_USAGE;
    if (r.wants_help) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    json_t *cards = limits_parse(SHIPPED, cards_json, strlen(cards_json));
    if (!cards)
        return EXIT_USAGE;
    int status = EXIT_SUCCESS;
    if (r.wants_list)
        list_cards(cards);
    else
        status = check_all(&r, argc - optind, argv + optind, cards);
    json_decref(cards);
    return status;
}
