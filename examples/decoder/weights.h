/* A GPT-2's shape and weights, on the host. */
#ifndef DECODER_WEIGHTS_H
#define DECODER_WEIGHTS_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_HEAD_SIZE = 256 };

/* A file is "yokegpt2", this struct, and then little-endian floats: the words' embeddings, the
 * places', the last normalisation, and each layer. A normalisation is its gains, then its biases; a
 * linear step is its matrix, with a row for each output, then its biases. A layer is normalise,
 * linear (query, key, value), linear, normalise, linear (four times as wide), linear. */
typedef struct model_shape {
    int32_t layers, heads, width, vocabulary, context;
} model_shape;

size_t weight_count(const model_shape *shape);

/* Both print the cause and return NULL on failure. The caller frees the result. */
float *weights_read(const char *path, model_shape *shape);
float *weights_make(const model_shape *shape, uint64_t seed);

#endif
