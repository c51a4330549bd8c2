# shellcheck shell=bash
# Building and counting tests, for the scripts beside this file. They run from the top of the checkout.

passed=0 failed=0 skipped=0

# Where scripts/setup puts programs from conda-forge. tests/e2e/support/programs.mjs looks there too.
# shellcheck disable=SC2034
programs=${AGENTD_PROGRAMS:-${XDG_CACHE_HOME:-$HOME/.cache}/agentd-development}

# build PRESET [OPTION...]
build() {
  cmake --preset "$1" --log-level=WARNING
  cmake --build --parallel "$(nproc)" --preset "$@"
}

# tally EXIT_STATUS PASSED FAILED SKIPPED
tally() {
  passed=$((passed + $2)) failed=$((failed + $3)) skipped=$((skipped + $4))
  # A runner that crashed, or passed nothing, has failed even if it names no test.
  if (($3 == 0 && ($1 != 0 || $2 + $4 == 0))); then
    failed=$((failed + 1))
  fi
}

# count_lines PATTERN FILE
count_lines() {
  grep --count -- "$1" "$2" || true
}

# run_unit_tests PRESET
run_unit_tests() {
  local results=$PWD/build/$1/unit-results.xml status=0
  : >"$results"
  ctest --preset "$1" --parallel "$(nproc)" --no-tests=error --output-junit "$results" || status=$?
  tally "$status" "$(count_lines '<testcase .* status="run"' "$results")" \
    "$(count_lines '<testcase .* status="fail"' "$results")" \
    "$(count_lines '<testcase .* status="\(notrun\|disabled\)"' "$results")"
}

# tap_total NAMES FILE: the sum of those lines of the closing summary. What tests print may look the same.
tap_total() {
  awk -v names="^# ($1) [0-9]+$" '/^1\.\./ { total = 0 } $0 ~ names { total += $3 } END { print total + 0 }' "$2"
}

# run_node_tests PRESET FILES_AT_ONCE FILE...
run_node_tests() {
  local results=build/$1/node-results.tap status=0 PATH=$PATH
  : >"$results"
  # Debian 12's Node 18 builds agentd, but the tests and the agents in them need 20. tests/package.json brings 22.
  if (($(node --print 'parseInt(process.versions.node)') < 20)); then
    PATH=$PWD/tests/node_modules/node-linux-$(node --print process.arch)/bin:$PATH
  fi
  AGENTD_BINARY=$PWD/build/$1/agentd node --test --test-concurrency="$2" \
    --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter=tap --test-reporter-destination="$results" "${@:3}" || status=$?
  tally "$status" "$(tap_total pass "$results")" "$(tap_total 'fail|cancelled' "$results")" \
    "$(tap_total 'skipped|todo' "$results")"
}

# run_suite PRESET
run_suite() {
  build "$1"
  run_unit_tests "$1"
  run_node_tests "$1" "$(nproc)" tests/e2e/*.test.mjs
}

# run_sanitized_suite PRESET: a report fails it, also one from a process whose end no test looks at.
run_sanitized_suite() {
  local log=build/$1/sanitizer.log
  build "$1"
  run_node_tests "$1" 1 tests/sanitizers/planted-faults.test.mjs
  : >"$log"
  chmod a+w "$log" # Some tests run agentd as another user.
  run_suite "$1"
  if [[ -s $log ]]; then
    echo "The sanitizers reported, in $log:" && head -n 200 "$log"
    failed=$((failed + 1))
  fi
}

report_total() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
