/* Usage: if-device PROGRAM [ARGUMENT...]
 * Runs the program if the backend in YOKE_BACKEND has a device. Absent hardware is a skip, and
 * broken hardware a failure. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <yoke/yoke.h>

enum { SKIPPED = 77 };

/* The error's message has a line for every backend, and a skip's reason is one line. */
static void print_why_passed_over(const char *backend)
{
    yoke_backend_report report;
    for (int i = 0; yoke_backend_describe(i, &report) == YOKE_OK; i++)
        if (strcmp(report.name, backend) == 0)
            puts(report.reason);
}

int main(int argc, char **argv)
{
    const char *backend = getenv("YOKE_BACKEND");
    if (argc < 2 || !backend)
        return 2;
    yoke_device_properties device;
    yoke_status status = yoke_device_describe(0, &device);
    if (status == YOKE_ERROR_NO_ACCELERATOR) {
        print_why_passed_over(backend);
        return SKIPPED;
    }
    if (status != YOKE_OK) {
        puts(yoke_last_error()->message);
        return 1;
    }
    printf("hardware: %s (%s)\n", device.name, device.architecture);
    fflush(stdout);
    execv(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
