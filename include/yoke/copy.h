/* Copies and fills, in stream order. Zero bytes does nothing. A range that runs past the end of a
 * yoke allocation, or lies in a freed one, is INVALID_ARGUMENT and changes nothing. */
#ifndef YOKE_COPY_H
#define YOKE_COPY_H

#include <yoke/stream.h>

YOKE_BEGIN_DECLARATIONS

/* Between any two kinds of memory on any devices, which must not overlap. Ordinary host memory may
 * be reused or read as soon as the call returns; all other copies are asynchronous. An upload may
 * read it before the stream's earlier work ends. Large copies of ordinary memory use several
 * threads: see yoke_limit_threads. */
YOKE_API yoke_status yoke_copy(void *to, const void *from, size_t bytes, yoke_stream *stream);

/* `rows` rows of `row_bytes`, each a pitch in bytes after the last. */
YOKE_API yoke_status yoke_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                  size_t row_bytes, size_t rows, yoke_stream *stream);

/* Repeats a pattern of 1, 2, 4 or 8 bytes over memory that the stream's device can reach. `to` and
 * `bytes` are multiples of `pattern_bytes`. */
YOKE_API yoke_status yoke_fill(void *to, const void *pattern, size_t pattern_bytes, size_t bytes,
                               yoke_stream *stream);

YOKE_END_DECLARATIONS

#endif
