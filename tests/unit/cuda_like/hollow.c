/* A library with none of a compiler's functions, which hides any that the machine has. */
typedef int nothing;
