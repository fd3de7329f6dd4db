#include "kernel/modules/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/log.h"

/* A key's first digit picks a folder with its own share of the size, so a write lists few files. */
enum { FOLDERS = 16, DEFAULT_MIB = 512, BLOCK_BYTES = 4096, MAX_NAME = 80 };

static bool find_root(char path[PATH_MAX])
{
    yk_text chosen = yk_environment_text("YOKE_CACHE_DIR");
    yk_text caches = yk_environment_text("XDG_CACHE_HOME"), home = yk_environment_text("HOME");
    yk_text base = home, rest = yk_text_of("/.cache/yoke");
    if (chosen.length >= 2 && strncmp(chosen.start, "~/", 2) == 0)
        rest = (yk_text){chosen.start + 1, chosen.length - 1};
    else if (chosen.length)
        base = chosen, rest = yk_text_of("");
    else if (caches.length && caches.start[0] == '/')
        base = caches, rest = yk_text_of("/yoke");
    return base.length && snprintf(path, PATH_MAX, "%.*s%.*s/kernels-%u", (int)base.length,
                                   base.start, (int)rest.length, rest.start, geteuid()) < PATH_MAX;
}

static int open_folder(int parent, char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int folder = openat(parent, path, flags);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdirat(parent, path, S_IRWXU);
        *slash = '/';
    }
    mkdirat(parent, path, S_IRWXU);
    return openat(parent, path, flags);
}

/* Whoever can write an entry can run code in this process. */
static bool is_private(int folder)
{
    struct stat status;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static int open_share(char digit)
{
    char path[PATH_MAX], share[] = {digit, 0};
    if (!find_root(path)) {
        YK_LOG(YOKE_LOG_COMPILE, "no kernel cache: set HOME or YOKE_CACHE_DIR to a folder");
        return -1;
    }
    int root = open_folder(AT_FDCWD, path);
    bool is_shared = root >= 0 && !is_private(root);
    int folder = root < 0 || is_shared ? -1 : open_folder(root, share);
    if (folder < 0)
        YK_LOG(YOKE_LOG_COMPILE, "no kernel cache in %s: %s", path,
               is_shared ? "other users can write to it" : strerror(errno));
    if (root >= 0)
        close(root);
    return folder;
}

yoke_status yk_store_open(yk_hash key, yk_store *store)
{
    store->folder = -1;
    uint64_t mib = DEFAULT_MIB;
    yoke_failure failure;
    if (yk_environment_number("YOKE_CACHE_MIB", 0, 1 << 24, &mib, &failure) != YOKE_OK)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%s", failure.message);
    store->folder_bytes = (mib << 20) / FOLDERS;
    snprintf(store->name, sizeof store->name, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    if (mib)
        store->folder = open_share(store->name[0]);
    return YOKE_OK;
}

void yk_store_close(yk_store *store)
{
    if (store->folder >= 0)
        close(store->folder);
}

bool yk_store_read(const yk_store *store, yk_buffer *entry)
{
    if (store->folder < 0)
        return false;
    int file = openat(store->folder, store->name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    bool found = fstat(file, &status) == 0 && (uint64_t)status.st_size <= store->folder_bytes &&
                 yk_buffer_read(entry, file, (size_t)status.st_size);
    futimens(file, NULL); /* the least recently used go first */
    close(file);
    return found;
}

typedef struct stored_file {
    struct timespec used;
    uint64_t bytes;
    char name[MAX_NAME];
} stored_file;

static int compare_use(const void *one, const void *other)
{
    struct timespec a = ((const stored_file *)one)->used, b = ((const stored_file *)other)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static uint64_t on_disk(uint64_t bytes)
{
    return bytes - bytes % BLOCK_BYTES + BLOCK_BYTES;
}

/* Lists entries and what killed writers left, and gives their size. */
static uint64_t list_files(const yk_store *store, yk_buffer *files)
{
    int copy = openat(store->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = copy < 0 ? NULL : fdopendir(copy);
    if (!listing) {
        if (copy >= 0)
            close(copy);
        files->failed = true;
        return 0;
    }
    uint64_t total = 0;
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat status;
        size_t length = strlen(item->d_name);
        if (strspn(item->d_name, "0123456789abcdef") != sizeof store->name - 1 ||
            length >= MAX_NAME || fstatat(copy, item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        stored_file file = {.used = status.st_mtim, .bytes = on_disk((uint64_t)status.st_size)};
        memcpy(file.name, item->d_name, length);
        yk_buffer_add(files, &file, sizeof file);
        total += file.bytes;
    }
    closedir(listing);
    return total;
}

static bool make_room(const yk_store *store, uint64_t bytes)
{
    if (bytes > store->folder_bytes) {
        errno = EFBIG;
        return false;
    }
    YK_LOCAL_BUFFER(listed);
    uint64_t total = list_files(store, &listed) + bytes;
    stored_file *files = (void *)listed.start;
    size_t count = listed.length / sizeof *files;
    if (count && total > store->folder_bytes)
        qsort(files, count, sizeof *files, compare_use);
    for (size_t i = 0; i < count && total > store->folder_bytes; i++) {
        unlinkat(store->folder, files[i].name, 0);
        total -= files[i].bytes;
    }
    return !listed.failed;
}

/* No fsync: what a power cut tears, the checksum finds. */
static bool replace(const yk_store *store, const yk_buffer *entry)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char draft[MAX_NAME];
    snprintf(draft, sizeof draft, "%s.%d.%ld", store->name, gettid(), now.tv_nsec);
    int file =
        openat(store->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    bool written = write(file, entry->start, entry->length) == (ssize_t)entry->length;
    if (close(file) == 0 && written &&
        renameat(store->folder, draft, store->folder, store->name) == 0)
        return true;
    int reason = written ? errno : ENOSPC;
    unlinkat(store->folder, draft, 0);
    errno = reason;
    return false;
}

void yk_store_write(const yk_store *store, const yk_buffer *entry)
{
    if (store->folder >= 0 && !(make_room(store, on_disk(entry->length)) && replace(store, entry)))
        YK_LOG(YOKE_LOG_COMPILE, "cannot write to the kernel cache: %s", strerror(errno));
}
