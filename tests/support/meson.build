wrapped = []
foreach name : [
  'malloc',
  'calloc',
  'realloc',
  'reallocarray',
  'aligned_alloc',
  'strdup',
  'strndup',
  'open_memstream',
  'asprintf',
  'vasprintf',
  'mmap64',
  'pthread_create',
  'free',
]
  wrapped += '-Wl,--wrap=' + name
endforeach

# For a program that has the library's own objects, since the linker cannot wrap a shared one's calls.
heap_dep = declare_dependency(
  link_whole: static_library('heap', 'heap.c', include_directories: include_directories('..')),
  link_args: wrapped,
)
