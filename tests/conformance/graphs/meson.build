conformance_sources += files('recording.c', 'updates.c', 'keeping.c')
