#include <yoke/dlpack.h>

#include "support/check.h"

static const DLDataType float32 = {kDLFloat, 32, 1};

static DLDeviceType expected_type(void)
{
    yoke_device_properties device;
    assert_ok(yoke_device_describe(0, &device));
    static const DLDeviceType types[] = {
        [YOKE_VENDOR_OTHER] = kDLExtDev, [YOKE_VENDOR_NVIDIA] = kDLCUDA,
        [YOKE_VENDOR_AMD] = kDLROCM,     [YOKE_VENDOR_INTEL] = kDLOneAPI,
        [YOKE_VENDOR_CPU] = kDLCPU,
    };
    const char *backend;
    assert_ok(yoke_accelerator(&backend));
    /* HIP can run on another vendor's card. */
    return strcmp(backend, "hip") == 0 ? kDLROCM : types[device.vendor];
}

static uint64_t live_blocks(int device)
{
    yoke_memory_stats stats;
    assert_ok(yoke_memory_describe(device, &stats));
    return stats.live_blocks;
}

TEST(an_exported_block_comes_back_on_its_device_and_its_deleter_frees_it)
{
    int count, device;
    void *block;
    yoke_stream *stream;
    assert_ok(yoke_device_count(&count));
    assert_ok(yoke_stream_get(count - 1, &stream));
    assert_ok(yoke_alloc(6 * sizeof(float), stream, &block));
    uint64_t blocks = live_blocks(count - 1);

    int64_t shape[] = {2, 3};
    DLManagedTensorVersioned *managed;
    assert_ok(yoke_dlpack_export(block, float32, 2, shape, NULL, &managed));
    shape[0] = 0;
    const DLTensor *tensor = &managed->dl_tensor;
    assert_int_equal(managed->version.major, 1);
    assert_int_equal(tensor->device.device_type, expected_type());
    assert_int_equal(tensor->device.device_id, expected_type() == kDLCPU ? 0 : count - 1);
    assert_memory_equal(tensor->shape, ((int64_t[]){2, 3}), sizeof shape);
    assert_memory_equal(tensor->strides, ((int64_t[]){3, 1}), sizeof shape);
    assert_ptr_equal(yoke_dlpack_pointer(tensor), block);
    assert_ok(yoke_dlpack_device(tensor, &device));
    assert_int_equal(device, count - 1);

    managed->deleter(managed);
    assert_int_equal(live_blocks(count - 1), blocks - 1);
}

TEST(an_empty_tensor_needs_no_block)
{
    DLManagedTensorVersioned *managed;
    int device;
    assert_ok(yoke_dlpack_export(NULL, float32, 2, (int64_t[]){4, 0}, NULL, &managed));
    assert_null(yoke_dlpack_pointer(&managed->dl_tensor));
    assert_ok(yoke_dlpack_device(&managed->dl_tensor, &device));
    assert_int_equal(device, 0);
    managed->deleter(managed);
}

TEST(a_refused_export_leaves_the_block_with_its_owner)
{
    void *block;
    float host[4];
    const int64_t four[] = {4}, minus_one[] = {-1}, huge[] = {INT64_MAX, 2};
    const struct {
        const char *words;
        void *const *block;
        int32_t ndim;
        const int64_t *shape, *strides;
    } cases[] = {
        {"65 dimensions", &block, 65, four, NULL},
        {"no shape", &block, 1, NULL, NULL},
        {"dimension 0", &block, 1, minus_one, NULL},
        {"stride 0", &block, 1, four, minus_one},
        {"overflows", &block, 2, huge, NULL},
        {"has elements", &(void *){NULL}, 1, four, NULL},
        {"host", &(void *){host}, 1, four, NULL},
    };
    assert_ok(yoke_alloc(sizeof host, NULL, &block));
    for (size_t i = 0; i < COUNT(cases); i++) {
        DLManagedTensorVersioned *managed;
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, cases[i].words,
                     yoke_dlpack_export(*cases[i].block, float32, cases[i].ndim, cases[i].shape,
                                        cases[i].strides, &managed));
        assert_null(managed);
    }
    assert_ok(yoke_free(block));
}

TEST(a_tensor_that_no_device_of_ours_holds_is_refused)
{
    float host;
    int device;
    DLTensor tensor = {.data = &host, .device = {kDLCPU, 0}};
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "host", yoke_dlpack_device(&tensor, &device));
    tensor.device.device_type = kDLMetal;
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "type 8", yoke_dlpack_device(&tensor, &device));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "`tensor`", yoke_dlpack_device(NULL, &device));

    tensor.device = (DLDevice){expected_type(), 99};
    if (expected_type() == kDLCUDA || expected_type() == kDLROCM)
        assert_fails(YOKE_ERROR_INVALID_DEVICE, "device 99", yoke_dlpack_device(&tensor, &device));
}

