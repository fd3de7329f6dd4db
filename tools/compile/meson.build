tool_sources += files('compile.c', 'output.c', 'request.c')
