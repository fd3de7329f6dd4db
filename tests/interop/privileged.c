/* Says whether it runs set-uid or set-gid, and whether yoke loads the library in YOKE_BACKEND. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include <yoke/yoke.h>

int main(void)
{
    int count;
    const char *path = getenv("YOKE_BACKEND");
    yoke_device_count(&count);
    printf("%s, %s\n", getauxval(AT_SECURE) ? "privileged" : "ordinary",
           path && dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "not loaded");
    return 0;
}
