#!/usr/bin/env bash
# The GitHub Action's work: fetch the base, compare, and write the summary and the report.
set -euo pipefail

contend=${CONTEND:-contend}
summary=${GITHUB_STEP_SUMMARY:-/dev/null}
output=${GITHUB_OUTPUT:-/dev/null}

fail() {
  echo "contend: $1" >&2
  echo "### contend could not compare: see the log" >>"$summary"
  echo "status=2" >>"$output"
  exit 2
}

shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }

# parting_point prints where HEAD parted from a revision of origin. It fetches
# little history at first, and never makes a whole clone shallow.
parting_point() {
  local depth tip wanted
  for depth in 50 1000 2147483647; do
    wanted=(--end-of-options origin "$1")
    if shallow; then
      wanted=(--depth "$depth" "${wanted[@]}")
    fi
    if git fetch --quiet --no-tags "${wanted[@]}"; then
      tip=$(git rev-parse 'FETCH_HEAD^{commit}')
    else
      # What origin does not know by name, such as HEAD~1, may still be found here.
      tip=$1
    fi
    if shallow; then
      git fetch --quiet --no-tags --depth "$depth" origin "$(git rev-parse HEAD)" || true # HEAD may have been made here
    fi
    git merge-base --end-of-options "$tip" HEAD && return
    shallow || break
  done
  return 1
}

# split appends the words of its argument. It honours quotes, and expands nothing.
words=()
split() {
  local word
  xargs true <<<"$1" || fail "a quote is not closed in the packages or the args"
  while IFS= read -r -d '' word; do
    [ -z "$word" ] || words+=("$word")
  done < <(xargs printf '%s\0' <<<"$1")
}

git rev-parse --git-dir >/dev/null || fail "there is no repository here; run actions/checkout first"
split "${INPUT_PACKAGES:-./...}"
split "${INPUT_ARGS:-}"

base=${INPUT_BASE:-${EVENT_BASE:-${GITHUB_BASE_REF:-}}}
old=
# A new branch has zeros before it, and after a forced push the commit may be gone.
if [ -z "$base" ] && [[ ${EVENT_BEFORE:-} =~ [1-9a-f] ]]; then
  old=$(parting_point "$EVENT_BEFORE") || true
fi
if [ -z "$old" ]; then
  base=${base:-${DEFAULT_BRANCH:-HEAD}}
  old=$(parting_point "${base#origin/}") || fail "found no commit that HEAD shares with $(printf %q "$base"); check the base input"
fi

folder=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/contend-XXXXXX")

# What a benchmark prints must not be taken for a workflow command.
token=$RANDOM$RANDOM$RANDOM$RANDOM
echo "::stop-commands::$token"
status=0
"$contend" compare "$old" --out "$folder/run" "${words[@]}" 2>&1 || status=$?
echo "::$token::"

[ -s "$folder/run/run.json" ] || fail "nothing was measured"
# report exits as the run did, which is known already.
"$contend" report --alone "$folder/run" --format html >"$folder/report.html" 2>/dev/null || true
"$contend" report --alone "$folder/run" --format json >"$folder/report.json" 2>/dev/null || true
"$contend" report --alone "$folder/run" --format markdown >"$folder/report.md" 2>/dev/null || true
head -c 1000000 "$folder/report.md" >>"$summary" # GitHub drops a summary over 1 MiB
printf 'status=%s\nfolder=%s\n' "$status" "$folder" >>"$output"

if [ "$status" = 1 ] && [ "${INPUT_FAIL_ON_WORSE:-true}" = false ]; then
  exit 0
fi
exit "$status"
