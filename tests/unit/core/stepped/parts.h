/* What the files of the stepped backend share. One lock guards all of it. */
#ifndef TESTS_UNIT_CORE_STEPPED_PARTS_H
#define TESTS_UNIT_CORE_STEPPED_PARTS_H

#include "unit/core/stepped/stepped.h"

/* Never freed, so that any use after destruction is caught. */
typedef struct object {
    struct object *next;
    stepped_kind kind;
    int device;
    bool alive;
    long pending; /* commands that need it */
} object;

typedef struct command {
    struct command *next;
    void (*run)(const void *data);
    object *needs[2];
    stepped_queue *awaited; /* must first have run `awaited_count` commands */
    uint64_t awaited_count;
    max_align_t data[];
} command;

struct stepped_queue {
    stepped_queue *next;
    int device;
    bool destroyed;
    command *first, *last;
    uint64_t submitted, completed;
};

typedef struct stream {
    object base;
    stepped_queue *queue;
    bool owns_queue;
} stream;

extern unsigned stepped_offers;
extern yoke_memory_table stepped_memory_table;
extern const yoke_launch_table stepped_launch_table;
extern const yoke_compiler_table stepped_compiler_table;
extern const yoke_graph_table stepped_graph_table;

void stepped_offer_memory(void);

#define PROMISED(condition) ((condition) ? (void)0 : stepped_broken(__func__, #condition))
__attribute__((noreturn)) void stepped_broken(const char *where, const char *promise);

int stepped_lock(void);
void stepped_unlock(const int *locked);
#define LOCKED __attribute__((cleanup(stepped_unlock), unused)) int locked_ = stepped_lock()

/* Counts the call, and pauses or fails it if asked to. `failure` is NULL if it cannot fail. */
yoke_status stepped_enter(stepped_slot slot, yoke_failure *failure);
#define ENTER(slot)                                                                                \
    yoke_status entered_ = stepped_enter(slot, failure);                                           \
    if (entered_ != YOKE_OK)                                                                       \
        return entered_;                                                                           \
    LOCKED
#define ENTER_INFALLIBLE(slot)                                                                     \
    stepped_enter(slot, NULL);                                                                     \
    LOCKED

/* Outside the counts and failures of heap.h. */
void *stepped_zeroed(size_t bytes);
void stepped_free(void *pointer);

void stepped_check_current(int device);
void *stepped_new(stepped_kind kind, int device, size_t bytes);
/* Checks that the handle is alive, of that kind, and of the current device. */
void *stepped_use(void *handle, stepped_kind kind);
void stepped_destroy(void *handle, stepped_kind kind);

stepped_queue *stepped_queue_of(void *stream_handle);
stepped_queue *stepped_new_queue(int device);
stepped_queue *stepped_queues(void);
bool stepped_is_captured(const stepped_queue *queue);
void stepped_keep_in_capture(void (*release)(void *), void *context);
/* `run` may be NULL. Copies `data`, and counts the command as pending on `first` and `second`. */
command *stepped_submit(stepped_queue *queue, void (*run)(const void *data), const void *data,
                        size_t bytes, object *first, object *second);
void stepped_run_until(stepped_queue *queue, uint64_t count);

/* The live allocation around an address, or NULL. */
object *stepped_memory_at(const void *pointer);

#endif
