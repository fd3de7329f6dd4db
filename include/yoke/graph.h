/* Graphs: record work once, and run it many times for far less than it costs to launch.
 *
 * A recording takes launches, copies, fills and event waits, from any thread; nothing runs
 * meanwhile. Another stream of the device joins by waiting for an event recorded inside, becomes a
 * parallel branch, and leaves when the recording ends. What cannot be recorded is UNSUPPORTED and
 * leaves the recording usable: synchronising the stream or an event recorded inside, host
 * callbacks, ordinary host memory, a device grid, the native handle, running a graph.
 * yoke_device_synchronize succeeds: it waits for the device's other work, and runs nothing that
 * has been recorded.
 *
 * A graph keeps its modules and the yoke memory passed to it, inside structs too. It also keeps
 * what is allocated or freed meanwhile on one of its streams, or freed by the thread that began it.
 */
#ifndef YOKE_GRAPH_H
#define YOKE_GRAPH_H

#include <yoke/launch.h>

YOKE_BEGIN_DECLARATIONS

#define YOKE_MAX_GRAPH_NODES 4194304

typedef struct yoke_graph yoke_graph;

/* INVALID_ARGUMENT if the stream is being recorded already. Destroying it abandons the recording.
 */
YOKE_API yoke_status yoke_graph_begin(yoke_stream *stream);

/* Ends the recording that this stream began, even when it fails. A NULL `graph` abandons it. */
YOKE_API yoke_status yoke_graph_end(yoke_stream *stream, yoke_graph **graph);

/* On any stream of its device, else INVALID_DEVICE. A run follows the graph's earlier runs, the
 * work that its streams had before the recording, and the outside events that it waited for. */
YOKE_API yoke_status yoke_graph_launch(yoke_graph *graph, yoke_stream *stream);

/* Launches are numbered from 0 in the order recorded. An allowed empty grid records none. */
YOKE_API yoke_status yoke_graph_launch_count(const yoke_graph *graph, size_t *count);

/* Replaces one launch for the runs to come, with the checks of yoke_launch; the config's stream is
 * ignored. New arguments or a new grid cost less than a launch; a change that the driver cannot
 * patch in makes the next run as slow as the end of a recording. INVALID_ARGUMENT for an empty
 * grid, a ready event or a device grid. */
YOKE_API yoke_status yoke_graph_update_sized(yoke_graph *graph, size_t launch, yoke_kernel *kernel,
                                             const yoke_launch_config *config, size_t config_size,
                                             const yoke_arg *args, size_t count);
static inline yoke_status yoke_graph_update(yoke_graph *graph, size_t launch, yoke_kernel *kernel,
                                            const yoke_launch_config *config, const yoke_arg *args,
                                            size_t count)
{
    return yoke_graph_update_sized(graph, launch, kernel, config, sizeof *config, args, count);
}

/* Never waits; runs in flight finish. */
YOKE_API void yoke_graph_destroy(yoke_graph *graph);

YOKE_END_DECLARATIONS

#endif
