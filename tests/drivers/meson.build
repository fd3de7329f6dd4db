subdir('level_zero')
