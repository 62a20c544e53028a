#!/bin/sh
# All 70,000 Fashion-MNIST images (Xiao, Rasul and Vollgraf) on a local cluster: a 19.6 GB matrix, its criteria and
# 20 axes. Debian's package dataset-fashion-mnist holds the images. Run it again to resume.
#   jobs/fashion-mnist.sh [OUT [FOLDER_OF_IDX_FILES]]
set -eu
out=${1:-out/fashion}
data=${2:-/usr/share/datasets/fashion-mnist}

dissim compute "$data/*-images-idx3-ubyte.gz" "$out/matrix.zarr" --labels "$data/*-labels-idx1-ubyte.gz" \
    --measure modified_hausdorff --param threshold=25 --on local
dissim assess "$out/matrix.zarr" --on local
dissim embed "$out/matrix.zarr" "$out/embedding.zarr" --dims 20 --on local
