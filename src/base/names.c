#include <yoke/status.h>
#include <yoke/version.h>

#define NAME(enumerator)                                                                           \
    case enumerator:                                                                               \
        return #enumerator

const char *yoke_status_name(yoke_status status)
{
    switch (status) {
        NAME(YOKE_OK);
        NAME(YOKE_ERROR_INVALID_ARGUMENT);
        NAME(YOKE_ERROR_NO_ACCELERATOR);
        NAME(YOKE_ERROR_AMBIGUOUS_ACCELERATOR);
        NAME(YOKE_ERROR_INVALID_DEVICE);
        NAME(YOKE_ERROR_LAUNCH_REFUSED);
        NAME(YOKE_ERROR_OUT_OF_MEMORY);
        NAME(YOKE_ERROR_COMPILE);
        NAME(YOKE_ERROR_UNSUPPORTED);
        NAME(YOKE_ERROR_DEVICE_FAULT);
        NAME(YOKE_ERROR_FORKED);
        NAME(YOKE_ERROR_DRIVER);
    }
    return "unknown";
}

const char *yoke_rule_name(yoke_rule rule)
{
    switch (rule) {
        NAME(YOKE_RULE_NONE);
        NAME(YOKE_RULE_EMPTY_GRID);
        NAME(YOKE_RULE_EMPTY_BLOCK);
        NAME(YOKE_RULE_GRID_X);
        NAME(YOKE_RULE_GRID_Y);
        NAME(YOKE_RULE_GRID_Z);
        NAME(YOKE_RULE_BLOCK_X);
        NAME(YOKE_RULE_BLOCK_Y);
        NAME(YOKE_RULE_BLOCK_Z);
        NAME(YOKE_RULE_BLOCK_THREADS);
        NAME(YOKE_RULE_KERNEL_THREADS);
        NAME(YOKE_RULE_REQUIRED_BLOCK);
        NAME(YOKE_RULE_AXIS_THREADS);
        NAME(YOKE_RULE_SHARED_MEMORY);
        NAME(YOKE_RULE_ARGUMENT_BYTES);
        NAME(YOKE_RULE_ARGUMENT_COUNT);
        NAME(YOKE_RULE_ARGUMENT_SIZE);
        NAME(YOKE_RULE_ARGUMENT_KIND);
        NAME(YOKE_RULE_POINTER_DEVICE);
        NAME(YOKE_RULE_POINTER_HOST);
        NAME(YOKE_RULE_COOPERATIVE);
        NAME(YOKE_RULE_RESIDENT_BLOCKS);
        NAME(YOKE_RULE_CLUSTERS);
        NAME(YOKE_RULE_EMPTY_CLUSTER);
        NAME(YOKE_RULE_CLUSTER_BLOCKS);
        NAME(YOKE_RULE_CLUSTER_DIVIDES_GRID);
        NAME(YOKE_RULE_REQUIRED_CLUSTER);
        NAME(YOKE_RULE_DEPENDENT_LAUNCH);
    }
    return "unknown";
}

int yoke_version(void)
{
    return YOKE_VERSION;
}

const char *yoke_version_string(void)
{
    return YOKE_VERSION_STRING;
}
