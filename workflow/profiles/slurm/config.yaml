# Each rule declares its own threads, memory and run time. docs/clusters.md has the details.
executor: slurm
jobs: 50
# A shared file system may show a job's outputs late.
latency-wait: 60
rerun-incomplete: true
# Most jobs take seconds, and the plugin would wait 40 before it first looks.
slurm-init-seconds-before-status-checks: 5
