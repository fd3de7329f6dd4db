/* A GPT-2 on the current device: what a framework on yoke looks like, in small. */
#ifndef DECODER_MODEL_H
#define DECODER_MODEL_H

#include <yoke/yoke.h>

#include "weights.h"

typedef enum run_mode { DIRECT, BATCHED, GRAPH } run_mode;

typedef struct model {
    model_shape shape;
    uint64_t sub_group;
    yoke_stream *stream;
    yoke_module *module;
    yoke_kernel *embed, *normalise, *linear, *attend, *choose;
    float *weights, *cache, *logits;
    int32_t *tokens, *position;
    int prompt_length;
    yoke_graph *step; /* recorded when first needed */
} model;

/* All end the program with yoke's message if a call fails. */
void model_open(model *gpt, const model_shape *shape, const float *weights);
void model_close(model *gpt);

/* Continues the prompt at the start of `tokens` to `length`, fetching each token as it comes. */
void model_decode(model *gpt, run_mode mode, int32_t *tokens, int prompt_length, int length);

/* Those that chose the last token. */
void model_logits(const model *gpt, float *logits);

#endif
