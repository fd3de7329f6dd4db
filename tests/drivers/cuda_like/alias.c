/* A library that only lends its name: see meson.build. */
typedef int nothing;
