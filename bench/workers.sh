#!/bin/bash
# What agentd does for one-file Workers, as a script: a worktree, a sandbox, a snapshot, a scope check, a commit and a merge.
# Usage, in a repository: workers.sh TASKS AT_ONCE FOLDER new|reused
# The result is the branch "run". Each task gets a new worktree in FOLDER, or the one that the task before it left.
set -euo pipefail
tasks=$1 at_once=$2 folder=$3 worktrees=$4

mkdir -p "$folder" "$HOME/.cache" "$HOME/.npm"
sandbox=(bwrap --unshare-user-try --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc
  --tmpfs /run --tmpfs /tmp --tmpfs /var/tmp --ro-bind "$HOME" "$HOME" --tmpfs "$folder"
  --bind "$HOME/.cache" "$HOME/.cache" --bind "$HOME/.npm" "$HOME/.npm")
for secret in /etc/shadow /etc/shadow- /etc/ssl/private "$HOME"/.{ssh,gnupg,aws,netrc}; do
  if [[ -d $secret ]]; then
    sandbox+=(--tmpfs "$secret")
  elif [[ -e $secret ]]; then
    sandbox+=(--ro-bind /dev/null "$secret")
  fi
done

git config core.fsync objects,reference # As durable as agentd.
git branch run

work() {
  local number=$1 tree=$2 file=src/task$1.txt start snapshot outside commit tip merged
  start=$(git rev-parse run)
  if [[ -d $tree ]]; then
    git -C "$tree" checkout --quiet --force --detach "$start"
    git -C "$tree" clean -qffdx
  else
    # Two of these at once can trip over each other's half-made entries.
    flock "$folder/worktrees.lock" git worktree add --quiet --detach --no-checkout "$tree" "$start"
    git -C "$tree" reset --quiet --hard
  fi

  "${sandbox[@]}" --bind "$tree" "$tree" --chdir "$tree" sh -c "echo $number > $file" >"$folder/$number.log" 2>&1

  git -C "$tree" add --all
  snapshot=$(git -C "$tree" write-tree)
  outside=$(git diff-tree -r --name-only "$start" "$snapshot" -- ":(exclude)$file")
  [[ -z $outside ]]
  commit=$(git commit-tree "$snapshot" -p "$start" -m "Task $number")
  {
    flock 9
    tip=$(git rev-parse run)
    merged=$(git merge-tree --write-tree "$tip" "$commit")
    commit=$(git commit-tree "$merged" -p "$tip" -p "$commit" -m "Merge task $number")
    git update-ref refs/heads/run "$commit" "$tip"
  } 9>"$folder/merge.lock"

  if [[ $worktrees == new ]]; then
    rm -rf "$tree"
    flock "$folder/worktrees.lock" git worktree prune
  fi
}

lanes=()
for ((lane = 0; lane < at_once; lane++)); do
  for ((number = lane; number < tasks; number += at_once)); do
    work "$number" "$folder/tree$lane"
  done &
  lanes+=($!)
done
for lane in "${lanes[@]}"; do
  wait "$lane"
done
