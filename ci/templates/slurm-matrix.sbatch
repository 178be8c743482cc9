#!/usr/bin/env bash
# One shard of a matrix for each task of a job array. Use a new DIRECTORY, which every node sees, for each matrix.
#
#   job=$(sbatch --parsable --array=1-8 --gpus=1 slurm-matrix.sbatch DIRECTORY full --fleet fleet.toml)
#   sbatch --dependency="afterany:$job" slurm-merge.sbatch DIRECTORY
#
# The arguments after DIRECTORY go to `meshgate matrix`. MESHGATE names the program, if it is not on PATH.
# To finish a task that failed, submit it again with the same DIRECTORY and arguments: --array=3.
#SBATCH --job-name=meshgate-matrix
#SBATCH --array=1-4
#SBATCH --requeue
set -euo pipefail

directory=${1:?usage: sbatch slurm-matrix.sbatch DIRECTORY [ARGUMENT...]}
shift
# Arrays with other arguments, such as another --device, may share the directory.
prefix=$directory/shards/$(printf '%s\0' "$@" | cksum | cut -d ' ' -f 1)

# A resubmitted array has other bounds, so the first task to start records them. Creating a link is atomic.
mkdir -p "$directory/shards"
ln -s "$SLURM_ARRAY_TASK_MIN,$SLURM_ARRAY_TASK_STEP,$SLURM_ARRAY_TASK_COUNT" "$prefix.array" 2>/dev/null ||
  [ -L "$prefix.array" ] || { echo "error: cannot create $prefix.array" >&2 && exit 2; }
IFS=, read -r first_task_id task_step shard_count <<<"$(readlink "$prefix.array")"
shard_index=$(((SLURM_ARRAY_TASK_ID - first_task_id) / task_step + 1))

exec "${MESHGATE:-meshgate}" matrix "$@" --shard "$shard_index/$shard_count" --out "$prefix-$shard_index" --resume
