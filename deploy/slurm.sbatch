#!/usr/bin/env bash
# Runs contend compare or load as one shard on each node, and merges the shards.
#
#   sbatch --nodes 4 deploy/slurm.sbatch compare main... ./...
#   sbatch --nodes 4 deploy/slurm.sbatch load http://shop.internal/ --rate 200k -d 60s
#
# Every node needs contend on PATH (for compare, Go and git too), and must see
# the same repository and CONTEND_RESULTS. The job exits as the merged report does.
#
#SBATCH --job-name=contend
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
set -euo pipefail

command=${1:?name compare or load, and then its arguments}
shift
results=${CONTEND_RESULTS:-$HOME/contend-results}/$SLURM_JOB_ID
flags=(--shard auto --out "$results/shards/{shard}")
if [ "$command" = load ]; then
  # Enough for every task to start; the nodes' clocks must agree.
  flags+=(--start-at "$(($(date +%s) + ${CONTEND_START_DELAY:-15}))")
fi
mkdir -p "$results"

# A shard that finds a slower benchmark exits 1, which must not end the others.
# Builds stay on each node's own disk.
# shellcheck disable=SC2016 # each task expands these for itself
srun --kill-on-bad-exit=0 --wait=0 --output="$results/task-%t.log" \
  bash -c 'CONTEND_CACHE=${TMPDIR:-/tmp}/contend-$UID-$SLURMD_NODENAME exec contend "$@"' contend "$command" "${flags[@]}" "$@" || true

contend report "$results/shards" --format html >"$results/report.html" 2>/dev/null || true
echo "The report and each task's log are in $results"
exec contend report "$results/shards"
