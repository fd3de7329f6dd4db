/* The tests of graphs use the core's kernels and fixture. */
#ifndef TESTS_CONFORMANCE_GRAPHS_H
#define TESTS_CONFORMANCE_GRAPHS_H

#include "conformance/core/fixture.h"

static inline yoke_stream *new_recording(int device)
{
    yoke_stream *stream = new_stream(device);
    assert_ok(yoke_graph_begin(stream));
    return stream;
}

static inline yoke_graph *end_recording(yoke_stream *stream)
{
    yoke_graph *graph;
    assert_ok(yoke_graph_end(stream, &graph));
    return graph;
}

static inline size_t launch_count(const yoke_graph *graph)
{
    size_t count;
    assert_ok(yoke_graph_launch_count(graph, &count));
    return count;
}

/* Unlike additions, two of these give another result in another order. */
static inline yoke_status stir_into(unsigned *to, const unsigned *from, yoke_stream *stream)
{
    yoke_launch_config config = over_words(WORDS, stream);
    return yoke_launch(core.stir, &config, YOKE_ARGS(to, from, 0, WORDS));
}

static inline unsigned stirred(unsigned to, unsigned from)
{
    return to * 31 + from / 2;
}

#endif
