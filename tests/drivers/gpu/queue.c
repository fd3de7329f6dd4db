/* Queues have no engine of their own: whoever waits for a command runs it, and all that it needs.
 */
#include <pthread.h>
#include <stdlib.h>

#include "drivers/gpu/internal.h"

enum { POLLS_BEFORE_RUNNING = 16, QUEUE_DEPTH = 4096 };

struct sim_queue {
    sim_device *device;
    sim_command *first, *last;
    uint64_t added, done; /* commands so far; a position is such a count */
    uint64_t last_call;   /* the position that the queue's own thread must reach */
    unsigned polls;
    size_t references; /* the face's, and one for each thread inside */
    bool running, has_thread;
    sim_queue *next;
};

static sim_queue *queues;
static bool overfull;
static _Thread_local const sim_queue *own_queue;

sim_queue *sim_queue_create(sim_device *device)
{
    sim_queue *queue = sim_new(sizeof *queue);
    *queue = (sim_queue){.device = device, .references = 1, .next = queues};
    return queues = queue;
}

void sim_queue_destroy(sim_queue *queue)
{
    if (--queue->references > 0 || queue->first)
        return;
    sim_queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    free(queue);
}

bool sim_queue_is_idle(const sim_queue *queue)
{
    return !queue->first;
}

static void run_first(sim_queue *queue)
{
    sim_command *command = queue->first;
    queue->running = true;
    if (command->run && !queue->device->faulted)
        command->run(command, queue->device);
    queue->running = false;
    queue->first = command->next;
    queue->done++;
    queue->polls = 0;
    if (command->end)
        command->end(command);
    free(command);
    sim_wake();
}

static sim_signal *retain(sim_signal *signal)
{
    signal->references++;
    return signal;
}

static bool reach_signal(sim_signal *signal, uint64_t deadline);

static bool reach(sim_queue *queue, uint64_t position, uint64_t deadline)
{
    bool in_time = true;
    queue->references++;
    while (queue->done < position && in_time) {
        const sim_command *command = queue->first;
        if (queue->running || (command->on_own_thread && own_queue != queue))
            in_time = sim_sleep(deadline);
        else if (command->awaited && !command->awaited->set && !queue->device->faulted)
            in_time = reach_signal(command->awaited, deadline);
        else
            run_first(queue);
    }
    bool reached = queue->done >= position;
    sim_queue_destroy(queue);
    return reached;
}

static bool reach_signal(sim_signal *signal, uint64_t deadline)
{
    bool in_time = true;
    retain(signal);
    while (!signal->set && in_time)
        in_time =
            signal->queue ? reach(signal->queue, signal->position, deadline) : sim_sleep(deadline);
    bool set = signal->set;
    sim_signal_release(signal);
    return set;
}

static uint64_t deadline_after(uint64_t timeout)
{
    return timeout > SIM_FOREVER / 2 ? SIM_FOREVER : sim_now() + timeout;
}

/* A crash is reported at the first poll after it, so what it dropped ends at once. */
static bool is_patient(sim_queue *queue)
{
    return ++queue->polls < POLLS_BEFORE_RUNNING && !queue->device->faulted;
}

bool sim_queue_await(sim_queue *queue, uint64_t timeout_nanoseconds)
{
    if (!queue->first)
        return true;
    if (timeout_nanoseconds == 0 && is_patient(queue))
        return false;
    return reach(queue, queue->added, deadline_after(timeout_nanoseconds));
}

bool sim_signal_await(sim_signal *signal, uint64_t timeout_nanoseconds)
{
    if (signal->set)
        return true;
    if (timeout_nanoseconds == 0 && signal->queue && is_patient(signal->queue))
        return false;
    return reach_signal(signal, deadline_after(timeout_nanoseconds));
}

void sim_device_await(sim_device *device)
{
    struct goal {
        sim_queue *queue;
        uint64_t position;
    } *goals = NULL;
    size_t count = 0;
    for (sim_queue *queue = queues; queue; queue = queue->next) {
        if (queue->device == device && queue->first) {
            goals = sim_grow(goals, (count + 1) * sizeof *goals);
            goals[count++] = (struct goal){queue, queue->added};
            queue->references++;
        }
    }
    /* The newest queue first: the order least likely to hide a missing wait. */
    for (size_t i = 0; i < count; i++) {
        reach(goals[i].queue, goals[i].position, SIM_FOREVER);
        sim_queue_destroy(goals[i].queue);
    }
    free(goals);
}

static void *run_calls(void *argument)
{
    sim_queue *queue = argument;
    own_queue = queue;
    sim_lock();
    while (queue->done < queue->last_call)
        reach(queue, queue->last_call, SIM_FOREVER);
    queue->has_thread = false;
    sim_queue_destroy(queue);
    sim_unlock();
    return NULL;
}

static void start_thread(sim_queue *queue)
{
    pthread_t thread;
    queue->has_thread = true;
    queue->references++;
    SIM_REQUIRE(pthread_create(&thread, NULL, run_calls, queue) == 0, "cannot start a thread");
    pthread_detach(thread);
}

void sim_queue_add(sim_queue *queue, sim_command *command)
{
    *(queue->first ? &queue->last->next : &queue->first) = command;
    queue->last = command;
    overfull |= ++queue->added - queue->done > QUEUE_DEPTH;
    if (command->on_own_thread) {
        queue->last_call = queue->added;
        if (!queue->has_thread)
            start_thread(queue);
    }
}

void sim_queues_drain_excess(void)
{
    if (!overfull)
        return;
    overfull = false;
    for (sim_queue *queue = queues; queue; queue = queue->next) {
        if (queue->added - queue->done > QUEUE_DEPTH) {
            reach(queue, queue->added - QUEUE_DEPTH / 2, 0);
            return;
        }
    }
}

/* ---- Signals ---- */

sim_signal *sim_signal_create(void)
{
    return retain(sim_new(sizeof(sim_signal)));
}

void sim_signal_release(sim_signal *signal)
{
    if (signal && --signal->references == 0)
        free(signal);
}

void sim_signal_set(sim_signal *signal)
{
    signal->set = true;
    signal->nanoseconds = sim_now();
    sim_wake();
}

void sim_signal_reset(sim_signal *signal)
{
    SIM_REQUIRE(!signal->waiters, "an event is reset while a queued wait names it");
    SIM_REQUIRE(!signal->setters, "an event is reset while a queued command will signal it");
    signal->set = false;
}

typedef struct signal_command {
    sim_command command;
    sim_signal *signal;
} signal_command;

static void end_signal(sim_command *command)
{
    sim_signal *signal = ((signal_command *)command)->signal;
    signal->setters--;
    if (signal->setter == command)
        signal->queue = NULL;
    sim_signal_set(signal);
    sim_signal_release(signal);
}

static void end_wait(sim_command *command)
{
    command->awaited->waiters--;
    sim_signal_release(command->awaited);
}

static sim_command *add_signal_command(sim_queue *queue, sim_signal *signal,
                                       void (*end)(sim_command *))
{
    signal_command *added = sim_new(sizeof *added);
    *added = (signal_command){{.end = end}, retain(signal)};
    sim_queue_add(queue, &added->command);
    return &added->command;
}

void sim_queue_signal(sim_queue *queue, sim_signal *signal)
{
    signal->setter = add_signal_command(queue, signal, end_signal);
    signal->setters++;
    signal->queue = queue;
    signal->position = queue->added;
    sim_wake();
}

void sim_queue_wait(sim_queue *queue, sim_signal *signal)
{
    add_signal_command(queue, signal, end_wait)->awaited = signal;
    signal->waiters++;
}
