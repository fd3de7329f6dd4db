conformance_sources += files(
  'basics.c',
  'harness.c',
  'lane_checks.c',
  'numbers.c',
  'sub_groups.c',
  'values.c',
)
conformance_sources += embed_text.process(
  'dialect_basics.kernel',
  'dialect_data.h',
  'dialect_numbers.kernel',
  'dialect_sub_groups.kernel',
  'dialect_values.kernel',
)
