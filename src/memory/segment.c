#include "memory/segment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/spinlock.h"
#include "device/current.h"

static yk_account accounts[YOKE_MAX_DEVICES - YOKE_PINNED_MEMORY];

static yk_spinlock lock;
static yk_link spare_structs = YK_LIST_INIT(spare_structs);
static yoke_memory_source host_source;

yk_account *yk_account_of(int account)
{
    return &accounts[account - YOKE_PINNED_MEMORY];
}

void yk_segments_use_source(const yoke_memory_source *source)
{
    yk_spin_lock(&lock);
    host_source = *source;
    yk_spin_unlock(&lock);
}

static yoke_space space_of(const yk_segment *segment)
{
    return segment->account == YOKE_PINNED_MEMORY ? YOKE_SPACE_PINNED : YOKE_SPACE_DEVICE;
}

static yoke_status acquire(yk_segment *segment, const yk_segment_request *request)
{
    const yoke_memory_source *source = &segment->source;
    yoke_failure failure;
    void *start = NULL;
    if (!source->allocate)
        YK_TRY(yk_checked(segment->device,
                          yk.memory.allocate(segment->device, space_of(segment), request->bytes,
                                             &start, &failure),
                          &failure));
    else if (!(start = source->allocate(source->context, segment->device, segment->bytes,
                                        yk.guard.stream_native(request->stream))))
        return YK_FAIL(YOKE_ERROR_OUT_OF_MEMORY, "the host's memory source gave none");
    segment->start = start;
    if ((uintptr_t)start % YOKE_ALIGNMENT)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%s gave %p, which is not aligned to %d bytes",
                       source->allocate ? "the host's memory source" : "the backend", start,
                       YOKE_ALIGNMENT);
    if (!yk_map_insert(start, segment->bytes, yk_map_entry_of(segment, segment->account)))
        return YK_NO_HOST_MEMORY();
    return YOKE_OK;
}

static yoke_status give_back(const yk_segment *segment)
{
    YK_BIND_BLOCK(segment->device);
    if (segment->source.release)
        segment->source.release(segment->source.context, segment->device, segment->start,
                                segment->bytes);
    else
        yk.memory.release(segment->device, space_of(segment), segment->start);
    return YOKE_OK;
}

static void discard(yk_segment *segment)
{
    yk_account_of(segment->account)->reserved -= segment->bytes;
    free(segment->blocks);
    free(segment->occupied);
    yk_spin_lock(&lock);
    yk_list_append(&spare_structs, &segment->link);
    yk_spin_unlock(&lock);
}

static void destroy(yk_reference *reference)
{
    yk_segment *segment = YK_CONTAINER(reference, yk_segment, reference);
    YK_LOG(YOKE_LOG_MEMORY, "releasing %zu bytes at %p", segment->bytes, (void *)segment->start);
    /* Before the driver can give the address to someone else. */
    yk_map_erase(segment->start, segment->bytes);
    if (give_back(segment) == YOKE_OK)
        discard(segment);
    else
        yk_reference_retire(reference);
}

static yk_segment *make_struct(const yk_segment_request *request)
{
    yk_spin_lock(&lock);
    yoke_memory_source source = host_source;
    yk_segment *segment = NULL;
    if (!yk_list_is_empty(&spare_structs)) {
        segment = YK_CONTAINER(spare_structs.next, yk_segment, link);
        yk_list_remove(&segment->link);
    }
    yk_spin_unlock(&lock);
    if (!segment) {
        if (!(segment = aligned_alloc(_Alignof(yk_segment), sizeof *segment)))
            return NULL;
        memset(segment, 0, sizeof *segment);
    }
    segment->start = NULL;
    segment->bytes = yk_round_up(request->bytes, YOKE_ALIGNMENT);
    segment->shift = request->shift;
    segment->account = request->account;
    segment->device = request->device;
    segment->source = request->account == YOKE_PINNED_MEMORY ? (yoke_memory_source){0} : source;
    yk_reference_init(&segment->reference, destroy);

    size_t granules = ((segment->bytes - 1) >> segment->shift) + 1;
    segment->blocks = calloc(granules, sizeof *segment->blocks);
    segment->occupied = calloc(granules / 64 + 1, sizeof *segment->occupied);
    return segment;
}

yoke_status yk_segment_create(const yk_segment_request *request, yk_segment **created)
{
    yk_segment *segment = make_struct(request);
    if (!segment)
        return YK_NO_HOST_MEMORY();
    yk_account *account = yk_account_of(request->account);
    uint64_t cap = atomic_load(&account->cap);
    uint64_t reserved = atomic_fetch_add(&account->reserved, segment->bytes) + segment->bytes;
    yoke_status status;
    if (!segment->blocks || !segment->occupied)
        status = YK_NO_HOST_MEMORY();
    else if (cap && reserved > cap)
        status = YK_FAIL(YOKE_ERROR_OUT_OF_MEMORY, "the cap is %" PRIu64 " bytes", cap);
    else
        status = acquire(segment, request);
    if (status != YOKE_OK) {
        if (segment->start)
            give_back(segment);
        discard(segment);
        return status;
    }

    account->allocations++;
    for (uint64_t peak = account->peak;
         peak < reserved && !atomic_compare_exchange_weak(&account->peak, &peak, reserved);)
        ;
    YK_LOG(YOKE_LOG_MEMORY, "reserved %zu bytes at %p on device %d", segment->bytes,
           (void *)segment->start, segment->device);
    *created = segment;
    return YOKE_OK;
}
