/* The yoke command's subcommands. Each gets its own name as argv[0], and returns an exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

enum { EXIT_USAGE = 2 };

int command_check(int argc, char **argv);
int command_compile(int argc, char **argv);
int command_info(int argc, char **argv);

/* Prints "yoke: " and a line to standard error, and returns EXIT_USAGE. */
__attribute__((format(printf, 1, 2))) int complain(const char *format, ...);

#endif
