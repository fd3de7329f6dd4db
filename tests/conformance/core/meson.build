conformance_sources += files(
  '../../support/stress.c',
  'fixture.c',
  'devices.c',
  'guards.c',
  'streams.c',
  'events.c',
  'memory.c',
  'copies.c',
  'launches.c',
  'batches.c',
  'lifetimes.c',
  'threads.c',
  'bad_input.c',
  'programs.c',
)
conformance_sources += embed_text.process('core.kernel')
