/* Tensors to and from other frameworks, without a copy. Optional: it needs your own dlpack.h, 1.x,
 * either included before this header or found as <dlpack/dlpack.h>. */
#ifndef YOKE_DLPACK_H
#define YOKE_DLPACK_H

#ifndef DLPACK_MAJOR_VERSION
#include <dlpack/dlpack.h>
#endif
#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1
#error "yoke/dlpack.h needs DLPack 1.x"
#endif

#include <stdlib.h>
#include <string.h>

#include <yoke/yoke.h>

#define YOKE_DLPACK_MAX_DIMENSIONS 64

/* The stream number by which a consumer asks for no synchronisation. */
#define YOKE_DLPACK_NO_STREAM (-1)

#define YOKE_DLPACK_TRY_(call)                                                                     \
    do {                                                                                           \
        yoke_status tried = (call);                                                                \
        if (tried != YOKE_OK)                                                                      \
            return tried;                                                                          \
    } while (0)
#define YOKE_DLPACK_FAIL_(status, ...) (yoke_error_set(status, __VA_ARGS__), status)
#define YOKE_DLPACK_REQUIRE_(condition, ...)                                                       \
    YOKE_DLPACK_TRY_((condition) ? YOKE_OK                                                         \
                                 : YOKE_DLPACK_FAIL_(YOKE_ERROR_INVALID_ARGUMENT, __VA_ARGS__))
