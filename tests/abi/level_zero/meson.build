if fs.is_dir(vendor_dir / 'level_zero/include')
  check = executable(
    'level-zero-abi',
    'check.c',
    include_directories: private_includes,
    c_args: ['-isystem', vendor_dir / 'level_zero/include'],
  )
  test('level_zero ABI', check, suite: 'level_zero')
else
  skip = 'echo "the Level Zero headers are missing"; exit 77'
  test('level_zero ABI', find_program('sh'), args: ['-c', skip], suite: 'level_zero')
endif
