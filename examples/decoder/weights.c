#include "weights.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t weight_count(const model_shape *shape)
{
    size_t width = (size_t)shape->width;
    return ((size_t)shape->vocabulary + (size_t)shape->context + 2) * width +
           (size_t)shape->layers * (12 * width + 13) * width;
}

static float *allocate(const model_shape *shape)
{
    const char *fault = NULL;
    if (shape->layers < 1 || shape->heads < 1 || shape->width < 1 || shape->vocabulary < 1 ||
        shape->context < 2)
        fault = "every size must be at least 1, and the context 2";
    else if (shape->layers > 1024 || shape->width > 65536 || shape->vocabulary > 1 << 24 ||
             shape->context > 1 << 20)
        fault = "the most is 1024 layers, a width of 65536, 2^24 words and 2^20 places";
    else if (shape->width % shape->heads || shape->width / shape->heads % 4 ||
             shape->width / shape->heads > MAX_HEAD_SIZE)
        fault = "the width must give each head a multiple of 4, up to 256";
    float *weights = fault ? NULL : malloc(weight_count(shape) * sizeof *weights);
    if (!weights)
        fprintf(stderr, "cannot make this model: %s\n", fault ? fault : "out of memory");
    return weights;
}

float *weights_read(const char *path, model_shape *shape)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        return NULL;
    }
    char magic[8];
    float *weights = NULL;
    if (fread(magic, sizeof magic, 1, file) != 1 || memcmp(magic, "yokegpt2", sizeof magic) != 0 ||
        fread(shape, sizeof *shape, 1, file) != 1) {
        fprintf(stderr, "%s is not a file from export.py\n", path);
    } else if ((weights = allocate(shape)) &&
               (fread(weights, sizeof *weights, weight_count(shape), file) != weight_count(shape) ||
                fgetc(file) != EOF)) {
        fprintf(stderr, "%s does not hold the %zu weights of its shape\n", path,
                weight_count(shape));
        free(weights);
        weights = NULL;
    }
    fclose(file);
    return weights;
}

float *weights_make(const model_shape *shape, uint64_t seed)
{
    float *weights = allocate(shape);
    /* Large embeddings of places keep the text from settling on one word. */
    size_t places = (size_t)shape->vocabulary * (size_t)shape->width;
    size_t places_end = places + (size_t)shape->context * (size_t)shape->width;
    for (size_t i = 0, count = weights ? weight_count(shape) : 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        weights[i] =
            ((float)(seed >> 40) / (1 << 23) - 1) * (i >= places && i < places_end ? 4 : 0.2F);
    }
    return weights;
}
