/* What a Python binding would compile from dlpack.h, whose functions are all inline. */
#include <yoke/dlpack.h>

yoke_status export_floats(void *block, int64_t count, DLManagedTensorVersioned **tensor)
{
    return yoke_dlpack_export(block, (DLDataType){kDLFloat, 32, 1}, 1, &count, NULL, tensor);
}

yoke_status import_vector(const DLManagedTensorVersioned *tensor, int *device, uint64_t *count,
                          const void **pointer)
{
    yoke_operand operand;
    yoke_status status = yoke_dlpack_operand(&tensor->dl_tensor, "N", &operand);
    *count = operand.axes[0].extent;
    *pointer = operand.pointer;
    return status == YOKE_OK ? yoke_dlpack_device(&tensor->dl_tensor, device) : status;
}

yoke_status stream_number(yoke_stream *stream, int64_t *number)
{
    return yoke_dlpack_stream_number(stream, number);
}

/* Has the consumer's stream wait for the work so far on the producer's. */
yoke_status hand_over(yoke_stream *producer, int64_t consumer_number)
{
    yoke_stream *consumer;
    yoke_event *filled = NULL;
    yoke_status status = yoke_dlpack_stream_wrap(0, consumer_number, &consumer);
    if (!consumer)
        return status;
    if ((status = yoke_event_create(0, &filled)) == YOKE_OK &&
        (status = yoke_event_record(filled, producer)) == YOKE_OK)
        status = yoke_stream_wait(consumer, filled);
    yoke_event_destroy(filled);
    yoke_stream_destroy(consumer);
    return status;
}
