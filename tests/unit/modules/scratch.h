/* A temporary folder that is current while a test runs. */
#ifndef TESTS_UNIT_MODULES_SCRATCH_H
#define TESTS_UNIT_MODULES_SCRATCH_H

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/check.h"

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

static char scratch[PATH_MAX], before_scratch[PATH_MAX];

static inline int scratch_enter(__attribute__((unused)) void **state)
{
    snprintf(scratch, sizeof scratch, "%s/yoke test XXXXXX", P_tmpdir);
    return !getcwd(before_scratch, sizeof before_scratch) || !mkdtemp(scratch) || chdir(scratch);
}

static inline int remove_item(const char *path, const struct stat *status, int kind,
                              struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int scratch_leave(__attribute__((unused)) void **state)
{
    return chdir(before_scratch) || nftw(scratch, remove_item, 16, FTW_DEPTH | FTW_PHYS);
}

/* Makes the folders on the way too. */
static inline void write_bytes(const char *path, const void *data, size_t bytes)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

static inline void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

/* The file must be smaller than `capacity`. */
static inline size_t read_bytes(const char *path, void *data, size_t capacity)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t bytes = fread(data, 1, capacity, file);
    fclose(file);
    assert_true(bytes < capacity);
    return bytes;
}

#endif
