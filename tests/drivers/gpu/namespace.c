/* The first library in PoCL's namespace. glibc crashes on RTLD_GLOBAL anywhere but in the main
 * namespace, and PoCL asks for it without needing it. */
#include <dlfcn.h>
#include <string.h>

void *dlopen(const char *file, int mode)
{
    void *(*next)(const char *, int), *address = dlsym(RTLD_NEXT, "dlopen");
    memcpy(&next, &address, sizeof next);
    return next(file, mode & ~RTLD_GLOBAL);
}
