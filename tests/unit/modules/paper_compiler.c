/* A library that stands for a vendor's compiler: only whether it is mapped, and from where, counts.
 */
const int paper_compiler_version = 1;
