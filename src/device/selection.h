/* The single-accelerator rule. The caller makes one call at a time. */
#ifndef YK_DEVICE_SELECTION_H
#define YK_DEVICE_SELECTION_H

#include <yoke/backend.h>

/* What became of one backend. */
typedef struct yk_candidate {
    const yoke_backend *backend;
    yoke_backend_start start;
    bool tried;
    yoke_status status; /* of opening it */
    int device_count;
    yoke_device_properties *devices;
    char reason[600];
} yk_candidate;

yk_candidate *yk_candidate_of(const yoke_backend *backend);

/* Chooses by YOKE_BACKEND, or else by `preferred`, which may be NULL. Called once. */
yoke_status yk_select(const char *preferred, const yk_candidate **chosen);

/* In its place, when yoke cannot get as far as choosing. */
void yk_select_nothing(void);

#endif
