#include <stdio.h>

#include "program.h"

enum { NODES = 1000, BRANCHES = 8, BRANCH_WORDS = 8192, RUNS = 10 };

static yoke_graph *graph;
static CUgraphExec captured;

/* Each branch writes a part of its own, so that any order of them gives one result. */
static void plan(unsigned blocks, bool apart)
{
    program_plan(MOST_CALLS, blocks);
    for (size_t i = 0; apart && i < MOST_CALLS; i++) {
        calls[i].buffer = 0;
        calls[i].offset = i % BRANCHES * BRANCH_WORDS;
    }
}

static void record(size_t nodes, int branches)
{
    yoke_stream *streams[BRANCHES] = {ours.stream};
    yoke_event *start;
    MUST(yoke_event_create(0, &start));
    MUST(yoke_graph_begin(ours.stream));
    MUST(yoke_event_record(start, ours.stream));
    for (int i = 1; i < branches; i++) {
        MUST(yoke_stream_create(0, 0, &streams[i]));
        MUST(yoke_stream_wait(streams[i], start));
    }
    for (size_t i = 0; i < nodes; i++)
        launch_with_yoke(&calls[i % MOST_CALLS], streams[i % (size_t)branches]);
    yoke_graph_destroy(graph);
    MUST(yoke_graph_end(ours.stream, &graph));
    for (int i = 1; i < branches; i++)
        yoke_stream_destroy(streams[i]);
    yoke_event_destroy(start);
}

static void capture(size_t nodes)
{
    CUgraph draft;
    if (captured)
        MUST(cuGraphExecDestroy(captured));
    MUST(cuStreamBeginCapture(theirs.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < nodes; i++)
        launch_with_driver(&calls[i % MOST_CALLS], theirs.stream);
    MUST(cuStreamEndCapture(theirs.stream, &draft));
    MUST(cuGraphInstantiate(&captured, draft, 0));
    MUST(cuGraphDestroy(draft));
}

static size_t nodes_in_a_run;

static void run_with_yoke(size_t count)
{
    for (size_t done = 0; done < count; done += nodes_in_a_run)
        MUST(yoke_graph_launch(graph, ours.stream));
    MUST(yoke_stream_synchronize(ours.stream));
}

static void run_with_driver(size_t count)
{
    for (size_t done = 0; done < count; done += nodes_in_a_run)
        MUST(cuGraphLaunch(captured, theirs.stream));
    MUST(cuStreamSynchronize(theirs.stream));
}

static void compare_runs(const char *work, size_t nodes, size_t runs, double target)
{
    nodes_in_a_run = nodes;
    compare(&(comparison){work, "one captured chain", run_with_yoke, run_with_driver, nodes * runs,
                          target, .rounds = 5});
    program_compare_results();
}

static void measure_growth(void)
{
    char work[64];
    plan(0, false);
    for (size_t nodes = 1000; nodes <= 100000; nodes *= 10) {
        yoke_graph_destroy(graph);
        graph = NULL;
        MUST(yoke_device_synchronize(0));
        MUST(cuGraphExecDestroy(captured));
        captured = NULL;
        double start = nanoseconds_now();
        record(nodes, 1);
        double middle = nanoseconds_now();
        capture(nodes);
        snprintf(work, sizeof work, "recording %zu nodes, for each", nodes);
        report(work, "capture, instantiate", (middle - start) / (double)nodes,
               (nanoseconds_now() - middle) / (double)nodes, "ns", 0);
        snprintf(work, sizeof work, "running %zu nodes, for each", nodes);
        compare_runs(work, nodes, 1, 0);
    }
}

void measure_graphs(void)
{
    char work[64];
    program_start();
    plan(0, true);
    capture(NODES);
    record(NODES, 1);
    compare_runs("graph of 1,000 small kernels in one chain", NODES, RUNS, 1.2);
    record(NODES, BRANCHES);
    compare_runs("the same in 8 branches", NODES, RUNS, 4);
    for (unsigned blocks = 256; blocks <= BUFFER_WORDS / 256; blocks *= 4) {
        plan(blocks, false);
        capture(NODES);
        record(NODES, 1);
        snprintf(work, sizeof work, "one chain of kernels over %u KiB", blocks);
        compare_runs(work, NODES, 2, 1 / 1.02);
    }
    measure_growth();
}