TEST(pinned_tensors_suit_only_their_own_vendor)
{
    int device;
    DLTensor cuda = {.device = {kDLCUDAHost, 0}}, rocm = {.device = {kDLROCMHost, 0}};
    assert_int_equal(yoke_dlpack_device(&cuda, &device) == YOKE_OK, expected_type() == kDLCUDA);
    assert_int_equal(yoke_dlpack_device(&rocm, &device) == YOKE_OK, expected_type() == kDLROCM);
}

static uint64_t vector_width(const DLTensor *tensor)
{
    yoke_device_properties device;
    yoke_operand operand;
    yoke_plan plan;
    yoke_tiling tiling = {
        .axes = {{.label = 'M', .extent = 8}, {.label = 'N', .extent = 8}},
        .levels = {{.scope = YOKE_SCOPE_BLOCKS, .cuts = {{'M', 4, 0, 0}, {'N', 4, 0, 0}}}},
        .operands = &operand,
        .operand_count = 1,
    };
    assert_ok(yoke_device_describe(0, &device));
    assert_ok(yoke_dlpack_operand(tensor, "MN", &operand));
    assert_ok(yoke_plan_make(&device, &tiling, &plan));
    return plan.fixed.vector_width;
}

TEST(the_planner_sees_a_tensors_offset_and_strides)
{
    _Alignas(16) float data[66];
    DLTensor tensor = {.data = data, .ndim = 2, .dtype = float32, .shape = (int64_t[]){8, 8}};
    assert_int_equal(vector_width(&tensor), 4);
    tensor.byte_offset = 2 * sizeof(float);
    assert_int_equal(vector_width(&tensor), 2);
    tensor.strides = (int64_t[]){1, 8};
    assert_int_equal(vector_width(&tensor), 1);
}

TEST(an_operand_needs_whole_bytes_and_a_label_for_each_dimension)
{
    yoke_operand operand;
    DLTensor tensor = {.ndim = 1, .dtype = {kDLInt, 4, 2}, .shape = (int64_t[]){8}};
    assert_ok(yoke_dlpack_operand(&tensor, "N", &operand));
    assert_int_equal(operand.element_bytes, 1);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "a letter for each",
                 yoke_dlpack_operand(&tensor, "MN", &operand));
    tensor.dtype.lanes = 1;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "4 bits", yoke_dlpack_operand(&tensor, "N", &operand));
    tensor.ndim = YOKE_MAX_AXES + 1;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "7 dimensions",
                 yoke_dlpack_operand(&tensor, "ABCDEFG", &operand));
}

static int64_t number_that_wraps_back(yoke_stream *stream)
{
    int64_t number;
    yoke_stream *wrapped;
    assert_ok(yoke_dlpack_stream_number(stream, &number));
    assert_ok(yoke_dlpack_stream_wrap(0, number, &wrapped));
    assert_ptr_equal(wrapped, stream);
    yoke_stream_destroy(wrapped);
    return number;
}

TEST(stream_numbers_follow_each_vendors_convention)
{
    int64_t number;
    yoke_stream *stream;
    assert_ok(yoke_dlpack_stream_wrap(0, YOKE_DLPACK_NO_STREAM, &stream));
    assert_null(stream);

    bool cuda = expected_type() == kDLCUDA;
    if (!cuda && expected_type() != kDLROCM) {
        assert_fails(YOKE_ERROR_UNSUPPORTED, "None", yoke_dlpack_stream_number(NULL, &number));
        assert_fails(YOKE_ERROR_UNSUPPORTED, "None", yoke_dlpack_stream_wrap(0, 1, &stream));
        return;
    }
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "no DLPack stream number",
                 yoke_dlpack_stream_wrap(0, cuda ? 0 : 2, &stream));
    assert_ok(yoke_stream_get(0, &stream));
    assert_int_equal(number_that_wraps_back(stream), cuda ? 1 : 0);
    assert_ok(yoke_stream_create(0, 0, &stream));
    assert_true(number_that_wraps_back(stream) > 2);
    yoke_stream_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exported_block_comes_back_on_its_device_and_its_deleter_frees_it),
        cmocka_unit_test(an_empty_tensor_needs_no_block),
        cmocka_unit_test(a_refused_export_leaves_the_block_with_its_owner),
        cmocka_unit_test(a_tensor_that_no_device_of_ours_holds_is_refused),
        cmocka_unit_test(pinned_tensors_suit_only_their_own_vendor),
        cmocka_unit_test(the_planner_sees_a_tensors_offset_and_strides),
        cmocka_unit_test(an_operand_needs_whole_bytes_and_a_label_for_each_dimension),
        cmocka_unit_test(stream_numbers_follow_each_vendors_convention),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
