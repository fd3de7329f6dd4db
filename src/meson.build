# Lowest first; calls only go down.
foreach layer : ['base', 'device', 'lifetime', 'memory', 'kernel', 'queue', 'api', 'tile']
  subdir(layer)
endforeach
