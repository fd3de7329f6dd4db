#include "kernel/modules/stamp.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How many libraries the process had before yoke first compiled. */
static atomic_size_t hosts_libraries;

static bool add_file(yk_hash *hash, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    yk_hash_add(hash, facts, sizeof facts);
    return true;
}

static struct link_map *library_at(const void *address)
{
    Dl_info unused;
    void *library = NULL;
    return dladdr1(address, &unused, &library, RTLD_DL_LINKMAP) ? library : NULL;
}

void yk_stamp_backend(yk_hash *key, const yoke_backend *backend)
{
    yk_hash_add_text(key, backend->name);
    const struct link_map *library = library_at(backend->compiler);
    add_file(key, library && *library->l_name ? library->l_name : "/proc/self/exe");
    yk_hash_add_text(key, secure_getenv("LD_LIBRARY_PATH"));
    for (const char *const *name = backend->compiler->variables; name && *name; name++)
        yk_hash_add_text(key, getenv(*name));
}

/* By its contents, since a GPU container makes it anew at each start. */
static void add_loaders_cache(yk_hash *hash)
{
    int file = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char block[8192];
    for (ssize_t got; (got = read(file, block, sizeof block)) > 0;)
        yk_hash_add(hash, block, (size_t)got);
    close(file);
}

/* Each file of this name in the folders that our dlopen searches. */
static bool add_namesakes(yk_hash *hash, const char *name)
{
    struct link_map *library = library_at(&hosts_libraries);
    Dl_serinfo size;
    if (!library || dlinfo(library, RTLD_DI_SERINFOSIZE, &size) != 0)
        return false;
    Dl_serinfo *search = malloc(size.dls_size > sizeof size ? size.dls_size : sizeof size);
    if (!search)
        return false;
    *search = size;
    bool listed = dlinfo(library, RTLD_DI_SERINFO, search) == 0;
    const Dl_serpath *folders = search->dls_serpath;
    for (unsigned i = 0; listed && i < search->dls_cnt; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folders[i].dls_name, name);
        add_file(hash, path);
    }
    free(search);
    return listed;
}

typedef struct census {
    const char *stem; /* "libfoo." for libfoo.so.1 */
    size_t stem_length;
    size_t libraries, first_match; /* counted from 1 */
    yk_hash matches;
} census;

static int count_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    census *count = context;
    count->libraries++;
    if (count->stem &&
        strncmp(basename(library->dlpi_name), count->stem, count->stem_length) == 0) {
        add_file(&count->matches, library->dlpi_name);
        count->first_match = count->first_match ? count->first_match : count->libraries;
    }
    return 0;
}

void yk_stamp_expect_compiler(void)
{
    census count = {0};
    dl_iterate_phdr(count_library, &count);
    atomic_compare_exchange_strong(&hosts_libraries, &(size_t){0}, count.libraries);
}

bool yk_stamp_take(const char *compiler_path, yk_stamp *stamp)
{
    const char *name = basename(compiler_path);
    census count = {.stem = name, .stem_length = strcspn(name, ".") + 1};
    dl_iterate_phdr(count_library, &count);
    *stamp = (yk_stamp){.mapped = count.matches,
                        .was_searched_for = count.first_match > hosts_libraries};
    add_loaders_cache(&stamp->files);
    return add_file(&stamp->files, compiler_path) && add_namesakes(&stamp->files, name);
}

static bool is_same(yk_hash one, yk_hash other)
{
    return one.low == other.low && one.high == other.high;
}

bool yk_stamp_holds(const char *compiler_path, const yk_stamp *stamp)
{
    yk_stamp now;
    if (!yk_stamp_take(compiler_path, &now) || !is_same(now.files, stamp->files))
        return false;
    /* A backend prefers a compiler that is mapped already, and otherwise searches as before. */
    return is_same(now.mapped, stamp->mapped) ||
           (is_same(now.mapped, (yk_hash){0}) && stamp->was_searched_for);
}
