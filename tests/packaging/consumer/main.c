/* A framework's main job, in a program that knows only what yoke installs. */
#include <stdio.h>
#include <stdlib.h>

#include <yoke/yoke.h>

enum { COUNT = 256, LAUNCHES = 10 };

static const char source[] = "YOKE_KERNEL void add(YOKE_GLOBAL int *x, int step) {\n"
                             "    x[yoke_global_id(0)] += step;\n"
                             "}\n";

static void check(yoke_status status)
{
    if (status != YOKE_OK) {
        fprintf(stderr, "%s\n", yoke_last_error()->message);
        exit(1);
    }
}

static void add_on_last_device(int *values)
{
    int devices;
    check(yoke_device_count(&devices));
    YOKE_SCOPED_GUARD(guard);
    check(yoke_guard_device(&guard, devices - 1));

    yoke_module *module;
    yoke_kernel *add;
    check(yoke_module_compile(source, NULL, &module));
    check(yoke_module_kernel(module, "add", &add));

    void *x;
    check(yoke_alloc(COUNT * sizeof *values, NULL, &x));
    check(yoke_copy(x, values, COUNT * sizeof *values, NULL));
    yoke_launch_config config = {.grid = YOKE_DIM(COUNT / 64), .block = YOKE_DIM(64)};
    check(yoke_batch_begin(NULL));
    for (int step = 1; step <= LAUNCHES; step++)
        check(yoke_launch(add, &config, YOKE_ARGS(x, step)));
    check(yoke_batch_end(NULL));
    check(yoke_copy(values, x, COUNT * sizeof *values, NULL));

    check(yoke_free(x));
    yoke_module_destroy(module);
}

int main(void)
{
    int values[COUNT], right = 0, device;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    add_on_last_device(values);
    for (int i = 0; i < COUNT; i++)
        right += values[i] == i + LAUNCHES * (LAUNCHES + 1) / 2;
    check(yoke_device_get(&device));
    printf("yoke %s, headers %s: %d of %d right, back on device %d\n", yoke_version_string(),
           YOKE_VERSION_STRING, right, COUNT, device);
    return right != COUNT || device != 0 || yoke_version() != YOKE_VERSION;
}
