#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model.h"

static const char usage[] =
    "usage: decoder [OPTION...] [PROMPT TOKEN...]\n"
    "Greedy decoding with a GPT-2. Fails unless every mode gives the same tokens.\n\n"
    "  --weights FILE   from export.py; without it the weights are seeded, in this shape:\n"
    "  --layers 12  --heads 4  --width 64  --vocabulary 1024  --context 256  --seed 1\n"
    "  --tokens 64      how many to add to the prompt\n"
    "  --mode MODE      direct, batched or graph; all three if not given\n"
    "  --rounds 1       the fastest counts\n"
    "  --logits FILE    writes the last token's, as floats\n";

static const char *const mode_names[] = {"direct", "batched", "graph"};

typedef struct settings {
    model_shape shape;
    int32_t seed, tokens, rounds;
    const char *weights, *mode, *logits;
} settings;

static _Noreturn void refuse(const char *format, const char *text)
{
    fprintf(stderr, format, text);
    fprintf(stderr, "; see --help\n");
    exit(2);
}

static int32_t number(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT32_MAX)
        refuse("\"%s\" is not a whole number from 0 to 2^31", text);
    return (int32_t)value;
}

static settings read_options(int argc, char **argv)
{
    settings given = {{12, 4, 64, 1024, 256}, .seed = 1, .tokens = 64, .rounds = 1};
    int32_t *numbers[] = {&given.shape.layers,     &given.shape.heads,   &given.shape.width,
                          &given.shape.vocabulary, &given.shape.context, &given.seed,
                          &given.tokens,           &given.rounds};
    const char **texts[] = {&given.weights, &given.mode, &given.logits};
    static const struct option options[] = {{"layers", 1, NULL, 'n'},
                                            {"heads", 1, NULL, 'n'},
                                            {"width", 1, NULL, 'n'},
                                            {"vocabulary", 1, NULL, 'n'},
                                            {"context", 1, NULL, 'n'},
                                            {"seed", 1, NULL, 'n'},
                                            {"tokens", 1, NULL, 'n'},
                                            {"rounds", 1, NULL, 'n'},
                                            {"weights", 1, NULL, 't'},
                                            {"mode", 1, NULL, 't'},
                                            {"logits", 1, NULL, 't'},
                                            {"help", 0, NULL, 'h'},
                                            {0}};
    for (int kind, index; (kind = getopt_long(argc, argv, "", options, &index)) != -1;) {
        if (kind == 'n') {
            *numbers[index] = number(optarg);
        } else if (kind == 't') {
            *texts[index - sizeof numbers / sizeof *numbers] = optarg;
        } else {
            fputs(usage, kind == 'h' ? stdout : stderr);
            exit(kind == 'h' ? 0 : 2);
        }
    }
    if (!given.tokens || !given.rounds)
        refuse("%s must be at least 1", given.tokens ? "--rounds" : "--tokens");
    return given;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void time_mode(model *gpt, run_mode mode, int rounds, int32_t *tokens, int prompt_length,
                      int length)
{
    double fastest = 0;
    for (int round = 0; round < rounds; round++) {
        double start = seconds_now();
        model_decode(gpt, mode, tokens, prompt_length, length);
        double rate = (length - 1) / (seconds_now() - start);
        fastest = rate > fastest ? rate : fastest;
    }
    printf("%s: %.1f tokens a second\n", mode_names[mode], fastest);
}

static bool write_logits(const model *gpt, const char *path)
{
    size_t count = (size_t)gpt->shape.vocabulary;
    float *logits = malloc(count * sizeof *logits);
    FILE *file = logits ? fopen(path, "wb") : NULL;
    if (file)
        model_logits(gpt, logits);
    bool written = file && fwrite(logits, sizeof *logits, count, file) == count;
    written = file && fclose(file) == 0 && written;
    if (!written)
        perror(path);
    free(logits);
    return written;
}

/* `tokens` has room for two texts: the latest mode's, and the one before. */
static bool decode_in_modes(model *gpt, const settings *given, int32_t *tokens, int prompt_length)
{
    int length = prompt_length + given->tokens, modes_run = 0;
    bool alike = true;
    for (run_mode mode = DIRECT; mode <= GRAPH; mode++) {
        if (given->mode && strcmp(given->mode, mode_names[mode]) != 0)
            continue;
        memcpy(tokens + length, tokens, length * sizeof *tokens);
        time_mode(gpt, mode, given->rounds, tokens, prompt_length, length);
        alike = alike &&
                (!modes_run++ || memcmp(tokens, tokens + length, length * sizeof *tokens) == 0);
    }
    if (!modes_run)
        refuse("there is no mode \"%s\"", given->mode);
    printf("tokens:");
    for (int i = 0; i < length; i++)
        printf(" %d", tokens[i]);
    printf("\n%s", alike ? "" : "the modes DISAGREE\n");
    return alike;
}

int main(int argc, char **argv)
{
    settings given = read_options(argc, argv);
    float *weights = given.weights ? weights_read(given.weights, &given.shape)
                                   : weights_make(&given.shape, (uint64_t)given.seed);
    if (!weights)
        return 2;
    int prompt_length = argc > optind ? argc - optind : 1;
    if (given.tokens > given.shape.context - prompt_length)
        refuse("%s", "the prompt and the new tokens do not fit the model's context");
    int32_t *tokens = calloc(2 * (size_t)given.shape.context, sizeof *tokens);
    if (!tokens)
        refuse("%s", "the context does not fit in memory");
    for (int i = optind; i < argc; i++)
        if ((tokens[i - optind] = number(argv[i])) >= given.shape.vocabulary)
            refuse("token %s is not in the model's vocabulary", argv[i]);

    model gpt;
    yoke_accelerator_prefer("auto,cpu");
    model_open(&gpt, &given.shape, weights);
    free(weights);
    bool right = decode_in_modes(&gpt, &given, tokens, prompt_length) &&
                 (!given.logits || write_logits(&gpt, given.logits));
    model_close(&gpt);
    free(tokens);
    return !right;
}
