yoke_sources += files(
)
