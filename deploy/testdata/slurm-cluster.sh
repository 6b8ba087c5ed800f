#!/usr/bin/env bash
# Runs a command beside a Slurm cluster of two nodes, in a network namespace that
# has only loopback. It needs root: slurm-cluster.sh COMMAND...
set -euo pipefail

if [ -z "${CONTEND_SLURM_CLUSTER:-}" ]; then
  CONTEND_SLURM_CLUSTER=1 exec unshare --net --uts bash "$0" "$@"
fi
hostname localhost # a name that resolves without a network
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no IPv4

dir=$(mktemp -d /tmp/contend-slurm-XXXXXX) # a socket's path must be short
chmod 755 "$dir"
daemons=()
stop() {
  [ "$?" = 0 ] || tail -n 15 "$dir"/*.log >&2
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$dir"
}
trap stop EXIT

export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=contend
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool-%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd-%n.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.2 Port=17002 CPUs=1
PartitionName=all Nodes=one,two Default=YES State=UP
CONF
mkdir "$dir/state" "$dir/spool-one" "$dir/spool-two"

start() {
  "${@:2}" >"$dir/$1.log" 2>&1 &
  daemons+=($!)
}
await() {
  for _ in $(seq 600); do
    "$@" && return
    sleep 0.1
  done
  return 1
}
both_idle() { [ "$(sinfo --noheader --responding --states idle --format %D 2>/dev/null)" = 2 ]; }

mungekey --create --keyfile "$dir/munge.key"
start munged munged --foreground --force --key-file "$dir/munge.key" --socket "$dir/munge.socket" --pid-file "$dir/munged.pid" --seed-file "$dir/munge.seed"
await test -S "$dir/munge.socket"
start slurmctld slurmctld -D
start one slurmd -D -N one
start two slurmd -D -N two
await both_idle

"$@"
