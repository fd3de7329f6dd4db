/* Registers the backend in code, and reverses a word through shared memory. */
#include <stdio.h>
#include <string.h>

#include <yoke/yoke.h>

#include "serial.h"

static const char source[] = "YOKE_KERNEL void reverse(YOKE_GLOBAL char *text) {\n"
                             "    YOKE_SHARED char copy[64];\n"
                             "    unsigned i = yoke_thread_id(0);\n"
                             "    copy[i] = text[i];\n"
                             "    yoke_barrier();\n"
                             "    text[i] = copy[yoke_block_size(0) - 1 - i];\n"
                             "}\n";

int main(void)
{
    char word[] = "stressed";
    const char *backend;
    yoke_module *module = NULL;
    yoke_kernel *reverse;
    void *text = NULL;
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(strlen(word))};
    bool failed =
        yoke_backend_register(yoke_backend_entry()) || yoke_accelerator(&backend) ||
        yoke_module_compile(source, NULL, &module) ||
        yoke_module_kernel(module, "reverse", &reverse) || yoke_alloc(sizeof word, NULL, &text) ||
        yoke_copy(text, word, sizeof word, NULL) ||
        yoke_launch(reverse, &config, YOKE_ARGS(text)) || yoke_copy(word, text, sizeof word, NULL);
    if (failed)
        fprintf(stderr, "%s\n", yoke_last_error()->message);
    else
        printf("%s gives %s\n", backend, word);
    yoke_free(text);
    yoke_module_destroy(module);
    return failed;
}
