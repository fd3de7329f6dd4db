#include "model.h"

#include <stdio.h>
#include <stdlib.h>

#include "decoder.kernel.h"

enum { THREADS = MAX_HEAD_SIZE };

static void must(yoke_status status)
{
    if (status != YOKE_OK) {
        fprintf(stderr, "%s\n", yoke_last_error()->message);
        exit(1);
    }
}

static void *allocate(const model *gpt, size_t words)
{
    void *pointer;
    must(yoke_alloc(words * sizeof(float), gpt->stream, &pointer));
    return pointer;
}

void model_open(model *gpt, const model_shape *shape, const float *weights)
{
    *gpt = (model){.shape = *shape};
    must(yoke_stream_create(YOKE_CURRENT_DEVICE, 0, &gpt->stream));
    must(yoke_module_compile(decoder_kernel, NULL, &gpt->module));
    must(yoke_module_kernel(gpt->module, "embed", &gpt->embed));
    must(yoke_module_kernel(gpt->module, "normalise", &gpt->normalise));
    must(yoke_module_kernel(gpt->module, "linear", &gpt->linear));
    must(yoke_module_kernel(gpt->module, "attend", &gpt->attend));
    must(yoke_module_kernel(gpt->module, "choose", &gpt->choose));
    yoke_device_properties device;
    must(yoke_device_describe(YOKE_CURRENT_DEVICE, &device));
    gpt->sub_group = device.max_sub_group;

    gpt->weights = allocate(gpt, weight_count(shape));
    gpt->cache = allocate(gpt, (size_t)shape->layers * shape->context * 2 * shape->width);
    gpt->logits = allocate(gpt, shape->vocabulary);
    gpt->tokens = allocate(gpt, shape->context);
    gpt->position = allocate(gpt, 1);
    must(yoke_copy(gpt->weights, weights, weight_count(shape) * sizeof(float), gpt->stream));
}

void model_close(model *gpt)
{
    void *blocks[] = {gpt->weights, gpt->cache, gpt->logits, gpt->tokens, gpt->position};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        must(yoke_free(blocks[i]));
    yoke_graph_destroy(gpt->step);
    yoke_module_destroy(gpt->module);
    yoke_stream_destroy(gpt->stream);
    must(yoke_memory_trim(YOKE_CURRENT_DEVICE));
}

static void launch(const model *gpt, yoke_kernel *kernel, uint64_t blocks, size_t shared_bytes,
                   const yoke_arg *args, size_t count)
{
    yoke_launch_config config = {.grid = YOKE_DIM(blocks),
                                 .block = YOKE_DIM(THREADS),
                                 .shared_bytes = shared_bytes,
                                 .stream = gpt->stream};
    must(yoke_launch(kernel, &config, args, count));
}

static uint64_t blocks_for(const model *gpt, int rows)
{
    return (rows * gpt->sub_group + THREADS - 1) / THREADS;
}

/* These two take their weights from `*weights`, and move it past them. */
static void normalise(const model *gpt, float *to, const float *from, const float **weights)
{
    launch(gpt, gpt->normalise, (gpt->shape.width + THREADS - 1) / THREADS, 0,
           YOKE_ARGS(to, from, *weights, gpt->shape.width));
    *weights += 2 * gpt->shape.width;
}

static void linear(const model *gpt, float *to, const float *from, const float *residual, int rows,
                   int columns, int gelu, const float **weights)
{
    const float *bias = *weights + (size_t)rows * columns;
    launch(gpt, gpt->linear, blocks_for(gpt, rows), 0,
           YOKE_ARGS(to, from, *weights, bias, residual, rows, columns, gelu));
    *weights = bias + rows;
}

static void run_layer(const model *gpt, float *state, float *cache, const float **weights)
{
    int width = gpt->shape.width;
    float *narrow = allocate(gpt, width), *wide = allocate(gpt, 4 * (size_t)width);
    normalise(gpt, narrow, state, weights);
    linear(gpt, wide, narrow, NULL, 3 * width, width, 0, weights);
    launch(gpt, gpt->attend, gpt->shape.heads, (gpt->shape.context + 5 * THREADS) * sizeof(float),
           YOKE_ARGS(narrow, wide, cache, gpt->position, width, width / gpt->shape.heads));
    linear(gpt, state, narrow, state, width, width, 0, weights);
    normalise(gpt, narrow, state, weights);
    linear(gpt, wide, narrow, NULL, 4 * width, width, 1, weights);
    linear(gpt, state, wide, state, width, 4 * width, 0, weights);
    must(yoke_free_on(narrow, gpt->stream));
    must(yoke_free_on(wide, gpt->stream));
}

static void run_step(const model *gpt)
{
    const model_shape *shape = &gpt->shape;
    size_t width = shape->width;
    const float *words = gpt->weights, *places = words + shape->vocabulary * width;
    const float *last_norm = places + shape->context * width, *weights = last_norm + 2 * width;
    float *state = allocate(gpt, width), *normal = allocate(gpt, width);

    launch(gpt, gpt->embed, 1, 0,
           YOKE_ARGS(state, words, places, gpt->tokens, gpt->position, shape->width));
    for (size_t layer = 0; layer < (size_t)shape->layers; layer++)
        run_layer(gpt, state, gpt->cache + layer * shape->context * 2 * width, &weights);
    normalise(gpt, normal, state, &last_norm);
    launch(gpt, gpt->linear, blocks_for(gpt, shape->vocabulary), 0,
           YOKE_ARGS(gpt->logits, normal, words, NULL, NULL, shape->vocabulary, shape->width, 0));
    launch(
        gpt, gpt->choose, 1, 0,
        YOKE_ARGS(gpt->tokens, gpt->position, gpt->logits, shape->vocabulary, gpt->prompt_length));
    must(yoke_free_on(state, gpt->stream));
    must(yoke_free_on(normal, gpt->stream));
}

static void run_in_mode(model *gpt, run_mode mode)
{
    if (mode == DIRECT) {
        run_step(gpt);
    } else if (mode == BATCHED) {
        must(yoke_batch_begin(gpt->stream));
        run_step(gpt);
        must(yoke_batch_end(gpt->stream));
    } else {
        if (!gpt->step) {
            must(yoke_graph_begin(gpt->stream));
            run_step(gpt);
            must(yoke_graph_end(gpt->stream, &gpt->step));
        }
        must(yoke_graph_launch(gpt->step, gpt->stream));
    }
}

void model_decode(model *gpt, run_mode mode, int32_t *tokens, int prompt_length, int length)
{
    if (prompt_length != gpt->prompt_length) {
        yoke_graph_destroy(gpt->step);
        gpt->step = NULL;
        gpt->prompt_length = prompt_length;
    }
    must(yoke_copy(gpt->tokens, tokens, prompt_length * sizeof *tokens, gpt->stream));
    must(yoke_fill(gpt->position, &(int32_t){0}, sizeof(int32_t), sizeof(int32_t), gpt->stream));
    for (int next = 1; next < length; next++) {
        run_in_mode(gpt, mode);
        must(yoke_copy(&tokens[next], &gpt->tokens[next], sizeof *tokens, gpt->stream));
    }
}

void model_logits(const model *gpt, float *logits)
{
    must(yoke_copy(logits, gpt->logits, gpt->shape.vocabulary * sizeof *logits, gpt->stream));
}
