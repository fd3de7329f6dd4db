/* The disk cache. This process never starts yoke: each compile runs in a child. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support/random.h"
#include "unit/modules/paper.h"
#include "unit/modules/scratch.h"

enum { HIT, MISS, FAILED };

static const char *source, *hosts_compiler;
static yoke_compile_options options;
static int device;

static void install_compiler(const char *path)
{
    static char library[1 << 22];
    write_bytes(path, library, read_bytes(PAPER_COMPILER, library, sizeof library));
}

static int set_up(void **state)
{
    int failed = scratch_enter(state);
    install_compiler("lib/libpaper.so.1");
    paper = (paper_state){.compiler = "lib/libpaper.so.1"};
    source = "kernel first;";
    hosts_compiler = NULL;
    options = (yoke_compile_options){0};
    device = 0;
    unsetenv("YOKE_CACHE_MIB");
    return failed || setenv("YOKE_CACHE_DIR", "cache", true);
}

static int compile_here(void)
{
    if (hosts_compiler && dlopen(hosts_compiler, RTLD_NOW))
        paper.compiler = hosts_compiler;
    yoke_module *module;
    if (yoke_device_set(device) || yoke_module_compile(source, &options, &module) ||
        yoke_module_preload(module, device) || !strstr(paper.last_loaded, source))
        return FAILED;
    if (paper.compiles)
        return MISS;
    bool loaded_compiler = !hosts_compiler && dlopen(paper.compiler, RTLD_NOW | RTLD_NOLOAD);
    return loaded_compiler ? FAILED : HIT;
}

static pid_t start(int (*body)(void))
{
    pid_t child = fork();
    if (child == 0)
        _exit(body());
    assert_true(child > 0);
    return child;
}

static int finish(pid_t child)
{
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : FAILED;
}

#define assert_next(outcome) assert_int_equal(finish(start(compile_here)), outcome)
#define assert_misses_then_hits()                                                                  \
    do {                                                                                           \
        assert_next(MISS);                                                                         \
        assert_next(HIT);                                                                          \
    } while (0)

static struct {
    size_t files, bytes;
    mode_t modes;
    char file[PATH_MAX];
} found;

static int note_item(const char *path, const struct stat *status, int kind,
                     __attribute__((unused)) struct FTW *walk)
{
    found.modes |= status->st_mode;
    if (kind == FTW_F) {
        found.files++;
        found.bytes += (size_t)status->st_size;
        snprintf(found.file, sizeof found.file, "%s", path);
    }
    return 0;
}

static size_t survey(const char *folder)
{
    memset(&found, 0, sizeof found);
    nftw(folder, note_item, 16, FTW_PHYS);
    return found.files;
}

TEST(a_second_process_neither_compiles_nor_loads_the_compiler)
{
    assert_misses_then_hits();
    assert_int_equal(survey("cache"), 1);
    assert_int_equal(found.modes & (S_IRWXG | S_IRWXO), 0);
}

TEST(source_options_target_and_sub_group_are_in_the_key)
{
    assert_misses_then_hits();
    source = "kernel second;";
    assert_misses_then_hits();
    options.flags = YOKE_COMPILE_FAST_MATH;
    assert_misses_then_hits();
    static const char *const define = "N=1", *const expression = "f<int>";
    options.defines = &define;
    options.define_count = 1;
    assert_misses_then_hits();
    options.language = YOKE_LANGUAGE_CPP;
    assert_misses_then_hits();
    options.expressions = &expression;
    options.expression_count = 1;
    assert_misses_then_hits();
    paper.sub_group = 64;
    assert_misses_then_hits();
    device = 1;
    assert_next(HIT);
    device = 2;
    assert_misses_then_hits();
}

TEST(a_changed_header_is_a_miss)
{
    source = "#include \"yoke_1.h\"";
    static const char *const folders[] = {"early", "late"};
    options.include_folders = folders;
    options.include_folder_count = 2;
    write_file("late/yoke_1.h", "#include <inner.h>");
    write_file("late/inner.h", "1");
    assert_misses_then_hits();
    write_file("late/inner.h", "2");
    assert_misses_then_hits();
    write_file("early/inner.h", "3");
    assert_misses_then_hits();
}

TEST(source_that_may_read_unseen_files_is_not_cached)
{
    options.language = YOKE_LANGUAGE_CPP;
    source = "#include NAME";
    assert_next(MISS);
    source = "#include <here.h>";
    write_file("here.h", "");
    assert_next(MISS);
    assert_int_equal(survey("cache"), 0);
}

TEST(a_changed_compiler_is_a_miss)
{
    assert_misses_then_hits();
    assert_int_equal(utimensat(AT_FDCWD, paper.compiler, (struct timespec[2]){0}, 0), 0);
    assert_misses_then_hits();
}

TEST(a_changed_search_for_the_compiler_is_a_miss)
{
    assert_misses_then_hits();
    setenv("LD_LIBRARY_PATH", "elsewhere", true);
    assert_misses_then_hits();
    setenv("PAPER_HOME", "elsewhere", true);
    assert_misses_then_hits();
}

TEST(the_hosts_own_compiler_is_told_from_ours)
{
    install_compiler("host/libpaper.so.2");
    assert_misses_then_hits();
    hosts_compiler = "lib/libpaper.so.1";
    assert_next(HIT);
    hosts_compiler = "host/libpaper.so.2";
    assert_misses_then_hits();
    hosts_compiler = NULL;
    assert_misses_then_hits();
}

TEST(damage_is_a_miss_and_is_mended)
{
    unsigned char entry[4096];
    assert_next(MISS);
    survey("cache");
    size_t bytes = read_bytes(found.file, entry, sizeof entry);
    const size_t lengths[] = {0, 20, bytes / 2, bytes - 1};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        write_bytes(found.file, entry, lengths[i]);
        assert_misses_then_hits();
        entry[lengths[i]] ^= 1;
        write_bytes(found.file, entry, bytes);
        assert_misses_then_hits();
        entry[lengths[i]] ^= 1;
    }
}

TEST(an_entry_under_another_key_is_a_miss)
{
    assert_next(MISS);
    survey("cache");
    assert_int_equal(rename(found.file, "first"), 0);
    source = "kernel second;";
    assert_next(MISS);
    survey("cache");
    assert_int_equal(rename("first", found.file), 0);
    assert_misses_then_hits();
}

static const char *padded_source(int number, int bytes)
{
    static char text[1 << 20];
    snprintf(text, sizeof text, "kernel k%d;%*s", number, bytes, "");
    return text;
}

static int compile_on_a_full_disk(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    return compile_here();
}

TEST(a_write_that_is_cut_short_leaves_nothing)
{
    source = padded_source(0, 4000);
    assert_int_equal(finish(start(compile_on_a_full_disk)), MISS);
    assert_int_equal(survey("cache"), 0);
}

TEST(racing_and_killed_processes_leave_a_valid_entry)
{
    uint64_t seed = 24;
    pid_t children[32];
    source = padded_source(0, 500000);
    for (size_t i = 0; i < COUNT(children); i++) {
        children[i] = start(compile_here);
        if (i % 3 == 0) {
            usleep((useconds_t)random_below(&seed, 4000));
            kill(children[i], SIGKILL);
        }
    }
    for (size_t i = 0; i < COUNT(children); i++) {
        int outcome = finish(children[i]);
        assert_true(i % 3 == 0 || outcome != FAILED);
    }
    assert_next(HIT);
}

TEST(the_cache_stays_within_its_size_and_keeps_what_is_used)
{
    setenv("YOKE_CACHE_MIB", "1", true);
    source = padded_source(0, 15000);
    assert_next(MISS);
    for (int i = 1; i < 120; i++) {
        source = padded_source(i, 15000);
        assert_next(MISS);
        /* File times move in ticks of some milliseconds. */
        usleep(5000);
        source = padded_source(0, 15000);
        assert_next(HIT);
    }
    survey("cache");
    assert_in_range(found.bytes, 1 << 19, 1 << 20);
}

