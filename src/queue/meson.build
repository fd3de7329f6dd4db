yoke_sources += files(
  'batch.c',
  'chain.c',
  'chain_cache.c',
  'command.c',
  'convoy.c',
  'current_stream.c',
  'event.c',
  'graph.c',
  'recording.c',
  'staging.c',
  'stream.c',
  'transfer.c',
)
