#!/usr/bin/env bash
# Starts a SLURM cluster of two nodes in a network namespace of its own, and trains on it: under
# srun, and then through docs/requeue.sbatch with a requeue. Needs root and Debian's slurm-wlm.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ ${1:-} != --inside ]]; then
  (cd "$root" && tools/bazel build //trainers:moco)
  # Every process of the cluster ends with the PID namespace.
  exec unshare --net --pid --uts --fork --kill-child --mount-proc "$0" --inside "$(realpath "$root/bazel-bin/trainers/moco")"
fi
moco=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
hostname node1
echo "127.0.0.1 localhost node1 node2" >hosts
mount --bind hosts /etc/hosts
ip link set lo up
ip address add 10.77.0.1/32 dev lo # Name lookups for IPv4 want an address besides 127.0.0.1.

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket=$work/munge.socket,cred_expire=5
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/%n.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName=node1 Port=7001 CPUs=2
NodeName=node2 Port=7002 CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
echo CgroupPlugin=cgroup/v1 >cgroup.conf
mungekey --create --keyfile="$work/munge.key"
munged --force --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" \
  --log-file="$work/munge.log" --seed-file="$work/munge.seed"
slurmctld -L "$work/controller.log"
for node in node1 node2; do slurmd -N "$node" -L "$work/$node.log"; done

await() {
  for _ in $(seq 3000); do
    if "$@" 2>/dev/null; then return; fi
    sleep 0.1
  done
  echo "error: waited in vain for: $*" >&2
  tail ./*.log ./*.out >&2
  exit 1
}
all_idle() { [[ $(sinfo --noheader --format='%t %D') == "idle 2" ]]; }
losses() { grep -o '"loss":[^,]*' "$1/metrics.jsonl"; }

flags=(--epochs=2 --global_batch_size=64 --threads=1 -p1)
"$moco" "${flags[@]}" --world_size=4 --output_dir=alone >/dev/null
await all_idle
srun --nodes=2 --ntasks-per-node=2 "$moco" "${flags[@]}" --output_dir=srun | grep 'as given by srun'
cmp <(losses alone) <(losses srun)
echo "srun: the losses are those of a job on one machine"

grep -v -e --gpus-per-node "$root/docs/requeue.sbatch" >job.sbatch
job=$(sbatch --parsable --ntasks-per-node=2 --cpus-per-task=1 job.sbatch "$moco" "${flags[@]}")
await grep -q '"train"' "runs/$job/metrics.jsonl"
scancel --signal=USR1 "$job"
await grep -q '=> finished' "slurm-$job.out"
grep '"resume"' "runs/$job/metrics.jsonl"
cmp <(losses alone) <(losses "runs/$job")
echo "sbatch: the requeued job's losses are those of an unbroken one"
