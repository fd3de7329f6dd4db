/* The yoke command. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke/yoke.h>

#include "commands.h"

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"info", "show the backends, the libraries loaded and the devices", command_info},
    {"check", "hold a launch shape against the limits of cards you need not own", command_check},
    {"compile", "compile a kernel source for several targets, with no GPU", command_compile},
    {0},
};

int complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("yoke: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return EXIT_USAGE;
}

static void print_help(FILE *out)
{
    fputs("Usage: yoke COMMAND [OPTION]...\n"
          "       yoke --version\n\n"
          "Commands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-9s%s\n", command->name, command->summary);
    fputs("\n`yoke COMMAND --help` lists a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 1) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(argv[0], command->name) == 0)
            return command->run(argc, argv);
    if (strcmp(argv[0], "--version") == 0)
        printf("yoke %s\n", yoke_version_string());
    else if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help"))
        print_help(stdout);
    else
        return complain("there is no command \"%s\"; `yoke --help` lists them", argv[0]);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc - 1, argv + 1);
    /* Limits that were saved in part must not look saved. */
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}
