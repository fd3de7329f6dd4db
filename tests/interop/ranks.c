/* Runs with three devices, and with one, as when the launcher shows each rank its own. */
#include "support/check.h"

static int forget_launchers(__attribute__((unused)) void **state)
{
    const char *variables[] = {
        "LOCAL_RANK",      "TORCHELASTIC_RUN_ID", "OMPI_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",   "SLURM_LOCALID"};
    for (size_t i = 0; i < COUNT(variables); i++)
        unsetenv(variables[i]);
    return 0;
}

static void assert_chooses(int of_three)
{
    int count, device = -1;
    assert_ok(yoke_device_count(&count));
    assert_ok(yoke_rank_device(&device));
    assert_int_equal(device, count == 1 ? 0 : of_three);
}

TEST(without_a_launcher_it_is_the_first_device)
{
    assert_chooses(0);
}

TEST(a_launcher_inside_another_overrules_it)
{
    const char *outermost_first[] = {"SLURM_LOCALID", "LOCAL_RANK", "PALS_LOCAL_RANKID",
                                     "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"};
    for (size_t i = 0; i < COUNT(outermost_first); i++) {
        setenv(outermost_first[i], i % 2 ? "2" : "1", 1);
        assert_chooses(i % 2 ? 2 : 1);
    }
    setenv("TORCHELASTIC_RUN_ID", "none", 1);
    assert_chooses(2);
}

TEST(more_ranks_than_devices_take_turns)
{
    setenv("SLURM_LOCALID", "7", 1);
    assert_chooses(1);
    setenv("SLURM_LOCALID", "2147483646", 1);
    assert_chooses(0);
}

TEST(the_current_device_stays)
{
    int current;
    setenv("LOCAL_RANK", "2", 1);
    assert_chooses(2);
    assert_ok(yoke_device_get(&current));
    assert_int_equal(current, 0);
}

TEST(ranks_are_understood_as_scripts_write_them)
{
    const char *twos[] = {" 2 ", "2\r", "\"2\"", "08"}, *blanks[] = {"", " ", "-1"};
    setenv("SLURM_LOCALID", "1", 1);
    for (size_t i = 0; i < COUNT(twos); i++) {
        setenv("LOCAL_RANK", twos[i], 1);
        assert_chooses(2);
    }
    for (size_t i = 0; i < COUNT(blanks); i++) {
        setenv("LOCAL_RANK", blanks[i], 1);
        assert_chooses(1);
    }
}

TEST(what_is_no_rank_is_refused_by_name)
{
    const char *values[] = {"$SLURM_LOCALID", "0,1", "-2", "1.0", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(values); i++) {
        int device = -1;
        setenv("LOCAL_RANK", values[i], 1);
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "LOCAL_RANK", yoke_rank_device(&device));
        assert_non_null(strstr(yoke_last_error()->message, values[i]));
        assert_int_equal(device, 0);
    }
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "NULL", yoke_rank_device(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(without_a_launcher_it_is_the_first_device, forget_launchers),
        cmocka_unit_test_setup(a_launcher_inside_another_overrules_it, forget_launchers),
        cmocka_unit_test_setup(more_ranks_than_devices_take_turns, forget_launchers),
        cmocka_unit_test_setup(the_current_device_stays, forget_launchers),
        cmocka_unit_test_setup(ranks_are_understood_as_scripts_write_them, forget_launchers),
        cmocka_unit_test_setup(what_is_no_rank_is_refused_by_name, forget_launchers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
