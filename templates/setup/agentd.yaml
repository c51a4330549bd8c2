# agentd's settings for this repository. A run file can override each of them.

# The checks that agentd runs on a run's merged result. Left out, they are detected; [] turns them off.
{{verify}}

# What prepares each new worktree. Left out, it is detected from the lockfiles.
{{setup}}

# Ignored files to copy into each new worktree.
# copy:
#   - config/local.json

# Paths that agents may change although they look like secrets.
# exemptions:
#   - tests/fixtures/*.pem

# Also add the project's notes to MEMORY.md.
# write_memory: true

# The parts of the project. A run file that lists no tasks gets an Explorer and a Worker for each.
{{modules}}

# Limits, with their defaults.
# max_parallel: 4   # tasks at once
# max_attempts: 3   # per task
# max_rounds: 3     # of rework after a review or a failed check
# timeout: 30m      # per attempt and per check

# When one of these is reached, the agents stop and agentd asks.
# budget: {cost: 10, tokens: 20M, time: 2h}