TEST(the_size_can_be_zero_but_not_nonsense)
{
    setenv("YOKE_CACHE_MIB", "0", true);
    assert_next(MISS);
    assert_int_not_equal(access("cache", F_OK), 0);
    setenv("YOKE_CACHE_MIB", "plenty", true);
    assert_next(FAILED);
}

TEST(no_writable_cache_only_costs_time)
{
    write_file("cache", "a file, not a folder");
    assert_next(MISS);
    unsetenv("YOKE_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    assert_next(MISS);
    assert_next(MISS);
}

TEST(a_cache_that_others_can_write_is_not_used)
{
    assert_misses_then_hits();
    char folder[64];
    snprintf(folder, sizeof folder, "cache/kernels-%u", geteuid());
    assert_int_equal(chmod(folder, 0777), 0);
    assert_next(MISS);
}

TEST(the_folder_follows_the_variables)
{
    char caches[PATH_MAX + 16];
    snprintf(caches, sizeof caches, "%s/caches", scratch);
    const char *steps[][3] = {
        {"HOME", scratch, ".cache/yoke"},
        {"XDG_CACHE_HOME", caches, "caches/yoke"},
        {"YOKE_CACHE_DIR", " \"my own/folder\" ", "my own/folder"},
        {"YOKE_CACHE_DIR", "~/tilde", "tilde"},
    };
    setenv("YOKE_CACHE_DIR", "", true);
    setenv("XDG_CACHE_HOME", "not absolute", true);
    for (size_t i = 0; i < COUNT(steps); i++) {
        setenv(steps[i][0], steps[i][1], true);
        assert_next(MISS);
        assert_int_equal(survey(steps[i][2]), 1);
    }
}

#define CACHE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CACHE_TEST(a_second_process_neither_compiles_nor_loads_the_compiler),
        CACHE_TEST(source_options_target_and_sub_group_are_in_the_key),
        CACHE_TEST(a_changed_header_is_a_miss),
        CACHE_TEST(source_that_may_read_unseen_files_is_not_cached),
        CACHE_TEST(a_changed_compiler_is_a_miss),
        CACHE_TEST(a_changed_search_for_the_compiler_is_a_miss),
        CACHE_TEST(the_hosts_own_compiler_is_told_from_ours),
        CACHE_TEST(damage_is_a_miss_and_is_mended),
        CACHE_TEST(an_entry_under_another_key_is_a_miss),
        CACHE_TEST(a_write_that_is_cut_short_leaves_nothing),
        CACHE_TEST(racing_and_killed_processes_leave_a_valid_entry),
        CACHE_TEST(the_cache_stays_within_its_size_and_keeps_what_is_used),
        CACHE_TEST(the_size_can_be_zero_but_not_nonsense),
        CACHE_TEST(no_writable_cache_only_costs_time),
        CACHE_TEST(a_cache_that_others_can_write_is_not_used),
        CACHE_TEST(the_folder_follows_the_variables),
    };
    paper_register();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
