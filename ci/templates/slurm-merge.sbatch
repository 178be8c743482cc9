#!/usr/bin/env bash
# Joins the shards that slurm-matrix.sbatch left in FOLDER, into FOLDER/merged. Cells that no task
# reported count as failed. If MESHGATE_HISTORY names a history store, the result is added to it.
#SBATCH --job-name=meshgate-merge
set -euo pipefail

folder=${1:?usage: sbatch --dependency=afterany:JOB slurm-merge.sbatch FOLDER}
meshgate=${MESHGATE:-meshgate}

status=0
"$meshgate" merge "$folder"/shards/*/matrix.json --allow-gaps --out "$folder/merged" || status=$?
if [ -n "${MESHGATE_HISTORY:-}" ] && [ "$status" != 2 ]; then
  "$meshgate" history "$folder/merged" --store "$MESHGATE_HISTORY" --out "$folder/trends"
fi
exit "$status"
