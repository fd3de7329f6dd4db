# What CUDA and HIP share. These files know neither and are compiled once. The headers in slots/ are
# compiled once for each, in the terms of its driver.h, so that every call has the vendor's own type.
yoke_sources += files(
  'elf.c',
  'kernel_names.c',
  'loading.c',
  'mangled.c',
  'notes.c',
  'status.c',
  'thread_number.c',
)
