#include "request.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char compile_help[] =
    "Usage: yoke compile SOURCE --target LIST --output FILE [OPTION]...\n"
    "\n"
    "Compiles one kernel source for several GPUs, into an image set that yoke_module_load\n"
    "takes. Needs each target's compiler, but no GPU or driver.\n"
    "\n"
    "  -t, --target LIST      such as sm_90 (NVIDIA), gfx942 (AMD), spirv (Intel) or cpu, with\n"
    "                         commas between; `yoke info` shows a device's own\n"
    "  -o, --output FILE      the image set; for FILE.c, or a C++ or header ending, C that\n"
    "                         defines FILE_images[] and FILE_images_bytes\n"
    "      --name NAME        write C that defines NAME[] and NAME_bytes\n"
    "      --with-source      keep the source too, for devices that no image fits\n"
    "      --raw              write the vendor's own binary for one target, not a set\n"
    "      --depfile FILE     list the files that were read, for Make or Ninja\n"
    "\n"
    "  -D, --define NAME[=VALUE]\n"
    "  -I, --include FOLDER   look for headers there, after the source's own folder\n"
    "  -x, --language NAME    dialect (yoke/kernel.h), or c++ for plain CUDA or HIP; the default\n"
    "                         is c++ for .cu, .hip and .cpp files\n"
    "  -e, --expression TEXT  instantiate a template kernel, such as 'scale<float>'\n"
    "      --fast-math        trade accuracy for speed\n"
    "      --line-info        keep line numbers for profilers\n"
    "  -h, --help\n"
    "\n"
    "Example: yoke compile axpy.kernel -t sm_80,sm_90,gfx942,spirv --with-source -o axpy.c\n"
    "Exits with 0, with 1 if compiling or writing failed, or with 2 for a wrong command line.\n";

