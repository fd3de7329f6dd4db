conformance_sources += files('recording.c', 'updates.c', 'keeping.c')
conformance_sources += [files('overlap.c'), embed_text.process('overlap.kernel')]
