# Both are run by hand on a real GPU: the one takes a minute, and the other crashes a kernel.
soak = executable('yoke-soak', 'soak.c', embed_text.process('soak.kernel'), dependencies: test_dep)
executable('yoke-fault', 'fault.c', embed_text.process('soak.kernel'), dependencies: test_dep)

# A sanitizer keeps freed memory.
if 'cpu' in backend_names and get_option('b_sanitize') == 'none'
  test(
    'a short soak',
    soak,
    args: '100000',
    env: common_env + {'YOKE_BACKEND': 'cpu'},
    suite: 'cpu',
    timeout: 120,
  )
endif