int compile_complain(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("yoke compile: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(status == EXIT_USAGE ? "; see `yoke compile --help`\n" : "\n", stderr);
    va_end(arguments);
    return status;
}

static int out_of_memory(void)
{
    return compile_complain(EXIT_FAILURE, "out of memory");
}

static int add_word(word_list *list, const char *word)
{
    const char **words = reallocarray(list->words, list->count + 1, sizeof *words);
    if (!words)
        return out_of_memory();
    list->words = words;
    words[list->count++] = word;
    return EXIT_SUCCESS;
}

static int add_targets(word_list *targets, char *list)
{
    for (char *at = list; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    /* CMake puts semicolons between a list's items. */
    for (char *target; (target = strtok_r(list, ",; \t\r\n", &list));)
        if (add_word(targets, target) != EXIT_SUCCESS)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static bool ends_with(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static int choose_language(compile_request *request, const char *name)
{
    const char *source = request->source;
    bool is_cpp =
        name ? strcasecmp(name, "c++") == 0
             : ends_with(source, ".cu") || ends_with(source, ".hip") || ends_with(source, ".cpp");
    if (name && !is_cpp && strcasecmp(name, "dialect") != 0)
        return compile_complain(EXIT_USAGE, "--language takes dialect or c++, not \"%s\"", name);
    request->options.language = is_cpp ? YOKE_LANGUAGE_CPP : YOKE_LANGUAGE_DIALECT;
    return EXIT_SUCCESS;
}

static bool names_source_code(const char *path)
{
    static const char *const endings[] = {".c",   ".cc",  ".cpp", ".cxx", ".c++",
                                          ".cu",  ".hip", ".h",   ".hh",  ".hpp",
                                          ".hxx", ".h++", ".cuh", ".inc", ".inl"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (ends_with(path, endings[i]))
            return true;
    return false;
}

static int choose_array_name(compile_request *request, const char *name)
{
    if (!name && !names_source_code(request->output))
        return EXIT_SUCCESS;
    const char *file = basename(request->output);
    char *chosen;
    int length = name ? asprintf(&chosen, "%s", name)
                      : asprintf(&chosen, "%.*s_images", (int)(strrchr(file, '.') - file), file);
    if (length < 0)
        return out_of_memory();
    request->array_name = chosen;
    for (char *at = chosen; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    if (!length || isdigit((unsigned char)*chosen) || (name && strcmp(name, chosen) != 0))
        return compile_complain(EXIT_USAGE, "\"%s\" is no name for a C array; give one with --name",
                                name ? name : chosen);
    return EXIT_SUCCESS;
}

static int check_request(const compile_request *request)
{
    if (!request->output || !*request->output)
        return compile_complain(EXIT_USAGE, "name the file to write with --output");
    if (!request->targets.count && !request->set_flags)
        return compile_complain(EXIT_USAGE, "name a target, as in --target sm_90");
    if (request->raw && (request->targets.count != 1 || request->set_flags))
        return compile_complain(EXIT_USAGE, "--raw takes exactly one target, and no --with-source");
    return EXIT_SUCCESS;
}

static int fill_options(compile_request *request)
{
    const char *slash = strrchr(request->source, '/');
    request->source_folder =
        slash ? strndup(request->source, (size_t)(slash + 1 - request->source)) : strdup(".");
    if (!request->source_folder)
        return out_of_memory();
    request->folders.words[0] = request->source_folder;

    yoke_compile_options *options = &request->options;
    options->file_name = request->source;
    options->defines = request->defines.words;
    options->define_count = request->defines.count;
    options->include_folders = request->folders.words;
    options->include_folder_count = request->folders.count;
    options->expressions = request->expressions.words;
    options->expression_count = request->expressions.count;
    return EXIT_SUCCESS;
}

enum { NAME = 256, WITH_SOURCE, RAW, DEPFILE, FAST_MATH, LINE_INFO };

static const struct option long_options[] = {
    {"target", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"name", required_argument, NULL, NAME},
    {"with-source", no_argument, NULL, WITH_SOURCE},
    {"raw", no_argument, NULL, RAW},
    {"depfile", required_argument, NULL, DEPFILE},
    {"define", required_argument, NULL, 'D'},
    {"include", required_argument, NULL, 'I'},
    {"language", required_argument, NULL, 'x'},
    {"expression", required_argument, NULL, 'e'},
    {"fast-math", no_argument, NULL, FAST_MATH},
    {"line-info", no_argument, NULL, LINE_INFO},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* `word` is the last that getopt took. */
static int take_option(compile_request *request, int option, const char *word)
{
    switch (option) {
    case 't':
        return add_targets(&request->targets, optarg);
    case 'D':
        return add_word(&request->defines, optarg);
    case 'I':
        return add_word(&request->folders, optarg);
    case 'e':
        return add_word(&request->expressions, optarg);
    case 'o':
        request->output = optarg;
        return EXIT_SUCCESS;
    case DEPFILE:
        request->depfile = optarg;
        return EXIT_SUCCESS;
    case WITH_SOURCE:
        request->set_flags |= YOKE_IMAGE_SET_WITH_SOURCE;
        return EXIT_SUCCESS;
    case RAW:
        request->raw = true;
        return EXIT_SUCCESS;
    case FAST_MATH:
    case LINE_INFO:
        request->options.flags |=
            option == FAST_MATH ? YOKE_COMPILE_FAST_MATH : YOKE_COMPILE_LINE_INFO;
        return EXIT_SUCCESS;
    case 'h':
        request->wants_help = true;
        return EXIT_SUCCESS;
    case ':':
        return compile_complain(EXIT_USAGE, "%s needs a value", word);
    default:
        return optopt && optopt < NAME && optopt != 'h'
                   ? compile_complain(EXIT_USAGE, "unknown option -%c", optopt)
                   : compile_complain(EXIT_USAGE, "unknown option %s", word);
    }
}

int compile_request_read(int argc, char **argv, compile_request *request)
{
    *request = (compile_request){0};
    const char *language = NULL, *name = NULL;
    int option, status = add_word(&request->folders, NULL); /* for the source's own */
    optind = 0;
    while (status == EXIT_SUCCESS &&
           (option = getopt_long(argc, argv, ":t:o:D:I:x:e:h", long_options, NULL)) != -1) {
        if (option == 'x')
            language = optarg;
        else if (option == NAME)
            name = optarg;
        else
            status = take_option(request, option, argv[optind - 1]);
    }
    if (status != EXIT_SUCCESS || request->wants_help)
        return status;
    if (argc - optind != 1)
        return compile_complain(EXIT_USAGE, "name one source file, not %d", argc - optind);
    request->source = argv[optind];

    status = check_request(request);
    status = status ? status : choose_language(request, language);
    status = status ? status : choose_array_name(request, name);
    return status ? status : fill_options(request);
}

void compile_request_free(compile_request *request)
{
    free(request->targets.words);
    free(request->defines.words);
    free(request->folders.words);
    free(request->expressions.words);
    free(request->array_name);
    free(request->source_folder);
}
