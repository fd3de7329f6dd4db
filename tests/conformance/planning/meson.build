conformance_sources += files('attributes.c', 'fixture.c', 'hopper.c', 'occupancy.c', 'rules.c')
conformance_sources += embed_text.process('hopper.kernel', 'launching.kernel')
