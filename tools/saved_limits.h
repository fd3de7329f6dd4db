/* Devices' limits as JSON: what `yoke info --json` writes and `yoke check` reads. Users store these
 * files, so a key never changes its meaning within a version (docs/launching.md). */
#ifndef TOOLS_SAVED_LIMITS_H
#define TOOLS_SAVED_LIMITS_H

#include <jansson.h>

#include <yoke/yoke.h>

/* These give a new reference, or NULL for want of memory. */

/* A document with its format and version, and nothing else yet. */
json_t *limits_document(void);
json_t *limits_of_device(const yoke_device_properties *device);
/* A string from bytes that need not be UTF-8. */
json_t *limits_text(const char *text);

/* These complain, naming `origin`, and then give NULL or false. */

/* The document's devices, at least one, as a new reference. The path "-" is standard input. */
json_t *limits_load(const char *path);
json_t *limits_parse(const char *origin, const char *text, size_t length);
/* Fills in what the launch rules read. */
bool limits_read_device(const char *origin, const json_t *devices, size_t index,
                        yoke_device_properties *device);

/* Decimal digits, up to 64 bits of them. Gives where they end, or NULL. */
const char *read_decimal(const char *text, uint64_t *value);

#endif
