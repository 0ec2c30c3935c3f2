#!/bin/sh
# Lands a lane through a GitHub pull request. It needs the gh command, logged in.
#
#   checks lane run --land ./land.sh --watch
#
# It is run again for as long as it answers "pending", and after a crash, so it
# looks at what exists before it does anything.
set -eu

# Each lane has a branch of its own on origin, which holds the verified commit.
branch="checks/$CHECKS_LANE"

found=$(gh pr list --head "$branch" --base "$CHECKS_TARGET" --state all --limit 1 \
	--json state,headRefOid,url,mergeCommit \
	--jq '.[] | "\(.state) \(.headRefOid) \(.url) \(.mergeCommit.oid // "")"')
read -r state head url merged <<EOF
$found
EOF

if [ "$state" = MERGED ] && [ "$head" = "$CHECKS_CANDIDATE" ]; then
	# A squash makes a new commit, which the lane will look for on the target.
	printf '{"result": "landed", "commit": "%s"}\n' "$merged"
	exit
fi

if [ "$state" = CLOSED ] && [ "$head" = "$CHECKS_CANDIDATE" ]; then
	printf '{"result": "rejected", "message": "%s was closed without merging"}\n' "$url"
	exit
fi

# The lane may have been verified anew, so its branch can be replaced, but only
# while that holds a commit that was made here and not one that a reviewer pushed.
record="refs/checks-pushed/$CHECKS_LANE"
ours=$(git rev-parse --quiet --verify "$record" || true)
theirs=$(git ls-remote origin "refs/heads/$branch" | cut -f 1)
if [ -n "$theirs" ] && [ "$theirs" != "$ours" ] && [ "$theirs" != "$CHECKS_CANDIDATE" ]; then
	printf '{"result": "rejected", "message": "someone else has pushed to %s"}\n' "$branch"
	exit
fi
if [ "$theirs" != "$CHECKS_CANDIDATE" ]; then
	git push --quiet --force-with-lease="refs/heads/$branch:$theirs" origin "$CHECKS_CANDIDATE:refs/heads/$branch"
fi
git update-ref "$record" "$CHECKS_CANDIDATE"

if [ "$state" != OPEN ]; then
	url=$(gh pr create --head "$branch" --base "$CHECKS_TARGET" \
		--title "$(git log -1 --format=%s "$CHECKS_CANDIDATE")" \
		--body "$(git log --reverse --format=%B "$CHECKS_BASE..$CHECKS_CANDIDATE")")
fi
printf '{"result": "pending", "message": "%s"}\n' "$url"