#define YOKE_DLPACK_NOT_NULL_(parameter)                                                           \
    YOKE_DLPACK_REQUIRE_(parameter, "%s: `%s` is NULL", __func__, #parameter)

/* DLPack's name for this process's backend: kDLCUDA, kDLROCM, kDLOneAPI, kDLCPU, or kDLExtDev for a
 * registered one. */
static inline yoke_status yoke_dlpack_device_type(DLDeviceType *type)
{
    const char *backend;
    YOKE_DLPACK_NOT_NULL_(type);
    *type = kDLExtDev;
    YOKE_DLPACK_TRY_(yoke_accelerator(&backend));
    if (strcmp(backend, "cuda") == 0)
        *type = kDLCUDA;
    else if (strcmp(backend, "hip") == 0)
        *type = kDLROCM;
    else if (strcmp(backend, "level_zero") == 0)
        *type = kDLOneAPI;
    else if (strcmp(backend, "cpu") == 0)
        *type = kDLCPU;
    return YOKE_OK;
}

/* The tensor's first element; NULL if it or its data is. */
static inline void *yoke_dlpack_pointer(const DLTensor *tensor)
{
    return tensor && tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
}

/* The device on which to work on a tensor: the current one, if it is in pinned or managed memory.
 * INVALID_DEVICE if it is another vendor's; INVALID_ARGUMENT if it is in ordinary host memory. */
static inline yoke_status yoke_dlpack_device(const DLTensor *tensor, int *device)
{
    DLDeviceType ours;
    YOKE_DLPACK_NOT_NULL_(device);
    *device = 0;
    YOKE_DLPACK_NOT_NULL_(tensor);
    YOKE_DLPACK_TRY_(yoke_dlpack_device_type(&ours));

    DLDeviceType theirs = tensor->device.device_type;
    if ((ours == kDLCUDA && (theirs == kDLCUDAHost || theirs == kDLCUDAManaged)) ||
        (ours == kDLROCM && theirs == kDLROCMHost))
        return yoke_device_get(device);
    if (theirs != ours) {
        YOKE_DLPACK_REQUIRE_(theirs != kDLCPU, "the tensor is in host memory; copy it to a device");
        return YOKE_DLPACK_FAIL_(YOKE_ERROR_INVALID_DEVICE,
                                 "the tensor has DLPack device type %d, and yoke's backend has %d",
                                 (int)theirs, (int)ours);
    }
    /* Only on CUDA and HIP does everyone number devices alike. */
    if (ours != kDLCUDA && ours != kDLROCM)
        return tensor->data ? yoke_pointer_device(tensor->data, device) : yoke_device_get(device);

    int count, id = tensor->device.device_id;
    YOKE_DLPACK_TRY_(yoke_device_count(&count));
    if (id < 0 || id >= count)
        return YOKE_DLPACK_FAIL_(YOKE_ERROR_INVALID_DEVICE,
                                 "the tensor is on device %d, and the device count is %d", id,
                                 count);
    *device = id;
    return YOKE_OK;
}

/* Checks a shape, and copies its strides, which are row-major where `given` is NULL. */
static inline yoke_status yoke_dlpack_strides_(int32_t ndim, int32_t max_ndim, const int64_t *shape,
                                               const int64_t *given, int64_t *strides)
{
    YOKE_DLPACK_REQUIRE_(ndim >= 0 && ndim <= max_ndim,
                         "the tensor has %d dimensions, and 0 to %d are allowed", ndim, max_ndim);
    YOKE_DLPACK_REQUIRE_(shape || ndim == 0, "the tensor has %d dimensions and no shape", ndim);
    int64_t elements = 1;
    for (int32_t i = ndim - 1; i >= 0; i--) {
        YOKE_DLPACK_REQUIRE_(shape[i] >= 0, "dimension %d of the tensor is negative", i);
        strides[i] = given ? given[i] : elements;
        YOKE_DLPACK_REQUIRE_(!__builtin_mul_overflow(elements, shape[i] ? shape[i] : 1, &elements),
                             "the tensor's element count overflows 64 bits");
    }
    return YOKE_OK;
}

/* The tensor as the planner's operand. `labels` has a letter for each dimension, such as "MN". The
 * order is kept, so a transposed tensor gets no vector access. UNSUPPORTED for elements that are no
 * whole number of bytes. */
static inline yoke_status yoke_dlpack_operand(const DLTensor *tensor, const char *labels,
                                              yoke_operand *operand)
{
    int64_t strides[YOKE_MAX_AXES];
    YOKE_DLPACK_NOT_NULL_(operand);
    memset(operand, 0, sizeof *operand);
    YOKE_DLPACK_NOT_NULL_(tensor);
    YOKE_DLPACK_NOT_NULL_(labels);
    YOKE_DLPACK_TRY_(
        yoke_dlpack_strides_(tensor->ndim, YOKE_MAX_AXES, tensor->shape, tensor->strides, strides));
    YOKE_DLPACK_REQUIRE_(strlen(labels) == (size_t)tensor->ndim,
                         "the tensor has %d dimensions, and \"%.32s\" needs a letter for each",
                         tensor->ndim, labels);
    unsigned bits = (unsigned)tensor->dtype.bits * tensor->dtype.lanes;
    if (bits == 0 || bits % 8 != 0)
        return YOKE_DLPACK_FAIL_(YOKE_ERROR_UNSUPPORTED,
                                 "the tensor's elements have %u bits, and not whole bytes", bits);

    operand->pointer = yoke_dlpack_pointer(tensor);
    operand->element_bytes = bits / 8;
    for (int32_t i = 0; i < tensor->ndim; i++) {
        operand->axes[i].axis = labels[i];
        operand->axes[i].extent = (uint64_t)tensor->shape[i];
        operand->axes[i].stride = strides[i];
    }
    return YOKE_OK;
}

static inline void yoke_dlpack_delete_(DLManagedTensorVersioned *tensor)
{
    yoke_free(tensor->manager_ctx);
    free(tensor);
}

/* Hands over a block from yoke_alloc, which on success the tensor's deleter frees. The shape, which
 * must fit the block, and the strides are copied; NULL strides are row-major. The deleter calls
 * yoke_free, so a stream that yoke neither made nor wraps must be done with the tensor by then. */
static inline yoke_status yoke_dlpack_export(void *block, DLDataType dtype, int32_t ndim,
                                             const int64_t *shape, const int64_t *strides,
                                             DLManagedTensorVersioned **tensor)
{
    int64_t steps[YOKE_DLPACK_MAX_DIMENSIONS];
    DLDeviceType type;
    int device;
    YOKE_DLPACK_NOT_NULL_(tensor);
    *tensor = NULL;
    YOKE_DLPACK_TRY_(yoke_dlpack_strides_(ndim, YOKE_DLPACK_MAX_DIMENSIONS, shape, strides, steps));
    bool empty = false;
    for (int32_t i = 0; i < ndim; i++) {
        YOKE_DLPACK_REQUIRE_(steps[i] >= 0, "stride %d is negative, so it leaves the block", i);
        empty = empty || shape[i] == 0;
    }
    YOKE_DLPACK_REQUIRE_(block || empty, "the block is NULL, and the tensor has elements");
    YOKE_DLPACK_TRY_(yoke_dlpack_device_type(&type));
    YOKE_DLPACK_TRY_(block ? yoke_pointer_device(block, &device) : yoke_device_get(&device));

    /* One allocation: the tensor, its shape, its strides. */
    DLManagedTensorVersioned *made =
        (DLManagedTensorVersioned *)calloc(1, sizeof *made + 2 * (size_t)ndim * sizeof *steps);
    if (!made)
        return YOKE_DLPACK_FAIL_(YOKE_ERROR_OUT_OF_MEMORY, "out of host memory");
    made->version.major = DLPACK_MAJOR_VERSION;
    made->version.minor = DLPACK_MINOR_VERSION;
    made->manager_ctx = block;
    made->deleter = yoke_dlpack_delete_;

    DLTensor *view = &made->dl_tensor;
    view->data = block;
    view->device.device_type = type;
    view->device.device_id = type == kDLCPU ? 0 : device;
    view->dtype = dtype;
    view->ndim = ndim;
    view->shape = (int64_t *)(made + 1);
    view->strides = view->shape + ndim;
    for (int32_t i = 0; i < ndim; i++) {
        view->shape[i] = shape[i];
        view->strides[i] = steps[i];
    }
    *tensor = made;
    return YOKE_OK;
}

static inline yoke_status yoke_dlpack_default_stream_(int64_t *number)
{
    DLDeviceType type;
    YOKE_DLPACK_TRY_(yoke_dlpack_device_type(&type));
    if (type != kDLCUDA && type != kDLROCM)
        return YOKE_DLPACK_FAIL_(YOKE_ERROR_UNSUPPORTED,
                                 "DLPack numbers streams only on CUDA and ROCm: pass None, and "
                                 "have the producer synchronise");
    *number = type == kDLCUDA ? 1 : 0;
    return YOKE_OK;
}

/* What a consumer passes as `stream` to __dlpack__. UNSUPPORTED except on CUDA and HIP. */
static inline yoke_status yoke_dlpack_stream_number(yoke_stream *stream, int64_t *number)
{
    int64_t default_number;
    void *native;
    YOKE_DLPACK_NOT_NULL_(number);
    *number = 0;
    YOKE_DLPACK_TRY_(yoke_dlpack_default_stream_(&default_number));
    YOKE_DLPACK_TRY_(yoke_stream_native(stream, &native));
    /* 1 is both vendors' own handle for the legacy stream. */
    *number = (uintptr_t)native <= 1 ? default_number : (int64_t)(intptr_t)native;
    return YOKE_OK;
}

/* The stream that a consumer passed to __dlpack__, as by yoke_stream_wrap: make it wait for the
 * work that fills the tensor. YOKE_DLPACK_NO_STREAM gives NULL. INVALID_ARGUMENT for a number that
 * DLPack forbids: 0 on CUDA, 1 and 2 on ROCm. UNSUPPORTED except on CUDA and HIP. */
static inline yoke_status yoke_dlpack_stream_wrap(int device, int64_t number, yoke_stream **stream)
{
    int64_t default_number;
    YOKE_DLPACK_NOT_NULL_(stream);
    *stream = NULL;
    if (number == YOKE_DLPACK_NO_STREAM)
        return YOKE_OK;
    YOKE_DLPACK_TRY_(yoke_dlpack_default_stream_(&default_number));
    if (number == default_number)
        return yoke_stream_wrap(device, NULL, stream);
    /* On CUDA, 2 is the per-thread stream, and also the driver's handle for it. */
    YOKE_DLPACK_REQUIRE_(number > (default_number ? 1 : 2),
                         "%lld is no DLPack stream number here; the default stream is %lld",
                         (long long)number, (long long)default_number);
    return yoke_stream_wrap(device, (void *)(intptr_t)number, stream);
}

#undef YOKE_DLPACK_TRY_
#undef YOKE_DLPACK_FAIL_
#undef YOKE_DLPACK_REQUIRE_
#undef YOKE_DLPACK_NOT_NULL_

#endif
