/* What chains and graphs share of the driver's graphs. */
#ifndef YK_QUEUE_DRIVER_GRAPH_H
#define YK_QUEUE_DRIVER_GRAPH_H

#include "device/current.h"

/* Fails only to bind the device, and then the graph is still there. */
static inline yoke_status yk_driver_graph_destroy(int device, void *graph)
{
    YK_BIND_BLOCK(device);
    yk.graph.destroy(graph);
    return YOKE_OK;
}

#endif
