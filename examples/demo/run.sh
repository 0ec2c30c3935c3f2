#!/bin/sh
# Runs a repair loop on a small Go project, with the real go vet and go test and
# a scripted agent. It needs only Go and git, and works in a temporary directory.
set -eu
demo=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "Building the checks command."
(cd "$demo/../.." && go build -o "$work/checks" ./cmd/checks)

unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE GITHUB_BASE_REF CI_MERGE_REQUEST_TARGET_BRANCH_NAME
export DEMO_PROMPTS="$work" DEMO_AGENT="$demo/scripted-agent.sh" CHECKS_CACHE_DIR="$work/cache"
cp -R "$demo/project" "$work/shop"
cd "$work/shop"
git init -q -b main
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit -q --no-verify -m "Start the shop"

printf 'The agent is a script, not a model: it makes two mistakes, then gets it right.\n\n'
# shellcheck disable=SC2016 # the agent's own shell expands it
"$work/checks" loop --agent 'sh "$DEMO_AGENT"' --task "Make Total ignore items with a negative quantity."

printf '\nWhat the agent was told after its second attempt:\n\n'
sed 's/^/    /' "$work/3"
printf '\nThe accepted change:\n\n'
git --no-pager diff
