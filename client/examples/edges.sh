#!/bin/sh
# Draws the edges of a PNG file with three kernels, as edges.c does. --keep and buf: leave the data
# on the device in between. The picture is resampled if it is not WIDTH by HEIGHT.
set -eu
[ $# -eq 4 ] || { echo "usage: edges.sh IN.png OUT.png WIDTH HEIGHT" >&2; exit 2; }
in=$1 out=$2 width=$3 height=$4
grid=${width}x$height
shape=${height}x$width
trap 'heddle buffers rm "red-$$" "edges-$$"' EXIT

heddle run image_to_tensor --items "$grid" image=@"$in" tensor=zeros:"$shape" \
  flip=0 scale=1,1,1,1 bias=0,0,0,0 --keep tensor="red-$$"

printf '0 -1 0\n-1 4 -1\n0 -1 0\n' |
  heddle run convolution --items "$grid" width="$width" height="$height" picture=buf:"red-$$" \
    filter_width=3 filter_height=3 filter=@- result=zeros:"$shape" --keep result="edges-$$"

heddle run tensor_to_image --items "$grid" tensor=buf:"edges-$$" image=image:"$grid":rgba8 \
  flip=0 scale=1,1,1,1 bias=0.5,0,0,0 --out image="$out"
