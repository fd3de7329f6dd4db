yoke_sources += files(
  'batch.c',
  'chain.c',
  'command.c',
  'current_stream.c',
  'event.c',
  'graph.c',
  'recording.c',
  'staging.c',
  'stream.c',
  'transfer.c',
)
