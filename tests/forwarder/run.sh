#!/bin/sh
# Usage: run.sh FOLDER PROGRAM [ARGUMENT...]
# Runs a program on yoke's HIP backend, with the forwarding libraries in FOLDER. FORWARDER_DEVICES=N
# presents the card as N devices.
set -eu
if [ ! -e /dev/nvidiactl ]; then
    echo "there is no NVIDIA GPU to forward to"
    exit 77
fi
folder=$(cd "$1" && pwd)
shift
export YOKE_BACKEND=hip
export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:${CUDA_HOME:-/usr/local/cuda}/lib64"
exec "$@"
